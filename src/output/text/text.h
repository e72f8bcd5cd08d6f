/* The parts of TEXT_PRINTER, and the texts that have no other format. */
#pragma once

#include "output/printer.h"

/*
 * The leaders with their intervals, metrics and ties, the speed-up over the baseline, the Pareto
 * front if there are several objectives, and failures by cause with an example of each.
 */
void text_summary(const struct summary *summary, struct output *output);

/* Numbered tables with only the columns that tell something. A long front is thinned evenly. */
void text_leaders(const struct summary *summary, struct output *output);
void text_front(const struct summary *summary, struct output *output);

void text_checks_as_markdown(const struct check_report *checks, size_t count,
                             struct output *output);
const char *text_checks_as_junit(struct arena *arena, const struct check_report *checks,
                                 size_t count);

/* A line with the reason for each gap, and the commands that would close them. */
const char *text_gaps(struct arena *arena, const struct gaps *gaps, const char *database);
