/* How measuring a configuration ended. */
#pragma once

#include <stdbool.h>

enum status {
    STATUS_OK,
    STATUS_COMPILE_FAILED,
    STATUS_LAUNCH_FAILED,
    STATUS_WRONG_RESULT,
    STATUS_OUT_OF_BOUNDS,
    STATUS_CRASHED,
    STATUS_TIMED_OUT,
};

enum { STATUS_COUNT = STATUS_TIMED_OUT + 1 };

/* The names that users see and databases hold. */
const char *status_name(enum status status);
bool status_from_name(const char *name, enum status *status);
