/* The report: one HTML file that holds its data, styles and scripts. */
#pragma once

#include "output/dispatch_summary.h"
#include "output/printer.h"

print_results html_print; /* of SCOPE_SEARCHED; there is at least one */

/*
 * A new object: what the page's scripts read, through model.js. Users' words are values, and never
 * keys. A "target" there is a result, and a "row" an index into its columns.
 */
json_t *html_document(const struct result *results, size_t count, struct error *error);

/* A part of it: a new array, for results that have one name. NULL on an error. */
json_t *html_dispatches(const struct result *results, size_t count, struct error *error);

/* These add the yardsticks, and the shares of the limit, to a target and to a dispatch's page. */
bool html_assess_winner(const struct summary *summary, json_t *target, struct error *error);
bool html_assess_dispatch(struct dispatch_summary *summary, const struct result *results,
                          const size_t *targets, json_t *page, struct error *error);

/* Adds the driver, the compiler and the commit to either. */
bool html_add_origin(const struct result *result, json_t *page, struct error *error);
