#include "tune/mpi/cluster.h"

#include <stdlib.h>

#include "tune/mpi/file_transfer.h"
#include "tune/mpi/remote_executor.h"

void cluster_open(struct cluster *cluster, struct mpi_transport *transport,
                  struct observer *observer)
{
    *cluster =
        (struct cluster){transport, observer, .owes_offer = xcalloc(transport->size, sizeof(bool))};
}

static void deliver(struct cluster *cluster, struct rank_message *message)
{
    if (message->kind == RANK_NOTE) {
        cluster->observer->note(cluster->observer, wire_text(&message->body));
    } else if (message->kind == RANK_OFFER && cluster->owes_offer[message->rank]) {
        rank_offer_carry(&message->body, &cluster->assignments.offers[message->rank]);
        cluster->owes_offer[message->rank] = false;
    } else if (message->executor) {
        remote_executor_deliver(cluster, message);
    }
}

void cluster_receive(struct cluster *cluster, double seconds)
{
    struct mpi_transport *transport = cluster->transport;
    struct link *relay = &transport->relay;
    if (seconds)
        link_poll(&relay, 1, seconds);
    for (struct rank_message received; transport_receive(transport, &received);)
        deliver(cluster, &received);
}

static void survey(struct cluster *cluster, struct task *task, struct device_choice choice,
                   size_t depth)
{
    struct device_assignments *assignments = &cluster->assignments;
    const atomic_int *stop = cluster->observer->stop;
    assignments->rank_count = cluster->transport->size;
    assignments->offers = xcalloc(assignments->rank_count, sizeof *assignments->offers);
    for (size_t rank = 1; rank < assignments->rank_count; rank++) {
        struct strbuf body = {0};
        wire_put_text(&body, KTUNE_VERSION);
        wire_put_text(&body, choice.backend);
        wire_put_text(&body, choice.device);
        wire_put_number(&body, depth);
        protocol_carry_plan(WIRE_TO(&body),
                            &(struct plan_request){&task->snapshot, task->spec->path,
                                                   .overrides = task->overrides});
        transport_send(cluster->transport, rank, RANK_SURVEY, 0, &body);
        cluster->owes_offer[rank] = true;
        error_format(&assignments->offers[rank].refusal, ERROR_MACHINE, "it has ended");
    }
    rank_offer_make(assignments->offers, task->spec, choice, stop);
    for (size_t rank = 1; rank < assignments->rank_count; rank++)
        while (cluster->owes_offer[rank] && !transport_has_lost(cluster->transport, rank) && !*stop)
            cluster_receive(cluster, TICK_SECONDS);
}

static bool has_device(const struct device_assignments *assignments, size_t rank)
{
    for (size_t k = 0; k < assignments->count; k++)
        if (assignments->items[k].rank == rank)
            return true;
    return false;
}

static bool check_assignments(const struct device_assignments *assignments,
                              struct device_choice choice, struct error *error)
{
    if (!assignments->count) {
        *error = assignments->offers->refusal;
        return false;
    }
    struct device_info *devices = xcalloc(assignments->count, sizeof *devices);
    for (size_t k = 0; k < assignments->count; k++)
        devices[k] = *assignments->items[k].device;
    bool ok = devices_cover(choice, devices, assignments->count, error);
    free(devices);
    return ok;
}

static void mention_ranks(struct cluster *cluster)
{
    const struct device_assignments *assignments = &cluster->assignments;
    struct observer *observer = cluster->observer;
    for (size_t rank = 0; rank < assignments->rank_count; rank++) {
        const struct rank_offer *offer = &assignments->offers[rank];
        if (has_device(assignments, rank))
            continue;
        char *note = xasprintf("rank %zu on %s measures nothing: %s", rank, offer->host,
                               offer->device_count ? "it has no GPU" : offer->refusal.message);
        observer->note(observer, note);
        free(note);
    }
    for (size_t k = 0; k < assignments->count; k++)
        if (assignments->items[k].shared) {
            observer->note(observer, "some ranks share a device, and so its time and its memory");
            break;
        }
}

/* A piece at a time, so that no file need fit in memory. */
static void send_file(struct cluster *cluster, size_t rank, const struct spec *spec,
                      const char *name)
{
    const atomic_int *stop = cluster->observer->stop;
    struct strbuf piece = {0};
    for (size_t offset = 0; !*stop && file_piece_put(spec, name, &offset, &piece);) {
        transport_send(cluster->transport, rank, RANK_FILE, 0, &piece);
        while (cluster->transport->relay.channel.outgoing.length && !*stop)
            cluster_receive(cluster, TICK_SECONDS);
    }
}

bool cluster_assign(struct cluster *cluster, struct task *task, const struct tuning_options *how,
                    struct error *error)
{
    struct device_assignments *assignments = &cluster->assignments;
    struct file_list files;
    file_list_make(&files, task->spec, &task->snapshot);
    survey(cluster, task, how->choice, files.depth);
    assignments_make(assignments, !how->choice.device, how->compilers);
    bool ok = check_assignments(assignments, how->choice, error);
    if (ok && !*cluster->observer->stop)
        mention_ranks(cluster);
    for (size_t rank = 1; ok && rank < assignments->rank_count; rank++)
        for (size_t k = 0; k < files.count && has_device(assignments, rank); k++)
            send_file(cluster, rank, task->spec, files.names[k]);
    file_list_release(&files);
    return ok;
}

void cluster_close(struct cluster *cluster)
{
    assignments_release(&cluster->assignments);
    free(cluster->owes_offer);
    free(cluster->remotes);
}
