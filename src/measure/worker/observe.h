/* What a spec's `observe` asks for. It takes runs of its own, after those that are timed. */
#pragma once

#include "measure/worker/candidate.h"

/* Zeroed, it observes nothing. */
struct instruments {
    struct sensors *sensors;
    struct counters *counters;
    const char **counter_names;
    size_t counter_count;
};

/* Fails, naming the spec's entry, if the device lacks the means. Close them even then. */
bool instruments_open(struct instruments *instruments, struct worker_context *worker,
                      const struct spec *spec, struct error *error);
void instruments_close(struct instruments *instruments, struct worker_context *worker);

/* Sets `measurement.observed` of a candidate that is sampled, and judges it again. */
bool observe_candidate(const struct instruments *instruments, struct candidate *candidate,
                       struct error *error);
