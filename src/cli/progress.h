/* A run as the user sees it: an opening line, progress and notes, and a summary. */
#pragma once

#include "cli/console.h"
#include "tune/observer.h"

struct progress_view {
    struct observer observer;
    struct console *console;
    const struct options *options;
    json_t *documents; /* for --json and batches: an array, with an object for each problem */

    json_t *heading; /* of the problem in hand */
    char **notes;
    size_t note_count;
    double next_line_at; /* in the run's seconds */
    size_t summaries;
};

void progress_view_open(struct progress_view *view, const struct options *options,
                        struct console *console);
void progress_view_close(struct progress_view *view);

/* A new object for format_heading(). */
json_t *make_heading(const char *name, const json_t *problem, const char *device,
                     const char *backend);
json_t *heading_of_problem(const struct tuning *tuning, size_t problem);

/* "1,234,567", or "2.7e14" past what a double counts exactly. */
void describe_count(struct strbuf *out, double count);
