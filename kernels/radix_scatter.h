/*
 * Moves each key to its place. A block sorts its chunk in shared memory first, so that keys with
 * the same digit leave in one coalesced run.
 */
#include "radix_sort.h"

/* `ranks` has a row for each digit and a column for each thread, padded against bank conflicts. */
#define PADDED(index) ((index) + (index) / 32)
#define RANK(digit, thread) ranks[PADDED((digit) * BLOCK + (thread))]

#ifdef VULKAN
layout(local_size_x = BLOCK) in;
layout(binding = 0) restrict writeonly buffer Sorted { uint sorted[]; };
layout(binding = 1) restrict readonly buffer Keys { uint keys[]; };
layout(binding = 2) restrict readonly buffer Counts { uint counts[]; };
layout(binding = 3) restrict readonly buffer Totals { uint totals[]; };
layout(push_constant) uniform Scalars { int n, shift; };
shared uint chunk[CHUNK], ranks[PADDED(RADIX * BLOCK)], sums[BLOCK], offsets[RADIX];
void main()
{
#else
KERNEL void KT_LAUNCH_BOUNDS(BLOCK, 1)
scatter(GLOBAL uint *restrict sorted, GLOBAL const uint *restrict keys,
        GLOBAL const uint *restrict counts, GLOBAL const uint *restrict totals, int n, int shift)
{
    SHARED uint chunk[CHUNK], ranks[PADDED(RADIX * BLOCK)], sums[BLOCK], offsets[RADIX];
#endif
    const int thread = THREAD_X, first = BLOCK_X * CHUNK;

    /* The last chunk is filled up with the largest key, which stays at its end. */
    EACH(item, ITEMS) {
        const int at = item * BLOCK + thread;
        chunk[at] = first + at < n ? keys[first + at] : ~0u;
    }
    for (int digit = 0; digit < RADIX; digit++)
        RANK(digit, thread) = 0u;
    BARRIER();

    /* A thread takes consecutive keys, so ordering by digit and then by thread is stable. */
    uint mine[ITEMS];
    EACH(item, ITEMS) {
        mine[item] = chunk[thread * ITEMS + item];
        RANK(DIGIT(mine[item], shift), thread)++;
    }
    BARRIER();

    /* Scanned row after row, each count becomes the place in the chunk of its first key. */
    uint total = 0u;
    for (int j = 0; j < RADIX; j++)
        total += ranks[PADDED(thread * RADIX + j)];
    SCAN_BLOCK(sums, total);
    uint before = sums[thread] - total;
    for (int j = 0; j < RADIX; j++) {
        const uint count = ranks[PADDED(thread * RADIX + j)];
        ranks[PADDED(thread * RADIX + j)] = before;
        before += count;
    }
    BARRIER();

    /* A digit's offset leads from a place in the chunk to the place in the output. */
    if (thread < RADIX) {
        uint start = counts[thread * CHUNKS(n) + BLOCK_X];
        for (int digit = 0; digit < thread; digit++)
            start += totals[digit];
        offsets[thread] = start - RANK(thread, 0);
    }
    BARRIER();

    EACH(item, ITEMS) chunk[RANK(DIGIT(mine[item], shift), thread)++] = mine[item];
    BARRIER();

    EACH(item, ITEMS) {
        const int at = item * BLOCK + thread;
        if (first + at < n)
            sorted[offsets[DIGIT(chunk[at], shift)] + at] = chunk[at];
    }
}
