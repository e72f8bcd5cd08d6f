/* The final round. Among many noisy times the least is partly luck, so it must be earned again. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "measure/plan/score.h"
#include "tune/campaign.h"

enum { MOST_FINALISTS = 8, USUAL_FINALISTS = 3, MOST_CONTESTS = 4, MOST_DEFENCES = 8 };

/* How far behind the best a leader may be: to be among the usual finalists, or the further ones. */
static const double USUAL_MARGIN = 0.5, CLOSE_MARGIN = 0.08;

/* A run this short is cheap to repeat, and one stall can put it any distance behind. */
static const double SHORT_RUN_MS = 1;

static const double SHORTEST_ROUND_SECONDS = 0.02;

/*
 * A kernel's time depends on the clocks, and where a runner keeps running the leader, those depend
 * on the power that the leader draws. One that has won at another's clocks may be far slower at its
 * own, so it must win again as the leader. Rows say so by this message, which outlasts the run.
 */
static const char AT_ANOTHERS_CLOCKS[] = "timed while another configuration led";

/* The final rounds that this run has held. */
struct record {
    int contests, defences;
    int64_t since;           /* a final row from this id on has met all its rivals */
    struct config *champion; /* of the last round, or NULL */
};

bool finals_is_conclusive(const struct measurement *row)
{
    return row->phase == PHASE_FINAL &&
           !(row->message && strcmp(row->message, AT_ANOTHERS_CLOCKS) == 0);
}

static bool is_at_own_clocks(const struct campaign *campaign, const struct measurement *row)
{
    return campaign->runner->runs_leader && finals_is_conclusive(row);
}

static bool is_finalist(const struct measurement *leaders, size_t rank)
{
    bool usual = rank < USUAL_FINALISTS;
    return (usual && leaders[rank].time_ms < SHORT_RUN_MS) ||
           fabs(leaders[rank].objective - leaders->objective) <=
               (usual ? USUAL_MARGIN : CLOSE_MARGIN) * fabs(leaders->objective);
}

static bool has_entered(const struct job *contest, const struct config *config)
{
    for (size_t k = 0; k < contest->count; k++)
        if (config_equal(contest->measurements[k].config, config))
            return true;
    return false;
}

/*
 * The last round's champion always takes part: if the device was slow for that round, its new time
 * has put it behind configurations that it has not met. No other gives up a time that it had at its
 * own clocks for one at the leader's.
 */
static struct job *next_contest(const struct campaign *campaign, struct config *champion,
                                const struct measurement *leaders, size_t count)
{
    struct config *configs[MOST_FINALISTS], *absent_champion = champion;
    size_t taken = 0;
    for (size_t rank = 0; rank < count && taken < MOST_FINALISTS && is_finalist(leaders, rank);
         rank++) {
        struct config *config = leaders[rank].config;
        if (rank > 0 && is_at_own_clocks(campaign, &leaders[rank]))
            continue;
        configs[taken++] = config;
        if (config_equal(config, absent_champion))
            absent_champion = NULL;
    }
    if (absent_champion) {
        taken -= taken == MOST_FINALISTS;
        configs[taken++] = absent_champion;
    }
    return job_create(JOB_ROUND, configs, taken);
}

/* The best leader that is not in the contest, or NULL. */
static struct config *find_witness(const struct job *contest, const struct measurement *leaders,
                                   size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (!has_entered(contest, leaders[k].config))
            return leaders[k].config;
    return NULL;
}

/* A new reference, or NULL if none passed. The contest has been committed. */
static struct config *find_champion(const struct spec *spec, const struct job *contest)
{
    struct config *champion = NULL;
    double least = INFINITY;
    for (size_t k = 0; k < contest->count; k++) {
        const struct measurement *row = &contest->measurements[k];
        if (row->status == STATUS_OK && score_cost(spec, row->objective) < least) {
            least = score_cost(spec, row->objective);
            champion = row->config;
        }
    }
    return config_keep(champion);
}

static bool none_ran(const struct job *job)
{
    for (size_t k = 0; k < job->count; k++) {
        enum status status = job->measurements[k].status;
        if (status != STATUS_CRASHED && status != STATUS_TIMED_OUT &&
            status != STATUS_LAUNCH_FAILED)
            return false;
    }
    return true;
}

/* The first has the device's memory to itself. A later one may only have found it taken. */
static bool is_excused(const struct job *contest, size_t index)
{
    return index > 0 && contest->measurements[index].status == STATUS_LAUNCH_FAILED;
}

/*
 * Each finalist has run to its end before. If none can now, the device is to blame, unless it still
 * runs `witness`, the next best, or there is only the one configuration to go by.
 */
static bool commit_contest(struct campaign *campaign, struct job *contest, struct config *witness,
                           struct error *error)
{
    bool device_failed = none_ran(contest) && (witness || contest->count > 1);
    if (device_failed && witness) {
        struct job *probe = job_create(JOB_PROBE, &witness, 1);
        if (!campaign_carry_out(campaign, &probe, error))
            return false;
        if (!probe)
            return true;
        device_failed = none_ran(probe);
        job_free(probe);
    }
    if (device_failed)
        return error_set(error, ERROR_MACHINE, "%s no longer runs any of the leaders: %s",
                         campaign->description.device, contest->measurements->message);
    size_t kept = 0;
    for (size_t k = 0; k < contest->count; k++)
        if (contest->measurements[k].id || is_excused(contest, k))
            measurement_release(&contest->measurements[k]);
        else
            contest->measurements[kept++] = contest->measurements[k];
    contest->count = kept;
    return campaign_commit(campaign, contest, error);
}

bool finals_commit_failures(struct campaign *campaign, struct job *contest, struct error *error)
{
    bool ok = true;
    for (size_t k = 0; ok && contest->kind == JOB_ROUND && k < contest->count; k++) {
        struct job one = {.measurements = &contest->measurements[k], .count = 1};
        if (one.measurements->status != STATUS_OK && !one.measurements->id &&
            !is_excused(contest, k))
            ok = campaign_commit(campaign, &one, error);
    }
    return ok;
}

struct confining {
    const struct space *space;
    const struct row_filter *filter;
    uint32_t *config; /* scratch */
};

static bool is_admitted(const struct measurement *row, void *context)
{
    const struct confining *confining = context;
    const struct row_filter *filter = confining->filter;
    return space_from_config(confining->space, row->config, confining->config) &&
           (!filter || filter->accepts(row, filter->context));
}

bool campaign_leaders(struct store *store, int64_t revision, const struct space *space,
                      const struct row_filter *filter, size_t limit, struct measurement **leaders,
                      size_t *count, struct error *error)
{
    if (!space)
        return store_leaders(store, revision, filter, limit, leaders, count, error);
    struct confining confining = {space, filter,
                                  xcalloc(space_axis_count(space), sizeof(uint32_t))};
    struct row_filter confined = {is_admitted, &confining, filter && filter->sees_excluded};
    bool ok = store_leaders(store, revision, &confined, limit, leaders, count, error);
    free(confining.config);
    return ok;
}

/* Times that drift could keep the rounds going, so in the end any final round will do. */
static bool has_won(const struct campaign *campaign, const struct record *record,
                    const struct measurement *leader)
{
    return leader->phase == PHASE_FINAL &&
           (leader->id >= record->since || record->contests >= MOST_CONTESTS ||
            (record->contests && is_at_own_clocks(campaign, leader)));
}

static bool is_settled(const struct campaign *campaign, const struct record *record,
                       const struct measurement *leader)
{
    return has_won(campaign, record, leader) &&
           (finals_is_conclusive(leader) || record->defences == MOST_DEFENCES);
}

static void mark_challengers(struct job *contest)
{
    for (size_t k = 1; k < contest->count; k++) {
        struct measurement *row = &contest->measurements[k];
        if (row->status == STATUS_OK) {
            free(row->message);
            row->message = xstrdup(AT_ANOTHERS_CLOCKS);
        }
    }
}

/*
 * How many of the leaders there is time for. Only the first round may draw on the spare seconds. A
 * finalist is run to validate it, to warm it up, and for a few samples at least.
 */
static size_t affordable(const struct campaign *campaign, const struct record *record,
                         const struct measurement *leaders, size_t count)
{
    enum { FEWEST_SAMPLES = 3 };
    const struct spec_timing *timing = &campaign->problem->spec->timing;
    double runs = 1.0 + timing->warmup + (timing->samples ? timing->samples : FEWEST_SAMPLES);
    double left =
        campaign_seconds_left(campaign) + (record->contests ? 0 : campaign->spare_seconds);
    size_t taken = 0;
    while (taken < count && (left -= runs * leaders[taken].time_ms / 1000) > 0)
        taken++;
    return taken;
}

/* At most the first `entrants` of the leaders take part. */
static bool hold_round(struct campaign *campaign, struct record *record,
                       const struct measurement *leaders, size_t count, size_t entrants,
                       struct error *error)
{
    struct job *job = next_contest(campaign, record->champion, leaders, entrants);
    /* Half of what is left, as another configuration may lead afterwards. */
    double left = campaign_seconds_left(campaign);
    job->seconds = isfinite(left) ? fmax(left / 2, SHORTEST_ROUND_SECONDS) : 0;
    struct config *witness = find_witness(job, leaders, count);
    record->defences += has_won(campaign, record, leaders);
    record->contests++;
    bool ok = campaign_carry_out(campaign, &job, error);
    if (ok && job && campaign->runner->runs_leader)
        mark_challengers(job);
    if (ok && job && (ok = commit_contest(campaign, job, witness, error))) {
        record->since = job->measurements->id;
        config_release(record->champion);
        record->champion = find_champion(campaign->problem->spec, job);
    }
    job_free(job);
    return ok;
}

bool finals_hold(struct campaign *campaign, struct error *error)
{
    /* An earlier run's final round stands, unless this run has measured rivals to its winner. */
    struct record record = {.since = campaign->progress.done || campaign->doubts_leaders ? INT64_MAX
                                                                                         : 0};
    campaign->progress.stage = STAGE_FINAL;
    bool ok = true, settled = false;
    while (ok && !settled && !*campaign->observer->stop && !campaign->has_left_jobs) {
        struct measurement *leaders;
        size_t count;
        ok = campaign_leaders(campaign->store, campaign->revision,
                              campaign->confined ? campaign->space : NULL, NULL, MOST_FINALISTS + 1,
                              &leaders, &count, error);
        if (!ok)
            break;
        size_t entrants = affordable(campaign, &record, leaders, count);
        settled = !entrants || is_settled(campaign, &record, leaders);
        ok = settled || hold_round(campaign, &record, leaders, count, entrants, error);
        measurements_free(leaders, count);
    }
    config_release(record.champion);
    return ok;
}
