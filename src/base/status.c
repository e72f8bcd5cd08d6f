#include "base/status.h"

#include <string.h>

static const char *const NAMES[STATUS_COUNT] = {
    "ok",      "compile_failed", "launch_failed", "wrong_result", "out_of_bounds",
    "crashed", "timed_out",
};

const char *status_name(enum status status)
{
    return NAMES[status];
}

bool status_from_name(const char *name, enum status *status)
{
    for (int k = 0; k < STATUS_COUNT; k++)
        if (strcmp(name, NAMES[k]) == 0) {
            *status = (enum status)k;
            return true;
        }
    return false;
}
