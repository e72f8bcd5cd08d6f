#pragma once

#include <jansson.h>

#include "base/strbuf.h"

/*
 * A row for each item: a summary_json() with `name`, `problem`, `device` and `backend` added, or
 * the `name` and `error` of a spec that stopped.
 */
void batch_table(const json_t *summaries, bool color, struct strbuf *out);
