/*
 * Device memory and loaded programs, kept by key from one configuration to the next. What the
 * present request has used stays; the rest goes when room is needed. A zeroed cache, given its
 * first three members, is empty. Only call it while the device is idle.
 */
#pragma once

#include <jansson.h>

#include "base/data/array.h"
#include "device/backend.h"

struct cached_buffer {
    struct hash key;
    struct buffer *buffer;
    size_t size; /* as asked for; the allocation is rounded up to whole words */
    uint64_t last_request;
    size_t image_size; /* 0 until it is given an image */

    /* For its user. A new buffer has all of these zeroed. */
    bool ready;        /* it has been filled */
    struct hash holds; /* the key of its contents, if kernels leave those unchanged */
    uint32_t checksum, guard_word;
    void *attachment; /* freed with it */
};

struct device_cache {
    const struct backend *backend;
    struct device *device;
    uint64_t budget;  /* bytes past which buffers of earlier requests are dropped */
    uint64_t request; /* counts them */
    uint64_t held;    /* bytes */
    struct cached_buffer **buffers;
    size_t buffer_count;
    struct loaded_module *modules; /* the least recently used first */
    size_t module_count;
    /*
     * A module's global variables keep their state, which a kernel that fails may have spoilt. So a
     * module last used before this request is unloaded as soon as one request has not used it.
     */
    uint64_t first_trusted;
};

/* Starts a request, and unloads the least recently used modules if there are too many. */
void device_cache_begin_request(struct device_cache *cache);

/* Ends a buffer's use in this request, and makes it the first to go when room is needed. */
static inline void device_cache_demote(struct cached_buffer *cached)
{
    cached->last_request = 0;
}

/* NULL if there is none. This one may be called while the device is busy. */
struct cached_buffer *device_cache_find(struct device_cache *cache, struct hash key);

/* Allocates it if need be. */
struct cached_buffer *device_cache_buffer(struct device_cache *cache, struct hash key, size_t size,
                                          enum memory memory, struct error *error);

/* Gives a buffer this image, unless it has one. Its key must tell it from all other images. */
bool device_cache_add_image(struct device_cache *cache, struct cached_buffer *cached,
                            const struct image *image, struct error *error);

struct module *device_cache_module(struct device_cache *cache, struct hash key, const void *binary,
                                   size_t size, struct error *error);

/* What came with a module's binary, as in measure/plan/launch_choices.h; or NULL. */
const json_t *device_cache_choices(const struct device_cache *cache, const struct module *module);

void device_cache_drop_buffers(struct device_cache *cache);
void device_cache_release(struct device_cache *cache);

/* Waits for the device, and drops the times that it has taken. */
bool device_cache_wait_idle(struct device_cache *cache, struct error *error);

/* Creates `array` with what a view holds. Release it even if this fails. */
bool device_cache_download(struct device_cache *cache, struct view view, const struct type *type,
                           struct array *array, struct error *error);

static inline struct view cached_view(const struct cached_buffer *cached)
{
    return (struct view){.buffer = cached->buffer, .size = cached->size};
}

static inline size_t whole_words(size_t size)
{
    return (size + 3) / 4 * 4;
}
