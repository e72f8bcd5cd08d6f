/* Slips in the files that a command line names, caught before any work is done or file replaced. */
#pragma once

#include "cli/options.h"

/* No file is replaced that a spec reads, or that is of another kind than would be written. */
bool paths_check(const struct options *options, struct error *error);
