/* The stored configuration that suits a device and a problem best. */
#pragma once

#include "choose/pick.h"
#include "lib/tuner.h"

/* As pick_find(), for the session's one problem. Its store may be missing. */
bool lookup_pick(struct session *session, struct venue venue, struct pick *pick,
                 struct error *error);
