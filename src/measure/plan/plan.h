/*
 * One problem of a spec, ready for one kind of device: its sources read, its features checked and
 * its revision known. The coordinator and the device worker each make the same plan from the same
 * snapshot.
 */
#pragma once

#include "base/data/config.h"
#include "measure/plan/sources.h"
#include "spec/problem.h"
#include "store/trial.h"

/* How a run is to differ from what the spec says. Zeroed, it does not. */
struct variation {
    struct config *size;      /* the values of another problem; or NULL */
    struct config *reference; /* in the anchor's place; or NULL */
    enum trial trial;
    unsigned nudge; /* if not 0, the seed of a last, slight change to each random real */
};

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
    struct variation variation;
    const struct spec_yardstick *yardstick; /* NULL, but in a yardstick_plan() */
};

/* The problem and the sources outlive the plan. `anchor` is a configuration. */
struct plan *plan_create(const struct problem *problem, const struct device_info *device,
                         const struct sources *sources, const struct config *anchor,
                         struct error *error);
void plan_free(struct plan *plan);

/*
 * The plan with that variation in place of its own. It lives in `arena`, and borrows from both. A
 * size must have the names of the plan's problem.
 */
const struct plan *plan_vary(struct arena *arena, const struct plan *plan,
                             struct variation variation);

/* Whether its inputs differ from those that the spec gives for the problem that was planned. */
bool plan_has_other_inputs(const struct plan *plan);

/* Adds what tells those inputs apart, unless they are the spec's own. */
void plan_hash_inputs(struct hash *hash, const struct plan *plan);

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
bool plan_check_kernel(const struct spec *spec, const struct spec_kernel *kernel,
                       const struct device_info *device, struct error *error);
