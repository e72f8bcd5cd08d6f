/*
 * Device memory and loaded programs, kept by key from one configuration to the next. What the
 * present request has touched stays; the rest goes when room is needed. A zeroed depot, given its
 * first three members, is empty. Only call it while the device is idle.
 */
#pragma once

#include "base/data/array.h"
#include "device/backend.h"

struct stock {
    struct hash key;
    struct buffer *buffer;
    size_t size; /* as asked for; the allocation is rounded up to whole words */
    uint64_t last_request;

    /* For its user. A new stock has all of these zeroed. */
    bool ready;
    struct hash holds;
    uint32_t checksum;
    void *attachment; /* freed with it */
};

struct depot {
    const struct backend *backend;
    struct device *device;
    uint64_t budget; /* bytes past which idle stock is dropped */
    uint64_t request, held;
    struct stock **stocks;
    size_t stock_count;
    struct loaded_module *modules;
    size_t module_count;
};

/* Starts a request, and unloads the programs that the one before it did not use. */
void depot_begin_request(struct depot *depot);

/* NULL if there is none. This one may be called while the device is busy. */
struct stock *depot_find(struct depot *depot, struct hash key);

/* Allocates it if need be. */
struct stock *depot_stock(struct depot *depot, struct hash key, size_t size, enum memory memory,
                          struct error *error);

struct module *depot_module(struct depot *depot, struct hash key, const void *binary, size_t size,
                            struct error *error);

void depot_drop_stocks(struct depot *depot);
void depot_release(struct depot *depot);

/* Creates `array` with what a view holds. Release it even if this fails. */
bool depot_download(struct depot *depot, struct view view, const struct type *type,
                    struct array *array, struct error *error);

static inline struct view stock_view(const struct stock *stock)
{
    return (struct view){.buffer = stock->buffer, .size = stock->size};
}

static inline size_t whole_words(size_t size)
{
    return (size + 3) / 4 * 4;
}
