/* Rank 0's view of all the ranks. Without MPI it is the only one, and may have many devices. */
#pragma once

#include "tune/mpi/device_assignment.h"
#include "tune/mpi/mpi_transport.h"
#include "tune/tuning.h"

struct cluster {
    struct mpi_transport *transport;
    struct observer *observer;
    struct device_assignments assignments;
    bool *owes_offer; /* for each rank */
    struct remote_executor **remotes;
    size_t remote_count;
};

/* `transport` may be `{.size = 1}`. The cluster serves one task, and does not move. */
void cluster_open(struct cluster *cluster, struct mpi_transport *transport,
                  struct observer *observer);

/* Finds every rank's devices for the task, sends its files, and fills `assignments`. */
bool cluster_assign(struct cluster *cluster, struct task *task, const struct tuning_options *how,
                    struct error *error);

/* Waits at most `seconds` for messages from other ranks, and acts on those that have come. */
void cluster_receive(struct cluster *cluster, double seconds);

void cluster_close(struct cluster *cluster);
