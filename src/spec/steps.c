/* The `steps` section, the steps of references, and the steps of a spec that gives none. */
#include "base/suggest.h"
#include "spec/reader.h"

void spec_steps_visit(const struct spec_steps *steps,
                      void (*visit)(const struct spec_step *step, void *context), void *context)
{
    for (size_t k = 0; k < steps->count; k++) {
        visit(&steps->items[k], context);
        spec_steps_visit(&steps->items[k].body, visit, context);
        spec_steps_visit(&steps->items[k].otherwise, visit, context);
    }
}

/* Declares the loop variables that are no scalars. What is malformed is left to steps_read(). */
bool steps_declare(struct reader *reader, struct node *node)
{
    for (size_t k = 0; k < node_item_count(node); k++) {
        const struct node *step = node_item(node, k), *variable = node_get(step, "for");
        if (variable && variable->kind == NODE_SCALAR &&
            arguments_find(reader->spec, variable->text) == SPEC_NONE &&
            names_kind(reader, variable->text) != NAME_LOOP &&
            !names_declare(reader, variable, NAME_LOOP))
            return false;
        if (!steps_declare(reader, node_get(step, "do")) ||
            !steps_declare(reader, node_get(step, "then")) ||
            !steps_declare(reader, node_get(step, "else")))
            return false;
    }
    return true;
}

static bool read_kernel(struct reader *reader, struct node *node, void *field)
{
    const struct spec *spec = reader->spec;
    if (node->kind != NODE_SCALAR)
        return node_mismatch(node, "the name of a kernel", reader->error);
    for (size_t k = 0; k < spec->kernel_count; k++)
        if (strcmp(spec->kernels[k].name, node->text) == 0) {
            *(struct spec_launch *)field = reader->kernel_launches[k];
            return true;
        }
    struct suggestion suggestion = {.typed = node->text};
    for (size_t k = 0; k < spec->kernel_count; k++)
        suggestion_offer(&suggestion, spec->kernels[k].name);
    return refuse(reader, node, "'%.80s' is not a kernel%s", node->text,
                  suggestion_hint(&suggestion));
}

/* A kernel's keys may use loop variables, so they are checked anew for the loops of each launch. */
static bool finish_launch(struct reader *reader, const struct spec_step *step)
{
    const struct spec_launch *launch = &step->launch;
    const struct spec_kernel *kernel = &reader->spec->kernels[launch->kernel];
    if (!kernel->is_call && !launch->threads.expr && !launch->grid.expr)
        return refuse(reader, step, "'%.80s' needs 'threads' or 'grid'", kernel->name);
    uses_add(reader, &launch->block, NULL, SEES_CONFIG);
    uses_add(reader, &launch->threads, NULL, SEES_CONFIG);
    uses_add(reader, &launch->grid, NULL, SEES_CONFIG);
    for (size_t k = 0; k < launch->arguments.count; k++) {
        const struct spec_argument *scalar = &reader->spec->arguments[launch->arguments.items[k]];
        if (kernel->is_call && (scalar->is_image || (scalar->kind != ARGUMENT_BUFFER &&
                                                     scalar->kind != ARGUMENT_SCALAR)))
            return refuse(reader, step,
                          "'%.80s' is a call, and takes only buffers and scalars, not '%.80s'",
                          kernel->name, scalar->name);
        if (scalar->slot != SPEC_NONE)
            continue; /* it is declared, and not written in place */
        uses_add(reader, &scalar->value, NULL, SEES_CONFIG);
        uses_add(reader, &scalar->type.name, NULL, SEES_CONFIG);
        for (size_t at = 0; at < scalar->type.field_count; at++)
            uses_add(reader, &scalar->type.fields[at].formula, NULL, SEES_CONFIG);
    }
    return true;
}

static bool read_assignment(struct reader *reader, const struct spec_step *step, struct node *key,
                            struct node *value, struct spec_assignment *assignment)
{
    if (step->kind == STEP_FILL)
        return buffer_read(reader, key, &assignment->argument) &&
               fill_read(reader, value, assignment->argument, SEES_BUFFERS | NAME_INDEX,
                         &assignment->fill);
    struct usage usage = {step->kind == STEP_READ ? SEES_BUFFERS : SEES_CONFIG, .takes_list = true,
                          .is_data = true};
    return scalar_read(reader, key, &assignment->argument) &&
           read_formula(reader, value, usage, &assignment->formula);
}

static bool read_assignments(struct reader *reader, struct node *node, void *field)
{
    struct spec_step *step = field;
    if (node->kind != NODE_MAP || !node->count)
        return node_mismatch(node,
                             step->kind == STEP_FILL ? "a map from buffers to fills"
                                                     : "a map from scalars to expressions",
                             reader->error);
    step->assignment_count = node->count;
    step->assignments = arena_alloc(reader->arena, node->count, sizeof *step->assignments);
    for (size_t k = 0; k < node->count; k++) {
        struct spec_assignment *assignment = &step->assignments[k];
        if (!read_assignment(reader, step, node->keys[k], node->items[k], assignment))
            return false;
        assignment->slot = reader->spec->arguments[assignment->argument].slot;
    }
    return true;
}

static bool check_distinct(struct reader *reader, const struct node *node,
                           const struct spec_step *step)
{
    return step->from != step->to ||
           refuse(reader, node, "'%s' needs two different buffers", reader->context.key);
}

#define FIELD(name) .offset = offsetof(struct spec_step, name)
static const struct key COPY_KEYS[] = {
    {"from", buffer_read, FIELD(from), KEY_REQUIRED},
    {"to", buffer_read, FIELD(to), KEY_REQUIRED},
};
static const struct key_table COPY = {"a copy", COPY_KEYS, COUNT_OF(COPY_KEYS), 0};

static bool read_copy(struct reader *reader, struct node *node, void *field)
{
    return keys_read(reader, node, &COPY, field) && check_distinct(reader, node, field);
}

static bool read_swap(struct reader *reader, struct node *node, void *field)
{
    struct spec_step *step = field;
    if (node->kind != NODE_LIST || node->count != 2)
        return refuse(reader, node, "'swap' takes a list of two buffers");
    return buffer_read(reader, node->items[0], &step->from) &&
           buffer_read(reader, node->items[1], &step->to) && check_distinct(reader, node, step);
}

static bool read_wait(struct reader *reader, struct node *node, void *field)
{
    return node_is_text(node, "all") || read_numbers(reader, node, field);
}

static bool read_variable(struct reader *reader, struct node *node, void *field)
{
    struct spec_step *step = field;
    struct spec_assignment *variable = arena_alloc(reader->arena, 1, sizeof *variable);
    variable->argument = SPEC_NONE;
    if (names_kind(reader, node->text) != NAME_LOOP &&
        !scalar_read(reader, node, &variable->argument))
        return false;
    variable->slot = spec_find(reader->spec, node->text);
    for (const struct loop *loop = reader->context.loop; loop; loop = loop->outer)
        if (loop->slot == variable->slot)
            return refuse(reader, node, "'%.80s' is the variable of an outer loop", node->text);
    step->assignments = variable;
    step->assignment_count = 1;
    return true;
}

static bool read_range(struct reader *reader, struct node *node, void *field)
{
    struct spec_step *step = field;
    return read_numbers(reader, node, &step->assignments->formula);
}

static bool read_timed(struct reader *reader, struct node *node, void *field)
{
    if (!read_boolean(reader, node, field))
        return false;
    if (*(bool *)field && reader->context.is_untimed)
        return refuse(reader, node, "a step inside an untimed step cannot be timed");
    reader->context.is_untimed = !*(bool *)field;
    return true;
}

/* keys_read() restores the context once the step is read. */
static bool read_body(struct reader *reader, struct node *node, void *field)
{
    struct spec_step *step = field;
    if (step->kind == STEP_FOR) {
        struct loop loop = {step->assignments->slot, reader->context.loop};
        reader->context.loop = arena_copy(reader->arena, &loop, sizeof loop);
    }
    return steps_read(reader, node, &step->body);
}

static const struct key STEP_KEYS[] = {
    {"timed", read_timed, FIELD(timed)},
    {"launch", read_kernel, FIELD(launch), KEY_SELECTS, FORM(STEP_LAUNCH)},
    {"arguments", argument_list_read, FIELD(launch.arguments), 0, FORM(STEP_LAUNCH)},
    {"block", block_read, FIELD(launch.block), 0, FORM(STEP_LAUNCH)},
    {"threads", extents_read, FIELD(launch.threads), 0, FORM(STEP_LAUNCH)},
    {"grid", extents_read, FIELD(launch.grid), 0, FORM(STEP_LAUNCH)},
    {"fill", read_assignments, WHOLE, KEY_SELECTS, FORM(STEP_FILL)},
    {"copy", read_copy, WHOLE, KEY_SELECTS, FORM(STEP_COPY)},
    {"queue", read_number, FIELD(queue), 0, FORM(STEP_LAUNCH) | FORM(STEP_FILL) | FORM(STEP_COPY)},
    {"swap", read_swap, WHOLE, KEY_SELECTS, FORM(STEP_SWAP)},
    {"set", read_assignments, WHOLE, KEY_SELECTS, FORM(STEP_SET)},
    {"read", read_assignments, WHOLE, KEY_SELECTS, FORM(STEP_READ)},
    {"wait", read_wait, FIELD(queue), KEY_SELECTS, FORM(STEP_WAIT)},
    {"if", read_number, FIELD(condition), KEY_SELECTS, FORM(STEP_IF)},
    {"then", steps_read, FIELD(body), KEY_REQUIRED, FORM(STEP_IF)},
    {"else", steps_read, FIELD(otherwise), 0, FORM(STEP_IF)},
    {"while", read_number, FIELD(condition), KEY_SELECTS, FORM(STEP_WHILE)},
    {"for", read_variable, WHOLE, KEY_SELECTS, FORM(STEP_FOR)},
    {"in", read_range, WHOLE, KEY_REQUIRED, FORM(STEP_FOR)},
    {"do", read_body, WHOLE, KEY_REQUIRED, FORM(STEP_WHILE) | FORM(STEP_FOR)},
};
static const struct key_table STEP = {"a step", STEP_KEYS, COUNT_OF(STEP_KEYS), 0};

static bool add_step(struct reader *reader, struct spec_steps *steps, const struct spec_step *step)
{
    if (++reader->step_count > STEP_LIMIT)
        return refuse(reader, step, "a spec has at most %d steps", STEP_LIMIT);
    ARENA_PUSH(reader->arena, steps->items, steps->count, *step);
    return step->kind != STEP_LAUNCH || finish_launch(reader, step);
}

bool steps_read(struct reader *reader, struct node *node, void *field)
{
    for (size_t k = 0; k < node_item_count(node); k++) {
        struct node *map = node_item(node, k);
        if (!keys_check(reader, map, &STEP))
            return false;
        if (node_get(map, "threads") && node_get(map, "grid"))
            return refuse(reader, node_get(map, "grid"),
                          "a step cannot have both 'threads' and 'grid'");
        struct spec_step step = {map->form, map->place, .timed = !reader->context.is_untimed};
        if (!keys_read(reader, map, &STEP, &step))
            return false;
        if (step.kind == STEP_LAUNCH && reader->spec->kernels[step.launch.kernel].is_call &&
            !call_refuse_launch_keys(reader, map))
            return false;
        /* Either key of the step replaces both of the kernel's. */
        if (node_get(map, "threads"))
            step.launch.grid = (struct formula){0};
        if (node_get(map, "grid"))
            step.launch.threads = (struct formula){0};
        if (!add_step(reader, field, &step))
            return false;
    }
    return true;
}

bool launches_read(struct reader *reader, struct node *node, void *field)
{
    for (size_t k = 0; k < node_item_count(node); k++) {
        struct spec_step step = {STEP_LAUNCH, node_item(node, k)->place, .timed = true};
        if (!read_kernel(reader, node_item(node, k), &step.launch) ||
            !add_step(reader, field, &step))
            return false;
    }
    return true;
}

static void mark_launched(const struct spec_step *step, void *context)
{
    if (step->kind == STEP_LAUNCH)
        ((bool *)context)[step->launch.kernel] = true;
}

static bool add_default_steps(struct reader *reader)
{
    struct spec *spec = reader->spec;
    bool *is_reference = arena_alloc(reader->arena, spec->kernel_count, sizeof *is_reference);
    for (size_t k = 0; k < spec->validator_count; k++)
        spec_steps_visit(&spec->validators[k].steps, mark_launched, is_reference);
    for (size_t k = 0; k < spec->kernel_count; k++) {
        struct spec_step step = {STEP_LAUNCH, spec->kernels[k].place, .timed = true,
                                 .launch = reader->kernel_launches[k]};
        if (!is_reference[k] && !add_step(reader, &spec->steps, &step))
            return false;
    }
    return spec->steps.count || spec->lacks_kernels ||
           refuse(reader, &spec->kernels[0],
                  "every kernel is a reference%s, so none is tuned; say what runs under 'steps'",
                  spec->yardstick_count ? " or a yardstick" : "");
}

static void note_timed_work(const struct spec_step *step, void *context)
{
    *(bool *)context |= step->timed && (step->kind == STEP_LAUNCH || step->kind == STEP_FILL ||
                                        step->kind == STEP_COPY);
}

bool steps_finish(struct reader *reader, const struct node *root)
{
    const struct node *written = node_get(root, "steps");
    if (!written)
        return add_default_steps(reader);
    bool has_timed_work = false;
    spec_steps_visit(&reader->spec->steps, note_timed_work, &has_timed_work);
    return has_timed_work || refuse(reader, written, "no launch, fill or copy is timed");
}
