#include "export/header_fit.h"

#include <string.h>

#include "expr/to_c.h"

struct fitting {
    struct arena arena;
    const struct winner *winner;
    const struct value *slots; /* scalars are unset, and so follow the problem */
    bool *varying;
    const char **texts;
    struct c_writer writer;
};

static const struct expr *specialize(struct fitting *fitting, const struct formula *formula)
{
    return expr_specialize(&fitting->arena, formula->expr, fitting->slots, fitting->varying);
}

static bool slot_varies(struct fitting *fitting, const bool *used)
{
    for (size_t slot = 0; slot < fitting->winner->spec->scope.count; slot++)
        if (used[slot] && fitting->varying[slot])
            return true;
    return false;
}

static bool varies(struct fitting *fitting, const struct formula *formula)
{
    return slot_varies(fitting, binding_uses(&fitting->arena, fitting->winner->spec, formula));
}

/* Whether it has a value before the steps run, as one that uses a loop's variable has not. */
static bool is_known(struct fitting *fitting, const struct formula *formula)
{
    struct value value;
    struct error unknown;
    return formula->expr && expr_eval(formula->expr, fitting->winner->binding.slots,
                                      &fitting->arena, &value, &unknown);
}

/* A parameter's list of values is a constraint too, where it depends on the problem. */
static bool write_constraints(struct fitting *fitting)
{
    const struct spec *spec = fitting->winner->spec;
    struct strbuf *out = fitting->writer.out;
    bool ok = true;
    for (size_t k = 0; ok && k < spec->constraint_count; k++)
        if (varies(fitting, &spec->constraints[k])) {
            strbuf_puts(out, "    if (is_other && !");
            ok = expr_write_c_truth(&fitting->writer, specialize(fitting, &spec->constraints[k]));
            strbuf_puts(out, ")\n        return -1;\n");
        }
    for (size_t k = 0; ok && k < spec->parameter_count; k++) {
        const struct spec_parameter *parameter = &spec->parameters[k];
        const struct axis *axis = &fitting->winner->problem->axes[k];
        struct value value = fitting->slots[parameter->slot];
        if (varies(fitting, &parameter->values)) {
            strbuf_puts(out, "    if (is_other && !");
            ok = expr_write_c_membership(&fitting->writer, expr_constant(&fitting->arena, value),
                                         specialize(fitting, &parameter->values));
            strbuf_puts(out, ")\n        return -1;\n");
        }
        if (ok && varies(fitting, &parameter->when) &&
            !value_equal(value, axis->values[axis->default_index])) {
            strbuf_puts(out, "    if (is_other && !");
            ok = expr_write_c_truth(&fitting->writer, specialize(fitting, &parameter->when));
            strbuf_puts(out, ")\n        return -1;\n");
        }
    }
    return ok;
}

static bool write_extents(struct fitting *fitting, size_t index, const char *member,
                          const struct formula *formula)
{
    if (!is_known(fitting, formula))
        return true;
    struct strbuf *out = fitting->writer.out;
    size_t count;
    const struct expr *const *extents =
        expr_items(&fitting->arena, specialize(fitting, formula), &count);
    for (size_t k = 0; k < 3; k++) {
        strbuf_printf(out, "    launches[%zu].%s[%zu] = %s", index, member, k,
                      k < count ? "ktune_extent(&bad, " : "1");
        if (k < count && !expr_write_c_number(&fitting->writer, extents[k]))
            return false;
        strbuf_puts(out, k < count ? ");\n" : ";\n");
    }
    return true;
}

static bool write_shared_memory(struct fitting *fitting, size_t index, const struct formula *count,
                                size_t item_size)
{
    if (!is_known(fitting, count))
        return true;
    strbuf_printf(fitting->writer.out,
                  "    launches[%zu].shared_memory += %zu * ktune_extent(&bad, ", index, item_size);
    bool ok = expr_write_c_number(&fitting->writer, specialize(fitting, count));
    strbuf_puts(fitting->writer.out, ");\n");
    return ok;
}

static bool write_macro(struct fitting *fitting, size_t index, const char *name, const char *text)
{
    const struct spec_kernel *kernel = fitting->winner->launches[index].kernel;
    struct strbuf *out = fitting->writer.out;
    const struct formula *formula = NULL;
    for (size_t k = 0; k < kernel->define_count; k++)
        if (strcmp(kernel->defines[k].name, name) == 0 &&
            varies(fitting, &kernel->defines[k].formula))
            formula = &kernel->defines[k].formula;
    strbuf_printf(out, "    ktune_define%s(&bad, &launches[%zu], \"%s\", ",
                  formula ? "_number" : "", index, name);
    if (!formula)
        c_string(out, text);
    bool ok = !formula || expr_write_c_number(&fitting->writer, specialize(fitting, formula));
    strbuf_puts(out, ");\n");
    return ok;
}

/* A template's argument may be a problem value, which would make the entry another's. */
static bool entry_varies(struct fitting *fitting, const char *entry)
{
    const struct spec *spec = fitting->winner->spec;
    bool *used = arena_alloc(&fitting->arena, spec->scope.count, sizeof *used);
    builds_mark_entry(spec, entry, used);
    return slot_varies(fitting, used);
}

static void write_opening(const struct winning_launch *launch, size_t index, struct strbuf *out)
{
    struct strbuf options = {0};
    for (size_t k = 0; k < launch->program->option_count; k++)
        strbuf_printf(&options, "%s%s", k ? " " : "", launch->program->options[k]);
    const char *const texts[] = {launch->kernel->name, launch->entry, strbuf_text(&options)};
    strbuf_printf(out, "    ktune_begin_launch(&launches[%zu]", index);
    for (size_t k = 0; k < COUNT_OF(texts); k++) {
        strbuf_puts(out, ", ");
        c_string(out, texts[k]);
    }
    strbuf_puts(out, ");\n");
    strbuf_release(&options);
}

static bool write_launch(struct fitting *fitting, size_t index)
{
    const struct winner *winner = fitting->winner;
    const struct winning_launch *launch = &winner->launches[index];
    const struct spec_launch *written = launch->written;
    write_opening(launch, index, fitting->writer.out);
    bool ok = !entry_varies(fitting, launch->kernel->entry) &&
              write_extents(fitting, index, "block", &written->block) &&
              write_extents(fitting, index, "threads", &written->threads) &&
              write_extents(fitting, index, "grid", &written->grid) &&
              write_extents(fitting, index, "cluster", &launch->kernel->cluster) &&
              write_shared_memory(fitting, index, &launch->kernel->shared_memory, 1);
    for (size_t k = 0; ok && k < written->arguments.count; k++) {
        size_t argument = written->arguments.items[k];
        const struct bound_argument *bound = &winner->binding.arguments[argument];
        struct formula count = winner->spec->arguments[argument].size;
        if (winner->spec->arguments[argument].kind != ARGUMENT_LOCAL)
            continue;
        if (!varies(fitting, &count))
            count.expr = expr_constant(&fitting->arena, value_int((int64_t)bound->elements));
        ok = write_shared_memory(fitting, index, &count, bound->type.size);
    }
    json_t *macros = winner_macros(winner, launch);
    for (void *at = json_object_iter(macros); ok && at; at = json_object_iter_next(macros, at))
        ok = write_macro(fitting, index, json_object_iter_key(at),
                         json_string_value(json_object_iter_value(at)));
    json_decref(macros);
    strbuf_printf(fitting->writer.out, "    ktune_end_launch(&launches[%zu]);\n", index);
    return ok;
}

struct branching {
    struct fitting *fitting;
    bool varies;
};

/* A kernel that this problem's branches rule out has no launch here, and another problem may need
 * it. */
static void find_branch(const struct spec_step *step, void *context)
{
    struct branching *branching = context;
    branching->varies |= step->kind == STEP_IF && varies(branching->fitting, &step->condition);
}

static bool write_body(struct fitting *fitting)
{
    struct branching branching = {fitting, false};
    spec_steps_visit(&fitting->winner->spec->steps, find_branch, &branching);
    strbuf_set_length(fitting->writer.out, 0);
    bool ok = !branching.varies && write_constraints(fitting);
    for (size_t k = 0; ok && k < fitting->winner->launch_count; k++)
        ok = write_launch(fitting, k);
    return ok;
}

bool header_write_fit(const struct winner *winner, const struct c_struct *problem,
                      struct strbuf *out)
{
    const struct spec *spec = winner->spec;
    struct strbuf body = {0};
    struct fitting fitting = {.winner = winner};
    struct arena *arena = &fitting.arena;
    bool general = false;
    if (spec) {
        fitting.slots =
            problem_bind(arena, winner->problem, plan_parameters(arena, spec, winner->row.config));
        fitting.varying = arena_alloc(arena, spec->scope.count, sizeof *fitting.varying);
        fitting.texts = arena_alloc(arena, spec->scope.count, sizeof *fitting.texts);
        fitting.writer = (struct c_writer){&body, fitting.texts};
        for (size_t k = 0; k < winner->problem->value_count; k++)
            for (const struct c_member *member = problem->members;
                 member < problem->members + problem->count; member++) {
                size_t slot = winner->problem->value_slots[k];
                if (member->type == C_TEXT ||
                    strcmp(member->name, spec->scope.names[slot].name) != 0)
                    continue;
                fitting.varying[slot] = true;
                fitting.texts[slot] =
                    arena_printf(arena, "(double)problem->%s", member->identifier);
            }
        general = write_body(&fitting);
        memset(fitting.varying, 0, spec->scope.count * sizeof *fitting.varying);
        if (!general)
            write_body(&fitting);
    }
    strbuf_printf(
        out,
        "    int bad = 0;\n    (void)launches, (void)is_other;\n%s    return bad ? -1 : %zu;\n",
        strbuf_text(&body), winner->launch_count);
    strbuf_release(&body);
    arena_release(arena);
    return general;
}
