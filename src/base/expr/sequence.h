/* Lists, arrays and text, all taken as sequences. The items of text are its characters. */
#pragma once

#include "base/expr/node.h"

/* Any sequence as a VALUE_LIST. */
struct value sequence_as_list(struct evaluation *evaluation, struct value sequence);

struct value sequence_length(struct evaluation *evaluation, struct value sequence);
struct value sequence_index(struct evaluation *evaluation, struct value sequence,
                            struct value index);

/* `bounds` are start, stop and step, each of which may be unset. */
struct value sequence_slice(struct evaluation *evaluation, struct value sequence,
                            const struct value bounds[3]);

/* Both are text, or neither is. */
struct value sequence_join(struct evaluation *evaluation, struct value a, struct value b);
struct value sequence_repeat(struct evaluation *evaluation, struct value sequence,
                             struct value times);

struct range {
    int64_t start, stop, step; /* the step is not 0 */
};

uint64_t range_count(struct range range);

static inline int64_t range_item(struct range range, uint64_t index)
{
    return (int64_t)((uint64_t)range.start + index * (uint64_t)range.step);
}

/* Loops go through the items of a sequence, a range or a generator without making a list. */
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
