/* Resuming: what the database holds of a campaign's revision. */
#include <math.h>

#include "tune/campaign.h"

struct recall {
    struct campaign *campaign;
    struct hash baseline;
    enum status baseline_status;
    struct revision_standing *standing; /* or NULL */
    json_t *excluded;                   /* the ids of the rows that may not ship */
};

static void recall_one(const struct measurement *measurement, void *context)
{
    struct recall *recall = context;
    struct campaign *campaign = recall->campaign;
    bool is_in_space = space_from_config(campaign->space, measurement->config, campaign->config);
    struct row_filter rule = standing_filter(recall->standing);
    struct measurement counted = *measurement;
    if (recall->standing && measurement->status == STATUS_OK &&
        (is_in_space ? standing_has_failed_since(recall->standing, measurement)
                     : !rule.accepts(measurement, rule.context))) {
        json_array_append_new(recall->excluded, json_integer(measurement->id));
        counted.objective = NAN;
    }
    if (!is_in_space || campaign->fresh)
        return;
    campaign_count(campaign, &counted);
    if (!hash_equal(space_key(campaign->space, campaign->config), recall->baseline))
        return;
    recall->baseline_status = measurement->status;
    campaign->health.needs_priming = true;
    if (measurement->status == STATUS_OK)
        campaign->health.known_good = config_keep(campaign->baseline);
}

/* Tells the searcher what is stored, and the store which of that may no longer win. */
static bool read_stored(struct recall *recall, struct error *error)
{
    struct campaign *campaign = recall->campaign;
    struct standing standing = {0};
    bool ok = !campaign->shipping || campaign_judge(campaign, &standing, error);
    for (size_t k = 0; standing.target && k < standing.target->revision_count; k++)
        if (standing.revisions[k].stored->id == campaign->revision)
            recall->standing = &standing.revisions[k];
    recall->excluded = json_array();
    ok = ok &&
         store_visit_current(campaign->store, campaign->revision, recall_one, recall, error) &&
         (!recall->standing ||
          (shipping_check(campaign->shipping, error) &&
           store_exclude(campaign->store, campaign->revision, recall->excluded, error)));
    json_decref(recall->excluded);
    standing_release(&standing);
    return ok;
}

bool campaign_recall(struct campaign *campaign, bool *baseline_has_failed, struct error *error)
{
    space_baseline(campaign->space, campaign->config);
    campaign->baseline = space_to_config(campaign->space, campaign->config);
    struct recall recall = {campaign, space_key(campaign->space, campaign->config),
                            .baseline_status = STATUS_OK};
    if (!read_stored(&recall, error))
        return false;
    campaign->proposed = campaign->tally.count;
    if (!campaign->health.known_good)
        campaign->health.known_good = config_keep(campaign->best.config);
    *baseline_has_failed = recall.baseline_status != STATUS_OK;
    return true;
}
