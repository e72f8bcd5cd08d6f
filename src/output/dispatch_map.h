/* What a dispatch's rule picks on a grid that spans its measured sizes. */
#pragma once

#include "output/dispatch_summary.h"

struct dispatch_map {
    /* One for each of the problem's values that varies by itself. */
    struct map_axis {
        const char *name;
        bool
            is_size; /* its points are spread on a logarithmic scale; else they were all measured */
        struct value *points; /* ascending */
        size_t point_count;
    } * axes;
    size_t axis_count;
    size_t *variants; /* or DISPATCH_NO_VARIANT; the last axis changes fastest */
    size_t cell_count;
};

/* It lives in `arena`. The number of cells has a limit, whatever the number of sizes and values. */
struct dispatch_map dispatch_map_make(struct arena *arena, const struct dispatch_summary *summary);
