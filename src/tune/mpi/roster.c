#include "tune/mpi/roster.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parallel.h"
#include "tune/tuning.h"

void offer_make(struct offer *offer, const struct spec *spec, struct device_choice choice,
                const atomic_int *stop)
{
    cpu_set_t cores = {0};
    sched_getaffinity(0, sizeof cores, &cores);
    gethostname(offer->host, sizeof offer->host - 1);
    offer->cores = hash_of(&cores, sizeof cores);
    hash_add_text(&offer->cores, offer->host);
    offer->core_count = parallel_cpus();
    if (spec)
        devices_choose_all(spec, choice, stop, &offer->devices, &offer->device_count,
                           &offer->refusal);
}

void offer_put(struct strbuf *out, const struct offer *offer)
{
    WIRE_PUT(out, offer->host);
    protocol_put_error(out, &offer->refusal);
    WIRE_PUT(out, offer->cores);
    WIRE_PUT(out, offer->core_count);
    wire_put_blob(out, offer->devices, offer->device_count * sizeof *offer->devices);
}

void offer_get(struct wire *in, struct offer *offer)
{
    WIRE_GET(in, offer->host);
    protocol_get_error(in, &offer->refusal);
    WIRE_GET(in, offer->cores);
    WIRE_GET(in, offer->core_count);
    struct blob devices = wire_blob(in);
    offer->devices = xmemdup(devices.bytes, devices.size);
    offer->device_count = devices.size / sizeof *offer->devices;
}

static bool are_alike(const struct device_info *a, const struct device_info *b)
{
    return a->backend == b->backend && strcmp(a->name, b->name) == 0 &&
           strcmp(a->arch, b->arch) == 0 && strcmp(a->driver, b->driver) == 0 &&
           strcmp(a->compiler, b->compiler) == 0 &&
           strcmp(device_info_shape(a).text, device_info_shape(b).text) == 0;
}

/* A driver for CPUs may give every machine's the same UUID. */
static bool is_seat_of(const struct roster *roster, const struct seat *seat, size_t rank,
                       const struct device_info *device)
{
    return strcmp(seat->device->uuid, device->uuid) == 0 &&
           strcmp(roster->offers[seat->rank].host, roster->offers[rank].host) == 0;
}

static size_t seats_at(const struct roster *roster, size_t rank, const struct device_info *device)
{
    size_t count = 0;
    for (size_t k = 0; k < roster->seat_count; k++)
        count += is_seat_of(roster, &roster->seats[k], rank, device);
    return count;
}

/* The device of this rank that has the fewest seats, or NULL. */
static const struct device_info *least_taken(const struct roster *roster, size_t rank,
                                             bool only_gpus, size_t *fewest)
{
    const struct offer *offer = &roster->offers[rank];
    const struct device_info *chosen = NULL;
    for (size_t k = 0; k < offer->device_count; k++) {
        size_t count = seats_at(roster, rank, &offer->devices[k]);
        if ((offer->devices[k].is_gpu || !only_gpus) && (!chosen || count < *fewest)) {
            chosen = &offer->devices[k];
            *fewest = count;
        }
    }
    return chosen;
}

static void add_seat(struct roster *roster, struct seat seat)
{
    seat.kind = roster->kind_count;
    for (size_t k = 0; k < roster->seat_count; k++)
        if (are_alike(roster->seats[k].device, seat.device))
            seat.kind = roster->seats[k].kind;
    roster->kind_count += seat.kind == roster->kind_count;
    ARRAY_PUSH(roster->seats, roster->seat_count, seat);
}

/* Each rank takes one device. True if any has. */
static bool deal_round(struct roster *roster, bool only_gpus, bool may_share)
{
    size_t before = roster->seat_count;
    for (size_t rank = 0; rank < roster->rank_count; rank++) {
        size_t taken = 0;
        const struct device_info *device = least_taken(roster, rank, only_gpus, &taken);
        if (device && (!taken || may_share))
            add_seat(roster, (struct seat){rank, device, .shared = taken > 0});
    }
    return roster->seat_count > before;
}

static size_t share_of_cores(const struct roster *roster, const struct seat *seat, size_t compilers)
{
    const struct offer *offer = &roster->offers[seat->rank];
    size_t before = 0, sharers = 1;
    for (const struct seat *other = roster->seats; other < roster->seats + roster->seat_count;
         other++)
        if (other != seat && other->kind == seat->kind &&
            hash_equal(roster->offers[other->rank].cores, offer->cores)) {
            before += other < seat;
            sharers++;
        }
    size_t all = compilers ? compilers : offer->core_count;
    if (all > MOST_COMPILERS)
        all = MOST_COMPILERS;
    return all < sharers ? 1 : all / sharers + (before < all % sharers);
}

void roster_divide(struct roster *roster, bool prefer_gpus, size_t compilers)
{
    bool only_gpus = prefer_gpus && deal_round(roster, true, true);
    if (!only_gpus)
        deal_round(roster, false, true);
    while (deal_round(roster, only_gpus, false))
        continue;
    for (size_t k = 0; k < roster->seat_count; k++)
        roster->seats[k].compilers = share_of_cores(roster, &roster->seats[k], compilers);
}

void roster_release(struct roster *roster)
{
    for (size_t rank = 0; rank < roster->rank_count; rank++)
        free(roster->offers[rank].devices);
    free(roster->offers);
    free(roster->seats);
    *roster = (struct roster){0};
}
