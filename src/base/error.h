/*
 * A function that can fail returns false or NULL and fills the caller's `struct error`, its last
 * parameter. An error owns nothing, and needs no initialising.
 */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index)                                                                  \
    __attribute__((format(printf, format_index, (format_index) + 1), nonnull(format_index)))

enum error_kind {
    ERROR_INPUT,         /* the command line, a spec or a file that it names */
    ERROR_ZERO_DIVISION, /* as ERROR_INPUT, but a constraint treats it as false */
    ERROR_MACHINE,       /* no device, a lost device, a database that cannot be used */
    ERROR_REFUSED,       /* this kernel cannot be compiled or launched so; the device still works */
    ERROR_FAULT,         /* a kernel broke the device's context; it takes a new process */
};

struct error {
    enum error_kind kind;
    char message[4096]; /* the problem first; lower case, no full stop, no final newline */
};

void error_format(struct error *error, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
void error_format_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_raised(void)
{
    return false;
}

/*
 * Both evaluate to false, for `return error_set(...)`. They are macros so that static analysis can
 * see the false.
 */
#define error_set(...) (error_format(__VA_ARGS__), error_raised())
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_raised())
