/*
 * The coordinator's plans, made again in a worker from its requests. The spec and the sources are
 * read once, and each problem's plan is kept, so that going back to a problem costs next to
 * nothing.
 */
#pragma once

#include "measure/plan/plan.h"
#include "measure/worker/protocol.h"

/* Zeroed at first. */
struct remade_plans {
    struct remade_plan {
        struct plan *plan; /* NULL until it is asked for */
        struct config *anchor;
    } * of_problem, *current;

    struct hash origin; /* of the files and overrides that the rest was made from */
    struct snapshot *snapshot;
    struct spec *spec;
    struct sources *sources;
    const struct problem *problems;
    size_t problem_count;
};

/* Reads one plan_request, and sets `current`. The device is the same each time. */
bool remake_plan(struct remade_plans *remade, const struct device_info *device,
                 struct wire *request, struct error *error);

void remake_release(struct remade_plans *remade); /* leaves it zeroed */
