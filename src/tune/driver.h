/* The loop between an engine and a scheduler. */
#pragma once

#include "tune/engine/engine.h"
#include "tune/scheduler.h"

/*
 * Passes the engine's jobs to the scheduler while that has room. Gives ENGINE_DONE, ENGINE_FAILED,
 * or else ENGINE_WAIT, and then `*seconds` is the most that the caller may wait for a job.
 */
enum engine_step driver_feed(struct engine *engine, struct scheduler *scheduler, double *seconds,
                             struct error *error);

/* Opens an engine, runs it to its end and closes it. `state` is as for engine_close(). */
bool driver_run(const struct engine_options *options, struct scheduler *scheduler,
                struct engine_state *state, struct error *error);
