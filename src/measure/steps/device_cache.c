#include "measure/steps/device_cache.h"

#include <stdlib.h>

enum { BUFFER_LIMIT = 256 };

struct loaded_module {
    struct hash key;
    struct module *module;
    uint64_t last_request;
};

void device_cache_begin_request(struct device_cache *cache)
{
    size_t kept = 0;
    for (size_t k = 0; k < cache->module_count; k++)
        if (cache->modules[k].last_request == cache->request)
            cache->modules[kept++] = cache->modules[k];
        else
            cache->backend->unload(cache->device, cache->modules[k].module);
    cache->module_count = kept;
    cache->request++;
}

struct module *device_cache_module(struct device_cache *cache, struct hash key, const void *binary,
                                   size_t size, struct error *error)
{
    for (size_t k = 0; k < cache->module_count; k++)
        if (hash_equal(cache->modules[k].key, key)) {
            cache->modules[k].last_request = cache->request;
            return cache->modules[k].module;
        }
    struct loaded_module loaded = {key, cache->backend->load(cache->device, binary, size, error),
                                   cache->request};
    if (loaded.module)
        ARRAY_PUSH(cache->modules, cache->module_count, loaded);
    return loaded.module;
}

static void drop(struct device_cache *cache, size_t index)
{
    struct cached_buffer *cached = cache->buffers[index];
    cache->buffers[index] = cache->buffers[--cache->buffer_count];
    cache->held -= cached->size;
    cache->backend->free_buffer(cache->device, cached->buffer);
    free(cached->attachment);
    free(cached);
}

static bool drop_oldest(struct device_cache *cache)
{
    size_t oldest = 0;
    for (size_t k = 1; k < cache->buffer_count; k++)
        if (cache->buffers[k]->last_request < cache->buffers[oldest]->last_request)
            oldest = k;
    if (!cache->buffer_count || cache->buffers[oldest]->last_request == cache->request)
        return false;
    drop(cache, oldest);
    return true;
}

void device_cache_drop_buffers(struct device_cache *cache)
{
    while (cache->buffer_count)
        drop(cache, cache->buffer_count - 1);
}

void device_cache_release(struct device_cache *cache)
{
    device_cache_drop_buffers(cache);
    while (cache->module_count)
        cache->backend->unload(cache->device, cache->modules[--cache->module_count].module);
    free(cache->buffers);
    free(cache->modules);
    cache->buffers = NULL;
    cache->modules = NULL;
}

bool device_cache_wait_idle(struct device_cache *cache, struct error *error)
{
    const struct span *spans;
    size_t count;
    return cache->backend->finish(cache->device, &spans, &count, error);
}

bool device_cache_download(struct device_cache *cache, struct view view, const struct type *type,
                           struct array *array, struct error *error)
{
    return array_create(array, type, view.size / type->size, error) &&
           cache->backend->download(cache->device, view, array->bytes, error);
}

struct cached_buffer *device_cache_find(struct device_cache *cache, struct hash key)
{
    for (size_t k = 0; k < cache->buffer_count; k++)
        if (hash_equal(cache->buffers[k]->key, key)) {
            cache->buffers[k]->last_request = cache->request;
            return cache->buffers[k];
        }
    return NULL;
}

struct cached_buffer *device_cache_buffer(struct device_cache *cache, struct hash key, size_t size,
                                          enum memory memory, struct error *error)
{
    struct cached_buffer *cached = device_cache_find(cache, key);
    if (cached)
        return cached;
    while ((cache->held + size > cache->budget || cache->buffer_count >= BUFFER_LIMIT) &&
           drop_oldest(cache))
        continue;
    struct buffer *buffer;
    while (!(buffer = cache->backend->allocate(cache->device, whole_words(size), memory, error)))
        if (error->kind != ERROR_REFUSED || !drop_oldest(cache))
            return NULL;
    cached = xmalloc(sizeof *cached);
    *cached = (struct cached_buffer){key, buffer, size, .last_request = cache->request};
    ARRAY_PUSH(cache->buffers, cache->buffer_count, cached);
    cache->held += size;
    return cached;
}
