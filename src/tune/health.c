/* Tells a run of bad configurations from a bad device, or a bad reference. */
#include <stdlib.h>

#include "tune/campaign.h"

enum { FAILURES_BEFORE_PROBE = 6, MISMATCHES_BEFORE_WARNING = 3 };

struct suspect {
    int64_t id;
    struct config *config;
};

static void send_probe(struct campaign *campaign)
{
    campaign->health.probing = true;
    campaign_submit(campaign, job_create(JOB_PROBE, &campaign->health.known_good, 1));
}

void health_prime(struct campaign *campaign)
{
    struct health *health = &campaign->health;
    if (health->needs_priming && health->known_good) {
        health->priming = true;
        send_probe(campaign);
    }
    health->needs_priming = false;
}

static void clear_suspects(struct health *health)
{
    while (health->suspect_count)
        config_release(health->suspects[--health->suspect_count].config);
}

void health_observe(struct campaign *campaign, const struct measurement *measurement)
{
    struct health *health = &campaign->health;
    if (measurement->status == STATUS_OK) {
        if (!health->known_good)
            health->known_good = config_keep(measurement->config);
        if (!health->failed_probes)
            clear_suspects(health);
        return;
    }
    if (measurement->status == STATUS_WRONG_RESULT && !health->known_good &&
        ++health->mismatches == MISMATCHES_BEFORE_WARNING)
        campaign->observer->note(campaign->observer,
                                 "every configuration so far gives a wrong result: the reference "
                                 "or the tolerance may be at fault");
    if (measurement->status == STATUS_COMPILE_FAILED || !health->known_good)
        return;
    struct suspect suspect = {measurement->id, config_keep(measurement->config)};
    ARRAY_PUSH(health->suspects, health->suspect_count, suspect);
    if (health->suspect_count >= FAILURES_BEFORE_PROBE && !health->probing)
        send_probe(campaign);
}

bool health_confirm(struct campaign *campaign)
{
    if (campaign->health.suspect_count)
        send_probe(campaign);
    return campaign->health.suspect_count;
}

bool health_retract_suspects(struct campaign *campaign, struct error *error)
{
    for (size_t k = 0; k < campaign->health.suspect_count; k++)
        if (!store_retract(campaign->store, campaign->health.suspects[k].id, error))
            return false;
    return true;
}

static void measure_suspects_again(struct campaign *campaign)
{
    for (size_t k = 0; k < campaign->health.suspect_count; k++) {
        struct job *job = job_create(JOB_SEARCH, &campaign->health.suspects[k].config, 1);
        job->repeated = true;
        campaign_submit(campaign, job);
    }
}

bool health_judge_probe(struct campaign *campaign, struct job *probe, struct error *error)
{
    struct health *health = &campaign->health;
    const struct measurement *measurement = probe->measurements;
    bool was_priming = health->priming;
    health->probing = health->priming = false;
    if (measurement->status == STATUS_OK) {
        /* If it took a new worker to pass, the old one was at fault for the failures before. */
        if (health->failed_probes) {
            if (!health_retract_suspects(campaign, error))
                return false;
            measure_suspects_again(campaign);
        }
        health->failed_probes = 0;
        clear_suspects(health);
        return true;
    }
    /* A new worker on a working device: this is a later failure of the configuration itself. */
    if (was_priming && measurement->status <= STATUS_OUT_OF_BOUNDS &&
        measurement->status != STATUS_LAUNCH_FAILED) {
        config_release(health->known_good);
        health->known_good = NULL;
        return campaign_commit(campaign, probe, error);
    }
    if (health->failed_probes++ == 0) {
        send_probe(campaign);
        return true;
    }
    return error_set(error, ERROR_MACHINE,
                     "%s no longer runs a configuration that has passed on it (%s: %s); the last "
                     "%zu failures are not held against their configurations",
                     campaign->description.device, status_name(measurement->status),
                     measurement->message ? measurement->message : "", health->suspect_count);
}

void health_release(struct health *health)
{
    clear_suspects(health);
    free(health->suspects);
    config_release(health->known_good);
}
