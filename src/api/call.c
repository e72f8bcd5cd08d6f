#include "api/call.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct error latest;

static locale_t plain_locale;

static void make_plain_locale(void)
{
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Numbers are read and written with a point, and NaN is an ordinary value that must not trap. */
void call_enter(struct call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    call->locale = uselocale(plain_locale);
    fegetenv(&call->arithmetic);
    fesetenv(FE_DFL_ENV);
}

void call_leave(const struct call *call)
{
    fesetenv(&call->arithmetic);
    uselocale(call->locale);
}

const char *ktune_version(void)
{
    return KTUNE_VERSION;
}

const char *ktune_error(void)
{
    return latest.message;
}

ktune_status call_fail(ktune_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(latest.message, sizeof latest.message, format, arguments);
    va_end(arguments);
    return status;
}

ktune_status call_failure(const struct error *error)
{
    bool is_input = error->kind == ERROR_INPUT || error->kind == ERROR_ZERO_DIVISION;
    return call_fail(is_input ? KTUNE_BAD_INPUT : KTUNE_MACHINE, "%s", error->message);
}

ktune_status call_end(const struct call *call, bool ok, const struct error *error)
{
    call_leave(call);
    return ok ? KTUNE_OK : call_failure(error);
}

bool call_start_thread(pthread_t *thread, void *(*run)(void *context), void *context,
                       struct error *error)
{
    sigset_t all, outer;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &outer);
    int cause = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &outer, NULL);
    return !cause || error_set(error, ERROR_MACHINE, "cannot start a thread: %s", strerror(cause));
}
