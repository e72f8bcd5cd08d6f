#include "base/data/npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static const char MAGIC[] = "\x93NUMPY";

enum { MAGIC_SIZE = sizeof MAGIC - 1, HEADER_ALIGNMENT = 64, HEADER_LIMIT = 1 << 20 };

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

static bool parse_shape(const char *header, size_t *count, struct error *error)
{
    const char *at = field(header, "shape");
    size_t long_extents = 0;
    *count = 1;
    if (*at != '(')
        return error_set(error, ERROR_INPUT, "its header has no shape");
    for (at++; *(at += strspn(at, " ,L")) != ')';) {
        char *end;
        errno = 0;
        size_t extent = strtoull(at, &end, 10);
        if (!isdigit((unsigned char)*at) || errno || __builtin_mul_overflow(*count, extent, count))
            return error_set(error, ERROR_INPUT, "its header has a bad shape");
        long_extents += extent > 1;
        at = end;
    }
    if (long_extents > 1 && *field(header, "fortran_order") == 'T')
        return error_set(error, ERROR_INPUT,
                         "it is in Fortran order; save numpy.ascontiguousarray() of it");
    return true;
}

static bool parse_type(const char *header, struct npy *npy, struct error *error)
{
    const char *at = field(header, "descr");
    npy->opaque = *at == '[';
    if (npy->opaque)
        return true;
    if (*at != '\'' && *at != '"')
        return error_set(error, ERROR_INPUT, "its header has no type");
    npy->big_endian = *++at == '>';
    at += *at && strchr("<>|=", *at);
    size_t length = strcspn(at, "'\"");
    npy->opaque = *at == 'V';
    npy->number = NUMBER_UINT8;
    if (npy->opaque || (length == 2 && strncmp(at, "b1", 2) == 0))
        return true;
    for (int number = 0; number < NUMBER_COUNT; number++)
        if (CODES[number] && length == 2 && strncmp(at, CODES[number], 2) == 0) {
            npy->number = (enum number)number;
            return true;
        }
    return error_set(error, ERROR_INPUT, "its type '%.*s' is not an integer or a real",
                     (int)(length < 20 ? length : 20), at);
}

bool npy_parse(const unsigned char *file, size_t size, struct npy *npy, struct error *error)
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
    *npy = (struct npy){.bytes = file + start + length, .size = size - start - length};
    char *header = xasprintf("%.*s", (int)length, (const char *)file + start);
    bool ok = parse_type(header, npy, error) && parse_shape(header, &npy->count, error);
    free(header);
    size_t expected;
    if (ok && !npy->opaque &&
        (__builtin_mul_overflow(npy->count, number_info(npy->number)->size, &expected) ||
         expected != npy->size))
        return error_set(error, ERROR_INPUT,
                         "its header promises %zu numbers, but %zu bytes follow", npy->count,
                         npy->size);
    return ok;
}

struct value npy_number(const struct npy *npy, size_t index)
{
    size_t size = number_info(npy->number)->size;
    unsigned char bytes[8];
    for (size_t k = 0; k < size; k++)
        bytes[k] = npy->bytes[index * size + (npy->big_endian ? size - 1 - k : k)];
    return number_load(npy->number, bytes);
}

static void describe_struct(const struct type *type, struct strbuf *header)
{
    strbuf_putc(header, '[');
    for (size_t first = 0, end = 0; first < type->lane_count; first = end) {
        const struct lane *lane = &type->lanes[first];
        while (end < type->lane_count && type->lanes[end].field == lane->field)
            end++;
        size_t size = number_info(lane->number)->size;
        const char *bits = size == 1 ? "u1" : "u2";
        strbuf_printf(header, "('%s', '<%s'", lane->field,
                      CODES[lane->number] ? CODES[lane->number] : bits);
        if (end - first > 1)
            strbuf_printf(header, ", (%zu,)", end - first);
        strbuf_puts(header, "), ");
        size_t next = end < type->lane_count ? type->lanes[end].offset : type->size;
        size_t padding = next - lane->offset - (end - first) * size;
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
        strbuf_printf(&header, "'<%s'", CODES[number]);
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
