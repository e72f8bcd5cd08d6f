/* Searching a recording. The campaign and the searchers cannot tell it from a device. */
#pragma once

#include "store/recording/recording.h"
#include "tune/observer.h"

struct replay_options {
    const struct spec_overrides *overrides;
    size_t in_flight; /* proposals that are out at once; they are answered in order */
    bool fresh;
    const char *command; /* as `runs` is to show it */
};

struct replay {
    struct runner runner;
    const struct recording *recording;
    struct replay_options options;
    struct arena arena;
    struct spec *spec; /* made up, to carry the search settings */
    struct problem problem;
    struct space *space;
    size_t *rows;     /* the last row of each configuration, by its index in the space */
    uint32_t *config; /* scratch */
    struct job **waiting;
    size_t waiting_count;
    struct observer *observer;
    bool is_imported; /* the searcher may know the answers already */
};

/* The recording outlives the replay, which does not move. Close it even if this fails. */
bool replay_open(struct replay *replay, const struct recording *recording,
                 const struct replay_options *options, struct error *error);

bool replay_search(struct replay *replay, struct store *store, struct observer *observer,
                   bool *has_winner, struct error *error);

void replay_close(struct replay *replay);
