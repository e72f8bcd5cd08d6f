#include "device/cuda/prelude.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A parameter's code is twice that of its element, plus 1 for a pointer. */
static const struct {
    enum number number;
    const char *names[2]; /* as a scalar */
    const char *vector;   /* of the built-in vectors, without the width */
} NUMBERS[] = {
    {NUMBER_INT8, {"char", "signed char"}, "char"},
    {NUMBER_UINT8, {"unsigned char"}, "uchar"},
    {NUMBER_INT16, {"short"}, "short"},
    {NUMBER_UINT16, {"unsigned short"}, "ushort"},
    {NUMBER_INT32, {"int"}, "int"},
    {NUMBER_UINT32, {"unsigned"}, "uint"},
    {NUMBER_INT64, {"long"}, "long"},
    {NUMBER_INT64, {"long long"}, "longlong"},
    {NUMBER_UINT64, {"unsigned long"}, "ulong"},
    {NUMBER_UINT64, {"unsigned long long"}, "ulonglong"},
    {NUMBER_FLOAT, {"float"}, "float"},
    {NUMBER_DOUBLE, {"double"}, "double"},
};

/* The structs of the toolkit's headers, which a program need not include. */
static const struct {
    const char *name;
    enum number number;
    unsigned width;
} STRUCTS[] = {
    {"__half", NUMBER_HALF, 1},
    {"__half2", NUMBER_HALF, 2},
    {"__nv_bfloat16", NUMBER_BFLOAT16, 1},
    {"__nv_bfloat162", NUMBER_BFLOAT16, 2},
    {"__nv_fp8_e4m3", NUMBER_FP8_E4M3, 1},
    {"__nv_fp8x2_e4m3", NUMBER_FP8_E4M3, 2},
    {"__nv_fp8x4_e4m3", NUMBER_FP8_E4M3, 4},
    {"__nv_fp8_e5m2", NUMBER_FP8_E5M2, 1},
    {"__nv_fp8x2_e5m2", NUMBER_FP8_E5M2, 2},
    {"__nv_fp8x4_e5m2", NUMBER_FP8_E5M2, 4},
};

/* A pointer to void, to a function or to an incomplete type has an element of size 0. */
static const char TEMPLATES[] =
    "template <class KT_T> char (*ktune_size(int))[sizeof(KT_T) + 1];\n"
    "template <class KT_T> char (*ktune_size(...))[1];\n"
    "template <class KT_T> struct ktune_element { static const long long ktune_value =\n"
    "    (sizeof(*ktune_size<KT_T>(0)) - 1) * ktune_unit +\n"
    "    ktune_kind<const volatile KT_T>::ktune_value; };\n"
    "template <class KT_T, decltype(sizeof 0) KT_N>\n"
    "struct ktune_element<KT_T[KT_N]> : ktune_element<KT_T> {};\n"
    "template <class KT_T> struct ktune_code {\n"
    "    static const long long ktune_value = 2 * ktune_element<KT_T>::ktune_value; };\n"
    "template <class KT_T> struct ktune_code<KT_T *> {\n"
    "    static const long long ktune_value = 2 * ktune_element<KT_T>::ktune_value + 1; };\n"
    "template <long long...> struct ktune_codes;\n"
    "template <class... KT_T> __device__\n"
    "ktune_codes<ktune_code<KT_T>::ktune_value...> *ktune_describe(void (*)(KT_T...));\n"
    "template <class> __global__ void ktune_signature() {}\n";

static void write_kind(struct strbuf *source, const char *name, struct element element)
{
    strbuf_printf(
        source,
        "template <> struct ktune_kind<const volatile %s> { enum { ktune_value = %d }; };\n", name,
        (int)element_to_code(element));
}

static void write_kinds(struct strbuf *source)
{
    strbuf_puts(source, "template <class> struct ktune_kind { enum { ktune_value = 0 }; };\n");
    write_kind(source, "bool", (struct element){.width = 1, .is_boolean = true});
    for (size_t k = 0; k < COUNT_OF(NUMBERS); k++) {
        struct element element = {.width = 1, .number = NUMBERS[k].number};
        for (size_t at = 0; at < 2 && NUMBERS[k].names[at]; at++)
            write_kind(source, NUMBERS[k].names[at], element);
        for (element.width = 2; element.width <= 4; element.width++) {
            char name[16];
            snprintf(name, sizeof name, "%s%u", NUMBERS[k].vector, element.width);
            write_kind(source, name, element);
        }
    }
    for (size_t k = 0; k < COUNT_OF(STRUCTS); k++) {
        strbuf_printf(source, "struct %s;\n", STRUCTS[k].name);
        write_kind(source, STRUCTS[k].name,
                   (struct element){.width = STRUCTS[k].width, .number = STRUCTS[k].number});
    }
}

/* CUDA 13 deprecates double4 and its like, with the warning 1444. */
void cuda_prelude_write(struct strbuf *source)
{
    strbuf_puts(source, "#if __cplusplus >= 201103L\n"
                        "#pragma nv_diagnostic push\n#pragma nv_diag_suppress 1444\n");
    write_kinds(source);
    strbuf_printf(source, "#pragma nv_diagnostic pop\nenum { ktune_unit = %d };\n%s#endif\n",
                  ELEMENT_CODE_UNIT, TEMPLATES);
}

const char *cuda_prelude_probe(struct arena *arena, const char *entry)
{
    return arena_printf(arena, "ktune_signature<decltype(ktune_describe(&%s))>", entry);
}

/* Each code is mangled as Lx123E. */
void cuda_prelude_read_signature(struct arena *arena, const char *mangled, struct kernel *kernel)
{
    struct kernel_parameter *parameters = NULL;
    size_t count = 0;
    for (const char *next = strstr(mangled, "Lx"); next; next = strstr(next + 2, "Lx")) {
        uint64_t code = strtoull(next + 2, NULL, 10);
        struct kernel_parameter parameter = {
            .kind = code % 2 ? PARAMETER_BUFFER : PARAMETER_SCALAR,
            .element = element_from_code(code / 2),
        };
        ARENA_PUSH(arena, parameters, count, parameter);
    }
    kernel->signature_known = true;
    kernel->parameters = parameters;
    kernel->parameter_count = count;
}

static const char STDINT[] =
    "#pragma once\n"
    "typedef signed char int8_t; typedef unsigned char uint8_t;\n"
    "typedef short int16_t; typedef unsigned short uint16_t;\n"
    "typedef int int32_t; typedef unsigned uint32_t;\n"
    "typedef long long int64_t; typedef unsigned long long uint64_t;\n"
    "typedef long long intptr_t; typedef unsigned long long uintptr_t;\n"
    "namespace std {\n"
    "using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;\n"
    "using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;\n"
    "}\n";

static const char FLOAT[] = "#ifndef FLT_MAX\n"
                            "#define FLT_MAX 3.40282347e+38f\n"
                            "#define FLT_MIN 1.17549435e-38f\n"
                            "#define FLT_EPSILON 1.19209290e-07f\n"
                            "#define DBL_MAX 1.7976931348623157e+308\n"
                            "#define DBL_MIN 2.2250738585072014e-308\n"
                            "#define DBL_EPSILON 2.2204460492503131e-16\n"
                            "#endif\n";

/* NVRTC has the functions of the empty ones built in. */
static const struct {
    const char *c_name, *cpp_name, *text;
} HEADERS[] = {
    {"assert.h", "cassert", ""},
    {"float.h", "cfloat", FLOAT},
    {"limits.h", "climits", "#include <cuda/std/climits>\n"},
    {"math.h", "cmath", ""},
    {"stddef.h", "cstddef", ""},
    {"stdint.h", "cstdint", STDINT},
    {"stdio.h", "cstdio", ""},
    {"stdlib.h", "cstdlib", ""},
};

nvrtcResult cuda_prelude_create_program(const struct cuda_toolkit *toolkit, const char *source,
                                        const char *name, nvrtcProgram *program)
{
    const char *names[2 * COUNT_OF(HEADERS)], *texts[COUNT_OF(names)];
    for (size_t k = 0; k < COUNT_OF(names); k++) {
        names[k] = k % 2 ? HEADERS[k / 2].cpp_name : HEADERS[k / 2].c_name;
        texts[k] = HEADERS[k / 2].text;
    }
    return toolkit->nvrtcCreateProgram(program, source, name, COUNT_OF(names), texts, names);
}
