/*
 * The outcomes of `ktune check`, from the array that it prints as JSON. An item has `heading`,
 * `name`, `outcome` and `detail`, and may have `config`, `tuned_on`, `time_ms`, `tuned_time_ms`,
 * `ratio` and `ratio_interval`.
 */
#pragma once

#include <jansson.h>

#include "base/strbuf.h"

void verdicts_markdown(const json_t *verdicts, struct strbuf *out);
void verdicts_junit(const json_t *verdicts, struct strbuf *out);
