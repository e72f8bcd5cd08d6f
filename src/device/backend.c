/* What the back ends share, and the list of those that libktune links. */
#include "device/borrowing.h"

bool backend_find_no_symbol(struct device *device, struct module *module, const char *name,
                            struct view *view)
{
    (void)device;
    (void)module;
    (void)name;
    (void)view;
    return false;
}

void spans_rebase(struct span *spans, size_t count)
{
    double earliest = count ? spans[0].start : 0;
    for (size_t k = 1; k < count; k++)
        if (spans[k].start < earliest)
            earliest = spans[k].start;
    for (size_t k = 0; k < count; k++)
        spans[k] = (struct span){spans[k].start - earliest, spans[k].end - earliest};
}

#define DECLARE(NAME, name) extern const struct borrowing name##_borrowing;
LIBRARY_BACKENDS(DECLARE)

const struct borrowing *borrowing_get(enum backend_kind kind, struct error *error)
{
#define RETURN_IF_ASKED(NAME, name)                                                                \
    if (kind == BACKEND_##NAME)                                                                    \
        return &name##_borrowing;
    LIBRARY_BACKENDS(RETURN_IF_ASKED)
    error_format(error, ERROR_MACHINE, "this libktune was built without %s",
                 backend_describe(kind)->title);
    return NULL;
}
