/* The nearest known name to a mistyped one. Start from `{.typed = word}` and offer each name. */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *nearest; /* NULL while no name is near enough to be what was meant */
    size_t distance;
    char hint[160];
};

void suggestion_offer(struct suggestion *suggestion, const char *name);

/* "; did you mean 'NAME'?", or "". It lives in `suggestion`. */
const char *suggestion_hint(struct suggestion *suggestion);
