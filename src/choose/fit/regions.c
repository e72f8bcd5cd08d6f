/*
 * The distance from a size x to a centre c is the product of (x + c) / sqrt(x * c) over the values.
 * It grows with their ratio, whichever is larger. The factor 1 / sqrt(x) is the same for all
 * centres and is left out, so an estimate needs only sums and products.
 */
#include "choose/fit/regions.h"

#include <math.h>

#include "choose/fit/model_text.h"

/* Centres times their factors, which bounds the length of the estimates. */
enum { FACTOR_BUDGET = 128, DIGITS = 7 };

static const double UNABLE_LOSS = 10;

/* What is added to a value to make it positive, as for a switch. NAN if it may be negative. */
static double shift_of(const struct family *family, const struct quantity *value)
{
    double least = INFINITY;
    for (size_t size = 0; size < family->size_count; size++)
        least = fmin(least, value->at[size]);
    return least > 0 ? 0 : least == 0 ? 0.5 : NAN;
}

struct centre {
    double scale, addends[VALUE_LIMIT]; /* an addend is NAN for a value that does not count */
};

static struct centre *describe_centres(struct arena *arena, const struct family *family,
                                       struct size_set sizes)
{
    struct centre *centres = arena_alloc(arena, sizes.count, sizeof *centres);
    for (size_t k = 0; k < sizes.count; k++)
        centres[k].scale = 1;
    for (size_t at = 0; at < family->value_count; at++) {
        double shift = shift_of(family, &family->values[at]);
        for (size_t k = 0; k < sizes.count; k++) {
            double shifted = family->values[at].at[sizes.items[k]] + shift;
            centres[k].addends[at] = shifted + shift;
            centres[k].scale /= isnan(shift) ? 1 : sqrt(shifted);
        }
    }
    return centres;
}

static size_t nearest(const struct family *family, const struct centre *centres, size_t count,
                      size_t point)
{
    size_t best = 0;
    double least = INFINITY;
    for (size_t k = 0; k < count; k++) {
        double distance = centres[k].scale;
        for (size_t at = 0; at < family->value_count; at++)
            if (!isnan(centres[k].addends[at]))
                distance *= family->values[at].at[point] + centres[k].addends[at];
        if (distance < least) {
            least = distance;
            best = k;
        }
    }
    return best;
}

struct regions regions_fit(struct arena *arena, const struct family *family, struct size_set sizes,
                           const double *const *losses)
{
    size_t most = FACTOR_BUDGET / (family->value_count + 1);
    size_t count = sizes.count < most ? sizes.count : most;
    struct regions regions = {{sizes.items, count},
                              arena_alloc(arena, family->member_count, sizeof *regions.losses)};
    const struct centre *centres = describe_centres(arena, family, regions.centres);
    size_t *region_of = arena_alloc(arena, family->point_count, sizeof *region_of);
    for (size_t point = 0; point < family->point_count; point++)
        region_of[point] = nearest(family, centres, count, point);

    for (size_t k = 0; k < family->member_count; k++) {
        double sums[FACTOR_BUDGET] = {0}, served[FACTOR_BUDGET] = {0};
        for (const size_t *size = sizes.items; size < sizes.items + sizes.count; size++)
            if (isfinite(losses[k][*size])) {
                sums[region_of[*size]] += losses[k][*size];
                served[region_of[*size]]++;
            }
        regions.losses[k] = arena_alloc(arena, family->point_count, sizeof(double));
        for (size_t point = 0; point < family->point_count; point++) {
            size_t region = region_of[point];
            regions.losses[k][point] =
                served[region] > 0 ? sums[region] / served[region] : UNABLE_LOSS;
        }
    }
    return regions;
}

static void write_distance(struct strbuf *out, const struct family *family,
                           const struct centre *centre, double times)
{
    value_print(out, value_real(round_to_digits(centre->scale * times, DIGITS)));
    for (size_t at = 0; at < family->value_count; at++) {
        if (isnan(centre->addends[at]))
            continue;
        strbuf_printf(out, " * (%s + ", family->values[at].text);
        write_exactly(out, centre->addends[at]);
        strbuf_putc(out, ')');
    }
}

const char *regions_text(struct arena *arena, const struct family *family,
                         const struct regions *regions, const size_t *members, size_t count,
                         size_t member)
{
    /* One that is best nowhere comes after the others, for sizes at which those are not allowed. */
    static const double FAR = 1e6;
    struct arena scratch = {0};
    const struct centre *centres = describe_centres(&scratch, family, regions->centres);
    size_t won[FACTOR_BUDGET], won_count = 0, fittest = 0;
    const double *own = regions->losses[member];
    for (size_t k = 0; k < regions->centres.count; k++) {
        size_t size = regions->centres.items[k], best = members[0];
        for (size_t other = 1; other < count; other++)
            if (regions->losses[members[other]][size] < regions->losses[best][size])
                best = members[other];
        if (best == member)
            won[won_count++] = k;
        if (own[size] < own[regions->centres.items[fittest]])
            fittest = k;
    }
    struct strbuf out = {0};
    for (size_t k = 1; k < won_count; k++)
        strbuf_puts(&out, "min(");
    write_distance(&out, family, &centres[won_count ? won[0] : fittest], won_count ? 1 : FAR);
    for (size_t k = 1; k < won_count; k++) {
        strbuf_puts(&out, ", ");
        write_distance(&out, family, &centres[won[k]], 1);
        strbuf_putc(&out, ')');
    }
    arena_release(&scratch);
    return arena_take_text(arena, &out);
}
