/*
 * c = a * b by the definition, straight from global memory. To be quick at large sizes, a thread
 * sums ITEMS x ITEMS elements of c, which lie SIDE apart.
 */
#include "portable.h"

#ifdef VULKAN
layout(local_size_x = SIDE, local_size_y = SIDE) in;
layout(binding = 0) writeonly buffer C { float c[]; };
layout(binding = 1) readonly buffer A { float a[]; };
layout(binding = 2) readonly buffer B { float b[]; };
layout(push_constant) uniform Sizes { int m, n, k; };
void main()
#else
KERNEL void reference(GLOBAL float *c, GLOBAL const float *a, GLOBAL const float *b,
                      int m, int n, int k)
#endif
{
    const int row = BLOCK_Y * SIDE * ITEMS + THREAD_Y, column = BLOCK_X * SIDE * ITEMS + THREAD_X;
    if (row >= m || column >= n)
        return;
    float sums[ITEMS][ITEMS];
    EACH(i, ITEMS) EACH(j, ITEMS) sums[i][j] = 0.0f;
    for (int z = 0; z < k; z++)
        EACH(i, ITEMS) EACH(j, ITEMS) {
            const int y = min(row + i * SIDE, m - 1), x = min(column + j * SIDE, n - 1);
            sums[i][j] += a[y * k + z] * b[z * n + x];
        }
    EACH(i, ITEMS) EACH(j, ITEMS) {
        const int y = row + i * SIDE, x = column + j * SIDE;
        if (y < m && x < n)
            c[y * n + x] = sums[i][j];
    }
}
