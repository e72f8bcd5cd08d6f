/* A spec's yardsticks, as a plan runs them. Each is named by its index in the spec. */
#pragma once

#include "measure/plan/plan.h"

/* Whether it has a source for the back end. */
bool yardstick_is_for(const struct spec *spec, size_t index, enum backend_kind backend);

/*
 * Changes with all that the text of the spec and its sources say of the yardstick, on this back
 * end. Zero if it has no source there. Stored ratios hold it.
 */
struct hash yardstick_key(const struct sources *sources, size_t index);

/*
 * The plan with the yardstick's launch in place of the spec's steps, after those untimed fills and
 * copies at their start that use no parameter. References stay as they are.
 * It lives in `arena`. NULL if its source cannot be read, or with an ERROR_MACHINE if the device
 * lacks what it needs.
 */
const struct plan *yardstick_plan(struct arena *arena, const struct plan *plan, size_t index,
                                  struct error *error);

/* The first of the spec's untimed steps that a yardstick runs without, or NULL. */
const struct spec_step *yardstick_lacking_step(const struct spec *spec);

/* The new configuration that it is built with, to work on the same data as `rival`. */
struct config *yardstick_config(const struct plan *plan, size_t index, const struct config *anchor,
                                const struct config *rival);
