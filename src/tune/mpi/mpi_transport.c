#include "tune/mpi/mpi_transport.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "tune/mpi/relay.h"
#include "tune/observer.h"

enum { EXIT_CHECK_MS = 10 };

static char *find_relay(void)
{
    char *worker = link_find_worker(), *folder = path_folder(worker);
    char *path = xasprintf("%s/ktune-mpi", folder);
    free(folder);
    free(worker);
    return path;
}

/* Slurm's PMI-2 and MPICH's launcher are reached through an inherited descriptor. Gives it, or -1.
 */
static int take_launcher(void)
{
    const char *named = getenv("PMI_FD");
    int descriptor = named ? (int)strtol(named, NULL, 10) : -1;
    if (descriptor <= STDERR_FILENO || fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0)
        return -1;
    setenv("PMI_FD", (const char[]){'0' + RELAY_LAUNCHER, '\0'}, true);
    return descriptor;
}

static bool start_relay(struct mpi_transport *transport, const char *path, struct error *error)
{
    if (access(path, X_OK) != 0)
        return error_set(error, ERROR_MACHINE,
                         "--mpi needs %s; install an MPI library, such as libopenmpi-dev, and "
                         "build ktune with -Dmpi=enabled",
                         path);
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_set(error, ERROR_MACHINE, "cannot start %s: %s", path, strerror(errno));
    const char *const words[] = {path, KTUNE_VERSION, NULL};
    int launcher = take_launcher();
    struct child_options options = {
        .words = words,
        .descriptors = {-1, STDERR_FILENO, STDERR_FILENO, sockets[1], launcher},
    };
    transport->relay =
        (struct link){.channel.socket = sockets[0], .output = -1, .deadline = INFINITY};
    bool ok = child_start(&options, &transport->relay.pid, error);
    fcntl(sockets[0], F_SETFL, O_NONBLOCK);
    close(sockets[1]);
    if (launcher >= 0)
        close(launcher);
    if (!ok) {
        close(sockets[0]);
        transport->relay = (struct link){0};
    }
    return ok;
}

/* Unless it is told otherwise, Open MPI ties a rank to one core, which would leave one compiler. */
static void undo_default_binding(void)
{
    cpu_set_t launcher;
    if (getenv("OMPI_COMM_WORLD_SIZE") && !getenv("OMPI_MCA_hwloc_base_binding_policy") &&
        sched_getaffinity(getppid(), sizeof launcher, &launcher) == 0)
        sched_setaffinity(0, sizeof launcher, &launcher);
}

static void forget_launcher(void)
{
    static const char *const PREFIXES[] = {"OMPI_", "PMI_", "PMIX_"};
    struct arena arena = {0};
    const char **names = NULL;
    size_t count = 0;
    for (char **entry = environ; *entry; entry++)
        for (size_t k = 0; k < COUNT_OF(PREFIXES); k++)
            if (strncmp(*entry, PREFIXES[k], strlen(PREFIXES[k])) == 0)
                ARENA_PUSH(&arena, names, count,
                           arena_strndup(&arena, *entry, strcspn(*entry, "=")));
    for (size_t k = 0; k < count; k++)
        unsetenv(names[k]);
    arena_release(&arena);
}

static void await_relay(struct mpi_transport *transport)
{
    struct link *link = &transport->relay;
    link_poll(&link, 1, TICK_SECONDS);
}

bool transport_open(struct mpi_transport *transport, const atomic_int *stop, struct error *error)
{
    *transport = (struct mpi_transport){.size = 1};
    undo_default_binding();
    char *path = find_relay();
    bool started = start_relay(transport, path, error);
    free(path);
    if (!started)
        return false;
    forget_launcher();
    struct message greeting;
    enum link_event event;
    while ((event = link_receive(&transport->relay, &greeting)) == LINK_QUIET && !*stop)
        await_relay(transport);
    if (event != LINK_MESSAGE)
        return error_set(error, ERROR_MACHINE, "cannot join the other ranks: MPI did not start");
    transport->rank = wire_number(&greeting.body);
    transport->size = wire_number(&greeting.body);
    transport->has_ended = xcalloc(transport->size, sizeof(bool));
    return true;
}

void transport_send(struct mpi_transport *transport, size_t rank, enum rank_message_kind kind,
                    uint64_t executor, struct strbuf *body)
{
    struct strbuf whole = {0};
    wire_put_number(&whole, kind);
    wire_put_number(&whole, executor);
    strbuf_add(&whole, strbuf_text(body), body->length);
    strbuf_release(body);
    if (transport->relay.pid)
        channel_send(&transport->relay.channel, (unsigned)rank, &whole);
    strbuf_release(&whole);
}

static void drop_relay(struct mpi_transport *transport)
{
    channel_close(&transport->relay.channel);
    transport->relay = (struct link){0};
}

bool transport_receive(struct mpi_transport *transport, struct rank_message *received)
{
    struct message message;
    enum link_event event = link_receive(&transport->relay, &message);
    if (event == LINK_DIED) {
        child_wait(transport->relay.pid);
        drop_relay(transport);
    }
    if (event != LINK_MESSAGE)
        return false;
    *received = (struct rank_message){.rank = message.kind, .body = message.body};
    received->kind = (enum rank_message_kind)wire_number(&received->body);
    received->executor = wire_number(&received->body);
    transport->has_ended[received->rank] |= received->kind == RANK_GONE;
    return true;
}

void transport_close(struct mpi_transport *transport, const atomic_int *stop)
{
    struct rank_message ignored;
    while (transport->relay.channel.outgoing.length && !*stop) {
        await_relay(transport);
        while (transport_receive(transport, &ignored))
            continue;
    }
    free(transport->has_ended);
    pid_t relay = transport->relay.pid;
    if (!relay)
        return;
    drop_relay(transport);
    while (waitpid(relay, NULL, WNOHANG) == 0 && !*stop)
        poll(NULL, 0, EXIT_CHECK_MS);
}
