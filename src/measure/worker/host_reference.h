/* References that are the user's own host code: a C function, or a command. */
#pragma once

#include "measure/steps/contents.h"
#include "measure/worker/reference_outputs.h"

/* Runs the check's reference on the buffers' starting contents. */
bool host_reference_run(struct contents *contents, const struct check *check,
                        struct reference_outputs *outputs, struct error *error);
