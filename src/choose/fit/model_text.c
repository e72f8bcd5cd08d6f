#include "choose/fit/model_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "choose/fit/blocks.h"

enum { DIGITS = 4 };

struct model_writer {
    struct strbuf out;
    const struct terms *terms;
    const char *parts, *steps, *blocks[LAUNCH_LIMIT + 1],
        *waves[LAUNCH_LIMIT + 1]; /* the names of the definitions */
};

double round_to_digits(double real, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, real);
    return strtod(text, NULL);
}

void write_exactly(struct strbuf *out, double number)
{
    bool is_whole = number == floor(number) && fabs(number) < 0x1p31;
    value_print(out, is_whole ? value_int((int64_t)number) : value_real(number));
}

static void write_rounded(struct strbuf *out, double real)
{
    value_print(out, value_real(round_to_digits(real, DIGITS)));
}

static void write_cuts(struct model_writer *writer, const struct cuts *cuts)
{
    for (const struct cut *cut = cuts->items; cut < cuts->items + cuts->count; cut++) {
        const char *product = writer->terms->family->products[cut->product].text;
        strbuf_puts(&writer->out, cut > cuts->items ? " * " : "");
        if (!cut->product)
            strbuf_printf(&writer->out, "%.0f", cut->tile);
        else if (cut->tile == 1)
            strbuf_puts(&writer->out, product);
        else
            strbuf_printf(&writer->out, "ceil_div(%s, %.0f)", product, cut->tile);
    }
}

/* Gives its name. That starts with an underscore if the problem has a value of the same name. */
static const char *start_definition(struct model_writer *writer, const char *underscored)
{
    bool is_taken =
        config_get(writer->terms->family->points[0], underscored + 1).kind != VALUE_UNSET;
    const char *name = underscored + !is_taken;
    strbuf_printf(&writer->out, "%s%s = ", writer->out.length ? "; " : "", name);
    return name;
}

static void define_blocks(struct model_writer *writer, unsigned launch, const char *name)
{
    const struct terms *terms = writer->terms;

    writer->blocks[launch] = start_definition(writer, name);
    if (launch == terms->member->launch_count)
        write_cuts(writer, &terms->division->blocks);
    else if (writer->parts && (terms->division->split - 1) / AXIS_COUNT == launch)
        grid_write_product(&writer->out, &terms->member->grids[launch], terms_parts(terms),
                           writer->parts);
    else
        strbuf_puts(&writer->out, terms->member->grids[launch].blocks.text);
}

static void define_waves(struct model_writer *writer, unsigned launch, const char *name)
{
    static const char *const CLUSTERS[LAUNCH_LIMIT] = {"_cluster", "_cluster2", "_cluster3"};
    const struct terms *terms = writer->terms;
    const struct quantity *cluster = terms_cluster(terms, launch);
    double units = terms->division->compute_units;
    const char *size = writer->parts;
    if (cluster && !(size && strcmp(cluster->text, terms_parts(terms)->text) == 0)) {
        size = start_definition(writer, CLUSTERS[launch]);
        strbuf_puts(&writer->out, cluster->text);
    }
    writer->waves[launch] = start_definition(writer, name);
    strbuf_printf(&writer->out, "ceil_div(%s, ", writer->blocks[launch]);
    const double *idle = terms->division->idle_units;
    for (size_t blocks = SMALL_CLUSTER; cluster && blocks < LARGE_CLUSTER; blocks++)
        if (idle[blocks] != idle[blocks + 1])
            strbuf_printf(&writer->out, "%.0f if %s <= %zu else ", units - idle[blocks], size,
                          blocks);
    strbuf_printf(&writer->out, "%.0f)", units - (cluster ? idle[LARGE_CLUSTER] : 0));
}

static void define_steps(struct model_writer *writer)
{
    writer->steps = start_definition(writer, "_steps");
    /* A product of reals cannot overflow. */
    strbuf_puts(&writer->out, writer->parts                              ? "ceil_div("
                              : writer->terms->division->steps.count > 1 ? "1.0 * "
                                                                         : "");
    write_cuts(writer, &writer->terms->division->steps);
    if (writer->parts)
        strbuf_printf(&writer->out, ", %s)", writer->parts);
}

/* For each role, whether a factor or a term needs its definition; blocks and waves by launch. */
struct needs {
    bool parts, steps, blocks[LAUNCH_LIMIT + 1], waves[LAUNCH_LIMIT + 1];
};

static struct needs find_needs(const struct model *model)
{
    struct needs needs = {0};
    bool has[ROLE_COUNT] = {0};
    for (size_t k = 0; k < model->factors.count; k++)
        for (size_t at = 0; at < model->factors.items[k].condition_count; at++)
            has[model->factors.items[k].conditions[at].quantity->role] = true;
    needs.blocks[0] = has[ROLE_BLOCKS] || has[ROLE_WAVES];
    needs.waves[0] = has[ROLE_WAVES];
    const struct terms *terms = &model->terms;
    for (const struct term *term = terms->items; term < terms->items + terms->count; term++) {
        has[ROLE_PARTS] |= term->times == TERM_IS_SPLIT;
        has[ROLE_STEPS] |= term->times == TERM_STEPS;
        needs.blocks[term->launch] |= term->count != COUNT_NONE;
        needs.waves[term->launch] |= term->count >= COUNT_WAVES;
    }
    needs.steps = has[ROLE_STEPS] && terms->division->steps.count;
    needs.parts = (has[ROLE_PARTS] || needs.steps) && terms_parts(terms);
    return needs;
}

static void write_definitions(struct model_writer *writer, struct needs needs)
{
    static const char *const BLOCKS[LAUNCH_LIMIT + 1] = {"_blocks", "_blocks2", "_blocks3",
                                                         "_blocks4"};
    static const char *const WAVES[LAUNCH_LIMIT + 1] = {"_waves", "_waves2", "_waves3", "_waves4"};
    if (needs.parts) {
        writer->parts = start_definition(writer, "_parts");
        strbuf_puts(&writer->out, terms_parts(writer->terms)->text);
    }
    if (needs.steps)
        define_steps(writer);
    for (unsigned launch = 0, blocks = 0, waves = 0; launch <= LAUNCH_LIMIT; launch++) {
        if (needs.blocks[launch])
            define_blocks(writer, launch, BLOCKS[blocks++]);
        if (needs.waves[launch])
            define_waves(writer, launch, WAVES[waves++]);
    }
    strbuf_puts(&writer->out, writer->out.length ? "; " : "");
}

static void write_count(struct model_writer *writer, const struct term *term)
{
    const char *waves = writer->waves[term->launch];
    if (term->count == COUNT_BLOCKS)
        strbuf_printf(&writer->out, " * %s", writer->blocks[term->launch]);
    else if (term->count == COUNT_WAVES && term->depth == 1)
        strbuf_printf(&writer->out, " * %s", waves);
    else if (term->count != COUNT_NONE)
        strbuf_printf(&writer->out, " * %s(%s, %u)",
                      term->count == COUNT_WAVES ? "ceil_div" : "max", waves, term->depth);
}

/* The coefficient comes first and is a real, so that the product cannot overflow. */
static void write_multiple(struct model_writer *writer, const struct term *term)
{
    write_rounded(&writer->out, term->coefficient);
    if (term->times == TERM_IS_SPLIT)
        strbuf_printf(&writer->out, " * (%s > 1)", writer->parts);
    else if (term->times == TERM_STEPS && writer->steps)
        strbuf_printf(&writer->out, " * %s", writer->steps);
    else if (term->times && term->times != TERM_STEPS)
        strbuf_printf(&writer->out, " * %s", writer->terms->family->products[term->times].text);
}

static bool count_alike(const struct term *a, const struct term *b)
{
    return a->count == b->count && a->launch == b->launch && a->depth == b->depth;
}

static void write_sum(struct model_writer *writer)
{
    const struct terms *terms = writer->terms;
    for (size_t first = 0, end = 0; first < terms->count; first = end) {
        const struct term *term = &terms->items[first];
        while (end < terms->count && count_alike(term, &terms->items[end]))
            end++;
        bool has_brackets = term->count != COUNT_NONE && end > first + 1;
        strbuf_printf(&writer->out, "%s%s", first ? " + " : "", has_brackets ? "(" : "");
        for (size_t k = first; k < end; k++) {
            strbuf_puts(&writer->out, k > first ? " + " : "");
            write_multiple(writer, &terms->items[k]);
        }
        strbuf_puts(&writer->out, has_brackets ? ")" : "");
        write_count(writer, term);
    }
}

static void write_ramp(struct strbuf *out, const struct model_factor *ramp)
{
    double ends[2];
    factor_ramp_ends(ramp, &ends[0], &ends[1]);
    for (int k = 0; k < 2; k++) {
        strbuf_printf(out, " %c (%s + ", k ? '/' : '*', ramp->conditions->quantity->text);
        write_rounded(out, ends[k]);
        strbuf_putc(out, ')');
    }
}

static void write_step(struct model_writer *writer, const struct model_factor *factor)
{
    const char *names[ROLE_COUNT] = {NULL, writer->parts, writer->steps, writer->blocks[0],
                                     writer->waves[0]};
    struct strbuf *out = &writer->out;
    strbuf_puts(out, " * (");
    write_rounded(out, exp(factor->logarithm));
    for (size_t k = 0; k < factor->condition_count; k++) {
        const struct condition *condition = &factor->conditions[k];
        const struct quantity *quantity = condition->quantity;
        strbuf_printf(out, " %s %s %s ", k ? "and" : "if",
                      quantity->role ? names[quantity->role] : quantity->text,
                      condition->is_above ? ">" : "<=");
        write_exactly(out, condition->threshold);
    }
    strbuf_puts(out, " else 1.0)");
}

const char *model_text(struct arena *arena, const struct model *model)
{
    struct model_writer writer = {.terms = &model->terms};
    write_definitions(&writer, find_needs(model));
    strbuf_puts(&writer.out, model->factors.count ? "(" : "");
    write_sum(&writer);
    strbuf_puts(&writer.out, model->factors.count ? ")" : "");
    for (size_t k = 0; k < model->factors.count; k++)
        if (model->factors.items[k].is_ramp)
            write_ramp(&writer.out, &model->factors.items[k]);
        else
            write_step(&writer, &model->factors.items[k]);
    return arena_take_text(arena, &writer.out);
}
