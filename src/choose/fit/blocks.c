#include "choose/fit/blocks.h"

#include <math.h>
#include <string.h>

#include "base/expr/to_c.h"
#include "base/expr/to_text.h"
#include "choose/estimate.h"
#include "measure/plan/binding.h"

/* Stands for the size of a block that the driver or a generator chooses. */
enum { USUAL_BLOCK = 256 };

struct reader {
    struct arena *arena;
    const struct spec *spec;
    struct family *family;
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

/* Each of `work`, over that of `divisors`, rounded up. False if one cannot be written. */
static bool write_extents(const struct reader *reader, const struct formula *work,
                          const struct formula *divisors, struct quantity extents[AXIS_COUNT])
{
    if (!work->expr)
        return false;
    size_t count, block_count = 0;
    const struct expr *const *items = expr_items(reader->arena, specialize(reader, work), &count);
    const struct expr *const *block = NULL;
    if (divisors && divisors->expr)
        block = expr_items(reader->arena, specialize(reader, divisors), &block_count);
    for (size_t k = 0; k < count && k < AXIS_COUNT; k++) {
        const char *divisor = k < block_count ? text_of(reader, expr_write_text, block[k]) : "1";
        bool divides = divisor && strcmp(divisor, "1") != 0;
        const char *extent =
            text_of(reader, divides ? expr_write_text : expr_write_text_rounded_up, items[k]);
        if (!extent || !divisor)
            return false;
        if (divides)
            extent = arena_printf(reader->arena, "ceil_div(%s, %s)", extent, divisor);
        extents[k].text = strcmp(extent, "1") == 0 ? NULL : extent;
    }
    return true;
}

/* False unless it has a form in C, and a result wherever the member has passed. */
static bool evaluate(const struct reader *reader, struct quantity *count)
{
    const struct family *family = reader->family;
    struct error has_no_form;
    const struct cost_estimate *parsed =
        estimate_parse(reader->arena, count->text, family->points[0], &has_no_form);
    if (!parsed)
        return false;
    double *at = arena_alloc(reader->arena, family->point_count, sizeof *at);
    for (size_t point = 0, size = 0; point < family->point_count; point++, size++) {
        size = size < family->size_count ? size : 0;
        at[point] = estimate_at(parsed, family->points[point]);
        if (isfinite(at[point]) && at[point] >= 0)
            continue;
        if (point < family->size_count && isfinite(reader->member->costs[point]))
            return false;
        at[point] = point < family->size_count ? 0 : at[size];
    }
    count->at = at;
    return true;
}

/* Sets the blocks from the extents. */
static bool multiply_extents(const struct reader *reader, struct grid *grid)
{
    size_t count = reader->family->point_count;
    double *at = arena_alloc(reader->arena, count, sizeof *at);
    for (size_t point = 0; point < count; point++)
        at[point] = 1;
    for (struct quantity *extent = grid->extents; extent < grid->extents + AXIS_COUNT; extent++) {
        if (extent->text && !evaluate(reader, extent))
            return false;
        for (size_t point = 0; extent->text && point < count; point++)
            at[point] *= extent->at[point];
    }
    grid->blocks.at = at;
    return true;
}

static void mark_launched(const struct reader *reader, const struct spec_launch *launch)
{
    const struct spec *spec = reader->spec;
    struct family *family = reader->family;
    const bool *used =
        binding_uses(reader->arena, spec, launch->threads.expr ? &launch->threads : &launch->grid);
    for (size_t slot = 0; slot < spec->scope.count; slot++)
        for (size_t k = 0; used[slot] && reader->names[slot] && k < family->value_count; k++)
            if (strcmp(family->values[k].text, reader->names[slot]) == 0)
                family->launched |= family->values[k].uses;
}

static const char *product_text(const struct reader *reader, const struct grid *grid)
{
    struct strbuf product = {0};
    grid_write_product(&product, grid, NULL, NULL);
    return arena_take_text(reader->arena, &product);
}

static struct quantity cluster_of(const struct reader *reader, const struct spec_kernel *kernel)
{
    struct grid cluster = {0};
    if (!write_extents(reader, &kernel->cluster, NULL, cluster.extents) ||
        !multiply_extents(reader, &cluster))
        return (struct quantity){0};
    cluster.blocks.text = product_text(reader, &cluster);
    return cluster.blocks;
}

static void add_launch(const struct reader *reader, const struct spec_launch *launch,
                       const char *condition)
{
    struct member *member = reader->member;
    struct grid grid = {0};
    const struct spec_kernel *kernel = &reader->spec->kernels[launch->kernel];
    if (member->launch_count == LAUNCH_LIMIT || kernel->is_call ||
        !(write_extents(reader, &launch->threads, &launch->block, grid.extents) ||
          write_extents(reader, &launch->grid, NULL, grid.extents)))
        return;
    const char *text = product_text(reader, &grid), *plain = text;
    if (launch->threads.expr && !launch->block.expr)
        text = arena_printf(reader->arena, "ceil_div(%s, %d)", text, USUAL_BLOCK);
    if (condition)
        text = arena_printf(reader->arena, "%s if %s else 0", text, condition);
    if (text != plain)
        grid = (struct grid){0};
    grid.blocks.text = text;
    for (size_t k = 0; k < member->launch_count; k++)
        if (strcmp(member->grids[k].blocks.text, text) == 0)
            return;
    if (text == plain ? !multiply_extents(reader, &grid) : !evaluate(reader, &grid.blocks))
        return;
    grid.cluster = cluster_of(reader, kernel);
    reader->family->has_clusters |= grid.cluster.text != NULL;
    member->grids[member->launch_count++] = grid;
    mark_launched(reader, launch);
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

void grid_write_product(struct strbuf *out, const struct grid *grid, const struct quantity *named,
                        const char *name)
{
    const char *separator = "";
    for (const struct quantity *extent = grid->extents; extent < grid->extents + AXIS_COUNT;
         extent++)
        if (extent->text) {
            strbuf_printf(out, "%s%s", separator, extent == named ? name : extent->text);
            separator = " * ";
        }
    strbuf_puts(out, *separator ? "" : "1");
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
