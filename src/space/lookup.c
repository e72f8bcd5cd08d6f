#include "space/lookup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Whole reals become integers, so that what is equal is of one kind. */
static struct value canonical(struct value value)
{
    int64_t integer;
    return value.kind != VALUE_INT && value_as_int(value, &integer) ? value_int(integer) : value;
}

/* Some total order. JSON has no spelling for a real that is not finite, so those all rank alike. */
static int compare_values(struct value a, struct value b)
{
    a = canonical(a);
    b = canonical(b);
    if (a.kind != b.kind)
        return ORDER(a.kind, b.kind);
    if (a.kind == VALUE_TEXT)
        return strcmp(a.text, b.text);
    if (a.kind == VALUE_REAL)
        return ORDER(isfinite(a.real) ? a.real : INFINITY, isfinite(b.real) ? b.real : INFINITY);
    return ORDER(a.integer, b.integer);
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

bool lookup_find(const struct lookup *lookup, const json_t *json, uint32_t *index)
{
    struct value value = value_from_json_scalar(json);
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
