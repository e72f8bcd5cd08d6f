/* A device in another rank's hands, as a member of a fleet. */
#pragma once

#include "tune/mpi/cluster.h"

struct member *remote_open(struct cluster *cluster, const struct seat *seat);

/* For a letter that is about a seat. If that has been closed, it is dropped. */
void remote_deliver(struct cluster *cluster, struct letter *letter);
