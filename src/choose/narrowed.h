/* What the --set options that name a parameter leave of the stored configurations. */
#pragma once

#include "choose/standing.h"

/* Whether a --set gives this parameter's values. */
bool narrowed_has_parameter(const struct standing *standing, const char *name);

/* Those options, as "--set K=2 --set L=1,2", in `arena`; NULL if there are none. */
const char *narrowed_options(struct arena *arena, const struct standing *standing);

/* It may be of any revision. Unlike standing_allows(), this asks nothing else of the spec. */
bool narrowed_leaves(struct standing *standing, const struct config *config);
