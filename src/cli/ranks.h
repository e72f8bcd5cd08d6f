#pragma once

#include "cli/console.h"
#include "tune/mpi/mpi_transport.h"

/* Runs `lead` on rank 0 of an MPI job, and serves it on the others. All give its exit code. */
int ranks_run(const struct options *options, struct console *console,
              int (*lead)(const struct options *options, struct console *console,
                          struct mpi_transport *transport));
