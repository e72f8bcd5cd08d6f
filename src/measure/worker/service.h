/* A worker's jobs. Each call serves one request. The caller sends its `reply`, or the error. */
#pragma once

#include "base/table.h"
#include "device/backend.h"
#include "measure/plan/plan.h"
#include "measure/worker/generator.h"
#include "measure/worker/missing_headers.h"
#include "measure/worker/protocol.h"

/*
 * The coordinator's plans, made again from its requests. The spec and the sources are read once,
 * and each problem's plan is kept, so going back to a problem costs little. Zeroed at first.
 */
struct remade_plans {
    struct remade_plan {
        const struct problem *problem;
        struct plan *plan; /* NULL if it could not be made */
        struct config *anchor;
    } * *all, *current;
    size_t count;
    struct table by_values; /* indices of `all` */

    struct hash origin; /* of the files and overrides that the rest was made from */
    struct snapshot snapshot;
    struct spec *spec;
    struct sources *sources;
};

/* Reads one plan_request, and sets `current`. The device is the same each time. */
bool remake_plan(struct remade_plans *remade, const struct device_info *device,
                 struct wire *request, struct error *error);
void remake_release(struct remade_plans *remade); /* leaves it zeroed */

/* Zeroed at first. */
struct compile_service {
    const struct backend *backend;
    struct compiler *compiler;
    struct missing_headers found;
    struct generators generators;
    bool is_nice;
};

bool compile_service_answer(struct compile_service *service, struct channel *channel,
                            struct message *request, struct strbuf *reply, struct error *error);

/* Runs the references that are the user's own host code, to see whether their output changed. */
bool reference_service_answer(struct remade_plans *remade, struct wire *request,
                              struct strbuf *reply, struct error *error);

struct device_service *device_service_open(struct channel *channel, struct wire *request,
                                           struct error *error);
bool device_service_plan(struct device_service *service, struct wire *request, struct error *error);
bool device_service_measure(struct device_service *service, struct wire *request,
                            struct error *error);
