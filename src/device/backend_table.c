/* Whoever calls this links every back end, so it has a file to itself. */
#include "device/backend.h"

#define DECLARE(NAME, name) extern const struct backend name##_backend;
BUILT_BACKENDS(DECLARE)

const struct backend *backend_get(enum backend_kind kind, struct error *error)
{
#define RETURN_IF_ASKED(NAME, name)                                                                \
    if (kind == BACKEND_##NAME)                                                                    \
        return &name##_backend;
    BUILT_BACKENDS(RETURN_IF_ASKED)
    error_format(error, ERROR_MACHINE, "ktune was built without %s; build it again with %s",
                 backend_name(kind), backend_describe(kind)->build_needs);
    return NULL;
}
