#include "base/expr/value.h"

#include <math.h>
#include <string.h>

struct value value_wide(const struct wide *wide)
{
    uint64_t low = (uint64_t)wide->magnitude;
    if (wide->magnitude > (wide->is_negative ? UINT64_C(1) << 63 : UINT64_MAX))
        return (struct value){VALUE_WIDE, .wide = wide};
    return wide->is_negative ? value_int((int64_t)-low) : value_uint(low);
}

struct value value_complex(struct arena *arena, double real, double imaginary)
{
    const double parts[] = {real, imaginary};
    return (struct value){VALUE_COMPLEX, .parts = arena_copy(arena, parts, sizeof parts)};
}

struct value value_list(struct arena *arena, const struct value *items, size_t count)
{
    struct value_list list = {.count = count, .items = items};
    return (struct value){VALUE_LIST, .list = arena_copy(arena, &list, sizeof list)};
}

struct value value_copy(struct arena *arena, struct value value)
{
    if (value.kind == VALUE_TEXT)
        return value_text(arena_strdup(arena, value.text));
    if (value.kind == VALUE_COMPLEX)
        return value_complex(arena, value.parts[0], value.parts[1]);
    if (value.kind == VALUE_WIDE)
        value.wide = arena_copy(arena, value.wide, sizeof *value.wide);
    if (value.kind != VALUE_LIST)
        return value;
    size_t count = value.list->count;
    struct value *items = arena_alloc(arena, count, sizeof *items);
    const char **names = value.list->names ? arena_alloc(arena, count, sizeof *names) : NULL;
    for (size_t k = 0; k < count; k++) {
        items[k] = value_copy(arena, value.list->items[k]);
        if (names)
            names[k] = arena_strdup(arena, value.list->names[k]);
    }
    struct value_list list = {count, items, names};
    return (struct value){VALUE_LIST, .list = arena_copy(arena, &list, sizeof list)};
}

bool value_as_int(struct value value, int64_t *integer)
{
    if (value.kind == VALUE_INT || value.kind == VALUE_BOOL) {
        *integer = value.integer;
        return true;
    }
    if (value.kind != VALUE_REAL || !(value.real >= -0x1p63 && value.real < 0x1p63) ||
        (double)(int64_t)value.real != value.real)
        return false;
    *integer = (int64_t)value.real;
    return true;
}

bool value_as_wide(struct value value, struct wide *wide)
{
    if (value.kind == VALUE_REAL)
        return wide_from_real(value.real, wide);
    if (!value_is_number(value))
        return false;
    bool is_negative = value.kind == VALUE_INT && value.integer < 0;
    *wide = value.kind == VALUE_WIDE
                ? *value.wide
                : (struct wide){is_negative ? -value.natural : value.natural, is_negative};
    return true;
}

bool value_as_real(struct value value, double *real)
{
    if (!value_is_number(value))
        return false;
    *real = value.kind == VALUE_REAL   ? value.real
            : value.kind == VALUE_WIDE ? wide_to_real(*value.wide)
            : value.kind == VALUE_UINT ? (double)value.natural
                                       : (double)value.integer;
    return true;
}

bool value_as_complex(struct value value, double parts[2])
{
    parts[1] = 0;
    if (value.kind != VALUE_COMPLEX)
        return value_as_real(value, &parts[0]);
    memcpy(parts, value.parts, 2 * sizeof *parts);
    return true;
}

bool value_truth(struct value value)
{
    if (value.kind == VALUE_COMPLEX)
        return value.parts[0] != 0 || value.parts[1] != 0;
    if (value.kind == VALUE_BOOL || value.kind == VALUE_INT)
        return value.integer != 0;
    if (value.kind == VALUE_REAL)
        return value.real != 0;
    if (value.kind == VALUE_TEXT)
        return value.text[0] != '\0';
    return value_is_large(value) || (value_has_items(value) && value_count(value) > 0);
}

static enum value_order compare_integers(int64_t a, int64_t b)
{
    return a < b ? VALUE_LESS : a > b ? VALUE_GREATER : VALUE_EQUAL;
}

static enum value_order compare_numbers(struct value a, struct value b)
{
    int64_t a_integer, b_integer;
    if (value_as_int(a, &a_integer) && value_as_int(b, &b_integer))
        return compare_integers(a_integer, b_integer);
    struct wide a_wide, b_wide;
    if (value_as_wide(a, &a_wide) && value_as_wide(b, &b_wide))
        return compare_integers(wide_compare(a_wide, b_wide), 0);
    double x = 0, y = 0;
    value_as_real(a, &x);
    value_as_real(b, &y);
    if (x != y)
        return x < y ? VALUE_LESS : x > y ? VALUE_GREATER : VALUE_UNORDERED;
    /* An integer gets here only by rounding away from zero, to a magnitude of 2^128. */
    int outer = (a.kind == VALUE_REAL) - (b.kind == VALUE_REAL);
    return compare_integers(x < 0 ? -outer : outer, 0);
}

static enum value_order compare_items(struct value a, struct value b)
{
    size_t a_count = value_count(a), b_count = value_count(b);
    struct arena scratch = {0};
    enum value_order order = VALUE_EQUAL;
    for (size_t k = 0; k < a_count && k < b_count && order == VALUE_EQUAL; k++) {
        order = value_compare(value_item(a, k, &scratch), value_item(b, k, &scratch));
        arena_reset(&scratch);
    }
    arena_release(&scratch);
    return order == VALUE_EQUAL ? compare_integers((int64_t)a_count, (int64_t)b_count) : order;
}

enum value_order value_compare(struct value a, struct value b)
{
    if (value_is_number(a) && value_is_number(b))
        return compare_numbers(a, b);
    if (a.kind == VALUE_TEXT && b.kind == VALUE_TEXT)
        return compare_integers(strcmp(a.text, b.text), 0);
    if (value_has_items(a) && value_has_items(b))
        return compare_items(a, b);
    double x[2], y[2];
    if (value_as_complex(a, x) && value_as_complex(b, y))
        return x[0] == y[0] && x[1] == y[1] ? VALUE_EQUAL : VALUE_INCOMPARABLE;
    return a.kind == b.kind ? VALUE_EQUAL : VALUE_INCOMPARABLE;
}

bool value_equal(struct value a, struct value b)
{
    return value_compare(a, b) == VALUE_EQUAL;
}

bool value_same(struct value a, struct value b)
{
    struct hash left = {0}, right = {0};
    value_hash(&left, a);
    value_hash(&right, b);
    return hash_equal(left, right);
}

/* Databases hold these hashes, so the letters that tell the kinds apart must never change. */
void value_hash(struct hash *hash, struct value value)
{
    int64_t integer;
    struct wide wide;
    if (value_is_large(value) && value_as_wide(value, &wide)) {
        hash_add_number(hash, wide.is_negative ? 'n' : 'p');
        hash_add(hash, &wide.magnitude, sizeof wide.magnitude);
    } else if (value.kind != VALUE_REAL && value_as_int(value, &integer)) {
        hash_add(hash, (int64_t[]){'i', integer}, 2 * sizeof integer);
    } else if (value.kind == VALUE_REAL) {
        hash_add(hash, (double[]){'r', isnan(value.real) ? NAN : value.real}, 2 * sizeof(double));
    } else if (value.kind == VALUE_COMPLEX) {
        hash_add_number(hash, 'c');
        value_hash(hash, value_real(value.parts[0]));
        value_hash(hash, value_real(value.parts[1]));
    } else if (value.kind == VALUE_TEXT) {
        hash_add_number(hash, 't');
        hash_add_text(hash, value.text);
    } else if (value_has_items(value)) {
        hash_add_number(hash, 'l');
        hash_add_number(hash, value_count(value));
        struct arena scratch = {0};
        for (size_t k = 0; k < value_count(value); k++) {
            value_hash(hash, value_item(value, k, &scratch));
            arena_reset(&scratch);
        }
        arena_release(&scratch);
    } else {
        hash_add_number(hash, 'u');
    }
}

const char *value_kind_name(struct value value)
{
    static const char *const NAMES[] = {
        [VALUE_UNSET] = "nothing",
        [VALUE_BOOL] = "a boolean",
        [VALUE_INT] = "an integer",
        [VALUE_REAL] = "a real",
        [VALUE_TEXT] = "text",
        [VALUE_LIST] = "a list",
        [VALUE_ARRAY] = "a buffer",
        [VALUE_COMPLEX] = "a complex number",
        [VALUE_UINT] = "an integer of 2^63 or more",
        [VALUE_WIDE] = "an integer past 64 bits",
    };
    return NAMES[value.kind];
}
