/* Results go to stdout, or to the file of -o once they are complete; all else goes to stderr. */
#pragma once

#include <stdatomic.h>

#include "cli/options.h"
#include "output/printer.h"

/* It points into itself, and so must not be copied. */
struct console {
    struct observer observer; /* shows a run; it is first, so that its functions find the console */
    const struct options *options;
    struct store *store; /* of --db, once it is open */
    const char *output_path;
    struct strbuf results;         /* append to it, and call console_flush() to show it early */
    const struct printer *printer; /* text, or JSON with --json */
    struct output output;          /* for printers; it writes to `results` */
    bool live;                     /* stderr is a terminal, whose last line can be rewritten */
    bool one_stream;               /* results and messages end up side by side */
    bool has_status_line, told_of_lock;
    int write_failure;      /* an errno, or 0 */
    const atomic_int *stop; /* the signal that asked ktune to stop, or 0 */

    /* Of the search in progress. */
    struct name_list notes;
    double next_line_at; /* in the run's seconds */
};

/* progress.c: an opening line, progress and notes, and a summary. */
struct observer progress_observer(const atomic_int *stop);

/* Of one problem of a tuning. It lasts as long as the console and the spec. */
struct heading console_heading(struct console *console, const struct tuning *tuning,
                               size_t problem);

/* Also catches the signals that ask ktune to stop; a second one ends it at once. */
void console_open(struct console *console, const struct options *options);

/* Gives the exit code: `code`, unless a signal came or the results could not be written. */
int console_close(struct console *console, int code);

void console_flush(struct console *console);

/* A line on stderr. It may hold a user's text and further lines. */
void console_say(struct console *console, const char *format, ...) PRINTF_LIKE(2);

/* Warns of the fields of a spec that are ignored. */
void console_warn(struct console *console, const struct spec *spec);

/* Shows the error, and gives its exit code. */
int console_fail(struct console *console, const struct error *error);

/* Replaces the live line; NULL removes it. */
void console_status(struct console *console, const char *text);

/* The database of --db, which is opened at the first call and closed with the console. */
struct store *console_store(struct console *console, enum store_mode mode, struct error *error);

/* Any database. It waits for another process's lock for as long as that takes, and says so. */
struct store *console_open_store(struct console *console, const char *path, enum store_mode mode,
                                 struct error *error);
struct store_options console_store_options(struct console *console, enum store_mode mode);
