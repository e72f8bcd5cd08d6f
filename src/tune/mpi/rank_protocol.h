/* What ranks say to each other. All are the same build, on the same kind of processor. */
#pragma once

#include "measure/worker/protocol.h"
#include "tune/job.h"

enum rank_message_kind {
    RANK_GONE, /* what an empty message reads as: its sender has ended */

    /* From rank 0. */
    RANK_SURVEY, /* the version, a device choice, a depth and a plan_request -> RANK_OFFER */
    RANK_FILE,   /* a piece of a data file */
    RANK_END,    /* the exit code */
    /* From rank 0, for one executor. */
    RANK_OPEN,     /* a device_info, a number of compilers and a plan_request */
    RANK_JOB,      /* a problem's values, anchor, revision and best cost, and a job -> RANK_DONE */
    RANK_WITHDRAW, /* -> RANK_WITHDRAWN */
    RANK_CANCEL,
    RANK_CLOSE,

    /* To rank 0. */
    RANK_OFFER,
    RANK_NOTE,
    /* To rank 0, of one executor. */
    RANK_DONE,      /* an effort and a job */
    RANK_WITHDRAWN, /* tickets */
    RANK_FAILURE,   /* an error, after which the executor says no more */
};

struct rank_message {
    size_t rank; /* of the sender */
    enum rank_message_kind kind;
    uint64_t executor; /* that it is about; no number is used twice */
    struct wire body;
};

/* A job travels without its problem and best cost. A reader passes NULL, and gets a new job. */
struct job *rank_protocol_carry_job(struct wire *wire, struct job *job);
