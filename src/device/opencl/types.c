#include "device/opencl/types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Each kernel tells three digits of a code, in a block so small that every device allows it. */
enum { DIGIT_BITS = 2, DIGIT_MASK = (1 << DIGIT_BITS) - 1 };

static const char MARK[] = "ktune_assumed";

static const unsigned WIDTHS[] = {1, 2, 3, 4, 8, 16};

static const struct {
    const char *name, *extension;
    enum number number;
} BUILT_IN[] = {
    {"double", "cl_khr_fp64", NUMBER_DOUBLE},
    {"float", NULL, NUMBER_FLOAT},
    {"half", "cl_khr_fp16", NUMBER_HALF},
    {"char", NULL, NUMBER_INT8},
    {"uchar", NULL, NUMBER_UINT8},
    {"short", NULL, NUMBER_INT16},
    {"ushort", NULL, NUMBER_UINT16},
    {"int", NULL, NUMBER_INT32},
    {"uint", NULL, NUMBER_UINT32},
    {"long", NULL, NUMBER_INT64},
    {"ulong", NULL, NUMBER_UINT64},
};

static const struct element BOOLEAN = {1, 1, NUMBER_UINT8, true};

static const char *spell(struct arena *arena, size_t row, unsigned width)
{
    return width == 1 ? BUILT_IN[row].name : arena_printf(arena, "%s%u", BUILT_IN[row].name, width);
}

bool opencl_type_is_built_in(const char *name, struct element *element)
{
    *element = strcmp(name, "bool") == 0 ? BOOLEAN : (struct element){0};
    for (size_t row = 0; row < COUNT_OF(BUILT_IN); row++) {
        size_t length = strlen(BUILT_IN[row].name);
        if (strncmp(name, BUILT_IN[row].name, length) != 0)
            continue;
        char *end;
        unsigned long width = strtoul(name + length, &end, 10);
        for (size_t k = 0; !*end && k < COUNT_OF(WIDTHS); k++)
            if (k ? WIDTHS[k] == width : !name[length])
                *element = (struct element){(size_t)number_info(BUILT_IN[row].number)->size *
                                                (k == 2 ? 4 : WIDTHS[k]),
                                            WIDTHS[k], BUILT_IN[row].number, false};
    }
    return element->size || strcmp(name, "void") == 0 || strcmp(name, "sampler_t") == 0;
}

static void write_case(struct strbuf *source, const char *name, struct element element)
{
    element.size = 0;
    strbuf_printf(source, " __builtin_types_compatible_p(KT_T, %s) ? %" PRIu64 " :", name,
                  element_to_code(element));
}

/* Defines KTUNE_CODE(TYPE), which gives what element_to_code() would. */
static void write_macros(struct strbuf *source)
{
    struct arena arena = {0};
    strbuf_printf(source, "\n#line 1 \"%s\"\n", MARK);
    for (size_t row = 0; row < COUNT_OF(BUILT_IN); row++) {
        const char *extension = BUILT_IN[row].extension;
        if (extension)
            strbuf_printf(source,
                          "#ifndef %s\n#define KTUNE_IS_%zu(KT_T)\n#else\n"
                          "#pragma OPENCL EXTENSION %s : enable\n",
                          extension, row, extension);
        strbuf_printf(source, "#define KTUNE_IS_%zu(KT_T)", row);
        for (size_t k = 0; k < COUNT_OF(WIDTHS); k++)
            write_case(source, spell(&arena, row, WIDTHS[k]),
                       (struct element){0, WIDTHS[k], BUILT_IN[row].number, false});
        strbuf_puts(source, extension ? "\n#endif\n" : "\n");
    }
    strbuf_printf(source, "#define KTUNE_CODE(KT_T) (sizeof(KT_T) * %d + (", ELEMENT_CODE_UNIT);
    for (size_t row = 0; row < COUNT_OF(BUILT_IN); row++)
        strbuf_printf(source, "KTUNE_IS_%zu(KT_T) ", row);
    write_case(source, "bool", BOOLEAN);
    strbuf_puts(source, " 0))\n");
    arena_release(&arena);
}

const char *opencl_probe_name(struct arena *arena, size_t type, unsigned part)
{
    return arena_printf(arena, "ktune_probe_%zu_%u", type, part);
}

/* Each has a parameter, as NVIDIA's compiler cannot describe a kernel without one. */
void opencl_write_probes(struct strbuf *source, const struct opencl_type *types, size_t count)
{
    struct arena arena = {0};
    write_macros(source);
    for (size_t k = 0; k < count; k++)
        for (unsigned part = 0; part < OPENCL_PROBE_PARTS; part++) {
            strbuf_puts(source, "__kernel __attribute__((reqd_work_group_size(");
            for (unsigned axis = 0; axis < 3; axis++)
                strbuf_printf(source, "%s(int)(1 + ((KTUNE_CODE(%s) >> %u) & %d))",
                              axis ? ", " : "", types[k].name, (3 * part + axis) * DIGIT_BITS,
                              DIGIT_MASK);
            strbuf_printf(source, "))) void %s(int unused) {}\n",
                          opencl_probe_name(&arena, k, part));
        }
    arena_release(&arena);
}

struct element opencl_read_probes(size_t blocks[OPENCL_PROBE_PARTS][3])
{
    uint64_t code = 0;
    for (unsigned digit = 0; digit < 3 * OPENCL_PROBE_PARTS; digit++) {
        size_t extent = blocks[digit / 3][digit % 3];
        if (extent < 1 || extent > DIGIT_MASK + 1)
            return (struct element){0};
        code |= (uint64_t)(extent - 1) << digit * DIGIT_BITS;
    }
    return element_from_code(code);
}

void opencl_write_assumptions(struct strbuf *source, const struct opencl_type *types, size_t count)
{
    bool has_macros = false;
    for (size_t k = 0; k < count; k++) {
        if (!types[k].element.size)
            continue;
        if (!has_macros)
            write_macros(source);
        has_macros = true;
        strbuf_printf(source, "typedef char %s_%zu[KTUNE_CODE(%s) == %" PRIu64 " ? 1 : -1];\n",
                      MARK, k, types[k].name, element_to_code(types[k].element));
    }
}

bool opencl_log_blames_assumption(const char *log)
{
    return strstr(log, MARK);
}
