#include "output/explain/footprint.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "choose/standing.h"

/* NVIDIA's units are the only ones whose capacity is known, so these are NVIDIA's rules. */
enum {
    REGISTER_FILES = 4,      /* in a unit; a subgroup lies in one */
    REGISTER_GRAIN = 8,      /* for a thread */
    SHARED_GRAIN = 128,      /* bytes for a block */
    RESERVED_SHARED = 1024,  /* bytes that the system adds to each block, */
    FIRST_RESERVING_SM = 80, /* from this architecture on */
};

struct walk {
    struct arena *arena;
    const struct launches *launches;
    struct reachable_launches reachable; /* in the order of `launches` */
    struct footprint *footprint;
    bool *is_used; /* for each argument */
    bool lacks_block, lacks_grid, lacks_threads;
};

static bool is_up_to_steps(const struct walk *walk, const struct formula *formula)
{
    const struct spec *spec = walk->launches->binding.spec;
    return binding_share_a_slot(spec, binding_uses(walk->arena, spec, formula),
                                walk->reachable.assigned);
}

/* False if only running the steps gives the value. */
static bool foresee(const struct walk *walk, const struct formula *formula, struct value *value)
{
    struct error when_it_runs;
    return !is_up_to_steps(walk, formula) &&
           formula_eval(formula, walk->launches->binding.slots, walk->arena, value, &when_it_runs);
}

static double volume(const uint64_t extents[3])
{
    return (double)extents[0] * (double)extents[1] * (double)extents[2];
}

static void add_geometry(struct walk *walk, const struct described_launch *launch)
{
    struct footprint *footprint = walk->footprint;
    const struct spec_launch *written = launch->written;
    bool has_block = launch->has_geometry && !is_up_to_steps(walk, &written->block),
         has_grid = has_block && !is_up_to_steps(walk, &written->grid) &&
                    !is_up_to_steps(walk, &written->threads);
    walk->lacks_block |= !has_block || !launch->block[0];
    walk->lacks_grid |= !has_grid || !(written->block.expr || written->grid.expr);
    walk->lacks_threads |= !has_grid || !(written->block.expr || written->threads.expr);
    footprint->block = fmax(footprint->block, volume(launch->block));
    footprint->blocks = fmax(footprint->blocks, volume(launch->grid));
    footprint->fewest_blocks = fmin(footprint->fewest_blocks, volume(launch->grid));
    footprint->threads = fmax(footprint->threads, volume(launch->threads));
    footprint->dynamic_memory = fmax(footprint->dynamic_memory, (double)launch->shared_memory);
}

/* Gives the number of kernels launched. */
static double add_launch(struct walk *walk, const struct spec_launch *written)
{
    const struct spec *spec = walk->launches->binding.spec;
    for (size_t k = 0; k < written->arguments.count; k++) {
        size_t index = written->arguments.items[k];
        const struct spec_argument *argument = &spec->arguments[index];
        walk->is_used[argument->kind == ARGUMENT_TENSOR_MAP ? argument->tensor_map.of : index] =
            true;
    }
    for (size_t k = 0; k < walk->launches->count; k++)
        if (walk->reachable.items[k] == written)
            add_geometry(walk, &walk->launches->items[k]);
    bool is_call = spec->kernels[written->kernel].is_call;
    walk->footprint->has_call |= is_call;
    return !is_call;
}

static double add_steps(struct walk *walk, const struct spec_steps *steps)
{
    double launches = 0;
    for (const struct spec_step *step = steps->items; step < steps->items + steps->count; step++) {
        struct value value;
        if (!step->timed)
            continue;
        if (step->kind == STEP_LAUNCH)
            launches += add_launch(walk, &step->launch);
        else if (step->kind == STEP_FILL || step->kind == STEP_COPY)
            walk->footprint->has_transfer = true;
        else if (step->kind == STEP_IF && foresee(walk, &step->condition, &value))
            launches += add_steps(walk, value_truth(value) ? &step->body : &step->otherwise);
        else if (step->kind == STEP_IF)
            launches += fmin(add_steps(walk, &step->body), add_steps(walk, &step->otherwise));
        else if (step->kind == STEP_FOR && foresee(walk, &step->assignments->formula, &value) &&
                 value_has_items(value))
            launches += (double)value_count(value) * add_steps(walk, &step->body);
        else
            launches += add_steps(walk, &step->body);
    }
    return launches;
}

static void walk_steps(struct arena *arena, const struct launches *launches,
                       struct footprint *footprint)
{
    const struct binding *binding = &launches->binding;
    const struct spec *spec = binding->spec;
    struct walk walk = {arena, launches, builds_find_launches(arena, binding, &spec->steps),
                        footprint,
                        .is_used = arena_alloc(arena, spec->argument_count, sizeof(bool))};
    footprint->launches = add_steps(&walk, &spec->steps);
    if (walk.lacks_block)
        footprint->block = NAN;
    if (walk.lacks_grid)
        footprint->blocks = footprint->fewest_blocks = NAN;
    if (walk.lacks_threads)
        footprint->threads = NAN;
    footprint->buffer_bytes = 0;
    for (size_t k = 0; k < spec->argument_count; k++)
        if (walk.is_used[k] && spec->arguments[k].kind == ARGUMENT_BUFFER &&
            spec->arguments[k].memory != MEMORY_HOST)
            footprint->buffer_bytes += (double)binding->arguments[k].size;
    bool *is_seen = arena_alloc(arena, spec->kernel_count, sizeof *is_seen);
    for (size_t k = 0; k < launches->count; k++) {
        size_t kernel = launches->items[k].written->kernel;
        footprint->kernel_count += !is_seen[kernel];
        is_seen[kernel] = true;
    }
}

static double round_up(double number, double grain)
{
    return ceil(number / grain) * grain;
}

static void find_occupancy(const struct device_info *device, struct footprint *footprint)
{
    struct unit_capacity unit = device->unit;
    if (!unit.threads || !device->subgroup_size || footprint->kernel_count != 1 ||
        !(footprint->block > 0))
        return;
    bool reserves = strncmp(device->arch, "sm_", 3) == 0 &&
                    strtol(device->arch + 3, NULL, 10) >= FIRST_RESERVING_SM;
    double lanes = device->subgroup_size, threads = round_up(footprint->block, lanes);
    double registers = lanes * round_up(footprint->registers, REGISTER_GRAIN);
    double shared =
        round_up(footprint->shared_memory + (reserves ? RESERVED_SHARED : 0), SHARED_GRAIN);
    double room[] = {
        [SCARCE_THREADS] = unit.threads / threads,
        [SCARCE_BLOCKS] = unit.blocks,
        [SCARCE_REGISTERS] =
            floor(unit.registers / registers / REGISTER_FILES) * REGISTER_FILES * lanes / threads,
        [SCARCE_SHARED_MEMORY] = unit.shared_memory / shared,
    };
    /* It has run, so room for less than a block means that a capacity is unknown. */
    for (enum scarce k = 0; k < COUNT_OF(room); k++)
        if (room[k] >= 1 && floor(room[k]) < floor(room[footprint->scarce]))
            footprint->scarce = k;
    footprint->blocks_per_unit = floor(room[footprint->scarce]);
    footprint->possible_occupancy = footprint->blocks_per_unit * threads / unit.threads;
    footprint->occupancy =
        fmin(footprint->blocks_per_unit, ceil(footprint->blocks / device->compute_units)) *
        threads / unit.threads;
}

static double observed(const struct measurement *row, enum observation observation)
{
    const json_t *number = json_object_get(row->observed, observation_name(observation));
    return json_is_number(number) ? json_number_value(number) : NAN;
}

bool footprint_find(const struct result *result, const struct measurement *row,
                    struct footprint *footprint, struct error *error)
{
    *footprint = (struct footprint){.registers = observed(row, OBSERVED_REGISTERS),
                                    .shared_memory = observed(row, OBSERVED_SHARED_MEMORY),
                                    .spills = observed(row, OBSERVED_SPILLS),
                                    .launches = NAN,
                                    .buffer_bytes = NAN,
                                    .block = NAN,
                                    .blocks = NAN,
                                    .threads = NAN,
                                    .fewest_blocks = NAN,
                                    .blocks_per_unit = NAN,
                                    .possible_occupancy = NAN,
                                    .occupancy = NAN};
    if (!result->problem || !result->device || result->problem->spec->lacks_kernels)
        return true;
    struct arena arena = {0};
    struct launches launches;
    struct measurement adapted = {.config = standing_adapt(result->standing, row->config),
                                  .observed = row->observed};
    bool ok = launches_describe_row(&arena, result->problem, result->device, NULL, &adapted,
                                    &launches, error);
    if (ok) {
        walk_steps(&arena, &launches, footprint);
        if (isnan(footprint->shared_memory) && footprint->dynamic_memory > 0)
            footprint->shared_memory = footprint->dynamic_memory;
        find_occupancy(result->device, footprint);
    }
    config_release(adapted.config);
    arena_release(&arena);
    return ok;
}

double result_compute_units(const struct result *result)
{
    const struct device_info *device = result->device;
    if (!device || !device->compute_units)
        return NAN;
    bool takes_blocks = device->is_cpu || device->unit.threads ||
                        strstr(device->vendor, "NVIDIA") || strstr(device->vendor, "AMD") ||
                        strstr(device->vendor, "Advanced Micro");
    return takes_blocks ? (double)device->compute_units : NAN;
}
