/* The files that go into a binary, and of which the database holds only the hashes. */
#pragma once

#include "measure/plan/sources.h"

/*
 * Whether `sources`, as restored from the database, would be built from the files that `then`
 * lists. If not, an ERROR_INPUT names one. Left out are data and references, the toolkit's headers,
 * and files that are not on this machine: for those, the present ones stand in.
 */
bool uncopied_files_are_same(const struct sources *sources, const json_t *then,
                             const struct device_info *device, struct error *error);
