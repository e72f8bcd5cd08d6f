/* The stored winner that suits a device and a problem best, by the rules of an exported header. */
#pragma once

#include "lib/tuner.h"

/* Release `row`. With KTUNE_NO_MATCH it is the baseline's. It has a time only with KTUNE_EXACT. */
struct pick {
    struct measurement row;
    ktune_match match;
};

/* For the session's one problem, from its store if it has one. */
bool lookup_pick(const struct session *session, struct venue venue, struct pick *pick,
                 struct error *error);
