/* A whole run of `ktune tune` or ktune_tune(): every problem of a task, on every device chosen. */
#pragma once

#include "tune/tuning.h"

struct tune_run {
    struct tuning_options options;
    struct observer *observer;
    struct mpi_transport *ranks; /* NULL without MPI */
    /*
     * Gives the database, or NULL on an error. It is only asked for once a search can start, so
     * that a run that cannot start leaves no file behind.
     */
    struct store *(*open_store)(void *context, struct error *error);
    /* An error ends the search on one kind of device, and the next kind still has its turn. */
    void (*fail)(void *context, const struct error *error);
    void *context;
};

/* False if, for some problem, nothing has passed. */
bool run_tune(const struct tune_run *run, struct task *task);
