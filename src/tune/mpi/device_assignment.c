#include "tune/mpi/device_assignment.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parallel.h"
#include "tune/tuning.h"

void rank_offer_make(struct rank_offer *offer, const struct spec *spec, struct device_choice choice,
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

void rank_offer_carry(struct wire *wire, struct rank_offer *offer)
{
    WIRE_CARRY(wire, offer->host);
    if (wire->out)
        protocol_put_error(wire->out, &offer->refusal);
    else
        protocol_get_error(wire, &offer->refusal);
    WIRE_CARRY(wire, offer->cores);
    WIRE_CARRY(wire, offer->core_count);
    offer->devices =
        wire_carry_items(wire, offer->devices, &offer->device_count, sizeof *offer->devices);
}

static bool are_alike(const struct device_info *a, const struct device_info *b)
{
    return a->backend == b->backend && strcmp(a->name, b->name) == 0 &&
           strcmp(a->arch, b->arch) == 0 && strcmp(a->driver, b->driver) == 0 &&
           strcmp(a->compiler, b->compiler) == 0 &&
           strcmp(device_info_shape(a).text, device_info_shape(b).text) == 0;
}

/* A driver for CPUs may give every machine's the same UUID. */
static bool is_for_device(const struct device_assignments *assignments,
                          const struct assignment *assigned, size_t rank,
                          const struct device_info *device)
{
    return strcmp(assigned->device->uuid, device->uuid) == 0 &&
           strcmp(assignments->offers[assigned->rank].host, assignments->offers[rank].host) == 0;
}

static size_t users_of(const struct device_assignments *assignments, size_t rank,
                       const struct device_info *device)
{
    size_t count = 0;
    for (size_t k = 0; k < assignments->count; k++)
        count += is_for_device(assignments, &assignments->items[k], rank, device);
    return count;
}

/* The device of this rank that has the fewest users, or NULL. */
static const struct device_info *least_taken(const struct device_assignments *assignments,
                                             size_t rank, bool only_gpus, size_t *fewest)
{
    const struct rank_offer *offer = &assignments->offers[rank];
    const struct device_info *chosen = NULL;
    for (size_t k = 0; k < offer->device_count; k++) {
        size_t count = users_of(assignments, rank, &offer->devices[k]);
        if ((offer->devices[k].is_gpu || !only_gpus) && (!chosen || count < *fewest)) {
            chosen = &offer->devices[k];
            *fewest = count;
        }
    }
    return chosen;
}

static void add_assignment(struct device_assignments *assignments, struct assignment assigned)
{
    assigned.kind = assignments->kind_count;
    for (size_t k = 0; k < assignments->count; k++)
        if (are_alike(assignments->items[k].device, assigned.device))
            assigned.kind = assignments->items[k].kind;
    assignments->kind_count += assigned.kind == assignments->kind_count;
    ARRAY_PUSH(assignments->items, assignments->count, assigned);
}

/* Each rank takes one device. True if any has. */
static bool assign_one_each(struct device_assignments *assignments, bool only_gpus, bool may_share)
{
    size_t before = assignments->count;
    for (size_t rank = 0; rank < assignments->rank_count; rank++) {
        size_t taken = 0;
        const struct device_info *device = least_taken(assignments, rank, only_gpus, &taken);
        if (device && (!taken || may_share))
            add_assignment(assignments, (struct assignment){rank, device, .shared = taken > 0});
    }
    return assignments->count > before;
}

static size_t share_of_cores(const struct device_assignments *assignments,
                             const struct assignment *assigned, size_t compilers)
{
    const struct rank_offer *offer = &assignments->offers[assigned->rank];
    size_t before = 0, sharers = 1;
    for (const struct assignment *other = assignments->items;
         other < assignments->items + assignments->count; other++)
        if (other != assigned && other->kind == assigned->kind &&
            hash_equal(assignments->offers[other->rank].cores, offer->cores)) {
            before += other < assigned;
            sharers++;
        }
    size_t all = compilers ? compilers : offer->core_count;
    if (all > MOST_COMPILERS)
        all = MOST_COMPILERS;
    return all < sharers ? 1 : all / sharers + (before < all % sharers);
}

void assignments_make(struct device_assignments *assignments, bool prefer_gpus, size_t compilers)
{
    bool only_gpus = prefer_gpus && assign_one_each(assignments, true, true);
    if (!only_gpus)
        assign_one_each(assignments, false, true);
    while (assign_one_each(assignments, only_gpus, false))
        continue;
    for (size_t k = 0; k < assignments->count; k++)
        assignments->items[k].compilers =
            share_of_cores(assignments, &assignments->items[k], compilers);
}

void assignments_release(struct device_assignments *assignments)
{
    for (size_t rank = 0; rank < assignments->rank_count; rank++)
        free(assignments->offers[rank].devices);
    free(assignments->offers);
    free(assignments->items);
    *assignments = (struct device_assignments){0};
}
