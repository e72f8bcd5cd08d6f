/* Which rank drives which device, with how many compilers, and which devices search together. */
#pragma once

#include "tune/devices.h"

/* What one rank has for a spec. */
struct offer {
    char host[256];
    struct hash cores; /* the same for ranks of one host that may use the same ones */
    unsigned core_count;
    struct device_info *devices; /* the owner frees them */
    size_t device_count;
    struct error refusal; /* why there are none */
};

/* This process's own. `spec` is NULL if `offer->refusal` already says why it has no device. */
void offer_make(struct offer *offer, const struct spec *spec, struct device_choice choice,
                const atomic_int *stop);
void offer_put(struct strbuf *out, const struct offer *offer);
void offer_get(struct wire *in, struct offer *offer);

struct seat {
    size_t rank;
    const struct device_info *device; /* in its rank's offer */
    size_t kind;                      /* devices of one kind have the same revisions */
    size_t compilers;                 /* when only its kind is at work */
    bool shared;                      /* an earlier seat has the same device */
};

struct roster {
    struct offer *offers; /* by rank */
    size_t rank_count;
    struct seat *seats;
    size_t seat_count, kind_count;
};

/*
 * Fills the seats from the offers: one for each device, and one more for each rank that would be
 * left without. `compilers` is for each set of cores, or 0 for one on each core.
 */
void roster_divide(struct roster *roster, bool prefer_gpus, size_t compilers);

void roster_release(struct roster *roster);
