/* From rules to the diagram of what they allow. */
#pragma once

#include "search/space/set.h"

/*
 * Builds the diagram over the set's axes. Returns false if that takes too much memory, or more than
 * `work` steps. A step is one value tried or one expression evaluated.
 */
bool compile_rules(const struct set *set, struct rule_list rules, struct rule_tester *tester,
                   uint64_t work, struct diagram *diagram);
