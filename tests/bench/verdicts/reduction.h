/* The sum of each row of a matrix. A block takes a row. */
#include "common.h"

enum {
    PLAIN,               /* strided sums, joined by warps */
    CHUNKS,              /* each thread sums a contiguous piece */
    SEQUENTIAL,          /* one thread sums the row in order */
    KAHAN,               /* compensated sums in each thread */
    VECTORS,             /* loads of four, with a scalar head and tail */
    ATOMICS,             /* threads add their sums atomically, in any order */
    TRUNCATED,           /* the result is cut to 16 bits, not rounded */
    LAST_64_DROPPED,     /* the loop ends 64 terms early */
    FIRST_TERM_DROPPED,  /* the sum starts at the second term */
    ONE_PAST_THE_ROW,    /* the loop tests with <= */
    VECTOR_TAIL_DROPPED, /* loads of four, and nothing for the rest */
    VECTOR_OVERRUN,      /* the last load of four reaches past the row */
    WHOLE_ROUNDS_ONLY,   /* the count of rounds is rounded down */
    ABSENT_WARPS_READ,   /* sums 32 warps' slots, of which 8 were written */
    IDLE_SLOTS_READ,     /* threads without a term leave their slots unwritten */
    NARROW_ACCUMULATOR,  /* one thread sums the row in 16 bits */
    PARTIALS_IN_HALF,    /* the threads' sums pass through half */
    FIXED_POINT,         /* integer atomics in steps of 2^-16 */
};

FUNCTION float vector_sum(GLOBAL const element *x, int start, int end, int variant)
{
    int first = min(round_up(start, 4), end);
    int last = first + (variant == VECTOR_OVERRUN ? round_up(end - first, 4) : (end - first) & ~3);
    float sum = start + THREAD_X < first ? load(x, start + THREAD_X) : 0;
    for (int at = first + 4 * THREAD_X; at < last; at += 4 * BLOCK)
        sum += sum_of_four(x, at);
    if (variant != VECTOR_TAIL_DROPPED && last + THREAD_X < end)
        sum += load(x, last + THREAD_X);
    return sum;
}

FUNCTION float thread_sum(GLOBAL const element *x, int start, int cols, int variant)
{
    if (variant == VECTORS || variant == VECTOR_TAIL_DROPPED || variant == VECTOR_OVERRUN)
        return vector_sum(x, start, start + cols, variant);

    int first = THREAD_X, end = cols, step = BLOCK;
    if (variant == CHUNKS) {
        int length = round_up(cols, BLOCK) / BLOCK;
        first = THREAD_X * length, end = min(first + length, cols), step = 1;
    }
    if (variant == SEQUENTIAL || variant == NARROW_ACCUMULATOR)
        end = THREAD_X == 0 ? cols : 0, step = 1;
    if (variant == LAST_64_DROPPED)
        end -= 64;
    if (variant == FIRST_TERM_DROPPED)
        first++;
    if (variant == ONE_PAST_THE_ROW)
        end++;
    if (variant == WHOLE_ROUNDS_ONLY)
        end = cols / BLOCK * BLOCK;

    float sum = 0, lost = 0;
    for (int col = first; col < end; col += step) {
        float term = load(x, start + col) - lost, next = sum + term;
        if (variant == KAHAN)
            lost = (next - sum) - term;
        sum = variant == NARROW_ACCUMULATOR ? narrowed(next) : next;
    }
    return variant == PARTIALS_IN_HALF ? through_half(sum) : sum;
}

KERNEL void row_sums(GLOBAL element *y, GLOBAL const element *x, int cols, int variant)
{
    SHARED float scratch[SCRATCH];
    SHARED uint total[1];
    SOIL(scratch, SCRATCH, THREAD_X);
    if (THREAD_X == 0)
        total[0] = 0;
    BARRIER();

    float own = thread_sum(x, BLOCK_X * cols, cols, variant);
    if (variant == FIXED_POINT)
        atomic_add(total, (uint)(int)rint(own * 65536));
    if (variant == ATOMICS) {
        uint seen = 0, expected;
        do {
            expected = seen;
            seen = atomic_cmpxchg(total, expected, as_uint(as_float(expected) + own));
        } while (seen != expected);
    }
    if (variant != IDLE_SLOTS_READ || THREAD_X < cols)
        scratch[THREAD_X] = own;
    float sum = combine_lanes(scratch, variant == ABSENT_WARPS_READ ? WARP : WARPS, false);

    if (variant == ATOMICS)
        sum = as_float(total[0]);
    if (variant == FIXED_POINT)
        sum = (int)total[0] / 65536.0f;
    if (THREAD_X == 0)
        store(y, BLOCK_X, sum, variant == TRUNCATED);
}
