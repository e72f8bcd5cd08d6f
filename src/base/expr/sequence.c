#include "base/expr/sequence.h"

#include <inttypes.h>
#include <string.h>

#include "base/utf8.h"

uint64_t range_count(struct range range)
{
    int64_t low = range.step > 0 ? range.start : range.stop;
    int64_t high = range.step > 0 ? range.stop : range.start;
    if (low >= high)
        return 0;
    return ((uint64_t)high - (uint64_t)low - 1) / arithmetic_magnitude(range.step) + 1;
}

static size_t character_size(const char *text)
{
    size_t size = 1;
    while (utf8_is_continuation(text[size]))
        size++;
    return size;
}

struct value sequence_length(struct evaluation *evaluation, struct value sequence)
{
    if (value_has_items(sequence))
        return value_int((int64_t)value_count(sequence));
    if (sequence.kind != VALUE_TEXT)
        return evaluation_fail(evaluation, "expected a list or text, not %s",
                               value_kind_name(sequence));
    int64_t count = 0;
    for (const char *at = sequence.text; *at; at += character_size(at))
        count++;
    return evaluation_spend(evaluation, count) ? value_int(count) : no_value();
}

/* The items of a list or an array at the places in `range`. */
static struct value select_items(struct evaluation *evaluation, struct value source,
                                 struct range range)
{
    struct arena *scratch = evaluation_scratch(evaluation);
    size_t count = range_count(range);
    struct value *items = evaluation_new_items(evaluation, scratch, count);
    if (!items)
        return no_value();
    for (size_t k = 0; k < count; k++) {
        items[k] = value_item(source, (size_t)range_item(range, k), scratch);
        /* An array of structs takes memory for each item. */
        if (source.kind == VALUE_ARRAY && items[k].kind == VALUE_LIST &&
            !evaluation_has_room(evaluation, 0))
            return no_value();
    }
    return value_list(scratch, items, count);
}

struct value sequence_as_list(struct evaluation *evaluation, struct value sequence)
{
    if (sequence.kind == VALUE_LIST)
        return sequence;
    struct value length = sequence_length(evaluation, sequence);
    if (failed(length))
        return length;
    if (sequence.kind == VALUE_ARRAY)
        return select_items(evaluation, sequence, (struct range){0, length.integer, 1});
    struct arena *scratch = evaluation_scratch(evaluation);
    struct value *items = evaluation_new_items(evaluation, scratch, (uint64_t)length.integer);
    if (!items)
        return no_value();
    for (size_t k = 0, size; *sequence.text; sequence.text += size) {
        size = character_size(sequence.text);
        char *character = evaluation_new_text(evaluation, size);
        if (!character)
            return no_value();
        items[k++] = value_text(memcpy(character, sequence.text, size));
    }
    return value_list(scratch, items, (size_t)length.integer);
}

static struct value indexable(struct evaluation *evaluation, struct value sequence)
{
    if (value_is_number(sequence) || sequence.kind == VALUE_COMPLEX)
        return evaluation_fail(evaluation, "cannot index %s", value_kind_name(sequence));
    return sequence.kind == VALUE_TEXT ? sequence_as_list(evaluation, sequence) : sequence;
}

struct value sequence_index(struct evaluation *evaluation, struct value sequence,
                            struct value index)
{
    struct value items = indexable(evaluation, sequence);
    int64_t place;
    if (failed(items) || !evaluation_need_int(evaluation, "an index", index, &place))
        return no_value();
    int64_t count = (int64_t)value_count(items);
    if (place < -count || place >= count)
        return evaluation_fail(evaluation,
                               "index %" PRId64 " is out of range for %s of length %" PRId64, place,
                               value_kind_name(sequence), count);
    return value_item(items, (size_t)(place < 0 ? place + count : place),
                      evaluation_scratch(evaluation));
}

/* Going backwards, a bound is held within [-1, count - 1] and not [0, count]. */
static bool read_bound(struct evaluation *evaluation, struct value bound, int64_t count,
                       bool backwards, int64_t *place)
{
    if (bound.kind == VALUE_UNSET)
        return true;
    if (!evaluation_need_int(evaluation, "a slice", bound, place))
        return false;
    if (*place < 0)
        *place = *place < -count ? -(int64_t)backwards : *place + count;
    else if (*place >= count)
        *place = count - backwards;
    return true;
}

static struct value join_texts(struct evaluation *evaluation, const struct value *texts,
                               size_t count)
{
    size_t length = 0;
    for (size_t k = 0; k < count; k++)
        length += strlen(texts[k].text);
    char *joined = evaluation_new_text(evaluation, length), *end = joined;
    if (!joined)
        return no_value();
    for (size_t k = 0; k < count; k++)
        end = stpcpy(end, texts[k].text);
    return value_text(joined);
}

struct value sequence_slice(struct evaluation *evaluation, struct value sequence,
                            const struct value bounds[3])
{
    struct value items = indexable(evaluation, sequence);
    int64_t step = 1;
    if (failed(items) || (bounds[2].kind != VALUE_UNSET &&
                          !evaluation_need_int(evaluation, "a slice", bounds[2], &step)))
        return no_value();
    if (step == 0)
        return evaluation_fail(evaluation, "a slice's step cannot be 0");
    int64_t count = (int64_t)value_count(items);
    struct range range = {step < 0 ? count - 1 : 0, step < 0 ? -1 : count, step};
    if (!read_bound(evaluation, bounds[0], count, step < 0, &range.start) ||
        !read_bound(evaluation, bounds[1], count, step < 0, &range.stop))
        return no_value();
    struct value slice = select_items(evaluation, items, range);
    if (failed(slice) || sequence.kind != VALUE_TEXT)
        return slice;
    return join_texts(evaluation, slice.list->items, slice.list->count);
}

static void copy_items(struct value *to, const struct value_list *from)
{
    for (size_t k = 0; k < from->count; k++)
        to[k] = from->items[k];
}

struct value sequence_join(struct evaluation *evaluation, struct value a, struct value b)
{
    if (a.kind == VALUE_TEXT)
        return join_texts(evaluation, (struct value[]){a, b}, 2);
    struct arena *scratch = evaluation_scratch(evaluation);
    size_t count = value_count(a) + value_count(b);
    struct value *items = evaluation_new_items(evaluation, scratch, count);
    if (!items || failed(a = sequence_as_list(evaluation, a)) ||
        failed(b = sequence_as_list(evaluation, b)))
        return no_value();
    copy_items(items, a.list);
    copy_items(items + a.list->count, b.list);
    return value_list(scratch, items, count);
}

struct value sequence_repeat(struct evaluation *evaluation, struct value sequence,
                             struct value times)
{
    int64_t copies;
    if (!evaluation_need_int(evaluation, "repeating with '*'", times, &copies))
        return no_value();
    bool is_text = sequence.kind == VALUE_TEXT;
    size_t size = 0, total = 0;
    if (copies > 0)
        size = is_text ? strlen(sequence.text) : value_count(sequence);
    if (__builtin_mul_overflow(size, copies, &total))
        total = SIZE_MAX;
    if (is_text) {
        char *text = evaluation_new_text(evaluation, total);
        for (size_t at = 0; text && at < total; at += size)
            memcpy(text + at, sequence.text, size);
        return text ? value_text(text) : no_value();
    }
    struct arena *scratch = evaluation_scratch(evaluation);
    struct value *items = evaluation_new_items(evaluation, scratch, total);
    if (!items || failed(sequence = sequence_as_list(evaluation, sequence)))
        return no_value();
    for (size_t at = 0; at < total; at += size)
        copy_items(items + at, sequence.list);
    return value_list(scratch, items, total);
}
