#include "tune/idle/suspects.h"

#include "measure/plan/builds.h"

/* Configurations that are tried, to find two that differ in one parameter alone. */
enum { SAMPLES = 256, UNCOUNTED_SAMPLES = 16 };

struct launch_uses {
    const struct spec *spec;
    enum backend_kind backend;
    bool *slots;   /* that shape a launch, or reach the compiler other than as a macro */
    bool *kernels; /* that are launched */
};

static void mark_formulas(const struct formula *formulas, size_t count, bool *slots)
{
    for (size_t k = 0; k < count; k++)
        if (formulas[k].expr)
            expr_mark_names_transitively(formulas[k].expr, slots);
}

#define MARK(slots, ...)                                                                           \
    mark_formulas((const struct formula[]){__VA_ARGS__},                                           \
                  COUNT_OF(((const struct formula[]){__VA_ARGS__})), slots)

/* The slots that choose how a kernel is compiled, but for its macros. */
static void mark_compiler_inputs(const struct spec *spec, const struct spec_kernel *kernel,
                                 enum backend_kind backend, bool *slots)
{
    MARK(slots, kernel->arch);
    for (size_t k = 0; builds_has_unread_source(spec, kernel, backend) && k < spec->parameter_count;
         k++)
        slots[spec->parameters[k].slot] = true;
    builds_mark_substituted(spec, kernel->entry, true, slots);
    for (size_t k = 0; k < kernel->options[backend].count; k++)
        builds_mark_substituted(spec, kernel->options[backend].items[k], false, slots);
}

static void mark_step(const struct spec_step *step, void *context)
{
    const struct launch_uses *uses = context;
    const struct spec_launch *launch = &step->launch;
    MARK(uses->slots, step->queue, step->condition, launch->block, launch->threads, launch->grid);
    for (size_t k = 0; k < step->assignment_count; k++)
        MARK(uses->slots, step->assignments[k].formula, step->assignments[k].fill.formula);
    if (step->kind != STEP_LAUNCH)
        return;
    const struct spec_kernel *kernel = &uses->spec->kernels[launch->kernel];
    uses->kernels[launch->kernel] = true;
    MARK(uses->slots, kernel->shared_memory, kernel->cluster, kernel->cooperative,
         kernel->subgroup_size);
    for (size_t k = 0; k < kernel->specialization_count; k++)
        MARK(uses->slots, kernel->specialization[k].formula);
    mark_compiler_inputs(uses->spec, kernel, uses->backend, uses->slots);
}

static struct launch_uses find_launch_uses(struct arena *arena, const struct spec *spec,
                                           enum backend_kind backend)
{
    struct launch_uses uses = {spec, backend, arena_alloc(arena, spec->scope.count, sizeof(bool)),
                               arena_alloc(arena, spec->kernel_count, sizeof(bool))};
    spec_steps_visit(&spec->steps, mark_step, &uses);
    for (size_t k = 0; k < spec->argument_count; k++) {
        const struct spec_argument *argument = &spec->arguments[k];
        const struct spec_tensor_map *map = &argument->tensor_map;
        binding_mark_shape(spec, k, true, uses.slots);
        MARK(uses.slots, argument->value, map->shape, map->box, map->strides, map->swizzle);
    }
    return uses;
}

static void add_text(struct strbuf *out, struct value value)
{
    if (value.kind == VALUE_TEXT)
        strbuf_printf(out, "%s\n", value.text);
    for (size_t k = 0; value.kind == VALUE_LIST && k < value.list->count; k++)
        add_text(out, value.list->items[k]);
}

static bool has_quotes(const struct formula *formula)
{
    return formula->text && strpbrk(formula->text, "'\"");
}

/* Text that a formula can give stands in quotes in it, or else it gives the same everywhere. */
static void add_formula_text(struct arena *arena, struct strbuf *out, const struct formula *formula,
                             const struct value *slots)
{
    struct value value;
    struct error has_none;
    if (expr_eval(formula->expr, slots, arena, &value, &has_none))
        add_text(out, value);
    if (has_quotes(formula))
        strbuf_printf(out, "%s\n", formula->text);
}

/* All text but the source and the names of the macros that can reach a kernel's compiler. */
static const char *other_text(struct suspects *all, const struct spec_kernel *kernel)
{
    const struct task *task = all->task;
    const struct spec *spec = task->spec;
    struct arena *arena = &all->arena;
    struct strbuf out = {0};
    strbuf_printf(&out, "%s\n", kernel->entry);
    for (size_t k = 0; k < kernel->options[all->backend].count; k++)
        strbuf_printf(&out, "%s\n", kernel->options[all->backend].items[k]);
    for (size_t at = 0; at < task_count_problems(task); at++) {
        const struct problem *problem = task_problem_at(task, at)->problem;
        const struct value *slots = problem_bind(
            arena, problem, plan_parameters(arena, spec, task_problem_at(task, at)->baseline));
        for (size_t k = 0; k < spec->parameter_count; k++)
            for (size_t value = 0; value < problem->axes[k].count; value++)
                add_text(&out, problem->axes[k].values[value]);
        for (size_t k = 0; k < problem->value_count; k++)
            add_text(&out, problem->slots[problem->value_slots[k]]);
        for (size_t k = 0; k < spec->derived_count; k++)
            add_formula_text(arena, &out, &spec->derived[k].formula, slots);
        for (size_t k = 0; k < kernel->define_count; k++)
            add_formula_text(arena, &out, &kernel->defines[k].formula, slots);
    }
    /* Nothing in it may hide a word, as a comment would. */
    for (char *at = out.data; (at = strpbrk(at, "/\\")); at++)
        *at = ' ';
    return arena_take_text(arena, &out);
}

static struct spec_texts macros_of(struct arena *arena, const struct spec *spec,
                                   const struct spec_kernel *kernel,
                                   const struct spec_parameter *parameter)
{
    struct spec_texts macros = {0};
    for (size_t k = 0; k < kernel->define_count; k++) {
        const struct spec_named *define = &kernel->defines[k];
        if (binding_uses(arena, spec, &define->formula)[parameter->slot])
            ARENA_PUSH(arena, macros.items, macros.count, define->name);
    }
    if (parameter->define)
        ARENA_PUSH(arena, macros.items, macros.count, parameter->name);
    return macros;
}

bool suspects_next_value(const struct space *space, uint32_t *point, size_t axis)
{
    uint32_t start = point[axis], count = (uint32_t)space_axes(space)[axis].count;
    while ((point[axis] = (point[axis] + 1) % count) != start)
        if (space_contains(space, point))
            return true;
    return false;
}

/* One that does not is held by `when` or follows other parameters, and so wastes no search. */
static bool varies_alone(struct suspects *all, size_t axis)
{
    const struct task *task = all->task;
    uint32_t *point = arena_alloc(&all->arena, task->spec->parameter_count, sizeof *point);
    struct rng rng = {0};
    for (size_t at = 0; at < task_count_problems(task); at++) {
        const struct space *space = task_problem_at(task, at)->space;
        size_t samples = space_size(space).exact ? SAMPLES : UNCOUNTED_SAMPLES;
        space_baseline(space, point);
        for (size_t k = 0; space_axes(space)[axis].count > 1 && k < samples; k++) {
            if (suspects_next_value(space, point, axis))
                return true;
            space_sample(space, &rng, point);
        }
    }
    return false;
}

static bool has_text_values(const struct task *task, size_t parameter)
{
    for (size_t at = 0; at < task_count_problems(task); at++) {
        const struct axis *axis = &task_problem_at(task, at)->problem->axes[parameter];
        for (size_t k = 0; k < axis->count; k++)
            if (axis->values[k].kind == VALUE_TEXT)
                return true;
    }
    return false;
}

static struct suspect examine(struct suspects *all, size_t parameter)
{
    const struct spec *spec = all->task->spec;
    struct suspect suspect = {
        parameter, .macros = arena_alloc(&all->arena, spec->kernel_count, sizeof *suspect.macros)};
    suspect.has_text_values = has_text_values(all->task, parameter);
    bool is_certain = true;
    for (size_t kernel = 0; kernel < spec->kernel_count; kernel++) {
        struct spec_texts *macros = &suspect.macros[kernel];
        if (all->mentions[kernel])
            *macros =
                macros_of(&all->arena, spec, &spec->kernels[kernel], &spec->parameters[parameter]);
        for (size_t k = 0; k < macros->count; k++) {
            struct macro_use use = mentions_find(all->mentions[kernel], spec, macros->items[k]);
            is_certain &= use.is_certain;
            if (!suspect.macro || use.kind > suspect.use.kind ||
                (use.kind == suspect.use.kind && use.similar)) {
                suspect.macro = macros->items[k];
                suspect.use = use;
            }
        }
    }
    suspect.use.is_certain = is_certain;
    return suspect;
}

void suspects_find(struct suspects *all, const struct task *task, const struct sources *sources,
                   enum backend_kind backend)
{
    const struct spec *spec = task->spec;
    *all = (struct suspects){.task = task, .backend = backend};
    struct arena *arena = &all->arena;
    struct launch_uses uses = find_launch_uses(arena, spec, backend);
    all->mentions = arena_alloc(arena, spec->kernel_count, sizeof *all->mentions);
    for (size_t k = 0; spec->parameter_count && k < spec->kernel_count; k++)
        if (uses.kernels[k] &&
            !(all->mentions[k] = mentions_read(arena, &sources->kernels[k].source,
                                               other_text(all, &spec->kernels[k]))))
            return;
    for (size_t k = 0; k < spec->parameter_count; k++) {
        struct suspect suspect = examine(all, k);
        suspect.reaches_launch = uses.slots[spec->parameters[k].slot];
        bool is_overridden = suspect.use.is_certain && suspect.use.kind == MACRO_REDEFINED;
        if ((!suspect.reaches_launch || is_overridden) && varies_alone(all, k))
            ARENA_PUSH(arena, all->items, all->count, suspect);
    }
}

static void mark_condition(const struct spec_step *step, void *slots)
{
    MARK(slots, step->condition);
}

static bool may_give_text(struct suspects *all, const struct formula *formula)
{
    const struct spec *spec = all->task->spec;
    const bool *used = binding_uses(&all->arena, spec, formula);
    bool may = has_quotes(formula);
    for (size_t k = 0; k < spec->derived_count; k++)
        may |= used[spec->derived[k].slot] && has_quotes(&spec->derived[k].formula);
    return may;
}

/* Marks the slots that decide it in one kernel. False if there is no telling. */
static bool mark_deciding(struct suspects *all, const struct suspect *suspect, size_t index,
                          bool *slots)
{
    const struct spec *spec = all->task->spec;
    const struct spec_kernel *kernel = &spec->kernels[index];
    struct spec_texts deciding = {0};
    for (size_t k = 0; k < suspect->macros[index].count; k++)
        if (!mentions_find_deciding(all->mentions[index], suspect->macros[index].items[k],
                                    &deciding))
            return false;
    mark_compiler_inputs(spec, kernel, all->backend, slots);
    for (size_t at = 0; at < deciding.count; at++) {
        size_t slot = spec_find(spec, deciding.items[at]);
        if (slot != SPEC_NONE && !spec->scope.names[slot].definition)
            slots[slot] = true;
    }
    /* A macro whose value is text may name any other. */
    for (size_t k = 0; k < kernel->define_count; k++) {
        bool decides = may_give_text(all, &kernel->defines[k].formula);
        for (size_t at = 0; at < deciding.count; at++)
            decides |= strcmp(deciding.items[at], kernel->defines[k].name) == 0;
        if (decides)
            MARK(slots, kernel->defines[k].formula);
    }
    return true;
}

bool *suspects_find_deciding(struct suspects *all, const struct suspect *suspect)
{
    const struct spec *spec = all->task->spec;
    bool *slots = arena_alloc(&all->arena, spec->scope.count, sizeof *slots), can_tell = true;
    spec_steps_visit(&spec->steps, mark_condition, slots);
    for (size_t k = 0; k < spec->kernel_count; k++)
        can_tell = can_tell && (!suspect->macros[k].count || mark_deciding(all, suspect, k, slots));
    bool *deciding = arena_alloc(&all->arena, spec->parameter_count, sizeof *deciding);
    for (size_t k = 0; k < spec->parameter_count; k++)
        deciding[k] = !can_tell || slots[spec->parameters[k].slot] || has_text_values(all->task, k);
    /* Its own macros are replaced, so its value decides nothing. */
    deciding[suspect->parameter] = false;
    return deciding;
}
