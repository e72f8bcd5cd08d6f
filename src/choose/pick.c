#include "choose/pick.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "choose/fallback.h"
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

/* The factor by which two problems differ: 1 only if they are the same, and 0 if they differ in
 * text. */
static double distance_between(const struct problem *asked, const struct problem *tuned)
{
    double distance = 1;
    for (size_t k = 0; k < asked->value_count; k++) {
        struct value own = asked->slots[asked->value_slots[k]],
                     theirs = tuned->slots[asked->value_slots[k]];
        double a, b;
        if (value_same(own, theirs))
            continue;
        if (!value_as_real(own, &a) || !value_as_real(theirs, &b))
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

static bool pick_elsewhere(struct shipping *shipping, const struct pick_request *request,
                           struct pick *pick, struct error *error)
{
    struct standings standings;
    struct picking picking = {.request = request};
    picking.asked = allowed_for(&picking.arena, request->problem);
    bool ok =
        standings_judge(&standings, shipping,
                        &(struct target_filter){request->name, .backend = request->backend}, error);
    for (struct standing *standing = standings.items;
         ok && standing < standings.items + standings.count; standing++) {
        const struct problem *tuned = standing->winner.id ? standing->allowed.problem : NULL;
        struct neighbour neighbour = {standing, match_device(request, standing->target),
                                      tuned ? distance_between(request->problem, tuned) : 0};
        if (neighbour.distance)
            ARENA_PUSH(&picking.arena, picking.neighbours, picking.count, neighbour);
        pick->awaits_sizes |= neighbour.distance && fallback_awaits_sizes(standing);
        ok = failures_add(&picking.failures, standing, error);
    }
    if (picking.count)
        qsort(picking.neighbours, picking.count, sizeof *picking.neighbours, by_distance);
    for (enum match match = MATCH_NEAREST_PROBLEM; ok && !pick->row.id && match > MATCH_NONE;
         match--)
        ok = pick_among(&picking, match, pick, error);
    ok = ok && (pick->row.id || pick_safest(&picking, pick, error));

    struct config *baseline = ok && !pick->row.id ? allowed_baseline(picking.asked) : NULL;
    pick->baseline_has_failed =
        baseline && (fallback_reach(&picking.failures, request->backend, request->device,
                                    baseline) == REACH_OWN_PROBLEM ||
                     fallback_has_failed_resized(&picking.failures, request->backend, baseline));
    config_release(baseline);
    failures_release(&picking.failures);
    arena_release(&picking.arena);
    standings_release(&standings);
    return ok && shipping_check(shipping, error);
}

bool pick_find(struct shipping *shipping, const struct pick_request *request, struct pick *pick,
               struct error *error)
{
    struct standing standing;
    json_t *problem = problem_to_json(request->problem);
    bool ok = standing_find(&standing, shipping, request->name, request->backend, request->device,
                            request->info, problem, error);
    *pick = (struct pick){standing.winner, standing.winner.id ? MATCH_EXACT : MATCH_NONE,
                          .target = standing.target};
    standing.winner = (struct measurement){0};
    standing_release(&standing);
    json_decref(problem);
    return ok && (pick->row.id || pick_elsewhere(shipping, request, pick, error));
}
