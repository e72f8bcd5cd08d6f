/* A worker's only job when it runs under a sanitizer. */
#pragma once

#include "base/error.h"
#include "measure/worker/channel.h"

/*
 * Compiles a configuration and runs its steps once, with nothing of ktune's own around them: no
 * guards, no validation and no timing. The tool's log holds the verdict. The worker must then end.
 */
bool sanitize_service_answer(struct channel *channel, struct wire *request, struct error *error);
