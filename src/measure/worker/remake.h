/* The coordinator's plan, made again in a worker from a request. */
#pragma once

#include "measure/plan/plan.h"
#include "measure/worker/protocol.h"

/* Zeroed at first. */
struct remade_plan {
    struct plan *plan;
    struct config *anchor;

    /* These serve every problem of the spec, and are kept for the next request. */
    struct hash origin;
    struct snapshot *snapshot;
    struct spec *spec;
    struct sources *sources;
    const struct problem *problems;
};

/* Reads one plan_request. The device is the same each time. */
bool remake_plan(struct remade_plan *remade, const struct device_info *device, struct wire *request,
                 struct error *error);

void remake_release(struct remade_plan *remade); /* leaves it zeroed */
