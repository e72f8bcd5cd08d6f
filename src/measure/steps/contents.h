/* Buffers' contents on the host, each made when it is first needed. */
#pragma once

#include "measure/plan/binding.h"
#include "measure/steps/device_cache.h"

/* Start from `{.binding = ...}`. */
struct contents {
    const struct binding *binding;
    /* If set, a buffer has what its view now holds, in place of what it starts with. */
    struct device_cache *cache;
    const struct view *views;
    struct arena arena;
    struct array *arrays;
};

/* A buffer without a fill is poisoned. */
const struct array *contents_get(struct contents *contents, size_t argument, struct error *error);

/* Sets the first `items` of `array` from a formula of `i`, which may read buffers. */
bool contents_compute(struct contents *contents, const struct formula *formula,
                      const struct value *slots, size_t items, struct array *array,
                      struct error *error);

/* Creates `array` as `fill` would leave that buffer. Release it even if this fails. */
bool contents_fill(struct contents *contents, size_t argument, const struct spec_fill *fill,
                   const struct value *slots, struct array *array, struct error *error);

void contents_release(struct contents *contents);
