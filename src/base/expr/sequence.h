/* Lists, arrays and text, all taken as sequences. The items of text are its characters. */
#pragma once

#include "base/expr/evaluation.h"

/* Any sequence as a VALUE_LIST. */
struct value sequence_as_list(struct evaluation *evaluation, struct value sequence);

struct value sequence_length(struct evaluation *evaluation, struct value sequence);
struct value sequence_index(struct evaluation *evaluation, struct value sequence,
                            struct value index);
struct value sequence_field(struct evaluation *evaluation, struct value list, const char *name);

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
