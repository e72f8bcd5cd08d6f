/*
 * Decides, for a supervisor, what a worker's result, failure or death means: who is to blame, what
 * runs again, and whether the worker goes on. Those that give a bool are false if the run must end.
 */
#pragma once

#include "tune/local/device_supervisor.h"

void judge_result(struct device_supervisor *supervisor, struct wire *body);
bool judge_failure(struct device_supervisor *supervisor, struct wire *body, struct error *error);

/* The worker has died, or has missed its deadline. */
bool judge_death(struct device_supervisor *supervisor, bool timed_out, struct error *error);
