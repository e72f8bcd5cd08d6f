/*
 * One problem of a spec, ready for one kind of device: its sources read, its features checked and
 * its revision known. The coordinator and the device worker each make the same plan from the same
 * snapshot.
 */
#pragma once

#include "base/data/config.h"
#include "measure/plan/sources.h"
#include "spec/problem.h"

struct plan {
    struct arena arena;
    const struct spec *spec;
    const struct problem *problem;
    struct device_info device;
    const struct sources *sources;
    const struct value *anchor; /* the configuration that references are compiled with */
    struct hash revision;       /* of all that the spec names, and so the same on any machine */
    /* Whose baseline is the reference, if the spec names none. At first it is `revision`. */
    struct hash baseline_revision;
};

/* The problem and the sources outlive the plan. `anchor` is a configuration. */
struct plan *plan_create(const struct problem *problem, const struct device_info *device,
                         const struct sources *sources, const struct config *anchor,
                         struct error *error);
void plan_free(struct plan *plan);

/*
 * The key that results are stored under. Beside `revision`, it stands for what the compilers find
 * by themselves, and for `reference`: the hash of what the references on the host gave, or zero.
 */
struct hash plan_revision_key(const struct plan *plan, struct hash reference);

/* Times taken in different ways cannot be compared, so each way has a key of its own. */
struct hash plan_key_for_timing(struct hash key, const char *way);

/* Adds what tells one kind of device, with its driver and compiler, from another. */
void plan_hash_device(struct hash *hash, const struct device_info *device);

/* A configuration's values, in the spec's order. One that it lacks is unset. */
struct value *plan_parameters(struct arena *arena, const struct spec *spec,
                              const struct config *config);

/* Refuses, by name and place, the first thing in the spec that this device cannot do. */
bool plan_check_features(const struct spec *spec, const struct device_info *device,
                         struct error *error);
