#include "choose/fit/blocks.h"

#include <math.h>
#include <string.h>

#include "base/expr/to_c.h"
#include "base/expr/to_text.h"
#include "choose/estimate.h"
#include "measure/plan/plan.h"

/* Stands for the size of a block that the driver or a generator chooses. */
enum { USUAL_BLOCK = 256 };

struct reader {
    struct arena *arena;
    const struct spec *spec;
    const struct family *family;
    const char **names; /* of the slots that hold the problem's numbers */
    bool *varying;
    struct member *member;
    const struct value *slots; /* with the member's parameters */
};

static const struct expr *specialize(const struct reader *reader, const struct formula *formula)
{
    return expr_specialize(reader->arena, formula->expr, reader->slots, reader->varying);
}

typedef bool text_writing(const struct text_writer *writer, const struct expr *expr);

/* NULL if it cannot be written. */
static const char *text_of(const struct reader *reader, text_writing *write,
                           const struct expr *expr)
{
    struct strbuf text = {0};
    bool ok = write(&(struct text_writer){&text, reader->names}, expr);
    const char *written = arena_take_text(reader->arena, &text);
    return ok ? written : NULL;
}

static const char *blocks_text(const struct reader *reader, const struct spec_launch *launch)
{
    struct arena *arena = reader->arena;
    const struct formula *work = launch->threads.expr ? &launch->threads : &launch->grid;
    if (reader->spec->kernels[launch->kernel].is_call || !work->expr)
        return NULL;
    size_t count, block_count = 0;
    const struct expr *const *extents = expr_items(arena, specialize(reader, work), &count);
    const struct expr *const *block = NULL;
    if (launch->threads.expr && launch->block.expr)
        block = expr_items(arena, specialize(reader, &launch->block), &block_count);
    const char *product = NULL;
    for (size_t k = 0; k < count; k++) {
        const char *divisor = k < block_count ? text_of(reader, expr_write_text, block[k]) : "1";
        bool divides = divisor && strcmp(divisor, "1") != 0;
        const char *extent =
            text_of(reader, divides ? expr_write_text : expr_write_text_rounded_up, extents[k]);
        if (!extent || !divisor)
            return NULL;
        if (divides)
            extent = arena_printf(arena, "ceil_div(%s, %s)", extent, divisor);
        if (strcmp(extent, "1") != 0)
            product = product ? arena_printf(arena, "%s * %s", product, extent) : extent;
    }
    return product && launch->threads.expr && !block
               ? arena_printf(arena, "ceil_div(%s, %d)", product, USUAL_BLOCK)
               : product;
}

/* Gives false unless it has a result wherever the member has passed, and varies. */
static bool evaluate(const struct reader *reader, struct quantity *blocks)
{
    const struct family *family = reader->family;
    const struct config *first = family->points[0];
    struct error has_no_form;
    const struct expr *expr = estimate_parse(reader->arena, blocks->text, first, &has_no_form);
    if (!expr)
        return false;
    double *at = arena_alloc(reader->arena, family->point_count, sizeof *at);
    bool varies = false;
    for (size_t point = 0; point < family->point_count; point++) {
        at[point] = estimate_at(expr, family->points[point]);
        bool is_count = isfinite(at[point]) && at[point] >= 0;
        if (!is_count && point < family->size_count && isfinite(reader->member->costs[point]))
            return false;
        if (!is_count)
            at[point] = point < family->size_count ? 0 : at[point % family->size_count];
        varies |= at[point] != at[0];
    }
    blocks->at = at;
    bool *used = arena_alloc(reader->arena, first->count, sizeof *used);
    expr_mark_names(expr, used);
    for (size_t slot = 0; slot < first->count; slot++) {
        const char *name = estimate_name(reader->arena, first->items[slot].name);
        for (size_t k = 0; used[slot] && k < family->value_count; k++)
            if (strcmp(family->values[k].text, name) == 0)
                blocks->uses |= family->values[k].uses;
    }
    return varies;
}

static void add_launch(const struct reader *reader, const struct spec_launch *launch,
                       const char *condition)
{
    struct member *member = reader->member;
    struct quantity blocks = {.text = blocks_text(reader, launch), .is_whole = true};
    if (!blocks.text || member->launch_count == LAUNCH_LIMIT)
        return;
    if (condition)
        blocks.text = arena_printf(reader->arena, "(%s if %s else 0)", blocks.text, condition);
    for (size_t k = 0; k < member->launch_count; k++)
        if (strcmp(member->blocks[k].text, blocks.text) == 0)
            return;
    if (evaluate(reader, &blocks))
        member->blocks[member->launch_count++] = blocks;
}

static void add_steps(const struct reader *reader, const struct spec_steps *steps,
                      const char *condition);

/* Where the test cannot be written, both branches count. */
static void add_branches(const struct reader *reader, const struct spec_step *step,
                         const char *condition)
{
    const struct expr *test = specialize(reader, &step->condition);
    bool *used = arena_alloc(reader->arena, reader->spec->scope.count, sizeof *used);
    expr_mark_names_transitively(test, used);
    struct value value;
    struct error ignored;
    if (!memchr(used, true, reader->spec->scope.count) &&
        expr_eval(test, reader->slots, reader->arena, &value, &ignored)) {
        add_steps(reader, value_truth(value) ? &step->body : &step->otherwise, condition);
        return;
    }
    const char *text = text_of(reader, expr_write_text, test);
    for (int is_else = 0; is_else < 2; is_else++)
        add_steps(reader, is_else ? &step->otherwise : &step->body,
                  text ? arena_printf(reader->arena, "%s%s%s%s", condition ? condition : "",
                                      condition ? " and " : "", is_else ? "not " : "", text)
                       : condition);
}

static void add_steps(const struct reader *reader, const struct spec_steps *steps,
                      const char *condition)
{
    for (const struct spec_step *step = steps->items; step != steps->items + steps->count; step++)
        if (step->kind == STEP_LAUNCH && step->timed)
            add_launch(reader, &step->launch, condition);
        else if (step->kind == STEP_IF)
            add_branches(reader, step, condition);
        else if (step->body.count)
            add_steps(reader, &step->body, condition);
}

void blocks_add(struct arena *arena, const struct problem *problem, struct family *family)
{
    const struct spec *spec = problem->spec;
    struct reader reader = {.arena = arena, .spec = spec, .family = family};
    reader.names = arena_alloc(arena, spec->scope.count, sizeof *reader.names);
    reader.varying = arena_alloc(arena, spec->scope.count, sizeof *reader.varying);
    for (size_t k = 0; k < problem->value_count; k++) {
        size_t slot = problem->value_slots[k];
        reader.varying[slot] = value_is_number(problem->slots[slot]);
        if (reader.varying[slot])
            reader.names[slot] = estimate_name(arena, spec->scope.names[slot].name);
    }
    for (size_t k = 0; spec->steps.count && k < family->member_count; k++) {
        reader.member = &family->members[k];
        reader.slots =
            problem_bind(arena, problem, plan_parameters(arena, spec, reader.member->config));
        add_steps(&reader, &spec->steps, NULL);
    }
}
