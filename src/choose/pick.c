#include "choose/pick.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "choose/dispatched.h"
#include "store/read.h"

/* A problem and a device that has something to ship. */
struct neighbour {
    struct standing *standing;
    enum match match;
    double distance;
};

struct picking {
    const struct pick_request *request;
    struct arena arena;
    struct allowed asked;
    struct dispatches dispatches;
    struct failures failures;
    struct neighbour *neighbours; /* the nearest first */
    size_t count;
    const struct neighbour *at; /* whose rows are being looked at */
    enum reach reach;           /* the least that they need */
    struct measurement safest;  /* only its `config` and `id` */
    uint64_t least_risk;
};

static bool is_same_text(const char *a, const char *b)
{
    return *a && strcmp(a, b) == 0;
}

static enum match match_device(const struct pick_request *request,
                               const struct stored_target *target)
{
    const struct device_info *own = request->info, *tuned = target->info;
    if (stored_target_is_on(target, request->device, own))
        return MATCH_NEAREST_PROBLEM;
    if (is_same_text(request->device, target->device) ||
        (own && tuned && is_same_text(own->arch, tuned->arch)))
        return MATCH_ARCH;
    return own && tuned && is_same_text(own->vendor, tuned->vendor) ? MATCH_VENDOR : MATCH_NONE;
}

double pick_distance(const struct problem *asked, const struct problem *tuned)
{
    double distance = 1;
    for (size_t k = 0; k < asked->value_count; k++) {
        struct value own = asked->slots[asked->value_slots[k]],
                     theirs = tuned->slots[asked->value_slots[k]];
        double a, b;
        if (value_same(own, theirs))
            continue;
        if (!value_as_real(own, &a) || !value_as_real(theirs, &b) ||
            (tuned->spec->dispatch.variants &&
             (dispatch_is_category(own) || dispatch_is_category(theirs))))
            return 0;
        distance *=
            fmax(a > 0 && b > 0 ? fmax(a, b) / fmin(a, b) : 1 + fabs(a - b), 1 + DBL_EPSILON);
    }
    return distance;
}

static int by_distance(const void *left, const void *right)
{
    const struct neighbour *a = left, *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return (a->standing > b->standing) - (a->standing < b->standing);
}

static bool fits(const struct picking *picking, const struct measurement *row)
{
    const struct config *config = row->config;
    struct standing *standing = picking->at->standing;
    const struct stored_target *target = standing->target;
    if (fallback_reach(&picking->failures, target->backend, target->device, config) <
            picking->reach ||
        (picking->at->distance != 1 && !fallback_may_resize(&picking->failures, standing, row)))
        return false;
    struct arena arena = {0};
    struct launches launches;
    const struct device_info *device =
        picking->request->info ? picking->request->info : target->info;
    bool does = fallback_fits(&arena, standing->allowed.problem,
                              version_sources(standing->version, target->backend), config,
                              picking->asked, device, &launches);
    arena_release(&arena);
    return does;
}

static bool accepts(const struct measurement *row, void *context)
{
    const struct picking *picking = context;
    struct row_filter filter = standing_filter(picking->at->standing->source);
    return filter.accepts(row, filter.context) && fits(picking, row);
}

static bool take_first(struct picking *picking,
                       bool (*test)(const struct measurement *row, void *context),
                       struct pick *pick, struct error *error)
{
    const struct standing *standing = picking->at->standing;
    pick->target = standing->target;
    return store_leader(standing->shipping->store, standing->source->stored->id,
                        &(struct row_filter){test, picking, .sees_excluded = true}, &pick->row,
                        error);
}

static bool pick_among(struct picking *picking, enum match match, struct pick *pick,
                       struct error *error)
{
    const struct neighbour *end = picking->neighbours + picking->count;
    bool ok = true;
    picking->reach = match == MATCH_NEAREST_PROBLEM ? REACH_OWN_DEVICE : REACH_ANYWHERE;
    for (int takes_any = 0; takes_any <= 1; takes_any++)
        for (picking->at = picking->neighbours; ok && !pick->row.id && picking->at < end;
             picking->at++)
            if (picking->at->match == match &&
                (takes_any || fits(picking, &picking->at->standing->winner)))
                ok = take_first(picking, accepts, pick, error);
    pick->match = pick->row.id ? match : MATCH_NONE;
    return ok;
}

/* Notes a row that is safer than all before it. True once no later row can be safer still. */
static bool weigh(const struct measurement *row, void *context)
{
    struct picking *picking = context;
    struct standing *standing = picking->at->standing;
    uint64_t risk = fallback_risk(standing->allowed.problem, standing->target->info,
                                  standing_baseline(standing), row);
    if (risk < picking->least_risk && accepts(row, picking)) {
        config_release(picking->safest.config);
        picking->safest = (struct measurement){row->id, .config = config_keep(row->config)};
        picking->least_risk = risk;
    }
    return picking->least_risk <= FALLBACK_MODEST;
}

static bool pick_safest(struct picking *picking, struct pick *pick, struct error *error)
{
    const struct standing *chosen = NULL;
    bool ok = true;
    picking->reach = REACH_ANYWHERE;
    picking->least_risk = UINT64_MAX;
    for (picking->at = picking->neighbours;
         ok && picking->least_risk && picking->at < picking->neighbours + picking->count;
         picking->at++) {
        struct pick last = {0};
        int64_t before = picking->safest.id;
        ok = fallback_baseline(picking->at->standing, &last.row, error);
        if (last.row.id)
            weigh(&last.row, picking);
        measurement_release(&last.row);
        ok = ok &&
             (picking->least_risk <= FALLBACK_MODEST || take_first(picking, weigh, &last, error));
        measurement_release(&last.row);
        chosen = picking->safest.id != before ? picking->at->standing : chosen;
    }
    pick->target = chosen ? chosen->target : NULL;
    ok = ok && (!chosen || store_find(chosen->shipping->store, chosen->source->stored->id,
                                      picking->safest.config, &pick->row, error));
    measurement_release(&picking->safest);
    return ok;
}

/* Among the devices that have no dispatch. */
static bool pick_elsewhere(struct picking *picking, struct shipping *shipping, struct pick *pick,
                           struct error *error)
{
    const struct pick_request *request = picking->request;
    struct standings standings;
    bool ok =
        standings_judge(&standings, shipping,
                        &(struct target_filter){request->name, .backend = request->backend}, error);
    for (struct standing *standing = standings.items;
         ok && standing < standings.items + standings.count; standing++) {
        bool serves =
            standing->winner.id && !dispatches_cover(&picking->dispatches, standing->target);
        const struct problem *tuned = serves ? standing->allowed.problem : NULL;
        struct neighbour neighbour = {standing, match_device(request, standing->target),
                                      tuned ? pick_distance(request->problem, tuned) : 0};
        if (neighbour.distance)
            ARENA_PUSH(&picking->arena, picking->neighbours, picking->count, neighbour);
        pick->awaits_sizes |=
            neighbour.distance && fallback_awaits_sizes(standing, &standing->winner);
        ok = failures_add(&picking->failures, standing, error);
    }
    if (picking->count)
        qsort(picking->neighbours, picking->count, sizeof *picking->neighbours, by_distance);
    for (enum match match = MATCH_NEAREST_PROBLEM; ok && !pick->row.id && match > MATCH_NONE;
         match--)
        ok = pick_among(picking, match, pick, error);
    ok = ok && (pick->row.id || pick_safest(picking, pick, error));

    struct config *baseline = ok && !pick->row.id ? allowed_baseline(picking->asked) : NULL;
    pick->baseline_has_failed =
        baseline && (fallback_reach(&picking->failures, request->backend, request->device,
                                    baseline) == REACH_OWN_PROBLEM ||
                     fallback_has_failed_resized(&picking->failures, request->backend, baseline));
    config_release(baseline);
    failures_release(&picking->failures);
    standings_release(&standings);
    return ok && shipping_check(shipping, error);
}

static bool pick_winner(struct picking *picking, struct shipping *shipping, struct pick *pick,
                        struct error *error)
{
    const struct pick_request *request = picking->request;
    struct standing standing;
    json_t *problem = problem_to_json(request->problem);
    bool ok = standing_find(&standing, shipping, request->name, request->backend, request->device,
                            request->info, problem, error);
    if (standing.winner.id && !dispatches_cover(&picking->dispatches, standing.target)) {
        *pick = (struct pick){standing.winner, MATCH_EXACT, standing.target,
                              .variant = DISPATCH_NO_VARIANT};
        standing.winner = (struct measurement){0};
    }
    standing_release(&standing);
    json_decref(problem);
    return ok && (pick->row.id || pick_elsewhere(picking, shipping, pick, error));
}

/* The variant that a dispatch offers. */
struct offer {
    struct dispatch_standing *dispatch;
    const struct tried_variant *tried; /* NULL if there is none */
    enum match match;
};

static bool beats(enum match match, uint64_t risk, struct offer offer)
{
    return !offer.tried || match > offer.match ||
           (match == MATCH_NONE && offer.match == MATCH_NONE && risk < offer.tried->risk);
}

static struct offer find_offer(const struct picking *picking, const struct config *values)
{
    struct offer best = {0};
    for (size_t k = 0; k < picking->dispatches.count; k++) {
        struct dispatch_standing *dispatch = picking->dispatches.items[k];
        enum match match = match_device(picking->request, dispatch->tried->standing->target);
        struct dispatch_question question = {values, picking->asked, picking->request->info,
                                             match == MATCH_NEAREST_PROBLEM ? DEVICE_OWN
                                             : match == MATCH_NONE          ? DEVICE_UNLIKE
                                                                            : DEVICE_SIMILAR};
        const struct tried_variant *tried = dispatch_choose(dispatch, &question);
        if (tried && beats(match, tried->risk, best))
            best = (struct offer){dispatch, tried, match};
    }
    return best;
}

/* The row is of this very problem if the variant has one there, and else of where it was tried. */
static bool take_offer(struct offer offer, const struct config *values, struct pick *pick,
                       struct error *error)
{
    size_t size = dispatch_find_size(offer.dispatch, values);
    bool is_measured =
        size != SIZE_MAX && offer.dispatch->dispatch.sizes[size].variant != DISPATCH_NO_VARIANT;
    bool is_exact = is_measured && offer.match == MATCH_NEAREST_PROBLEM;
    const struct config *config = offer.tried->row.config;
    struct standing *standing =
        is_measured ? dispatch_judge_size(offer.dispatch, size, error) : offer.tried->standing;
    measurement_release(&pick->row);
    *pick = (struct pick){.match = is_exact ? MATCH_EXACT : offer.match,
                          .variant = offer.tried->variant};
    if (!standing || !standing_find_row(standing, config, &pick->row, error))
        return false;
    pick->target = standing->target;
    if (!pick->row.id)
        pick->row = (struct measurement){offer.tried->row.id, .config = config_keep(config),
                                         .time_ms = NAN};
    return true;
}

/* Whether some device has results, but no dispatch that ships. It judges none of them. */
static bool has_other_devices(const struct picking *picking, struct shipping *shipping)
{
    const struct pick_request *request = picking->request;
    struct stored_target *targets;
    size_t count = 0;
    shipping->has_failed |=
        !catalog_targets(&shipping->catalog, shipping->store,
                         &(struct target_filter){request->name, .backend = request->backend},
                         &targets, &count, &shipping->failure);
    for (size_t k = 0; k < count; k++)
        if (!dispatches_cover(&picking->dispatches, &targets[k]))
            return true;
    return false;
}

bool pick_find(struct shipping *shipping, const struct pick_request *request, struct pick *pick,
               struct error *error)
{
    struct picking picking = {.request = request};
    struct config *values =
        request->problem ? problem_to_config(request->problem) : config_keep(request->values);
    *pick = (struct pick){.variant = DISPATCH_NO_VARIANT};
    picking.asked = allowed_for(&picking.arena, request->problem);
    bool ok = dispatches_add(&picking.dispatches, shipping, request->name, request->backend, values,
                             error);
    struct offer offer = ok ? find_offer(&picking, values) : (struct offer){0};
    if (ok && request->problem &&
        (!offer.tried ||
         (offer.match < MATCH_NEAREST_PROBLEM && has_other_devices(&picking, shipping))))
        ok = pick_winner(&picking, shipping, pick, error);
    if (ok && offer.tried && !(pick->row.id && beats(pick->match, picking.least_risk, offer)))
        ok = take_offer(offer, values, pick, error);
    for (size_t k = 0; k < picking.dispatches.count; k++)
        pick->awaits_sizes |= picking.dispatches.items[k]->awaits_sizes;
    config_release(values);
    dispatches_release(&picking.dispatches);
    arena_release(&picking.arena);
    return ok && shipping_check(shipping, error);
}
