#include "tune/campaign.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "measure/plan/revision.h"
#include "measure/plan/score.h"

/* A searcher that ignores answers is asked this many times further ahead than one that adapts. */
enum { LOOKAHEAD = 4 };

static const double TICK_SECONDS = 0.1;
static const double ASKING_SECONDS = 0.001;  /* in a row, before the runner gets its turn */
static const double THINKING_SECONDS = 0.01; /* between questions to a searcher that is not ready */
static const double SILENCE_SECONDS = 120;

/* Past a problem's share of the time, what is on the device has this long to finish. */
static const double GRACE_SECONDS = 1;

/* The final round's part of that share: a fifth, but no more than a few rounds take. */
static const double FINAL_SHARE = 0.2, FINAL_SECONDS = 4, FINAL_RUNS = 100;

static const char NO_REFERENCE[] = "the baseline failed, and without validators it is the only "
                                   "reference; mend it, change the defaults, or add validators";

static const struct spec *spec_of(const struct campaign *campaign)
{
    return campaign->problem->spec;
}

static double budgeted_seconds(const struct campaign *campaign)
{
    return clock_seconds() - campaign->started_at - campaign->unbudgeted_seconds;
}

double campaign_seconds_left(const struct campaign *campaign)
{
    return campaign->keeps_to_time && campaign->seconds
               ? campaign->seconds - budgeted_seconds(campaign)
               : INFINITY;
}

/* So that each problem has a result, and each run gets further than the last. */
static bool must_finish_one(const struct campaign *campaign)
{
    return !campaign->progress.done && campaign->progress.stage != STAGE_FINAL &&
           (!campaign->tally.count || !campaign->run_has_measured);
}

static bool is_overdue(const struct campaign *campaign)
{
    return !must_finish_one(campaign) && !campaign->is_at_formers &&
           campaign_seconds_left(campaign) < -GRACE_SECONDS;
}

static void report(struct campaign *campaign, const struct measurement *latest)
{
    struct progress *progress = &campaign->progress;
    progress->seconds = clock_seconds() - campaign->started_at;
    progress->seconds_left = NAN;
    if (progress->done && progress->planned >= progress->done)
        progress->seconds_left = progress->seconds * (double)(progress->planned - progress->done) /
                                 (double)progress->done;
    if (campaign->budget.seconds)
        progress->seconds_left = fmin(
            progress->seconds_left, fmax(0, campaign->budget.seconds - budgeted_seconds(campaign)));
    progress->best = campaign->best.config ? &campaign->best : NULL;
    progress->latest = latest;
    campaign->observer->advance(campaign->observer, progress);
}

void campaign_count(struct campaign *campaign, const struct measurement *measurement)
{
    double cost = score_cost(spec_of(campaign), measurement->objective);
    search_tell(campaign->search, campaign->config,
                (struct outcome){measurement->status, cost, measurement->compile_ms});
    if (!tally_add(&campaign->tally, cost))
        return;
    config_release(campaign->best.config);
    campaign->best = (struct measurement){.config = config_keep(measurement->config),
                                          .time_ms = measurement->time_ms,
                                          .objective = measurement->objective};
    campaign->runner->best_cost = cost;
}

bool campaign_judge(const struct campaign *campaign, struct standing *standing, struct error *error)
{
    const struct store_revision *about = &campaign->description;
    json_t *problem = problem_to_json(campaign->problem);
    bool ok = standing_find(standing, campaign->shipping, about->name, about->backend,
                            about->device, about->device_info, problem, error);
    json_decref(problem);
    return ok;
}

void campaign_submit(struct campaign *campaign, struct job *job)
{
    if (job->kind != JOB_PROBE)
        health_prime(campaign);
    campaign->out++;
    campaign->runner->submit(campaign->runner, job);
}

static bool has_evaluations_left(const struct campaign *campaign)
{
    return !campaign->budget.evaluations ||
           campaign->proposed < campaign->budget.evaluations + campaign->unbudgeted;
}

static void propose(struct campaign *campaign)
{
    struct config *config = space_to_config(campaign->space, campaign->config);
    campaign_submit(campaign, job_create(JOB_SEARCH, &config, 1));
    config_release(config);
    campaign->proposed++;
}

/* False if it is measured already, or lies outside the space or the budget. */
static bool propose_known(struct campaign *campaign, const struct config *config)
{
    if (!has_evaluations_left(campaign) ||
        !space_from_config(campaign->space, config, campaign->config) ||
        !search_claim(campaign->search, campaign->config))
        return false;
    propose(campaign);
    return true;
}

/*
 * Sets `*dry` once there is nothing more to propose, and shortens `*pause` if there is more to ask
 * soon. With a recording it never breaks off by the clock, which would change a seed's order.
 */
static bool top_up(struct campaign *campaign, const char **dry, double *pause, struct error *error)
{
    struct runner *runner = campaign->runner;
    double asked_before = campaign->searching_seconds;
    size_t width = runner->in_order ? LOOKAHEAD * runner->width : runner->width;
    while (!*dry && campaign->out < width) {
        if (!has_evaluations_left(campaign)) {
            *dry = "the evaluations are used up";
            break;
        }
        if (campaign->description.device_info &&
            campaign->searching_seconds - asked_before > ASKING_SECONDS) {
            *pause = 0;
            break;
        }
        double start = clock_seconds();
        enum proposal proposal = search_ask(campaign->search, campaign->config, error);
        campaign->searching_seconds += clock_seconds() - start;
        if (proposal == PROPOSAL_DONE)
            *dry = campaign->budget.until_gains_stop ? "the gains have stopped"
                                                     : "the searcher has no more to try";
        if (proposal == PROPOSAL_LATER)
            *pause = THINKING_SECONDS;
        if (proposal != PROPOSAL_MADE)
            return proposal != PROPOSAL_ERROR;
        propose(campaign);
    }
    return true;
}

bool campaign_commit(struct campaign *campaign, struct job *job, struct error *error)
{
    const struct device_info *device = campaign->description.device_info;
    for (size_t k = 0; k < job->count; k++)
        score_measurement(campaign->problem, &job->measurements[k]);
    const char *uuid = job->device_uuid || !device ? job->device_uuid : device->uuid;
    return store_add(campaign->store, campaign->run, campaign->revision, uuid, job->measurements,
                     job->count, error);
}

bool campaign_take(struct campaign *campaign, struct job *job, const char **reason,
                   struct error *error)
{
    const struct measurement *measurement = job->measurements;
    if (!campaign_commit(campaign, job, error))
        return false;
    if (!job->repeated) {
        /* Later problems do not pay for a measurement that could not be cut short. */
        if (must_finish_one(campaign) && !campaign->is_at_formers)
            campaign->unbudgeted_seconds += fmax(0, -campaign_seconds_left(campaign));
        if (space_from_config(campaign->space, measurement->config, campaign->config))
            campaign_count(campaign, measurement);
        campaign->progress.done++;
        campaign->progress.failed += measurement->status != STATUS_OK;
    }
    report(campaign, measurement);
    health_observe(campaign, measurement);
    if (campaign->baseline_is_reference && measurement->status != STATUS_OK &&
        config_equal(measurement->config, campaign->baseline))
        *reason = NO_REFERENCE;
    return true;
}

static bool wait_a_moment(struct campaign *campaign, double seconds, struct job **job,
                          struct error *error)
{
    if (!campaign->runner->wait(campaign->runner, seconds, job, error))
        return false;
    if (*job)
        campaign->out--;
    else
        report(campaign, NULL);
    return true;
}

bool campaign_carry_out(struct campaign *campaign, struct job **job, struct error *error)
{
    const struct job *awaited = *job;
    campaign_submit(campaign, *job);
    for (*job = NULL;
         !*campaign->observer->stop && !(campaign->has_left_jobs = is_overdue(campaign));) {
        if (!wait_a_moment(campaign, TICK_SECONDS, job, error))
            return false;
        if (*job == awaited)
            return true;
        bool ok = !*job || health_judge_probe(campaign, *job, error);
        job_free(*job);
        *job = NULL;
        if (!ok)
            return false;
    }
    return true;
}

static const char *reason_to_end(const struct campaign *campaign)
{
    /* However short the time, a run measures something. */
    double seconds = campaign->tally.count ? budgeted_seconds(campaign) : 0;
    struct budget budget = campaign->budget;
    if (campaign->keeps_to_time)
        budget.seconds -= fmin(FINAL_SHARE * budget.seconds,
                               fmax(FINAL_SECONDS, FINAL_RUNS * campaign->best.time_ms / 1000));
    if (spec_of(campaign)->group_count)
        budget.patience = 0; /* the searcher applies it to each group */
    return budget_exhausted(&budget, &campaign->tally, spec_of(campaign)->objectives[0].maximize,
                            seconds);
}

static bool search(struct campaign *campaign, const char **reason, struct error *error)
{
    const char *dry = NULL;
    bool withdrawn = false;
    if (!*reason && !formers_measure(campaign, reason, error))
        return false;
    *reason = *reason ? *reason : reason_to_end(campaign);
    if (!*reason && campaign->opener)
        propose_known(campaign, campaign->opener);
    if (*reason || !propose_known(campaign, campaign->baseline))
        campaign->health.needs_priming = !campaign->progress.done;
    while (!*campaign->observer->stop) {
        double pause = TICK_SECONDS;
        if (!*reason && !(*reason = reason_to_end(campaign)) &&
            !top_up(campaign, &dry, &pause, error))
            return false;
        if (*reason && !withdrawn) {
            campaign->out -= campaign->runner->withdraw(campaign->runner);
            withdrawn = true;
        }
        if (!campaign->out && pause == TICK_SECONDS && !health_confirm(campaign))
            break;
        /* Nothing has shown since the last failures that the device still works. */
        if ((campaign->has_left_jobs = is_overdue(campaign)))
            return health_retract_suspects(campaign, error);
        struct job *job;
        bool ok = wait_a_moment(campaign, pause, &job, error) &&
                  (!job || (job->kind == JOB_PROBE ? health_judge_probe(campaign, job, error)
                                                   : campaign_take(campaign, job, reason, error)));
        job_free(job);
        if (!ok)
            return false;
    }
    if (!*reason && (double)campaign->tally.count >= space_size(campaign->space).valid)
        *reason = "the whole space is measured";
    if (!*reason)
        *reason = *campaign->observer->stop || !dry ? "it was interrupted" : dry;
    return true;
}

static bool measure_extent(const struct space *space, struct search_options options, double *extent,
                           struct error *error)
{
    options.searcher = "exhaustive";
    struct search *whole = search_open(space, &options, error);
    if (!whole)
        return false;
    *extent = search_extent(whole);
    search_close(whole);
    return true;
}

static void pass_on_budget(const struct campaign *campaign, struct search_options *options)
{
    const struct budget *budget = &campaign->budget;
    options->budget = budget->evaluations;
    options->timed = budget->seconds > 0;
    options->deadline = budget->seconds ? campaign->started_at + budget->seconds : 0;
    /* A searcher may end by itself only where the first line of output says so. */
    options->patience =
        budget->patience || budget->until_gains_stop ? budget->patience : UINT64_MAX;
}

static bool find_priors(struct campaign *campaign, struct search_options *options,
                        struct error *error)
{
    const struct spec_objective *objective = spec_of(campaign)->objectives;
    json_t *problem = problem_to_json(campaign->problem);
    struct store_revision present = campaign->description;

    present.problem = problem;
    present.objective = objective->formula.text;
    present.maximize = objective->maximize;
    bool ok = advice_from_store(&campaign->advice, campaign->store, &present, options, error);
    json_decref(problem);
    return ok;
}

static bool open_search(struct campaign *campaign, const char **searcher, struct error *error)
{
    const struct spec *spec = spec_of(campaign);
    double valid = space_size(campaign->space).valid;
    struct search_options options = {
        .searcher = spec->search.searcher,
        .seed = campaign->seed,
        .groups = spec->groups,
        .group_count = spec->group_count,
        .command = {spec->search.command, spec->folder, SILENCE_SECONDS},
    };
    double extent;
    if (!measure_extent(campaign->space, options, &extent, error) ||
        !budget_resolve(campaign->problem, valid, extent, campaign->seconds, &campaign->budget,
                        error))
        return false;
    pass_on_budget(campaign, &options);
    /* A model would only slow down a search that visits everything anyway. */
    if (campaign->budget.whole && strcmp(options.searcher, "auto") == 0)
        options.searcher = "exhaustive";
    *searcher = options.searcher;
    campaign->advice = (struct advice){.problem = campaign->problem, .space = campaign->space};
    if (!advice_from_spec(&campaign->advice, &options, error) ||
        (strcmp(options.searcher, "auto") == 0 && !find_priors(campaign, &options, error)) ||
        !(campaign->search = search_open(campaign->space, &options, error)))
        return false;
    campaign->runner->in_order = !search_adapts(campaign->search);
    return true;
}

static void mention_priors(const struct campaign *campaign)
{
    const struct advice *advice = &campaign->advice;
    if (!advice->prior_count)
        return;
    char *note = xasprintf("the search learns from %zu results of %zu other %s", advice->prior_rows,
                           advice->prior_count,
                           advice->prior_count == 1 ? "problem, device or revision"
                                                    : "problems, devices or revisions");
    campaign->observer->note(campaign->observer, note);
    free(note);
}

static void announce(struct campaign *campaign, const char *searcher)
{
    const struct budget *budget = &campaign->budget;
    json_t *problem = problem_to_json(campaign->problem);
    struct outline outline = {
        .name = campaign->description.name,
        .backend = campaign->description.backend,
        .device = campaign->description.device,
        .searcher = searcher,
        .problem = problem,
        .problem_index = campaign->problem->index,
        .size = space_size(campaign->space),
        .budget = *budget,
        .in_groups = spec_of(campaign)->group_count > 0,
        .stored = campaign->tally.count,
    };
    campaign->observer->begin(campaign->observer, &outline);
    mention_priors(campaign);
    json_decref(problem);
    double most = fmin(budget->evaluations ? (double)budget->evaluations : INFINITY,
                       search_extent(campaign->search));
    if ((budget->evaluations || budget->whole) && most > (double)outline.stored && most < 0x1p63)
        campaign->progress.planned = (uint64_t)most - outline.stored;
}

static bool conclude(struct campaign *campaign, const char *reason, struct error *error)
{
    struct measurement *leaders;
    size_t count;
    if (!campaign_leaders(campaign->store, campaign->revision,
                          campaign->confined ? campaign->space : NULL, NULL, 1, &leaders, &count,
                          error))
        return false;
    campaign->has_winner = count > 0;

    measurements_free(leaders, count);
    struct conclusion conclusion = {
        .store = campaign->store,
        .revision = campaign->revision,
        .baseline = campaign->baseline,
        .reason = reason,
        .done = campaign->progress.done,
        .seconds = clock_seconds() - campaign->started_at,
        .searching_seconds = campaign->searching_seconds,
        .effort = campaign->runner->effort,
    };
    return campaign->observer->conclude(campaign->observer, &conclusion, error);
}

static bool begin_revision(struct campaign *campaign, struct error *error)
{
    struct arena arena = {0};
    struct store_revision revision = campaign->description;
    revision_describe(&arena, campaign->problem, &revision);
    bool ok =
        store_begin_revision(campaign->store, campaign->run, &revision, &campaign->revision, error);
    revision_release(&revision);
    arena_release(&arena);
    return ok;
}

/* A revision that has deferred to another is shown once its search has run its course. */
static bool step_forward(struct campaign *campaign, struct error *error)
{
    if (!campaign->description.defers || *campaign->observer->stop)
        return true;
    campaign->description.defers = false;
    return begin_revision(campaign, error);
}

bool campaign_run(struct campaign *campaign, struct error *error)
{
    const char *searcher;
    bool baseline_has_failed;
    campaign->started_at = clock_seconds();
    if (!campaign->description.name)
        campaign->description.name = spec_of(campaign)->name;
    campaign->tally.best_cost = NAN;
    campaign->config = xcalloc(space_axis_count(campaign->space), sizeof *campaign->config);
    bool ok = open_search(campaign, &searcher, error) && begin_revision(campaign, error) &&
              campaign_recall(campaign, &baseline_has_failed, error) &&
              formers_find(campaign, error);
    if (ok) {
        const char *reason =
            campaign->baseline_is_reference && baseline_has_failed ? NO_REFERENCE : NULL;
        announce(campaign, searcher);
        /* Another run may have scored the revision its own way meanwhile. */
        ok = search(campaign, &reason, error) && begin_revision(campaign, error) &&
             (reason == NO_REFERENCE || campaign->has_left_jobs || finals_hold(campaign, error)) &&
             step_forward(campaign, error);
        /* What was measured before an error is still worth showing. */
        struct error second;
        if (!ok && error->kind == ERROR_MACHINE)
            health_retract_suspects(campaign, &second);
        if (ok)
            ok = conclude(campaign, reason, error);
        else if (campaign->progress.done)
            conclude(campaign, "of an error", &second);
    }
    if (campaign->search)
        search_close(campaign->search);
    advice_release(&campaign->advice);
    health_release(&campaign->health);
    config_release(campaign->best.config);
    config_release(campaign->baseline);
    config_list_release(&campaign->formers);
    free(campaign->config);
    return ok;
}

bool campaign_run_alone(struct campaign *campaign, const char *command, struct error *error)
{
    const struct spec *spec = spec_of(campaign);
    campaign->seed = campaign_seed(&spec->search);
    campaign->seconds = spec->search.seconds;
    struct store_run run = {campaign->description.name ? campaign->description.name : spec->name,
                            command, spec->search.searcher, campaign->seed};
    if (!store_begin_run(campaign->store, &run, &campaign->run, error))
        return false;
    bool ok = campaign_run(campaign, error);
    struct error second;
    return store_end_run(campaign->store, campaign->run, ok ? error : &second) && ok;
}
