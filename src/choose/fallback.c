#include "choose/fallback.h"

#include <math.h>
#include <string.h>

#include "choose/size_rules.h"
#include "store/encode.h"

/* The least that Vulkan promises of a device. GPUs have at least as much through any API. */
enum { SAFE_THREADS = 128, SAFE_SHARED_MEMORY = 16384 };

/* `scope` is a device's name, or one of those below, which no device has. */
static const char WRONG_ANYWHERE[] = "\n wrong", FAILED_ANYWHERE[] = "\n failed",
                  FAILED_RESIZED[] = "\n resized";

static struct hash failure_key(struct hash config, const char *backend, const char *scope)
{
    hash_add_text(&config, backend);
    hash_add_text(&config, scope);
    return config;
}

struct adding {
    struct table *keys;
    const struct stored_target *target;
    unsigned statuses; /* the set that counts */
};

static void add_failure(struct hash config, enum status status, void *context)
{
    const struct adding *adding = context;
    const char *backend = adding->target->backend;
    if (!(adding->statuses & 1u << status))
        return;
    table_put(adding->keys, failure_key(config, backend, adding->target->device), 0);
    table_put(adding->keys, failure_key(config, backend, FAILED_ANYWHERE), 0);
    if (status == STATUS_WRONG_RESULT || status == STATUS_OUT_OF_BOUNDS)
        table_put(adding->keys, failure_key(config, backend, WRONG_ANYWHERE), 0);
}

static void add_size_failure(struct hash config, void *context)
{
    const struct adding *adding = context;
    table_put(adding->keys, failure_key(config, adding->target->backend, FAILED_RESIZED), 0);
}

/* Until a problem is searched again after an edit, its old failures still count. */
bool failures_add_rows(struct failures *failures, const struct standing *standing,
                       unsigned statuses, struct error *error)
{
    struct store *store = standing->shipping->store;
    bool was_searched = standing->source && standing->source->stored->is_tuned, ok = true;
    for (size_t k = 0; ok && k < standing->target->revision_count; k++) {
        const struct revision_standing *revision = &standing->revisions[k];
        bool is_last_search = !was_searched && revision->state == REVISION_OUTDATED &&
                              revision->stored->is_tuned &&
                              store_has_pass(store, revision->stored->id);
        was_searched |= is_last_search;
        bool counts_timeouts = is_last_search || revision == standing->source;
        struct adding adding = {&failures->keys, standing->target,
                                statuses & ~(counts_timeouts ? 0 : 1u << STATUS_TIMED_OUT)};
        if (revision->state == REVISION_CURRENT || is_last_search)
            ok = store_visit_failed_keys(store, revision->stored->id, add_failure, &adding, error);
    }
    return ok;
}

bool failures_add_sizes(struct failures *failures, const struct standing *standing,
                        struct error *error)
{
    struct adding adding = {&failures->keys, .target = standing->target};
    return !standing->source ||
           store_visit_size_failures(standing->shipping->store, standing->source->stored->id,
                                     add_size_failure, &adding, error);
}

bool failures_add(struct failures *failures, const struct standing *standing, struct error *error)
{
    return failures_add_rows(failures, standing, ~0u, error) &&
           failures_add_sizes(failures, standing, error);
}

void failures_release(struct failures *failures)
{
    table_release(&failures->keys);
}

enum reach fallback_reach(const struct failures *failures, const char *backend, const char *device,
                          const struct config *config)
{
    struct hash key = encode_config_key(config);
    if (!table_get(&failures->keys, failure_key(key, backend, FAILED_ANYWHERE), NULL))
        return REACH_ANYWHERE;
    return table_get(&failures->keys, failure_key(key, backend, WRONG_ANYWHERE), NULL) ||
                   table_get(&failures->keys, failure_key(key, backend, device), NULL)
               ? REACH_OWN_PROBLEM
               : REACH_OWN_DEVICE;
}

bool fallback_has_failed_resized(const struct failures *failures, const char *backend,
                                 const struct config *config)
{
    return table_get(&failures->keys,
                     failure_key(encode_config_key(config), backend, FAILED_RESIZED), NULL);
}

bool fallback_may_resize(const struct failures *failures, const struct standing *standing,
                         const struct measurement *row)
{
    return !fallback_has_failed_resized(failures, standing->target->backend, row->config) &&
           size_verdict_allows(standing->shipping->store, standing->source->stored->id,
                               standing->allowed.problem, row);
}

bool fallback_awaits_sizes(const struct standing *standing, const struct measurement *row)
{
    const struct problem *problem = standing->allowed.problem;
    if (!row->id || !problem)
        return false;
    struct store *store = standing->shipping->store;
    int64_t revision = standing->source->stored->id;
    struct verdict verdict = store_read_verdict(store, revision, row->config);
    bool awaits = size_verdict_is_due(&verdict.sizes, problem) &&
                  !size_verdict_allows(store, revision, problem, row);
    size_verdict_release(&verdict.sizes);
    return awaits;
}

/* Whether a name that it uses has another value in the one problem than in the other. */
static bool differs(struct arena *arena, const struct formula *formula, const struct problem *a,
                    const struct problem *b)
{
    const bool *used = binding_uses(arena, a->spec, formula);
    for (size_t slot = 0; slot < a->spec->scope.count; slot++)
        if (used[slot] && !value_same(a->slots[slot], b->slots[slot]))
            return true;
    return false;
}

/* A list or a `when` that comes out as it did where the value was measured has no objection. */
static bool has_allowed_values(struct arena *arena, const struct problem *tuned,
                               struct allowed asked, const struct value *slots)
{
    const struct problem *problem = asked.problem;
    for (size_t k = 0; k < problem->spec->parameter_count; k++) {
        const struct spec_parameter *parameter = &problem->spec->parameters[k];
        const struct axis *axis = &tuned->axes[k];
        bool is_default =
            axis->count && value_same(slots[parameter->slot], axis->values[axis->default_index]);
        if ((differs(arena, &parameter->values, problem, tuned) &&
             !allowed_lists(asked, k, slots)) ||
            (!is_default && differs(arena, &parameter->when, problem, tuned) &&
             !allowed_holds(&parameter->when, slots)))
            return false;
    }
    return true;
}

static double threads_of(const struct described_launch *launch)
{
    return (double)launch->block[0] * (double)launch->block[1] * (double)launch->block[2];
}

bool fallback_fits(struct arena *arena, const struct problem *tuned, const struct sources *sources,
                   const struct config *config, struct allowed asked,
                   const struct device_info *device, struct launches *launches)
{
    const struct value *slots = allowed_bind(arena, asked.problem, config);
    struct error makes_no_sense;
    bool fits =
        allowed_by_constraints(asked.problem->spec, slots) &&
        has_allowed_values(arena, tuned, asked, slots) &&
        launches_describe(arena, asked.problem, device, sources, config, launches, &makes_no_sense);
    for (size_t k = 0; fits && device && k < launches->count; k++)
        fits = threads_of(&launches->items[k]) <= (double)device->max_block &&
               launches->items[k].shared_memory <= device->shared_memory;
    return fits;
}

static uint64_t excess(double amount, double safe)
{
    return amount <= safe ? 0 : amount < 0x1p30 ? (uint64_t)(amount - safe) : 1 << 30;
}

uint64_t fallback_risk(const struct problem *problem, const struct device_info *device,
                       const struct config *baseline, const struct measurement *row)
{
    struct arena arena = {0};
    struct launches launches;
    struct error has_passed_so_cannot_fail;
    if (!launches_describe(&arena, problem, device, NULL, row->config, &launches,
                           &has_passed_so_cannot_fail))
        launches.count = 0;
    double threads = 0, bytes = json_number_value(json_object_get(
                            row->observed, observation_name(OBSERVED_SHARED_MEMORY)));
    for (size_t k = 0; k < launches.count; k++) {
        threads = fmax(threads, threads_of(&launches.items[k]));
        bytes = fmax(bytes, (double)launches.items[k].shared_memory);
    }
    arena_release(&arena);
    bool is_baseline = config_equal(row->config, baseline);
    return excess(threads, SAFE_THREADS) << 32 | excess(bytes, SAFE_SHARED_MEMORY) << 1 |
           !is_baseline;
}

bool fallback_baseline(struct standing *standing, struct measurement *row, struct error *error)
{
    *row = (struct measurement){0};
    bool ok =
        !standing_baseline(standing) || standing_find_row(standing, standing->baseline, row, error);
    if (measurement_awaits_trials(row))
        measurement_release(row);
    return ok;
}
