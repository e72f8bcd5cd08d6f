/* The two revisions of a device and problem that `ktune diff` compares. */
#pragma once

#include "choose/standing.h"
#include "store/history.h"

struct used_revision {
    struct revision_standing *revision; /* NULL if there are too few */
    struct revision_use use;
};

/*
 * The older first. They go by when they were last tuned or checked, so that after an edit is
 * undone, the edit is the older. The texts live in `arena`.
 */
bool last_two_find(struct arena *arena, const struct standing *standing,
                   struct used_revision two[2], struct error *error);
