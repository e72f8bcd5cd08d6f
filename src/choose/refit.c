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
    const struct kept_dispatch **rivals; /* the store's own first */
    size_t rival_count;

    struct merged_size {
        struct standing *standing;
        struct hash text;
        double best_objective;
    } * merged;
    struct fit_size *sizes;
    size_t size_count;

    struct fit_candidate *candidates;
    size_t candidate_count;
    struct table homes; /* sizes at which a candidate has passed the trials, by home_key() */
};

static struct hash home_key(const struct config *config, struct hash text)
{
    hash_add_hash(&text, encode_config_key(config));
    return text;
}

/* Each rival's weights add up to 1 over other sizes, so those that they share set its scale. */
static void weigh_rival(const struct dispatch *rival, struct arena *arena, struct table *places,
                        double **weights)
{
    double ours = 0, theirs = 0;
    size_t place;
    for (size_t k = 0; k < rival->size_count; k++)
        if (table_get(places, problem_key(rival->sizes[k].values), &place)) {
            ours += (*weights)[place];
            theirs += rival->sizes[k].weight;
        }
    double scale = ours > 0 && theirs > 0 ? ours / theirs : 1;
    for (size_t k = 0, count = places->count; k < rival->size_count; k++)
        if (table_add(places, problem_key(rival->sizes[k].values), count))
            ARENA_PUSH(arena, *weights, count, scale * rival->sizes[k].weight);
}

static bool has_not_failed(const struct refit *refit, const struct config *config)
{
    const struct kept_dispatch *own = refit->rivals[0];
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

static bool add_size(struct refit *refit, struct standing *standing, double weight,
                     struct error *error)
{
    struct finding_best finding = {refit, standing_filter(standing->source)};
    struct row_filter filter = {may_be_best, &finding, .sees_excluded = true, .sees_untried = true};
    struct config *values = config_from_json(standing->target->problem);
    int64_t revision = standing->source->stored->id;
    struct measurement best;
    bool ok = store_leader(refit->shipping.store, revision, &filter, &best, error);
    refit->merged[refit->size_count] =
        (struct merged_size){standing, dispatch_text_key(values), best.objective};
    refit->sizes[refit->size_count++] = (struct fit_size){
        values, standing->allowed.problem, revision, weight, best.id ? best.time_ms : NAN};
    measurement_release(&best);
    return ok;
}

static const struct spec *spec_of(const struct standing *standing)
{
    const struct version *version = standing->version;
    return !version ? NULL : version->with_sets ? version->with_sets : version->spec;
}

/* Those of all the rivals that have current rows, and that the spec still has. */
static bool find_sizes(struct refit *refit, struct error *error)
{
    const struct kept_dispatch *own = refit->rivals[0];
    const struct standings *all = &refit->standings;
    struct table places = {0};
    double *weights = NULL;
    bool ok = true;
    for (size_t k = 0; k < refit->rival_count; k++)
        weigh_rival(&refit->rivals[k]->dispatch, &refit->arena, &places, &weights);
    for (size_t k = 0; ok && k < all->count; k++)
        ok = !all->items[k].source || failures_add(&refit->failures, &all->items[k], error);
    refit->merged = arena_alloc(&refit->arena, places.count, sizeof *refit->merged);
    refit->sizes = arena_alloc(&refit->arena, places.count, sizeof *refit->sizes);
    for (size_t k = 0, place; ok && k < all->count; k++) {
        struct standing *standing = &all->items[k];
        const struct stored_target *target = standing->target;
        struct config *values = config_from_json(target->problem);
        if (standing->source && strcmp(target->device, own->device) == 0 &&
            strcmp(target->shape, own->shape) == 0 &&
            table_get(&places, problem_key(values), &place) &&
            (!spec_of(standing) || shipping_lists(&refit->shipping, spec_of(standing), target)))
            ok = add_size(refit, standing, weights[place], error);
        config_release(values);
    }
    table_release(&places);
    return ok;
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
        table_add(&refit->homes, home_key(config, merged->text), size);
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
        if (!table_get(&refit->homes, home_key(config, refit->merged[k].text), NULL))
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
        const struct dispatch *rival = &refit->rivals[at]->dispatch;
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
    const struct spec *spec = spec_of(first);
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

/* What all of the input's candidates together lose, as fit.h counts it. */
static double loss_of(struct fit_input input)
{
    double logs = 0, weights = 0, penalties = 0;
    for (size_t k = 0; k < input.size_count; k++) {
        double factor = UNSERVED_FACTOR;
        for (size_t at = 0; at < input.candidate_count; at++)
            factor = fmin(factor, input.candidates[at].costs[k] / input.sizes[k].best);
        logs += input.sizes[k].weight * log(factor);
        weights += input.sizes[k].weight;
    }
    for (size_t k = 0; k < input.probe_count; k++) {
        bool is_served = false;
        for (size_t at = 0; at < input.candidate_count; at++)
            is_served |= input.candidates[at].serves[k];
        penalties += is_served ? 0 : input.probes[k].penalty;
    }
    return logs / weights + penalties;
}

/* The fit does not try every set of variants, so it may miss one that a rival had. */
static void fit_no_worse(struct refit *refit, struct fit_input input, struct dispatch *fitted)
{
    fit_dispatch(&input, fitted);
    for (size_t k = 0; k < refit->rival_count; k++) {
        struct fit_input own = narrow(&refit->arena, input, &refit->rivals[k]->dispatch);
        double to_beat = loss_of(narrow(&refit->arena, input, fitted));
        struct dispatch other = {0};
        if (own.candidate_count && loss_of(own) < to_beat)
            fit_dispatch(&own, &other);
        bool is_better =
            other.variant_count && loss_of(narrow(&refit->arena, input, &other)) < to_beat;
        dispatch_release(is_better ? fitted : &other);
        if (is_better)
            *fitted = other;
    }
}

static bool fit_and_store(struct refit *refit, struct error *error)
{
    const struct kept_dispatch *own = refit->rivals[0];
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
        table_get(
            &refit->homes,
            home_key(fitted.variants[estimate->variant].config, refit->merged[estimate->size].text),
            &estimate->size);
    bool ok =
        !fitted.variant_count || store_replace_dispatch(refit->shipping.store, own, &fitted, error);
    dispatch_release(&fitted);
    return ok;
}

static bool refit_one(struct store *store, const struct kept_dispatch *own,
                      const struct kept_dispatches *rivals, struct error *error)
{
    struct refit refit = {.shipping.store = store};
    ARENA_PUSH(&refit.arena, refit.rivals, refit.rival_count, own);
    for (const struct kept_dispatch *rival = rivals->items; rival < rivals->items + rivals->count;
         rival++)
        if (hash_equal(rival->place, own->place))
            ARENA_PUSH(&refit.arena, refit.rivals, refit.rival_count, rival);
    bool has_several = refit.rival_count > 2; /* one of the rivals is the store's own */
    struct spec_texts *sets = &refit.shipping.sets;
    for (size_t k = 0; k < json_array_size(own->sets); k++)
        ARENA_PUSH(&refit.arena, sets->items, sets->count,
                   json_string_value(json_array_get(own->sets, k)));
    /* If the spec no longer takes those options, there is nothing to judge by. */
    const struct version *version =
        has_several && sets->count ? shipping_spec(&refit.shipping, own->name, own->backend) : NULL;
    bool ok =
        !has_several || (version && !version->with_sets) ||
        (standings_judge(&refit.standings, &refit.shipping,
                         &(struct target_filter){own->name, .backend = own->backend}, error) &&
         find_sizes(&refit, error) && find_candidates(&refit, error) &&
         shipping_check(&refit.shipping, error) &&
         (!refit.candidate_count || fit_and_store(&refit, error)));
    for (size_t k = 0; k < refit.size_count; k++)
        config_release(refit.sizes[k].values);
    table_release(&refit.homes);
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
