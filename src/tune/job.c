#include "tune/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static struct measurement unmeasured(enum job_kind kind, const struct config *config)
{
    return (struct measurement){
        .phase = kind >= JOB_ROUND ? PHASE_FINAL : PHASE_SEARCH,
        .config = config_keep(config),
        .compile_ms = NAN,
        .time_ms = NAN,
        .objective = NAN,
    };
}

struct job *job_create(enum job_kind kind, const struct task_problem *problem,
                       struct config *const *configs, size_t count)
{
    struct job *job = xmalloc(sizeof *job);
    *job = (struct job){kind, problem, xcalloc(count, sizeof *job->measurements), .count = count};
    job->samples = kind >= JOB_TRIALS;
    job->trying = kind == JOB_TRIALS ? TRY_ALL : kind == JOB_VARIATION ? TRY_CHOSEN : TRY_NOTHING;
    for (size_t k = 0; k < count; k++)
        job->measurements[k] = unmeasured(kind, configs[k]);
    return job;
}

void job_free(struct job *job)
{
    if (!job)
        return;
    measurements_free(job->measurements, job_count_all(job));
    free(job->yardsticks);
    config_release(job->control);
    config_release(job->size);
    config_list_release(&job->sized_next);
    config_release(job->reference);
    free(job);
}

void job_add_yardstick(struct job *job, size_t index, const struct config *config)
{
    size_t count = job_count_all(job);
    job->measurements = xrealloc(job->measurements, count + 1, sizeof *job->measurements);
    job->measurements[count] = unmeasured(job->kind, config);
    ARRAY_PUSH(job->yardsticks, job->yardstick_count, ((struct job_yardstick){.index = index}));
}

void job_reset(struct job *job)
{
    job->is_void = false;
    for (size_t k = 0; k < job->yardstick_count; k++)
        job->yardsticks[k].outcome = YARDSTICK_MEASURED;
    for (size_t k = 0; k < job_count_all(job); k++) {
        struct measurement blank = unmeasured(job->kind, job->measurements[k].config);
        measurement_release(&job->measurements[k]);
        job->measurements[k] = blank;
    }
}

const struct measurement *job_first_pass(const struct job *job)
{
    for (size_t k = 0; k < job->count; k++)
        if (job->measurements[k].status == STATUS_OK)
            return &job->measurements[k];
    return NULL;
}

void job_queue_insert(struct job_queue *queue, size_t position, struct job *job)
{
    ARRAY_PUSH(queue->jobs, queue->count, job);
    memmove(queue->jobs + position + 1, queue->jobs + position,
            (queue->count - 1 - position) * sizeof *queue->jobs);
    queue->jobs[position] = job;
}

void job_queue_add(struct job_queue *queue, struct job *job)
{
    job_queue_insert(queue, queue->count, job);
}

void job_queue_remove(struct job_queue *queue, struct job *job)
{
    size_t position = 0;
    while (queue->jobs[position] != job)
        position++;
    memmove(queue->jobs + position, queue->jobs + position + 1,
            (--queue->count - position) * sizeof *queue->jobs);
    if (!queue->count) {
        free(queue->jobs);
        queue->jobs = NULL;
    }
}

struct job *job_queue_take(struct job_queue *queue)
{
    struct job *job = queue->count ? queue->jobs[0] : NULL;
    if (job)
        job_queue_remove(queue, job);
    return job;
}

void job_queue_free_jobs(struct job_queue *queue)
{
    while (queue->count)
        job_free(job_queue_take(queue));
}
