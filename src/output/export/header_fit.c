/* The C functions that say whether a configuration fits a problem, and give its launches. */
#include <inttypes.h>
#include <string.h>

#include "output/export/c_sharing.h"
#include "output/export/fitting.h"

/* Writes a test that refuses the problem unless `formula` is true or, given an item, lists it. */
static bool write_rule(struct fitting *fitting, const struct formula *formula,
                       const struct value *item)
{
    if (!fitting_varies(fitting, formula))
        return true;
    const struct expr *expr = fitting_specialize(fitting, &fitting->rules, formula->expr);
    strbuf_puts(fitting->out, "    if (!");
    bool ok = item ? expr_write_c_membership(&fitting->rules.writer,
                                             expr_constant(&fitting->arena, *item), expr)
                   : expr_write_c_truth(&fitting->rules.writer, expr);
    strbuf_puts(fitting->out, ")\n        return 0;\n");
    return ok;
}

/* The C form of what fallback_fits() asks of the constraints and of the parameters' values. */
static bool write_rules(struct fitting *fitting)
{
    const struct spec *spec = fitting->spec;
    bool ok = true;
    for (size_t k = 0; ok && k < spec->constraint_count; k++)
        ok = write_rule(fitting, &spec->constraints[k], NULL);
    for (size_t k = 0; ok && k < spec->parameter_count; k++) {
        const struct spec_parameter *parameter = &spec->parameters[k];
        const struct axis *axis = &fitting->launches->binding.problem->axes[k];
        struct value value = fitting->rules.slots[parameter->slot];
        bool is_default = axis->count && value_same(value, axis->values[axis->default_index]);
        ok = write_rule(fitting, &parameter->values, &value) &&
             (is_default || write_rule(fitting, &parameter->when, NULL));
    }
    return ok;
}

/* Sizes must be whole, and scalars fit their types. What has no form in C is left to the caller. */
static void write_argument_check(struct fitting *fitting, size_t index)
{
    const struct spec_argument *argument = &fitting->spec->arguments[index];
    bool is_scalar = argument->kind == ARGUMENT_SCALAR;
    const struct formula *formula = is_scalar ? &argument->value : &argument->size;
    if (!fitting_varies(fitting, formula) || (is_scalar && argument->slot == SPEC_NONE))
        return;
    const char *form =
        is_scalar
            ? fitting_conversion(&fitting->arena, &fitting->launches->binding.arguments[index].type,
                                 "$", false)
        : argument->is_image ? "ktune_count(&bad, $, 1)"
                             : "ktune_count(&bad, $, 0)";
    const char *operand = strchr(form, '$');
    size_t count, start = fitting->out->length;
    const struct expr *const *items = expr_items(
        &fitting->arena, fitting_specialize(fitting, &fitting->launched, formula->expr), &count);
    for (size_t k = 0; operand && k < count; k++) {
        size_t line = fitting->out->length;
        if (!fitting_write_number(
                fitting,
                arena_printf(&fitting->arena, "    (void)%.*s", (int)(operand - form), form),
                items[k], arena_printf(&fitting->arena, "%s;\n", operand + 1))) {
            strbuf_set_length(fitting->out, start);
            return;
        }
        if (strstr(fitting->out->data, fitting->out->data + line) < fitting->out->data + line)
            strbuf_set_length(fitting->out, line);
    }
}

static void write_argument_checks(struct fitting *fitting)
{
    for (size_t k = 0; k < fitting->spec->argument_count; k++)
        write_argument_check(fitting, k);
}

/* If a branch depends on the problem, another problem may need launches that this one lacks. */
struct branching {
    struct fitting *fitting;
    bool varies;
};

static void find_branch(const struct spec_step *step, void *context)
{
    struct branching *branching = context;
    branching->varies |=
        step->kind == STEP_IF && fitting_varies(branching->fitting, &step->condition);
}

static bool has_varying_shape(struct fitting *fitting)
{
    const struct spec *spec = fitting->spec;
    struct branching branching = {fitting, false};
    spec_steps_visit(&spec->steps, find_branch, &branching);
    for (size_t k = 0; k < spec->argument_count; k++) {
        const struct spec_type *type = &spec->arguments[k].type;
        if (spec->arguments[k].kind == ARGUMENT_BUFFER)
            continue;
        branching.varies |= fitting_varies(fitting, &type->name);
        for (size_t field = 0; field < type->field_count; field++)
            branching.varies |= fitting_varies(fitting, &type->fields[field].formula);
    }
    return branching.varies;
}

void header_write_own_fit(const struct launches *launches, struct strbuf *out)
{
    strbuf_puts(out, "    (void)problem, (void)launches;\n");
    for (size_t k = 0; k < launches->count; k++) {
        struct fitting fitting;
        fitting_start(&fitting, launches, out);
        header_write_launch(&fitting, &launches->items[k]);
        arena_release(&fitting.arena);
    }
    strbuf_printf(out, "    return %zu;\n", launches->count);
}

bool header_write_rules(const struct launches *launches, const struct config *config,
                        const struct c_struct *problem, struct strbuf *out)
{
    struct strbuf text = {0};
    struct fitting fitting;
    fitting_start(&fitting, launches, &text);
    fitting_let_problem_vary(&fitting, config, problem);
    bool ok = write_rules(&fitting);
    strbuf_puts(&text, "    (void)problem;\n    return !bad;\n");
    if (ok)
        c_write_sharing(out, text.data);
    strbuf_release(&text);
    arena_release(&fitting.arena);
    return ok;
}

bool header_write_other_fit(const struct launches *launches, const struct config *config,
                            const struct c_struct *problem, const char *allows, struct strbuf *out)
{
    const struct device_info *device = launches->device;
    struct strbuf text = {0};
    struct fitting fitting;
    fitting_start(&fitting, launches, &text);
    fitting_let_problem_vary(&fitting, config, problem);
    strbuf_printf(&text, "    (void)launches;\n    if (!%s(problem))\n        return -1;\n",
                  allows);
    write_argument_checks(&fitting);
    bool ok = !has_varying_shape(&fitting);
    for (size_t k = 0; ok && k < launches->count; k++) {
        ok = header_write_launch(&fitting, &launches->items[k]);
        if (device && device->max_block)
            strbuf_printf(&text, "    bad |= ktune_exceeds(launches, %" PRIu64 ", %" PRIu64 ");\n",
                          device->max_block, device->shared_memory);
    }
    strbuf_printf(&text, "    return bad ? -1 : %zu;\n", launches->count);
    if (ok)
        c_write_sharing(out, text.data);
    strbuf_release(&text);
    arena_release(&fitting.arena);
    return ok;
}

/* Zero for all configurations that serve only their own problem. */
struct hash header_fit_signature(const struct launches *launches, const struct config *config,
                                 const void *problem)
{
    struct strbuf text = {0};
    struct fitting fitting;
    fitting_start(&fitting, launches, &text);
    fitting_let_problem_vary(&fitting, config, problem);
    bool ok = write_rules(&fitting);
    write_argument_checks(&fitting);
    for (size_t k = 0; ok && k < launches->count; k++) {
        const struct described_launch *launch = &launches->items[k];
        if (launch->has_geometry && fitting_varies(&fitting, &launch->written->block))
            ok = header_write_extents(&fitting, "block", &launch->written->block, launch->block);
        if (ok && fitting_varies(&fitting, &launch->kernel->shared_memory))
            ok = header_write_shared_memory(&fitting, launch);
    }
    struct hash signature = ok ? hash_of_text(strbuf_text(&text)) : (struct hash){0};
    strbuf_release(&text);
    arena_release(&fitting.arena);
    return signature;
}

struct marking {
    struct arena *arena;
    const struct spec *spec;
    bool *varying, *deciding;
};

/* If the formula depends on the problem, marks the names that it uses, and says so. */
static bool mark_if_varying(struct marking *marking, const struct formula *formula)
{
    const bool *used = binding_uses(marking->arena, marking->spec, formula);
    bool does_vary = binding_share_a_slot(marking->spec, used, marking->varying);
    for (size_t slot = 0; does_vary && slot < marking->spec->scope.count; slot++)
        marking->deciding[slot] |= used[slot];
    return does_vary;
}

static void mark_block(const struct spec_step *step, void *marking)
{
    mark_if_varying(marking, &step->launch.block);
}

bool *header_fit_parameters(struct arena *arena, const struct problem *problem)
{
    const struct spec *spec = problem->spec;
    struct marking marking = {arena, spec, arena_alloc(arena, spec->scope.count, sizeof(bool)),
                              arena_alloc(arena, spec->scope.count, sizeof(bool))};
    for (size_t k = 0; k < problem->value_count; k++)
        marking.varying[problem->value_slots[k]] = true;
    for (size_t k = 0; k < spec->constraint_count; k++)
        mark_if_varying(&marking, &spec->constraints[k]);
    for (size_t k = 0; k < spec->argument_count; k++) {
        mark_if_varying(&marking, &spec->arguments[k].size);
        mark_if_varying(&marking, &spec->arguments[k].value);
    }
    for (size_t k = 0; k < spec->kernel_count; k++)
        mark_if_varying(&marking, &spec->kernels[k].shared_memory);
    spec_steps_visit(&spec->steps, mark_block, &marking);
    bool *decides = arena_alloc(arena, spec->parameter_count, sizeof *decides);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        decides[k] = mark_if_varying(&marking, &spec->parameters[k].values);
        decides[k] |= mark_if_varying(&marking, &spec->parameters[k].when);
    }
    for (size_t k = 0; k < spec->parameter_count; k++)
        decides[k] |= marking.deciding[spec->parameters[k].slot];
    return decides;
}
