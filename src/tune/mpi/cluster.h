/* Rank 0's view of all the ranks. Without MPI it is the only one, and may have many devices. */
#pragma once

#include "tune/crew.h"
#include "tune/mpi/post.h"
#include "tune/mpi/roster.h"
#include "tune/tuning.h"

struct cluster {
    struct post *post;
    struct observer *observer;
    struct crew crew;
    struct roster roster; /* for the present task */
    struct peer {
        bool gone, owes_offer;
    } * peers; /* by rank */
    struct remote **remotes;
    size_t remote_count;
    uint64_t last_seat;
};

/* `post` may be `{.size = 1}`. The cluster does not move. */
void cluster_open(struct cluster *cluster, struct post *post, struct observer *observer);

/* Finds every rank's devices for the task, sends its files, and fills `roster`. */
bool cluster_muster(struct cluster *cluster, struct task *task, const struct tuning_options *how,
                    struct error *error);

/* Sleeps as crew_idle() does, and then delivers the letters that have come. */
void cluster_idle(struct cluster *cluster, double seconds);

void cluster_close(struct cluster *cluster);
