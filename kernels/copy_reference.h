/* A copy with a thread for each float. */
#include "portable.h"

#ifdef VULKAN
layout(local_size_x = BLOCK) in;
layout(binding = 0) writeonly buffer Target { float target[]; };
layout(binding = 1) readonly buffer Source { float source[]; };
void main()
#else
KERNEL void reference(GLOBAL float *target, GLOBAL const float *source)
#endif
{
    const int at = BLOCK_X * BLOCK + THREAD_X;
    if (at < N)
        target[at] = source[at];
}
