/* The database, and the part of it, that a command reads: all of it, or one spec's. */
#pragma once

#include "choose/selection.h"
#include "cli/console.h"

/* It does not move. */
struct query {
    const struct options *options;
    struct shipping shipping;
    struct target_filter filter;
    struct selection selection;
};

/* Its reads all see the database as it was at the first. Close it even if this fails. */
bool query_open(struct query *query, const struct options *options, struct console *console,
                struct error *error);
void query_close(struct query *query);

/* Says that the database holds no `wanted` that the filter lets through, and gives the exit code.
 */
int query_found_none(struct query *query, const char *wanted, struct console *console);

/*
 * Tells of each device and problem that has no winner: why, and what to run. True if an edit has
 * taken away a winner that the user still needs.
 */
bool query_explain_gaps(const struct query *query, struct console *console);
