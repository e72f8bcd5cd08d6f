#include <stdint.h>
#include <stdlib.h>

static int compare_keys(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Takes the spec's arguments in order, and sorts the keys in place. */
void reference(uint32_t *keys, uint32_t *spare, uint32_t *counts, uint32_t *totals, int n,
               int shift)
{
    (void)spare, (void)counts, (void)totals, (void)shift;
    qsort(keys, (size_t)n, sizeof *keys, compare_keys);
}
