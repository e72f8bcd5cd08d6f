#include "tune/mpi/cluster.h"

#include <stdlib.h>

#include "tune/mpi/luggage.h"
#include "tune/mpi/remote.h"

static const double TICK_SECONDS = 0.1;

void cluster_open(struct cluster *cluster, struct post *post, struct observer *observer)
{
    *cluster = (struct cluster){post, observer, .peers = xcalloc(post->size, sizeof(struct peer))};
}

static void deliver(struct cluster *cluster, struct letter *letter)
{
    struct peer *peer = &cluster->peers[letter->rank];
    if (letter->kind == LETTER_GONE) {
        peer->gone = true;
    } else if (letter->kind == LETTER_NOTE) {
        cluster->observer->note(cluster->observer, wire_text(&letter->body));
    } else if (letter->kind != LETTER_OFFER) {
        remote_deliver(cluster, letter);
    } else if (peer->owes_offer) {
        offer_get(&letter->body, &cluster->roster.offers[letter->rank]);
        peer->owes_offer = false;
    }
}

void cluster_idle(struct cluster *cluster, double seconds)
{
    struct post *post = cluster->post;
    crew_idle(&cluster->crew, &post->relay, seconds);
    for (struct letter letter; post_receive(post, &letter);)
        deliver(cluster, &letter);
    for (size_t rank = 1; !post->relay.pid && rank < post->size; rank++)
        cluster->peers[rank].gone = true;
}

static void survey(struct cluster *cluster, struct task *task, struct device_choice choice,
                   size_t depth)
{
    struct roster *roster = &cluster->roster;
    const atomic_int *stop = cluster->observer->stop;
    roster->rank_count = cluster->post->size;
    roster->offers = xcalloc(roster->rank_count, sizeof *roster->offers);
    for (size_t rank = 1; rank < roster->rank_count; rank++) {
        struct strbuf body = {0};
        wire_put_text(&body, KTUNE_VERSION);
        wire_put_text(&body, choice.backend);
        wire_put_text(&body, choice.device);
        wire_put_number(&body, depth);
        protocol_put_plan(&body, &(struct plan_request){&task->snapshot, task->spec->path,
                                                        .overrides = task->overrides});
        post_send(cluster->post, rank, LETTER_SURVEY, 0, &body);
        cluster->peers[rank].owes_offer = true;
        error_format(&roster->offers[rank].refusal, ERROR_MACHINE, "it has ended");
    }
    offer_make(roster->offers, task->spec, choice, stop);
    for (const struct peer *peer = cluster->peers; peer < cluster->peers + roster->rank_count;
         peer++)
        while (peer->owes_offer && !peer->gone && !*stop)
            cluster_idle(cluster, TICK_SECONDS);
}

static bool has_seat(const struct roster *roster, size_t rank)
{
    for (size_t k = 0; k < roster->seat_count; k++)
        if (roster->seats[k].rank == rank)
            return true;
    return false;
}

static bool check_roster(const struct roster *roster, struct device_choice choice,
                         struct error *error)
{
    if (!roster->seat_count) {
        *error = roster->offers->refusal;
        return false;
    }
    struct device_info *devices = xcalloc(roster->seat_count, sizeof *devices);
    for (size_t k = 0; k < roster->seat_count; k++)
        devices[k] = *roster->seats[k].device;
    bool ok = devices_cover(choice, devices, roster->seat_count, error);
    free(devices);
    return ok;
}

static void mention_ranks(struct cluster *cluster)
{
    const struct roster *roster = &cluster->roster;
    struct observer *observer = cluster->observer;
    for (size_t rank = 0; rank < roster->rank_count; rank++) {
        const struct offer *offer = &roster->offers[rank];
        if (has_seat(roster, rank))
            continue;
        char *note = xasprintf("rank %zu on %s measures nothing: %s", rank, offer->host,
                               offer->device_count ? "it has no GPU" : offer->refusal.message);
        observer->note(observer, note);
        free(note);
    }
    for (size_t k = 0; k < roster->seat_count; k++)
        if (roster->seats[k].shared) {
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
    for (size_t offset = 0; !*stop && luggage_pack(spec, name, &offset, &piece);) {
        post_send(cluster->post, rank, LETTER_FILE, 0, &piece);
        while (cluster->post->relay.channel.outgoing.length && !*stop)
            cluster_idle(cluster, TICK_SECONDS);
    }
}

bool cluster_muster(struct cluster *cluster, struct task *task, const struct tuning_options *how,
                    struct error *error)
{
    struct roster *roster = &cluster->roster;
    struct luggage luggage;
    luggage_list(&luggage, task->spec);
    roster_release(roster);
    survey(cluster, task, how->choice, luggage.depth);
    roster_divide(roster, !how->choice.device, how->compilers);
    bool ok = check_roster(roster, how->choice, error);
    if (ok && !*cluster->observer->stop)
        mention_ranks(cluster);
    for (size_t rank = 1; ok && rank < roster->rank_count; rank++)
        for (size_t k = 0; k < luggage.count && has_seat(roster, rank); k++)
            send_file(cluster, rank, task->spec, luggage.names[k]);
    free(luggage.names);
    return ok;
}

void cluster_close(struct cluster *cluster)
{
    roster_release(&cluster->roster);
    free(cluster->peers);
    free(cluster->remotes);
}
