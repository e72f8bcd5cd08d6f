#include "export/header_fit.h"

#include <inttypes.h>
#include <string.h>

#include "expr/to_c.h"
#include "spec/whole.h"

/* One way for formulas to see the spec's names. */
struct sight {
    const struct value *slots; /* a scalar that varies is unset, and so follows its definition */
    struct c_writer writer;
};

struct fitting {
    struct arena arena;
    const struct launches *launches;
    const struct spec *spec;
    struct strbuf *out;
    bool *varying;         /* the problem's numbers; none, for the function of its own problem */
    struct sight rules;    /* for constraints and parameters */
    struct sight launched; /* for the rest, where a scalar is as its type holds it */
};

static bool any_marked(const struct spec *spec, const bool *used, const bool *marks)
{
    for (size_t slot = 0; slot < spec->scope.count; slot++)
        if (used[slot] && marks[slot])
            return true;
    return false;
}

static bool varies(struct fitting *fitting, const struct formula *formula)
{
    return any_marked(fitting->spec, binding_uses(&fitting->arena, fitting->spec, formula),
                      fitting->varying);
}

static const struct expr *specialize(struct fitting *fitting, const struct sight *sight,
                                     const struct formula *formula)
{
    return expr_specialize(&fitting->arena, formula->expr, sight->slots, fitting->varying);
}

static bool write_number(struct fitting *fitting, const char *before, const struct expr *expr,
                         const char *after)
{
    strbuf_puts(fitting->out, before);
    bool ok = expr_write_c_number(&fitting->launched.writer, expr);
    strbuf_puts(fitting->out, after);
    return ok;
}

static bool write_formula(struct fitting *fitting, const char *before,
                          const struct formula *formula, const char *after)
{
    return write_number(fitting, before, specialize(fitting, &fitting->launched, formula), after);
}

/* Turns the problem away unless `formula` holds or, with an item, lists that. */
static bool write_rule(struct fitting *fitting, const struct formula *formula,
                       const struct value *item)
{
    if (!varies(fitting, formula))
        return true;
    const struct expr *expr = specialize(fitting, &fitting->rules, formula);
    strbuf_puts(fitting->out, "    if (!");
    bool ok = item ? expr_write_c_membership(&fitting->rules.writer,
                                             expr_constant(&fitting->arena, *item), expr)
                   : expr_write_c_truth(&fitting->rules.writer, expr);
    strbuf_puts(fitting->out, ")\n        return -1;\n");
    return ok;
}

/* A parameter's list of values is a constraint too, where it depends on the problem. */
static bool write_rules(struct fitting *fitting)
{
    const struct spec *spec = fitting->spec;
    bool ok = true;
    for (size_t k = 0; ok && k < spec->constraint_count; k++)
        ok = write_rule(fitting, &spec->constraints[k], NULL);
    for (size_t k = 0; ok && k < spec->parameter_count; k++) {
        const struct spec_parameter *parameter = &spec->parameters[k];
        const struct axis *axis = &fitting->launches->binding.plan->problem->axes[k];
        struct value value = fitting->rules.slots[parameter->slot];
        bool is_default = axis->count && value_same(value, axis->values[axis->default_index]);
        ok = write_rule(fitting, &parameter->values, &value) &&
             (is_default || write_rule(fitting, &parameter->when, NULL));
    }
    return ok;
}

/* What becomes of a value that is passed as this type; "" if the header cannot tell. */
static const char *conversion(struct arena *arena, const struct type *type, const char *value,
                              bool keeps_integer)
{
    if (type->is_struct || type->lane_count != 1)
        return "";
    enum number number = type->lanes->number;
    if (number >= NUMBER_FLOAT)
        return arena_printf(arena, "ktune_as_real(&bad, %s, %d, %d)", value, number == NUMBER_FLOAT,
                            keeps_integer);
    if (number_is_real(number))
        return "";
    const struct number_info *info = number_info(number);
    int64_t most =
        (int64_t)(UINT64_MAX >> (64 - 8 * info->size + (info->is_signed || info->size == 8)));
    return arena_printf(arena, "ktune_within(&bad, %s, %s%" PRId64 ", %" PRId64 ")", value,
                        info->is_signed ? "-1 - " : "", info->is_signed ? most : 0, most);
}

/* Sizes must be whole, and scalars fit their types. What has no form in C is left to the caller. */
static void write_argument_check(struct fitting *fitting, size_t index)
{
    const struct spec_argument *argument = &fitting->spec->arguments[index];
    bool is_scalar = argument->kind == ARGUMENT_SCALAR;
    const struct formula *formula = is_scalar ? &argument->value : &argument->size;
    if (!varies(fitting, formula) || (is_scalar && argument->slot == SPEC_NONE))
        return;
    const char *form =
        is_scalar ? conversion(&fitting->arena, &fitting->launches->binding.arguments[index].type,
                               "$", false)
        : argument->kind == ARGUMENT_BUFFER ? "ktune_count(&bad, $, 1)"
                                            : "ktune_count(&bad, $, 0)";
    const char *operand = strchr(form, '$');
    size_t count, start = fitting->out->length;
    const struct expr *const *items =
        expr_items(&fitting->arena, specialize(fitting, &fitting->launched, formula), &count);
    for (size_t k = 0; operand && k < count; k++)
        if (!write_number(
                fitting,
                arena_printf(&fitting->arena, "    (void)%.*s", (int)(operand - form), form),
                items[k], arena_printf(&fitting->arena, "%s;\n", operand + 1))) {
            strbuf_set_length(fitting->out, start);
            return;
        }
}

static bool write_conditions(struct fitting *fitting)
{
    bool ok = write_rules(fitting);
    for (size_t k = 0; ok && k < fitting->spec->argument_count; k++)
        write_argument_check(fitting, k);
    return ok;
}

static void write_fixed_extents(struct fitting *fitting, const char *member,
                                const uint64_t extents[3])
{
    strbuf_printf(fitting->out,
                  "    ktune_extents(launches->%s, %" PRIu64 ", %" PRIu64 ", %" PRIu64 ");\n",
                  member, extents[0], extents[1], extents[2]);
}

/* `fixed` stands for a formula that does not vary; it is NULL for `threads` and `grid`, which round
 * up. */
static bool write_extents(struct fitting *fitting, const char *member,
                          const struct formula *formula, const uint64_t *fixed)
{
    if (fixed && !varies(fitting, formula)) {
        write_fixed_extents(fitting, member, fixed);
        return true;
    }
    size_t count;
    const struct expr *const *items =
        expr_items(&fitting->arena, specialize(fitting, &fitting->launched, formula), &count);
    strbuf_printf(fitting->out, "    ktune_extents(launches->%s", member);
    bool ok = true;
    for (size_t k = 0; ok && k < 3; k++)
        if (k >= count)
            strbuf_puts(fitting->out, ", 1");
        else
            ok = write_number(fitting, fixed ? ", ktune_count(&bad, " : ", ktune_extent(&bad, ",
                              items[k], fixed ? ", 1)" : ")");
    strbuf_puts(fitting->out, ");\n");
    return ok;
}

static bool write_geometry(struct fitting *fitting, const struct described_launch *launch)
{
    const struct spec_launch *written = launch->written;
    const struct formula *work = written->threads.expr ? &written->threads : &written->grid;
    if (!launch->has_geometry)
        return true;
    if (!write_extents(fitting, "block", &written->block, launch->block) ||
        !write_extents(fitting, "cluster", &launch->kernel->cluster, launch->cluster))
        return false;
    if (!varies(fitting, work) && !varies(fitting, &written->block) &&
        !varies(fitting, &launch->kernel->cluster)) {
        write_fixed_extents(fitting, "grid", launch->grid);
        write_fixed_extents(fitting, "threads", launch->threads);
        return true;
    }
    bool ok = write_extents(fitting, written->threads.expr ? "threads" : "grid", work, NULL);
    strbuf_printf(fitting->out, "    ktune_shape(launches, %d);\n", written->threads.expr != NULL);
    return ok;
}

/* What varies is taken from the launch's own figure, and added again as a formula. */
static bool write_shared_memory(struct fitting *fitting, const struct described_launch *launch)
{
    const struct binding *binding = &fitting->launches->binding;
    uint64_t fixed = 0, dynamic = launch->shared_memory;
    bool ok = true;
    for (size_t k = 0; ok && k < launch->written->arguments.count; k++) {
        size_t index = launch->written->arguments.items[k];
        const struct spec_argument *argument = &fitting->spec->arguments[index];
        const struct bound_argument *bound = &binding->arguments[index];
        if (argument->kind != ARGUMENT_LOCAL)
            continue;
        dynamic -= bound->size;
        if (!varies(fitting, &argument->size)) {
            fixed += bound->size;
            continue;
        }
        size_t count;
        const struct expr *const *items = expr_items(
            &fitting->arena, specialize(fitting, &fitting->launched, &argument->size), &count);
        strbuf_printf(fitting->out, "    launches->shared_memory += %zu", bound->type.size);
        for (size_t at = 0; ok && at < count; at++)
            ok = write_number(fitting, " * ktune_count(&bad, ", items[at], ", 0)");
        strbuf_puts(fitting->out, ";\n");
    }
    if (varies(fitting, &launch->kernel->shared_memory))
        ok = ok && write_formula(fitting, "    launches->shared_memory += ktune_count(&bad, ",
                                 &launch->kernel->shared_memory, ", 0);\n");
    else
        fixed += dynamic;
    if (fixed)
        strbuf_printf(fitting->out, "    launches->shared_memory += %" PRIu64 ";\n", fixed);
    return ok;
}

/* C99 promises strings of 4095 bytes. */
static void write_text(struct fitting *fitting, const char *text, size_t length)
{
    enum { PIECE = 4000 };
    for (size_t done = 0; done < length; done += PIECE) {
        strbuf_puts(fitting->out, "    ktune_append(launches, ");
        c_string(fitting->out, arena_strndup(&fitting->arena, text + done,
                                             length - done < PIECE ? length - done : PIECE));
        strbuf_puts(fitting->out, ");\n");
    }
}

/* As whole_as_integers() has it. Whether a name that varies is real may only show when this runs.
 */
static bool write_macro_value(struct fitting *fitting, const struct formula *formula)
{
    const struct spec *spec = fitting->spec;
    const struct sight *sight = &fitting->launched;
    struct value *fixed =
        arena_copy(&fitting->arena, sight->slots, spec->scope.count * sizeof *fixed);
    for (size_t slot = 0; slot < spec->scope.count; slot++)
        if (fitting->varying[slot])
            fixed[slot] = (struct value){0};
    if (whole_stays_real(&fitting->arena, spec, formula, fixed))
        return write_formula(fitting, "    ktune_append_number(launches, ", formula, ");\n");

    const bool *used = binding_uses(&fitting->arena, spec, formula);
    bool ok =
        write_formula(fitting, "    number = ", formula, ";\n    ktune_append_number(launches, ");
    for (size_t slot = 0; ok && slot < spec->scope.count; slot++) {
        if (!used[slot] || !sight->writer.slots[slot])
            continue;
        struct error is_a_name;
        struct formula name = {.expr = expr_parse(&fitting->arena, spec->scope.names[slot].name,
                                                  &spec->scope, NULL, &is_a_name)};
        ok = name.expr && write_formula(fitting, "", &name, ".is_real ? number : ");
    }
    strbuf_puts(fitting->out, "ktune_whole(number));\n");
    return ok;
}

static bool write_macros(struct fitting *fitting, const struct described_launch *launch)
{
    const char *pending = launch->program->defines;
    bool ok = true;
    for (const char *line = pending; ok && *line; line += strcspn(line, "\n") + 1) {
        const char *name = line + strlen("#define ");
        size_t length = identifier_length(name);
        for (size_t k = 0; ok && k < launch->kernel->define_count; k++) {
            const struct spec_named *define = &launch->kernel->defines[k];
            if (strlen(define->name) != length || strncmp(define->name, name, length) != 0 ||
                !varies(fitting, &define->formula))
                continue;
            write_text(fitting, pending, (size_t)(name + length + 1 - pending));
            ok = write_macro_value(fitting, &define->formula);
            pending = line + strcspn(line, "\n");
        }
    }
    write_text(fitting, pending, strlen(pending));
    return ok;
}

static bool write_constants(struct fitting *fitting, const struct described_launch *launch)
{
    bool ok = true;
    for (size_t k = 0; ok && k < launch->constant_count; k++) {
        const struct launch_constant *constant = &launch->constants[k];
        strbuf_printf(fitting->out, "    ktune_specialize(launches, %" PRIu32 ", ", constant->id);
        if (!constant->formula)
            strbuf_printf(fitting->out, "ktune_int((long long)launches->block[%d]));\n",
                          constant->axis);
        else if (varies(fitting, constant->formula))
            ok = write_formula(fitting, "", constant->formula, ");\n");
        else
            ok = write_number(fitting, "", expr_constant(&fitting->arena, constant->value), ");\n");
    }
    if (varies(fitting, &launch->kernel->subgroup_size))
        return ok &&
               write_formula(fitting, "    launches->subgroup_size = (unsigned)ktune_count(&bad, ",
                             &launch->kernel->subgroup_size, ", 0);\n");
    if (launch->subgroup_size)
        strbuf_printf(fitting->out, "    launches->subgroup_size = %u;\n", launch->subgroup_size);
    return ok;
}

/* The header holds these as they were for the problem that was measured. */
static bool has_varying_text(struct fitting *fitting, const struct described_launch *launch)
{
    const struct spec *spec = fitting->spec;
    const struct spec_kernel *kernel = launch->kernel;
    const struct spec_texts *options =
        &kernel->options[fitting->launches->binding.plan->device.backend];
    bool *used = arena_alloc(&fitting->arena, spec->scope.count, sizeof *used);
    builds_mark_substituted(spec, kernel->entry, true, used);
    for (size_t k = 0; k < options->count; k++)
        builds_mark_substituted(spec, options->items[k], false, used);
    return any_marked(spec, used, fitting->varying) || varies(fitting, &kernel->arch) ||
           varies(fitting, &kernel->cooperative);
}

static bool write_launch(struct fitting *fitting, const struct described_launch *launch)
{
    const char *const texts[] = {launch->kernel->name, launch->entry,
                                 launch_options(&fitting->arena, launch), launch->program->arch};
    strbuf_puts(fitting->out, launch > fitting->launches->items
                                  ? "    ktune_begin_launch(++launches"
                                  : "    ktune_begin_launch(launches");
    for (size_t k = 0; k < COUNT_OF(texts); k++) {
        strbuf_puts(fitting->out, ", ");
        c_string(fitting->out, texts[k]);
    }
    strbuf_puts(fitting->out,
                launch->cooperative ? ");\n    launches->cooperative = 1;\n" : ");\n");
    return !has_varying_text(fitting, launch) && write_geometry(fitting, launch) &&
           write_shared_memory(fitting, launch) && write_macros(fitting, launch) &&
           write_constants(fitting, launch);
}

/* A kernel that this problem's branches rule out has no launch here, and another problem may need
 * it. */
struct branching {
    struct fitting *fitting;
    bool varies;
};

static void find_branch(const struct spec_step *step, void *context)
{
    struct branching *branching = context;
    branching->varies |= step->kind == STEP_IF && varies(branching->fitting, &step->condition);
}

static bool has_varying_shape(struct fitting *fitting)
{
    const struct spec *spec = fitting->spec;
    struct branching branching = {fitting, false};
    spec_steps_visit(&spec->steps, find_branch, &branching);
    for (size_t k = 0; k < spec->argument_count; k++)
        branching.varies |= spec->arguments[k].kind != ARGUMENT_BUFFER &&
                            varies(fitting, &spec->arguments[k].type.name);
    return branching.varies;
}

static void start(struct fitting *fitting, const struct launches *launches, struct strbuf *out)
{
    const struct spec *spec = launches->binding.plan->spec;
    *fitting = (struct fitting){.launches = launches, .spec = spec, .out = out};
    fitting->varying = arena_alloc(&fitting->arena, spec->scope.count, sizeof *fitting->varying);
    const char **texts = arena_alloc(&fitting->arena, spec->scope.count, sizeof *texts);
    fitting->rules = fitting->launched = (struct sight){launches->binding.slots, {out, texts}};
}

static const char *member_text(struct arena *arena, const struct c_struct *type, const char *name,
                               struct value tuned)
{
    for (const struct c_member *member = type->members; member < type->members + type->count;
         member++)
        if (member->type != C_TEXT && strcmp(member->name, name) == 0)
            return arena_printf(arena,
                                member->type == C_INTEGER  ? "ktune_int(problem->%s)"
                                : tuned.kind == VALUE_REAL ? "ktune_real(problem->%s)"
                                                           : "ktune_whole(ktune_real(problem->%s))",
                                member->identifier);
    return NULL;
}

static void let_problem_vary(struct fitting *fitting, const json_t *config,
                             const struct c_struct *type)
{
    struct arena *arena = &fitting->arena;
    const struct spec *spec = fitting->spec;
    const struct binding *binding = &fitting->launches->binding;
    const struct problem *problem = binding->plan->problem;
    const char **plain = arena_alloc(arena, spec->scope.count, sizeof *plain);
    for (size_t k = 0; k < problem->value_count; k++) {
        size_t slot = problem->value_slots[k];
        plain[slot] = member_text(arena, type, spec->scope.names[slot].name, problem->slots[slot]);
        fitting->varying[slot] = plain[slot];
    }
    fitting->rules = (struct sight){
        problem_bind(arena, problem, plan_parameters(arena, spec, config)), {fitting->out, plain}};

    const char **held = arena_copy(arena, plain, spec->scope.count * sizeof *held);
    struct value *slots = arena_copy(arena, binding->slots, spec->scope.count * sizeof *slots);
    for (size_t k = 0; k < spec->argument_count; k++) {
        size_t slot = spec->arguments[k].slot;
        if (spec->arguments[k].kind != ARGUMENT_SCALAR || slot == SPEC_NONE ||
            !varies(fitting, &spec->arguments[k].value))
            continue;
        held[slot] = conversion(arena, &binding->arguments[k].type, plain[slot] ? plain[slot] : "$",
                                plain[slot]);
        slots[slot] = fitting->rules.slots[slot];
    }
    fitting->launched = (struct sight){slots, {fitting->out, held}};
}

void header_write_own_fit(const struct launches *launches, struct strbuf *out)
{
    strbuf_puts(out, "    (void)problem, (void)launches;\n");
    for (size_t k = 0; k < launches->count; k++) {
        struct fitting fitting;
        start(&fitting, launches, out);
        write_launch(&fitting, &launches->items[k]);
        arena_release(&fitting.arena);
    }
    strbuf_printf(out, "    return %zu;\n", launches->count);
}

bool header_write_other_fit(const struct launches *launches, const json_t *config,
                            const struct c_struct *problem, struct strbuf *out)
{
    const struct device_info *device = &launches->binding.plan->device;
    struct fitting fitting;
    start(&fitting, launches, out);
    let_problem_vary(&fitting, config, problem);
    strbuf_puts(out, "    int bad = 0;\n    ktune_number number = ktune_int(0);\n"
                     "    (void)problem, (void)launches, (void)number;\n");
    bool ok = !has_varying_shape(&fitting) && write_conditions(&fitting);
    for (size_t k = 0; ok && k < launches->count; k++) {
        ok = write_launch(&fitting, &launches->items[k]);
        if (device->max_block)
            strbuf_printf(out, "    bad |= ktune_exceeds(launches, %" PRIu64 ", %" PRIu64 ");\n",
                          device->max_block, device->shared_memory);
    }
    strbuf_printf(out, "    return bad ? -1 : %zu;\n", launches->count);
    arena_release(&fitting.arena);
    return ok;
}

struct hash header_fit_signature(const struct launches *launches, const json_t *config,
                                 const struct c_struct *problem)
{
    struct strbuf text = {0};
    struct fitting fitting;
    start(&fitting, launches, &text);
    let_problem_vary(&fitting, config, problem);
    bool ok = write_conditions(&fitting);
    for (size_t k = 0; ok && k < launches->count; k++) {
        const struct described_launch *launch = &launches->items[k];
        if (launch->has_geometry && varies(&fitting, &launch->written->block))
            ok = write_extents(&fitting, "block", &launch->written->block, launch->block);
        if (ok && varies(&fitting, &launch->kernel->shared_memory))
            ok = write_shared_memory(&fitting, launch);
    }
    struct hash signature = hash_of_text(ok ? strbuf_text(&text) : "its own problem only");
    strbuf_release(&text);
    arena_release(&fitting.arena);
    return signature;
}

struct marking {
    struct arena *arena;
    const struct spec *spec;
    bool *varying, *bearing;
};

/* Says whether the formula varies. */
static bool mark_if_varying(struct marking *marking, const struct formula *formula)
{
    const bool *used = binding_uses(marking->arena, marking->spec, formula);
    bool does_vary = any_marked(marking->spec, used, marking->varying);
    for (size_t slot = 0; does_vary && slot < marking->spec->scope.count; slot++)
        marking->bearing[slot] |= used[slot];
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
    bool *bears = arena_alloc(arena, spec->parameter_count, sizeof *bears);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        bears[k] = mark_if_varying(&marking, &spec->parameters[k].values);
        bears[k] |= mark_if_varying(&marking, &spec->parameters[k].when);
    }
    for (size_t k = 0; k < spec->parameter_count; k++)
        bears[k] |= marking.bearing[spec->parameters[k].slot];
    return bears;
}
