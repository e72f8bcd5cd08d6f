/* The report: one HTML file that holds its data, styles and scripts. */
#pragma once

#include "output/printer.h"

print_results html_print; /* of SCOPE_SEARCHED; there is at least one */

/*
 * A new object: what the page's scripts read, through model.js. Users' words are values, and never
 * keys. A "target" there is a result, and a "row" an index into its columns.
 */
json_t *html_document(const struct result *results, size_t count, struct error *error);

/* A part of it: a new array, for results that have one name. NULL on an error. */
json_t *html_dispatches(const struct result *results, size_t count, struct error *error);
