/* Failures, grouped by status and by what their messages say apart from numbers and paths. */
#pragma once

#include "store/store.h"

struct cause {
    enum status status;
    size_t count;
    /* Of the first failure of this kind. */
    int64_t measurement;
    struct config *config;
    char *excerpt; /* the telling lines of its message, each ending in a newline */
};

struct causes {
    struct cause *items; /* by status, and then the commonest first */
    size_t count;
};

bool causes_read(struct store *store, int64_t revision, struct causes *causes, struct error *error);
void causes_release(struct causes *causes);
