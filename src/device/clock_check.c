/*
 * The device makes two copies, and the host pauses between them. By cause and effect alone, the
 * ends of the copies are further apart than the pause is long, and closer than the whole attempt.
 * Other work on the machine only widens those bounds, so it cannot make a true clock look false.
 */
#include "device/clock_check.h"

#include <math.h>
#include <time.h>

#include "base/clock.h"

enum { COPY_BYTES = 1 << 20, PAUSE_NANOSECONDS = 2000000, ATTEMPTS = 5 };

/* The copy at 100 TB/s, which no device comes near. */
static const double SHORTEST_COPY_MS = COPY_BYTES / 1e11;

/* How far, as a factor, a coarse clock may be outside the bounds. */
static const double TOLERANCE = 1.5;

/* Bounds that are further apart than this factor could hide a wrong rate. */
static const double NARROW = 4;

/* All in milliseconds. */
struct attempt {
    struct span first, second;
    double pause, whole; /* by the host's clock */
};

static bool copy_and_wait(const struct backend *backend, struct device *device,
                          struct buffer *buffer, struct error *error)
{
    struct view from = {buffer, .size = COPY_BYTES}, to = {buffer, COPY_BYTES, .size = COPY_BYTES};
    uint32_t word;
    /* Unlike finish(), a download waits without giving the next span another start. */
    return backend->copy(device, 0, from, to, error) && backend->end_span(device, 0, error) &&
           backend->download(device, (struct view){buffer, .size = sizeof word}, &word, error);
}

static bool make_attempt(const struct backend *backend, struct device *device,
                         struct buffer *buffer, struct attempt *attempt, struct error *error)
{
    /* A device's first span may take long to set up. */
    if (!backend->begin_span(device, 0, error))
        return false;
    double start = clock_seconds();
    if (!copy_and_wait(backend, device, buffer, error))
        return false;
    double paused_at = clock_seconds();
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    double pause = clock_seconds() - paused_at;
    const struct span *spans;
    size_t count;
    if (!backend->begin_span(device, 0, error) || !copy_and_wait(backend, device, buffer, error) ||
        !backend->finish(device, &spans, &count, error))
        return false;
    *attempt = (struct attempt){spans[0], spans[1], 1000 * pause, 1000 * (clock_seconds() - start)};
    return true;
}

#define FAULT(what)                                                                                \
    "the device's clock " what ", so kernels are timed by the host's; each time includes the "     \
    "delay of a launch"

static const char *find_fault(const struct attempt *attempt)
{
    double apart = attempt->second.end - attempt->first.end;
    double copy = attempt->second.end - attempt->second.start;
    double longer_copy = fmax(copy, attempt->first.end - attempt->first.start);
    if (apart == 0)
        return FAULT("stands still");
    if (apart < 0 || longer_copy < 0)
        return FAULT("runs backwards");
    if (fmax(apart, copy) > attempt->whole * TOLERANCE)
        return FAULT("runs too fast");
    if (!(apart >= attempt->pause / TOLERANCE))
        return FAULT("runs too slowly");
    return longer_copy >= SHORTEST_COPY_MS ? NULL : FAULT("gives commands no time");
}

bool clock_check(const struct backend *backend, struct device *device, const char **fault,
                 struct error *error)
{
    *fault = NULL;
    struct buffer *buffer = backend->allocate(device, (size_t)2 * COPY_BYTES, MEMORY_DEVICE, error);
    if (!buffer)
        return error->kind == ERROR_REFUSED;
    /* One bad reading is forgiven: a counter may wrap, or start again as a GPU wakes up. */
    bool has_failed_once = false, is_true = false;
    for (int k = 0; k < ATTEMPTS && !is_true && !*fault; k++) {
        struct attempt attempt;
        /* A device that has failed may not be idle, and so keeps the buffer. */
        if (!make_attempt(backend, device, buffer, &attempt, error))
            return false;
        const char *found = find_fault(&attempt);
        *fault = has_failed_once ? found : NULL;
        has_failed_once |= found != NULL;
        is_true = !found && attempt.whole <= NARROW * attempt.pause;
    }
    backend->free_buffer(device, buffer);
    return true;
}
