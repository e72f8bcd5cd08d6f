/* From rules to the diagram of what they allow. */
#pragma once

#include "search/space/set.h"

/*
 * The diagram over the set's axes. False if that takes more than `work` steps, each a value tried
 * or an expression evaluated, or more memory than a space may use.
 */
bool compile_rules(const struct set *set, struct rule_list rules, struct judge *judge,
                   uint64_t work, struct diagram *diagram);
