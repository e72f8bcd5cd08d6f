/* What an application's first call is to run, and whether to search for something better. */
#include <math.h>
#include <stdlib.h>

#include "api/lookup.h"
#include "api/online/online_search.h"
#include "choose/checked.h"
#include "tune/command_text.h"

struct stored_leader {
    struct measurement row; /* zeroed if there is none */
    int rank;
};

/* A leader that has won its final round is preferred, and then one that the views show. */
static bool consider(struct online_search *search, struct revision_standing *revision,
                     struct stored_leader *best, struct error *error)
{
    struct row_filter rule = standing_filter(revision);
    struct measurement row;
    if (!leader_in_space(search->session.store, revision->stored->id,
                         search->session.task.problems->space, &rule, &row, error))
        return false;
    int rank = row.id ? 1 + revision->stored->is_shown + 2 * has_won_final_round(&row) : 0;
    measurement_release(rank > best->rank ? &best->row : &row);
    if (rank > best->rank)
        *best = (struct stored_leader){row, rank};
    return true;
}

/*
 * Only this very revision counts, online or offline: it was validated on this driver and data.
 * Where a dispatch picks, it takes the place of the offline one.
 */
static bool find_stored_leader(struct online_search *search, const struct pick *pick,
                               struct stored_leader *best, struct error *error)
{
    struct session *session = &search->session;
    const struct store_revision *about = &search->offline;
    const struct hash keys[] = {online_search_revision(search), about->key};
    struct standing standing;
    json_t *problem = problem_to_json(session->task.problems->problem);
    bool ok = standing_find(&standing, &session->shipping, session->name, about->backend,
                            about->device, about->device_info, problem, error);
    for (size_t key = 0; key < (pick->variant == DISPATCH_NO_VARIANT ? COUNT_OF(keys) : 1); key++)
        for (size_t k = 0; ok && standing.target && k < standing.target->revision_count; k++)
            if (hash_equal(standing.revisions[k].stored->key, keys[key]))
                ok = consider(search, &standing.revisions[k], best, error);
    standing_release(&standing);
    json_decref(problem);
    return ok;
}

/* Makes the configuration the leader if it passes in a worker. Nothing is stored. */
static bool lead_if_it_passes(struct online_search *search, struct config *config,
                              struct error *error)
{
    struct job *job = job_create(JOB_SEARCH, search->session.task.problems, &config, 1);
    job->samples = 1;
    job->trying = TRY_ALL;
    bool ok = scheduler_run(&search->tuning.scheduler, &job, error);
    if (ok)
        explain_failed_trial(job->problem, NULL, job->measurements);
    if (ok && job->measurements->status == STATUS_OK)
        ok = online_search_set_leader(
            search, &(struct measurement){.config = config, .time_ms = NAN}, error);
    else if (ok)
        error_format(error, ERROR_REFUSED, "%s: %s", status_name(job->measurements->status),
                     job->measurements->message ? job->measurements->message : "");
    job_free(job);
    return ok;
}

static bool skip_search(struct online_search *search, struct error *error)
{
    struct config *baseline = search->session.task.problems->baseline;
    if ((!search->leader.config && !lead_if_it_passes(search, search->first, error)) ||
        (!search->leader.config && !config_equal(baseline, search->first) &&
         !lead_if_it_passes(search, baseline, error)))
        return false;
    online_search_stop_workers(search);
    search->ended = true;
    return search->leader.config ||
           error_prefix(error, "%s: an overhead of 0 allows no search, and the baseline fails: ",
                        search->session.task.spec->path);
}

static bool start_search(struct online_search *search, struct error *error)
{
    if (!session_open_store(&search->session, STORE_WRITE, error) ||
        !online_search_start_thread(search, error))
        return false;
    monitor_enter(&search->monitor);
    while (!search->leader.config && !search->ended)
        monitor_wait(&search->monitor, INFINITY);
    bool ok = !search->failed || search->leader.config;
    if (!ok)
        *error = search->failure;
    monitor_leave(&search->monitor);
    return ok;
}

/*
 * The first configuration to try: the one that won here before an edit, else what a lookup gives. A
 * worker validates it before the application runs it.
 */
static bool find_first(struct online_search *search, const struct pick *pick, struct error *error)
{
    struct session *session = &search->session;
    const struct task_problem *one = session->task.problems;
    const struct device_info *device = &search->tuning.device;
    struct checked former = {0};
    uint32_t *indices = xcalloc(space_axis_count(one->space), sizeof *indices);
    bool ok = !session->store || pick->match == MATCH_EXACT ||
              pick->variant != DISPATCH_NO_VARIANT ||
              checked_find(&session->shipping, session->name, device, one->problem, &former, error);
    bool has_former = former.config && stored_target_is_on(former.target, device->name, device) &&
                      space_from_config(one->space, former.config, indices);
    search->first = config_keep(has_former     ? former.config
                                : pick->row.id ? pick->row.config
                                               : one->baseline);
    free(indices);
    checked_release(&former);
    return ok;
}

bool online_search_start(struct online_search *search, struct error *error)
{
    struct session *session = &search->session;
    struct stored_leader best = {0};
    struct pick pick = {0};
    bool ok = session_open_store(session, STORE_READ, error) &&
              lookup_pick(session, result_target_of(&search->tuning.device), &pick, error) &&
              (!session->store || find_stored_leader(search, &pick, &best, error)) &&
              (best.rank ? online_search_set_leader(search, &best.row, error)
                         : find_first(search, &pick, error));
    measurement_release(&pick.row);
    bool is_tuned = has_won_final_round(&best.row) && !session->preferences.how.fresh;
    if (best.rank)
        search->first = config_keep(best.row.config);
    measurement_release(&best.row);
    return ok && (is_tuned || session->preferences.overhead == 0 ? skip_search(search, error)
                                                                 : start_search(search, error));
}
