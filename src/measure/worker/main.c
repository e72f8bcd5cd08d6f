/* ktune-worker: the only process that loads a driver or a compiler, and so the one that may die. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/child.h"
#include "measure/sanitize/sanitize_service.h"
#include "measure/worker/service.h"
#include "measure/worker/temporary_folder.h"

static uint64_t folder_key;

/* Ends this process and all that it started, whatever they are doing, when the link closes. */
static void *await_hangup(void *unused)
{
    struct pollfd socket = {.fd = WORKER_SOCKET, .events = POLLRDHUP};
    while (poll(&socket, 1, -1) <= 0)
        continue;
    temporary_folder_remove(folder_key);
    child_signal(getpid(), SIGNAL_GROUP, SIGKILL);
    _exit(0);
    return unused;
}

static bool describe_compiler(struct wire *request, struct strbuf *reply, struct error *error)
{
    struct device_info info;
    WIRE_GET(request, info);
    const struct backend *backend = backend_get(info.backend, error);
    if (!backend || (backend->describe_compiler && !backend->describe_compiler(&info, error)))
        return false;
    WIRE_PUT(reply, info);
    return true;
}

static bool list_devices(struct wire *request, struct strbuf *reply, struct error *error)
{
    const struct backend *backend = backend_get((enum backend_kind)wire_number(request), error);
    struct device_info *devices;
    size_t count;
    if (!backend || !backend->list_devices(&devices, &count, error))
        return false;
    wire_put_blob(reply, devices, count * sizeof *devices);
    free(devices);
    return true;
}

static void serve(struct channel *channel)
{
    struct compile_service compiling = {0};
    struct remade_plans for_references = {0};
    struct device_service *measuring = NULL;
    while (!channel->closed) {
        struct message request;
        if (!channel_take(channel, &request)) {
            channel_fill(channel);
            continue;
        }
        struct error error;
        struct strbuf reply = {0};
        bool ok;
        if (request.kind == MESSAGE_LIST)
            ok = list_devices(&request.body, &reply, &error);
        else if (request.kind == MESSAGE_DESCRIBE)
            ok = describe_compiler(&request.body, &reply, &error);
        else if (request.kind == MESSAGE_COMPILE || request.kind == MESSAGE_RECOMPILE)
            ok = compile_service_answer(&compiling, channel, &request, &reply, &error);
        else if (request.kind == MESSAGE_REFERENCES)
            ok = reference_service_answer(&for_references, &request.body, &reply, &error);
        else if (request.kind == MESSAGE_SANITIZE)
            ok = sanitize_service_answer(channel, &request.body, &error);
        else if (request.kind == MESSAGE_OPEN)
            ok = (measuring = device_service_open(channel, &request.body, &error)) != NULL;
        else if (!measuring)
            ok = error_set(&error, ERROR_MACHINE, "no device is open");
        else if (request.kind == MESSAGE_PLAN)
            ok = device_service_plan(measuring, &request.body, &error);
        else
            ok = device_service_measure(measuring, &request.body, &error);
        if (!ok)
            protocol_put_error(&reply, &error);
        channel_send(channel, ok ? MESSAGE_DONE : MESSAGE_FAILURE, &reply);
        /* A sanitizer gives its verdict when its worker ends, and takes a signal for a crash. */
        if (request.kind == MESSAGE_SANITIZE)
            _exit(0);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2 || strcmp(argv[1], PROTOCOL_VERSION) != 0 ||
        fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC) != 0 ||
        read(WORKER_SOCKET, &folder_key, sizeof folder_key) != sizeof folder_key) {
        fputs("ktune-worker is started by a ktune of the same version, and by nothing else\n",
              stderr);
        return 2;
    }
    temporary_folder_set_key(folder_key);
    /* A worker that was paused must wake to see that its coordinator is gone. */
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGXFSZ, SIG_IGN);
    pthread_t watchdog;
    if (pthread_create(&watchdog, NULL, await_hangup, NULL) != 0)
        return 3;
    struct channel channel = {.socket = WORKER_SOCKET};
    serve(&channel);
    await_hangup(NULL);
}
