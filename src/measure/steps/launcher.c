/* A launch step: its kernel, arguments, symbols and geometry. */
#include <sys/param.h>

#include "measure/plan/geometry.h"
#include "measure/plan/launch_choices.h"
#include "measure/steps/images.h"

static bool count_of(struct run *run, const struct formula *formula, const struct value *slots,
                     const char *key, int64_t *count, struct error *error)
{
    *count = 0;
    if (formula->expr && !formula_int(formula, slots, &run->scratch, count, error))
        return false;
    return (*count >= 0 && *count <= INT32_MAX) ||
           place_error(formula->place, error, "%s must be from 0 to 2^31 - 1", key);
}

static bool find_choices(const struct run *run, size_t kernel, struct launch_choices *choices,
                         struct error *error)
{
    const struct module *module = run->modules[run->routine->kernels[kernel].build];
    return launch_choices_read(device_cache_choices(run->cache, module), choices, error);
}

static struct kernel *find_kernel(struct run *run, size_t index, const struct value *slots,
                                  struct error *error)
{
    const struct spec_kernel *written = &run->routine->binding.spec->kernels[index];
    const struct built_kernel *built = &run->routine->kernels[index];
    struct specialization *constants =
        arena_alloc(&run->scratch, written->specialization_count, sizeof *constants);
    for (size_t k = 0; k < written->specialization_count; k++) {
        constants[k].id = written->specialization[k].id;
        if (!formula_eval(&written->specialization[k].formula, slots, &run->scratch,
                          &constants[k].value, error))
            return NULL;
    }
    int64_t subgroup_size;
    struct launch_choices choices;
    if (!count_of(run, &written->subgroup_size, slots, "subgroup_size", &subgroup_size, error) ||
        !find_choices(run, index, &choices, error))
        return NULL;
    struct kernel_variant variant = {constants, written->specialization_count,
                                     (unsigned)subgroup_size};
    return run->cache->backend->find_kernel(run->cache->device, run->modules[built->build],
                                            choices.entry ? choices.entry : built->entry, &variant,
                                            error);
}

bool launcher_prepare(struct device_cache *cache, const struct routine *routine,
                      struct module *const *modules, struct error *error)
{
    struct run run = {.cache = cache, .routine = routine, .modules = modules};
    bool ok = true;
    /* A kernel whose constants come from a loop can only be made ready in that loop. */
    for (size_t k = 0; ok && k < routine->binding.spec->kernel_count; k++)
        ok = routine->kernels[k].build == SPEC_NONE ||
             find_kernel(&run, k, routine->binding.slots, error) || error->kind == ERROR_INPUT;
    arena_release(&run.scratch);
    return ok;
}

/* For what a launch points to. */
static struct arena *launch_arena(struct run *run)
{
    return run->recording && !run->recording->incomplete ? &run->recording->arena : &run->scratch;
}

static bool scalar_bytes(struct run *run, size_t index, const void **bytes, struct error *error)
{
    const struct spec_argument *written = &run->routine->binding.spec->arguments[index];
    if (run->scalars && (*bytes = run->scalars[index]))
        return true;
    struct formula present = written->value;
    if (written->slot != SPEC_NONE)
        present.expr = expr_constant(&run->scratch, run->slots[written->slot]);
    struct value value;
    return binding_scalar(launch_arena(run), &run->routine->binding, index, &present, run->slots,
                          bytes, &value, error);
}

static bool describe_argument(struct run *run, size_t index, struct launch_argument *argument,
                              struct error *error)
{
    const struct binding *binding = &run->routine->binding;
    const struct spec_argument *written = &binding->spec->arguments[index];
    const struct bound_argument *bound = &binding->arguments[index];
    *argument = (struct launch_argument){
        .name = written->name, .type = &bound->type, .is_reinterpreted = written->reinterpret};
    switch (written->kind) {
    case ARGUMENT_BUFFER:
        argument->kind = written->is_image ? LAUNCH_IMAGE : LAUNCH_BUFFER;
        argument->view = run->views[index].size ? run->views[index] : (struct view){0};
        argument->memory = written->memory;
        argument->extents = bound->extents;
        argument->rank = bound->rank;
        argument->image = written->is_image ? &bound->image : NULL;
        argument->is_output = written->access >= ACCESS_WRITE;
        return true;
    case ARGUMENT_SAMPLER:
        argument->kind = LAUNCH_SAMPLER;
        argument->type = NULL;
        argument->sampler = &written->sampler;
        return true;
    case ARGUMENT_LOCAL:
        argument->kind = LAUNCH_LOCAL;
        argument->size = bound->size;
        return true;
    case ARGUMENT_SCALAR:
        argument->kind = LAUNCH_SCALAR;
        argument->size = bound->type.size;
        return scalar_bytes(run, index, &argument->bytes, error);
    default: {
        struct tensor_map *map = arena_alloc(launch_arena(run), 1, sizeof *map);
        argument->kind = LAUNCH_TENSOR_MAP;
        argument->type = NULL;
        argument->view = run->views[written->tensor_map.of];
        argument->tensor_map = map;
        return geometry_tensor_map(&run->scratch, binding, index, run->slots, map, error);
    }
    }
}

static bool is_passed(const struct spec_launch *launch, size_t argument)
{
    for (size_t k = 0; k < launch->arguments.count; k++)
        if (launch->arguments.items[k] == argument)
            return true;
    return false;
}

static bool send_to_symbol(struct run *run, size_t index, struct view symbol, unsigned queue,
                           struct error *error)
{
    const struct device_cache *cache = run->cache;
    struct launch_argument argument;
    if (!describe_argument(run, index, &argument, error))
        return false;
    size_t size = argument.kind == LAUNCH_BUFFER ? argument.view.size : argument.size;
    if (size > symbol.size)
        return error_set(error, ERROR_REFUSED,
                         "argument '%s' has %zu bytes, but its symbol only %zu", argument.name,
                         size, symbol.size);
    symbol.size = size;
    if (argument.kind != LAUNCH_BUFFER)
        return run_wait_idle(run, error) &&
               cache->backend->upload(cache->device, symbol, argument.bytes, error);
    struct device_command copy = {COMMAND_COPY, queue, .from = argument.view, .to = symbol};
    return run_command(run, &copy, false, error);
}

/*
 * Each program has its own copy of a variable, so the argument's buffer is the one that counts:
 * it is copied in before a launch, and back after, both outside the timed span.
 */
static bool exchange_symbols(struct run *run, const struct spec_launch *launch, unsigned queue,
                             bool returning, struct error *error)
{
    const struct device_cache *cache = run->cache;
    const struct spec *spec = run->routine->binding.spec;
    struct module *module = run->modules[run->routine->kernels[launch->kernel].build];
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        const struct spec_argument *written = &spec->arguments[k];
        struct view symbol, buffer = run->views[k];
        if (!written->symbol ||
            !cache->backend->find_symbol(cache->device, module, written->symbol, &symbol))
            continue;
        if (!returning) {
            if (!send_to_symbol(run, k, symbol, queue, error))
                return false;
        } else if (written->kind == ARGUMENT_BUFFER && written->memory != MEMORY_CONSTANT &&
                   !is_passed(launch, k)) {
            symbol.size = buffer.size;
            struct device_command copy = {COMMAND_COPY, queue, .from = symbol, .to = buffer};
            if (!run_command(run, &copy, false, error))
                return false;
        }
    }
    return true;
}

/* After the launch, since a shader's resources may depend on its block. */
static void note_resources(int64_t *most, const struct kernel *kernel, int64_t dynamic)
{
    most[OBSERVED_REGISTERS] = MAX(most[OBSERVED_REGISTERS], kernel->registers);
    most[OBSERVED_SPILLS] = MAX(most[OBSERVED_SPILLS], kernel->spills);
    if (kernel->shared_memory >= 0)
        most[OBSERVED_SHARED_MEMORY] =
            MAX(most[OBSERVED_SHARED_MEMORY], kernel->shared_memory + dynamic);
}

bool launcher_launch(struct run *run, const struct spec_step *step, unsigned queue,
                     struct error *error)
{
    const struct device_cache *cache = run->cache;
    const struct plan *plan = run->routine->binding.plan;
    const struct spec_launch *written = &step->launch;
    struct launch_argument *arguments =
        arena_alloc(launch_arena(run), written->arguments.count, sizeof *arguments);
    struct launch launch = {.arguments = arguments,
                            .argument_count = written->arguments.count,
                            .folder = plan->spec->folder};
    int64_t dynamic;
    struct launch_choices choices;
    if (!find_choices(run, written->kernel, &choices, error) ||
        !(launch.kernel = find_kernel(run, written->kernel, run->slots, error)) ||
        !count_of(run, &plan->spec->kernels[written->kernel].shared_memory, run->slots,
                  "shared_memory", &dynamic, error))
        return false;
    written = launch_choices_apply(&run->scratch, &choices, written);
    dynamic = choices.shared_memory >= 0 ? choices.shared_memory : dynamic;
    launch.shared_memory = (uint64_t)dynamic;
    for (size_t k = 0; k < launch.argument_count; k++) {
        if (!describe_argument(run, written->arguments.items[k], &arguments[k], error))
            return false;
        dynamic += arguments[k].kind == LAUNCH_LOCAL ? (int64_t)arguments[k].size : 0;
    }
    uint64_t threads =
        written->block.expr
            ? 0
            : cache->backend->best_block(cache->device, launch.kernel, (uint64_t)dynamic);
    if (!geometry_resolve(&run->scratch, &run->routine->binding, written, run->slots, threads,
                          &launch, error))
        return false;
    if (!launch.grid[0] || !launch.grid[1] || !launch.grid[2])
        return true;
    if (!images_join_samplers(launch_arena(run), arguments, launch.argument_count, error) ||
        !launch_check(&plan->device, &launch, error) ||
        !exchange_symbols(run, written, queue, false, error) ||
        !run_command(run, &(struct device_command){COMMAND_LAUNCH, queue, .launch = launch},
                     step->timed, error))
        return false;
    note_resources(run->resources, launch.kernel, dynamic);
    return images_follow_launch(run, &launch, queue, error) &&
           exchange_symbols(run, written, queue, true, error);
}
