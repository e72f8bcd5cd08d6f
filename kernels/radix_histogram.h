/* Counts each chunk's digits. `counts` has a row for each digit and a column for each chunk. */
#include "radix_sort.h"

#ifdef VULKAN
layout(local_size_x = BLOCK) in;
layout(binding = 0) restrict writeonly buffer Counts { uint counts[]; };
layout(binding = 1) restrict readonly buffer Keys { uint keys[]; };
layout(push_constant) uniform Scalars { int n, shift; };
shared uint tally[RADIX];
void main()
{
#else
KERNEL void KT_LAUNCH_BOUNDS(BLOCK, 1)
histogram(GLOBAL uint *restrict counts, GLOBAL const uint *restrict keys, int n, int shift)
{
    SHARED uint tally[RADIX];
#endif
    const int thread = THREAD_X, first = BLOCK_X * CHUNK + thread;
    uint mine[ITEMS];
    EACH(item, ITEMS) mine[item] = first + item * BLOCK < n ? keys[first + item * BLOCK] : 0u;
    if (thread < RADIX)
        tally[thread] = 0u;
    BARRIER();

    EACH(item, ITEMS) {
        if (first + item * BLOCK < n)
            ATOMIC_INCREMENT(tally[DIGIT(mine[item], shift)]);
    }
    BARRIER();

    if (thread < RADIX)
        counts[thread * CHUNKS(n) + BLOCK_X] = tally[thread];
}
