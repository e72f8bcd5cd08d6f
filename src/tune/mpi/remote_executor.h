/* The executor for a device of another rank, whose agent does the work. */
#pragma once

#include "tune/mpi/cluster.h"

/* The task is planned for this kind of device, and outlives the executor. */
struct executor *remote_executor_open(struct cluster *cluster, const struct assignment *assigned,
                                      struct task *task);

/* For a message that is about an executor. If that has been closed, it is dropped. */
void remote_executor_deliver(struct cluster *cluster, struct rank_message *message);
