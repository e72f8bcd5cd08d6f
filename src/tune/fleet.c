#include "tune/fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A probe that fails costs its worker, so the second is run by a new one. */
enum { SUSPECTS_BEFORE_PROBE = 6, PROBES_BEFORE_LOSS = 2 };

/* A member works on a copy, so that the job itself can go to another whatever befalls the first. */
struct errand {
    uint64_t ticket;
    struct job *job;    /* NULL for a probe of the fleet's own */
    struct job *result; /* once it is back */
};

struct errands {
    struct errand *items;
    size_t count;
};

struct berth {
    struct member *member; /* NULL once it is lost */
    char *uuid, *label;
    struct effort effort;
    struct errands out, suspects; /* the second failed, since the member last passed anything */
    bool primed, probing;
    unsigned failed_probes;
};

static void queue_put(struct queue *queue, struct job *job, bool in_front)
{
    ARRAY_PUSH(queue->jobs, queue->count, job);
    if (in_front) {
        memmove(queue->jobs + 1, queue->jobs, (queue->count - 1) * sizeof *queue->jobs);
        queue->jobs[0] = job;
    }
}

static struct job *queue_take(struct queue *queue)
{
    if (!queue->count)
        return NULL;
    struct job *job = queue->jobs[0];
    memmove(queue->jobs, queue->jobs + 1, --queue->count * sizeof *queue->jobs);
    return job;
}

static void queue_empty(struct queue *queue)
{
    while (queue->count)
        job_free(queue->jobs[--queue->count]);
}

static bool errands_take(struct errands *errands, uint64_t ticket, struct errand *taken)
{
    for (size_t k = 0; k < errands->count; k++)
        if (errands->items[k].ticket == ticket) {
            *taken = errands->items[k];
            memmove(&errands->items[k], &errands->items[k + 1],
                    (--errands->count - k) * sizeof *errands->items);
            return true;
        }
    return false;
}

/* Puts their jobs back at the head of the backlog, in order, as if they had never been run. */
static void take_back(struct fleet *fleet, struct errands *errands)
{
    while (errands->count) {
        struct errand errand = errands->items[--errands->count];
        job_free(errand.result);
        if (errand.job)
            queue_put(&fleet->backlog, errand.job, true);
    }
}

static void hand_back(struct fleet *fleet, const struct berth *berth, struct errand errand)
{
    struct measurement *blank = errand.job->measurements;
    errand.job->measurements = errand.result->measurements;
    errand.result->measurements = blank;
    job_free(errand.result);
    errand.job->device_uuid = berth->uuid;
    queue_put(&fleet->done, errand.job, false);
}

static void uphold_suspects(struct fleet *fleet, struct berth *berth)
{
    for (size_t k = 0; k < berth->suspects.count; k++)
        hand_back(fleet, berth, berth->suspects.items[k]);
    berth->suspects.count = 0;
}

/* The first member that is left, or NULL. */
static struct berth *lead(struct fleet *fleet)
{
    for (size_t k = 0; k < fleet->berth_count; k++)
        if (fleet->berths[k].member)
            return &fleet->berths[k];
    return NULL;
}

static void dismiss(struct fleet *fleet, struct berth *berth)
{
    take_back(fleet, &berth->out);
    take_back(fleet, &berth->suspects);
    fleet->runner.width -= berth->member->width;
    berth->member->close(berth->member);
    berth->member = NULL;
}

static void lose(struct fleet *fleet, struct berth *berth, const struct error *cause)
{
    if (!fleet->known_good && berth == lead(fleet))
        fleet->stage = FLEET_FRESH;
    dismiss(fleet, berth);
    if (cause->kind != ERROR_MACHINE || !lead(fleet)) {
        fleet->failed = true;
        fleet->failure = *cause;
        if (cause->kind == ERROR_MACHINE)
            error_format_prefix(&fleet->failure, "no device is left; %s: ", berth->label);
        return;
    }
    char *note = xasprintf("%s is left out, and the others take over its work: %s", berth->label,
                           cause->message);
    fleet->observer->note(fleet->observer, note);
    free(note);
}

static void send_errand(struct fleet *fleet, struct berth *berth, struct job *job, struct job *copy)
{
    copy->ticket = ++fleet->last_ticket;
    ARRAY_PUSH(berth->out.items, berth->out.count, ((struct errand){copy->ticket, job, NULL}));
    berth->member->submit(berth->member, copy, fleet->runner.best_cost);
}

static void send_job(struct fleet *fleet, struct berth *berth, struct job *job)
{
    struct config **configs = xcalloc(job->count, sizeof *configs);
    for (size_t k = 0; k < job->count; k++)
        configs[k] = job->measurements[k].config;
    struct job *copy = job_create(job->kind, configs, job->count);
    copy->seconds = job->seconds;
    send_errand(fleet, berth, job, copy);
    free(configs);
}

static void send_probe(struct fleet *fleet, struct berth *berth, struct config *config)
{
    berth->probing = true;
    send_errand(fleet, berth, NULL, job_create(JOB_PROBE, &config, 1));
}

/* The first of its measurements that passed, or NULL. */
static const struct measurement *find_pass(const struct job *job)
{
    for (size_t k = 0; k < job->count; k++)
        if (job->measurements[k].status == STATUS_OK)
            return &job->measurements[k];
    return NULL;
}

static void judge_probe(struct fleet *fleet, struct berth *berth, const struct measurement *probe)
{
    berth->probing = false;
    if (probe->status == STATUS_OK) {
        /* If it took a new worker to pass, the old one was at fault for the failures before. */
        if (berth->failed_probes || !berth->primed)
            take_back(fleet, &berth->suspects);
        berth->failed_probes = 0;
    } else if (fleet->known_good && ++berth->failed_probes == PROBES_BEFORE_LOSS) {
        struct error cause;
        error_format(&cause, ERROR_MACHINE, "it fails a configuration that has passed (%s: %s)",
                     status_name(probe->status), probe->message ? probe->message : "");
        lose(fleet, berth, &cause);
    }
}

static void receive(struct fleet *fleet, struct berth *berth, struct job *result)
{
    struct errand errand;
    if (!errands_take(&berth->out, result->ticket, &errand)) {
        job_free(result); /* of an earlier plan */
        return;
    }
    errand.result = result;
    const struct measurement *pass = find_pass(result);
    if (!errand.job)
        judge_probe(fleet, berth, result->measurements);
    if (pass) {
        berth->primed = true;
        if (!fleet->known_good)
            fleet->known_good = config_keep(pass->config);
        if (!berth->failed_probes)
            uphold_suspects(fleet, berth);
    }
    if (!errand.job)
        job_free(result);
    else if (pass || (berth->primed && result->measurements->status == STATUS_COMPILE_FAILED))
        hand_back(fleet, berth, errand);
    else
        ARRAY_PUSH(berth->suspects.items, berth->suspects.count, errand);
}

static void collect(struct fleet *fleet, struct berth *berth)
{
    while (berth->member && !fleet->failed) {
        struct job *result;
        struct error error;
        bool ok = berth->member->take(berth->member, &result, &error);
        berth->effort = berth->member->effort;
        if (!ok)
            lose(fleet, berth, &error);
        else if (result)
            receive(fleet, berth, result);
        else
            break;
    }
}

static void sweep(struct fleet *fleet)
{
    struct effort total = {0};
    bool probing = false;
    for (struct berth *berth = fleet->berths; berth < fleet->berths + fleet->berth_count; berth++) {
        collect(fleet, berth);
        probing |= berth->member && berth->probing;
        total.compiling += berth->effort.compiling;
        total.device += berth->effort.device / (double)fleet->berth_count;
        total.compiles += berth->effort.compiles;
        total.compilers += berth->effort.compilers;
    }
    fleet->runner.effort = total;
    /* While nothing has passed on any device, there is nothing to doubt a failure by. */
    struct berth *first = lead(fleet);
    if (first && first->suspects.count && !fleet->known_good && !probing) {
        uphold_suspects(fleet, first);
        fleet->stage = FLEET_OPEN;
    }
}

static bool needs_probe(const struct berth *berth)
{
    if (!berth->member || berth->probing)
        return false;
    if (berth->failed_probes || berth->suspects.count >= SUSPECTS_BEFORE_PROBE)
        return true;
    return !berth->out.count && (!berth->primed || berth->suspects.count);
}

static bool is_fit(const struct berth *berth)
{
    return berth->member && berth->primed && !berth->failed_probes;
}

/* Where the job can go now, or NULL. */
static struct berth *find_berth(struct fleet *fleet, const struct job *job)
{
    struct berth *chosen = lead(fleet);
    if (!fleet->known_good)
        return fleet->stage == FLEET_FRESH ||
                       (fleet->stage == FLEET_OPEN && chosen->out.count < chosen->member->width)
                   ? chosen
                   : NULL;
    if (job->kind != JOB_SEARCH)
        return is_fit(chosen) ? chosen : NULL;
    chosen = NULL;
    for (struct berth *berth = fleet->berths; berth < fleet->berths + fleet->berth_count; berth++)
        if (is_fit(berth) && berth->out.count < berth->member->width &&
            (!chosen || berth->out.count < chosen->out.count))
            chosen = berth;
    return chosen;
}

/* The first job is all but sure to pass, so the others need not wait to be told that it has. */
static void open_with(struct fleet *fleet, const struct berth *first, const struct job *job)
{
    fleet->stage = FLEET_OPENING;
    for (struct berth *berth = fleet->berths; berth < fleet->berths + fleet->berth_count; berth++)
        if (berth != first && berth->member && !berth->probing)
            send_probe(fleet, berth, job->measurements->config);
}

/* True if it has sent anything. */
static bool route(struct fleet *fleet)
{
    /* The first results decide whether to go on, and give the next jobs a time to lose to. */
    if (fleet->failed || (fleet->done.count && isnan(fleet->runner.best_cost)))
        return false;
    uint64_t before = fleet->last_ticket;
    for (size_t k = 0; fleet->known_good && k < fleet->berth_count; k++)
        if (needs_probe(&fleet->berths[k]))
            send_probe(fleet, &fleet->berths[k], fleet->known_good);
    struct berth *berth;
    while (fleet->backlog.count && (berth = find_berth(fleet, fleet->backlog.jobs[0]))) {
        struct job *job = queue_take(&fleet->backlog);
        send_job(fleet, berth, job);
        if (fleet->stage == FLEET_FRESH && !fleet->known_good)
            open_with(fleet, berth, job);
    }
    return fleet->last_ticket != before;
}

static void advance(struct fleet *fleet)
{
    do
        sweep(fleet);
    while (route(fleet));
}

static void submit(struct runner *runner, struct job *job)
{
    queue_put(&((struct fleet *)runner)->backlog, job, job->kind == JOB_PROBE);
}

static bool wait_for_job(struct runner *runner, double seconds, struct job **done,
                         struct error *error)
{
    struct fleet *fleet = (struct fleet *)runner;
    advance(fleet);
    if (!fleet->done.count && !fleet->failed) {
        fleet->idle(fleet->context, seconds);
        advance(fleet);
    }
    /* An error waits until the jobs that were finished before it have been handed back. */
    if (!(*done = queue_take(&fleet->done)) && fleet->failed)
        *error = fleet->failure;
    return *done || !fleet->failed;
}

static size_t withdraw(struct runner *runner)
{
    struct fleet *fleet = (struct fleet *)runner;
    for (struct berth *berth = fleet->berths; berth < fleet->berths + fleet->berth_count; berth++) {
        struct tickets tickets = {0};
        if (berth->member && berth->out.count)
            berth->member->withdraw(berth->member, &tickets);
        for (size_t k = 0; k < tickets.count; k++) {
            struct errand errand;
            if (!errands_take(&berth->out, tickets.items[k], &errand))
                continue;
            if (errand.job)
                queue_put(&fleet->backlog, errand.job, false);
            else
                berth->probing = false;
        }
        free(tickets.items);
    }
    if (!fleet->known_good && fleet->stage == FLEET_OPENING)
        fleet->stage = FLEET_OPEN;
    size_t count = fleet->backlog.count;
    queue_empty(&fleet->backlog);
    return count;
}

void fleet_init(struct fleet *fleet, struct observer *observer,
                void (*idle)(void *context, double seconds), void *context)
{
    *fleet = (struct fleet){
        .runner = {submit, wait_for_job, withdraw, .best_cost = NAN},
        .observer = observer,
        .idle = idle,
        .context = context,
    };
}

void fleet_add(struct fleet *fleet, struct member *member, const char *uuid, const char *label)
{
    struct berth berth = {member, xstrdup(uuid), .label = xstrdup(label)};
    ARRAY_PUSH(fleet->berths, fleet->berth_count, berth);
    fleet->runner.width += member->width;
}

void fleet_set_plan(struct fleet *fleet, const struct plan *plan,
                    const struct plan_request *request)
{
    config_release(fleet->known_good);
    fleet->known_good = NULL;
    fleet->stage = FLEET_FRESH;
    fleet->runner.best_cost = NAN;
    fleet->runner.effort = (struct effort){0};
    for (struct berth *berth = fleet->berths; berth < fleet->berths + fleet->berth_count; berth++) {
        take_back(fleet, &berth->out);
        berth->primed = berth->probing = false;
        berth->failed_probes = 0;
        berth->effort = (struct effort){0};
        if (berth->member)
            berth->member->set_plan(berth->member, plan, request);
    }
}

void fleet_recover(struct fleet *fleet)
{
    for (size_t k = 0; k < fleet->berth_count; k++) {
        take_back(fleet, &fleet->berths[k].out);
        take_back(fleet, &fleet->berths[k].suspects);
    }
    queue_empty(&fleet->backlog);
    queue_empty(&fleet->done);
}

void fleet_release(struct fleet *fleet)
{
    for (size_t k = 0; k < fleet->berth_count; k++) {
        struct berth *berth = &fleet->berths[k];
        if (berth->member)
            dismiss(fleet, berth);
        free(berth->out.items);
        free(berth->suspects.items);
        free(berth->uuid);
        free(berth->label);
    }
    queue_empty(&fleet->backlog);
    queue_empty(&fleet->done);
    free(fleet->backlog.jobs);
    free(fleet->done.jobs);
    free(fleet->berths);
    config_release(fleet->known_good);
}
