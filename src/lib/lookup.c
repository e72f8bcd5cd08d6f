#include "lib/lookup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/call.h"
#include "lib/config.h"
#include "store/survey.h"

static bool has_text(const json_t *object, const char *key, const char *text)
{
    const char *stored = json_string_value(json_object_get(object, key));
    return stored && *text && strcmp(stored, text) == 0;
}

/* KTUNE_NEAREST_PROBLEM stands for the same device here. */
static ktune_match match_device(struct venue venue, const json_t *about)
{
    const json_t *stored = json_object_get(about, "device_info");
    if (has_text(about, "device", venue.name))
        return KTUNE_NEAREST_PROBLEM;
    if (venue.device && has_text(stored, "arch", venue.device->arch))
        return KTUNE_SAME_ARCH;
    return venue.device && has_text(stored, "vendor", venue.device->vendor) ? KTUNE_SAME_VENDOR
                                                                            : KTUNE_NO_MATCH;
}

/* The factor by which two problems differ: 1 if they are equal, 0 if they differ in text. */
static double problems_apart(json_t *wanted, const json_t *tuned)
{
    /* A value that only one of them has tells nothing, except that they are not the same. */
    static const double UNKNOWN = 2;
    struct arena arena = {0};
    double apart = json_object_size(tuned) > json_object_size(wanted) ? UNKNOWN : 1;
    for (void *at = json_object_iter(wanted); at; at = json_object_iter_next(wanted, at)) {
        const json_t *other = json_object_get(tuned, json_object_iter_key(at));
        struct value own = value_from_json(&arena, json_object_iter_value(at));
        struct value theirs = other ? value_from_json(&arena, other) : own;
        double a, b;
        if (!other)
            apart *= UNKNOWN;
        else if (!value_as_real(own, &a) || !value_as_real(theirs, &b))
            apart *= value_equal(own, theirs);
        else
            apart *= a > 0 && b > 0 ? fmax(a, b) / fmin(a, b) : 1 + fabs(a - b);
    }
    arena_release(&arena);
    return apart;
}

struct hunt {
    const struct session *session;
    struct venue venue;
    json_t *problem;
    struct pick *pick;
    double nearest;
};

/* The configuration as this space writes it, or NULL if it does not fit this problem. */
static json_t *fit(const struct hunt *hunt, const json_t *config)
{
    const struct task_problem *one = hunt->session->task.problems;
    uint32_t *indices = xcalloc(space_axis_count(one->space), sizeof *indices);
    struct measurement row = {.time_ms = NAN};
    if (space_from_json(one->space, config, indices))
        row.config = space_to_json(one->space, indices);
    free(indices);
    struct error unfit;
    ktune_config *bound =
        row.config ? config_create(one->problem, hunt->venue, &row, NULL, &unfit) : NULL;
    if (!bound)
        json_decref(row.config);
    json_t *fitting = bound ? row.config : NULL;
    ktune_config_free(bound);
    return fitting;
}

static bool consider(struct hunt *hunt, int64_t revision, struct error *error)
{
    struct store *store = hunt->session->store;
    struct pick *pick = hunt->pick;
    json_t *about = store_describe(store, revision, error);
    if (!about)
        return false;
    ktune_match match = match_device(hunt->venue, about);
    double apart = problems_apart(hunt->problem, json_object_get(about, "problem"));
    json_decref(about);
    if (match == KTUNE_NEAREST_PROBLEM && apart == 1)
        match = KTUNE_EXACT;
    if (match == KTUNE_NO_MATCH || apart == 0 || match < pick->match ||
        (match == pick->match && apart >= hunt->nearest))
        return true;
    /* Where the space has been narrowed, the next best of this very problem beats any other's. */
    const struct space *within = match == KTUNE_EXACT ? hunt->session->task.problems->space : NULL;
    struct measurement *leaders;
    size_t count;
    if (!campaign_leaders(store, revision, within, 1, &leaders, &count, error))
        return false;
    json_t *config = count ? fit(hunt, leaders->config) : NULL;
    if (config) {
        measurement_release(&pick->row);
        *pick = (struct pick){{.config = config, .time_ms = NAN}, match};
        hunt->nearest = apart;
    }
    if (config && match == KTUNE_EXACT) {
        pick->row.time_ms = leaders->time_ms;
        pick->row.metrics = json_incref(leaders->metrics);
    }
    measurements_free(leaders, count);
    return true;
}

bool lookup_pick(const struct session *session, struct venue venue, struct pick *pick,
                 struct error *error)
{
    const struct task_problem *one = session->task.problems;
    *pick = (struct pick){{.config = json_incref(one->baseline), .time_ms = NAN}, KTUNE_NO_MATCH};
    if (!session->store)
        return true;
    struct hunt hunt = {session, venue, problem_to_json(one->problem), .pick = pick};
    int64_t *revisions;
    size_t count;
    store_begin_survey(session->store);
    bool ok = store_survey_revisions(session->store, session->task.spec->name, venue.backend, NULL,
                                     &revisions, &count, error);
    for (size_t k = 0; ok && k < count; k++)
        ok = consider(&hunt, revisions[k], error);
    store_end_survey(session->store);
    free(revisions);
    json_decref(hunt.problem);
    return ok;
}

ktune_status ktune_lookup(ktune_tuner *tuner, ktune_config **config, ktune_match *match)
{
    if (config)
        *config = NULL;
    if (!tuner || !config)
        return call_fail(KTUNE_BAD_INPUT, "ktune_lookup: an argument is NULL");
    struct call call;
    struct session session;
    struct venue venue;
    struct pick pick = {0};
    struct error error;
    call_enter(&call);
    bool ok =
        session_open(&session, &tuner->settings, "lookup", false, &error) &&
        tuner_settle(tuner, &session, &venue, &error) &&
        session_open_store(&session, STORE_READ, &error) &&
        lookup_pick(&session, venue, &pick, &error) &&
        (*config = config_create(session.task.problems->problem, venue, &pick.row, NULL, &error));
    if (match)
        *match = ok ? pick.match : KTUNE_NO_MATCH;
    measurement_release(&pick.row);
    session_close(&session);
    return call_end(&call, ok, &error);
}
