/*
 * y[i] = x[i] * (1 + t + ... + t^(TERMS - 1)), where t = i / (2 N). Of every eight blocks, STORED
 * read that weight from a table and the others compute it. 4 must divide N.
 */
#define VECTOR 4
#include "portable.h"

#ifdef VULKAN
layout(local_size_x = BLOCK) in;
layout(binding = 0) restrict writeonly buffer Y { floatv y[]; };
layout(binding = 1) restrict readonly buffer X { floatv x[]; };
layout(binding = 2) restrict readonly buffer Table { floatv table[]; };
void main()
#else
KERNEL void weigh(GLOBAL floatv *restrict y, GLOBAL const floatv *restrict x,
                  GLOBAL const floatv *restrict table)
#endif
{
    int at = BLOCK_X * BLOCK + THREAD_X;
    if (at >= N / VECTOR)
        return;
    floatv value = x[at], weight;
    if (BLOCK_X % 8 < STORED) {
        weight = table[at];
    } else {
        EACH(j, VECTOR) {
            float t = (at * VECTOR + j) * (0.5f / N), sum = 1.0f;
            EACH(term, TERMS - 1) sum = sum * t + 1.0f;
            PART(weight, j) = sum;
        }
    }
    EACH(j, VECTOR) PART(value, j) *= PART(weight, j);
    y[at] = value;
}
