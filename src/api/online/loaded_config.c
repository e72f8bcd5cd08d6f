#include "api/online/loaded_config.h"

#include <stdlib.h>
#include <string.h>

#include "measure/steps/contents.h"
#include "measure/steps/steps.h"

static const struct routine *routine_of(const struct loaded_config *loaded)
{
    return &loaded->compiled->recipe.tuned;
}

static const struct spec *spec_of(const struct loaded_config *loaded)
{
    return routine_of(loaded)->binding.spec;
}

static bool load_modules(struct loaded_config *loaded, struct error *error)
{
    struct compiled_config *compiled = loaded->compiled;
    size_t count = compiled->recipe.tuned_build_count;
    loaded->modules = arena_alloc(&compiled->arena, count, sizeof *loaded->modules);
    for (size_t k = 0; k < count; k++)
        if (!(loaded->modules[k] = device_cache_module(
                  &loaded->cache, compiled->recipe.builds.items[k].key, compiled->binaries[k].bytes,
                  compiled->binaries[k].size, error)))
            return false;
    return launcher_prepare(&loaded->cache, routine_of(loaded), loaded->modules, error);
}

/* Every run must find a filled buffer as validation did, so one that may change keeps a copy. */
static bool fill_private(struct loaded_config *loaded, struct contents *contents, size_t index,
                         struct error *error)
{
    struct device_cache *cache = &loaded->cache;
    const struct bound_argument *bound = &contents->binding->arguments[index];
    const struct array *array = contents_get(contents, index, error);
    if (!array)
        return false;
    if (spec_of(loaded)->arguments[index].access == ACCESS_READ)
        return cache->backend->upload(cache->device, loaded->initial_views[index], array->bytes,
                                      error);
    struct cached_buffer *start =
        device_cache_buffer(cache, bound->contents, bound->size, MEMORY_DEVICE, error);
    if (!start)
        return false;
    loaded->reset_sources[index] = cached_view(start);
    return cache->backend->upload(cache->device, cached_view(start), array->bytes, error);
}

static bool place_buffer(struct loaded_config *loaded, struct contents *contents, size_t index,
                         struct error *error)
{
    struct app_arguments *app = loaded->app;
    const struct spec_argument *written = &spec_of(loaded)->arguments[index];
    size_t size = contents->binding->arguments[index].size;
    if (!size)
        return true;
    if (app->aliases[index]) {
        loaded->initial_views[index] = (struct view){.buffer = app->aliases[index], .size = size};
        return true;
    }
    struct hash key = {0};
    hash_add_number(&key, index);
    bool is_private = app->roles[index].kind == ROLE_PRIVATE;
    struct cached_buffer *cached = device_cache_buffer(is_private ? &loaded->cache : &app->cache,
                                                       key, size, written->memory, error);
    if (!cached)
        return error_prefix(error, "buffer '%s': ", written->name);
    loaded->initial_views[index] = cached_view(cached);
    return written->fill.kind == FILL_NONE || fill_private(loaded, contents, index, error);
}

struct loaded_config *loaded_config_create(struct app_arguments *app,
                                           struct compiled_config *compiled, struct error *error)
{
    size_t count = compiled->recipe.tuned.binding.spec->argument_count;
    struct loaded_config *loaded = xmalloc(sizeof *loaded);
    *loaded = (struct loaded_config){
        .compiled = compiled,
        .app = app,
        .cache = {app->cache.backend, app->cache.device, .budget = UINT64_MAX},
        .initial_views = arena_alloc(&compiled->arena, count, sizeof *loaded->initial_views),
        .views = arena_alloc(&compiled->arena, count, sizeof *loaded->views),
        .reset_sources = arena_alloc(&compiled->arena, count, sizeof *loaded->reset_sources),
    };
    struct contents contents = {.binding = &routine_of(loaded)->binding};
    bool ok = load_modules(loaded, error);
    for (size_t k = 0; ok && k < count; k++)
        ok = spec_of(loaded)->arguments[k].kind != ARGUMENT_BUFFER ||
             place_buffer(loaded, &contents, k, error);
    contents_release(&contents);
    if (ok)
        return loaded;
    loaded_config_free(loaded);
    return NULL;
}

void loaded_config_free(struct loaded_config *loaded)
{
    command_list_release(&loaded->commands);
    device_cache_release(&loaded->cache);
    compiled_config_free(loaded->compiled);
    free(loaded);
}

static bool run_steps(struct loaded_config *loaded, struct command_list *recording, double *time_ms,
                      struct error *error)
{
    struct device_cache *cache = &loaded->cache;
    size_t count = spec_of(loaded)->argument_count;
    for (size_t k = 0; k < count; k++) {
        struct device_command reset = {COMMAND_COPY, 0, .from = loaded->reset_sources[k],
                                       .to = loaded->initial_views[k]};
        if (reset.from.buffer && recording)
            command_list_add(recording, &reset);
        if (reset.from.buffer && !command_submit(cache->backend, cache->device, &reset, error))
            return false;
    }
    memcpy(loaded->views, loaded->initial_views, count * sizeof *loaded->views);
    struct run run = {cache,
                      routine_of(loaded),
                      loaded->modules,
                      loaded->views,
                      (const void *const *)loaded->app->scalars,
                      .recording = recording};
    if (!steps_run(&run, error))
        return false;
    *time_ms = run.time_ms;
    loaded->has_run = true;
    return true;
}

/* Steps that can be recorded do the same each time, so a replay ends with the same views. */
bool loaded_config_queue(struct loaded_config *loaded, struct error *error)
{
    const struct device_cache *cache = &loaded->cache;
    double untimed;
    if (loaded->has_commands) {
        if (!command_list_play(&loaded->commands, cache->backend, cache->device, error))
            return false;
    } else {
        command_list_release(&loaded->commands);
        if (!run_steps(loaded, &loaded->commands, &untimed, error))
            return false;
        loaded->has_commands = !loaded->commands.incomplete;
    }
    app_arguments_follow_swaps(loaded->app, loaded->views);
    return true;
}

bool loaded_config_time(struct loaded_config *loaded, double *time_ms, struct error *error)
{
    const struct borrowing *borrowing = loaded->app->borrowing;
    borrowing->step_aside(loaded->cache.device, true);
    if (loaded->app->clock_fault)
        loaded->cache.backend = host_clock_wrap(&loaded->app->host_clock, borrowing->backend);
    bool ok = run_steps(loaded, NULL, time_ms, error);
    loaded->cache.backend = borrowing->backend;
    borrowing->step_aside(loaded->cache.device, false);
    if (ok)
        app_arguments_follow_swaps(loaded->app, loaded->views);
    else
        loaded->has_commands = false;
    return ok;
}
