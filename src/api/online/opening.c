/* scout_start(): what an application's first call is to run, and whether to search for better. */
#include <math.h>
#include <stdlib.h>

#include "api/lookup.h"
#include "api/online/scout.h"
#include "choose/checked.h"

struct precedent {
    struct measurement row; /* zeroed if there is none */
    int rank;
};

/* One that won a final round outranks one that the views show. */
static bool consider(struct scout *scout, struct revision_standing *revision,
                     struct precedent *best, struct error *error)
{
    struct row_filter rule = standing_filter(revision);
    struct measurement *leaders;
    size_t count;
    if (!campaign_leaders(scout->session.store, revision->stored->id,
                          scout->session.task.problems->space, &rule, 1, &leaders, &count, error))
        return false;
    int rank = count ? 1 + revision->stored->is_shown + 2 * finals_is_conclusive(leaders) : 0;
    if (rank > best->rank) {
        struct measurement beaten = best->row;
        *best = (struct precedent){*leaders, rank};
        *leaders = beaten;
    }
    measurements_free(leaders, count);
    return true;
}

/* Of this very plan, online or offline, and so validated on this driver and this data. */
static bool find_precedent(struct scout *scout, struct precedent *best, struct error *error)
{
    struct session *session = &scout->session;
    const struct store_revision *about = &scout->offline;
    const struct hash keys[] = {scout_revision(scout), about->key};
    struct standing standing;
    json_t *problem = problem_to_json(session->task.problems->problem);
    bool ok = standing_find(&standing, &session->shipping, session->name, about->backend,
                            about->device, about->device_info, problem, error);
    for (size_t key = 0; key < COUNT_OF(keys); key++)
        for (size_t k = 0; ok && standing.target && k < standing.target->revision_count; k++)
            if (hash_equal(standing.revisions[k].stored->key, keys[key]))
                ok = consider(scout, &standing.revisions[k], best, error);
    standing_release(&standing);
    json_decref(problem);
    return ok;
}

/* Promotes the configuration if it passes in a worker. Nothing is stored. */
static bool audition(struct scout *scout, struct config *config, struct error *error)
{
    struct job *job = job_create(JOB_SEARCH, &config, 1);
    job->samples = 1;
    bool ok = tuning_carry_out(&scout->tuning, &job, error);
    if (ok && job->measurements->status == STATUS_OK)
        ok = scout_promote(scout, &(struct measurement){.config = config, .time_ms = NAN}, error);
    else if (ok)
        error_format(error, ERROR_REFUSED, "%s: %s", status_name(job->measurements->status),
                     job->measurements->message ? job->measurements->message : "");
    job_free(job);
    return ok;
}

static bool stay_put(struct scout *scout, struct error *error)
{
    struct config *baseline = scout->session.task.problems->baseline;
    if ((!scout->leader.config && !audition(scout, scout->opener, error)) ||
        (!scout->leader.config && !config_equal(baseline, scout->opener) &&
         !audition(scout, baseline, error)))
        return false;
    scout_stop_workers(scout);
    scout->ended = true;
    return scout->leader.config ||
           error_prefix(error, "%s: an overhead of 0 allows no search, and the baseline fails: ",
                        scout->session.task.spec->path);
}

static bool search(struct scout *scout, struct error *error)
{
    if (!session_open_store(&scout->session, STORE_WRITE, error) ||
        !scout_start_thread(scout, error))
        return false;
    monitor_enter(&scout->monitor);
    while (!scout->leader.config && !scout->ended)
        monitor_wait(&scout->monitor, INFINITY);
    bool ok = !scout->failed || scout->leader.config;
    if (!ok)
        *error = scout->failure;
    monitor_leave(&scout->monitor);
    return ok;
}

/*
 * The first configuration to try: the one that won here before an edit, else what a lookup gives. A
 * worker validates it before the application runs it.
 */
static bool find_opener(struct scout *scout, struct error *error)
{
    struct session *session = &scout->session;
    const struct task_problem *one = session->task.problems;
    const struct device_info *device = &scout->tuning.device;
    struct checked former = {0};
    struct pick pick = {0};
    uint32_t *indices = xcalloc(space_axis_count(one->space), sizeof *indices);
    bool ok =
        lookup_pick(session, venue_of(device), &pick, error) &&
        (!session->store || pick.match == MATCH_EXACT ||
         checked_find(&session->shipping, session->name, device, one->problem, &former, error));
    bool has_former = former.config && stored_target_is_on(former.target, device->name, device) &&
                      space_from_config(one->space, former.config, indices);
    scout->opener = config_keep(has_former    ? former.config
                                : pick.row.id ? pick.row.config
                                              : one->baseline);
    free(indices);
    checked_release(&former);
    measurement_release(&pick.row);
    return ok;
}

bool scout_start(struct scout *scout, struct error *error)
{
    struct session *session = &scout->session;
    struct precedent best = {0};
    bool ok = session_open_store(session, STORE_READ, error) &&
              (!session->store || find_precedent(scout, &best, error)) &&
              (best.rank ? scout_promote(scout, &best.row, error) : find_opener(scout, error));
    bool is_tuned = finals_is_conclusive(&best.row) && !session->preferences.how.fresh;
    if (best.rank)
        scout->opener = config_keep(best.row.config);
    measurement_release(&best.row);
    return ok && (is_tuned || session->preferences.overhead == 0 ? stay_put(scout, error)
                                                                 : search(scout, error));
}
