/* A share of the limit, as text and as JSON. */
#pragma once

#include "output/printer.h"
#include "tune/limits/share.h"

/*
 * One line, without the remark, for a share that exists:
 *   "87% of the memory's speed, 2,610 of 3,000 GB/s; arithmetic 3%"
 */
const char *shown_share(struct arena *arena, const struct share *share);

const char *shown_percent(struct arena *arena, double share); /* "87%" for 0.87 */

json_t *share_json(const struct share *share); /* null if it does not exist */

/* The summary's lines and JSON: the winner's share, or the range over a dispatch's sizes. */
void text_shares(const struct summary *summary, bool is_of_dispatch, struct output *output);
json_t *shares_json(const struct summary *summary, bool is_of_dispatch);
