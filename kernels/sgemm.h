/*
 * c = a * b for row-major matrices that start at multiples of 16 bytes: a is m x k, b is k x n.
 * One program serves all sizes, unless the macros M, N and K fix them.
 *
 * A block computes a TILE_M x TILE_N tile of c, and a thread holds ITEMS_M x ITEMS_N sums of it in
 * registers. The block walks along k in slices of TILE_K. While it multiplies one slice out of
 * shared memory, later ones are on their way from global memory.
 *
 * A small c has too few tiles to fill a device, so the walk along k can be shared in two ways:
 *
 *   GROUPS     so many groups of warps in a block each take a part of every slice
 *   CLUSTERS   the blocks along the grid's z, a cluster of up to 8, take the slices in turn
 *
 * Either way the partial tiles meet in shared memory, and are added in a fixed order.
 */
#define VECTOR 4
#include "portable.h"

/* DIVIDES is true only where the compiler knows it, and can then leave out the care of edges. */
#ifdef M
#define DIVIDES(tile, size) ((size) % (tile) == 0)
#else
#define DIVIDES(tile, size) false
#define M m
#define N n
#define K k
#endif

#define GROUP_THREADS (TILE_M / ITEMS_M * (TILE_N / ITEMS_N))
#define THREADS (GROUPS * GROUP_THREADS)
#define GROUP_K (TILE_K / GROUPS)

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

/*
 * Shared memory holds STAGES stages, each a slice of a, transposed, and one of b. Afterwards it
 * holds each group's partial tile. The padding spreads writes over the banks.
 */
#define A_PITCH (TILE_M + 4)
#define C_PITCH (TILE_N + 4)
#define STAGE_FLOATS (TILE_K * (A_PITCH + TILE_N))
#define PARTIAL_FLOATS (GROUPS > 1 || CLUSTERS == 1 ? GROUPS * TILE_M * C_PITCH : 0)
#define FLOATS (STAGES * STAGE_FLOATS > PARTIAL_FLOATS ? STAGES * STAGE_FLOATS : PARTIAL_FLOATS)

/* With four floats for each thread, a block copies so many rows of a slice at once. */
#define A_SWEEP (THREADS * 4 / TILE_K)
#define B_SWEEP (THREADS * 4 / TILE_N)
#define A_SWEEPS ((TILE_M + A_SWEEP - 1) / A_SWEEP)
#define B_SWEEPS ((TILE_K + B_SWEEP - 1) / B_SWEEP)
#define EACH_A(i) if (A_SWEEP <= TILE_M || a_row < TILE_M) EACH(i, A_SWEEPS)
#define EACH_B(i) if (B_SWEEP <= TILE_K || b_row < TILE_K) EACH(i, B_SWEEPS)

/* Float j of sweep i: its index in the matrix, and its place in the stage that is being filled. */
#define A_FROM(i, j) (a_from[i] + depth + (j) * A_STEP)
#define B_FROM(i, j) (b_from + (depth + (i) * B_SWEEP) * N + (j))
#define A_TO(i, j) memory[spare * STAGE_FLOATS + a_to + (j) * A_STEP * A_PITCH + (i) * A_SWEEP]
#define B_TO(i, j) memory[spare * STAGE_FLOATS + 4 * b_to + (i) * B_SWEEP * TILE_N + (j)]

/*
 * FETCH starts to copy a float, or a zero, and FETCH_ALL all four. With ASYNC, from sm_80 on, they
 * go straight to shared memory. Only single floats can be transposed like that, so a thread's four
 * of a lie apart, and neighbouring threads read neighbouring floats. That takes two stages or more.
 * Without ASYNC, floats wait in registers until the end of the turn, and there are one or two.
 */
#if ASYNC
#define A_STEP (TILE_K / 4)
#define COPY(how, bytes, to, from, inside)                                                         \
    asm volatile("cp.async." how ".shared.global [%0], [%1], " #bytes ", %2;" ::"r"(               \
                     (uint)__cvta_generic_to_shared(&(to))),                                       \
                 "l"(from), "r"((inside) ? bytes : 0))
#define FETCH_A(i, j, inside) COPY("ca", 4, A_TO(i, j), a + A_FROM(i, 0) + (j) * A_STEP, inside)
#define FETCH_B(i, j, inside) COPY("ca", 4, B_TO(i, j), b + B_FROM(i, 0) + (j), inside)
#define FETCH_ALL_A(i) EACH(j, 4) FETCH_A(i, j, true)
#define FETCH_ALL_B(i) COPY("cg", 16, B_TO(i, 0), b + B_FROM(i, 0), true)
#else
#define A_STEP 1
#define FETCH_A(i, j, inside) PART(a_fetched[i], j) = (inside) ? a[A_FROM(i, j)] : 0.0f
#define FETCH_B(i, j, inside) PART(b_fetched[i], j) = (inside) ? b[B_FROM(i, j)] : 0.0f
#define FETCH_ALL_A(i) a_fetched[i] = FOUR(a, A_FROM(i, 0))
#define FETCH_ALL_B(i) b_fetched[i] = FOUR(b, B_FROM(i, 0))
#endif

#ifdef VULKAN
#define FOUR(matrix, i) matrix##_fours[(i) >> 2]
#else
#define FOUR(matrix, i) (*(GLOBAL float4 *)&matrix[i])
#endif

/* Writes what lies inside c of four floats that start at row y and column x of the tile. */
#define STORE(y, x, four)                                                                          \
    if ((DIVIDES(TILE_M, M) || top + (y) < M) && (DIVIDES(TILE_N, N) || left + (x) < N)) {         \
        const int at = (top + (y)) * N + left + (x);                                               \
        if (N % 4 == 0)                                                                            \
            FOUR(c, at) = four;                                                                    \
        else                                                                                       \
            EACH(j, 4) if (left + (x) + j < N) c[at + j] = PART(four, j);                          \
    }

/* CUDA's compilers would work out an offset again in each turn of the loop. A shuffle hides how. */
#ifdef __CUDACC__
#define KEPT(offset) __shfl_sync(~0u, offset, lane)
#else
#define KEPT(offset) (offset)
#endif

#ifdef VULKAN
layout(local_size_x = THREADS) in;
layout(binding = 0) writeonly buffer C { float c[]; };
layout(binding = 1) readonly buffer A { float a[]; };
layout(binding = 2) readonly buffer B { float b[]; };
layout(binding = 0) writeonly buffer CFours { vec4 c_fours[]; };
layout(binding = 1) readonly buffer AFours { vec4 a_fours[]; };
layout(binding = 2) readonly buffer BFours { vec4 b_fours[]; };
layout(push_constant) uniform Sizes { int m, n, k; };
shared float memory[FLOATS];
void main()
{
#else
KERNEL void KT_LAUNCH_BOUNDS(THREADS, MIN_BLOCKS)
sgemm(GLOBAL float *restrict c, GLOBAL const float *restrict a, GLOBAL const float *restrict b,
      int m, int n, int k)
{
#if defined(__CUDACC__) && 4 * FLOATS > 48 * 1024
    extern SHARED float memory[]; /* too large for a static array, so the launch gives its size */
#else
    SHARED float memory[FLOATS];
#endif
#endif
#if CLUSTERS
    const int splits = gridDim.z, split = blockIdx.z;
#else
    const int splits = 1, split = 0;
#endif
    const int thread = THREAD_X & (THREADS - 1), lane = thread % 32;
    const int group = thread / GROUP_THREADS, warp = thread % GROUP_THREADS / 32;
    const int top = BLOCK_Y * TILE_M, left = BLOCK_X * TILE_N;

    /* Four lanes in a row form a 2 x 2 square, which lets them share reads of both slices. */
    const int row = warp / WARPS_N * LANES_M * ITEMS_M + (lane / (2 * LANES_N) * 2 + lane % 2) * 4;
    const int column = warp % WARPS_N * LANES_N * ITEMS_N + lane / 2 % LANES_N * 4;

    /*
     * The first float that this thread copies from each slice. Past the last row of a or column of
     * b it copies that one again, which needs no test in the loop: such sums are never stored.
     */
    const int a_row = thread / (TILE_K / 4);
    const int a_column = thread % (TILE_K / 4) * (ASYNC == 1 ? 1 : 4);
    const int b_row = thread / (TILE_N / 4), b_column = thread % (TILE_N / 4) * 4;
    const int b_x = DIVIDES(TILE_N, N) ? left + b_column : min(left + b_column, (N - 1) & ~3);
    const int b_from = KEPT(b_row * N + b_x);
    int a_from[A_SWEEPS];
    EACH(i, A_SWEEPS) {
        const int y = top + a_row + i * A_SWEEP;
        a_from[i] = KEPT((DIVIDES(TILE_M, M) ? y : min(y, M - 1)) * K + a_column);
    }

    /* Places in a stage. All but a_to count fours, so that the compiler sees their alignment. */
    const int a_to = KEPT(a_column * A_PITCH + a_row);
    const int b_to = KEPT(TILE_K * A_PITCH / 4 + thread);
    const int a_read = KEPT((group * GROUP_K * A_PITCH + row) / 4);
    const int b_read = KEPT((TILE_K * A_PITCH + group * GROUP_K * TILE_N + column) / 4);

#if !ASYNC
    float4 a_fetched[A_SWEEPS], b_fetched[B_SWEEPS];
#endif
    float sums[ITEMS_M][ITEMS_N], a_items[ITEMS_M], b_items[ITEMS_N];
    EACH(i, ITEMS_M) EACH(j, ITEMS_N) sums[i][j] = a_items[i] = b_items[j] = 0.0f;

    /* Each turn fetches the slice at `depth`, and multiplies the one that lies `lead` before it. */
    const int stride = splits * TILE_K, lead = (STAGES == 1 ? 1 : STAGES - 1) * stride;
    const int last_whole = (N | K) % 4 == 0 ? K - TILE_K : -1;
    int spare = 0;
    KT_NO_UNROLL
    for (int depth = split * TILE_K; depth < K + lead; depth += stride) {
        if (depth <= last_whole) {
            EACH_A(i) FETCH_ALL_A(i);
            EACH_B(i) FETCH_ALL_B(i);
        } else if (!(DIVIDES(TILE_K, K) && DIVIDES(4, N)) && depth < K) {
            EACH_A(i) EACH(j, 4) FETCH_A(i, j, depth + a_column + j * A_STEP < K);
            EACH_B(i) EACH(j, 4) FETCH_B(i, j, depth + b_row + i * B_SWEEP < K && b_x + j < N);
        }

        /* Products lag one step behind the reads, and so hide their wait, even after a barrier. */
        const int ready = STAGES == 2 ? spare ^ 1 : spare == STAGES - 1 ? 0 : spare + 1;
        if (depth >= lead) {
            const int a_at = ready * STAGE_FLOATS + 4 * a_read;
            const int b_at = ready * STAGE_FLOATS + 4 * b_read;
            KT_UNROLL(UNROLL)
            for (int z = 0; z < GROUP_K; z++) {
                float a_next[ITEMS_M], b_next[ITEMS_N];
                EACH(i, ITEMS_M) a_next[i] = memory[a_at + z * A_PITCH + SPREAD(i, LANES_M)];
                EACH(j, ITEMS_N) b_next[j] = memory[b_at + z * TILE_N + SPREAD(j, LANES_N)];
                ADD_PRODUCTS();
                EACH(i, ITEMS_M) a_items[i] = a_next[i];
                EACH(j, ITEMS_N) b_items[j] = b_next[j];
            }
        }

#if ASYNC
        asm volatile("cp.async.commit_group; cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
#else
        /* With two stages, the writes go to the one that no thread is reading. */
        if (STAGES == 1)
            BARRIER();
        EACH_A(i) EACH(j, 4) A_TO(i, j) = PART(a_fetched[i], j);
        EACH_B(i) EACH(j, 4) B_TO(i, j) = PART(b_fetched[i], j);
#endif
        BARRIER();
        spare = ready;
    }
    ADD_PRODUCTS();

    /* Whole sums go straight to c. Where the longer way is compiled anyway, odd n take that. */
    float4 four;
    if (GROUPS == 1 && (CLUSTERS == 0 || (splits == 1 && N % 4 == 0))) {
        EACH(i, ITEMS_M) EACH(v, ITEMS_N / 4) {
            EACH(j, 4) PART(four, j) = sums[i][4 * v + j];
            STORE(row + SPREAD(i, LANES_M), column + SPREAD(4 * v, LANES_N), four)
        }
        return;
    }

    const int c_to = (group * TILE_M + row) * C_PITCH + column, rows = min(TILE_M, M - top);
    EACH(i, ITEMS_M) EACH(j, ITEMS_N)
        memory[c_to + SPREAD(i, LANES_M) * C_PITCH + SPREAD(j, LANES_N)] = sums[i][j];

    /* The sum of the groups goes to c, or else in place of the first group's, for the cluster. */
    if (GROUPS > 1 || splits == 1) {
        BARRIER();
        KT_NO_UNROLL
        for (int y = b_row; y < rows; y += B_SWEEP) {
            const int first = y * C_PITCH + b_column;
            EACH(j, 4) PART(four, j) = memory[first + j];
            EACH(g, GROUPS - 1) EACH(j, 4)
                PART(four, j) += memory[first + (g + 1) * TILE_M * C_PITCH + j];
            if (splits > 1)
                EACH(j, 4) memory[first + j] = PART(four, j);
            else
                STORE(y, b_column, four)
        }
    }

#if CLUSTERS
    /* Each block adds up a share of the rows, and stays until the others have read its own. */
    if (splits > 1) {
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
        KT_NO_UNROLL
        for (int y = b_row * splits + split; y < rows; y += B_SWEEP * splits) {
            float *const own = &memory[y * C_PITCH + b_column];
            float4 parts[8] = {};
            EACH(s, 8) if (s < splits) parts[s] = *(float4 *)__cluster_map_shared_rank(own, s);
            EACH(s, 7) EACH(j, 4) PART(parts[0], j) += PART(parts[s + 1], j);
            STORE(y, b_column, parts[0])
        }
        asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    }
#endif
}
