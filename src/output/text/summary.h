/* What a tuning run found for one problem, read back from the store. */
#pragma once

#include "base/strbuf.h"
#include "store/store.h"

struct summary_request {
    int64_t revision;
    const struct config *baseline; /* a configuration */
    bool color;
};

/*
 * Appends the leaders with their intervals, metrics and ties, the speed-up over the baseline, the
 * Pareto front if there are several objectives, and failures by cause with an example of each.
 */
bool summary_text(struct store *store, const struct summary_request *request, struct strbuf *out,
                  struct error *error);

/* The same as a new object. */
json_t *summary_json(struct store *store, const struct summary_request *request,
                     struct error *error);
