/* What the back ends share. */
#include "device/backend.h"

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
