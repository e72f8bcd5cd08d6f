/* The report: one HTML file that holds its data, styles and scripts. */
#pragma once

#include "report/best.h"

/*
 * Appends the page for all that the filter lets through, and counts the devices and problems on
 * it. If there are none, it appends nothing.
 */
bool page_write(struct store *store, const struct best_filter *filter, struct strbuf *out,
                size_t *count, struct error *error);
