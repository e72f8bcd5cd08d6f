#include "tune/local/calibration.h"

#include "base/clock.h"

/* The default timeout: generous at first, and then a multiple of the first good run's time. */
static const double FIRST_TIMEOUT = 60, LEAST_TIMEOUT = 5, TIMEOUT_FACTOR = 20;

/*
 * Trying each new best at once keeps a wrong kernel from steering the search, and leaves a winner
 * if the run is killed. Past this much time, and this share of the search's, it waits for the end.
 */
static const double FREE_TRYING_SECONDS = 1, TRYING_SHARE = 0.03;

struct calibration *calibration_create(const struct spec *spec)
{
    struct calibration *calibration =
        xcalloc(1, sizeof *calibration + spec->argument_count * sizeof(bool));
    calibration->timeout = spec->timing.timeout ? spec->timing.timeout : FIRST_TIMEOUT;
    calibration->trials = 1u << TRIAL_SURROUNDINGS;
    return calibration;
}

bool calibration_needs_vouching(const struct calibration *calibration, const struct job *job)
{
    return !calibration->is_vouched && job->trying != TRY_CHOSEN && job->kind != JOB_ROUND;
}

unsigned calibration_trials(const struct calibration *calibration, const struct job *job)
{
    double allowed =
        FREE_TRYING_SECONDS + TRYING_SHARE * (clock_seconds() - calibration->vouched_at);
    switch (job->trying) {
    case TRY_IF_BEST:
        return calibration->trying_seconds < allowed ? calibration->trials : 0;
    case TRY_ALL:
        return job->stored_problem ? TRIALS_ALL : calibration->trials;
    case TRY_CHOSEN:
        return job->chosen_trials;
    default:
        return 0;
    }
}

void calibration_learn(struct calibration *calibration, const struct spec *spec,
                       const struct candidate_result *result)
{
    if (!calibration->has_passed && !spec->timing.timeout)
        calibration->timeout = fmax(LEAST_TIMEOUT, ceil(TIMEOUT_FACTOR * result->run_seconds));
    calibration->has_passed = true;
    calibration->has_unwritten |= result->has_unwritten;
}

void calibration_vouch(struct calibration *calibration, unsigned passed_trials)
{
    calibration->is_vouched = true;
    calibration->trials |= passed_trials;
    calibration->vouched_at = clock_seconds();
}
