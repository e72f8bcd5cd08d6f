/* What the first runs of a problem have shown on one device. It outlives any one worker. */
#pragma once

#include "measure/worker/protocol.h"
#include "tune/job.h"

struct calibration {
    bool has_anchor_job;     /* the job that finds the outputs is under way, or done */
    bool has_skipped_trials; /* that job */
    bool has_passed;         /* so that the timeout is final */
    double timeout;          /* seconds for one run of the steps */

    /*
     * A trial counts only if the anchor passes it, as the kernel may not be meant for its inputs.
     * If the anchor is wrong on the spec's own inputs, the first that is right vouches in its
     * place.
     */
    bool is_vouched;
    unsigned trials;
    double vouched_at, trying_seconds; /* the second is spent on others' trials since then */

    bool fails_back_to_back; /* some configuration did, by what its runs left for each other */
    bool has_unwritten;      /* numbers in its expected outputs */
    bool found_outputs[];    /* for each argument: the anchor was seen to change it */
};

struct calibration *calibration_create(const struct spec *spec); /* free() it */

/* Whether this job, if it starts now, is the one that vouches for the trials. */
bool calibration_needs_vouching(const struct calibration *calibration, const struct job *job);

/* The set of trials for the configurations of any other job. */
unsigned calibration_trials(const struct calibration *calibration, const struct job *job);

/* Learns from a configuration that is right on the spec's own inputs. */
void calibration_learn(struct calibration *calibration, const struct spec *spec,
                       const struct candidate_result *result);

void calibration_vouch(struct calibration *calibration, unsigned passed_trials);
