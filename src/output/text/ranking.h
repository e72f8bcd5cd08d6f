/* A few measurements of one revision as a table, with only the columns that tell something. */
#pragma once

#include "base/strbuf.h"
#include "output/text/findings.h"

/* The leaders, numbered, with their intervals and ties. */
void ranking_leaders(const struct findings *findings, bool color, struct strbuf *out);

/* The Pareto front, thinned evenly if it is long, under a line that says so. */
void ranking_front(const struct findings *findings, bool color, struct strbuf *out);
