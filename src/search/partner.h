/* Another program, with which lines are exchanged over its stdin and stdout without blocking. */
#pragma once

#include "base/child.h"

struct partner {
    pid_t pid;
    int input, output;
    int input_reader; /* held open, so that no write raises SIGPIPE */
    int lifeline; /* when it closes, for whatever reason, the kernel kills the program's group */
    struct strbuf unsent, unread;
    size_t sent, taken; /* of those two */
    double active_at;   /* when it last read or wrote anything */
};

enum partner_event { PARTNER_LINE, PARTNER_QUIET, PARTNER_ENDED, PARTNER_FLOODED };

bool partner_start(struct partner *partner, const char *const *words, const char *folder,
                   struct error *error);

/* Queues the text and a newline. */
void partner_send(struct partner *partner, const char *line);

/* Waits until clock_seconds() is `deadline`, or a signal comes. The line lasts until the next call.
 */
enum partner_event partner_receive(struct partner *partner, double deadline, const char **line,
                                   size_t *length);

/*
 * Ends its input, gives it a moment to exit, and kills its process group. Gives waitpid()'s status.
 * It does nothing the second time.
 */
int partner_stop(struct partner *partner);
