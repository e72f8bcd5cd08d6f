/* The parts of TEXT_PRINTER, and the texts that have no other format. */
#pragma once

#include "output/printer.h"
#include "output/text/format.h"

struct dispatch;

/*
 * The leaders with their intervals, metrics and ties, the speed-up over the baseline, the Pareto
 * front if there are several objectives, the counts and the failures.
 */
void text_summary(const struct summary *summary, struct output *output);

/* The variants of a dispatch that has some, its losses, its speed-up and the counts. */
void text_dispatch(const struct dispatch_summary *summary, struct output *output);

/* Roughly where a variant serves, as "m<=256 k=512..2048". */
const char *text_variant_place(struct arena *arena, const struct dispatch_summary *summary,
                               size_t index);

/* By cause, with an example of each. `dispatch` is the one that they are the totals of, or NULL. */
void text_failures(const struct summary *summary, const struct dispatch *dispatch,
                   struct output *output);

/* A line for each. `dispatch` is NULL for one problem. The second is for a cell of a table. */
void text_yardsticks(const struct yardstick_results *yardsticks, const struct dispatch *dispatch,
                     struct output *output);
const char *text_yardsticks_briefly(struct arena *arena,
                                    const struct yardstick_results *yardsticks);

/* A line of a summary. The text is already safe to show. */
void text_line(struct output *output, enum style style, const char *label, const char *text);

/* "12 NOUNs, 10 ok, 2 failed" */
const char *text_counts(struct arena *arena, const struct summary *summary, const char *noun);

/* Numbered tables with only the columns that tell something. A long front is thinned evenly. */
void text_leaders(const struct summary *summary, struct output *output);
void text_front(const struct summary *summary, struct output *output);

void text_checks_as_markdown(const struct check_report *checks, size_t count,
                             struct output *output);
const char *text_checks_as_junit(struct arena *arena, const struct check_report *checks,
                                 size_t count);

/* A line with the reason for each gap, and the commands that would close them. */
const char *text_gaps(struct arena *arena, const struct gaps *gaps, const char *database);
