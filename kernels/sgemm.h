/*
 * c = a * b for row-major matrices: a is M x K, b is K x N. VECTOR must divide N and K.
 *
 * A block computes a TILE_M x TILE_N tile of c, and a thread holds ITEMS_M x ITEMS_N sums of it in
 * registers. The block walks along K in slices of TILE_K. While it multiplies one slice out of
 * shared memory, the next is on its way from global memory into registers.
 */
#include "portable.h"

#define THREADS (TILE_M / ITEMS_M * (TILE_N / ITEMS_N))
#define SLICES ((K + TILE_K - 1) / TILE_K)
#define A_LOADS (TILE_M * TILE_K / VECTOR / THREADS)
#define B_LOADS (TILE_K * TILE_N / VECTOR / THREADS)

/*
 * A warp is LANES_M x LANES_N threads. Each owns squares of 4 x 4 sums, spaced so that the warp
 * reads shared memory in gapless runs, 128 bits to a thread. SPREAD gives the offset of item i.
 */
#define LANES_M (32 / LANES_N)
#define WARPS_N (TILE_N / (LANES_N * ITEMS_N))
#define SPREAD(i, lanes) ((i) / 4 * 4 * (lanes) + (i) % 4)

/*
 * The order of the multiplications decides how often their operands collide in a register bank.
 * They go row by row or column by column, and with SNAKE every other line runs backwards.
 */
#define TURN(place, line, length) (SNAKE == 1 && (line) % 2 == 1 ? (length) - 1 - (place) : (place))
#define ADD_PRODUCT(i, j) sums[i][j] += a_items[i] * b_items[j]
#if BY_COLUMN
#define ADD_PRODUCTS() EACH(j, ITEMS_N) EACH(i, ITEMS_M) ADD_PRODUCT(TURN(i, j, ITEMS_M), j)
#else
#define ADD_PRODUCTS() EACH(i, ITEMS_M) EACH(j, ITEMS_N) ADD_PRODUCT(i, TURN(j, i, ITEMS_N))
#endif

/* a_slice is transposed, and its padding spreads the transposing writes over the banks. */
#ifdef VULKAN
layout(local_size_x = THREADS) in;
layout(binding = 0) restrict writeonly buffer C { floatv c[]; };
layout(binding = 1) restrict readonly buffer A { floatv a[]; };
layout(binding = 2) restrict readonly buffer B { floatv b[]; };
shared float a_slice[STAGES][TILE_K][TILE_M + 4];
shared float b_slice[STAGES][TILE_K][TILE_N];
void main()
{
#else
KERNEL void KT_LAUNCH_BOUNDS(THREADS, MIN_BLOCKS)
sgemm(GLOBAL floatv *restrict c, GLOBAL const floatv *restrict a, GLOBAL const floatv *restrict b)
{
    SHARED float a_slice[STAGES][TILE_K][TILE_M + 4];
    SHARED float b_slice[STAGES][TILE_K][TILE_N];
#endif
    const int thread = THREAD_X, warp = thread / 32, lane = thread % 32;
    const int top = BLOCK_Y * TILE_M, left = BLOCK_X * TILE_N;

    /* Four lanes in a row form a 2 x 2 square, which lets them share reads of both slices. */
    const int row = warp / WARPS_N * LANES_M * ITEMS_M + (lane / (2 * LANES_N) * 2 + lane % 2) * 4;
    const int column = warp % WARPS_N * LANES_N * ITEMS_N + lane / 2 % LANES_N * 4;

    /* The first vector that this thread copies from each slice; its others lie below that. */
    const int a_row = thread * VECTOR / TILE_K, a_column = thread * VECTOR % TILE_K;
    const int b_row = thread * VECTOR / TILE_N, b_column = thread * VECTOR % TILE_N;
    const int a_stride = TILE_M / A_LOADS, b_stride = TILE_K / B_LOADS;
    int a_at = ((top + a_row) * K + a_column) / VECTOR;
    int b_at = (b_row * N + left + b_column) / VECTOR;

    floatv a_loaded[A_LOADS], b_loaded[B_LOADS], zero;
    float sums[ITEMS_M][ITEMS_N], a_items[ITEMS_M], b_items[ITEMS_N];
    EACH(j, VECTOR) PART(zero, j) = 0.0f;
    EACH(i, ITEMS_M) EACH(j, ITEMS_N) sums[i][j] = a_items[i] = b_items[j] = 0.0f;

    KT_NO_UNROLL
    for (int slice = 0; slice <= SLICES; slice++) {
        if (slice < SLICES) {
            EACH(i, A_LOADS) {
                a_loaded[i] = zero;
                if (INSIDE(top + a_row + i * a_stride, M, TILE_M) &&
                    INSIDE(slice * TILE_K + a_column, K, TILE_K))
                    a_loaded[i] = a[a_at + i * a_stride * (K / VECTOR)];
            }
            EACH(i, B_LOADS) {
                b_loaded[i] = zero;
                if (INSIDE(slice * TILE_K + b_row + i * b_stride, K, TILE_K) &&
                    INSIDE(left + b_column, N, TILE_N))
                    b_loaded[i] = b[b_at + i * b_stride * (N / VECTOR)];
            }
            a_at += TILE_K / VECTOR;
            b_at += TILE_K * (N / VECTOR);
        }

        /* Products lag one step behind the reads, and so hide their wait, even after a barrier. */
        if (slice > 0) {
            const int ready = (slice - 1) & (STAGES - 1);
            KT_UNROLL(UNROLL)
            for (int k = 0; k < TILE_K; k++) {
                float a_next[ITEMS_M], b_next[ITEMS_N];
                EACH(i, ITEMS_M) a_next[i] = a_slice[ready][k][row + SPREAD(i, LANES_M)];
                EACH(j, ITEMS_N) b_next[j] = b_slice[ready][k][column + SPREAD(j, LANES_N)];
                ADD_PRODUCTS();
                EACH(i, ITEMS_M) a_items[i] = a_next[i];
                EACH(j, ITEMS_N) b_items[j] = b_next[j];
            }
        }

        /* With two stages, the writes go to the one that no thread is reading. */
        if (STAGES == 1)
            BARRIER();
        const int spare = slice & (STAGES - 1);
        EACH(i, A_LOADS) EACH(j, VECTOR)
            a_slice[spare][a_column + j][a_row + i * a_stride] = PART(a_loaded[i], j);
        EACH(i, B_LOADS) EACH(j, VECTOR)
            b_slice[spare][b_row + i * b_stride][b_column + j] = PART(b_loaded[i], j);
        BARRIER();
    }
    ADD_PRODUCTS();

    EACH(i, ITEMS_M) EACH(v, ITEMS_N / VECTOR) {
        const int y = top + row + SPREAD(i, LANES_M);
        const int x = left + column + SPREAD(v * VECTOR, LANES_N);
        floatv result;
        EACH(j, VECTOR) PART(result, j) = sums[i][v * VECTOR + j];
        if (INSIDE(y, M, TILE_M) && INSIDE(x, N, TILE_N))
            c[(y * N + x) / VECTOR] = result;
    }
}
