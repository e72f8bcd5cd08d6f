#include "device/cuda/prelude.h"

#include <stdlib.h>
#include <string.h>

/* A parameter's code is its size times KIND_COUNT, plus its kind: one of these, or a number's. */
enum { KIND_POINTER = NUMBER_COUNT, KIND_OTHER, KIND_COUNT };

/* The types of scalar parameters that hold each kind of number. NULL ends each list. */
static const char *const SPELLINGS[NUMBER_COUNT][5] = {
    [NUMBER_INT8] = {"char", "signed char"},
    [NUMBER_UINT8] = {"bool", "unsigned char"},
    [NUMBER_INT16] = {"short"},
    [NUMBER_UINT16] = {"unsigned short"},
    [NUMBER_INT32] = {"int", "int2", "int3", "int4"},
    [NUMBER_UINT32] = {"unsigned", "uint2", "uint3", "uint4"},
    [NUMBER_INT64] = {"long", "long long"},
    [NUMBER_UINT64] = {"unsigned long", "unsigned long long"},
    [NUMBER_HALF] = {"struct __half"},
    [NUMBER_BFLOAT16] = {"struct __nv_bfloat16"},
    [NUMBER_FLOAT] = {"float", "float2", "float3", "float4"},
    [NUMBER_DOUBLE] = {"double", "double2"},
};

void cuda_prelude_write(struct strbuf *source)
{
    strbuf_printf(source,
                  "#if __cplusplus >= 201103L\n"
                  "struct __half; struct __nv_bfloat16;\n"
                  "template <class KT_T> struct ktune_kind { enum { ktune_value = %d }; };\n"
                  "template <class KT_T> struct ktune_kind<KT_T *> { enum { ktune_value = %d }; "
                  "};\n",
                  KIND_OTHER, KIND_POINTER);
    for (int number = 0; number < NUMBER_COUNT; number++)
        for (const char *const *type = SPELLINGS[number]; *type; type++)
            strbuf_printf(source,
                          "template <> struct ktune_kind<%s> { enum { ktune_value = %d }; };\n",
                          *type, number);
    strbuf_printf(source,
                  "template <int...> struct ktune_codes;\n"
                  "template <class... KT_T> __device__\n"
                  "ktune_codes<int(sizeof(KT_T)) * %d + ktune_kind<KT_T>::ktune_value...> *\n"
                  "ktune_describe(void (*)(KT_T...));\n"
                  "template <class> __global__ void ktune_signature() {}\n"
                  "#endif\n",
                  KIND_COUNT);
}

const char *cuda_prelude_probe(struct arena *arena, const char *entry)
{
    return arena_printf(arena, "ktune_signature<decltype(ktune_describe(&%s))>", entry);
}

/* Each code is mangled as Li123E. */
void cuda_prelude_read_signature(struct arena *arena, const char *mangled, struct kernel *kernel)
{
    struct kernel_parameter *parameters = NULL;
    size_t count = 0;
    for (const char *next = strstr(mangled, "Li"); next; next = strstr(next + 2, "Li")) {
        size_t code = strtoul(next + 2, NULL, 10), kind = code % KIND_COUNT;
        struct kernel_parameter parameter = {
            .kind = kind == KIND_POINTER ? PARAMETER_BUFFER : PARAMETER_SCALAR,
            .size = code / KIND_COUNT,
            .number_known = kind < NUMBER_COUNT,
            .number = kind < NUMBER_COUNT ? (enum number)kind : NUMBER_INT8,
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
