/* A task on all of a cluster's devices of one kind. */
#pragma once

#include "tune/mpi/cluster.h"

struct squadron {
    struct task task; /* a copy, as a task's spaces are built for one kind of device */
    struct fleet fleet;
    struct tuning tuning; /* for tuning_search() only */
};

/* After cluster_muster(). Close the squadron even if this fails. It does not move. */
bool squadron_open(struct squadron *squadron, struct cluster *cluster, size_t kind,
                   const struct task *task, const struct tuning_options *how, struct error *error);

void squadron_close(struct squadron *squadron);
