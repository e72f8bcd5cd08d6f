/* The stored configuration that suits a device and a problem best. */
#pragma once

#include "api/tuner.h"
#include "choose/pick.h"

/* As pick_find(), for the session's one problem. Its store may be missing. */
bool lookup_pick(struct session *session, struct result_target target, struct pick *pick,
                 struct error *error);
