/* This rank's messages to and from the others, which a ktune-mpi of its own carries. */
#pragma once

#include <stdatomic.h>

#include "measure/worker/link.h"
#include "tune/mpi/rank_protocol.h"

struct mpi_transport {
    struct link relay; /* without a process if this rank is alone, or that has died */
    size_t rank, size;
    bool *has_ended;        /* for each rank */
    uint64_t last_executor; /* the number that rank 0 gave its latest remote executor */
};

/*
 * Joins the job, and takes the launcher's variables out of the environment, so that no program
 * started later mistakes itself for a rank. Close it even if this fails.
 */
bool transport_open(struct mpi_transport *transport, const atomic_int *stop, struct error *error);

static inline bool transport_has_lost(const struct mpi_transport *transport, size_t rank)
{
    return !transport->relay.pid || transport->has_ended[rank];
}

/* Empties `body`. */
void transport_send(struct mpi_transport *transport, size_t rank, enum rank_message_kind kind,
                    uint64_t executor, struct strbuf *body);

/* False if none has come. The body lasts until the next call. */
bool transport_receive(struct mpi_transport *transport, struct rank_message *received);

/* Waits until the ranks that this one talks with have closed theirs too, or a signal comes. */
void transport_close(struct mpi_transport *transport, const atomic_int *stop);
