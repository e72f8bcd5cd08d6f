#include "choose/refit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "choose/dispatched.h"
#include "choose/probes.h"
#include "spec/range.h"
#include "store/encode.h"

/* Where no variant has passed, a set of them counts as so many times slower. */
static const double UNSERVED_FACTOR = 1e3;

struct refit {
    struct arena arena;
    struct shipping shipping;
    struct standings standings;
    struct failures failures;
    const struct kept_dispatch *own;
    const struct dispatch **rivals; /* those that no edit has outdated */
    size_t rival_count;
    struct table standing_places; /* of the device's problems that the spec has, by their values */

    struct table size_places;
    struct merged_size {
        struct standing *standing;
        struct hash category;
        double best_objective;
        size_t rival_count; /* that have it */
    } * merged;
    struct fit_size *sizes;
    size_t size_count;

    struct fit_candidate *candidates;
    size_t candidate_count;
    struct table homes; /* sizes at which a candidate has passed the trials, by home_key() */
};

static struct hash home_key(const struct config *config, struct hash category)
{
    hash_add_hash(&category, encode_config_key(config));
    return category;
}

static bool has_not_failed(const struct refit *refit, const struct config *config)
{
    const struct kept_dispatch *own = refit->own;
    return fallback_reach(&refit->failures, own->backend, own->device, config) != REACH_OWN_PROBLEM;
}

struct finding_best {
    const struct refit *refit;
    struct row_filter standing;
};

static bool may_be_best(const struct measurement *row, void *context)
{
    const struct finding_best *finding = context;
    return finding->standing.accepts(row, finding->standing.context) &&
           has_not_failed(finding->refit, row->config);
}

static bool add_size(struct refit *refit, struct standing *standing,
                     const struct dispatch_size *size, double weight, struct error *error)
{
    struct finding_best finding = {refit, standing_filter(standing->source)};
    struct row_filter filter = {may_be_best, &finding, .sees_excluded = true, .sees_untried = true};
    int64_t revision = standing->source->stored->id;
    struct measurement best;
    bool ok = store_leader(refit->shipping.store, revision, &filter, &best, error);
    struct merged_size merged = {standing, dispatch_category_key(size->values, size->values),
                                 best.objective, 1};
    struct fit_size fitted = {size->values, standing->allowed.problem, revision, weight,
                              best.id ? best.time_ms : NAN};
    size_t count = refit->size_count;
    ARENA_PUSH(&refit->arena, refit->merged, count, merged);
    ARENA_PUSH(&refit->arena, refit->sizes, refit->size_count, fitted);
    measurement_release(&best);
    return ok;
}

static bool read_standings(struct refit *refit, struct error *error)
{
    const struct kept_dispatch *own = refit->own;
    bool ok = standings_judge(&refit->standings, &refit->shipping,
                              &(struct target_filter){own->name, .backend = own->backend}, error);
    for (size_t k = 0; ok && k < refit->standings.count; k++) {
        const struct standing *standing = &refit->standings.items[k];
        const struct stored_target *target = standing->target;
        ok = !standing->source || failures_add(&refit->failures, standing, error);
        struct config *values = config_from_json(target->problem);
        if (strcmp(target->device, own->device) == 0 && strcmp(target->shape, own->shape) == 0 &&
            (!standing_spec_with_sets(standing) ||
             shipping_lists(&refit->shipping, standing_spec_with_sets(standing), target)))
            table_put(&refit->standing_places, problem_key(values), k);
        config_release(values);
    }
    return ok;
}

/* NULL if the spec no longer has the size. */
static struct standing *standing_at(const struct refit *refit, const struct dispatch_size *size)
{
    size_t place;
    return table_get(&refit->standing_places, problem_key(size->values), &place)
               ? &refit->standings.items[place]
               : NULL;
}

/* The few rows of a check let a dispatch ship after an edit, but are too few to fit one on. */
static bool has_current_rows(const struct refit *refit, const struct dispatch *rival)
{
    for (size_t k = 0; k < rival->size_count; k++) {
        const struct standing *standing = standing_at(refit, &rival->sizes[k]);
        if (standing && !(standing->source && standing->source->stored->is_tuned))
            return false;
    }
    return true;
}

/* Its weights add up to 1 over its own sizes, so the sizes that are known already set its scale. */
static bool add_rival(struct refit *refit, const struct dispatch *rival, struct error *error)
{
    if (!has_current_rows(refit, rival))
        return true;
    ARENA_PUSH(&refit->arena, refit->rivals, refit->rival_count, rival);
    const struct dispatch_size *end = rival->sizes + rival->size_count;
    double ours = 0, theirs = 0;
    size_t place;
    for (const struct dispatch_size *size = rival->sizes; size < end; size++)
        if (table_get(&refit->size_places, problem_key(size->values), &place)) {
            refit->merged[place].rival_count++;
            ours += refit->sizes[place].weight;
            theirs += size->weight;
        }
    double scale = ours > 0 && theirs > 0 ? ours / theirs : 1;
    for (const struct dispatch_size *size = rival->sizes; size < end; size++) {
        struct standing *standing = standing_at(refit, size);
        if (standing &&
            table_add(&refit->size_places, problem_key(size->values), refit->size_count) &&
            !add_size(refit, standing, size, scale * size->weight, error))
            return false;
    }
    return true;
}

/* As a `costs` of struct fit_candidate. It also notes if the trials were passed here. */
static bool read_cost(struct refit *refit, const struct config *config, size_t size, double *cost,
                      struct error *error)
{
    const struct merged_size *merged = &refit->merged[size];
    struct standing *standing = merged->standing;
    const struct problem *problem = standing->allowed.problem;
    struct measurement row;
    bool ok = standing_find_row(standing, config, &row, error);
    if (row.id) {
        /* The best has the least objective or the greatest, whichever is wanted. */
        double ratio = row.objective / merged->best_objective;
        *cost = ratio > 0 ? fmax(ratio, 1 / ratio) * refit->sizes[size].best : INFINITY;
    } else {
        struct arena arena = {0};
        struct launches launches;
        *cost = !problem || fallback_fits(&arena, problem, NULL, config, standing->allowed,
                                          standing->target->info, &launches)
                    ? NAN
                    : INFINITY;
        arena_release(&arena);
    }
    if (row.id && !measurement_awaits_trials(&row) &&
        (!problem || fallback_may_resize(&refit->failures, standing, &row)))
        table_add(&refit->homes, home_key(config, merged->category), size);
    measurement_release(&row);
    return ok;
}

static bool add_candidate(struct refit *refit, const struct dispatch *rival, size_t variant,
                          struct error *error)
{
    struct config *config = rival->variants[variant].config;
    double *costs = arena_alloc(&refit->arena, refit->size_count, sizeof *costs);
    for (size_t k = 0; k < refit->size_count; k++)
        if (!read_cost(refit, config, k, &costs[k], error))
            return false;
    bool serves = false, has_estimate = false;
    for (size_t k = 0; k < refit->size_count; k++) {
        if (!table_get(&refit->homes, home_key(config, refit->merged[k].category), NULL))
            costs[k] = INFINITY;
        serves |= isfinite(costs[k]);
    }
    for (size_t k = 0; k < rival->estimate_count; k++)
        has_estimate |= rival->estimates[k].variant == variant;
    struct fit_candidate candidate = {config, costs, .keeps_to_measured_sizes = !has_estimate};
    if (serves)
        ARENA_PUSH(&refit->arena, refit->candidates, refit->candidate_count, candidate);
    return true;
}

static bool find_candidates(struct refit *refit, struct error *error)
{
    struct table seen = {0};
    bool ok = true;
    for (size_t at = 0; at < refit->rival_count; at++) {
        const struct dispatch *rival = refit->rivals[at];
        for (size_t k = 0; ok && k < rival->variant_count; k++)
            if (table_add(&seen, encode_config_key(rival->variants[k].config), 0) &&
                has_not_failed(refit, rival->variants[k].config))
                ok = add_candidate(refit, rival, k, error);
    }
    table_release(&seen);
    return ok;
}

static struct probes make_probes(struct refit *refit)
{
    const struct standing *first = refit->merged->standing;
    const struct spec *spec = standing_spec_with_sets(first);
    struct config_list inside = {0};
    for (unsigned attempt = 1; spec && spec->has_ranges && attempt <= PROBES_OF_A_KIND; attempt++) {
        struct arena arena = {0};
        struct error gives_none;
        const struct problem *problems;
        size_t count;
        if (problem_list_chosen(&arena, spec, first->target->info, range_choose_typical, &attempt,
                                &problems, &count, &gives_none) &&
            count) {
            struct config *size = problem_to_config(&problems[attempt % count]);
            config_list_add(&inside, size);
            config_release(size);
        }
        arena_release(&arena);
    }
    struct probes probes = probes_make(first->allowed.problem, first->target->info, &inside);
    config_list_release(&inside);
    return probes;
}

/* The same input, with only those candidates that are variants of the dispatch. */
static struct fit_input narrow(struct arena *arena, struct fit_input input,
                               const struct dispatch *dispatch)
{
    struct fit_candidate *kept = NULL;
    size_t count = 0;
    for (size_t k = 0; k < dispatch->variant_count; k++)
        for (size_t at = 0; at < input.candidate_count; at++)
            if (config_equal(input.candidates[at].config, dispatch->variants[k].config))
                ARENA_PUSH(arena, kept, count, input.candidates[at]);
    input.candidates = kept;
    input.candidate_count = count;
    return input;
}

/* The least cost of the input's candidates; NAN unless all that are allowed were measured there. */
static double least_cost(struct fit_input input, size_t size)
{
    double least = UNSERVED_FACTOR * input.sizes[size].best;
    for (size_t k = 0; k < input.candidate_count; k++)
        least = isnan(input.candidates[k].costs[size]) || input.candidates[k].costs[size] < least
                    ? input.candidates[k].costs[size]
                    : least;
    return least;
}

static bool serves_probe(struct fit_input input, size_t probe)
{
    for (size_t k = 0; k < input.candidate_count; k++)
        if (input.candidates[k].serves[probe])
            return true;
    return false;
}

/* Whether the candidates of `a` together lose less than those of `b`, as fit.h counts it. */
static bool loses_less(struct fit_input a, struct fit_input b)
{
    double logs = 0, weights = 0, penalties = 0;
    for (size_t k = 0; k < a.size_count; k++) {
        double excess = log(least_cost(a, k) / least_cost(b, k));
        logs += isnan(excess) ? 0 : a.sizes[k].weight * excess;
        weights += isnan(excess) ? 0 : a.sizes[k].weight;
    }
    for (size_t k = 0; k < a.probe_count; k++)
        penalties += (serves_probe(b, k) - serves_probe(a, k)) * a.probes[k].penalty;
    return a.candidate_count && logs / weights + penalties < 0;
}

/* The fit does not try every set of variants, so it may miss one that a rival had. */
static void fit_no_worse(struct refit *refit, struct fit_input input, struct dispatch *fitted)
{
    fit_dispatch(&input, fitted);
    for (size_t k = 0; k < refit->rival_count; k++) {
        struct fit_input rival = narrow(&refit->arena, input, refit->rivals[k]),
                         to_beat = narrow(&refit->arena, input, fitted);
        struct dispatch other = {0};
        if (loses_less(rival, to_beat))
            fit_dispatch(&rival, &other);
        bool is_better = loses_less(narrow(&refit->arena, input, &other), to_beat);
        dispatch_release(is_better ? fitted : &other);
        if (is_better)
            *fitted = other;
    }
}

/*
 * At a size that only some rivals had, the best of the variants may be one that was not measured.
 * The size has informed the estimates, and now leaves the choice to them.
 */
static void drop_partial_sizes(struct refit *refit, struct fit_input variants,
                               struct dispatch *fitted)
{
    bool *is_home = arena_alloc(&refit->arena, fitted->size_count, sizeof *is_home);
    size_t *places = arena_alloc(&refit->arena, fitted->size_count, sizeof *places), kept = 0;
    double weight = 0;
    for (size_t k = 0; k < fitted->estimate_count; k++)
        is_home[fitted->estimates[k].size] = true;
    for (size_t k = 0; k < fitted->size_count; k++)
        if (is_home[k] || refit->merged[k].rival_count == refit->rival_count ||
            !isnan(least_cost(variants, k)) || !fitted->estimate_count) {
            weight += fitted->sizes[k].weight;
            fitted->sizes[places[k] = kept++] = fitted->sizes[k];
        } else {
            config_release(fitted->sizes[k].values);
        }
    fitted->size_count = kept;
    for (size_t k = 0; k < fitted->estimate_count; k++)
        fitted->estimates[k].size = places[fitted->estimates[k].size];
    for (size_t k = 0; weight > 0 && k < kept; k++)
        fitted->sizes[k].weight /= weight;
}

static bool fit_and_store(struct refit *refit, struct error *error)
{
    const struct kept_dispatch *own = refit->own;
    struct fit_input input = {
        refit->merged->standing->target->info, refit->sizes,           refit->size_count,
        .candidates = refit->candidates,       refit->candidate_count, own->dispatch.most_variants};
    struct probes probes = make_probes(refit);
    probes_give(&refit->arena, &probes, refit->candidates, &input);
    config_list_release(&probes.sizes);
    struct dispatch fitted = {0};
    fit_no_worse(refit, input, &fitted);
    for (struct dispatch_estimate *estimate = fitted.estimates;
         estimate < fitted.estimates + fitted.estimate_count; estimate++)
        table_get(&refit->homes,
                  home_key(fitted.variants[estimate->variant].config,
                           refit->merged[estimate->size].category),
                  &estimate->size);
    drop_partial_sizes(refit, narrow(&refit->arena, input, &fitted), &fitted);
    bool ok =
        !fitted.variant_count || store_replace_dispatch(refit->shipping.store, own, &fitted, error);
    dispatch_release(&fitted);
    return ok;
}

static bool refit_from(struct refit *refit, const struct kept_dispatches *rivals,
                       struct error *error)
{
    const struct kept_dispatch *own = refit->own;
    struct spec_texts *sets = &refit->shipping.sets;
    for (size_t k = 0; k < json_array_size(own->sets); k++)
        ARENA_PUSH(&refit->arena, sets->items, sets->count,
                   json_string_value(json_array_get(own->sets, k)));
    /* If the spec no longer takes those options, there is nothing to judge by. */
    const struct version *version = shipping_spec(&refit->shipping, own->name, own->backend);
    if (version && sets->count && !version->with_sets)
        return true;
    bool ok = read_standings(refit, error) && add_rival(refit, &own->dispatch, error);
    for (size_t k = 0; ok && k < rivals->count; k++)
        ok = !hash_equal(rivals->items[k].place, own->place) ||
             add_rival(refit, &rivals->items[k].dispatch, error);
    return ok && find_candidates(refit, error) && shipping_check(&refit->shipping, error) &&
           (!refit->candidate_count || fit_and_store(refit, error));
}

static bool refit_one(struct store *store, const struct kept_dispatch *own,
                      const struct kept_dispatches *rivals, struct error *error)
{
    size_t count = 0;
    for (size_t k = 0; k < rivals->count; k++)
        count += hash_equal(rivals->items[k].place, own->place);
    struct refit refit = {.shipping.store = store, .own = own};
    bool ok = count < 2 || refit_from(&refit, rivals, error);
    table_release(&refit.homes);
    table_release(&refit.size_places);
    table_release(&refit.standing_places);
    failures_release(&refit.failures);
    standings_release(&refit.standings);
    shipping_release(&refit.shipping);
    arena_release(&refit.arena);
    return ok;
}

bool refit_dispatches(struct store *store, const struct kept_dispatches *rivals,
                      struct error *error)
{
    struct kept_dispatches own = {0};
    bool ok = store_keep_dispatches(store, &own, error);
    for (size_t k = 0; ok && k < own.count; k++)
        ok = refit_one(store, &own.items[k], rivals, error);
    kept_dispatches_release(&own);
    return ok;
}
