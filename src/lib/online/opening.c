/* scout_start(): what an application's first call is to run, and whether to search for better. */
#include <math.h>

#include "lib/lookup.h"
#include "lib/online/scout.h"

struct precedent {
    struct measurement row; /* zeroed if there is none */
    int rank;
};

/* Of this very plan, and so validated. One that won a final round outranks one that the views show.
 */
static bool consider(struct scout *scout, struct hash key, struct precedent *best,
                     struct error *error)
{
    const struct session *session = &scout->session;
    struct measurement *leaders = NULL;
    size_t count = 0;
    int64_t revision;
    bool is_shown;
    if (!store_find_revision(session->store, session->task.spec->name, key, &revision, &is_shown,
                             error) ||
        (revision && !campaign_leaders(session->store, revision, session->task.problems->space, 1,
                                       &leaders, &count, error)))
        return false;
    int rank = count ? 1 + is_shown + 2 * finals_is_conclusive(leaders) : 0;
    if (rank > best->rank) {
        struct measurement beaten = best->row;
        *best = (struct precedent){*leaders, rank};
        *leaders = beaten;
    }
    measurements_free(leaders, count);
    return true;
}

/* Promotes the configuration if it passes in a worker. Nothing is stored. */
static bool audition(struct scout *scout, json_t *config, struct error *error)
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
    json_t *baseline = scout->session.task.problems->baseline;
    if ((!scout->leader.config && !audition(scout, scout->opener, error)) ||
        (!scout->leader.config && !json_equal(baseline, scout->opener) &&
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

bool scout_start(struct scout *scout, struct error *error)
{
    struct session *session = &scout->session;
    struct precedent best = {0};
    struct pick pick = {0};
    bool ok = session_open_store(session, STORE_READ, error) &&
              (!session->store ||
               (consider(scout, scout_revision(scout), &best, error) &&
                consider(scout, session->task.problems->plan->revision, &best, error))) &&
              (best.rank ? scout_promote(scout, &best.row, error)
                         : lookup_pick(session, venue_of(&scout->tuning.device), &pick, error));
    bool is_tuned = finals_is_conclusive(&best.row) && !session->preferences.how.fresh;
    scout->opener = json_incref(best.rank ? best.row.config : pick.row.config);
    measurement_release(&best.row);
    measurement_release(&pick.row);
    return ok && (is_tuned || session->preferences.overhead == 0 ? stay_put(scout, error)
                                                                 : search(scout, error));
}
