/* Slips in the files that a command line names, caught before any work is done or file replaced. */
#pragma once

#include "cli/options.h"

/* The options must name a command. */
bool paths_check(const struct options *options, struct error *error);
