#include "base/data/type.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"

/* The other names of each number. */
static const struct {
    const char *glsl_vector; /* without the width */
    const char *aliases[7];  /* ends in NULL */
} SPELLINGS[NUMBER_COUNT] = {
    [NUMBER_INT8] = {"i8vec", {"char", "signed char", "int8_t"}},
    [NUMBER_INT16] = {"i16vec", {"short", "int16_t"}},
    [NUMBER_INT32] = {"ivec", {"int", "int32_t"}},
    [NUMBER_INT64] = {"i64vec", {"long", "long long", "longlong", "int64_t", "ptrdiff_t"}},
    [NUMBER_UINT8] = {"u8vec", {"bool", "uchar", "unsigned char", "uint8_t"}},
    [NUMBER_UINT16] = {"u16vec", {"ushort", "unsigned short", "uint16_t"}},
    [NUMBER_UINT32] = {"uvec", {"uint", "unsigned", "unsigned int", "uint32_t"}},
    [NUMBER_UINT64] = {"u64vec",
                       {"ulong", "unsigned long", "unsigned long long", "ulonglong", "uint64_t",
                        "size_t"}},
    [NUMBER_FP8_E4M3] = {NULL, {"float8_e4m3fn", "__nv_fp8_e4m3"}},
    [NUMBER_FP8_E5M2] = {NULL, {"float8_e5m2", "__nv_fp8_e5m2"}},
    [NUMBER_HALF] = {"f16vec", {"float16", "float16_t", "__half"}},
    [NUMBER_BFLOAT16] = {NULL, {"__nv_bfloat16", "nv_bfloat16"}},
    [NUMBER_FLOAT] = {"vec", {"float32", "float32_t"}},
    [NUMBER_DOUBLE] = {"dvec", {"float64", "float64_t"}},
};

static bool spelt(const char *text, size_t length, const char *name)
{
    return name && strlen(name) == length && memcmp(text, name, length) == 0;
}

static bool find_glsl_vector(const char *text, size_t length, enum number *number)
{
    for (*number = 0; (int)*number < NUMBER_COUNT; ++*number)
        if (spelt(text, length, SPELLINGS[*number].glsl_vector))
            return true;
    return false;
}

static bool find_number(const char *text, size_t length, enum number *number)
{
    for (*number = 0; (int)*number < NUMBER_COUNT; ++*number) {
        const char *const *alias = SPELLINGS[*number].aliases;
        while (*alias && !spelt(text, length, *alias))
            alias++;
        if (*alias || spelt(text, length, number_info(*number)->name))
            return true;
    }
    return false;
}

/* A number's name wins over a vector's: int8 is a byte, and eight ints are int32x8. */
static bool parse_name(const char *name, enum number *number, size_t *width)
{
    size_t length = strlen(name);
    *width = 1;
    if (find_number(name, length, number))
        return true;
    static const char *const WIDTHS[] = {"2", "3", "4", "8", "16"};
    for (size_t k = 0; k < COUNT_OF(WIDTHS); k++) {
        size_t stem = length - strlen(WIDTHS[k]);
        if (length <= strlen(WIDTHS[k]) || strcmp(name + stem, WIDTHS[k]) != 0)
            continue;
        *width = strtoul(WIDTHS[k], NULL, 10);
        if (*width <= 4 && find_glsl_vector(name, stem, number))
            return true;
        /* A width may follow a digit only in CUDA's bfloat162. int322 is taken for a typo. */
        if (find_number(name, stem - (name[stem - 1] == 'x'), number) &&
            (!isdigit((unsigned char)name[stem - 1]) || *number == NUMBER_BFLOAT16))
            return true;
    }
    return false;
}

bool type_name_is_known(const char *name)
{
    enum number number;
    size_t width;
    return parse_name(name, &number, &width);
}

static bool refuse_name(const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    for (int number = 0; number < NUMBER_COUNT; number++)
        suggestion_offer(&suggestion, number_info((enum number)number)->name);
    for (int number = 0; number < NUMBER_COUNT; number++)
        for (const char *const *alias = SPELLINGS[number].aliases; *alias; alias++)
            suggestion_offer(&suggestion, *alias);
    return error_set(error, ERROR_INPUT, "unknown type '%s'%s", name, suggestion_hint(&suggestion));
}

void type_print_name(struct strbuf *out, enum number number, size_t width)
{
    strbuf_puts(out, number_info(number)->name);
    if (width > 1)
        strbuf_printf(out, "%s%zu", number >= NUMBER_FLOAT && width < 16 ? "" : "x", width);
}

bool type_from_name(struct arena *arena, const char *name, enum layout layout, struct type *type,
                    struct error *error)
{
    enum number number;
    size_t width;
    if (!parse_name(name, &number, &width))
        return refuse_name(name, error);
    const struct number_info *info = number_info(number);
    struct lane *lanes = arena_alloc(arena, width, sizeof *lanes);
    bool is_boolean = strncmp(name, "bool", strlen("bool")) == 0;
    for (size_t k = 0; k < width; k++)
        lanes[k] = (struct lane){number, k * info->size, .is_boolean = is_boolean};
    *type = (struct type){.name = info->name, .lanes = lanes, .lane_count = width};
    if (width > 1) {
        struct strbuf text = {0};
        type_print_name(&text, number, width);
        type->name = arena_take_text(arena, &text);
    }
    type->size = type->alignment = info->size * (width == 3 && layout != LAYOUT_CUDA ? 4 : width);
    if (layout == LAYOUT_CUDA && (width == 3 || type->size > 16))
        type->alignment = width == 3 ? info->size : 16;
    type->size_as_field = layout == LAYOUT_GLSL ? info->size * width : type->size;
    return true;
}

struct type type_struct(struct arena *arena, const char *const *names, const struct type *fields,
                        size_t count)
{
    struct type type = {.name = "struct", .alignment = 1, .is_struct = true};
    struct lane *lanes = NULL;
    for (size_t k = 0; k < count; k++) {
        type.size += -type.size % fields[k].alignment;
        for (size_t at = 0; at < fields[k].lane_count; at++) {
            struct lane lane = fields[k].lanes[at];
            lane.offset += type.size;
            lane.field = names[k];
            ARENA_PUSH(arena, lanes, type.lane_count, lane);
        }
        type.size += fields[k].size_as_field;
        if (fields[k].alignment > type.alignment)
            type.alignment = fields[k].alignment;
    }
    type.size += -type.size % type.alignment;
    type.lanes = lanes;
    return type;
}

void type_hash(struct hash *hash, const struct type *type)
{
    hash_add_number(hash, type->size);
    for (size_t k = 0; k < type->lane_count; k++) {
        hash_add_number(hash, type->lanes[k].offset * NUMBER_COUNT + type->lanes[k].number);
        if (type->lanes[k].is_boolean)
            hash_add_text(hash, "bool");
    }
}

size_t type_items_per_element(const struct type *type)
{
    return type->is_struct ? 1 : type->lane_count;
}

static struct value load_struct(const struct type *type, const char *element, struct arena *scratch)
{
    struct value *numbers = arena_alloc(scratch, type->lane_count, sizeof *numbers);
    struct value *fields = arena_alloc(scratch, type->lane_count, sizeof *fields);
    const char **names = arena_alloc(scratch, type->lane_count, sizeof *names);
    size_t count = 0;
    for (size_t first = 0, end = 0; first < type->lane_count; first = end) {
        for (; end < type->lane_count && type->lanes[end].field == type->lanes[first].field; end++)
            numbers[end] = number_load(type->lanes[end].number, element + type->lanes[end].offset);
        names[count] = type->lanes[first].field;
        fields[count++] =
            end - first > 1 ? value_list(scratch, numbers + first, end - first) : numbers[first];
    }
    struct value_list list = {count, fields, names};
    return (struct value){VALUE_LIST, .list = arena_copy(scratch, &list, sizeof list)};
}

static size_t number_offset(const struct type *type, size_t index)
{
    if (type->lane_count == 1)
        return index * type->size;
    return index / type->lane_count * type->size + type->lanes[index % type->lane_count].offset;
}

struct value type_load_item(const struct type *type, const void *elements, size_t index,
                            struct arena *scratch)
{
    if (type->is_struct)
        return load_struct(type, (const char *)elements + index * type->size, scratch);
    return number_load(type->lanes[0].number, (const char *)elements + number_offset(type, index));
}

bool type_store_item(const struct type *type, struct value value, void *elements, size_t index,
                     struct error *error)
{
    if (type->is_struct)
        return type_store(type, value, (char *)elements + index * type->size, error);
    return number_store(type->lanes[0].number, value, (char *)elements + number_offset(type, index),
                        error);
}

/* Counts every number in `*next`, but stores only those that have a lane. */
static bool store_lanes(const struct type *type, struct value value, char *element, size_t *next,
                        struct error *error)
{
    if (value.kind == VALUE_LIST) {
        for (size_t k = 0; k < value.list->count; k++)
            if (!store_lanes(type, value.list->items[k], element, next, error))
                return false;
        return true;
    }
    size_t at = (*next)++;
    return at >= type->lane_count ||
           number_store(type->lanes[at].number, value, element + type->lanes[at].offset, error);
}

bool type_store(const struct type *type, struct value value, void *element, struct error *error)
{
    size_t stored = 0;
    do
        if (!store_lanes(type, value, element, &stored, error))
            return false;
    while (value.kind != VALUE_LIST && stored < type->lane_count);
    if (stored != type->lane_count)
        return error_set(error, ERROR_INPUT, "%s holds %zu numbers, but the list has %zu",
                         type->name, type->lane_count, stored);
    return true;
}
