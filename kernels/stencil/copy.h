/* out = in: the least that a sweep must move. VECTOR must divide COUNT. */
#include "../portable.h"
#include "real.h"

KERNEL void copy(GLOBAL realv *restrict out, GLOBAL const realv *restrict in)
{
    size_t first = (size_t)BLOCK_X * BLOCK * ITEMS + THREAD_X;
    realv values[ITEMS];
    EACH(k, ITEMS)
        if (first + k * BLOCK < COUNT / VECTOR)
            values[k] = in[first + k * BLOCK];
    EACH(k, ITEMS)
        if (first + k * BLOCK < COUNT / VECTOR)
#if STREAMING && defined(__CUDACC__)
            __stcs(out + first + k * BLOCK, values[k]);
#else
            out[first + k * BLOCK] = values[k];
#endif
}
