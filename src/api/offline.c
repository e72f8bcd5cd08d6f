/* ktune_tune(): what the command does, with a callback in place of its output. */
#include <math.h>

#include "api/call.h"
#include "api/config.h"
#include "store/dispatch.h"
#include "tune/engine/engine.h"
#include "tune/run.h"

struct offline {
    struct observer observer;
    struct session session;
    struct call *call;
    ktune_callback callback;
    void *context;

    const struct task_problem *problem; /* that is being tuned */
    ktune_progress progress;
    struct config *best; /* the configuration that `progress.best` describes */
    json_t *notes_given;
    bool all_won, has_failed;
    struct error failure; /* the first */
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

/* The row is of `size`, or with NULL of the problem that is being tuned. */
static void show_best(struct offline *offline, const struct measurement *row, struct config *size)
{
    struct arena arena = {0};
    const struct plan *plan =
        row ? plan_vary(&arena, offline->problem->plan, (struct variation){.size = size}) : NULL;
    struct error has_passed_so_cannot_fail;
    config_release(offline->best);
    ktune_config_free((ktune_config *)offline->progress.best);
    offline->best = row ? config_keep(row->config) : NULL;
    offline->progress.best =
        row && offline->callback
            ? api_config_create(plan->problem, plan->sources, result_target_of(&plan->device), row,
                                NULL, &has_passed_so_cannot_fail)
            : NULL;
    arena_release(&arena);
}

static void begin(struct observer *observer, const struct outline *outline)
{
    struct offline *offline = (struct offline *)observer;
    offline->problem = outline->task_problem;
    show_best(offline, NULL, NULL);
    offline->progress = (ktune_progress){.seconds_left = NAN};
}

static void advance(struct observer *observer, const struct progress *progress)
{
    struct offline *offline = (struct offline *)observer;
    if (progress->best && progress->best->config != offline->best)
        show_best(offline, progress->best, NULL);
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

/* Takes the row, which is zeroed if there is no winner. */
static void report_winner(struct offline *offline, struct measurement *row, struct config *size)
{
    show_best(offline, row->id ? row : NULL, size);
    offline->all_won &= row->id != 0;
    measurement_release(row);
    offline->progress.stage = KTUNE_CONCLUDED;
    report(offline, NULL);
    offline->progress.stage = KTUNE_SEARCHING;
}

/* Each is shown at the first size that it serves, or else at one where it has passed. */
static bool report_variants(struct offline *offline, const struct conclusion *conclusion,
                            struct error *error)
{
    struct dispatch dispatch;
    bool ok = store_read_dispatch(conclusion->store, conclusion->dispatch, &dispatch, error);
    for (size_t variant = 0; ok && variant < dispatch.variant_count; variant++) {
        const struct dispatch_size *size = NULL;
        for (size_t k = 0; !size && k < dispatch.size_count; k++)
            size = dispatch.sizes[k].variant == variant ? &dispatch.sizes[k] : NULL;
        for (size_t k = 0; !size && k < dispatch.estimate_count; k++)
            if (dispatch.estimates[k].variant == variant)
                size = &dispatch.sizes[dispatch.estimates[k].size];
        struct measurement row;
        if (size && (ok = store_find(conclusion->store, size->revision,
                                     dispatch.variants[variant].config, &row, error)))
            report_winner(offline, &row, size->values);
    }
    dispatch_release(&dispatch);
    return ok;
}

static bool conclude(struct observer *observer, const struct conclusion *conclusion,
                     struct error *error)
{
    struct offline *offline = (struct offline *)observer;
    offline->progress.seconds = conclusion->seconds;
    offline->progress.seconds_left = 0;
    if (conclusion->dispatch)
        return report_variants(offline, conclusion, error);
    struct measurement leader = {0};
    if (!conclusion->is_of_dispatch &&
        !leader_in_space(conclusion->store, conclusion->revision, offline->problem->space, NULL,
                         &leader, error))
        return false;
    report_winner(offline, &leader, NULL);
    return true;
}

static struct store *open_store(void *context, struct error *error)
{
    struct session *session = &((struct offline *)context)->session;
    return session->store || session_open_store(session, STORE_WRITE, error) ? session->store
                                                                             : NULL;
}

static void fail(void *context, const struct error *error)
{
    struct offline *offline = context;
    if (!offline->has_failed)
        offline->failure = *error;
    offline->has_failed = true;
}

static bool tune(struct offline *offline, struct error *error)
{
    struct session *session = &offline->session;
    const struct spec_texts *warnings = &session->task.spec->warnings;
    if (session->preferences.has_no_device)
        return error_set(error, ERROR_INPUT,
                         "option backend: ktune cannot measure on 'application'; ask and tell");
    for (size_t k = 0; k < warnings->count; k++)
        note(&offline->observer, warnings->items[k]);
    bool serves_all = run_tune(&(struct tune_run){session->preferences.how, &offline->observer,
                                                  NULL, open_store, fail, offline},
                               &session->task);
    offline->all_won &= serves_all || !session->task.spec->dispatch.variants;
    *error = offline->failure;
    return !offline->has_failed;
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
    show_best(&offline, NULL, NULL);
    json_decref(offline.notes_given);
    session_close(&offline.session);
    call_leave(&call);
    return status;
}
