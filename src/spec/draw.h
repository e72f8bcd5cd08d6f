/*
 * Problems drawn from a spec's ranges, evenly on a logarithmic scale, and in the same way each
 * time, so that resumed runs and shards meet at the same sizes.
 */
#pragma once

#include "spec/problem.h"

/* The first draws are corners: every range at its start, every one at its end, and mixtures. */
enum { DRAW_CORNERS = 8 };

/* A zeroed one is at its start. */
struct drawing {
    size_t number;      /* of the draws that have been made */
    size_t given;       /* problems; a draw that gave none counts as one */
    size_t *dimensions; /* for each of the problem's values: 1 + its place among the ranges, or 0 */
    size_t range_count;
};

/* Whether the draws so far stand for all of the spec's problems. Without ranges, one does. */
bool drawing_is_done(const struct drawing *drawing, const struct spec *spec);

/* As problem_list_chosen(), with the next draw's value for each range. */
bool drawing_next(struct drawing *drawing, struct arena *arena, const struct spec *spec,
                  const struct device_info *device, const struct problem **problems, size_t *count,
                  struct error *error);
void drawing_release(struct drawing *drawing);
