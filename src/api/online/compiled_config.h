/* A validated configuration with its binaries, on its way from the search's thread to the
 * application. */
#pragma once

#include "tune/local/local_executor.h"

/* It lives in its arena. */
struct compiled_config {
    struct arena arena;
    struct config *config;
    struct recipe recipe;
    struct blob *binaries; /* for each of the tuned builds */
};

/*
 * Waits for the executor's compilers, which have usually kept what it needs. ERROR_REFUSED is this
 * configuration's own failure. Nothing may be on the executor's device.
 */
struct compiled_config *compiled_config_create(struct local_executor *local,
                                               const struct plan *plan, struct config *config,
                                               struct error *error);
void compiled_config_free(struct compiled_config *compiled); /* takes NULL */
