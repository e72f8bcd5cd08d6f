#include "measure/worker/device_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/memory.h"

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

struct device_lock device_lock_open(const struct device_info *device)
{
    return (struct device_lock){open_lock_file(device, "turn"), open_lock_file(device, "lock")};
}

static bool take(int descriptor, int how)
{
    int result;
    while ((result = flock(descriptor, LOCK_EX | how)) != 0 && errno == EINTR)
        continue;
    return result == 0 || errno != EWOULDBLOCK;
}

bool device_lock_enter(struct device_lock *lock, bool waits)
{
    int how = waits ? 0 : LOCK_NB;
    bool entered = take(lock->queue, how) && take(lock->device, how);
    flock(lock->queue, LOCK_UN);
    return entered;
}

void device_lock_leave(struct device_lock *lock)
{
    flock(lock->device, LOCK_UN);
}
