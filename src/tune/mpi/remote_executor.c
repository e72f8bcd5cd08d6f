#include "tune/mpi/remote_executor.h"

#include <stdlib.h>

/* Beyond what a local executor takes: one job on its way there, and one on its way back. */
enum { TRAVELLING_JOBS = 2 };

struct remote_executor {
    struct executor executor;
    struct cluster *cluster;
    size_t rank;
    uint64_t number, last_ticket;
    struct job_queue out, done;
    struct job_queue *withdrawn; /* while an answer is awaited */
    bool has_failed;
    struct error failure;
};

static struct remote_executor *remote_of(struct executor *executor)
{
    return (struct remote_executor *)executor;
}

static void tell(struct remote_executor *remote, enum rank_message_kind kind, struct strbuf *body)
{
    transport_send(remote->cluster->transport, remote->rank, kind, remote->number, body);
}

static bool is_lost(struct remote_executor *remote)
{
    if (!remote->has_failed && transport_has_lost(remote->cluster->transport, remote->rank))
        remote->has_failed = !error_set(&remote->failure, ERROR_MACHINE, "its rank has ended");
    return remote->has_failed;
}

static void submit(struct executor *executor, struct job *job)
{
    struct remote_executor *remote = remote_of(executor);
    struct strbuf body = {0};
    double best_cost = job_best_cost(job);
    job->ticket = ++remote->last_ticket;
    wire_carry_config(WIRE_TO(&body), &(struct config *){job->problem->values});
    wire_carry_config(WIRE_TO(&body), &(struct config *){job->problem->anchor});
    WIRE_PUT(&body, job->problem->plan->revision);
    WIRE_PUT(&body, best_cost);
    rank_protocol_carry_job(WIRE_TO(&body), job);
    tell(remote, RANK_JOB, &body);
    job_queue_add(&remote->out, job);
}

static bool take(struct executor *executor, struct job **done, struct error *error)
{
    struct remote_executor *remote = remote_of(executor);
    if (!(*done = job_queue_take(&remote->done)) && is_lost(remote))
        *error = remote->failure;
    return *done || !remote->has_failed;
}

static void withdraw(struct executor *executor, struct job_queue *withdrawn)
{
    struct remote_executor *remote = remote_of(executor);
    remote->withdrawn = withdrawn;
    tell(remote, RANK_WITHDRAW, &(struct strbuf){0});
    while (remote->withdrawn && !is_lost(remote) && !*remote->cluster->observer->stop)
        cluster_receive(remote->cluster, TICK_SECONDS);
    remote->withdrawn = NULL;
}

static void forget_jobs(struct remote_executor *remote, enum rank_message_kind kind)
{
    tell(remote, kind, &(struct strbuf){0});
    while (job_queue_take(&remote->out) || job_queue_take(&remote->done))
        continue;
}

static void cancel(struct executor *executor)
{
    forget_jobs(remote_of(executor), RANK_CANCEL);
}

static void close_remote(struct executor *executor)
{
    struct remote_executor *remote = remote_of(executor);
    struct cluster *cluster = remote->cluster;
    forget_jobs(remote, RANK_CLOSE);
    for (size_t k = 0; k < cluster->remote_count; k++)
        if (cluster->remotes[k] == remote)
            cluster->remotes[k] = cluster->remotes[--cluster->remote_count];
    free(remote);
}

struct executor *remote_executor_open(struct cluster *cluster, const struct assignment *assigned,
                                      struct task *task)
{
    struct remote_executor *remote = xmalloc(sizeof *remote);
    *remote = (struct remote_executor){
        .executor = {submit, take, withdraw, cancel, close_remote,
                     assigned->compilers + JOBS_PAST_COMPILERS + TRAVELLING_JOBS,
                     .is_remote = true},
        .cluster = cluster,
        .rank = assigned->rank,
        .number = ++cluster->transport->last_executor,
    };
    ARRAY_PUSH(cluster->remotes, cluster->remote_count, remote);
    struct strbuf body = {0};
    WIRE_PUT(&body, *assigned->device);
    wire_put_number(&body, assigned->compilers);
    task_put_plan(&body, task->problems);
    tell(remote, RANK_OPEN, &body);
    return &remote->executor;
}

/* Moves a job from those that are out to `queue`. NULL if it has been cancelled meanwhile. */
static struct job *move_job(struct remote_executor *remote, uint64_t ticket,
                            struct job_queue *queue)
{
    for (size_t k = 0; k < remote->out.count; k++) {
        struct job *job = remote->out.jobs[k];
        if (job->ticket == ticket) {
            job_queue_remove(&remote->out, job);
            job_queue_add(queue, job);
            return job;
        }
    }
    return NULL;
}

static void read_result(struct remote_executor *remote, struct wire *body)
{
    WIRE_GET(body, remote->executor.effort);
    struct job *result = rank_protocol_carry_job(body, NULL),
               *job = move_job(remote, result->ticket, &remote->done);
    if (job) {
        struct measurement *blank = job->measurements;
        job->measurements = result->measurements;
        job->is_void = result->is_void;
        result->measurements = blank;
        for (size_t k = 0; k < job->yardstick_count; k++)
            job->yardsticks[k] = result->yardsticks[k];
    }
    job_free(result);
}

static void read_message(struct remote_executor *remote, struct rank_message *message)
{
    struct wire *body = &message->body;
    if (message->kind == RANK_DONE) {
        read_result(remote, body);
    } else if (message->kind == RANK_FAILURE) {
        protocol_get_error(body, &remote->failure);
        remote->has_failed = true;
    } else if (remote->withdrawn) {
        for (size_t left = wire_count(body); left > 0; left--)
            move_job(remote, wire_number(body), remote->withdrawn);
        remote->withdrawn = NULL;
    }
}

void remote_executor_deliver(struct cluster *cluster, struct rank_message *message)
{
    for (size_t k = 0; k < cluster->remote_count; k++)
        if (cluster->remotes[k]->number == message->executor)
            read_message(cluster->remotes[k], message);
}
