/* Keeps two ktunes, of any users of this machine, from running kernels on one device at once. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "measure/worker/candidate.h"

static int open_lock_file(const struct device_info *device, const char *ending)
{
    const char *folder = getenv("KTUNE_LOCK_DIR");
    /* Every CPU device of every API is the same processor. */
    char *path = xasprintf("%s/ktune-%s.%s", folder && *folder ? folder : "/tmp",
                           device->is_cpu ? "cpu" : device->uuid, ending);
    /* Linux refuses O_CREAT on another user's file in /tmp, so creating is a step of its own. */
    int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int descriptor = open(path, flags | O_CREAT | O_EXCL, 0644);
    if (descriptor >= 0)
        fchmod(descriptor, 0644);
    else
        descriptor = open(path, flags);
    free(path);
    return descriptor;
}

void device_lock_open(struct worker_context *worker)
{
    worker->queue_lock = open_lock_file(&worker->info, "turn");
    worker->device_lock = open_lock_file(&worker->info, "lock");
}

static bool take(int descriptor, int how)
{
    int result;
    while ((result = flock(descriptor, LOCK_EX | how)) != 0 && errno == EINTR)
        continue;
    return result == 0 || errno != EWOULDBLOCK;
}

/* The queue is held during the wait, so that a process that has just left cannot enter first. */
static bool enter(const struct worker_context *worker, int how)
{
    bool entered = take(worker->queue_lock, how) && take(worker->device_lock, how);
    flock(worker->queue_lock, LOCK_UN);
    return entered;
}

void device_lock_enter(struct worker_context *worker)
{
    if (worker->device_lock < 0)
        worker_note(worker,
                    "cannot open the device's lock file, so another ktune could disturb timing");
    if (enter(worker, LOCK_NB))
        return;
    worker_announce(worker, ACTIVITY_WAITING, INFINITY);
    worker_note(worker, "another ktune is using this device, or another worker of this one, so "
                        "they take turns");
    enter(worker, 0);
}

void device_lock_leave(struct worker_context *worker)
{
    flock(worker->device_lock, LOCK_UN);
}
