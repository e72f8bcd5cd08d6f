#include "measure/worker/buffers.h"

#include <stdlib.h>

#include "base/data/npy.h"
#include "base/file.h"

uint32_t surroundings_word(unsigned surroundings, size_t argument)
{
    static const uint32_t NAN_IN_EVERY_FORMAT = 0x7fff7fff, HUGE_BYTE = 0x7b, SIGN = 0x80;
    uint32_t k = (uint32_t)argument;
    if (surroundings == 1)
        return NAN_IN_EVERY_FORMAT;
    if (surroundings)
        return (HUGE_BYTE - k % 8 + (surroundings == 3 ? SIGN : 0)) * 0x01010101u;
    return (0x3a + k % 11) << 24 | (0x35 + k % 61) << 16 | (0x3b + k % 13) << 8 | (0x11 + k % 97);
}

struct view buffers_data(const struct buffers *buffers, size_t argument)
{
    return (struct view){buffers->live[argument]->buffer, GUARD_SIZE,
                         buffers->binding->arguments[argument].size, GUARD_SIZE};
}

static bool prepare_one(struct inspector *inspector, struct contents *contents,
                        struct buffers *buffers, size_t index, struct error *error)
{
    const struct spec_argument *written = &buffers->binding->spec->arguments[index];
    const struct bound_argument *bound = &buffers->binding->arguments[index];
    struct hash key = {0};
    hash_add_number(&key, index);
    hash_add_number(&key, written->memory);
    hash_add_number(&key, bound->size);
    binding_hash_image(&key, bound);
    size_t guarded = whole_words(bound->size) + 2 * (size_t)GUARD_SIZE;
    if (!(buffers->live[index] =
              device_cache_buffer(buffers->cache, key, guarded, written->memory, error)))
        return error_prefix(error, "buffer '%s': ", written->name);
    if (written->is_image &&
        !device_cache_add_image(buffers->cache, buffers->live[index], &bound->image, error))
        return error_prefix(error, "image '%s': ", written->name);
    if (!bound->size || (written->fill.kind == FILL_NONE && written->access != ACCESS_DEFAULT &&
                         bound->size % 4 == 0))
        return true;
    struct cached_buffer *start =
        device_cache_buffer(buffers->cache, bound->contents, bound->size, MEMORY_DEVICE, error);
    if (!(buffers->start[index] = start))
        return error_prefix(error, "the copy of buffer '%s': ", written->name);
    if (start->ready)
        return true;
    const struct array *array = contents_get(contents, index, error);
    return array && inspector_upload(inspector, start, array->bytes, error);
}

bool buffers_prepare(struct inspector *inspector, struct arena *arena, struct contents *contents,
                     struct buffers *buffers, struct error *error)
{
    const struct spec *spec = contents->binding->spec;
    *buffers = (struct buffers){
        .cache = inspector->cache,
        .binding = contents->binding,
        .live = arena_alloc(arena, spec->argument_count, sizeof *buffers->live),
        .start = arena_alloc(arena, spec->argument_count, sizeof *buffers->start),
        .views = arena_alloc(arena, spec->argument_count, sizeof *buffers->views),
    };
    for (size_t k = 0; k < spec->argument_count; k++)
        if (spec->arguments[k].kind == ARGUMENT_BUFFER &&
            !prepare_one(inspector, contents, buffers, k, error))
            return false;
    return true;
}

static bool restore_contents(const struct buffers *buffers, size_t argument, struct error *error)
{
    const struct backend *backend = buffers->cache->backend;
    struct device *device = buffers->cache->device;
    const struct bound_argument *bound = &buffers->binding->arguments[argument];
    const struct cached_buffer *start = buffers->start[argument];
    struct view view = buffers_data(buffers, argument);
    if (!view.size)
        return true;
    return (start ? backend->copy(device, 0, cached_view(start), view, error)
                  : backend->fill(device, 0, view, array_poison(&bound->type) * 0x01010101u,
                                  error)) &&
           (!bound->image.dimensions || backend->imaging->copy(device, 0, view, true, error));
}

bool buffers_restore(struct buffers *buffers, const bool *writable, unsigned surroundings,
                     struct error *error)
{
    const struct backend *backend = buffers->cache->backend;
    struct device *device = buffers->cache->device;
    for (size_t k = 0; k < buffers->binding->spec->argument_count; k++) {
        struct cached_buffer *live = buffers->live[k];
        const struct bound_argument *bound = &buffers->binding->arguments[k];
        if (!live)
            continue;
        buffers->views[k] = buffers_data(buffers, k);
        live->ready &= live->guard_word == surroundings_word(surroundings, k);
        live->guard_word = surroundings_word(surroundings, k);
        if (!live->ready && !backend->fill(device, 0, cached_view(live), live->guard_word, error))
            return false;
        if (!(live->ready && hash_equal(live->holds, bound->contents)) &&
            !restore_contents(buffers, k, error))
            return false;
        live->ready = true;
        live->holds = !writable || writable[k] ? (struct hash){0} : bound->contents;
    }
    return true;
}

void buffers_invalidate(struct buffers *buffers)
{
    for (size_t k = 0; buffers->live && k < buffers->binding->spec->argument_count; k++)
        if (buffers->live[k])
            buffers->live[k]->ready = false;
}

bool buffers_save(const struct buffers *buffers, const char *folder, struct error *error)
{
    const struct spec *spec = buffers->binding->spec;
    bool ok = folder_make(folder, error);
    for (size_t k = 0; ok && k < spec->argument_count; k++) {
        if (!buffers->live[k])
            continue;
        const struct bound_argument *bound = &buffers->binding->arguments[k];
        char *path = xasprintf("%s/%s.npy", folder, spec->arguments[k].name);
        struct array array;
        ok = device_cache_download(buffers->cache, buffers->views[k], &bound->type, &array, error);
        bool as_declared = array.elements == bound->elements;
        ok = ok && npy_write(path, &array, as_declared ? bound->extents : &array.elements,
                             as_declared ? bound->rank : 1, error);
        array_release(&array);
        free(path);
    }
    return ok;
}
