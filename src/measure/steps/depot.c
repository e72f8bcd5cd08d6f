#include "measure/steps/depot.h"

#include <stdlib.h>

enum { STOCK_LIMIT = 256 };

struct loaded_module {
    struct hash key;
    struct module *module;
    uint64_t last_request;
};

void depot_begin_request(struct depot *depot)
{
    size_t kept = 0;
    for (size_t k = 0; k < depot->module_count; k++)
        if (depot->modules[k].last_request == depot->request)
            depot->modules[kept++] = depot->modules[k];
        else
            depot->backend->unload(depot->device, depot->modules[k].module);
    depot->module_count = kept;
    depot->request++;
}

struct module *depot_module(struct depot *depot, struct hash key, const void *binary, size_t size,
                            struct error *error)
{
    for (size_t k = 0; k < depot->module_count; k++)
        if (hash_equal(depot->modules[k].key, key)) {
            depot->modules[k].last_request = depot->request;
            return depot->modules[k].module;
        }
    struct loaded_module loaded = {key, depot->backend->load(depot->device, binary, size, error),
                                   depot->request};
    if (loaded.module)
        ARRAY_PUSH(depot->modules, depot->module_count, loaded);
    return loaded.module;
}

static void drop(struct depot *depot, size_t index)
{
    struct stock *stock = depot->stocks[index];
    depot->stocks[index] = depot->stocks[--depot->stock_count];
    depot->held -= stock->size;
    depot->backend->free_buffer(depot->device, stock->buffer);
    free(stock->attachment);
    free(stock);
}

static bool drop_stalest(struct depot *depot)
{
    size_t stalest = 0;
    for (size_t k = 1; k < depot->stock_count; k++)
        if (depot->stocks[k]->last_request < depot->stocks[stalest]->last_request)
            stalest = k;
    if (!depot->stock_count || depot->stocks[stalest]->last_request == depot->request)
        return false;
    drop(depot, stalest);
    return true;
}

void depot_drop_stocks(struct depot *depot)
{
    while (depot->stock_count)
        drop(depot, depot->stock_count - 1);
}

void depot_release(struct depot *depot)
{
    depot_drop_stocks(depot);
    while (depot->module_count)
        depot->backend->unload(depot->device, depot->modules[--depot->module_count].module);
    free(depot->stocks);
    free(depot->modules);
    depot->stocks = NULL;
    depot->modules = NULL;
}

bool depot_download(struct depot *depot, struct view view, const struct type *type,
                    struct array *array, struct error *error)
{
    return array_create(array, type, view.size / type->size, error) &&
           depot->backend->download(depot->device, view, array->bytes, error);
}

struct stock *depot_find(struct depot *depot, struct hash key)
{
    for (size_t k = 0; k < depot->stock_count; k++)
        if (hash_equal(depot->stocks[k]->key, key)) {
            depot->stocks[k]->last_request = depot->request;
            return depot->stocks[k];
        }
    return NULL;
}

struct stock *depot_stock(struct depot *depot, struct hash key, size_t size, enum memory memory,
                          struct error *error)
{
    struct stock *stock = depot_find(depot, key);
    if (stock)
        return stock;
    while ((depot->held + size > depot->budget || depot->stock_count >= STOCK_LIMIT) &&
           drop_stalest(depot))
        continue;
    struct buffer *buffer;
    while (!(buffer = depot->backend->allocate(depot->device, whole_words(size), memory, error)))
        if (error->kind != ERROR_REFUSED || !drop_stalest(depot))
            return NULL;
    stock = xmalloc(sizeof *stock);
    *stock = (struct stock){key, buffer, size, .last_request = depot->request};
    ARRAY_PUSH(depot->stocks, depot->stock_count, stock);
    depot->held += size;
    return stock;
}
