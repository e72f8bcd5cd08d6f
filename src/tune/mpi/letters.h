/* What ranks say to each other. All are the same build, on the same kind of processor. */
#pragma once

#include "measure/worker/protocol.h"
#include "tune/job.h"

enum letter_kind {
    LETTER_GONE, /* what an empty letter reads as: its sender has ended */

    /* From rank 0. */
    LETTER_SURVEY, /* the version, a device choice, a depth and a plan_request -> LETTER_OFFER */
    LETTER_FILE,   /* a piece of a data file */
    LETTER_END,    /* the exit code */
    /* From rank 0, for one seat. */
    LETTER_OPEN,     /* a device_info and a number of compilers */
    LETTER_PLAN,     /* a plan_request */
    LETTER_JOB,      /* the best cost and a job -> LETTER_DONE */
    LETTER_WITHDRAW, /* -> LETTER_WITHDRAWN */
    LETTER_CLOSE,

    /* To rank 0. */
    LETTER_OFFER,
    LETTER_NOTE,
    /* To rank 0, of one seat. */
    LETTER_DONE,      /* an effort and a job */
    LETTER_WITHDRAWN, /* tickets */
    LETTER_FAILURE,   /* an error, after which the seat says no more */
};

struct letter {
    size_t rank; /* of the sender */
    enum letter_kind kind;
    uint64_t seat; /* a device in a rank's hands; no number is used twice */
    struct wire body;
};

void letters_put_job(struct strbuf *out, const struct job *job);
struct job *letters_get_job(struct wire *in);
