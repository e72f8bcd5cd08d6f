/*
 * The valid configurations of a problem, never listed whole. A configuration is an array with an
 * index into each axis's values. Written order varies the last axis fastest.
 */
#pragma once

#include "base/rng.h"
#include "spec/problem.h"

struct space;

struct space_size {
    double total, valid; /* may be far past 2^64 */
    bool exact;          /* false if `valid` is an estimate from sampling */
    uint64_t count;      /* `valid` to the last digit; 0 if that is not exact or does not fit */
};

/*
 * An empty space is an ERROR_INPUT that names the constraint that empties it. The problem outlives
 * the space.
 */
struct space *space_build(const struct problem *problem, struct error *error);

/* The part in which only the `varying` axes differ from `config`, which is valid. Same axes. */
struct space *space_slice(const struct space *space, const uint32_t *config, const bool *varying,
                          struct error *error);
void space_free(struct space *space);

size_t space_axis_count(const struct space *space);
const struct axis *space_axes(const struct space *space);
struct space_size space_size(const struct space *space);

bool space_contains(const struct space *space, const uint32_t *config);

/* The defaults or, if those are not valid, the first configuration in written order. */
void space_baseline(const struct space *space, uint32_t *config);

/* Walk the space in written order. space_next() is false after the last configuration. */
void space_first(const struct space *space, uint32_t *config);
bool space_next(const struct space *space, uint32_t *config);

/* Uniformly at random. */
void space_sample(const struct space *space, struct rng *rng, uint32_t *config);

struct hash space_key(const struct space *space, const uint32_t *config);
void space_values(const struct space *space, const uint32_t *config, struct value *values);

/* A new object from names to values; and back, false if that configuration is not in the space. */
json_t *space_to_json(const struct space *space, const uint32_t *config);
bool space_from_json(const struct space *space, const json_t *json, uint32_t *config);
