/*
 * Each block adds up BLOCK * ITEMS vectors of the first `count` values, and writes one sum. BLOCK
 * is a power of two, and the buffer of values ends on a whole vector.
 */
#include "portable.h"

#ifdef VULKAN
layout(local_size_x = BLOCK) in;
layout(binding = 0) restrict writeonly buffer Sums { float sums[]; };
layout(binding = 1) restrict readonly buffer Values { floatv values[]; };
layout(push_constant) uniform Scalars { int count; };
shared float tree[BLOCK];
void main()
{
#else
KERNEL void KT_LAUNCH_BOUNDS(BLOCK, 1)
reduce(GLOBAL float *restrict sums, GLOBAL const floatv *restrict values, int count)
{
    SHARED float tree[BLOCK];
#endif
    const int thread = THREAD_X, first = BLOCK_X * BLOCK * ITEMS + thread;

    /* Only the last block checks bounds. In the others, all of a thread's loads are in flight. */
    float sum = 0.0f;
    if (BLOCK_X < count / (BLOCK * ITEMS * VECTOR)) {
        EACH(item, ITEMS) {
            floatv loaded = values[first + item * BLOCK];
            EACH(j, VECTOR) sum += PART(loaded, j);
        }
    } else {
        for (int at = first; at * VECTOR < count; at += BLOCK) {
            floatv loaded = values[at];
            EACH(j, VECTOR) sum += at * VECTOR + j < count ? PART(loaded, j) : 0.0f;
        }
    }

    tree[thread] = sum;
    for (int width = BLOCK / 2; width > 0; width /= 2) {
        BARRIER();
        if (thread < width)
            tree[thread] += tree[thread + width];
    }
    if (thread == 0)
        sums[BLOCK_X] = tree[0];
}
