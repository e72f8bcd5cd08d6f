#include "base/data/npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static const char MAGIC[] = "\x93NUMPY";

enum { MAGIC_SIZE = sizeof MAGIC - 1, HEADER_ALIGNMENT = 64, HEADER_LIMIT = 1 << 20 };

/* The numbers in a record, and the levels of fields within fields. */
enum { LANE_LIMIT = 1 << 18, DEPTH_LIMIT = 32 };

static const char *const CODES[NUMBER_COUNT] = {
    [NUMBER_INT8] = "i1",  [NUMBER_INT16] = "i2",  [NUMBER_INT32] = "i4",  [NUMBER_INT64] = "i8",
    [NUMBER_UINT8] = "u1", [NUMBER_UINT16] = "u2", [NUMBER_UINT32] = "u4", [NUMBER_UINT64] = "u8",
    [NUMBER_HALF] = "f2",  [NUMBER_FLOAT] = "f4",  [NUMBER_DOUBLE] = "f8",
};

bool npy_has_magic(const unsigned char *file, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(file, MAGIC, MAGIC_SIZE) == 0;
}

/* The text after `'key':`, or "". */
static const char *field(const char *header, const char *key)
{
    for (const char *at = header; (at = strstr(at, key)); at++) {
        const char *after = at + strlen(key);
        if (at > header && (*after == '\'' || *after == '"') && at[-1] == *after) {
            after += 1 + strspn(after + 1, " ");
            if (*after == ':')
                return after + 1 + strspn(after + 1, " ");
        }
    }
    return "";
}

const char *npy_code(enum number number)
{
    return CODES[number];
}

/* Reads the Python literals of a header. */
struct parser {
    struct arena *arena;
    const char *at;
    struct npy *npy;
    struct error *error;
};

static bool take(struct parser *parser, char mark)
{
    parser->at += strspn(parser->at, " ,");
    bool is_next = *parser->at == mark;
    parser->at += is_next;
    return is_next;
}

/* NULL if no quoted text comes next. */
static const char *take_text(struct parser *parser)
{
    if (!take(parser, '\'') && !take(parser, '"'))
        return NULL;
    const char *start = parser->at, *end = strchr(start, start[-1]);
    if (!end)
        return NULL;
    parser->at = end + 1;
    return arena_strndup(parser->arena, start, (size_t)(end - start));
}

static bool refuse_header(const struct parser *parser, const char *part)
{
    return error_set(parser->error, ERROR_INPUT, "its header has a bad %s", part);
}

/* After the opening bracket. */
static bool parse_shape(struct parser *parser, size_t *extents, size_t *rank, size_t *count)
{
    for (*count = 1, *rank = 0; !take(parser, ')'); ++*rank) {
        char *end;
        errno = 0;
        size_t extent = strtoull(parser->at, &end, 10);
        if (!isdigit((unsigned char)*parser->at) || errno || *rank == NPY_RANK_LIMIT ||
            __builtin_mul_overflow(*count, extent, count))
            return refuse_header(parser, "shape");
        extents[*rank] = extent;
        parser->at = end + (*end == 'L');
    }
    return true;
}

static bool add_lane(struct parser *parser, struct npy_lane lane)
{
    struct npy *npy = parser->npy;
    lane.offset = npy->record_size;
    if (npy->lane_count == LANE_LIMIT ||
        __builtin_add_overflow(npy->record_size, lane.size, &npy->record_size))
        return error_set(parser->error, ERROR_INPUT, "its records are too large");
    ARENA_PUSH(parser->arena, npy->lanes, npy->lane_count, lane);
    return true;
}

static bool parse_code(struct parser *parser, const char *field)
{
    const char *code = take_text(parser);
    if (!code)
        return refuse_header(parser, "type");
    struct npy_lane lane = {field, .is_big_endian = *code == '>'};
    code += *code && strchr("<>|=", *code);
    lane.size = *code ? strtoull(code + 1, NULL, 10) : 0;
    if (*code == 'V' && lane.size)
        return add_lane(parser, (struct npy_lane){field, .size = lane.size, .is_raw = true});
    if (strcmp(code, "c8") == 0 || strcmp(code, "c16") == 0) {
        lane.size /= 2;
        lane.number = lane.size == sizeof(float) ? NUMBER_FLOAT : NUMBER_DOUBLE;
        struct npy_lane imaginary = lane;
        lane.part = PART_REAL;
        imaginary.part = PART_IMAGINARY;
        return add_lane(parser, lane) && add_lane(parser, imaginary);
    }
    for (int number = 0; number < NUMBER_COUNT; number++)
        if (CODES[number] && strcmp(strcmp(code, "b1") == 0 ? "u1" : code, CODES[number]) == 0) {
            lane.number = (enum number)number;
            return add_lane(parser, lane);
        }
    if (field)
        return error_set(parser->error, ERROR_INPUT,
                         "the type '%.20s' of its field '%.80s' is not an integer or a real", code,
                         field);
    return error_set(parser->error, ERROR_INPUT, "its type '%.20s' is not an integer or a real",
                     code);
}

/* Makes `count` items of what has been added since the lane `first`, at the offset `start`. */
static bool repeat_lanes(struct parser *parser, size_t first, size_t start, size_t count)
{
    struct npy *npy = parser->npy;
    size_t lanes = npy->lane_count - first, size = npy->record_size - start, end;
    if (!count || __builtin_mul_overflow(size, count, &end) ||
        __builtin_add_overflow(start, end, &end))
        return refuse_header(parser, "shape");
    for (size_t k = first; lanes && (k - first) / lanes + 1 < count; k++) {
        npy->record_size = npy->lanes[k].offset + size;
        if (!add_lane(parser, npy->lanes[k]))
            return false;
    }
    npy->record_size = end;
    return true;
}

static bool parse_type(struct parser *parser, const char *outer, unsigned depth);

/* (NAME, TYPE) or (NAME, TYPE, SHAPE). NAME may be (TITLE, NAME), and is empty for padding. */
static bool parse_field(struct parser *parser, const char *outer, unsigned depth)
{
    struct npy *npy = parser->npy;
    size_t first = npy->lane_count, start = npy->record_size;
    if (!take(parser, '('))
        return refuse_header(parser, "type");
    bool has_title = take(parser, '(') && take_text(parser);
    const char *name = take_text(parser);
    if (!name || (has_title && !take(parser, ')')))
        return refuse_header(parser, "type");
    if (!parse_type(parser, outer ? outer : name, depth + 1))
        return false;
    if (!*name)
        npy->lane_count = first;
    size_t extents[NPY_RANK_LIMIT], rank, count = 1;
    return (!take(parser, '(') || parse_shape(parser, extents, &rank, &count)) &&
           repeat_lanes(parser, first, start, count) &&
           (take(parser, ')') || refuse_header(parser, "type"));
}

static bool parse_type(struct parser *parser, const char *outer, unsigned depth)
{
    if (depth == DEPTH_LIMIT || !take(parser, '['))
        return parse_code(parser, outer);
    while (!take(parser, ']'))
        if (!parse_field(parser, outer, depth))
            return false;
    return parser->npy->lane_count || refuse_header(parser, "type");
}

static bool parse_header(struct arena *arena, const char *header, struct npy *npy,
                         struct error *error)
{
    struct parser parser = {arena, field(header, "descr"), npy, error};
    if (!parse_type(&parser, NULL, 0))
        return false;
    npy->is_fortran = *field(header, "fortran_order") == 'T';
    parser.at = field(header, "shape");
    return take(&parser, '(') ? parse_shape(&parser, npy->extents, &npy->rank, &npy->count)
                              : refuse_header(&parser, "shape");
}

bool npy_parse(struct arena *arena, const unsigned char *file, size_t size, struct npy *npy,
               struct error *error)
{
    if (!npy_has_magic(file, size) || size < MAGIC_SIZE + 6)
        return error_set(error, ERROR_INPUT, "it is not a .npy file");
    unsigned version = file[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return error_set(error, ERROR_INPUT, ".npy version %u is unknown", version);
    size_t length_size = version == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + length_size, length = 0;
    memcpy(&length, file + MAGIC_SIZE + 2, length_size);
    if (length > size - start || length > HEADER_LIMIT)
        return error_set(error, ERROR_INPUT, "its header is cut short or too long");
    *npy = (struct npy){.bytes = file + start + length};
    if (!parse_header(arena, arena_strndup(arena, (const char *)file + start, length), npy, error))
        return false;
    size_t expected;
    if (__builtin_mul_overflow(npy->count, npy->record_size, &expected) ||
        expected != size - start - length)
        return error_set(error, ERROR_INPUT, "its header promises %zu %s, but %zu bytes follow",
                         npy->count, npy->lanes[0].field ? "records" : "numbers",
                         size - start - length);
    return true;
}

/* A real that NumPy lacks is given as its bits. */
static const char *code_of(const struct lane *lane)
{
    size_t size = number_info(lane->number)->size;
    if (lane->part != PART_WHOLE)
        return size == sizeof(float) ? "c8" : "c16";
    return CODES[lane->number] ? CODES[lane->number] : size == 1 ? "u1" : "u2";
}

/* In an array, the padding of a vector of three is written as a fourth number. */
static void describe_struct(const struct type *type, struct strbuf *header)
{
    strbuf_putc(header, '[');
    for (size_t first = 0, end; first < type->lane_count; first = end) {
        const struct lane *lane = &type->lanes[first];
        const struct field_shape *shape = lane->shape;
        end = type_field_end(type, first);
        size_t size = number_info(lane->number)->size;
        size_t width = shape ? shape->item_size / size : end - first;
        bool is_vector = width > 1 && lane->part == PART_WHOLE;
        strbuf_printf(header, "('%s', '<%s'%s", lane->field, code_of(lane),
                      shape || is_vector ? ", (" : "");
        for (size_t axis = 0; shape && axis < shape->rank; axis++)
            strbuf_printf(header, "%zu,", shape->extents[axis]);
        if (is_vector)
            strbuf_printf(header, "%zu,", width);
        strbuf_puts(header, shape || is_vector ? ")), " : "), ");
        size_t next = end < type->lane_count ? type->lanes[end].offset : type->size;
        size_t padding = next - lane->offset - (shape ? shape->items : 1) * width * size;
        if (padding)
            strbuf_printf(header, "('', '|V%zu'), ", padding);
    }
    strbuf_putc(header, ']');
}

static void add_header(struct strbuf *file, const struct type *type, enum number number,
                       const size_t *extents, size_t rank)
{
    struct strbuf header = {0};
    strbuf_puts(&header, "{'descr': ");
    if (type->is_struct)
        describe_struct(type, &header);
    else
        strbuf_printf(&header, "'<%s'",
                      type_is_complex(type) ? code_of(type->lanes) : CODES[number]);
    strbuf_puts(&header, ", 'fortran_order': False, 'shape': (");
    for (size_t k = 0; k < rank; k++)
        strbuf_printf(&header, "%zu, ", extents[k]);
    if (type_items_per_element(type) > 1)
        strbuf_printf(&header, "%zu, ", type->lane_count);
    strbuf_puts(&header, "), }");
    size_t length_size = header.length > UINT16_MAX - HEADER_ALIGNMENT ? 4 : 2;
    while ((MAGIC_SIZE + 2 + length_size + header.length + 1) % HEADER_ALIGNMENT)
        strbuf_putc(&header, ' ');
    strbuf_putc(&header, '\n');
    strbuf_puts(file, MAGIC);
    strbuf_add(file, length_size == 2 ? "\1\0" : "\2\0", 2);
    strbuf_add(file, &header.length, length_size);
    strbuf_add(file, header.data, header.length);
    strbuf_release(&header);
}

bool npy_write(const char *path, const struct array *array, const size_t *extents, size_t rank,
               struct error *error)
{
    const struct type *type = array->type;
    enum number number = CODES[type->lanes[0].number] ? type->lanes[0].number : NUMBER_FLOAT;
    size_t number_size = number_info(number)->size;
    struct strbuf file = {0};
    add_header(&file, type, number, extents, rank);
    bool ok = true;
    if (type->is_struct ||
        (number == type->lanes[0].number && number_size * type->lane_count == type->size)) {
        strbuf_add(&file, array->bytes, array->size);
    } else {
        for (size_t k = 0; ok && k < array->as_value.count; k++) {
            unsigned char bytes[8];
            ok = number_store(number, type_load_item(type, array->bytes, k, NULL), bytes, error);
            strbuf_add(&file, bytes, number_size);
        }
    }
    ok = ok && file_write(path, file.data, file.length, error);
    strbuf_release(&file);
    return ok;
}
