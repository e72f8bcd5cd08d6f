#include "measure/worker/memory_limit.h"

#include <glob.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"

/* The next check comes before workers that each grew this fast could reach a limit. */
static const double FASTEST_BYTES_PER_SECOND = 4e9, SHORTEST_INTERVAL = 0.02, LONGEST_INTERVAL = 1;

/* Empty if the file cannot be read, as when its process has ended. */
static char *read_text(struct arena *arena, const char *path)
{
    struct strbuf text = {0};
    struct error ignored;
    file_read(path, 1 << 20, &text, &ignored);
    return arena_take_text(arena, &text);
}

uint64_t memory_cgroup_limit(const char *membership, const char *mount)
{
    struct arena arena = {0};
    uint64_t least = UINT64_MAX;
    for (char *rest = arena_strdup(&arena, membership), *line; (line = strsep(&rest, "\n"));) {
        bool is_version_2 = strncmp(line, "0::", 3) == 0;
        char *controller = strstr(line, ":memory:");
        char *group = is_version_2 ? line + 3 : controller ? controller + strlen(":memory:") : NULL;
        /* The limits of a cgroup's ancestors hold for it too. */
        for (char *end = group ? strchr(group, '\0') : NULL; end; end = strrchr(group, '/')) {
            *end = '\0';
            const char *path =
                is_version_2
                    ? arena_printf(&arena, "%s%s/memory.max", mount, group)
                    : arena_printf(&arena, "%s/memory%s/memory.limit_in_bytes", mount, group);
            uint64_t limit = strtoull(read_text(&arena, path), NULL, 10); /* 0 for "max" */
            least = limit && limit < least ? limit : least;
        }
    }
    arena_release(&arena);
    return least;
}

uint64_t memory_total(void)
{
    struct arena arena = {0};
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t cgroup = memory_cgroup_limit(read_text(&arena, "/proc/self/cgroup"), "/sys/fs/cgroup");
    arena_release(&arena);
    return cgroup < machine ? cgroup : machine;
}

bool memory_limit_get(struct memory_limit *limit, struct error *error)
{
    static const struct {
        const char *name;
        double bytes;
    } UNITS[] = {{"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"M", 0x1p20}, {"G", 0x1p30},
                 {"T", 0x1p40},   {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12}};
    const char *text = getenv("KTUNE_WORKER_MEMORY");
    if (!text || !*text) {
        *limit = (struct memory_limit){memory_total() / 4 * 3, true};
        return true;
    }
    char *unit;
    double number = strtod(text, &unit);
    for (size_t k = 0; k < COUNT_OF(UNITS); k++) {
        double bytes = number * UNITS[k].bytes;
        if (strcasecmp(unit + (*unit == ' '), UNITS[k].name) == 0 && bytes >= 1 && bytes < 0x1p63) {
            *limit = (struct memory_limit){(uint64_t)bytes, false};
            return true;
        }
    }
    return error_set(error, ERROR_INPUT,
                     "KTUNE_WORKER_MEMORY: expected a size such as 512MiB or 2GiB, found '%.80s'",
                     text);
}

void memory_limit_describe(struct memory_limit limit, struct strbuf *out)
{
    bool is_large = limit.bytes >= 1 << 30;
    strbuf_printf(out, "was killed for exceeding the memory limit of %.4g%s%s",
                  (double)limit.bytes / (is_large ? 0x1p30 : 0x1p20), is_large ? "GiB" : "MiB",
                  limit.is_shared ? " that all workers share (KTUNE_WORKER_MEMORY replaces it)"
                                  : " (KTUNE_WORKER_MEMORY)");
}

/* A way to measure a process: a file in /proc/PID, its line for all pages, and that for files. */
struct method {
    const char *file, *all, *mapped_files;
};

/* QUICK counts a page for each forked process that shares it. EXACT does not, but is slow. */
static const struct method QUICK = {"status", "\nVmRSS:", "\nRssFile:"},
                           EXACT = {"smaps_rollup", "\nPss:", "\nPss_File:"};

static double bytes_in_line(const char *text, const char *label)
{
    const char *line = label ? strstr(text, label) : NULL;
    return line ? 1024 * strtod(line + strlen(label), NULL) : 0;
}

static double process_bytes(pid_t pid, const struct method *method)
{
    struct arena arena = {0};
    const char *text =
        read_text(&arena, arena_printf(&arena, "/proc/%d/%s", (int)pid, method->file));
    double bytes = !*text && method == &EXACT ? process_bytes(pid, &QUICK)
                                              : bytes_in_line(text, method->all) -
                                                    bytes_in_line(text, method->mapped_files);
    arena_release(&arena);
    return bytes;
}

uint64_t memory_resident(pid_t pid)
{
    return (uint64_t)process_bytes(pid, &(struct method){QUICK.file, QUICK.all, NULL});
}

static double tree_bytes(pid_t pid, const struct method *method)
{
    double bytes = process_bytes(pid, method);
    struct arena arena = {0};
    glob_t lists = {0};
    glob(arena_printf(&arena, "/proc/%d/task/*/children", (int)pid), GLOB_NOSORT, NULL, &lists);
    for (size_t k = 0; k < lists.gl_pathc; k++) {
        char *rest = read_text(&arena, lists.gl_pathv[k]);
        for (long child; (child = strtol(rest, &rest, 10)) > 0;)
            bytes += tree_bytes((pid_t)child, method);
    }
    globfree(&lists);
    arena_release(&arena);
    return bytes;
}

struct watched {
    pid_t pid;
    struct memory_limit limit;
    double bytes, bytes_at_request;
    bool killed;
};

static struct {
    pthread_mutex_t mutex;
    struct watched *workers;
    size_t count;
    double next_check;
} watch = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* Locks the list. NULL for a process that is not on it. */
static struct watched *lock_and_find(pid_t pid)
{
    pthread_mutex_lock(&watch.mutex);
    for (size_t k = 0; k < watch.count; k++)
        if (watch.workers[k].pid == pid)
            return &watch.workers[k];
    return NULL;
}

void memory_watch_add(pid_t pid, struct memory_limit limit)
{
    pthread_mutex_lock(&watch.mutex);
    ARRAY_PUSH(watch.workers, watch.count, ((struct watched){pid, .limit = limit}));
    watch.next_check = fmin(watch.next_check, clock_seconds() + SHORTEST_INTERVAL);
    pthread_mutex_unlock(&watch.mutex);
}

void memory_watch_remove(pid_t pid)
{
    struct watched *worker = lock_and_find(pid);
    if (worker)
        *worker = watch.workers[--watch.count];
    pthread_mutex_unlock(&watch.mutex);
}

void memory_watch_note_request(pid_t pid)
{
    struct watched *worker = lock_and_find(pid);
    if (worker)
        worker->bytes_at_request = worker->bytes;
    pthread_mutex_unlock(&watch.mutex);
}

bool memory_watch_has_killed(pid_t pid)
{
    const struct watched *worker = lock_and_find(pid);
    bool killed = worker && worker->killed;
    pthread_mutex_unlock(&watch.mutex);
    return killed;
}

static double growth(const struct watched *worker)
{
    return worker->bytes - worker->bytes_at_request;
}

/* The worker to kill next, or NULL. `*room` is the least that any has left below its limit. */
static struct watched *find_excess(double *room)
{
    double sum = 0;
    for (size_t k = 0; k < watch.count; k++)
        sum += watch.workers[k].bytes;
    struct watched *chosen = NULL;
    *room = INFINITY;
    for (size_t k = 0; k < watch.count; k++) {
        struct watched *worker = &watch.workers[k];
        double left = (double)worker->limit.bytes - (worker->limit.is_shared ? sum : worker->bytes);
        *room = fmin(*room, left);
        if (left < 0 && !worker->killed && (!chosen || growth(worker) > growth(chosen)))
            chosen = worker;
    }
    return chosen;
}

static void measure_all(const struct method *method)
{
    for (size_t k = 0; k < watch.count; k++)
        if (!watch.workers[k].killed)
            watch.workers[k].bytes = tree_bytes(watch.workers[k].pid, method);
}

/* Gives the seconds until it should be done again. */
static double enforce(void)
{
    double room;
    measure_all(&QUICK);
    if (find_excess(&room))
        measure_all(&EXACT);
    for (struct watched *worker; (worker = find_excess(&room));) {
        child_signal(worker->pid, SIGNAL_GROUP, SIGKILL);
        worker->killed = true;
        worker->bytes = 0;
    }
    double seconds = room / FASTEST_BYTES_PER_SECOND / fmax(1, (double)watch.count);
    return fmax(SHORTEST_INTERVAL, fmin(seconds, LONGEST_INTERVAL));
}

double memory_watch_check(void)
{
    pthread_mutex_lock(&watch.mutex);
    if (clock_seconds() >= watch.next_check) {
        double interval = enforce();
        watch.next_check = clock_seconds() + interval;
    }
    double seconds = watch.next_check - clock_seconds();
    pthread_mutex_unlock(&watch.mutex);
    return seconds;
}
