/*
 * Brings a spec's yardsticks into rounds, and stores how they fare. A set of yardsticks has a bit
 * for each, by its index in the spec. Only a run that tunes a spec on a device has any.
 */
#pragma once

#include "tune/engine/engine.h"

/* Those that have a source for the device's back end. */
unsigned yardsticks_runnable(const struct engine_options *options);

/*
 * Once the revision is begun: what is stored of a yardstick that has been edited or removed no
 * longer counts. It also notes those that have no source for the back end.
 */
bool yardsticks_begin(const struct engine_options *options, int64_t revision, struct error *error);

/*
 * `*due` gets those of `*set` that have not been timed beside this configuration. So one that
 * failed in an earlier run is tried again; unless it timed out, which takes it out of `*set`, with
 * a note.
 */
bool yardsticks_find_due(const struct engine_options *options, int64_t revision,
                         const struct config *rival, unsigned *set, unsigned *due,
                         struct error *error);

/* The round may spend `seconds` on waiting for them, which may be infinite. */
void yardsticks_join(struct job *round, unsigned set, double seconds);

/*
 * Stores how they fared, and takes them out of the round. Those that would only fail again leave
 * `*set`. With `is_last`, the user is told of one that has been put off.
 */
bool yardsticks_take(const struct engine_options *options, int64_t revision, struct job *round,
                     bool is_last, unsigned *set, struct error *error);

void yardsticks_note_no_time(const struct engine_options *options, unsigned set);
