/* A configuration as an application sees it. It is immutable, and points to nothing else. */
#pragma once

#include "api/tuner.h"

struct ktune_config {
    struct arena arena;
    const char *json;
    struct api_config_value {
        const char *name, *text;
        double number;
    } * values;
    size_t value_count;
    ktune_dispatch *launches;
    size_t launch_count;

    uint64_t ticket; /* 0 unless ktune_ask() gave it */
};

/*
 * Of `row`, only `config`, `time_ms` and `metrics` count. `sources` may be NULL. So may `extra`,
 * which has further members for the JSON. It fails if the configuration's arguments or macros make
 * no sense.
 */
ktune_config *api_config_create(const struct problem *problem, const struct sources *sources,
                                struct result_target target, const struct measurement *row,
                                json_t *extra, struct error *error);
