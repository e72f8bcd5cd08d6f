/* This rank's mail to and from the others, which a ktune-mpi of its own carries. */
#pragma once

#include <stdatomic.h>

#include "measure/worker/link.h"
#include "tune/mpi/letters.h"

struct post {
    struct link relay; /* without a process if this rank is alone, or that has died */
    size_t rank, size;
};

/*
 * Joins the job, and takes the launcher's variables out of the environment, so that no program
 * started later mistakes itself for a rank. Close it even if this fails.
 */
bool post_open(struct post *post, const atomic_int *stop, struct error *error);

/* Empties `body`. */
void post_send(struct post *post, size_t rank, enum letter_kind kind, uint64_t seat,
               struct strbuf *body);

/* False if none has come. The body lasts until the next call. */
bool post_receive(struct post *post, struct letter *letter);

/* Waits until the ranks that this one talks with have closed theirs too, or a signal comes. */
void post_close(struct post *post, const atomic_int *stop);
