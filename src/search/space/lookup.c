#include "search/space/lookup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Some total order. JSON has no spelling for a real that is not finite, so those all rank alike. */
static int compare_values(struct value a, struct value b)
{
    a = a.kind == VALUE_BOOL ? value_int(a.integer) : a;
    b = b.kind == VALUE_BOOL ? value_int(b.integer) : b;
    if (a.kind != b.kind)
        return ORDER(a.kind, b.kind);
    if (a.kind == VALUE_TEXT)
        return strcmp(a.text, b.text);
    if (a.kind != VALUE_REAL)
        return ORDER(a.integer, b.integer);
    if (a.real == 0 && b.real == 0)
        return ORDER(!signbit(a.real), !signbit(b.real));
    return ORDER(isfinite(a.real) ? a.real : INFINITY, isfinite(b.real) ? b.real : INFINITY);
}

static int compare_indices(const void *a, const void *b, void *lookup)
{
    const struct value *values = ((const struct lookup *)lookup)->axis->values;
    return compare_values(values[*(const uint32_t *)a], values[*(const uint32_t *)b]);
}

struct lookup lookup_make(struct arena *arena, const struct axis *axis)
{
    struct lookup lookup = {.axis = axis};
    size_t sorted = 1;
    while (sorted < axis->count &&
           compare_values(axis->values[sorted - 1], axis->values[sorted]) < 0)
        sorted++;
    if (sorted >= axis->count)
        return lookup;
    uint32_t *ascending = arena_alloc(arena, axis->count, sizeof *ascending);
    for (uint32_t k = 0; k < axis->count; k++)
        ascending[k] = k;
    qsort_r(ascending, axis->count, sizeof *ascending, compare_indices, &lookup);
    lookup.ascending = ascending;
    return lookup;
}

bool lookup_find(const struct lookup *lookup, struct value value, uint32_t *index)
{
    uint32_t low = 0, high = (uint32_t)lookup->axis->count;
    while (value.kind != VALUE_UNSET && low < high) {
        uint32_t middle = low + (high - low) / 2;
        *index = lookup->ascending ? lookup->ascending[middle] : middle;
        int order = compare_values(lookup->axis->values[*index], value);
        if (order == 0)
            return true;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

bool lookup_find_equal(const struct lookup *lookup, struct value value, uint32_t *index)
{
    int64_t whole;
    if (lookup_find(lookup, value, index))
        return true;
    if (!value_as_int(value, &whole))
        return false;
    struct value twin = value.kind == VALUE_REAL ? value_int(whole) : value_real((double)whole);
    return value_equal(value, twin) && lookup_find(lookup, twin, index);
}
