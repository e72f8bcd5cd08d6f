/*
 * One problem of a spec, ready for one kind of device: its sources read, its features checked and
 * its revision known. The coordinator and the device worker each make the same plan from the same
 * snapshot.
 */
#pragma once

#include "plan/source.h"
#include "spec/problem.h"

struct plan_kernel {
    struct source source;
    struct spec_texts options; /* without the include folders, which the source has followed */
};

struct plan {
    struct arena arena;
    const struct spec *spec;
    const struct problem *problem;
    struct device_info device;
    const struct value *anchor; /* the parameters that references are compiled with */
    struct plan_kernel *kernels;
    struct source *c_sources; /* for each validator that has one */
    struct hash revision;
};

/* The problem and the snapshot outlive the plan. `anchor` is a configuration. */
struct plan *plan_create(const struct problem *problem, const struct device_info *device,
                         struct snapshot *snapshot, const json_t *anchor, struct error *error);
void plan_free(struct plan *plan);

/* A configuration's values, in the spec's order. One that it lacks is unset. */
struct value *plan_parameters(struct arena *arena, const struct spec *spec, const json_t *config);

/* A warning, for the caller to free, if a stored winner breaks a constraint; else NULL. */
char *plan_doubt_winner(const struct problem *problem, const json_t *config);

/* Refuses, by name and place, the first thing in the spec that this device cannot do. */
bool plan_check_features(const struct spec *spec, const struct device_info *device,
                         struct error *error);
