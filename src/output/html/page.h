/* The report: one HTML file that holds its data, styles and scripts. */
#pragma once

#include "choose/selection.h"

/* Appends the page. The selection is not empty. */
bool page_write(const struct selection *selection, struct strbuf *out, struct error *error);
