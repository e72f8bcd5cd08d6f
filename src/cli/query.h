/* The database and the filter of a command that reads results, perhaps for one spec. */
#pragma once

#include "cli/console.h"
#include "report/best.h"

struct query {
    struct store *store;
    struct best_filter filter;
    struct task task;
};

/* Close it even if this fails. */
bool query_open(struct query *query, const struct options *options, struct console *console,
                struct error *error);
void query_close(struct query *query);

/* Says that the database holds no `wanted` that the filter lets through, and gives the exit code.
 */
int query_found_none(const struct query *query, const char *wanted, const struct options *options,
                     struct console *console);
