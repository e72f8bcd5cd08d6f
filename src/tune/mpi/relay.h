/*
 * Between ktune and ktune-mpi, over a channel. The first message, from ktune-mpi, holds this rank
 * and the number of ranks. After that, a message's kind is the rank that it is for, or from. An
 * empty one says that its sender has gone.
 */
#pragma once

/* The descriptors that ktune-mpi starts with. The second is what PMI_FD named, if anything. */
enum { RELAY_SOCKET = 3, RELAY_LAUNCHER = 4 };
