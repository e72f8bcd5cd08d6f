#include "measure/steps/steps.h"

#include <stdlib.h>
#include <string.h>

#include "measure/plan/trial_inputs.h"
#include "measure/steps/contents.h"
#include "measure/steps/images.h"

enum { SPAN_LIMIT = 128, PAGE_BYTES = 1024 };

static bool end_span(struct run *run, unsigned queue, struct error *error)
{
    if (!run->queues[queue].timing)
        return true;
    run->queues[queue].timing = false;
    run->span_count++;
    return run->cache->backend->end_span(run->cache->device, queue, error);
}

static bool end_all_spans(struct run *run, struct error *error)
{
    for (unsigned queue = 0; queue < QUEUE_COUNT; queue++)
        if (!end_span(run, queue, error))
            return false;
    return true;
}

static int by_start(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Time during which several queues were at work counts once. */
static double time_covered(const struct span *spans, size_t count)
{
    struct span *sorted = xmemdup(spans, count * sizeof *spans);
    qsort(sorted, count, sizeof *sorted, by_start);
    double total = 0, reached = count ? sorted[0].start : 0;
    for (size_t k = 0; k < count; k++)
        if (sorted[k].end > reached) {
            total += sorted[k].end - (sorted[k].start > reached ? sorted[k].start : reached);
            reached = sorted[k].end;
        }
    free(sorted);
    return total;
}

bool run_wait_idle(struct run *run, struct error *error)
{
    const struct span *spans;
    size_t count;
    if (run->recording)
        run->recording->incomplete = true;
    if (!end_all_spans(run, error) ||
        !run->cache->backend->finish(run->cache->device, &spans, &count, error))
        return false;
    run->time_ms += time_covered(spans, count);
    run->span_count = 0;
    return true;
}

static bool submit(struct run *run, const struct device_command *command, struct error *error)
{
    if (run->recording)
        command_list_add(run->recording, command);
    return command_submit(run->cache->backend, run->cache->device, command, error);
}

static bool make_wait(struct run *run, unsigned queue, unsigned awaited, struct error *error)
{
    return submit(run, &(struct device_command){COMMAND_WAIT, queue, .awaited = awaited}, error);
}

/* Has queue 0 wait for another. */
static bool join(struct run *run, unsigned queue, struct error *error)
{
    if (queue == 0 || !run->queues[queue].used)
        return true;
    run->queues[queue].used = false;
    run->default_commands++;
    return end_span(run, 0, error) && end_span(run, queue, error) &&
           make_wait(run, 0, queue, error);
}

/* The hook works on queue 0, and must come between the launch and what its queue had before. */
static bool call_before_launch(struct run *run, const struct device_command *command,
                               struct error *error)
{
    run->default_commands++;
    return join(run, command->queue, error) &&
           run->before_launch(run->context, &command->launch, error);
}

bool run_command(struct run *run, const struct device_command *command, bool timed,
                 struct error *error)
{
    unsigned queue = command->queue;
    struct queue_state *state = &run->queues[queue];
    if (run->recording)
        run->recording->has_untimed |= !timed;
    timed &= !run->recording && !run->before_launch;
    if (run->span_count >= SPAN_LIMIT && !run_wait_idle(run, error))
        return false;
    if (command->kind == COMMAND_LAUNCH && run->before_launch &&
        !call_before_launch(run, command, error))
        return false;
    bool behind = queue != 0 && state->follows != run->default_commands;
    /* A back end may run all queues as one, so any open span would include untimed work. */
    if ((!timed && !end_all_spans(run, error)) ||
        (behind && !(end_span(run, queue, error) && make_wait(run, queue, 0, error))))
        return false;
    run->default_commands += queue == 0;
    state->follows = run->default_commands;
    state->used = true;
    bool opens_span = timed && !state->timing;
    state->timing |= timed;
    return (!opens_span || run->cache->backend->begin_span(run->cache->device, queue, error)) &&
           submit(run, command, error);
}

static bool run_copy(struct run *run, unsigned queue, struct view from, struct view to, bool timed,
                     struct error *error)
{
    return !from.size ||
           run_command(run, &(struct device_command){COMMAND_COPY, queue, .from = from, .to = to},
                       timed, error);
}

static bool join_all(struct run *run, struct error *error)
{
    for (unsigned queue = 1; queue < QUEUE_COUNT; queue++)
        if (!join(run, queue, error))
            return false;
    return true;
}

static bool queue_number(struct value value, struct place place, unsigned *queue,
                         struct error *error)
{
    int64_t number;
    if (!value_as_int(value, &number) || number < 0 || number >= QUEUE_COUNT)
        return place_error(place, error, "a queue is a number from 0 to %d", QUEUE_COUNT - 1);
    *queue = (unsigned)number;
    return true;
}

static bool wait_step(struct run *run, const struct spec_step *step, struct value chosen,
                      struct error *error)
{
    const struct value *items = chosen.kind == VALUE_LIST ? chosen.list->items : &chosen;
    size_t count = chosen.kind == VALUE_LIST ? chosen.list->count : 1;
    if (!step->queue.expr)
        return join_all(run, error);
    for (size_t k = 0; k < count; k++) {
        unsigned queue;
        if (!queue_number(items[k], step->queue.place, &queue, error) || !join(run, queue, error))
            return false;
    }
    return true;
}

static bool copy_or_swap(struct run *run, const struct spec_step *step, unsigned queue,
                         struct error *error)
{
    const struct binding *binding = &run->routine->binding;
    const struct spec_argument *named = binding->spec->arguments;
    struct view *views = run->views, from = views[step->from], to = views[step->to];
    if (step->kind == STEP_SWAP) {
        if (binding->arguments[step->from].type.size != binding->arguments[step->to].type.size ||
            named[step->from].memory != named[step->to].memory)
            return place_error(step->place, error, "'%s' and '%s' differ in type or in memory",
                               named[step->from].name, named[step->to].name);
        struct hash images[2] = {0};
        binding_hash_image(&images[0], &binding->arguments[step->from]);
        binding_hash_image(&images[1], &binding->arguments[step->to]);
        if (!hash_equal(images[0], images[1]))
            return place_error(step->place, error,
                               "'%s' and '%s' must be images of one type and size, or both buffers",
                               named[step->from].name, named[step->to].name);
        views[step->from] = to;
        views[step->to] = from;
        return true;
    }
    if (from.size > to.size)
        return place_error(step->place, error,
                           "the %zu bytes of '%s' do not fit in the %zu of '%s'", from.size,
                           named[step->from].name, to.size, named[step->to].name);
    to.size = from.size;
    return from.buffer == to.buffer || (run_copy(run, queue, from, to, step->timed, error) &&
                                        images_follow_buffer(run, step->to, queue, error));
}

static bool names_a_buffer(const struct spec *spec, const bool *used)
{
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (spec->arguments[k].kind == ARGUMENT_BUFFER && used[spec->arguments[k].slot])
            return true;
    return false;
}

/* Whether the fill is one 32-bit word repeated, which the device can write by itself. */
static bool fill_word(struct run *run, const struct spec_assignment *assignment, const bool *used,
                      uint32_t *word)
{
    const struct binding *binding = &run->routine->binding;
    const struct type *type = &binding->arguments[assignment->argument].type;
    struct value value;
    struct error reported_later;
    if (assignment->fill.kind != FILL_EXPRESSION || used[binding->spec->index_slot] ||
        run->views[assignment->argument].size % 4 ||
        !formula_eval(&assignment->fill.formula, run->slots, &run->scratch, &value,
                      &reported_later))
        return false;
    char *elements = arena_alloc(&run->scratch, 4, type->size);
    for (size_t k = 0; k < 4; k++)
        if (!type_store(type, value, elements + k * type->size, &reported_later))
            return false;
    memcpy(word, elements, sizeof *word);
    return memcmp(elements, elements + 4, 4 * type->size - 4) == 0;
}

/* Any other fill is made on the host, and what is timed is its copy within the device. */
static struct cached_buffer *stage_fill(struct run *run, const struct spec_assignment *assignment,
                                        bool reads_buffers, struct error *error)
{
    const struct binding *binding = &run->routine->binding;
    const struct bound_argument *bound = &binding->arguments[assignment->argument];
    struct hash key = bound->contents;
    hash_add_number(&key, (uintptr_t)assignment);
    trial_inputs_hash(&key, binding, assignment->argument, &assignment->fill);
    if (!reads_buffers)
        binding_hash_inputs(&key, binding, &assignment->fill.formula, run->slots);
    struct cached_buffer *cached = device_cache_find(run->cache, key);
    if (cached && cached->ready && !reads_buffers)
        return cached;
    struct contents present = {binding, run->cache, .views = run->views};
    struct array array = {0};
    bool ok =
        run_wait_idle(run, error) &&
        (cached = device_cache_buffer(run->cache, key, bound->size, MEMORY_DEVICE, error)) &&
        contents_fill(&present, assignment->argument, &assignment->fill, run->slots, &array,
                      error) &&
        run->cache->backend->upload(run->cache->device, cached_view(cached), array.bytes, error);
    if (ok)
        cached->ready = true;
    array_release(&array);
    contents_release(&present);
    return ok ? cached : NULL;
}

static bool fill_buffer(struct run *run, const struct spec_assignment *assignment, unsigned queue,
                        bool timed, struct error *error)
{
    const struct spec *spec = run->routine->binding.spec;
    struct view to = run->views[assignment->argument];
    const bool *used = binding_uses(&run->scratch, spec, &assignment->fill.formula);
    bool reads_buffers = names_a_buffer(spec, used);
    uint32_t word;
    if (!to.size)
        return true;
    if (!reads_buffers && fill_word(run, assignment, used, &word))
        return run_command(run,
                           &(struct device_command){COMMAND_FILL, queue, .to = to, .word = word},
                           timed, error);
    struct cached_buffer *staged = stage_fill(run, assignment, reads_buffers, error);
    if (!staged)
        return false;
    struct view from = cached_view(staged);
    from.size = to.size = from.size < to.size ? from.size : to.size;
    return run_copy(run, queue, from, to, timed, error);
}

/* A buffer as a `read` step sees it: a page at a time comes from the device. */
struct paged_buffer {
    struct value_array as_value;
    struct device_cache *cache;
    const struct type *type;
    struct view view;
    size_t page_elements;
    size_t page; /* the one in `bytes`, plus 1 */
    char *bytes;
    struct error *error;
    bool *failed;
};

static struct value read_paged(const struct value_array *as_value, size_t index,
                               struct arena *scratch)
{
    struct paged_buffer *paged = (struct paged_buffer *)as_value;
    size_t page_items = paged->page_elements * type_items_per_element(paged->type);
    size_t page = index / page_items, page_size = paged->page_elements * paged->type->size;
    if (paged->page != page + 1 && !*paged->failed) {
        struct view part = paged->view;
        part.offset += page * page_size;
        part.size -= page * page_size;
        part.size = part.size < page_size ? part.size : page_size;
        *paged->failed = !paged->cache->backend->download(paged->cache->device, part, paged->bytes,
                                                          paged->error);
        paged->page = page + 1;
    }
    return type_load_item(paged->type, paged->bytes, index % page_items, scratch);
}

static void bind_paged_buffers(struct run *run, struct value *slots, bool *failed,
                               struct error *error)
{
    const struct binding *binding = &run->routine->binding;
    const struct spec *spec = binding->spec;
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        if (spec->arguments[k].kind != ARGUMENT_BUFFER)
            continue;
        const struct type *type = &binding->arguments[k].type;
        struct view view = run->views[k];
        struct paged_buffer *paged = arena_alloc(&run->scratch, 1, sizeof *paged);
        /* Structs with arrays may be large. */
        size_t page_elements = PAGE_BYTES / type->size + 1;
        *paged = (struct paged_buffer){
            .as_value = {view.size / type->size * type_items_per_element(type), read_paged},
            .cache = run->cache,
            .type = type,
            .view = view,
            .page_elements = page_elements,
            .bytes = arena_alloc(&run->scratch, page_elements, type->size),
            .error = error,
            .failed = failed,
        };
        slots[spec->arguments[k].slot] = (struct value){VALUE_ARRAY, .array = &paged->as_value};
    }
}

static bool assign(struct run *run, const struct spec_assignment *assignment,
                   const struct formula *formula, const struct value *slots, struct error *error)
{
    struct value value;
    const void *bytes;
    if (assignment->argument == SPEC_NONE
            ? !formula_eval(formula, slots, &run->scratch, &value, error)
            : !binding_scalar(&run->scratch, &run->routine->binding, assignment->argument, formula,
                              slots, &bytes, &value, error))
        return false;
    run->slots[assignment->slot] = value_copy(&run->lasting, value);
    return true;
}

/* All of a step's formulas see the values from before it, as the keys of a map have no order. */
static bool set_or_read(struct run *run, const struct spec_step *step, struct error *error)
{
    size_t slot_count = run->routine->binding.spec->scope.count;
    struct value *before = arena_copy(&run->scratch, run->slots, slot_count * sizeof *before);
    bool failed = false, ok = true;
    struct error device_error;
    if (step->kind == STEP_READ) {
        if (!run_wait_idle(run, error))
            return false;
        bind_paged_buffers(run, before, &failed, &device_error);
    }
    for (size_t k = 0; ok && k < step->assignment_count; k++)
        ok = assign(run, &step->assignments[k], &step->assignments[k].formula, before, error);
    if (failed)
        *error = device_error;
    return ok && !failed;
}

static bool run_all(struct run *run, const struct spec_steps *steps, struct error *error);

static bool for_step(struct run *run, const struct spec_step *step, struct error *error)
{
    const struct spec_assignment *variable = step->assignments;
    struct arena own = {0};
    struct value list, outer = run->slots[variable->slot];
    bool ok = formula_eval(&variable->formula, run->slots, &own, &list, error) &&
              (list.kind == VALUE_LIST ||
               place_error(variable->formula.place, error, "'in' needs a list, not %s",
                           value_kind_name(list)));
    for (size_t k = 0; ok && k < list.list->count; k++) {
        struct formula item = variable->formula;
        arena_reset(&run->scratch);
        item.expr = expr_constant(&run->scratch, list.list->items[k]);
        ok = assign(run, variable, &item, run->slots, error) && run_all(run, &step->body, error);
    }
    if (variable->argument == SPEC_NONE)
        run->slots[variable->slot] = outer;
    arena_release(&own);
    return ok;
}

static bool conditional_step(struct run *run, const struct spec_step *step, struct error *error)
{
    bool holds;
    do {
        arena_reset(&run->scratch);
        if (!formula_truth(&step->condition, run->slots, &run->scratch, &holds, error) ||
            !run_all(run, holds ? &step->body : &step->otherwise, error))
            return false;
    } while (holds && step->kind == STEP_WHILE);
    return true;
}

static bool run_step(struct run *run, const struct spec_step *step, struct error *error)
{
    arena_reset(&run->scratch);
    struct value chosen = value_int(0);
    unsigned queue = 0;
    if (step->queue.expr && !formula_eval(&step->queue, run->slots, &run->scratch, &chosen, error))
        return false;
    if (step->kind != STEP_WAIT && !queue_number(chosen, step->queue.place, &queue, error))
        return false;
    switch (step->kind) {
    case STEP_LAUNCH:
        return launcher_launch(run, step, queue, error);
    case STEP_FILL:
        for (size_t k = 0; k < step->assignment_count; k++)
            if (!fill_buffer(run, &step->assignments[k], queue, step->timed, error) ||
                !images_follow_buffer(run, step->assignments[k].argument, queue, error))
                return false;
        return true;
    case STEP_COPY:
    case STEP_SWAP:
        return copy_or_swap(run, step, queue, error);
    case STEP_SET:
    case STEP_READ:
        return set_or_read(run, step, error);
    case STEP_WAIT:
        return wait_step(run, step, chosen, error);
    case STEP_FOR:
        return for_step(run, step, error);
    default:
        return conditional_step(run, step, error);
    }
}

static bool run_all(struct run *run, const struct spec_steps *steps, struct error *error)
{
    for (size_t k = 0; k < steps->count; k++)
        if (!run_step(run, &steps->items[k], error))
            return false;
    return true;
}

static bool run_with_repeats(struct run *run, struct error *error)
{
    const struct binding *binding = &run->routine->binding;
    size_t views_size = binding->spec->argument_count * sizeof *run->views;
    const struct view *first =
        run->repeats ? arena_copy(&run->lasting, run->views, views_size) : NULL;
    for (unsigned done = 0;; done++) {
        run->slots = arena_copy(&run->lasting, binding->slots,
                                binding->spec->scope.count * sizeof *run->slots);
        if (!run_all(run, run->routine->steps, error))
            return false;
        if (!first || done == run->repeats)
            return true;
        memcpy(run->views, first, views_size);
        if (!join_all(run, error))
            return false;
    }
}

bool steps_run(struct run *run, struct error *error)
{
    memset(run->resources, -1, sizeof run->resources);
    run->default_commands = 1; /* what came before, which other queues must wait for */
    bool ok = run_with_repeats(run, error) &&
              (run->recording ? join_all(run, error) : run_wait_idle(run, error));
    struct error later;
    if (!ok && error->kind != ERROR_FAULT && !device_cache_wait_idle(run->cache, &later))
        *error = later;
    arena_release(&run->scratch);
    arena_release(&run->lasting);
    return ok;
}

struct search_for_waits {
    const struct spec *spec;
    struct arena arena;
    bool found;
};

static void look_for_wait(const struct spec_step *step, void *context)
{
    struct search_for_waits *search = context;
    search->found |= step->kind == STEP_READ;
    for (size_t k = 0; step->kind == STEP_FILL && k < step->assignment_count; k++)
        search->found |=
            names_a_buffer(search->spec, binding_uses(&search->arena, search->spec,
                                                      &step->assignments[k].fill.formula));
}

bool steps_may_wait(const struct spec *spec)
{
    struct search_for_waits search = {.spec = spec};
    spec_steps_visit(&spec->steps, look_for_wait, &search);
    arena_release(&search.arena);
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        search.found |= spec->arguments[k].symbol && spec->arguments[k].kind == ARGUMENT_SCALAR;
    return search.found;
}
