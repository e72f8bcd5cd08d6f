/* What expressions compute with. A value owns nothing: its text or items live in some arena. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/expr/wide.h"
#include "base/hash.h"
#include "base/strbuf.h"

enum value_kind {
    VALUE_UNSET, /* a zeroed value; no expression gives it */
    VALUE_BOOL,  /* `integer` is 0 or 1 */
    VALUE_INT,
    VALUE_UINT, /* an integer from 2^63 to 2^64 - 1 */
    VALUE_WIDE, /* one that neither holds; only expr_eval_wide() gives it */
    VALUE_REAL,
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_ARRAY,
    VALUE_COMPLEX, /* value_is_number() is false for it, as few places can take one */
};

enum { VALUE_LIST_LIMIT = 1 << 24 };

struct value {
    enum value_kind kind;
    union {
        int64_t integer;
        uint64_t natural;
        const struct wide *wide;
        double real;
        const double *parts; /* the real one, then the imaginary one */
        const char *text;
        const struct value_list *list;
        const struct value_array *array;
    };
};

struct value_list {
    size_t count;
    const struct value *items;
    const char *const *names; /* NULL, or a name for each item, read as `list.name` */
};

/* A buffer: it reads like a list, but has no limit, and makes its items on demand. */
struct value_array {
    size_t count;
    struct value (*item)(const struct value_array *array, size_t index, struct arena *scratch);
};

static inline struct value value_bool(bool truth)
{
    return (struct value){VALUE_BOOL, .integer = truth};
}

static inline struct value value_int(int64_t integer)
{
    return (struct value){VALUE_INT, .integer = integer};
}

static inline struct value value_uint(uint64_t natural)
{
    return (struct value){natural > INT64_MAX ? VALUE_UINT : VALUE_INT, .natural = natural};
}

static inline struct value value_real(double real)
{
    return (struct value){VALUE_REAL, .real = real};
}

static inline struct value value_text(const char *text)
{
    return (struct value){VALUE_TEXT, .text = text};
}

static inline bool value_is_number(struct value value)
{
    return value.kind >= VALUE_BOOL && value.kind <= VALUE_REAL;
}

/* Whether it is an integer that `integer` cannot hold. */
static inline bool value_is_large(struct value value)
{
    return value.kind == VALUE_UINT || value.kind == VALUE_WIDE;
}

static inline bool value_has_items(struct value value)
{
    return value.kind == VALUE_LIST || value.kind == VALUE_ARRAY;
}

/* These two take a list or an array. */
static inline size_t value_count(struct value value)
{
    return value.kind == VALUE_LIST ? value.list->count : value.array->count;
}

static inline struct value value_item(struct value value, size_t index, struct arena *scratch)
{
    return value.kind == VALUE_LIST ? value.list->items[index]
                                    : value.array->item(value.array, index, scratch);
}

/* As the narrowest kind that holds it. A VALUE_WIDE points to `wide` itself. */
struct value value_wide(const struct wide *wide);

struct value value_complex(struct arena *arena, double real, double imaginary);

/* Takes `items` as they are, without a copy. */
struct value value_list(struct arena *arena, const struct value *items, size_t count);
struct value value_copy(struct arena *arena, struct value value); /* deep; arrays are shared */

/* False if it is not such a number. A boolean or a whole real serves as an integer. */
bool value_as_int(struct value value, int64_t *integer);
bool value_as_wide(struct value value, struct wide *wide);
bool value_as_real(struct value value, double *real);
bool value_as_complex(struct value value, double parts[2]); /* any number will do */

bool value_truth(struct value value);
bool value_equal(struct value a, struct value b); /* as ==, so 1, 1.0 and true are equal */
/* Whether a compiler would read the two alike: 1 and true are the same, 2 and 2.0 are not. */
bool value_same(struct value a, struct value b);
void value_hash(struct hash *hash, struct value value); /* agrees with value_same() */

enum value_order {
    VALUE_LESS,
    VALUE_EQUAL,
    VALUE_GREATER,
    VALUE_UNORDERED,    /* a NaN decides it */
    VALUE_INCOMPARABLE, /* different kinds decide it, such as text and a number */
};

/* Numbers compare exactly, whatever their kinds; text by code point; lists item by item. */
enum value_order value_compare(struct value a, struct value b);

/* "an integer", "text" and so on, for messages. */
const char *value_kind_name(struct value value);

/* For people: text bare, `true`, and a real in the fewest digits that read back the same. */
void value_print(struct strbuf *out, struct value value);
void value_print_literal(struct strbuf *out, struct value value); /* as Python's repr() */

/*
 * A new reference. A real that is not finite becomes null, and null becomes VALUE_UNSET. A large
 * integer becomes the nearest real.
 */
json_t *value_to_json(struct value value);
struct value value_from_json(struct arena *arena, const json_t *json);

/* The same without a copy, so that text points into `json`. An array or an object is unset. */
struct value value_from_json_scalar(const json_t *json);
