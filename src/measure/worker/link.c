#include "measure/worker/link.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "measure/worker/temporary_folder.h"

enum { ALLOWED_GROWTH = 256 << 20 };

/* The file that holds this code, which is ktune or libktune, or NULL. The caller frees it. */
static char *find_own_file(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL, *found = NULL, *rest;
    uintptr_t here = (uintptr_t)find_own_file;
    for (size_t room = 0; maps && !found && getline(&line, &room, maps) > 0;) {
        uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (start <= here && here < end && strchr(rest, '/'))
            found = xstrdup(strchr(rest, '/'));
    }
    if (maps)
        fclose(maps);
    free(line);
    return found;
}

/* It is looked for relative to this file, so that a build folder or a moved install works. */
char *link_find_worker(void)
{
    const char *chosen = getenv("KTUNE_WORKER");
    if (chosen && *chosen)
        return xstrdup(chosen);
    char *program = find_own_file(), *found = NULL;
    char *folder = path_folder(program ? program : "/");
    static const char *const PLACES[] = {"ktune-worker", "../cli/ktune-worker", WORKER_FROM_BINDIR,
                                         WORKER_FROM_LIBDIR};
    for (size_t k = 0; !found && k < COUNT_OF(PLACES); k++) {
        char *path = path_join(folder, PLACES[k]);
        found = access(path, X_OK) == 0 ? xstrdup(path) : NULL;
        free(path);
    }
    free(folder);
    free(program);
    return found ? found : xstrdup(WORKER_INSTALLED);
}

bool link_start(struct link *link, int reference_cache, struct error *error)
{
    return link_start_under(link, (const char *const[]){NULL}, NULL, reference_cache, error);
}

bool link_start_under(struct link *link, const char *const *tool, const char *const *environment,
                      int log, struct error *error)
{
    struct memory_limit memory_limit;
    if (!memory_limit_get(&memory_limit, error))
        return false;
    int sockets[2] = {-1, -1}, output[2] = {-1, -1};
    uint64_t key = 0;
    bool ok = (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
               pipe2(output, O_CLOEXEC) == 0 && getentropy(&key, sizeof key) == 0 &&
               write(sockets[0], &key, sizeof key) == sizeof key) ||
              error_set(error, ERROR_MACHINE, "cannot start a worker: %s", strerror(errno));
    char *path = link_find_worker();
    const char **words = NULL;
    size_t count = 0;
    for (; *tool; tool++)
        ARRAY_PUSH(words, count, *tool);
    ARRAY_PUSH(words, count, path);
    ARRAY_PUSH(words, count, PROTOCOL_VERSION);
    ARRAY_PUSH(words, count, NULL);
    struct child_options options = {
        .words = words,
        .own_group = true,
        .descriptors = {-1, output[1], output[1], sockets[1], log},
        .environment = environment,
    };
    pid_t pid;
    ok = ok && child_start(&options, &pid, error);
    free(words);
    free(path);
    close(sockets[1]);
    close(output[1]);
    if (!ok) {
        close(sockets[0]);
        close(output[0]);
        return false;
    }
    fcntl(sockets[0], F_SETFL, O_NONBLOCK);
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    *link = (struct link){
        .pid = pid,
        .channel = {.socket = sockets[0]},
        .output = output[0],
        .deadline = INFINITY,
        .folder_key = key,
        .memory_limit = memory_limit,
    };
    memory_watch_add(pid, memory_limit);
    return true;
}

void link_signal(const struct link *link, int number)
{
    child_signal(link->pid, SIGNAL_GROUP, number);
}

int link_stop(struct link *link, struct strbuf *ending)
{
    if (!link->pid)
        return 0;
    bool exceeded_memory = memory_watch_has_killed(link->pid);
    memory_watch_remove(link->pid);
    link_signal(link, SIGKILL);
    int status = child_wait(link->pid);
    temporary_folder_remove(link->folder_key);
    if (ending) {
        while (child_read_output(link->output, &link->tail) > 0)
            continue;
        if (exceeded_memory)
            memory_limit_describe(link->memory_limit, ending);
        else
            child_describe_end(status, ending);
        child_quote_output(&link->tail, "; it printed", ending);
    }
    channel_close(&link->channel);
    close(link->output);
    strbuf_release(&link->tail);
    *link = (struct link){0};
    return status;
}

void link_send(struct link *link, enum message_kind kind, struct strbuf *body, double seconds)
{
    strbuf_set_length(&link->tail, 0);
    memory_watch_note_request(link->pid);
    channel_send(&link->channel, kind, body);
    link->deadline = clock_seconds() + seconds;
}

enum link_event link_receive(struct link *link, struct message *message)
{
    if (!link->pid)
        return LINK_QUIET;
    memory_watch_check();
    /* The clock is read first: a reply that comes while this process is suspended is not late. */
    double now = clock_seconds();
    do
        if (channel_take(&link->channel, message))
            return LINK_MESSAGE;
    while (channel_fill(&link->channel));
    if (link->channel.closed)
        return LINK_DIED;
    return now > link->deadline ? LINK_TIMED_OUT : LINK_QUIET;
}

void link_poll(struct link *const *links, size_t count, double seconds)
{
    struct pollfd *watched = xcalloc(2 * count, sizeof *watched);
    seconds = fmin(seconds, memory_watch_check());
    double now = clock_seconds();
    for (size_t k = 0; k < count; k++) {
        const struct link *link = links[k];
        short events = link->channel.outgoing.length ? POLLIN | POLLOUT : POLLIN;
        bool is_open = link->pid && !link->channel.closed;
        watched[2 * k] = (struct pollfd){is_open ? link->channel.socket : -1, events, 0};
        watched[2 * k + 1] = (struct pollfd){link->pid ? link->output : -1, POLLIN, 0};
        if (link->pid)
            seconds = fmin(seconds, link->deadline - now);
    }
    poll(watched, 2 * count, (int)ceil(1000 * fmax(seconds, 0)));
    for (size_t k = 0; k < count; k++) {
        if (watched[2 * k].revents & POLLOUT)
            channel_flush(&links[k]->channel);
        if (watched[2 * k + 1].revents & POLLIN)
            child_read_output(links[k]->output, &links[k]->tail);
    }
    free(watched);
}

enum link_event link_ask(struct link *link, enum message_kind kind, struct strbuf *body,
                         double seconds, const atomic_int *stop, struct wire *reply,
                         struct error *error)
{
    link_send(link, kind, body, seconds);
    struct message message = {0};
    enum link_event event;
    while ((event = link_receive(link, &message)) == LINK_QUIET && !*stop)
        link_poll(&link, 1, 0.1);
    *reply = message.body;
    if (event == LINK_MESSAGE && message.kind == MESSAGE_DONE)
        return event;
    if (event == LINK_MESSAGE)
        protocol_get_error(reply, error);
    struct strbuf ending = {0};
    link_stop(link, &ending);
    if (event == LINK_DIED)
        error_format(error, ERROR_MACHINE, "%s", ending.data);
    strbuf_release(&ending);
    return event == LINK_MESSAGE ? LINK_FAILED : event;
}

bool link_has_leaked(struct link *link)
{
    size_t resident = memory_resident(link->pid);
    if (!link->first_resident)
        link->first_resident = resident;
    return resident > 2 * link->first_resident + ALLOWED_GROWTH;
}
