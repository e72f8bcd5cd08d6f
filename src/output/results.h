/* The results that a command is about, judged by the rule for what ships. */
#pragma once

#include "base/suggest.h"
#include "choose/selection.h"
#include "output/printer.h"

/* Start from the first two members. It points into itself, and so must not be copied. */
struct results {
    struct shipping shipping;
    struct target_filter filter;

    struct selection selection;
    struct result *items; /* by name, back end, device and problem */
    size_t count;
    struct arena arena;
};

/* Fills the selection. Until it is closed, all reads see the database as it is now. */
bool results_open(struct results *results, struct error *error);

/* The same, but it leaves the selection empty, and so judges nothing. */
bool results_begin(struct results *results, struct error *error);
void results_close(struct results *results); /* even if opening failed; the store stays open */

/* Fills the items, with those of the selection that the scope takes. */
bool results_read(struct results *results, enum result_scope scope, struct error *error);

/* Selects, or selects again, as if there were no --set. */
bool results_ignore_sets(struct results *results, struct error *error);

/* "; did you mean 'NAME'?" if the database lacks the name that was typed, but has a similar one. */
const char *results_suggest_name(struct results *results, struct suggestion *suggestion);

/* These two last as long as the results. The gaps are what a user should know of the winners. */
struct heading results_heading(struct results *results, const struct stored_target *target);
struct gaps results_find_gaps(struct results *results);

/* Only those where the spec asks for more of a dispatch than ships. */
struct gaps results_find_unserved(struct results *results);
