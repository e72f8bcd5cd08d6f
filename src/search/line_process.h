/* Another program, with which lines are exchanged over its stdin and stdout without blocking. */
#pragma once

#include "base/child.h"

struct line_process {
    pid_t pid;
    int input[2],
        output[2];    /* pipes; the input's reader is held open, so no write raises SIGPIPE */
    int kill_pipe[2]; /* when it closes, even by a crash, Linux kills the program's group */
    struct strbuf unsent, unread; /* to send a line, append it to `unsent` */
    size_t sent, taken;           /* of those two */
    size_t scanned, line_limit;   /* no newline is in the first bytes after `taken`; in bytes */
    int errors;                   /* its stderr, if that is kept; or -1 */
    struct strbuf errors_tail;    /* the last of that; the caller releases it */
    bool has_ended;               /* LINE_PROCESS_ENDED has been given */
    double active_at;             /* when it last read or wrote anything */
};

enum line_process_event {
    LINE_PROCESS_LINE,
    LINE_PROCESS_QUIET,
    LINE_PROCESS_ENDED,
    LINE_PROCESS_FLOODED
};

bool line_process_start(struct line_process *process, const char *const *words, const char *folder,
                        struct error *error);

/*
 * As above, but in this process's group, so that it is paused, limited and killed along with a
 * worker. Its stderr is kept in `errors_tail`. `environment` is as for child_start().
 */
bool line_process_start_within(struct line_process *process, const char *const *words,
                               const char *folder, const char *const *environment,
                               size_t line_limit, struct error *error);

/* Waits until `deadline` by clock_seconds(), or a signal. The line lasts until the next call. */
enum line_process_event line_process_receive(struct line_process *process, double deadline,
                                             const char **line, size_t *length);

/*
 * Ends its input, gives it a moment to exit, and kills its process group. Gives waitpid()'s status.
 * It does nothing the second time.
 */
int line_process_stop(struct line_process *process);
