#include "device/borrowing.h"

#define DECLARE(NAME, name) extern const struct backend name##_backend;
LIBRARY_BACKENDS(DECLARE)

const struct borrowing *borrowing_get(enum backend_kind kind, struct error *error)
{
#define RETURN_IF_ASKED(NAME, name)                                                                \
    if (kind == BACKEND_##NAME)                                                                    \
        return name##_backend.borrowing;
    LIBRARY_BACKENDS(RETURN_IF_ASKED)
    error_format(error, ERROR_MACHINE, "this libktune was built without %s",
                 backend_describe(kind)->title);
    return NULL;
}
