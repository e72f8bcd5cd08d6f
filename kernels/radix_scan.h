/* A block for each digit replaces each count in its row by the sum of those before it. */
#include "radix_sort.h"

#ifdef VULKAN
layout(local_size_x = BLOCK) in;
layout(binding = 0) restrict buffer Counts { uint counts[]; };
layout(binding = 1) restrict writeonly buffer Totals { uint totals[]; };
layout(push_constant) uniform Scalars { int n; };
shared uint sums[BLOCK];
void main()
{
#else
KERNEL void KT_LAUNCH_BOUNDS(BLOCK, 1)
scan(GLOBAL uint *restrict counts, GLOBAL uint *restrict totals, int n)
{
    SHARED uint sums[BLOCK];
#endif
    const int length = CHUNKS(n), share = (length + BLOCK - 1) / BLOCK;
    const int first = BLOCK_X * length + THREAD_X * share;
    const int end = min(first + share, (BLOCK_X + 1) * length);

    uint total = 0u;
    for (int at = first; at < end; at++)
        total += counts[at];
    SCAN_BLOCK(sums, total);

    uint before = sums[THREAD_X] - total;
    for (int at = first; at < end; at++) {
        const uint count = counts[at];
        counts[at] = before;
        before += count;
    }
    if (THREAD_X == 0)
        totals[BLOCK_X] = sums[BLOCK - 1];
}
