#include "choose/fit/terms.h"

#include <math.h>

/* How many blocks share a compute unit is up to the compiler, so the times must tell. */
static const unsigned DEPTHS[] = {2, 3, 4, 5, 6, 8, 12, 16}, LEAST_DEPTHS[] = {2, 3, 4, 6};

static void add(struct arena *arena, struct terms *terms, struct term term, size_t times)
{
    term.times = times;
    ARENA_PUSH(arena, terms->items, terms->count, term);
}

static void add_launch(struct arena *arena, struct terms *terms, unsigned launch, bool all)
{
    const struct cuts *steps = &terms->division->steps;
    struct term term = {.count = COUNT_WAVES, .launch = launch, .depth = 1};
    add(arena, terms, term, TERM_STEPS);
    if (steps->count)
        add(arena, terms, term, 0);
    for (size_t k = 0; all && k < steps->count; k++)
        if (steps->items[k].product)
            add(arena, terms, term, steps->items[k].product);
    for (size_t k = 0; k < (all ? COUNT_OF(DEPTHS) : 1); k++) {
        term.depth = DEPTHS[k];
        add(arena, terms, term, TERM_STEPS);
    }
    term.count = COUNT_WAVES_AT_LEAST;
    for (size_t k = 0; all && k < COUNT_OF(LEAST_DEPTHS); k++) {
        term.depth = LEAST_DEPTHS[k];
        add(arena, terms, term, TERM_STEPS);
    }
    term.count = COUNT_BLOCKS;
    add(arena, terms, term, TERM_STEPS);
    if (all && steps->count)
        add(arena, terms, term, 0);
}

struct terms terms_list(struct arena *arena, const struct family *family,
                        const struct member *member, const struct division *division, bool all)
{
    struct terms terms = {.family = family, .member = member, .division = division};
    const struct term plain = {.count = COUNT_NONE};
    for (size_t k = 0; k < (all ? family->product_count : 1); k++)
        add(arena, &terms, plain, k);
    if (division->steps.count)
        add(arena, &terms, plain, TERM_STEPS);
    for (unsigned k = 0; k < member->launch_count + (division->blocks.count > 0); k++)
        add_launch(arena, &terms, k, all);
    return terms;
}

static double *evaluate_cuts(struct arena *arena, const struct family *family,
                             const struct cuts *cuts, struct size_set points)
{
    double *counts = arena_alloc(arena, points.count, sizeof *counts);
    for (size_t row = 0; row < points.count; row++)
        counts[row] = 1;
    for (const struct cut *cut = cuts->items; cut < cuts->items + cuts->count; cut++) {
        const double *at = family->products[cut->product].at;
        for (size_t row = 0; row < points.count; row++)
            counts[row] *= !cut->product    ? cut->tile
                           : cut->tile == 1 ? at[points.items[row]]
                                            : ceil(at[points.items[row]] / cut->tile);
    }
    return counts;
}

static bool count_alike(const struct term *a, const struct term *b)
{
    return a->count == b->count && a->launch == b->launch && a->depth == b->depth;
}

static void evaluate_count(const struct terms *terms, const struct term *term,
                           const double *cut_blocks, struct size_set points, double *counts)
{
    const struct member *member = terms->member;
    const double *at = term->launch < member->launch_count ? member->blocks[term->launch].at : NULL;
    double slots = terms->division->compute_units * (term->count == COUNT_WAVES ? term->depth : 1);
    double least = term->count == COUNT_WAVES_AT_LEAST ? term->depth : 0;
    for (size_t row = 0; row < points.count; row++) {
        double count = term->count == COUNT_NONE ? 1 : at ? at[points.items[row]] : cut_blocks[row];
        if (term->count >= COUNT_WAVES)
            count = ceil(count / slots);
        counts[row] = count < least ? least : count;
    }
}

double *terms_evaluate(struct arena *arena, const struct terms *terms, struct size_set points,
                       const double *scales)
{
    const double *blocks = evaluate_cuts(arena, terms->family, &terms->division->blocks, points);
    const double *steps = evaluate_cuts(arena, terms->family, &terms->division->steps, points);
    double *counts = arena_alloc(arena, points.count, sizeof *counts);
    double *matrix = arena_alloc(arena, terms->count * points.count, sizeof *matrix);
    for (size_t k = 0; k < terms->count; k++) {
        const struct term *term = &terms->items[k];
        if (!k || !count_alike(term, term - 1))
            evaluate_count(terms, term, blocks, points, counts);
        const double *at =
            term->times == TERM_STEPS ? NULL : terms->family->products[term->times].at;
        double *column = matrix + k * points.count;
        for (size_t row = 0; row < points.count; row++)
            column[row] = scales[row] * counts[row] * (at ? at[points.items[row]] : steps[row]);
    }
    return matrix;
}

double round_to_digits(double real, int digits)
{
    double shift = real > 0 ? digits - 1 - floor(log10(real)) : 0, power = pow(10, fabs(shift));
    return shift < 0 ? round(real / power) * power : round(real * power) / power;
}

static void write_cuts(struct strbuf *out, const struct family *family, const struct cuts *cuts)
{
    for (const struct cut *cut = cuts->items; cut < cuts->items + cuts->count; cut++) {
        const char *product = family->products[cut->product].text;
        strbuf_puts(out, cut > cuts->items ? " * " : "");
        if (!cut->product)
            strbuf_printf(out, "%.0f", cut->tile);
        else if (cut->tile == 1)
            strbuf_puts(out, product);
        else
            strbuf_printf(out, "ceil_div(%s, %.0f)", product, cut->tile);
    }
}

static void write_count(struct strbuf *out, const struct terms *terms, const struct term *term)
{
    double units = terms->division->compute_units;
    strbuf_puts(out, term->count == COUNT_BLOCKS  ? ""
                     : term->count == COUNT_WAVES ? "ceil_div("
                                                  : "max(ceil_div(");
    if (term->launch < terms->member->launch_count)
        strbuf_puts(out, terms->member->blocks[term->launch].text);
    else
        write_cuts(out, terms->family, &terms->division->blocks);
    if (term->count == COUNT_WAVES)
        strbuf_printf(out, ", %.0f)", units * term->depth);
    else if (term->count == COUNT_WAVES_AT_LEAST)
        strbuf_printf(out, ", %.0f), %u)", units, term->depth);
}

/* The coefficient comes first and is a real, so that the product cannot overflow. */
static void write_multiple(struct strbuf *out, const struct terms *terms, const struct term *term,
                           double unit)
{
    value_print(out, value_real(round_to_digits(round(term->coefficient / unit), 4)));
    if (term->times == TERM_STEPS && terms->division->steps.count) {
        strbuf_puts(out, " * ");
        write_cuts(out, terms->family, &terms->division->steps);
    } else if (term->times && term->times != TERM_STEPS) {
        strbuf_printf(out, " * %s", terms->family->products[term->times].text);
    }
}

void terms_write(struct strbuf *out, const struct terms *terms, double unit)
{
    for (size_t first = 0, end = 0; first < terms->count; first = end) {
        const struct term *term = &terms->items[first];
        while (end < terms->count && count_alike(term, &terms->items[end]))
            end++;
        bool has_brackets = term->count != COUNT_NONE && end > first + 1;
        strbuf_printf(out, "%s%s", first ? " + " : "", has_brackets ? "(" : "");
        for (size_t k = first; k < end; k++) {
            strbuf_puts(out, k > first ? " + " : "");
            write_multiple(out, terms, &terms->items[k], unit);
        }
        strbuf_puts(out, has_brackets ? ")" : "");
        if (term->count != COUNT_NONE) {
            strbuf_puts(out, " * ");
            write_count(out, terms, term);
        }
    }
}
