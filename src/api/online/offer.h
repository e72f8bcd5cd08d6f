/* A validated configuration with its binaries, on its way from the search to the application. */
#pragma once

#include "tune/pipeline.h"

/* It lives in its arena. */
struct offer {
    struct arena arena;
    struct config *config;
    struct recipe recipe;
    struct blob *binaries; /* for each of the tuned builds */
};

/*
 * Waits for the pipeline's compilers, which have usually kept what it needs. ERROR_REFUSED is this
 * configuration's own failure. Nothing may be on the pipeline's device.
 */
struct offer *offer_create(struct pipeline *pipeline, const struct plan *plan,
                           struct config *config, struct error *error);
void offer_free(struct offer *offer); /* takes NULL */
