#include "api/online/app_arguments.h"

#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"
#include "device/clock_check.h"

static const struct spec *spec_of(const struct app_arguments *app)
{
    return app->baseline.plan->spec;
}

bool app_arguments_init(struct app_arguments *app, const struct plan *plan,
                        const struct config *baseline, struct error *error)
{
    struct arena *arena = &app->arena;
    const struct spec *spec = plan->spec;
    struct binding *binding = &app->baseline;
    if (!binding_create(arena, plan, plan_parameters(arena, spec, baseline), binding, error) ||
        !(app->roles = roles_assign(arena, binding, error)))
        return false;
    app->memory = arena_alloc(arena, spec->argument_count, sizeof *app->memory);
    app->spare = arena_alloc(arena, spec->argument_count, sizeof *app->spare);
    app->aliases = arena_alloc(arena, spec->argument_count, sizeof *app->aliases);
    app->scalars = arena_alloc(arena, spec->argument_count, sizeof *app->scalars);
    for (size_t k = 0; k < spec->argument_count; k++) {
        const void *bytes = NULL;
        struct value value;
        if (app->roles[k].kind == ROLE_SCALAR &&
            !binding_scalar(arena, binding, k, &spec->arguments[k].value, binding->slots, &bytes,
                            &value, error))
            return false;
        app->scalars[k] = (void *)bytes;
    }
    return true;
}

size_t app_arguments_find(const struct app_arguments *app, const char *name)
{
    for (size_t k = 0; k < spec_of(app)->declared_argument_count; k++)
        if (strcmp(spec_of(app)->arguments[k].name, name) == 0)
            return k;
    return SPEC_NONE;
}

static bool find_of_kind(const struct app_arguments *app, const char *name, bool is_buffer,
                         size_t *index, struct error *error)
{
    const struct spec *spec = spec_of(app);
    unsigned kind = is_buffer ? ARGUMENT_BUFFER : ARGUMENT_SCALAR;
    if ((*index = app_arguments_find(app, name)) != SPEC_NONE &&
        spec->arguments[*index].kind == kind)
        return true;
    struct suggestion suggestion = {.typed = name};
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (spec->arguments[k].kind == kind)
            suggestion_offer(&suggestion, spec->arguments[k].name);
    return error_set(error, ERROR_INPUT, "%s has no %s '%.80s'%s", spec->path,
                     is_buffer ? "buffer" : "scalar", name, suggestion_hint(&suggestion));
}

static bool may_bind(const struct app_arguments *app, size_t index, struct lent_memory *memory,
                     size_t size, struct error *error)
{
    size_t needed = app->baseline.arguments[index].size;
    if (app->roles[index].kind == ROLE_PRIVATE)
        return error_set(error, ERROR_INPUT, "it depends on a parameter, so the library makes it");
    if (app->is_frozen && !app->aliases[index])
        return error_set(error, ERROR_INPUT,
                         "the library has made its own, as it was not bound at the first launch");
    if (!memory->handle)
        return error_set(error, ERROR_INPUT, "its memory is NULL");
    if (size < needed)
        return error_set(error, ERROR_INPUT, "it has %zu bytes, and the spec needs %zu", size,
                         needed);
    return app->borrowing->locate_memory(app->cache.device, memory, needed, error);
}

bool app_arguments_bind(struct app_arguments *app, const char *name, void *memory, size_t size,
                        struct error *error)
{
    size_t index;
    if (!find_of_kind(app, name, true, &index, error))
        return false;
    /* The kernel gets a null pointer, whatever the application has. */
    if (!app->baseline.arguments[index].size && app->roles[index].kind != ROLE_PRIVATE)
        return true;
    struct lent_memory lent = {.handle = memory};
    if (!may_bind(app, index, &lent, size, error))
        return error_prefix(error, "cannot bind '%s': ", name);
    if (!app->aliases[index])
        app->aliases[index] = app->borrowing->create_alias(app->baseline.arguments[index].size);
    app->borrowing->point_alias(app->aliases[index], memory);
    app->memory[index] = lent;
    app->is_checked = false;
    return true;
}

bool app_arguments_set_scalar(struct app_arguments *app, const char *name, const void *value,
                              size_t size, struct error *error)
{
    size_t index;
    if (!find_of_kind(app, name, false, &index, error))
        return false;
    const struct type *type = &app->baseline.arguments[index].type;
    if (!app->scalars[index])
        return error_set(error, ERROR_INPUT,
                         "cannot change '%s': it is part of the problem or the configuration, or "
                         "a constraint, a size, a macro, a step or another scalar depends on it",
                         name);
    if (size != type->size)
        return error_set(error, ERROR_INPUT, "cannot change '%s': a %s has %zu bytes, not %zu",
                         name, type->name, type->size, size);
    memcpy(app->scalars[index], value, size);
    return true;
}

static bool overlap(const struct app_arguments *app, size_t first, size_t second)
{
    const struct lent_memory *a = &app->memory[first], *b = &app->memory[second];
    return b->handle && a->whole == b->whole &&
           a->offset < b->offset + app->baseline.arguments[second].size &&
           b->offset < a->offset + app->baseline.arguments[first].size;
}

/* A written buffer may not overlap another, as it never did when the kernel was validated. */
static bool check_pair(const struct app_arguments *app, size_t bound, size_t other,
                       struct error *error)
{
    const struct spec_argument *a = &spec_of(app)->arguments[bound],
                               *b = &spec_of(app)->arguments[other];
    bool are_swapped = app->roles[bound].swap_group == app->roles[other].swap_group;
    if (are_swapped && !app->memory[other].handle)
        return error_set(error, ERROR_INPUT,
                         "'%s' is not bound, but is swapped with '%s', which is", b->name, a->name);
    if (are_swapped && app->baseline.arguments[bound].size != app->baseline.arguments[other].size)
        return error_set(error, ERROR_INPUT,
                         "'%s' and '%s' are swapped and differ in size, so neither may be bound",
                         a->name, b->name);
    if (overlap(app, bound, other) && (are_swapped || a->access >= ACCESS_WRITE))
        return error_set(error, ERROR_INPUT,
                         "'%s' is written, and so cannot share its memory with '%s'", a->name,
                         b->name);
    return true;
}

bool app_arguments_check(struct app_arguments *app, struct error *error)
{
    const struct spec *spec = spec_of(app);
    for (size_t k = 0; !app->is_checked && k < spec->declared_argument_count; k++) {
        if (!app->memory[k].handle && app->roles[k].kind == ROLE_REQUIRED &&
            app->baseline.arguments[k].size)
            return error_set(error, ERROR_INPUT, "the buffer '%s' is not bound",
                             spec->arguments[k].name);
        for (size_t other = 0; app->memory[k].handle && other < spec->declared_argument_count;
             other++)
            if (other != k && !check_pair(app, k, other, error))
                return false;
    }
    app->is_checked = app->is_frozen = true;
    return true;
}

void app_arguments_follow_swaps(struct app_arguments *app, const struct view *views)
{
    size_t count = spec_of(app)->declared_argument_count;
    memcpy(app->spare, app->memory, count * sizeof *app->spare);
    for (size_t k = 0; k < count; k++) {
        if (!app->aliases[k] || views[k].buffer == app->aliases[k])
            continue;
        size_t from = 0;
        while (views[k].buffer != app->aliases[from])
            from++;
        app->memory[k] = app->spare[from];
        app->borrowing->point_alias(app->aliases[k], app->memory[k].handle);
    }
}

bool app_arguments_check_clock(struct app_arguments *app, struct error *error)
{
    if (app->has_checked_clock)
        return true;
    app->borrowing->step_aside(app->cache.device, true);
    app->has_checked_clock =
        clock_check(app->cache.backend, app->cache.device, &app->clock_fault, error);
    app->borrowing->step_aside(app->cache.device, false);
    return app->has_checked_clock;
}

void app_arguments_release(struct app_arguments *app)
{
    for (size_t k = 0; app->aliases && k < spec_of(app)->argument_count; k++)
        free(app->aliases[k]);
    host_clock_release(&app->host_clock);
    device_cache_release(&app->cache);
    arena_release(&app->arena);
}
