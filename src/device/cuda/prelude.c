#include "device/cuda/prelude.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

extern const char embedded_headers_txt[];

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
static void write_prelude(struct strbuf *source)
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

static bool write_header(const char *path, const char *text, size_t length, struct error *error)
{
    char *folder = path_folder(path);
    bool ok = folder_make(folder, error) && file_write(path, text, length, error);
    free(folder);
    return ok;
}

bool cuda_prelude_write_headers(struct error *error)
{
    static const char MARK[] = "\n==== ", PRELUDE[] = CUDA_HEADERS_FOR_BOTH "/" CUDA_PRELUDE;
    if (path_is_file(PRELUDE))
        return true;
    bool ok = true;
    for (const char *at = strstr(embedded_headers_txt, MARK), *next; ok && at; at = next) {
        const char *text = strchr(at += strlen(MARK), '\n') + 1;
        next = strstr(text, MARK);
        for (size_t length; ok && at < text; at += length + 1) {
            length = strcspn(at, " \n");
            char *path = xasprintf(CUDA_HEADERS "%.*s", (int)length, at);
            ok = write_header(path, text, next ? (size_t)(next + 1 - text) : strlen(text), error);
            free(path);
        }
    }
    struct strbuf prelude = {0};
    write_prelude(&prelude);
    ok = ok && write_header(PRELUDE, prelude.data, prelude.length, error);
    strbuf_release(&prelude);
    return ok;
}
