/* Other programs, started by exec and never through a shell. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/strbuf.h"

enum { CHILD_DESCRIPTORS = 5 };

struct child_options {
    const char *const *words; /* ends in NULL; the first is looked up in PATH */
    const char *folder;       /* NULL for the current one */
    bool own_group;           /* it leads a new process group, which Ctrl-C does not reach */
    int descriptors[CHILD_DESCRIPTORS]; /* what the child has as 0, 1, ...; -1 for /dev/null */
    const char *const *environment; /* NULL, or NAME=VALUE to set and NAME to unset; ends in NULL */
};

bool child_start(const struct child_options *options, pid_t *pid, struct error *error);

enum signal_target { SIGNAL_PROCESS, SIGNAL_GROUP /* that the process leads */ };

/*
 * The one place that sends signals. It refuses a pid under 2, for which kill() would hit init, the
 * caller's own group or every process of the user. False if nothing was sent.
 */
bool child_signal(pid_t pid, enum signal_target target, int number);

/* Whether child_wait() would return at once. */
bool child_has_ended(pid_t pid);

/* Gives waitpid()'s status. */
int child_wait(pid_t pid);

/* "exited with status 1", or "was killed by signal 11 (Segmentation fault)". */
void child_describe_end(int status, struct strbuf *out);

/* Runs a program to its end. If it fails, the ERROR_INPUT holds the last of its output. */
bool child_run(const char *const *words, const char *folder, struct error *error);

/* Appends `heading` and the last of a program's output, unless that is blank. */
void child_quote_output(const struct strbuf *tail, const char *heading, struct strbuf *out);

/* Reads what a pipe holds, and keeps the last few lines in `tail`. Gives what read() gave. */
ssize_t child_read_output(int descriptor, struct strbuf *tail);
