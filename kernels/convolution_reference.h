/* A convolution by the definition, with a thread for each pixel of the result. */
#include "portable.h"

#ifdef VULKAN
layout(local_size_x = BLOCK, local_size_y = BLOCK) in;
layout(binding = 0) writeonly buffer Result { float result[]; };
layout(binding = 1) readonly buffer Image { float image[]; };
layout(binding = 2) readonly buffer Weights { float weights[]; };
layout(push_constant) uniform Sizes { int height, width, side; };
void main()
#else
KERNEL void reference(GLOBAL float *result, GLOBAL const float *image, GLOBAL const float *weights,
                      int height, int width, int side)
#endif
{
    const int row = BLOCK_Y * BLOCK + THREAD_Y, column = BLOCK_X * BLOCK + THREAD_X;
    if (row >= height || column >= width)
        return;
    float sum = 0.0f;
    for (int i = 0; i < side; i++) {
        for (int j = 0; j < side; j++) {
            const int y = row + side / 2 - i, x = column + side / 2 - j;
            if (y >= 0 && y < height && x >= 0 && x < width)
                sum += weights[i * side + j] * image[y * width + x];
        }
    }
    result[row * width + column] = sum;
}
