#include "base/expr/evaluation.h"

#include <math.h>
#include <string.h>

#include "base/expr/node.h"

/* Reading or writing this many bytes counts as one step. */
enum { STEP_BYTES = sizeof(struct value) };

/* Nested lists can share items, so a list that takes little memory may be huge to print or copy. */
enum { SIZE_LIMIT = 2 * VALUE_LIST_LIMIT };

size_t node_largest_array(const struct expr *node, const struct value *slots)
{
    struct value value = node->kind == NODE_CONSTANT ? node->constant
                         : node->kind == NODE_SLOT   ? slots[node->slot]
                                                     : no_value();
    size_t largest = value.kind == VALUE_ARRAY ? value.array->count : 0;
    for (size_t k = 0; k < node->count; k++) {
        size_t count = node_largest_array(node->operands[k], slots);
        largest = count > largest ? count : largest;
    }
    return largest;
}

bool evaluation_find_more_steps(struct evaluation *evaluation)
{
    if (!evaluation->has_array_steps) {
        evaluation->has_array_steps = true;
        evaluation->steps_left +=
            (int64_t)node_largest_array(evaluation->root, evaluation->slots) * EXPR_STEPS_PER_ITEM;
    }
    return evaluation->steps_left >= 0 ||
           evaluation_refuse(evaluation, "the expression takes too many steps (the limit is 2^29)");
}

static bool add_size(struct evaluation *evaluation, struct value value, unsigned depth,
                     int64_t *size)
{
    if (value.kind == VALUE_TEXT)
        *size += 1 + (int64_t)strlen(value.text) / STEP_BYTES;
    if (value_has_items(value))
        *size += 2 + (int64_t)value_count(value);
    if (*size > SIZE_LIMIT)
        return evaluation_refuse(evaluation,
                                 "a list is too large (the limit is 2^25 items, with those of the "
                                 "lists in it)");
    if (value.kind != VALUE_LIST)
        return true;
    if (depth == EXPR_NESTING_LIMIT)
        return evaluation_refuse(evaluation, "lists are nested too deeply (the limit is %d)",
                                 EXPR_NESTING_LIMIT);
    for (size_t k = 0; k < value.list->count; k++)
        if (!value_is_number(value.list->items[k]) &&
            !add_size(evaluation, value.list->items[k], depth + 1, size))
            return false;
    return true;
}

bool evaluation_measure(struct evaluation *evaluation, struct value value, int64_t *size)
{
    *size = 0;
    bool fit = add_size(evaluation, value, 0, size);
    return evaluation_spend(evaluation, *size) && fit;
}

bool evaluation_spend_on(struct evaluation *evaluation, struct value value)
{
    int64_t size;
    return evaluation_measure(evaluation, value, &size);
}

bool evaluation_descend(struct evaluation *evaluation, unsigned levels)
{
    if (evaluation->depth + levels > EXPR_DEPTH_LIMIT)
        return evaluation_refuse(
            evaluation, "derived values and loops are nested too deeply (the limit is %d levels)",
            EXPR_DEPTH_LIMIT);
    evaluation->depth += levels;
    return true;
}

bool evaluation_allows_count(struct evaluation *evaluation, uint64_t count)
{
    return count <= VALUE_LIST_LIMIT ||
           evaluation_refuse(evaluation, "a list is too long (the limit is 2^24 = %d items)",
                             VALUE_LIST_LIMIT);
}

bool evaluation_has_room(struct evaluation *evaluation, size_t bytes)
{
    size_t held = evaluation->results->held - evaluation->held_before;
    for (const struct temporaries *loop = evaluation->temporaries; loop; loop = loop->outer)
        held += loop->arena.held;
    return held + bytes <= EXPR_MEMORY_LIMIT ||
           evaluation_refuse(evaluation,
                             "the expression takes too much memory (the limit is 1 GiB)");
}

static void *allocate(struct evaluation *evaluation, struct arena *arena, size_t bytes)
{
    if (!evaluation_spend(evaluation, 1 + (int64_t)(bytes / STEP_BYTES)) ||
        !evaluation_has_room(evaluation, bytes))
        return NULL;
    void *memory = arena_try_alloc(arena, 1, bytes);
    if (!memory)
        error_format(evaluation->error, ERROR_INPUT, "no memory for a value of %zu bytes", bytes);
    return memory;
}

struct value *evaluation_new_items(struct evaluation *evaluation, struct arena *arena,
                                   uint64_t count)
{
    if (!evaluation_allows_count(evaluation, count))
        return NULL;
    return allocate(evaluation, arena, count * sizeof(struct value));
}

char *evaluation_new_text(struct evaluation *evaluation, uint64_t length)
{
    if (length <= VALUE_LIST_LIMIT)
        return allocate(evaluation, evaluation_scratch(evaluation), length + 1);
    error_format(evaluation->error, ERROR_INPUT, "text is too long (the limit is 2^24 bytes)");
    return NULL;
}

struct value evaluation_keep(struct evaluation *evaluation, struct arena *arena, struct value value)
{
    if (value.kind != VALUE_TEXT && value.kind != VALUE_LIST && value.kind != VALUE_WIDE &&
        value.kind != VALUE_COMPLEX)
        return value;
    int64_t size;
    if (!evaluation_measure(evaluation, value, &size) ||
        !evaluation_has_room(evaluation, (size_t)size * STEP_BYTES))
        return no_value();
    return value_copy(arena, value);
}

bool evaluation_need_int(struct evaluation *evaluation, const char *user, struct value value,
                         int64_t *integer)
{
    if (value_as_int(value, integer))
        return true;
    if (value_is_large(value))
        return evaluation_refuse(evaluation, "integer overflow: %s takes only signed 64 bits",
                                 user);
    if (value.kind != VALUE_REAL)
        return evaluation_refuse(evaluation, "%s needs an integer, not %s", user,
                                 value_kind_name(value));
    if (fabs(value.real) >= 0x1p63)
        return evaluation_refuse(evaluation, "integer overflow: %g does not fit in 64 bits",
                                 value.real);
    return evaluation_refuse(evaluation, "%s needs an integer, not %.16g", user, value.real);
}

bool evaluation_need_real(struct evaluation *evaluation, const char *user, struct value value,
                          double *real)
{
    return value_as_real(value, real) ||
           evaluation_refuse(evaluation, "%s needs a number, not %s", user, value_kind_name(value));
}
