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

static const struct complex_spelling {
    enum number number;
    const char *names[8]; /* the canonical one first; ends in NULL */
} COMPLEX_SPELLINGS[] = {
    {NUMBER_FLOAT, {"complex64", "cuFloatComplex", "cuComplex", "cufftComplex", "float complex"}},
    {NUMBER_DOUBLE, {"complex128", "cuDoubleComplex", "cufftDoubleComplex", "double complex"}},
};

static const struct complex_spelling *find_complex(const char *name)
{
    for (size_t k = 0; k < COUNT_OF(COMPLEX_SPELLINGS); k++)
        for (const char *const *known = COMPLEX_SPELLINGS[k].names; *known; known++)
            if (strcmp(name, *known) == 0)
                return &COMPLEX_SPELLINGS[k];
    return NULL;
}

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
    const struct complex_spelling *spelling = find_complex(name);
    *width = spelling ? 2 : 1;
    if (spelling) {
        *number = spelling->number;
        return true;
    }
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
    for (size_t k = 0; k < COUNT_OF(COMPLEX_SPELLINGS); k++)
        suggestion_offer(&suggestion, COMPLEX_SPELLINGS[k].names[0]);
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
    const struct complex_spelling *spelling = find_complex(name);
    if (spelling) {
        type->name = spelling->names[0];
        lanes[0].part = PART_REAL;
        lanes[1].part = PART_IMAGINARY;
    } else if (width > 1) {
        struct strbuf text = {0};
        type_print_name(&text, number, width);
        type->name = arena_take_text(arena, &text);
    }
    bool is_packed = layout == LAYOUT_CUDA || layout == LAYOUT_HOST;
    type->size = type->alignment = info->size * (width == 3 && !is_packed ? 4 : width);
    if (is_packed && (width == 3 || type->size > 16))
        type->alignment = width == 3 ? info->size : 16;
    if (spelling && layout == LAYOUT_HOST)
        type->alignment = info->size;
    type->size_as_field = layout == LAYOUT_GLSL ? info->size * width : type->size;
    return true;
}

/* An extent may be written as a whole real, which is what `/` gives. */
static bool parse_extents(const char *name, const char *at, struct field_shape *shape,
                          struct error *error)
{
    for (shape->items = 1; *at; shape->rank++) {
        char *end = NULL;
        double extent = *at == '[' ? strtod(at + 1, &end) : 0;
        if (!end || *end != ']' || !(extent >= 1) || extent != floor(extent))
            return error_set(error, ERROR_INPUT,
                             "in '%.80s', each extent must be a positive whole number in brackets",
                             name);
        if (shape->rank == ARRAY_RANK_LIMIT)
            return error_set(error, ERROR_INPUT, "an array has at most %d extents",
                             ARRAY_RANK_LIMIT);
        if (extent * (double)(shape->items * shape->item_lanes) > STRUCT_NUMBER_LIMIT)
            return error_set(error, ERROR_INPUT, "a struct holds at most %d numbers",
                             STRUCT_NUMBER_LIMIT);
        shape->items *= shape->extents[shape->rank] = (size_t)extent;
        at = end + 1;
    }
    return true;
}

bool type_of_field(struct arena *arena, const char *name, enum layout layout, struct type *type,
                   struct error *error)
{
    size_t length = strcspn(name, "[");
    if (!type_from_name(arena, arena_strndup(arena, name, length), layout, type, error))
        return false;
    if (!name[length])
        return true;
    struct field_shape *shape = arena_alloc(arena, 1, sizeof *shape);
    *shape = (struct field_shape){.item_lanes = type->lane_count, .item_size = type->size};
    if (!parse_extents(name, name + length, shape, error))
        return false;
    type->lane_count *= shape->items;
    struct lane *lanes = arena_alloc(arena, type->lane_count, sizeof *lanes);
    for (size_t k = 0; k < type->lane_count; k++) {
        lanes[k] = type->lanes[k % shape->item_lanes];
        lanes[k].offset += k / shape->item_lanes * shape->item_size;
        lanes[k].shape = shape;
    }
    type->lanes = lanes;
    type->size_as_field = type->size *= shape->items;
    return true;
}

size_t type_field_end(const struct type *type, size_t first)
{
    const struct lane *lane = &type->lanes[first];
    size_t end = first + (lane->shape ? lane->shape->items * lane->shape->item_lanes : 1);
    while (end < type->lane_count && type->lanes[end].field == lane->field)
        end++;
    return end;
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
        if (type->lanes[k].part == PART_REAL)
            hash_add_text(hash, "complex");
    }
}

size_t type_items_per_element(const struct type *type)
{
    return type->is_struct || type_is_complex(type) ? 1 : type->lane_count;
}

/* A number, a complex number or a vector. */
static struct value load_plain(const struct lane *lanes, size_t count, const char *element,
                               struct arena *scratch)
{
    if (count == 1)
        return number_load(lanes->number, element + lanes->offset);
    if (lanes->part == PART_REAL)
        return value_complex(scratch, number_load_real(lanes[0].number, element + lanes[0].offset),
                             number_load_real(lanes[1].number, element + lanes[1].offset));
    struct value *numbers = arena_alloc(scratch, count, sizeof *numbers);
    for (size_t k = 0; k < count; k++)
        numbers[k] = number_load(lanes[k].number, element + lanes[k].offset);
    return value_list(scratch, numbers, count);
}

/* A field, or what is left of an array once `axis` indices are given. */
static struct value load_field(const struct lane *lanes, size_t count, size_t axis,
                               const char *element, struct arena *scratch)
{
    if (!lanes->shape || axis == lanes->shape->rank)
        return load_plain(lanes, count, element, scratch);
    size_t extent = lanes->shape->extents[axis], each = count / extent;
    struct value *items = arena_alloc(scratch, extent, sizeof *items);
    for (size_t k = 0; k < extent; k++)
        items[k] = load_field(lanes + k * each, each, axis + 1, element, scratch);
    return value_list(scratch, items, extent);
}

static size_t count_fields(const struct type *type)
{
    size_t count = 0;
    for (size_t first = 0; first < type->lane_count; first = type_field_end(type, first))
        count++;
    return count;
}

static struct value load_struct(const struct type *type, const char *element, struct arena *scratch)
{
    size_t count = count_fields(type);
    struct value *fields = arena_alloc(scratch, count, sizeof *fields);
    const char **names = arena_alloc(scratch, count, sizeof *names);
    for (size_t k = 0, first = 0, end; k < count; k++, first = end) {
        end = type_field_end(type, first);
        names[k] = type->lanes[first].field;
        fields[k] = load_field(&type->lanes[first], end - first, 0, element, scratch);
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
    if (type_is_complex(type))
        return load_plain(type->lanes, 2, (const char *)elements + index * type->size, scratch);
    return number_load(type->lanes[0].number, (const char *)elements + number_offset(type, index));
}

bool type_store_item(const struct type *type, struct value value, void *elements, size_t index,
                     struct error *error)
{
    if (type->is_struct || type_is_complex(type))
        return type_store(type, value, (char *)elements + index * type->size, error);
    return number_store(type->lanes[0].number, value, (char *)elements + number_offset(type, index),
                        error);
}

/* The lanes that are still to be stored. */
struct cursor {
    const struct lane *next, *end;
    char *element;
    bool splits_complex; /* each part has a real of its own */
};

static size_t count_numbers(struct value value)
{
    size_t count = value.kind != VALUE_LIST;
    for (size_t k = 0; value.kind == VALUE_LIST && k < value.list->count; k++)
        count += count_numbers(value.list->items[k]);
    return count;
}

/* A complex number counts as one. */
static size_t count_places(struct cursor cursor)
{
    size_t count = 0;
    for (; cursor.next < cursor.end; cursor.next++)
        count += cursor.next->part != PART_IMAGINARY;
    return count;
}

static bool store_lane(struct cursor *cursor, struct value value, struct error *error)
{
    const struct lane *lane = cursor->next++;
    return number_store(lane->number, value, cursor->element + lane->offset, error);
}

/* There must be lanes left for all the numbers in `value`. */
static bool store_numbers(struct cursor *cursor, struct value value, struct error *error)
{
    if (value.kind == VALUE_LIST) {
        for (size_t k = 0; k < value.list->count; k++)
            if (!store_numbers(cursor, value.list->items[k], error))
                return false;
        return true;
    }
    if (cursor->next->part == PART_WHOLE || cursor->splits_complex)
        return store_lane(cursor, value, error);
    bool is_complex = value.kind == VALUE_COMPLEX;
    return store_lane(cursor, is_complex ? value_real(value.parts[0]) : value, error) &&
           store_lane(cursor, value_real(is_complex ? value.parts[1] : 0), error);
}

static bool fits(struct cursor cursor, struct value value)
{
    size_t count = count_numbers(value);
    return value.kind != VALUE_LIST || count == count_places(cursor) ||
           count == (size_t)(cursor.end - cursor.next);
}

static bool store_all(struct cursor cursor, struct value value, const char *name,
                      struct error *error)
{
    if (!fits(cursor, value))
        return error_set(error, ERROR_INPUT, "%s holds %zu numbers, but the list has %zu", name,
                         count_places(cursor), count_numbers(value));
    cursor.splits_complex =
        value.kind == VALUE_LIST && count_numbers(value) != count_places(cursor);
    while (cursor.next < cursor.end)
        if (!store_numbers(&cursor, value, error))
            return false;
    return true;
}

static bool fits_each_field(const struct type *type, struct value list)
{
    struct cursor field = {.next = type->lanes};
    for (size_t k = 0; k < list.list->count; k++, field.next = field.end) {
        field.end = type->lanes + type_field_end(type, (size_t)(field.next - type->lanes));
        if (!fits(field, list.list->items[k]))
            return false;
    }
    return true;
}

bool type_store(const struct type *type, struct value value, void *element, struct error *error)
{
    struct cursor cursor = {type->lanes, type->lanes + type->lane_count, element, false};
    bool has_one_for_each =
        type->is_struct && value.kind == VALUE_LIST && value.list->count == count_fields(type);
    if (!has_one_for_each || (fits(cursor, value) && !fits_each_field(type, value)))
        return store_all(cursor, value, type->name, error);
    for (size_t k = 0; k < value.list->count; k++, cursor.next = cursor.end) {
        cursor.end = type->lanes + type_field_end(type, (size_t)(cursor.next - type->lanes));
        if (!store_all(cursor, value.list->items[k], "it", error))
            return error_prefix(error, "field '%s': ", cursor.next->field);
    }
    return true;
}
