/*
 * The scripted back end's sanitizer. Under it, `files` includes 'sanitizer', a launch's `fault` is
 * a finding of a memory fault, and its `refuse` is any other finding:
 *
 *     if 'sanitizer' in files and KNOB == 3: refuse 'a race'
 *
 * The tool is missing while KTUNE_SCRIPTED_FOLDER holds a file named "no-sanitizer".
 */
#pragma once

#include "base/error.h"

/* Whether this worker runs under it. */
bool scripted_sanitizer_is_on(void);

/* Logs a launch's failure as a finding, if it is on. */
void scripted_sanitizer_log(const struct error *failure);
