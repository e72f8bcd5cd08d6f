#include "spec/whole.h"

#include <ctype.h>
#include <string.h>

/* A point with an exponent, as in 2.5e6, is only a short way to write a large number. */
static bool writes_a_real(const char *text)
{
    for (const char *point = text; (point = strchr(point, '.')); point++) {
        size_t decimals = strspn(point + 1, "0123456789_");
        bool in_number = decimals || (point > text && isdigit((unsigned char)point[-1]));
        if (in_number && tolower((unsigned char)point[1 + decimals]) != 'e')
            return true;
    }
    return strstr(text, "float(");
}

bool whole_stays_real(struct arena *arena, const struct spec *spec, const struct formula *formula,
                      const struct value *slots)
{
    bool *used = arena_alloc(arena, spec->scope.count, sizeof *used);
    expr_mark_names_transitively(formula->expr, used);
    for (size_t slot = 0; slot < spec->scope.count; slot++)
        if (used[slot] && slots[slot].kind == VALUE_REAL)
            return true;
    for (size_t k = 0; k < spec->derived_count; k++)
        if (used[spec->derived[k].slot] && writes_a_real(spec->derived[k].formula.text))
            return true;
    return writes_a_real(formula->text);
}

struct value whole_as_integers(struct arena *arena, const struct spec *spec,
                               const struct formula *formula, const struct value *slots,
                               struct value value)
{
    const struct value *items = value.kind == VALUE_LIST ? value.list->items : &value;
    size_t count = value.kind == VALUE_LIST ? value.list->count : 1, reals = 0;
    int64_t integer;
    for (size_t k = 0; k < count; k++) {
        if (items[k].kind == VALUE_REAL && !value_as_int(items[k], &integer))
            return value;
        reals += items[k].kind == VALUE_REAL;
    }
    if (!reals || whole_stays_real(arena, spec, formula, slots))
        return value;
    struct value *integers = arena_copy(arena, items, count * sizeof *items);
    for (size_t k = 0; k < count; k++)
        if (items[k].kind == VALUE_REAL && value_as_int(items[k], &integer))
            integers[k] = value_int(integer);
    return value.kind == VALUE_LIST ? value_list(arena, integers, count) : integers[0];
}
