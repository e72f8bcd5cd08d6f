#include "backend/info.h"

#include <strings.h>

static const char *const NAMES[BACKEND_COUNT] = {"cuda", "opencl", "vulkan"};

const char *backend_name(enum backend_kind backend)
{
    return NAMES[backend];
}

bool backend_from_name(const char *name, enum backend_kind *backend)
{
    for (int k = 0; k < BACKEND_COUNT; k++)
        if (strcasecmp(name, NAMES[k]) == 0) {
            *backend = (enum backend_kind)k;
            return true;
        }
    return false;
}
