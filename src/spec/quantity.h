/* Numbers with units, as specs and the command line write them. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* More than zero, as 500ms, 10s, 1h30m or a bare number of seconds. */
bool duration_parse(const char *text, double *seconds, struct error *error);

/* Zero or more, as 5% or a bare fraction below 1. A bare 5 could mean either, and is refused. */
bool percentage_parse(const char *text, double *fraction, struct error *error);

/* From 1 to `most`, in plain digits. */
bool count_parse(const char *text, size_t most, size_t *count, struct error *error);
