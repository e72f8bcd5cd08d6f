#include "tune/local/sanitizer_queue.h"

#include "tune/task.h"

static bool finish_running(struct sanitizer_queue *queue, struct job_queue *done,
                           struct error *error)
{
    struct measurement *row = queue->running->measurements;
    bool is_done;
    if (!sanitizer_advance(&queue->run, &is_done, &row->status, &row->message, error))
        return false;
    if (!is_done)
        return true;
    row->is_tried = true;
    if (row->status == STATUS_OK)
        row->trials = 1u << TRIAL_SANITIZER;
    else
        row->failed_trial = TRIAL_SANITIZER;
    job_queue_add(done, queue->running);
    queue->running = NULL;
    return true;
}

bool sanitizer_queue_advance(struct sanitizer_queue *queue, struct job_queue *done,
                             struct error *error)
{
    if (queue->running && !finish_running(queue, done, error))
        return false;
    if (queue->running || !(queue->running = job_queue_take(&queue->waiting)))
        return true;
    const struct job *job = queue->running;
    struct strbuf plan = {0};
    task_put_plan(&plan, job->problem);
    bool ok =
        sanitizer_start(&queue->run, job->problem->plan, &plan, job->measurements->config, error);
    strbuf_release(&plan);
    return ok;
}

void sanitizer_queue_withdraw(struct sanitizer_queue *queue, struct job_queue *withdrawn)
{
    for (struct job *job; (job = job_queue_take(&queue->waiting));)
        if (withdrawn)
            job_queue_add(withdrawn, job);
}

void sanitizer_queue_cancel(struct sanitizer_queue *queue)
{
    sanitizer_cancel(&queue->run);
    queue->running = NULL;
}
