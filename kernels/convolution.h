/*
 * Convolves a HEIGHT x WIDTH image with a filter of SIDE x SIDE weights, where SIDE is odd. The
 * result has the image's size, and the image counts as zero beyond its edges. VECTOR must
 * divide WIDTH.
 *
 * A block copies its part of the image to shared memory, and a thread holds ITEMS x VECTOR sums.
 * All loops unroll, so each weight has a fixed place in constant memory and needs no register.
 */
#include "portable.h"

#define THREADS (THREADS_X * THREADS_Y)
#define TILE_X (THREADS_X * VECTOR)
#define TILE_Y (THREADS_Y * ITEMS)

/* The tile with its halo. Rows are whole vectors, so that threads can read 128 bits at once. */
#define PATCH_X ((TILE_X + SIDE - 1 + 3) / 4 * 4)
#define PATCH_Y (TILE_Y + SIDE - 1)

/* The block covers the patch in sweeps, of which only the last in each direction can overhang. */
#define SWEEPS_X ((PATCH_X + THREADS_X - 1) / THREADS_X)
#define SWEEPS_Y ((PATCH_Y + THREADS_Y - 1) / THREADS_Y)
#define IN_PATCH(i, j)                                                                             \
    (((i) < PATCH_Y / THREADS_Y || thread_y < PATCH_Y % THREADS_Y) &&                              \
     ((j) < PATCH_X / THREADS_X || thread_x < PATCH_X % THREADS_X))

/* There is room for whole vectors of weights, since GLSL pads each element of a uniform array. */
#define WEIGHT_VECTORS ((SIDE * SIDE + 3) / 4)

#ifdef VULKAN
#define WEIGHT(i) weights[(i) / 4][(i) % 4]
layout(local_size_x = THREADS) in;
layout(binding = 0) restrict writeonly buffer Result { floatv result[]; };
layout(binding = 1) restrict readonly buffer Image { float image[]; };
layout(binding = 2) uniform Weights { vec4 weights[WEIGHT_VECTORS]; };
shared float pixels[PATCH_Y * PATCH_X];
void main()
{
#else
#define WEIGHT(i) weights[i]
#ifdef __CUDACC__
__constant__ float weights[4 * WEIGHT_VECTORS];
KERNEL void KT_LAUNCH_BOUNDS(THREADS, 1)
convolution(floatv *restrict result, const float *restrict image)
#else
KERNEL void KT_LAUNCH_BOUNDS(THREADS, 1)
convolution(GLOBAL floatv *restrict result, GLOBAL const float *restrict image,
            __constant float *weights)
#endif
{
    SHARED float pixels[PATCH_Y * PATCH_X];
#endif
    const int top = BLOCK_Y * TILE_Y, left = BLOCK_X * TILE_X;
    const int thread_x = THREAD_X % THREADS_X, thread_y = THREAD_X / THREADS_X;

    /* All loads come before the first write to shared memory, so that they overlap. */
    float loaded[SWEEPS_Y][SWEEPS_X];
    EACH(i, SWEEPS_Y) EACH(j, SWEEPS_X) {
        const int y = top + i * THREADS_Y + thread_y - SIDE / 2;
        const int x = left + j * THREADS_X + thread_x - SIDE / 2;
        loaded[i][j] = 0.0f;
        if (IN_PATCH(i, j) && y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH)
            loaded[i][j] = image[y * WIDTH + x];
    }
    EACH(i, SWEEPS_Y) EACH(j, SWEEPS_X) {
        if (IN_PATCH(i, j))
            pixels[(i * THREADS_Y + thread_y) * PATCH_X + j * THREADS_X + thread_x] = loaded[i][j];
    }
    BARRIER();

    /* Each line of pixels is read once, and serves every row of sums that the filter reaches. */
    const int row = thread_y * ITEMS, column = thread_x * VECTOR;
    float sums[ITEMS][VECTOR], line[VECTOR + SIDE - 1];
    EACH(y, ITEMS) EACH(x, VECTOR) sums[y][x] = 0.0f;
    EACH(i, ITEMS + SIDE - 1) {
        EACH(x, VECTOR + SIDE - 1) line[x] = pixels[(row + i) * PATCH_X + column + x];
        EACH(y, ITEMS) {
            if (y <= i && i < y + SIDE)
                EACH(j, SIDE) EACH(x, VECTOR)
                    sums[y][x] += line[x + j] * WEIGHT(SIDE * SIDE - 1 - (i - y) * SIDE - j);
        }
    }

    EACH(y, ITEMS) {
        floatv finished;
        EACH(x, VECTOR) PART(finished, x) = sums[y][x];
        if (INSIDE(top + row + y, HEIGHT, TILE_Y) && INSIDE(left + column, WIDTH, TILE_X))
            result[(top + row + y) * (WIDTH / VECTOR) + (left + column) / VECTOR] = finished;
    }
}
