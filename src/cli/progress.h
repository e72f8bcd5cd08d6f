/* A run as the user sees it: an opening line, progress and notes, and a summary. */
#pragma once

#include "cli/console.h"

struct progress_view {
    struct observer observer;
    struct console *console;
    const struct options *options;
    struct name_list notes; /* of the problem in hand */
    struct arena arena;     /* holds them */
    double next_line_at;    /* in the run's seconds */
};

void progress_view_open(struct progress_view *view, const struct options *options,
                        struct console *console);
void progress_view_close(struct progress_view *view);

/* Its texts are the tuning's. */
struct heading heading_of_problem(const struct tuning *tuning, size_t problem);
