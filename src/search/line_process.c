#include "search/line_process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    READ_SIZE = 65536,
    LINE_LIMIT = 1 << 20,
    BACKLOG_LIMIT = 256 << 20,
    EXIT_POLL_MS = 2,
    PIPE_READS = 4
};

static const double GRACE_SECONDS = 1;

static void close_end(int *end)
{
    if (*end >= 0)
        close(*end);
    *end = -1;
}

static void close_pipes(struct line_process *process)
{
    for (int k = 0; k < 2; k++) {
        close_end(&process->input[k]);
        close_end(&process->output[k]);
        close_end(&process->kill_pipe[k]);
    }
    close_end(&process->errors);
}

/* The pipe in `third` is the kill pipe of a program with its own group, or else its stderr. */
static bool start(struct line_process *process, struct child_options options, size_t line_limit,
                  struct error *error)
{
    *process = (struct line_process){0,
                                     {-1, -1},
                                     {-1, -1},
                                     {-1, -1},
                                     .line_limit = line_limit,
                                     .errors = -1,
                                     .active_at = clock_seconds()};
    int *input = process->input, *output = process->output, *third = process->kill_pipe;
    bool ok = (pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0 &&
               pipe2(third, O_CLOEXEC) == 0) ||
              error_set(error, ERROR_MACHINE, "cannot make a pipe: %s", strerror(errno));
    int given[] = {input[0], output[1], options.own_group ? STDERR_FILENO : third[1],
                   options.own_group ? third[0] : -1, -1};
    memcpy(options.descriptors, given, sizeof given);
    if (!ok || !child_start(&options, &process->pid, error)) {
        process->pid = 0;
        close_pipes(process);
        return false;
    }
    fcntl(input[1], F_SETFL, O_NONBLOCK);
    close_end(&output[1]);
    return true;
}

bool line_process_start(struct line_process *process, const char *const *words, const char *folder,
                        struct error *error)
{
    if (!start(process, (struct child_options){words, folder, .own_group = true}, LINE_LIMIT,
               error))
        return false;
    int *kill_pipe = process->kill_pipe;
    fcntl(kill_pipe[0], F_SETOWN, -process->pid);
    fcntl(kill_pipe[0], F_SETSIG, SIGKILL);
    fcntl(kill_pipe[0], F_SETFL, O_ASYNC);
    close_end(&kill_pipe[0]);
    return true;
}

bool line_process_start_within(struct line_process *process, const char *const *words,
                               const char *folder, const char *const *environment,
                               size_t line_limit, struct error *error)
{
    if (!start(process, (struct child_options){words, folder, .environment = environment},
               line_limit, error))
        return false;
    process->errors = process->kill_pipe[0];
    process->kill_pipe[0] = -1;
    close_end(&process->kill_pipe[1]);
    fcntl(process->errors, F_SETFL, O_NONBLOCK);
    return true;
}

static void write_some(struct line_process *process)
{
    struct strbuf *unsent = &process->unsent;
    ssize_t wrote =
        write(process->input[1], unsent->data + process->sent, unsent->length - process->sent);
    if (wrote <= 0)
        return;
    process->active_at = clock_seconds();
    process->sent += (size_t)wrote;
    if (process->sent == unsent->length)
        strbuf_set_length(unsent, process->sent = 0);
}

static void read_some(struct line_process *process)
{
    struct strbuf *unread = &process->unread;
    size_t kept = unread->length - process->taken;
    if (process->taken) {
        memmove(unread->data, unread->data + process->taken, kept);
        strbuf_set_length(unread, kept);
        process->taken = 0;
    }
    ssize_t got = read(process->output[0], strbuf_reserve(unread, READ_SIZE), READ_SIZE);
    strbuf_set_length(unread, kept + (got > 0 ? (size_t)got : 0));
    process->active_at = clock_seconds();
    if (got == 0 || (got < 0 && errno != EINTR)) {
        close_end(&process->output[0]);
        if (kept)
            strbuf_putc(unread, '\n');
    }
}

/* False if no part of a line could be moved. */
static bool exchange(struct line_process *process, int milliseconds)
{
    struct pollfd ends[] = {{process->output[0], POLLIN, 0},
                            {process->unsent.length ? process->input[1] : -1, POLLOUT, 0},
                            {process->errors, POLLIN, 0}};
    if (poll(ends, COUNT_OF(ends), milliseconds) <= 0)
        return false;
    if (ends[1].revents)
        write_some(process);
    if (ends[0].revents)
        read_some(process);
    if (ends[2].revents && child_read_output(process->errors, &process->errors_tail) == 0)
        close_end(&process->errors);
    return ends[0].revents || ends[1].revents;
}

/* It is left to be reaped, so that no other process can take its group's number. */
static bool has_exited(const struct line_process *process)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid;
}

enum line_process_event line_process_receive(struct line_process *process, double deadline,
                                             const char **line, size_t *length)
{
    for (;;) {
        size_t waiting = process->unread.length - process->taken;
        *line = strbuf_text(&process->unread) + process->taken;
        const char *end = memchr(*line + process->scanned, '\n', waiting - process->scanned);
        process->scanned = end ? 0 : waiting;
        if (process->unsent.length > BACKLOG_LIMIT || (!end && waiting > process->line_limit))
            return LINE_PROCESS_FLOODED;
        if (end) {
            *length = (size_t)(end - *line);
            process->taken += *length + 1;
            return LINE_PROCESS_LINE;
        }
        if ((process->has_ended = process->output[0] < 0))
            return LINE_PROCESS_ENDED;
        /* What it wrote before it exited is still to be read. */
        bool exited = has_exited(process);
        if (!exchange(process, (int)ceil(1000 * fmax(0, deadline - clock_seconds()))))
            return (process->has_ended = exited) ? LINE_PROCESS_ENDED : LINE_PROCESS_QUIET;
    }
}

int line_process_stop(struct line_process *process)
{
    if (!process->pid)
        return 0;
    for (double end = clock_seconds() + GRACE_SECONDS;
         !has_exited(process) && clock_seconds() < end;) {
        if (!process->unsent.length)
            close_end(&process->input[1]);
        process->taken = process->unread.length;
        exchange(process, EXIT_POLL_MS);
    }
    child_signal(process->pid, SIGNAL_GROUP, SIGKILL);
    child_signal(process->pid, SIGNAL_PROCESS, SIGKILL); /* in case it has left its group */
    int status = child_wait(process->pid);
    /* No more than a pipe holds, in case a child of its own still writes. */
    for (int k = 0; k < PIPE_READS && process->errors >= 0; k++)
        child_read_output(process->errors, &process->errors_tail);
    close_pipes(process);
    strbuf_release(&process->unsent);
    strbuf_release(&process->unread);
    process->pid = 0;
    return status;
}
