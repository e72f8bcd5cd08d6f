#include "api/online/resident.h"

#include <stdlib.h>
#include <string.h>

#include "measure/steps/contents.h"
#include "measure/steps/steps.h"

static const struct routine *routine_of(const struct resident *resident)
{
    return &resident->offer->recipe.tuned;
}

static const struct spec *spec_of(const struct resident *resident)
{
    return routine_of(resident)->binding.spec;
}

static bool load_modules(struct resident *resident, struct error *error)
{
    struct offer *offer = resident->offer;
    size_t count = offer->recipe.tuned_build_count;
    resident->modules = arena_alloc(&offer->arena, count, sizeof *resident->modules);
    for (size_t k = 0; k < count; k++)
        if (!(resident->modules[k] =
                  device_cache_module(&resident->cache, offer->recipe.builds.items[k].key,
                                      offer->binaries[k].bytes, offer->binaries[k].size, error)))
            return false;
    return launcher_prepare(&resident->cache, routine_of(resident), resident->modules, error);
}

/* Every run must find a filled buffer as validation did, so one that may change keeps a copy. */
static bool fill_private(struct resident *resident, struct contents *contents, size_t index,
                         struct error *error)
{
    struct device_cache *cache = &resident->cache;
    const struct bound_argument *bound = &contents->binding->arguments[index];
    const struct array *array = contents_get(contents, index, error);
    if (!array)
        return false;
    if (spec_of(resident)->arguments[index].access == ACCESS_READ)
        return cache->backend->upload(cache->device, resident->homes[index], array->bytes, error);
    struct cached_buffer *start =
        device_cache_buffer(cache, bound->contents, bound->size, MEMORY_DEVICE, error);
    if (!start)
        return false;
    resident->starts[index] = cached_view(start);
    return cache->backend->upload(cache->device, cached_view(start), array->bytes, error);
}

static bool place_buffer(struct resident *resident, struct contents *contents, size_t index,
                         struct error *error)
{
    struct wiring *wiring = resident->wiring;
    const struct spec_argument *written = &spec_of(resident)->arguments[index];
    size_t size = contents->binding->arguments[index].size;
    if (wiring->aliases[index]) {
        resident->homes[index] = (struct view){.buffer = wiring->aliases[index], .size = size};
        return true;
    }
    struct hash key = {0};
    hash_add_number(&key, index);
    bool is_private = wiring->roles[index].kind == ROLE_PRIVATE;
    struct cached_buffer *cached = device_cache_buffer(
        is_private ? &resident->cache : &wiring->cache, key, size, written->memory, error);
    if (!cached)
        return error_prefix(error, "buffer '%s': ", written->name);
    resident->homes[index] = cached_view(cached);
    return written->fill.kind == FILL_NONE || fill_private(resident, contents, index, error);
}

struct resident *resident_load(struct wiring *wiring, struct offer *offer, struct error *error)
{
    size_t count = offer->recipe.tuned.binding.spec->argument_count;
    struct resident *resident = xmalloc(sizeof *resident);
    *resident = (struct resident){
        .offer = offer,
        .wiring = wiring,
        .cache = {wiring->cache.backend, wiring->cache.device, .budget = UINT64_MAX},
        .homes = arena_alloc(&offer->arena, count, sizeof *resident->homes),
        .views = arena_alloc(&offer->arena, count, sizeof *resident->views),
        .starts = arena_alloc(&offer->arena, count, sizeof *resident->starts),
    };
    struct contents contents = {.binding = &routine_of(resident)->binding};
    bool ok = load_modules(resident, error);
    for (size_t k = 0; ok && k < count; k++)
        ok = spec_of(resident)->arguments[k].kind != ARGUMENT_BUFFER ||
             place_buffer(resident, &contents, k, error);
    contents_release(&contents);
    if (ok)
        return resident;
    resident_free(resident);
    return NULL;
}

void resident_free(struct resident *resident)
{
    command_list_release(&resident->recording);
    device_cache_release(&resident->cache);
    offer_free(resident->offer);
    free(resident);
}

static bool run_steps(struct resident *resident, struct command_list *recording, double *time_ms,
                      struct error *error)
{
    struct device_cache *cache = &resident->cache;
    size_t count = spec_of(resident)->argument_count;
    for (size_t k = 0; k < count; k++) {
        struct device_command reset = {COMMAND_COPY, 0, .from = resident->starts[k],
                                       .to = resident->homes[k]};
        if (reset.from.buffer && recording)
            command_list_add(recording, &reset);
        if (reset.from.buffer && !command_submit(cache->backend, cache->device, &reset, error))
            return false;
    }
    memcpy(resident->views, resident->homes, count * sizeof *resident->views);
    struct run run = {cache,
                      routine_of(resident),
                      resident->modules,
                      resident->views,
                      (const void *const *)resident->wiring->scalars,
                      .recording = recording};
    if (!steps_run(&run, error))
        return false;
    *time_ms = run.time_ms;
    resident->has_run = true;
    return true;
}

/* A run that makes a command list takes the same course as every other, and so ends with the same
 * views. */
bool resident_queue(struct resident *resident, struct error *error)
{
    const struct device_cache *cache = &resident->cache;
    double untimed;
    if (resident->has_recording) {
        if (!command_list_play(&resident->recording, cache->backend, cache->device, error))
            return false;
    } else {
        command_list_release(&resident->recording);
        if (!run_steps(resident, &resident->recording, &untimed, error))
            return false;
        resident->has_recording = !resident->recording.incomplete;
    }
    wiring_follow_swaps(resident->wiring, resident->views);
    return true;
}

bool resident_time(struct resident *resident, double *time_ms, struct error *error)
{
    const struct borrowing *borrowing = resident->wiring->borrowing;
    borrowing->step_aside(resident->cache.device, true);
    bool ok = run_steps(resident, NULL, time_ms, error);
    borrowing->step_aside(resident->cache.device, false);
    if (ok)
        wiring_follow_swaps(resident->wiring, resident->views);
    else
        resident->has_recording = false;
    return ok;
}
