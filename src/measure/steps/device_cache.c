#include "measure/steps/device_cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "measure/plan/launch_choices.h"

enum { BUFFER_LIMIT = 256, MODULE_LIMIT = 32 };

struct loaded_module {
    struct hash key;
    struct module *module;
    uint64_t last_request;
    json_t *choices; /* or NULL */
};

/* Unloads the modules that were last used before `request`, until `kept` are left. True if any. */
static bool unload_before(struct device_cache *cache, uint64_t request, size_t kept)
{
    size_t gone = 0;
    for (; cache->module_count > kept && cache->modules[gone].last_request < request;
         cache->module_count--) {
        json_decref(cache->modules[gone].choices);
        cache->backend->unload(cache->device, cache->modules[gone++].module);
    }
    if (gone)
        memmove(cache->modules, cache->modules + gone,
                cache->module_count * sizeof *cache->modules);
    return gone;
}

void device_cache_begin_request(struct device_cache *cache)
{
    unload_before(cache, MIN(cache->request, cache->first_trusted), 0);
    unload_before(cache, cache->request++, MODULE_LIMIT);
}

struct module *device_cache_module(struct device_cache *cache, struct hash key, const void *binary,
                                   size_t size, struct error *error)
{
    struct loaded_module used = {key, NULL, cache->request, NULL};
    size_t others = 0;
    for (size_t k = 0; k < cache->module_count; k++)
        if (hash_equal(cache->modules[k].key, key))
            used = cache->modules[k];
        else
            cache->modules[others++] = cache->modules[k];
    cache->module_count = others;
    used.last_request = cache->request;
    json_auto_t *choices = used.module ? used.choices : launch_choices_detach(&binary, &size);
    while (!used.module &&
           !(used.module = cache->backend->load(cache->device, binary, size, error)))
        if (error->kind != ERROR_REFUSED || !unload_before(cache, cache->request, 0))
            return NULL;
    used.choices = json_incref(choices);
    ARRAY_PUSH(cache->modules, cache->module_count, used);
    return used.module;
}

const json_t *device_cache_choices(const struct device_cache *cache, const struct module *module)
{
    for (size_t k = cache->module_count; k-- > 0;)
        if (cache->modules[k].module == module)
            return cache->modules[k].choices;
    return NULL;
}

static void drop(struct device_cache *cache, size_t index)
{
    struct cached_buffer *cached = cache->buffers[index];
    cache->buffers[index] = cache->buffers[--cache->buffer_count];
    cache->held -= cached->size + cached->image_size;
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
    unload_before(cache, UINT64_MAX, 0);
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
           (!view.size || cache->backend->download(cache->device, view, array->bytes, error));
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
        if (error->kind != ERROR_REFUSED ||
            !(drop_oldest(cache) || unload_before(cache, cache->request, 0)))
            return NULL;
    cached = xmalloc(sizeof *cached);
    *cached = (struct cached_buffer){key, buffer, size, .last_request = cache->request};
    ARRAY_PUSH(cache->buffers, cache->buffer_count, cached);
    cache->held += size;
    return cached;
}

bool device_cache_add_image(struct device_cache *cache, struct cached_buffer *cached,
                            const struct image *image, struct error *error)
{
    if (cached->image_size)
        return true;
    while (!cache->backend->imaging->create(cache->device, cached->buffer, image, error))
        if (error->kind != ERROR_REFUSED || !drop_oldest(cache))
            return false;
    cached->image_size =
        image->extents[0] * image->extents[1] * image->extents[2] * image_pixel_size(image);
    cache->held += cached->image_size;
    return true;
}
