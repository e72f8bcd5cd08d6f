/* What a search has been told, for a caller that revises some of it. */
#pragma once

#include "search/search.h"

bool search_is_answered(const struct search *search, const uint32_t *point);

/* Of a point's latest answer; NAN for a failure, or if it has none. */
double search_cost(const struct search *search, const uint32_t *point);

/* The points in the order of their first answers; NULL past the last. */
const uint32_t *search_answered_point(const struct search *search, size_t index);
