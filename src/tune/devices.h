/* Finding and choosing devices. A worker does the asking, as even that loads a driver. */
#pragma once

#include <stdatomic.h>

#include "measure/worker/link.h"

struct device_choice {
    const char *backend, *device; /* as the options give them, or NULL */
};

/* Starts a worker on `link`, and leaves it running if this succeeds. The caller frees the array. */
bool devices_list(enum backend_kind backend, int reference_cache, const atomic_int *stop,
                  struct link *link, struct device_info **devices, size_t *count,
                  struct error *error);

/*
 * The best device that the choice allows and that can run the spec, a GPU before any other. `link`
 * is left with a worker whose driver is loaded already.
 */
bool devices_choose(const struct spec *spec, struct device_choice choice, int reference_cache,
                    const atomic_int *stop, struct device_info *chosen, struct link *link,
                    struct error *error);

/* Whether the choice is `all` or a list. devices_choose() refuses such a one. */
bool devices_are_several(struct device_choice choice);

/* Every device that the choice allows and that can run the spec, of the best one's back end. */
bool devices_choose_all(const struct spec *spec, struct device_choice choice,
                        const atomic_int *stop, struct device_info **devices, size_t *count,
                        struct error *error);

/* Fails if an item of the choice's list matches none of these. */
bool devices_cover(struct device_choice choice, const struct device_info *devices, size_t count,
                   struct error *error);

/* As backend_from_name(), with an error for the user. */
bool devices_parse_backend(const char *name, enum backend_kind *backend, struct error *error);
