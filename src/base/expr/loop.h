/* Going through the items of a sequence, a range or a generator without making a list of them. */
#pragma once

#include "base/expr/node.h"

enum flow { FLOW_FAILED, FLOW_STOP, FLOW_MORE };

/* `item` lasts only for this call, unless it is given to evaluation_keep(). */
typedef enum flow loop_visit(struct evaluation *evaluation, struct value item, void *context);

bool loop_is_lazy(const struct expr *source);
enum flow loop_over(struct evaluation *evaluation, const struct expr *source, loop_visit *visit,
                    void *context);

/* The items of a comprehension or a generator, as a list. */
struct value loop_collect(const struct expr *source, struct evaluation *evaluation);

/* Whether any item equals `wanted`. */
struct value loop_find(struct evaluation *evaluation, struct value wanted,
                       const struct expr *source);
struct value loop_find_in_value(struct evaluation *evaluation, struct value wanted,
                                struct value source);
