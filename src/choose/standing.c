#include "choose/standing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "measure/plan/plan.h"
#include "measure/plan/score.h"
#include "spec/kernel_files.h"
#include "store/read.h"

/* This problem, in a text that the spec has had. */
struct earlier_text {
    struct allowed written, with_sets;
};

static struct allowed allowed_in(struct standing *standing, const struct spec *spec)
{
    const struct stored_target *target = standing->target;
    return allowed_for(&standing->arena,
                       spec ? problem_at(&standing->arena, spec, target->info, target->problem)
                            : NULL);
}

const struct spec *standing_spec_with_sets(const struct standing *standing)
{
    const struct version *version = standing->version;
    return !version                         ? NULL
           : standing->shipping->sets.count ? version_spec_with_sets(version)
                                            : version->spec;
}

const struct config *standing_baseline(struct standing *standing)
{
    if (!standing->has_baseline && standing->allowed.problem)
        standing->baseline = allowed_baseline(standing->allowed);
    standing->has_baseline = true;
    return standing->baseline;
}

struct config *standing_adapt(struct standing *standing, const struct config *config)
{
    return standing_baseline(standing) ? config_update(standing->baseline, config)
                                       : config_keep(config);
}

static bool offers_by_name(struct arena *arena, struct allowed allowed, const char *name,
                           const struct config *config)
{
    for (size_t k = 0; allowed.problem && k < allowed.problem->spec->parameter_count; k++)
        if (strcmp(allowed.problem->spec->parameters[k].name, name) == 0)
            return allowed_offers(allowed, k, allowed_bind(arena, allowed.problem, config));
    return false;
}

/*
 * A value that the spec does not list was either taken from the list, or given by --set, which
 * allows it. The latest run that could try the value tells which.
 */
static bool was_taken_away(struct standing *standing, struct arena *scratch, const char *name,
                           const struct config *config)
{
    size_t count;
    struct version *const *texts = shipping_history(standing->shipping, standing->target->name,
                                                    standing->target->backend, &count);
    for (size_t k = 0; k < count; k++) {
        if (k == standing->earlier_count) {
            struct earlier_text text = {allowed_in(standing, texts[k]->spec),
                                        allowed_in(standing, texts[k]->with_sets)};
            ARENA_PUSH(&standing->arena, standing->earlier, standing->earlier_count, text);
        }
        bool was_listed = offers_by_name(scratch, standing->earlier[k].written, name, config);
        if (was_listed || offers_by_name(scratch, standing->earlier[k].with_sets, name, config)) {
            texts[k]->is_cited = true;
            return was_listed;
        }
    }
    return false;
}

bool standing_allows(struct standing *standing, const struct config *config)
{
    const struct problem *problem = standing->allowed.problem,
                         *narrowed = standing->narrowed.problem;
    struct arena scratch = {0};
    const struct value *slots = allowed_bind(&scratch, problem, config);
    bool allows = allowed_by_constraints(problem->spec, slots);
    for (size_t k = 0; allows && k < problem->spec->parameter_count; k++)
        if (narrowed && narrowed->spec->parameters[k].values_replaced)
            allows =
                allowed_offers(standing->narrowed, k, allowed_bind(&scratch, narrowed, config));
        else
            allows = allowed_offers(standing->allowed, k, slots) ||
                     !was_taken_away(standing, &scratch, problem->spec->parameters[k].name, config);
    arena_release(&scratch);
    return allows;
}

bool standing_has_failed_since(const struct revision_standing *revision,
                               const struct measurement *row)
{
    const struct standing *standing = revision->standing;
    for (size_t k = 0; revision->state == REVISION_CURRENT && k < standing->target->revision_count;
         k++) {
        const struct revision_standing *other = &standing->revisions[k];
        if (other != revision && other->state == REVISION_CURRENT &&
            store_has_failed_since(standing->shipping->store, other->stored->id, row))
            return true;
    }
    return false;
}

static bool accepts(const struct measurement *row, void *context)
{
    const struct revision_standing *revision = context;
    struct standing *standing = revision->standing;
    if (!standing->allowed.problem)
        return true;
    struct config *config = revision->state == REVISION_CURRENT
                                ? config_keep(row->config)
                                : standing_adapt(standing, row->config);
    bool accepted = standing_allows(standing, config) && !standing_has_failed_since(revision, row);
    config_release(config);
    return accepted;
}

struct row_filter standing_filter(struct revision_standing *revision)
{
    return (struct row_filter){accepts, revision, .sees_excluded = true};
}

bool standing_find_row(struct standing *standing, const struct config *config,
                       struct measurement *row, struct error *error)
{
    *row = (struct measurement){0};
    if (!standing->source)
        return true;
    bool ok =
        store_find(standing->shipping->store, standing->source->stored->id, config, row, error);
    if (row->id &&
        !(row->status == STATUS_OK && isfinite(row->objective) && accepts(row, standing->source)))
        measurement_release(row);
    return ok;
}

/* A reference that is built from the baseline changes with it. */
static const char *compare_baselines(struct standing *standing, const struct stored_build *build)
{
    const json_t *then = json_object_get(build->overrides, "anchor");
    const struct sources *sources = version_sources(standing->version, standing->target->backend);
    const bool *anchored =
        then && sources ? sources_anchored_parameters(&standing->arena, sources) : NULL;
    for (size_t k = 0; anchored && k < sources->spec->parameter_count; k++) {
        const char *name = sources->spec->parameters[k].name;
        if (anchored[k] && standing_baseline(standing) &&
            !value_same(value_from_json_scalar(json_object_get(then, name)),
                        config_get(standing->baseline, name)))
            return arena_printf(&standing->arena,
                                "the baseline, which is a reference, has another %s", name);
    }
    return NULL;
}

/* What the references on the host gave when they were last run; zero if they never were. */
static struct hash latest_reference(const struct standing *standing)
{
    const struct stored_revision *latest = NULL;
    for (size_t k = 0; k < standing->target->revision_count; k++) {
        const struct stored_revision *stored = standing->revisions[k].stored;
        if (standing->revisions[k].state == REVISION_CURRENT && !hash_is_zero(stored->reference) &&
            stored->build.id &&
            (!latest || strcmp(stored->build.started_at, latest->build.started_at) > 0))
            latest = stored;
    }
    return latest ? latest->reference : (struct hash){0};
}

static const char *find_change(struct standing *standing, const struct stored_revision *stored)
{
    struct version *now = standing->version;
    const char *change = NULL;
    /* Format 1 kept no copy of a spec that was only asked and told. */
    if (stored->build.id)
        change =
            shipping_difference(standing->shipping, &stored->build, now, standing->target->backend);
    else if (!now->spec || !hash_equal(stored->key, plan_key_for_timing(now->spec->digest, "told")))
        change = arena_printf(&standing->arena, "%s has changed", now->path);
    if (!change && !standing->allowed.problem)
        change = arena_printf(&standing->arena, "the problems of %s have other names", now->path);
    return change ? change : compare_baselines(standing, &stored->build);
}

static bool is_foreign(const struct standing *standing, const struct stored_build *build)
{
    const struct version *now = standing->version;
    return !version_serves(now, standing->target->backend) ||
           (!(now->spec && now->spec->is_named) && build_locate(build) &&
            !build_is_at(build, now->path));
}

/* A revision's `reference` is one hash of what references and generators gave. */
static const char *name_other_output(const struct spec *spec)
{
    if (!spec || !spec_has_generator(spec))
        return "a reference gives another output";
    for (size_t k = 0; k < spec->validator_count; k++)
        if (spec_runs_on_host(&spec->validators[k]))
            return "a generator or a reference gives another output";
    return "a generator gives another answer";
}

static void judge_revisions(struct standing *standing)
{
    size_t count = standing->target->revision_count;
    standing->revisions = arena_alloc(&standing->arena, count, sizeof *standing->revisions);
    for (size_t k = 0; k < count; k++) {
        struct revision_standing *revision = &standing->revisions[k];
        *revision = (struct revision_standing){standing, .stored = &standing->target->revisions[k]};
        /* Of a recording, only the one that was read last counts. */
        if (!standing->version)
            revision->state = revision->stored->is_shown ? REVISION_CURRENT : REVISION_FOREIGN;
        else if ((revision->change = find_change(standing, revision->stored)))
            revision->state = is_foreign(standing, &revision->stored->build) ? REVISION_FOREIGN
                                                                             : REVISION_OUTDATED;
    }
    struct hash reference = latest_reference(standing);
    for (struct revision_standing *revision = standing->revisions;
         revision < standing->revisions + count; revision++)
        if (revision->state == REVISION_CURRENT && !hash_is_zero(revision->stored->reference) &&
            !hash_equal(revision->stored->reference, reference)) {
            revision->state = REVISION_OUTDATED;
            revision->change =
                name_other_output(standing->version ? standing->version->spec : NULL);
        }
}

/* An edit to the metrics or the objective needs no measurement, so it counts at once. */
static bool score_as_it_stands(struct standing *standing, struct error *error)
{
    const struct problem *problem = standing->allowed.problem;
    struct store *store = standing->shipping->store;
    bool ok = true;
    for (size_t k = 0; ok && problem && k < standing->target->revision_count; k++) {
        int64_t id = standing->revisions[k].stored->id;
        if (standing->revisions[k].state != REVISION_CURRENT ||
            store_is_scored(store, id, score_digest(problem->spec)))
            continue;
        struct store_revision description = {0};
        revision_describe(&standing->arena, problem, &description);
        ok = store_score_again(store, id, &description, error);
        revision_release(&description);
    }
    return ok;
}

/*
 * Current revisions differ in driver, timeout, an application's data or way of timing, so their
 * times do not compete. The first that has any verdict is the source.
 */
static bool find_winner(struct standing *standing, struct error *error)
{
    struct store *store = standing->shipping->store;
    struct revision_standing *end = standing->revisions + standing->target->revision_count;
    for (struct revision_standing *revision = standing->revisions;
         !standing->source && revision < end; revision++)
        if (revision->state == REVISION_CURRENT && (store_has_pass(store, revision->stored->id) ||
                                                    store_has_failure(store, revision->stored->id)))
            standing->source = revision;
    struct row_filter filter = standing_filter(standing->source);
    if (standing->source &&
        !store_leader(store, standing->source->stored->id, &filter, &standing->winner, error))
        return false;
    for (struct revision_standing *revision = standing->revisions;
         !standing->winner.id && !standing->outdated && revision < end; revision++)
        if (revision->state == REVISION_OUTDATED && store_has_pass(store, revision->stored->id))
            standing->outdated = revision;
    return true;
}

bool standing_is_recording(const struct stored_target *target)
{
    return strcmp(target->backend, BACKEND_OF_IMPORT) == 0 ||
           strcmp(target->backend, BACKEND_OF_REPLAY) == 0;
}

bool standing_judge(struct standing *standing, struct shipping *shipping,
                    const struct stored_target *target, struct error *error)
{
    *standing = (struct standing){shipping, .target = target};
    standing->version = standing_is_recording(target)
                            ? NULL
                            : shipping_spec(shipping, target->name, target->backend);
    const struct version *now = standing->version;
    if (now && now->spec && shipping->sets.count && !now->with_sets) {
        *error = now->fault;
        return false;
    }
    standing->allowed = allowed_in(standing, now ? now->spec : NULL);
    standing->narrowed = allowed_in(standing, now && shipping->sets.count ? now->with_sets : NULL);
    judge_revisions(standing);
    return score_as_it_stands(standing, error) && find_winner(standing, error) &&
           shipping_check(shipping, error);
}

void standing_release(struct standing *standing)
{
    measurement_release(&standing->winner);
    config_release(standing->baseline);
    arena_release(&standing->arena);
    *standing = (struct standing){0};
}

bool standing_find(struct standing *standing, struct shipping *shipping, const char *name,
                   const char *backend, const char *device, const struct device_info *info,
                   const json_t *problem, struct error *error)
{
    struct stored_target *targets;
    size_t count;
    *standing = (struct standing){0};
    if (!catalog_targets(&shipping->catalog, shipping->store,
                         &(struct target_filter){name, backend, .problem = problem}, &targets,
                         &count, error))
        return false;
    for (size_t k = 0; k < count; k++)
        if (stored_target_is_on(&targets[k], device, info))
            return standing_judge(standing, shipping, &targets[k], error);
    return true;
}

bool standings_judge(struct standings *standings, struct shipping *shipping,
                     const struct target_filter *filter, struct error *error)
{
    struct stored_target *targets;
    size_t count;
    bool ok = catalog_targets(&shipping->catalog, shipping->store, filter, &targets, &count, error);
    *standings = (struct standings){.items = xcalloc(count, sizeof *standings->items)};
    for (; ok && standings->count < count; standings->count++)
        ok = standing_judge(&standings->items[standings->count], shipping,
                            &targets[standings->count], error);
    return ok;
}

void standings_release(struct standings *standings)
{
    for (size_t k = 0; k < standings->count; k++)
        standing_release(&standings->items[k]);
    free(standings->items);
    *standings = (struct standings){0};
}

struct excluding {
    struct revision_standing *revision;
    json_t *ids;
};

static void exclude_row(const struct measurement *row, void *context)
{
    const struct excluding *excluding = context;
    if (row->status == STATUS_OK && !accepts(row, excluding->revision))
        json_array_append_new(excluding->ids, json_integer(row->id));
}

bool standing_exclude(struct standing *standing, struct error *error)
{
    struct revision_standing *shown = standing->revisions;
    if (!standing->allowed.problem || !shown->stored->is_shown || shown->state != REVISION_CURRENT)
        return true;
    struct store *store = standing->shipping->store;
    struct excluding excluding = {shown, json_array()};
    bool ok = store_visit_current(store, shown->stored->id, exclude_row, &excluding, error) &&
              shipping_check(standing->shipping, error) &&
              store_exclude(store, shown->stored->id, excluding.ids, error);
    json_decref(excluding.ids);
    return ok;
}

struct revision_standing *standing_searched(const struct standing *standing)
{
    if (standing->winner.id && standing->winner.phase != PHASE_CHECK)
        return standing->source;
    for (size_t k = 0; k < standing->target->revision_count; k++)
        if (standing->revisions[k].state != REVISION_FOREIGN &&
            standing->revisions[k].stored->is_tuned)
            return &standing->revisions[k];
    return standing->source ? standing->source : standing->outdated;
}

bool standing_is_dropped(const struct standing *standing)
{
    const struct spec *spec = standing->outdated ? standing->version->spec : NULL;
    if (!spec || !standing->allowed.problem)
        return spec;
    const struct stored_build *build = &standing->outdated->stored->build;
    const struct version *then = build->id ? shipping_restore(standing->shipping, build) : NULL;
    return then && shipping_lists(standing->shipping, then->spec, standing->target) &&
           !shipping_lists(standing->shipping, spec, standing->target);
}
