/*
 * Regression trees are grown on half of the rows. A split earns its parameter the product of the
 * difference that it makes in that half and in the other. The two are independent, so chance earns
 * nothing on average, however many values a parameter has. No configuration is ever made up, so
 * constraints hold, and a parameter that only follows another has nothing left to explain.
 */
#include "output/importance.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"

enum {
    FEWEST_ROWS = 8,
    ROWS_FOR_A_TREE = 8192,
    ROWS_FOR_ALL_TREES = 16 * ROWS_FOR_A_TREE,
    MOST_TREES = 256,
    MOST_DEPTH = 32,
    BIN_LIMIT = 64, /* neighbouring values share a bin when there are more */
};

static const double NEGLIGIBLE = 1e-20; /* a variance that is only rounding */

struct forest {
    size_t parameter_count;
    unsigned char *bins; /* by row, and then by parameter */
    double *response;
    double *gains;
    struct rng rng;
};

struct part {
    size_t *rows, count;
};

struct total {
    double count, sum;
};

/* Rows go left if their bin is from `low` to `high`. */
struct split {
    size_t parameter, low, high;
    double gain;
};

static size_t bin_of(const struct forest *forest, size_t row, size_t parameter)
{
    return forest->bins[row * forest->parameter_count + parameter];
}

static double mean(const struct forest *forest, struct part part)
{
    double sum = 0;
    for (size_t k = 0; k < part.count; k++)
        sum += forest->response[part.rows[k]];
    return sum / (double)part.count;
}

static double squared_error(const struct forest *forest, struct part part)
{
    double centre = mean(forest, part), sum = 0;
    for (size_t k = 0; k < part.count; k++)
        sum += pow(forest->response[part.rows[k]] - centre, 2);
    return sum;
}

static void consider(struct split *best, struct split split, struct total left, struct total all)
{
    double right_count = all.count - left.count;
    if (right_count == 0)
        return;
    double difference = left.sum / left.count - (all.sum - left.sum) / right_count;
    split.gain = difference * difference * left.count * right_count / all.count;
    if (split.gain > best->gain)
        *best = split;
}

/* Tries each threshold, and each value against the rest, which suits text and alignments. */
static struct split try_parameter(const struct forest *forest, struct part part, size_t parameter,
                                  double variance)
{
    struct split best = {.gain = -INFINITY};
    struct total bins[BIN_LIMIT] = {0}, all = {0}, below = {0};
    size_t last = 0, values = 0;
    for (size_t k = 0; k < part.count; k++) {
        size_t bin = bin_of(forest, part.rows[k], parameter);
        bins[bin].count++;
        bins[bin].sum += forest->response[part.rows[k]];
        all.sum += forest->response[part.rows[k]];
        last = bin > last ? bin : last;
    }
    all.count = (double)part.count;
    for (size_t bin = 0; bin <= last; bin++) {
        if (bins[bin].count == 0)
            continue;
        values++;
        below.count += bins[bin].count;
        below.sum += bins[bin].sum;
        consider(&best, (struct split){parameter, 0, bin, 0}, below, all);
        consider(&best, (struct split){parameter, bin, bin, 0}, bins[bin], all);
    }
    /* More values give more splits to try, so subtract what the best of them gains by chance. */
    if (values > 1)
        best.gain -= 2 * variance * log((double)values - 1);
    return best;
}

/* In a random order, so that parameters which split the rows alike share the credit evenly. */
static struct split best_split(struct forest *forest, struct part part, size_t *order)
{
    struct split best = {.gain = -INFINITY};
    double variance = squared_error(forest, part) / (double)part.count;
    if (variance < NEGLIGIBLE)
        return best;
    for (size_t k = 0; k < forest->parameter_count; k++) {
        size_t other = rng_below(&forest->rng, k + 1);
        order[k] = order[other];
        order[other] = k;
    }
    for (size_t k = 0; k < forest->parameter_count; k++) {
        struct split split = try_parameter(forest, part, order[k], variance);
        if (split.gain > best.gain + 1e-9 * variance)
            best = split;
    }
    return best;
}

static void divide(const struct forest *forest, struct part part, struct split split,
                   struct part sides[2])
{
    size_t left = 0;
    for (size_t k = 0; k < part.count; k++) {
        size_t row = part.rows[k], bin = bin_of(forest, row, split.parameter);
        if (bin >= split.low && bin <= split.high) {
            part.rows[k] = part.rows[left];
            part.rows[left++] = row;
        }
    }
    sides[0] = (struct part){part.rows, left};
    sides[1] = (struct part){part.rows + left, part.count - left};
}

static void grow(struct forest *forest, struct part fitted, struct part held, int depth,
                 size_t *order)
{
    if (fitted.count < 2 || held.count < 2 || depth == MOST_DEPTH)
        return;
    struct split split = best_split(forest, fitted, order);
    if (isinf(split.gain))
        return;
    struct part fits[2], holds[2];
    divide(forest, fitted, split, fits);
    divide(forest, held, split, holds);
    if (holds[0].count && holds[1].count)
        forest->gains[split.parameter] += (mean(forest, fits[0]) - mean(forest, fits[1])) *
                                          (mean(forest, holds[0]) - mean(forest, holds[1])) *
                                          (double)(holds[0].count * holds[1].count) /
                                          (double)held.count;
    for (int side = 0; side < 2; side++)
        grow(forest, fits[side], holds[side], depth + 1, order);
}

/* Gives the squared error that there was to explain. */
static double grow_all(struct forest *forest, size_t count)
{
    size_t *rows = xcalloc(count, sizeof *rows);
    size_t *order = xcalloc(forest->parameter_count, sizeof *order);
    for (size_t k = 0; k < count; k++)
        rows[k] = k;
    size_t used = count < ROWS_FOR_A_TREE ? count : ROWS_FOR_A_TREE;
    double total = 0;
    for (size_t tree = 0; tree < MOST_TREES && tree * used < ROWS_FOR_ALL_TREES; tree++) {
        for (size_t k = 0; k < used; k++) {
            size_t other = k + rng_below(&forest->rng, count - k), row = rows[other];
            rows[other] = rows[k];
            rows[k] = row;
        }
        struct part held = {rows, used / 2}, fitted = {rows + held.count, used - held.count};
        total += squared_error(forest, held);
        grow(forest, fitted, held, 0, order);
    }
    free(order);
    free(rows);
    return total;
}

/* Settings multiply times and rates, so ratios are compared where they can be. */
static void load(struct forest *forest, const struct row_columns *columns, double best,
                 double worst)
{
    for (size_t k = 0; k < columns->ranked_count; k++) {
        size_t row = columns->ranking[k];
        double objective = columns->rows[row].objective;
        forest->response[k] = best > 0 && worst > 0 ? log(objective) - log(best)
                                                    : (objective - best) / (worst - best);
        for (size_t p = 0; p < columns->parameter_names.count; p++) {
            size_t values = columns->parameters[p].value_count;
            size_t code = columns->parameters[p].codes[row];
            forest->bins[k * columns->parameter_names.count + p] =
                (unsigned char)(values > BIN_LIMIT ? code * BIN_LIMIT / values : code);
        }
    }
}

bool importance_estimate(const struct row_columns *columns, double *shares)
{
    size_t count = columns->ranked_count;
    if (count < FEWEST_ROWS || !columns->parameter_names.count)
        return false;
    double best = columns->rows[columns->ranking[0]].objective;
    double worst = columns->rows[columns->ranking[count - 1]].objective;
    if (best == worst)
        return false;
    struct forest forest = {.parameter_count = columns->parameter_names.count,
                            .bins = xcalloc(count, columns->parameter_names.count),
                            .response = xcalloc(count, sizeof *forest.response),
                            .gains = xcalloc(columns->parameter_names.count, sizeof *forest.gains)};
    load(&forest, columns, best, worst);
    double total = grow_all(&forest, count), explained = 0;
    for (size_t k = 0; k < columns->parameter_names.count; k++)
        explained += fmax(forest.gains[k], 0);
    for (size_t k = 0; k < columns->parameter_names.count; k++)
        shares[k] = forest.gains[k] > 0 ? forest.gains[k] / fmax(total, explained) : 0;
    free(forest.bins);
    free(forest.response);
    free(forest.gains);
    return true;
}
