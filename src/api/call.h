/* The border between an application and ktune's code, which expects a process as `ktune` has it. */
#pragma once

#include <fenv.h>
#include <locale.h>
#include <pthread.h>

#include "api/ktune.h"
#include "base/error.h"

/* The application's own settings, while this thread has the C locale and default arithmetic. */
struct call {
    locale_t locale;
    fenv_t arithmetic;
};

void call_enter(struct call *call);
void call_leave(const struct call *call);

/* Each keeps the message for ktune_error(). */
ktune_status call_failure(const struct error *error);
ktune_status call_fail(ktune_status status, const char *format, ...) PRINTF_LIKE(2);

/* Leaves, and gives KTUNE_OK or the error's status. */
ktune_status call_end(const struct call *call, bool ok, const struct error *error);

/* Starts a thread that takes none of the application's signals. It must call_enter() itself. */
bool call_start_thread(pthread_t *thread, void *(*run)(void *context), void *context,
                       struct error *error);
