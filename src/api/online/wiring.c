#include "api/online/wiring.h"

#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"

static const struct spec *spec_of(const struct wiring *wiring)
{
    return wiring->baseline.plan->spec;
}

bool wiring_init(struct wiring *wiring, const struct plan *plan, const struct config *baseline,
                 struct error *error)
{
    struct arena *arena = &wiring->arena;
    const struct spec *spec = plan->spec;
    struct binding *binding = &wiring->baseline;
    if (!binding_create(arena, plan, plan_parameters(arena, spec, baseline), binding, error) ||
        !(wiring->roles = roles_assign(arena, binding, error)))
        return false;
    wiring->memory = arena_alloc(arena, spec->argument_count, sizeof *wiring->memory);
    wiring->spare = arena_alloc(arena, spec->argument_count, sizeof *wiring->spare);
    wiring->aliases = arena_alloc(arena, spec->argument_count, sizeof *wiring->aliases);
    wiring->scalars = arena_alloc(arena, spec->argument_count, sizeof *wiring->scalars);
    for (size_t k = 0; k < spec->argument_count; k++) {
        const void *bytes = NULL;
        struct value value;
        if (wiring->roles[k].kind == ROLE_SCALAR &&
            !binding_scalar(arena, binding, k, &spec->arguments[k].value, binding->slots, &bytes,
                            &value, error))
            return false;
        wiring->scalars[k] = (void *)bytes;
    }
    return true;
}

size_t wiring_find(const struct wiring *wiring, const char *name)
{
    for (size_t k = 0; k < spec_of(wiring)->declared_argument_count; k++)
        if (strcmp(spec_of(wiring)->arguments[k].name, name) == 0)
            return k;
    return SPEC_NONE;
}

static bool find_of_kind(const struct wiring *wiring, const char *name, bool is_buffer,
                         size_t *index, struct error *error)
{
    const struct spec *spec = spec_of(wiring);
    unsigned kind = is_buffer ? ARGUMENT_BUFFER : ARGUMENT_SCALAR;
    if ((*index = wiring_find(wiring, name)) != SPEC_NONE && spec->arguments[*index].kind == kind)
        return true;
    struct suggestion suggestion = {.typed = name};
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (spec->arguments[k].kind == kind)
            suggestion_offer(&suggestion, spec->arguments[k].name);
    return error_set(error, ERROR_INPUT, "%s has no %s '%.80s'%s", spec->path,
                     is_buffer ? "buffer" : "scalar", name, suggestion_hint(&suggestion));
}

static bool may_bind(const struct wiring *wiring, size_t index, struct lent_memory *memory,
                     size_t size, struct error *error)
{
    size_t needed = wiring->baseline.arguments[index].size;
    if (wiring->roles[index].kind == ROLE_PRIVATE)
        return error_set(error, ERROR_INPUT, "it depends on a parameter, so the library makes it");
    if (wiring->is_frozen && !wiring->aliases[index])
        return error_set(error, ERROR_INPUT,
                         "the library has made its own, as it was not bound at the first launch");
    if (!memory->handle)
        return error_set(error, ERROR_INPUT, "its memory is NULL");
    if (size < needed)
        return error_set(error, ERROR_INPUT, "it has %zu bytes, and the spec needs %zu", size,
                         needed);
    return wiring->borrowing->locate_memory(wiring->cache.device, memory, needed, error);
}

bool wiring_bind(struct wiring *wiring, const char *name, void *memory, size_t size,
                 struct error *error)
{
    size_t index;
    if (!find_of_kind(wiring, name, true, &index, error))
        return false;
    struct lent_memory lent = {.handle = memory};
    if (!may_bind(wiring, index, &lent, size, error))
        return error_prefix(error, "cannot bind '%s': ", name);
    if (!wiring->aliases[index])
        wiring->aliases[index] =
            wiring->borrowing->create_alias(wiring->baseline.arguments[index].size);
    wiring->borrowing->point_alias(wiring->aliases[index], memory);
    wiring->memory[index] = lent;
    wiring->is_checked = false;
    return true;
}

bool wiring_set_scalar(struct wiring *wiring, const char *name, const void *value, size_t size,
                       struct error *error)
{
    size_t index;
    if (!find_of_kind(wiring, name, false, &index, error))
        return false;
    const struct type *type = &wiring->baseline.arguments[index].type;
    if (!wiring->scalars[index])
        return error_set(error, ERROR_INPUT,
                         "cannot change '%s': it is part of the problem or the configuration, or "
                         "a constraint, a size, a macro, a step or another scalar depends on it",
                         name);
    if (size != type->size)
        return error_set(error, ERROR_INPUT, "cannot change '%s': a %s has %zu bytes, not %zu",
                         name, type->name, type->size, size);
    memcpy(wiring->scalars[index], value, size);
    return true;
}

static bool overlap(const struct wiring *wiring, size_t first, size_t second)
{
    const struct lent_memory *a = &wiring->memory[first], *b = &wiring->memory[second];
    return b->handle && a->whole == b->whole &&
           a->offset < b->offset + wiring->baseline.arguments[second].size &&
           b->offset < a->offset + wiring->baseline.arguments[first].size;
}

/* Validation never saw two names for one memory. */
static bool check_pair(const struct wiring *wiring, size_t bound, size_t other, struct error *error)
{
    const struct spec_argument *a = &spec_of(wiring)->arguments[bound],
                               *b = &spec_of(wiring)->arguments[other];
    bool are_swapped = wiring->roles[bound].swap_group == wiring->roles[other].swap_group;
    if (are_swapped && !wiring->memory[other].handle)
        return error_set(error, ERROR_INPUT,
                         "'%s' is not bound, but is swapped with '%s', which is", b->name, a->name);
    if (are_swapped &&
        wiring->baseline.arguments[bound].size != wiring->baseline.arguments[other].size)
        return error_set(error, ERROR_INPUT,
                         "'%s' and '%s' are swapped and differ in size, so neither may be bound",
                         a->name, b->name);
    if (overlap(wiring, bound, other) && (are_swapped || a->access >= ACCESS_WRITE))
        return error_set(error, ERROR_INPUT,
                         "'%s' is written, and so cannot share its memory with '%s'", a->name,
                         b->name);
    return true;
}

bool wiring_check(struct wiring *wiring, struct error *error)
{
    const struct spec *spec = spec_of(wiring);
    for (size_t k = 0; !wiring->is_checked && k < spec->declared_argument_count; k++) {
        if (!wiring->memory[k].handle && wiring->roles[k].kind == ROLE_REQUIRED)
            return error_set(error, ERROR_INPUT, "the buffer '%s' is not bound",
                             spec->arguments[k].name);
        for (size_t other = 0; wiring->memory[k].handle && other < spec->declared_argument_count;
             other++)
            if (other != k && !check_pair(wiring, k, other, error))
                return false;
    }
    wiring->is_checked = wiring->is_frozen = true;
    return true;
}

void wiring_follow_swaps(struct wiring *wiring, const struct view *views)
{
    size_t count = spec_of(wiring)->declared_argument_count;
    memcpy(wiring->spare, wiring->memory, count * sizeof *wiring->spare);
    for (size_t k = 0; k < count; k++) {
        if (!wiring->aliases[k] || views[k].buffer == wiring->aliases[k])
            continue;
        size_t from = 0;
        while (views[k].buffer != wiring->aliases[from])
            from++;
        wiring->memory[k] = wiring->spare[from];
        wiring->borrowing->point_alias(wiring->aliases[k], wiring->memory[k].handle);
    }
}

void wiring_release(struct wiring *wiring)
{
    for (size_t k = 0; wiring->aliases && k < spec_of(wiring)->argument_count; k++)
        free(wiring->aliases[k]);
    device_cache_release(&wiring->cache);
    arena_release(&wiring->arena);
}
