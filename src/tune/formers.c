/* The winners of earlier revisions. They are measured first, and outside the budget. */
#include "tune/campaign.h"

#include "base/clock.h"
#include "store/read.h"

enum { MOST_FORMERS = 3 };

struct seeking {
    struct campaign *campaign;
    struct standing *standing;
};

/* This run, or the spec as written, must list its values: an earlier --set no longer holds. */
static bool is_still_listed(const struct measurement *row, void *context)
{
    const struct seeking *seeking = context;
    struct allowed written = seeking->standing->allowed;
    struct arena arena = {0};
    struct config *config = standing_adapt(seeking->standing, row->config);
    const struct value *slots = allowed_bind(&arena, written.problem, config);
    bool is_listed = allowed_by_constraints(written.problem->spec, slots);
    for (size_t k = 0; is_listed && k < written.problem->spec->parameter_count; k++)
        is_listed = allowed_offers(written, k, slots);
    is_listed =
        is_listed || space_from_config(seeking->campaign->space, config, seeking->campaign->config);
    config_release(config);
    arena_release(&arena);
    return is_listed;
}

bool formers_find(struct campaign *campaign, struct error *error)
{
    struct standing standing = {0};
    struct seeking seeking = {campaign, &standing};
    struct row_filter filter = {is_still_listed, &seeking, .sees_excluded = true};
    bool ok = !campaign->shipping || campaign_judge(campaign, &standing, error);

    for (size_t k = 0, found = 0; ok && standing.allowed.problem && found < MOST_FORMERS &&
                                  k < standing.target->revision_count;
         k++) {
        const struct revision_standing *revision = &standing.revisions[k];
        struct measurement winner = {0};
        if (revision->stored->id < campaign->revision && revision->state != REVISION_FOREIGN)
            ok = store_leader(campaign->store, revision->stored->id, &filter, &winner, error);
        struct config *config = winner.id ? standing_adapt(&standing, winner.config) : NULL;
        found += winner.id != 0;
        if (config)
            config_list_add(&campaign->formers, config);
        config_release(config);
        measurement_release(&winner);
    }
    standing_release(&standing);
    return ok;
}

/* `*job` is NULL if the searcher has had the configuration already, or the run was told to stop. */
static bool measure(struct campaign *campaign, struct config *config, struct job **job,
                    struct error *error)
{
    *job = NULL;
    if (space_from_config(campaign->space, config, campaign->config)) {
        if (!search_claim(campaign->search, campaign->config))
            return true;
        campaign->proposed++;
    }
    *job = job_create(JOB_SEARCH, &config, 1);
    return campaign_carry_out(campaign, job, error);
}

/* Frees the job, which may be NULL. */
static bool take(struct campaign *campaign, struct job **job, const char **reason,
                 struct error *error)
{
    bool ok = !*job || campaign_take(campaign, *job, reason, error);
    job_free(*job);
    *job = NULL;
    return ok;
}

/*
 * A baseline that is the reference must be seen to work before anything is judged by it. Its pass
 * then waits in `*baseline`.
 */
static bool measure_former(struct campaign *campaign, struct config *config, struct job **baseline,
                           const char **reason, struct error *error)
{
    bool is_baseline = config_equal(config, campaign->baseline);
    struct measurement stored;
    struct job *job = NULL;
    bool ok = store_find(campaign->store, campaign->revision, config, &stored, error),
         is_stored = stored.id;
    measurement_release(&stored);
    if (!is_baseline && !(is_stored && campaign->fresh) &&
        space_from_config(campaign->space, config, campaign->config))
        campaign->unbudgeted++;
    if (!ok || is_stored)
        return ok;
    if (!is_baseline && campaign->progress.planned)
        campaign->progress.planned += !campaign->budget.whole ||
                                      !space_from_config(campaign->space, config, campaign->config);
    if (campaign->baseline_is_reference && !*baseline)
        ok = measure(campaign, campaign->baseline, baseline, error);
    if (ok && *baseline && (is_baseline || (*baseline)->measurements->status != STATUS_OK))
        return take(campaign, baseline, reason, error);
    return ok && (*campaign->observer->stop ||
                  (measure(campaign, config, &job, error) && take(campaign, &job, reason, error)));
}

bool formers_measure(struct campaign *campaign, const char **reason, struct error *error)
{
    struct job *baseline = NULL;
    double start = clock_seconds();
    bool ok = campaign->is_at_formers = true;
    for (size_t k = 0; ok && !*reason && !*campaign->observer->stop && k < campaign->formers.count;
         k++)
        ok = measure_former(campaign, campaign->formers.items[k], &baseline, reason, error);
    ok = ok && (*campaign->observer->stop || take(campaign, &baseline, reason, error));
    job_free(baseline);
    campaign->is_at_formers = false;
    campaign->unbudgeted_seconds = clock_seconds() - start;
    return ok;
}
