#include "tune/job.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

struct job *job_create(enum job_kind kind, struct config *const *configs, size_t count)
{
    struct job *job = xmalloc(sizeof *job);
    *job = (struct job){kind, xcalloc(count, sizeof *job->measurements), .count = count};
    for (size_t k = 0; k < count; k++)
        job->measurements[k] = (struct measurement){
            .phase = kind == JOB_ROUND ? PHASE_FINAL : PHASE_SEARCH,
            .config = config_keep(configs[k]),
            .compile_ms = NAN,
            .time_ms = NAN,
            .objective = NAN,
        };
    return job;
}

void job_free(struct job *job)
{
    if (job)
        measurements_free(job->measurements, job->count);
    free(job);
}
