/* ktune_tune(): what the command does, with a callback in place of its output. */
#include <math.h>

#include "api/call.h"
#include "api/config.h"
#include "tune/mpi/squadron.h"

struct offline {
    struct observer observer;
    struct session session;
    struct call *call;
    ktune_callback callback;
    void *context;

    const struct tuning *tuning; /* the one at work */
    const struct problem *problem;
    ktune_progress progress;
    struct config *best; /* the configuration that `progress.best` describes */
    json_t *notes_given;
    bool all_won;
};

static void report(struct offline *offline, const char *note)
{
    if (!offline->callback)
        return;
    offline->progress.note = note;
    call_leave(offline->call);
    int stops = offline->callback(&offline->progress, offline->context);
    call_enter(offline->call);
    offline->session.stop |= stops != 0;
}

static void show_best(struct offline *offline, const struct measurement *row)
{
    struct error has_passed_so_cannot_fail;
    config_release(offline->best);
    ktune_config_free((ktune_config *)offline->progress.best);
    offline->best = row ? config_keep(row->config) : NULL;
    offline->progress.best =
        row && offline->callback
            ? api_config_create(offline->problem, offline->tuning->task->sources,
                                venue_of(&offline->tuning->device), row, NULL,
                                &has_passed_so_cannot_fail)
            : NULL;
}

static void begin(struct observer *observer, const struct outline *outline)
{
    struct offline *offline = (struct offline *)observer;
    const struct task *task = offline->tuning->task;
    offline->problem = task->problems[outline->problem_index].problem;
    show_best(offline, NULL);
    offline->progress = (ktune_progress){.seconds_left = NAN};
}

static void advance(struct observer *observer, const struct progress *progress)
{
    struct offline *offline = (struct offline *)observer;
    if (progress->best && progress->best->config != offline->best)
        show_best(offline, progress->best);
    offline->progress = (ktune_progress){
        progress->stage == STAGE_FINAL ? KTUNE_FINAL_ROUND : KTUNE_SEARCHING,
        progress->done,
        progress->failed,
        progress->planned,
        progress->seconds,
        progress->seconds_left,
        .best = offline->progress.best,
    };
    report(offline, NULL);
}

static void note(struct observer *observer, const char *text)
{
    struct offline *offline = (struct offline *)observer;
    if (json_object_get(offline->notes_given, text))
        return;
    json_object_set_new_nocheck(offline->notes_given, text, json_true());
    report(offline, text);
}

static const struct space *space_of(const struct offline *offline)
{
    return offline->tuning->task->problems[offline->problem->index].space;
}

static bool conclude(struct observer *observer, const struct conclusion *conclusion,
                     struct error *error)
{
    struct offline *offline = (struct offline *)observer;
    struct measurement *leaders;
    size_t count;
    if (!campaign_leaders(conclusion->store, conclusion->revision, space_of(offline), NULL, 1,
                          &leaders, &count, error))
        return false;
    show_best(offline, count ? leaders : NULL);
    measurements_free(leaders, count);
    offline->all_won &= count > 0;
    offline->progress.stage = KTUNE_CONCLUDED;
    offline->progress.seconds = conclusion->seconds;
    offline->progress.seconds_left = 0;
    report(offline, NULL);
    offline->progress.stage = KTUNE_SEARCHING;
    return true;
}

/* The database is opened late, so that a run that cannot start leaves no file behind. */
static bool search(struct offline *offline, struct tuning *tuning, struct error *error)
{
    struct session *session = &offline->session;
    bool anywhere_in_the_store;
    offline->tuning = tuning;
    bool ok = (session->store || session_open_store(session, STORE_WRITE, error)) &&
              tuning_search(tuning, session->store, &anywhere_in_the_store, error);
    offline->tuning = NULL;
    return ok;
}

static bool tune_on_one(struct offline *offline, struct error *error)
{
    struct session *session = &offline->session;
    struct tuning tuning;
    bool ok = tuning_open(&tuning, &session->task, &session->preferences.how, &offline->observer,
                          error) &&
              search(offline, &tuning, error);
    tuning_close(&tuning);
    return ok;
}

static bool tune_on_many(struct offline *offline, struct error *error)
{
    struct session *session = &offline->session;
    const struct tuning_options *how = &session->preferences.how;
    struct post post = {.size = 1};
    struct cluster cluster;
    cluster_open(&cluster, &post, &offline->observer);
    bool ok = cluster_muster(&cluster, &session->task, how, error);
    for (size_t kind = 0; ok && kind < cluster.roster.kind_count && !session->stop; kind++) {
        struct squadron squadron;
        ok = squadron_open(&squadron, &cluster, kind, &session->task, how, error) &&
             search(offline, &squadron.tuning, error);
        squadron_close(&squadron);
    }
    cluster_close(&cluster);
    return ok;
}

static bool tune(struct offline *offline, struct error *error)
{
    const struct session *session = &offline->session;
    const struct spec_texts *warnings = &session->task.spec->warnings;
    if (session->preferences.has_no_device)
        return error_set(error, ERROR_INPUT,
                         "option backend: ktune cannot measure on 'application'; ask and tell");
    for (size_t k = 0; k < warnings->count; k++)
        note(&offline->observer, warnings->items[k]);
    return devices_are_several(session->preferences.how.choice) ? tune_on_many(offline, error)
                                                                : tune_on_one(offline, error);
}

ktune_status ktune_tune(ktune_tuner *tuner, ktune_callback callback, void *context)
{
    if (!tuner)
        return call_fail(KTUNE_BAD_INPUT, "ktune_tune: an argument is NULL");
    struct call call;
    struct error error;
    call_enter(&call);
    struct offline offline = {
        .observer = {begin, advance, note, conclude, &offline.session.stop},
        .call = &call,
        .callback = callback,
        .context = context,
        .progress.seconds_left = NAN,
        .notes_given = json_object(),
        .all_won = true,
    };
    bool ok = session_open(&offline.session, &tuner->settings, "tune", true, &error) &&
              tune(&offline, &error);
    ktune_status status = offline.session.stop ? KTUNE_STOPPED
                          : !ok                ? call_failure(&error)
                          : !offline.all_won   ? session_none_passed(&offline.session)
                                               : KTUNE_OK;
    show_best(&offline, NULL);
    json_decref(offline.notes_given);
    session_close(&offline.session);
    call_leave(&call);
    return status;
}
