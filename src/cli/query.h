/* Reads the stored results, all or one spec's, for `pick` and for the commands that print them. */
#pragma once

#include "cli/console.h"
#include "output/results.h"

/* `device` narrows it as --device does, or is NULL. Call results_close() even if this fails. */
bool query_open(struct results *results, const char *device, struct console *console,
                struct error *error);

/* The same, but the caller is to open the results. */
bool query_prepare(struct results *results, const char *device, struct console *console,
                   struct error *error);

/* Whether each --set gives a value that a recording's problem has. */
bool query_has_set_values(struct arena *arena, const struct config *problem,
                          struct spec_texts sets);

/* Applies --set to the recordings, as a selection leaves that to a spec, which they lack. */
void query_narrow_recordings(struct results *results);

/* Prints the winners, and tells of those that are missing. It gives the exit code. */
int query_list_winners(print_results *print, struct console *console);

/* Says that the database holds no `wanted` for this query, and gives the exit code. */
int query_found_none(struct results *results, const char *wanted, struct console *console);

/*
 * Tells of each device and problem that has no winner: why, and what to run. True if an edit has
 * taken away a winner that the user still needs, or the spec asks for a variant that does not ship.
 */
bool query_explain_gaps(struct results *results, struct console *console);
