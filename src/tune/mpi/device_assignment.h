/* Which rank drives which device, with how many compilers, and which devices search together. */
#pragma once

#include "tune/devices.h"

/* What one rank has for a spec. */
struct rank_offer {
    char host[256];
    struct hash cores; /* the same for ranks of one host that may use the same ones */
    unsigned core_count;
    struct device_info *devices; /* the owner frees them */
    size_t device_count;
    struct error refusal; /* why there are none */
};

/* This process's own. `spec` is NULL if `offer->refusal` already says why it has no device. */
void rank_offer_make(struct rank_offer *offer, const struct spec *spec, struct device_choice choice,
                     const atomic_int *stop);
void rank_offer_carry(struct wire *wire, struct rank_offer *offer);

/* One device, in the hands of one rank. */
struct assignment {
    size_t rank;
    const struct device_info *device; /* in its rank's offer */
    size_t kind;                      /* devices of one kind have the same revisions */
    size_t compilers;                 /* when only its kind is at work */
    bool shared;                      /* an earlier assignment has the same device */
};

struct device_assignments {
    struct rank_offer *offers; /* by rank */
    size_t rank_count;
    struct assignment *items;
    size_t count, kind_count;
};

/*
 * Fills the items from the offers: one for each device, and one more for each rank that would be
 * left without. `compilers` is for each set of cores, or 0 for one on each core.
 */
void assignments_make(struct device_assignments *assignments, bool prefer_gpus, size_t compilers);

void assignments_release(struct device_assignments *assignments);
