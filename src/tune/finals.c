/* The final round. Among many noisy times the least is partly luck, so it must be earned again. */
#include <math.h>
#include <stdlib.h>

#include "tune/campaign.h"

enum { MOST_FINALISTS = 8, USUAL_FINALISTS = 3, MOST_CONTESTS = 4 };

/* How far behind the best a leader may be: to be among the usual finalists, or the further ones. */
static const double USUAL_MARGIN = 0.5, CLOSE_MARGIN = 0.08;

/* NULL if the best leader has had a final round, and that is no older than row `since`. */
static struct job *next_contest(const struct measurement *leaders, size_t count, int64_t since)
{
    if (!count || (leaders->phase == PHASE_FINAL && leaders->id >= since))
        return NULL;
    json_t *configs[MOST_FINALISTS];
    size_t taken = 0;
    while (taken < count &&
           fabs(leaders[taken].objective - leaders->objective) <=
               (taken < USUAL_FINALISTS ? USUAL_MARGIN : CLOSE_MARGIN) * fabs(leaders->objective)) {
        configs[taken] = leaders[taken].config;
        taken++;
    }
    return job_create(JOB_CONTEST, configs, taken);
}

static bool await_contest(struct campaign *campaign, struct job **job, struct error *error)
{
    for (;;) {
        if (!campaign_await(campaign, job, error))
            return false;
        if (!*job || (*job)->kind == JOB_CONTEST)
            return true;
        bool ok = health_judge_probe(campaign, *job, error);
        job_free(*job);
        if (!ok)
            return false;
    }
}

/* Each has run to its end before, so if none of several can now, the device is to blame. */
static bool check_device(const struct campaign *campaign, const struct job *contest,
                         struct error *error)
{
    for (size_t k = 0; k < contest->count; k++) {
        enum status status = contest->measurements[k].status;
        if (status != STATUS_CRASHED && status != STATUS_TIMED_OUT &&
            status != STATUS_LAUNCH_FAILED)
            return true;
    }
    return contest->count < 2 ||
           error_set(error, ERROR_MACHINE, "%s no longer runs any of the leaders: %s",
                     campaign->description.device, contest->measurements->message);
}

bool finals_hold(struct campaign *campaign, struct error *error)
{
    /* An earlier run's final round stands, unless this run has measured rivals to its winner. */
    int64_t since = campaign->progress.done ? INT64_MAX : 0;
    campaign->progress.stage = STAGE_FINAL;
    bool ok = true;
    for (int held = 0; ok && !*campaign->observer->stop; held++) {
        struct measurement *leaders;
        size_t count;
        if (!store_leaders(campaign->store, campaign->revision, MOST_FINALISTS, &leaders, &count,
                           error))
            return false;
        /* Times that drift could keep this going, so in the end any final round will do. */
        struct job *job = next_contest(leaders, count, held < MOST_CONTESTS ? since : 0);
        measurements_free(leaders, count);
        if (!job)
            break;
        campaign_submit(campaign, job);
        if (!await_contest(campaign, &job, error))
            return false;
        ok = !job || (check_device(campaign, job, error) && campaign_commit(campaign, job, error));
        since = job ? job->measurements->id : 0;
        job_free(job);
    }
    return ok;
}
