/* The part of the database that a command reads: all of it, or one spec's. */
#pragma once

#include "cli/console.h"
#include "output/results.h"

/* `device` narrows it as --device does, or is NULL. Close it even if this fails. */
bool query_open(struct results *results, const struct options *options, const char *device,
                struct console *console, struct error *error);
void query_close(struct results *results);

/*
 * Opens the results for --device, and prints those in the scope; nothing at all if that fails.
 * Gives the exit code. Close them in any case.
 */
int query_print(struct results *results, const struct options *options, enum result_scope scope,
                print_results *print, struct console *console);

/* Says that the database holds no `wanted` for this query, and gives the exit code. */
int query_found_none(struct results *results, const struct options *options, const char *wanted,
                     struct console *console);

/*
 * Tells of each device and problem that has no winner: why, and what to run. True if an edit has
 * taken away a winner that the user still needs.
 */
bool query_explain_gaps(struct results *results, const struct options *options,
                        struct console *console);
