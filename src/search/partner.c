#include "search/partner.h"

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

bool partner_start(struct partner *partner, const char *const *words, const char *folder,
                   struct error *error)
{
    int input[2] = {-1, -1}, output[2] = {-1, -1}, lifeline[2] = {-1, -1};
    *partner = (struct partner){.active_at = clock_seconds()};
    bool ok = (pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0 &&
               pipe2(lifeline, O_CLOEXEC) == 0) ||
              error_set(error, ERROR_MACHINE, "cannot make a pipe: %s", strerror(errno));
    struct child_options options = {
        words, folder, true, {input[0], output[1], STDERR_FILENO, lifeline[0], -1}};
    ok = ok && child_start(&options, &partner->pid, error);
    if (ok) {
        fcntl(input[1], F_SETFL, O_NONBLOCK);
        fcntl(lifeline[0], F_SETOWN, -partner->pid);
        fcntl(lifeline[0], F_SETSIG, SIGKILL);
        fcntl(lifeline[0], F_SETFL, O_ASYNC);
        partner->input = input[1];
        partner->input_reader = input[0];
        partner->output = output[0];
        partner->lifeline = lifeline[1];
    }
    const int ends[] = {output[1], lifeline[0], input[0], input[1], output[0], lifeline[1]};
    for (size_t k = 0; k < (ok ? 2 : COUNT_OF(ends)); k++)
        if (ends[k] >= 0)
            close(ends[k]);
    return ok;
}

void partner_send(struct partner *partner, const char *line)
{
    strbuf_printf(&partner->unsent, "%s\n", line);
}

static void write_some(struct partner *partner)
{
    struct strbuf *unsent = &partner->unsent;
    ssize_t wrote =
        write(partner->input, unsent->data + partner->sent, unsent->length - partner->sent);
    if (wrote <= 0)
        return;
    partner->active_at = clock_seconds();
    partner->sent += (size_t)wrote;
    if (partner->sent == unsent->length)
        strbuf_set_length(unsent, partner->sent = 0);
}

static void read_some(struct partner *partner)
{
    struct strbuf *unread = &partner->unread;
    size_t kept = unread->length - partner->taken;
    if (partner->taken) {
        memmove(unread->data, unread->data + partner->taken, kept);
        strbuf_set_length(unread, kept);
        partner->taken = 0;
    }
    ssize_t got = read(partner->output, strbuf_reserve(unread, READ_SIZE), READ_SIZE);
    strbuf_set_length(unread, kept + (got > 0 ? (size_t)got : 0));
    partner->active_at = clock_seconds();
    if (got == 0 || (got < 0 && errno != EINTR)) {
        close(partner->output);
        partner->output = -1;
        if (kept)
            strbuf_putc(unread, '\n');
    }
}

/* False if nothing could be moved in that time. */
static bool exchange(struct partner *partner, int milliseconds)
{
    struct pollfd ends[] = {{partner->output, POLLIN, 0},
                            {partner->unsent.length ? partner->input : -1, POLLOUT, 0}};
    if (poll(ends, COUNT_OF(ends), milliseconds) <= 0)
        return false;
    if (ends[1].revents)
        write_some(partner);
    if (ends[0].revents)
        read_some(partner);
    return true;
}

/* It is left to be reaped, so that no other process can take its group's number. */
static bool has_exited(const struct partner *partner)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)partner->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid;
}

enum partner_event partner_receive(struct partner *partner, double deadline, const char **line,
                                   size_t *length)
{
    for (;;) {
        size_t waiting = partner->unread.length - partner->taken;
        *line = strbuf_text(&partner->unread) + partner->taken;
        const char *end = memchr(*line, '\n', waiting);
        if (partner->unsent.length > BACKLOG_LIMIT || (!end && waiting > LINE_LIMIT))
            return PARTNER_FLOODED;
        if (end) {
            *length = (size_t)(end - *line);
            partner->taken += *length + 1;
            return PARTNER_LINE;
        }
        if (partner->output < 0)
            return PARTNER_ENDED;
        /* What it wrote before it exited is still to be read. */
        bool exited = has_exited(partner);
        if (!exchange(partner, (int)ceil(1000 * fmax(0, deadline - clock_seconds()))))
            return exited ? PARTNER_ENDED : PARTNER_QUIET;
    }
}

int partner_stop(struct partner *partner)
{
    if (!partner->pid)
        return 0;
    for (double end = clock_seconds() + GRACE_SECONDS;
         !has_exited(partner) && clock_seconds() < end;) {
        if (!partner->unsent.length && partner->input >= 0) {
            close(partner->input);
            partner->input = -1;
        }
        partner->taken = partner->unread.length;
        exchange(partner, EXIT_POLL_MS);
    }
    kill(-partner->pid, SIGKILL);
    kill(partner->pid, SIGKILL); /* in case it has left its group */
    int status = child_wait(partner->pid);
    const int ends[] = {partner->input, partner->input_reader, partner->output, partner->lifeline};
    for (size_t k = 0; k < COUNT_OF(ends); k++)
        if (ends[k] >= 0)
            close(ends[k]);
    strbuf_release(&partner->unsent);
    strbuf_release(&partner->unread);
    partner->pid = 0;
    return status;
}
