/* What a result was made with, for the printers. */
#pragma once

#include "output/result.h"

/*
 * A new object with `driver`, `compiler`, `git_commit` (whole) and `git_dirty` (true if the files
 * that were read differ from the commit), each null if it is unknown. The commit is that of the
 * latest run that read these sources.
 */
json_t *result_origin(const struct result *result, struct error *error);
