/* c = a * b by the definition, with a thread for each element of c. */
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
    const int row = BLOCK_Y * SIDE + THREAD_Y, column = BLOCK_X * SIDE + THREAD_X;
    if (row >= m || column >= n)
        return;
    float sum = 0.0f;
    for (int j = 0; j < k; j++)
        sum += a[row * k + j] * b[j * n + column];
    c[row * n + column] = sum;
}
