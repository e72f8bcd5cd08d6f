/* What every rank but the first does: it compiles and measures what that one sends. */
#pragma once

#include "tune/mpi/mpi_transport.h"

/* Until rank 0 sends its exit code. False if it has ended without, or a signal has come. */
bool agent_serve(struct mpi_transport *transport, const atomic_int *stop, int *code);

/* From rank 0. */
void agent_dismiss_all(struct mpi_transport *transport, int code);
