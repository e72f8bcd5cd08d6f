#include "tune/mpi/remote.h"

#include <stdlib.h>
#include <string.h>

/* Beyond what a local pipeline takes: one job on its way there, and one on its way back. */
enum { TRAVELLING_JOBS = 2 };

static const double TICK_SECONDS = 0.1;

struct remote {
    struct member member;
    struct cluster *cluster;
    size_t rank;
    uint64_t seat;
    struct job **done;
    size_t done_count;
    struct tickets *withdrawn; /* while an answer is awaited */
    bool failed;
    struct error failure;
};

static void tell(struct member *member, enum letter_kind kind, struct strbuf *body)
{
    struct remote *remote = (struct remote *)member;
    post_send(remote->cluster->post, remote->rank, kind, remote->seat, body);
}

static bool is_lost(struct remote *remote)
{
    if (!remote->failed && remote->cluster->peers[remote->rank].gone)
        remote->failed = !error_set(&remote->failure, ERROR_MACHINE, "its rank has ended");
    return remote->failed;
}

static void set_plan(struct member *member, const struct plan *plan,
                     const struct plan_request *request)
{
    (void)plan;
    struct strbuf body = {0};
    protocol_put_plan(&body, request);
    tell(member, LETTER_PLAN, &body);
    member->effort = (struct effort){0};
}

static void submit(struct member *member, struct job *job, double best_cost)
{
    struct strbuf body = {0};
    WIRE_PUT(&body, best_cost);
    letters_put_job(&body, job);
    tell(member, LETTER_JOB, &body);
    job_free(job);
}

static bool take(struct member *member, struct job **done, struct error *error)
{
    struct remote *remote = (struct remote *)member;
    *done = remote->done_count ? remote->done[0] : NULL;
    if (*done)
        memmove(remote->done, remote->done + 1, --remote->done_count * sizeof(struct job *));
    else if (is_lost(remote))
        *error = remote->failure;
    return *done || !remote->failed;
}

static void withdraw(struct member *member, struct tickets *withdrawn)
{
    struct remote *remote = (struct remote *)member;
    remote->withdrawn = withdrawn;
    tell(member, LETTER_WITHDRAW, &(struct strbuf){0});
    /* Not cluster_idle()'s full sleep: local workers' news, which waits, would end it at once. */
    struct link *relay = &remote->cluster->post->relay;
    while (remote->withdrawn && !is_lost(remote) && !*remote->cluster->observer->stop) {
        link_poll(&relay, 1, TICK_SECONDS);
        cluster_idle(remote->cluster, 0);
    }
    remote->withdrawn = NULL;
}

static void close_remote(struct member *member)
{
    struct remote *remote = (struct remote *)member;
    struct cluster *cluster = remote->cluster;
    tell(member, LETTER_CLOSE, &(struct strbuf){0});
    for (size_t k = 0; k < cluster->remote_count; k++)
        if (cluster->remotes[k] == remote)
            cluster->remotes[k] = cluster->remotes[--cluster->remote_count];
    while (remote->done_count)
        job_free(remote->done[--remote->done_count]);
    free(remote->done);
    free(remote);
}

struct member *remote_open(struct cluster *cluster, const struct seat *seat)
{
    struct remote *remote = xmalloc(sizeof *remote);
    *remote = (struct remote){
        .member = {set_plan, submit, take, withdraw, close_remote,
                   .width = seat->compilers + PIPELINE_SLACK + TRAVELLING_JOBS},
        .cluster = cluster,
        .rank = seat->rank,
        .seat = ++cluster->last_seat,
    };
    ARRAY_PUSH(cluster->remotes, cluster->remote_count, remote);
    struct strbuf body = {0};
    WIRE_PUT(&body, *seat->device);
    wire_put_number(&body, seat->compilers);
    tell(&remote->member, LETTER_OPEN, &body);
    return &remote->member;
}

static void read_letter(struct remote *remote, struct letter *letter)
{
    struct wire *body = &letter->body;
    if (letter->kind == LETTER_DONE) {
        WIRE_GET(body, remote->member.effort);
        ARRAY_PUSH(remote->done, remote->done_count, letters_get_job(body));
    } else if (letter->kind == LETTER_FAILURE) {
        protocol_get_error(body, &remote->failure);
        remote->failed = true;
    } else if (remote->withdrawn) {
        for (size_t left = wire_count(body); left > 0; left--)
            ARRAY_PUSH(remote->withdrawn->items, remote->withdrawn->count, wire_number(body));
        remote->withdrawn = NULL;
    }
}

void remote_deliver(struct cluster *cluster, struct letter *letter)
{
    for (size_t k = 0; k < cluster->remote_count; k++)
        if (cluster->remotes[k]->seat == letter->seat)
            read_letter(cluster->remotes[k], letter);
}
