/* The problem that --set gives for a recording, which has no spec to say what its values are. */
#pragma once

#include "choose/pick.h"

/*
 * A new configuration, with the names of the recording's dispatch; NULL if it has none. A value
 * that is the same at all its sizes may be left out. Text must be among those that were recorded.
 */
bool recorded_problem(struct shipping *shipping, const struct pick_request *request,
                      struct config **values, struct error *error);
