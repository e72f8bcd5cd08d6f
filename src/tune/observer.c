#include "tune/observer.h"

static void begin(struct observer *observer, const struct outline *outline)
{
    (void)observer, (void)outline;
}

static void advance(struct observer *observer, const struct progress *progress)
{
    (void)observer, (void)progress;
}

static void note(struct observer *observer, const char *text)
{
    (void)observer, (void)text;
}

static bool conclude(struct observer *observer, const struct conclusion *conclusion,
                     struct error *error)
{
    (void)observer, (void)conclusion, (void)error;
    return true;
}

struct observer observer_silent(const atomic_int *stop)
{
    return (struct observer){begin, advance, note, conclude, stop};
}
