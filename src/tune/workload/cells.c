/* What is known of each configuration at each size. */
#include <stdlib.h>
#include <string.h>

#include "choose/fallback.h"
#include "store/drift_factor.h"
#include "store/encode.h"
#include "tune/workload/state.h"

bool candidates_have(const struct candidates *list, const struct candidate *candidate)
{
    for (size_t k = 0; k < list->count; k++)
        if (list->items[k] == candidate)
            return true;
    return false;
}

void candidates_add(struct candidates *list, struct candidate *candidate)
{
    if (!candidates_have(list, candidate))
        ARRAY_PUSH(list->items, list->count, candidate);
}

struct candidate *candidate_find(struct workload *workload, const struct config *config)
{
    struct candidates *all = &workload->candidates;
    struct hash key = encode_config_key(config);
    size_t index;
    if (table_get(&workload->candidate_indices, key, &index))
        return all->items[index];
    struct candidate *candidate = arena_alloc(&workload->arena, 1, sizeof *candidate);
    candidate->config = config_keep(config);
    table_put(&workload->candidate_indices, key, all->count);
    ARRAY_PUSH(all->items, all->count, candidate);
    return candidate;
}

/* The space is not asked first, as a shard's holds other configurations at each size. */
static void judge(struct cell *cell)
{
    const struct engine_options *options = &cell->size->search.options;
    const struct problem *problem = cell->size->allowed.problem;
    const struct config *config = cell->candidate->config;
    struct arena arena = {0};
    cell->is_allowed = space_from_config(options->space, config,
                                         arena_alloc(&arena, 1, space_point_size(options->space)));
    cell->candidate->is_in_space |= cell->is_allowed;
    if (problem) {
        const struct value *slots = allowed_bind(&arena, problem, config);
        struct launches launches;
        cell->is_allowed = fallback_fits(&arena, problem, NULL, config, cell->size->allowed,
                                         options->revision.device_info, &launches);
        for (size_t k = 0; cell->is_allowed && k < problem->spec->parameter_count; k++)
            cell->is_allowed = allowed_offers(cell->size->allowed, k, slots);
    }
    arena_release(&arena);
}

struct cell *cell_find(struct workload *workload, struct candidate *candidate, struct size *size)
{
    const void *pair[] = {candidate, size};
    struct hash key = hash_of(pair, sizeof pair);
    size_t index;
    if (table_get(&workload->cell_indices, key, &index))
        return workload->cells.items[index];
    struct cell *cell = arena_alloc(&workload->arena, 1, sizeof *cell);
    *cell = (struct cell){size, candidate, .cost = INFINITY};
    judge(cell);
    table_put(&workload->cell_indices, key, workload->cells.count);
    ARRAY_PUSH(workload->cells.items, workload->cells.count, cell);
    return cell;
}

struct cell *cell_in_panel(struct workload *workload, struct candidate *candidate, size_t place)
{
    if (!candidate->in_panel)
        candidate->in_panel = arena_alloc(&workload->arena, MOST_IN_PANEL, sizeof(struct cell *));
    struct cell **cell = &candidate->in_panel[place];
    return *cell ? *cell : (*cell = cell_find(workload, candidate, workload->panel.sizes[place]));
}

static void find_best(struct size *size, struct cell *changed)
{
    bool was_best = changed == size->best;
    if (was_best)
        size->best = NULL;
    for (size_t k = 0; k < (was_best ? size->cells.count : 1); k++) {
        struct cell *cell = was_best ? size->cells.items[k] : changed;
        if (may_ship(cell->candidate) && cell->cost < (size->best ? size->best->cost : INFINITY))
            size->best = cell;
    }
    size->best_cost = size->best ? size->best->outcome.cost : NAN;
}

void candidate_reject(struct candidate *candidate)
{
    candidate->has_failed = true;
    for (size_t k = 0; k < candidate->cells.count; k++)
        find_best(candidate->cells.items[k]->size, candidate->cells.items[k]);
}

void cells_add_row(struct workload *workload, struct size *size, const struct measurement *row)
{
    struct candidate *candidate = candidate_find(workload, row->config);
    struct cell *cell = cell_find(workload, candidate, size);
    bool maximize = size->search.options.objective.maximize, has_passed = row->status == STATUS_OK;
    if (cell->state != CELL_MEASURED) {
        ARRAY_PUSH(candidate->cells.items, candidate->cells.count, cell);
        ARRAY_PUSH(size->cells.items, size->cells.count, cell);
        workload->evaluations += candidate->is_in_space;
        size->regressions += !has_passed && candidate->has_passed;
    }
    cell->state = CELL_MEASURED;
    /* A row of an earlier run comes without its drift factor, which its objective includes. */
    bool is_time = strcmp(size->search.options.objective.text, "time_ms") == 0;
    cell->outcome =
        (struct outcome){row->status, maximize ? -row->objective : row->objective, row->compile_ms,
                         is_time ? row->objective : measurement_corrected_ms(row)};
    cell->cost = !has_passed || !cell->is_allowed || !(row->objective > 0) ? INFINITY
                 : maximize                                                ? 1 / row->objective
                                                                           : row->objective;
    workload->has_unusable_objective |= has_passed && row->objective <= 0;
    candidate->has_passed |= has_passed;
    if (has_passed || !cell->is_allowed)
        find_best(size, cell);
    else
        candidate_reject(candidate);
    if (has_passed && !candidate->is_contender)
        ARRAY_PUSH(workload->contenders.items, workload->contenders.count, candidate);
    candidate->is_contender |= has_passed;
}

bool cells_check_objective(const struct workload *workload, const struct size *size,
                           struct error *error)
{
    return !workload->has_unusable_objective ||
           error_set(error, ERROR_INPUT,
                     "a dispatch compares sizes by ratios, so its objective must be positive, and "
                     "%s is not",
                     size->search.options.objective.text);
}

struct stored_rows {
    struct workload *workload;
    struct size *size;
    struct revision_standing *standing; /* or NULL */
};

static void read_row(const struct measurement *row, void *context)
{
    const struct stored_rows *reading = context;
    cells_add_row(reading->workload, reading->size, row);
    if (reading->standing && row->status == STATUS_OK &&
        standing_has_failed_since(reading->standing, row))
        candidate_reject(candidate_find(reading->workload, row->config));
}

bool cells_read(struct workload *workload, struct size *size, struct error *error)
{
    const struct engine_options *options = &size->search.options;
    const struct store_revision *revision = &options->revision;
    struct stored_rows reading = {workload, .size = size};
    struct standing standing = {0};
    bool ok = !options->shipping ||
              standing_find(&standing, options->shipping, revision->name, revision->backend,
                            revision->device, revision->device_info, revision->problem, error);
    for (size_t k = 0; ok && standing.target && k < standing.target->revision_count; k++)
        if (standing.revisions[k].stored->id == size->revision)
            reading.standing = &standing.revisions[k];
    ok = ok && store_visit_current(options->store, size->revision, read_row, &reading, error);
    standing_release(&standing);
    return ok && cells_check_objective(workload, size, error);
}

double cell_loss(const struct cell *cell)
{
    return cell->size->best ? log(cell->cost / cell->size->best->cost) : 0;
}

void cells_release(struct workload *workload)
{
    for (size_t k = 0; k < workload->candidates.count; k++) {
        config_release(workload->candidates.items[k]->config);
        free(workload->candidates.items[k]->cells.items);
    }
    free(workload->candidates.items);
    free(workload->cells.items);
    table_release(&workload->candidate_indices);
    table_release(&workload->cell_indices);
}
