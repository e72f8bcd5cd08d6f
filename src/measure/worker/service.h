/* A worker's jobs. Each call serves one request. The caller sends its `reply`, or the error. */
#pragma once

#include "device/backend.h"
#include "measure/worker/remake.h"

/* Zeroed at first. */
struct compile_service {
    const struct backend *backend;
    struct compiler *compiler;
};

bool compile_service_answer(struct compile_service *service, struct channel *channel,
                            struct message *request, struct strbuf *reply, struct error *error);

bool reference_service_answer(struct remade_plans *remade, struct wire *request,
                              struct strbuf *reply, struct error *error);

struct device_service;

struct device_service *device_service_open(struct channel *channel, struct wire *request,
                                           struct error *error);
bool device_service_plan(struct device_service *service, struct wire *request, struct error *error);
bool device_service_measure(struct device_service *service, struct wire *request,
                            struct error *error);
