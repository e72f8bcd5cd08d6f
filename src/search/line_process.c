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

enum { READ_SIZE = 65536, LINE_LIMIT = 1 << 20, BACKLOG_LIMIT = 256 << 20, EXIT_POLL_MS = 2 };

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
}

bool line_process_start(struct line_process *process, const char *const *words, const char *folder,
                        struct error *error)
{
    *process = (struct line_process){0, {-1, -1}, {-1, -1}, {-1, -1}, .active_at = clock_seconds()};
    int *input = process->input, *output = process->output, *kill_pipe = process->kill_pipe;
    bool ok = (pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0 &&
               pipe2(kill_pipe, O_CLOEXEC) == 0) ||
              error_set(error, ERROR_MACHINE, "cannot make a pipe: %s", strerror(errno));
    struct child_options options = {
        words, folder, true, .descriptors = {input[0], output[1], STDERR_FILENO, kill_pipe[0], -1}};
    if (!ok || !child_start(&options, &process->pid, error)) {
        close_pipes(process);
        return false;
    }
    fcntl(input[1], F_SETFL, O_NONBLOCK);
    fcntl(kill_pipe[0], F_SETOWN, -process->pid);
    fcntl(kill_pipe[0], F_SETSIG, SIGKILL);
    fcntl(kill_pipe[0], F_SETFL, O_ASYNC);
    close_end(&output[1]);
    close_end(&kill_pipe[0]);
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

/* False if nothing could be moved in that time. */
static bool exchange(struct line_process *process, int milliseconds)
{
    struct pollfd ends[] = {{process->output[0], POLLIN, 0},
                            {process->unsent.length ? process->input[1] : -1, POLLOUT, 0}};
    if (poll(ends, COUNT_OF(ends), milliseconds) <= 0)
        return false;
    if (ends[1].revents)
        write_some(process);
    if (ends[0].revents)
        read_some(process);
    return true;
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
        const char *end = memchr(*line, '\n', waiting);
        if (process->unsent.length > BACKLOG_LIMIT || (!end && waiting > LINE_LIMIT))
            return LINE_PROCESS_FLOODED;
        if (end) {
            *length = (size_t)(end - *line);
            process->taken += *length + 1;
            return LINE_PROCESS_LINE;
        }
        if (process->output[0] < 0)
            return LINE_PROCESS_ENDED;
        /* What it wrote before it exited is still to be read. */
        bool exited = has_exited(process);
        if (!exchange(process, (int)ceil(1000 * fmax(0, deadline - clock_seconds()))))
            return exited ? LINE_PROCESS_ENDED : LINE_PROCESS_QUIET;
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
    close_pipes(process);
    strbuf_release(&process->unsent);
    strbuf_release(&process->unread);
    process->pid = 0;
    return status;
}
