#include "tune/mpi/agent.h"

#include <stdlib.h>
#include <string.h>

#include "tune/local/local_executor.h"
#include "tune/mpi/device_assignment.h"
#include "tune/mpi/file_transfer.h"

static const double SLEEP_SECONDS = 0.5;

/* A device of this rank, which a remote executor of rank 0 stands for. */
struct served_device {
    uint64_t number; /* of that executor */
    struct device_info info;
    struct executor *executor;
    struct task task;    /* rank 0's, read again here; each problem is planned for its first job */
    double **best_costs; /* by the problem's index; jobs point to them */
    size_t problem_count;
    struct job_queue jobs; /* that the executor has */
};

struct agent {
    struct observer observer;
    struct mpi_transport *transport;
    struct local_group locals;
    struct transfer_folder folder;
    bool has_lost_a_file;
    struct error file_error;
    struct served_device **devices;
    size_t device_count;
};

static void pass_on_note(struct observer *observer, const char *text)
{
    struct strbuf body = {0};
    wire_put_text(&body, text);
    transport_send(((struct agent *)observer)->transport, 0, RANK_NOTE, 0, &body);
}

/* Loads rank 0's spec, as if it lay in this rank's folder of files. `task` is zeroed. */
static bool read_task(const struct agent *agent, struct wire *body, struct task *task,
                      struct error *error)
{
    struct plan_request request = {.snapshot = &task->snapshot};
    protocol_carry_plan(body, &request);
    config_release(request.problem);
    config_release(request.anchor);
    transfer_folder_adopt(&agent->folder, &request);
    task->overrides = request.overrides;
    return (task->spec = spec_load(&task->snapshot, request.spec_path, &task->overrides, error));
}

static void answer_survey(struct agent *agent, struct wire *body)
{
    struct rank_offer offer = {0};
    struct task task = {0};
    const char *version = wire_text(body);
    struct device_choice choice = {.backend = wire_text(body)};
    choice.device = wire_text(body);
    size_t depth = wire_number(body);
    transfer_folder_close(&agent->folder);
    agent->has_lost_a_file = false;
    if (strcmp(version, KTUNE_VERSION) != 0)
        error_format(&offer.refusal, ERROR_MACHINE, "it is ktune " KTUNE_VERSION ", not %s",
                     version);
    else if (transfer_folder_open(&agent->folder, depth, &offer.refusal))
        read_task(agent, body, &task, &offer.refusal);
    rank_offer_make(&offer, task.spec, choice, agent->observer.stop);
    struct strbuf reply = {0};
    rank_offer_carry(WIRE_TO(&reply), &offer);
    transport_send(agent->transport, 0, RANK_OFFER, 0, &reply);
    free(offer.devices);
    task_release(&task);
}

static void close_device(struct agent *agent, struct served_device *device)
{
    for (size_t k = 0; k < agent->device_count; k++)
        if (agent->devices[k] == device)
            agent->devices[k] = agent->devices[--agent->device_count];
    device->executor->close(device->executor);
    job_queue_free_jobs(&device->jobs);
    task_release(&device->task);
    free(device);
}

static void give_up(struct agent *agent, struct served_device *device, const struct error *error)
{
    struct strbuf body = {0};
    protocol_put_error(&body, error);
    transport_send(agent->transport, 0, RANK_FAILURE, device->number, &body);
    close_device(agent, device);
}

/* Rank 0 has made the same plan, so the fault is this machine's, and not the spec's. */
static void give_up_planning(struct agent *agent, struct served_device *device, struct error error)
{
    error.kind = ERROR_MACHINE;
    give_up(agent, device, &error);
}

static void open_device(struct agent *agent, struct rank_message *message)
{
    struct served_device *device = xcalloc(1, sizeof *device);
    struct error error = agent->file_error;
    device->number = message->executor;
    WIRE_GET(&message->body, device->info);
    device->executor = &local_executor_open(&agent->locals, &device->info,
                                            wire_number(&message->body), &agent->observer)
                            ->executor;
    ARRAY_PUSH(agent->devices, agent->device_count, device);
    if (agent->has_lost_a_file || !read_task(agent, &message->body, &device->task, &error))
        give_up_planning(agent, device, error);
}

/* Reads a job's problem, and plans it if it is new. NULL if it does not come out as on rank 0. */
static struct task_problem *read_problem(struct served_device *device, struct wire *body,
                                         struct error *error)
{
    struct config *values, *anchor;
    wire_carry_config(body, &values);
    wire_carry_config(body, &anchor);
    struct hash revision;
    WIRE_GET(body, revision);
    struct task_problem *problem =
        task_adopt_problem(&device->task, values, anchor, &device->info, error);
    config_release(values);
    config_release(anchor);
    if (problem && hash_equal(problem->plan->revision, revision))
        return problem;
    if (problem)
        error_format(error, ERROR_MACHINE,
                     "a file that the spec names, or a device value, is not as on rank 0");
    return NULL;
}

static void start_job(struct agent *agent, struct served_device *device, struct wire *body)
{
    struct error error;
    const struct task_problem *problem = read_problem(device, body, &error);
    if (!problem) {
        give_up_planning(agent, device, error);
        return;
    }
    struct arena *arena = &device->task.arena;
    if (problem->index == device->problem_count)
        ARENA_PUSH(arena, device->best_costs, device->problem_count,
                   arena_alloc(arena, 1, sizeof(double)));
    WIRE_GET(body, *device->best_costs[problem->index]);
    struct job *job = rank_protocol_carry_job(body, NULL);
    job->problem = problem;
    job->best_cost = device->best_costs[problem->index];
    job_queue_add(&device->jobs, job);
    device->executor->submit(device->executor, job);
}

static void answer_withdrawal(struct agent *agent, struct served_device *device)
{
    struct job_queue withdrawn = {0};
    struct strbuf reply = {0};
    device->executor->withdraw(device->executor, &withdrawn);
    wire_put_number(&reply, withdrawn.count);
    for (size_t k = 0; k < withdrawn.count; k++) {
        wire_put_number(&reply, withdrawn.jobs[k]->ticket);
        job_queue_remove(&device->jobs, withdrawn.jobs[k]);
    }
    transport_send(agent->transport, 0, RANK_WITHDRAWN, device->number, &reply);
    job_queue_free_jobs(&withdrawn);
}

static void read_for_device(struct agent *agent, struct served_device *device,
                            struct rank_message *message)
{
    if (message->kind == RANK_JOB) {
        start_job(agent, device, &message->body);
    } else if (message->kind == RANK_WITHDRAW) {
        answer_withdrawal(agent, device);
    } else if (message->kind == RANK_CANCEL) {
        device->executor->cancel(device->executor);
        job_queue_free_jobs(&device->jobs);
    } else {
        close_device(agent, device);
    }
}

static void read_message(struct agent *agent, struct rank_message *message)
{
    if (message->kind == RANK_SURVEY)
        answer_survey(agent, &message->body);
    else if (message->kind == RANK_OPEN)
        open_device(agent, message);
    else if (message->kind == RANK_FILE)
        agent->has_lost_a_file =
            agent->has_lost_a_file ||
            !transfer_folder_write(&agent->folder, &message->body, &agent->file_error);
    else
        for (size_t k = agent->device_count; k-- > 0;)
            if (agent->devices[k]->number == message->executor)
                read_for_device(agent, agent->devices[k], message);
}

static void send_results(struct agent *agent, struct served_device *device)
{
    struct job *job;
    struct error error;
    bool ok;
    while ((ok = device->executor->take(device->executor, &job, &error)) && job) {
        struct strbuf body = {0};
        WIRE_PUT(&body, device->executor->effort);
        rank_protocol_carry_job(WIRE_TO(&body), job);
        transport_send(agent->transport, 0, RANK_DONE, device->number, &body);
        job_queue_remove(&device->jobs, job);
        job_free(job);
    }
    if (!ok)
        give_up(agent, device, &error);
}

static bool serve(struct agent *agent, int *code)
{
    while (!*agent->observer.stop && agent->transport->relay.pid) {
        for (struct rank_message message; transport_receive(agent->transport, &message);) {
            if (message.kind == RANK_GONE || message.kind == RANK_END) {
                *code = (int)wire_number(&message.body);
                return message.kind == RANK_END;
            }
            read_message(agent, &message);
        }
        for (size_t k = agent->device_count; k-- > 0;)
            send_results(agent, agent->devices[k]);
        local_group_sleep(&agent->locals, &agent->transport->relay, SLEEP_SECONDS);
    }
    return false;
}

bool agent_serve(struct mpi_transport *transport, const atomic_int *stop, int *code)
{
    struct agent agent = {.observer = {.note = pass_on_note, .stop = stop}, .transport = transport};
    bool dismissed = serve(&agent, code);
    while (agent.device_count)
        close_device(&agent, agent.devices[0]);
    free(agent.devices);
    transfer_folder_close(&agent.folder);
    return dismissed;
}

void agent_dismiss_all(struct mpi_transport *transport, int code)
{
    for (size_t rank = 1; rank < transport->size; rank++) {
        struct strbuf body = {0};
        wire_put_number(&body, (uint64_t)code);
        transport_send(transport, rank, RANK_END, 0, &body);
    }
}
