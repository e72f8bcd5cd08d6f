#include "base/parallel.h"

#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

enum { SMALLEST_RANGE = 256, RANGES_PER_THREAD = 16 };

unsigned parallel_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 1 ? (unsigned)cores : 1;
}

unsigned parallel_cpus(void)
{
    long cpus = parallel_cores();
    struct strbuf limit = {0};
    struct error ignored;
    if (file_read("/sys/fs/cgroup/cpu.max", 100, &limit, &ignored)) {
        char *rest;
        long quota = strtol(strbuf_text(&limit), &rest, 10), period = strtol(rest, NULL, 10);
        if (quota > 0 && period > 0 && quota / period < cpus)
            cpus = (quota + period - 1) / period;
    }
    strbuf_release(&limit);
    return (unsigned)cpus;
}

struct shared_loop {
    size_t count, range;
    bool (*work)(size_t begin, size_t end, void *context, struct error *error);
    void *context;
    locale_t locale;
    atomic_size_t next, failed_at;
    pthread_mutex_t lock;
    struct error *error;
};

static void *take_ranges(void *argument)
{
    struct shared_loop *loop = argument;
    struct error error;
    uselocale(loop->locale);
    while (loop->failed_at == SIZE_MAX) {
        size_t begin = atomic_fetch_add(&loop->next, loop->range);
        if (begin >= loop->count)
            break;
        size_t end = loop->count - begin > loop->range ? begin + loop->range : loop->count;
        if (loop->work(begin, end, loop->context, &error))
            continue;
        pthread_mutex_lock(&loop->lock);
        if (begin < loop->failed_at) {
            loop->failed_at = begin;
            *loop->error = error;
        }
        pthread_mutex_unlock(&loop->lock);
    }
    return NULL;
}

static bool run_loop(size_t count, size_t smallest_range, parallel_work *work, void *context,
                     struct error *error)
{
    size_t wanted = count > smallest_range ? parallel_cpus() : 1, started = 0;
    struct shared_loop loop = {
        .count = count,
        .range = count / (wanted * RANGES_PER_THREAD) + smallest_range,
        .work = work,
        .context = context,
        .locale = uselocale(NULL),
        .failed_at = SIZE_MAX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .error = error,
    };
    pthread_t *threads = xcalloc(wanted, sizeof *threads);
    while (started + 1 < wanted && (started + 1) * loop.range < count &&
           pthread_create(&threads[started], NULL, take_ranges, &loop) == 0)
        started++;
    take_ranges(&loop);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
    return loop.failed_at == SIZE_MAX;
}

bool parallel_for(size_t count, parallel_work *work, void *context, struct error *error)
{
    return run_loop(count, SMALLEST_RANGE, work, context, error);
}

bool parallel_for_slow(size_t count, parallel_work *work, void *context, struct error *error)
{
    return run_loop(count, 1, work, context, error);
}
