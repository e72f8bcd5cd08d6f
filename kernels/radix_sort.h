/*
 * What the kernels of one radix sort pass share. A pass orders keys by the digit of BITS bits at
 * `shift`, and keeps the order of equal digits. Each block takes one chunk of the keys.
 */
#include "portable.h"

#define RADIX (1 << BITS)
#define CHUNK (BLOCK * ITEMS)
#define CHUNKS(n) (((n) + CHUNK - 1) / CHUNK)
#define DIGIT(key, shift) (((key) >> (shift)) & (RADIX - 1u))

/*
 * The whole block calls this. It leaves in sums[t] the total of `value` over threads 0 to t, where
 * `sums` is a shared array of BLOCK elements that no thread is still reading.
 */
#define SCAN_BLOCK(sums, value)                                                                    \
    do {                                                                                           \
        sums[THREAD_X] = (value);                                                                  \
        BARRIER();                                                                                 \
        for (int reach = 1; reach < BLOCK; reach *= 2) {                                           \
            const uint earlier = THREAD_X >= reach ? sums[THREAD_X - reach] : 0u;                  \
            BARRIER();                                                                             \
            sums[THREAD_X] += earlier;                                                             \
            BARRIER();                                                                             \
        }                                                                                          \
    } while (false)
