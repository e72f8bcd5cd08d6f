#include "device/backend.h"

void spans_rebase(struct span *spans, size_t count)
{
    double earliest = count ? spans[0].start : 0;
    for (size_t k = 1; k < count; k++)
        if (spans[k].start < earliest)
            earliest = spans[k].start;
    for (size_t k = 0; k < count; k++)
        spans[k] = (struct span){spans[k].start - earliest, spans[k].end - earliest};
}
