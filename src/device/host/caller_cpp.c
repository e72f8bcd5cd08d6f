/*
 * A template can only deduce from an argument's own type, while a struct or a reinterpreted buffer
 * has no type that ktune can name. So the call is tried in several ways, each with more stand-ins
 * (see caller.prelude) than the last, and the first that compiles is made.
 */
#include <limits.h>

#include "device/host/caller.h"

extern const char embedded_caller_prelude[];

const char *const CALLER_TYPE_NAMES[CALL_BOOLEAN][2] = {
    [NUMBER_INT8] = {"signed char", "char"},
    [NUMBER_INT16] = {"short"},
    [NUMBER_INT32] = {"int"},
    [NUMBER_INT64] = {"long", "long long"},
    [NUMBER_UINT8] = {"unsigned char"},
    [NUMBER_UINT16] = {"unsigned short"},
    [NUMBER_UINT32] = {"unsigned"},
    [NUMBER_UINT64] = {"unsigned long", "unsigned long long"},
    [NUMBER_FLOAT] = {"float"},
    [NUMBER_DOUBLE] = {"double"},
};

const char CALLER_PRAGMAS[] = "\n#line 1 \"ktune's call\"\n"
                              "#pragma GCC diagnostic error \"-Wconversion\"\n"
                              "#pragma GCC diagnostic error \"-Wfloat-conversion\"\n"
                              "#pragma GCC diagnostic ignored \"-Wsign-conversion\"\n"
                              "#pragma GCC diagnostic ignored \"-Wmissing-declarations\"\n"
                              "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
                              "#pragma GCC diagnostic ignored \"-Wunused-result\"\n"
                              "#pragma GCC diagnostic ignored \"-Wunused-value\"\n";

/* A vector's name is the stem and its width. */
static const struct {
    const char *name, *stem;
    unsigned widest;
} CUDA_TYPES[NUMBER_COUNT] = {
    [NUMBER_INT8] = {NULL, "char", 4},
    [NUMBER_INT16] = {NULL, "short", 4},
    [NUMBER_INT32] = {NULL, "int", 4},
    [NUMBER_INT64] = {NULL, "longlong", 3},
    [NUMBER_UINT8] = {NULL, "uchar", 4},
    [NUMBER_UINT16] = {NULL, "ushort", 4},
    [NUMBER_UINT32] = {NULL, "uint", 4},
    [NUMBER_UINT64] = {NULL, "ulonglong", 3},
    [NUMBER_FP8_E4M3] = {"__nv_fp8_e4m3", NULL, 1},
    [NUMBER_FP8_E5M2] = {"__nv_fp8_e5m2", NULL, 1},
    [NUMBER_HALF] = {"__half", "__half", 2},
    [NUMBER_BFLOAT16] = {"__nv_bfloat16", "__nv_bfloat16", 2},
    [NUMBER_FLOAT] = {NULL, "float", 4},
    [NUMBER_DOUBLE] = {NULL, "double", 3},
};

/* Which arguments get stand-ins, beside those whose type has no name. */
enum way { FOR_NONE, FOR_REINTERPRETED, FOR_BUFFERS, FOR_ALL, WAY_COUNT };

static void declare_number(struct strbuf *out, const char *name, int code)
{
    if (name)
        strbuf_printf(out, "ktune_constant<%u> ktune_number(const volatile %s *, ktune_rank<3>);\n",
                      CALL_FITS(code), name);
}

static void write_prelude(struct strbuf *out, bool is_cuda)
{
    strbuf_printf(out, "%s#pragma GCC diagnostic ignored \"-Wold-style-cast\"\n%s", CALLER_PRAGMAS,
                  embedded_caller_prelude);
    declare_number(out, "bool", CALL_BOOLEAN);
    if (is_cuda)
        strbuf_puts(out, "struct __half2;\nstruct __nv_bfloat162;\n");
    for (int number = 0; number < NUMBER_COUNT; number++) {
        declare_number(out, CALLER_TYPE_NAMES[number][0], number);
        declare_number(out, CALLER_TYPE_NAMES[number][1], number);
        if (is_cuda && CUDA_TYPES[number].name) {
            strbuf_printf(out, "struct %s;\n", CUDA_TYPES[number].name);
            declare_number(out, CUDA_TYPES[number].name, number);
        }
    }
}

/* NULL if the language has none for it. */
static const char *type_name(struct arena *arena, const struct call_type *type, bool is_cuda)
{
    if (type->is_struct || (type->width > 1 && (!is_cuda || type->is_boolean)))
        return NULL;
    if (type->width > 1)
        return type->width <= CUDA_TYPES[type->number].widest
                   ? arena_printf(arena, "%s%u", CUDA_TYPES[type->number].stem, type->width)
                   : NULL;
    if (type->is_boolean)
        return "bool";
    return is_cuda && CUDA_TYPES[type->number].name ? CUDA_TYPES[type->number].name
                                                    : CALLER_TYPE_NAMES[type->number][0];
}

/* Each follows a comma. */
static const char *list_arguments(struct arena *arena, const struct call *call, enum way way,
                                  bool is_cuda)
{
    struct strbuf out = {0};
    for (size_t k = 0; k < call->argument_count; k++) {
        const struct call_type *type = &call->arguments[k].type;
        const char *name = type_name(arena, type, is_cuda);
        bool is_reinterpreted = type->rank && type->is_reinterpreted;
        if (name && way < (is_reinterpreted ? FOR_REINTERPRETED
                           : type->rank     ? FOR_BUFFERS
                                            : FOR_ALL))
            strbuf_printf(&out, ", %s(%s *)ktune_at[%zu]", type->rank ? "" : "*", name, k);
        else if (is_reinterpreted)
            strbuf_printf(&out, ", ktune_reinterpreted{ktune_at[%zu]}", k);
        else
            strbuf_printf(&out, ", ktune_%s<%zu, %u, %u>{ktune_at[%zu]}",
                          type->rank ? "buffer" : "scalar", type->size,
                          type->is_struct ? 0 : number_info(type->number)->size, type->fits, k);
    }
    return arena_take_text(arena, &out);
}

/* It can only look at a function that is no template, and has no overloads. */
static void refuse_bools(struct strbuf *out, const struct call *call, size_t index)
{
    unsigned long not_integers = 0;
    for (size_t k = 0; k < call->argument_count && k < CHAR_BIT * sizeof not_integers; k++) {
        const struct call_type *type = &call->arguments[k].type;
        not_integers |= (unsigned long)(type->rank || number_is_real(type->number)) << k;
    }
    strbuf_printf(out,
                  "#line 1\ntemplate <class ktune_P> auto ktune_bools_%zu(ktune_P ktune_p, int) "
                  "-> decltype(ktune_find_bools(%s, ktune_p));\n"
                  "ktune_constant<0> ktune_bools_%zu(int, long);\n"
                  "static_assert((decltype(ktune_bools_%zu(0, 0))::ktune_value & %luUL) == 0, "
                  "\"a buffer or a real is given for a bool\");\n",
                  index, call->function, index, index, not_integers);
}

/* A way is only looked at once those before it have failed: a stand-in could break a template. */
static void write_call(struct strbuf *out, const struct call *call, size_t index, bool is_cuda)
{
    static const char TEMPLATE[] = "template <class ktune_P, class... ktune_A> static";
    struct arena arena = {0};
    const char *made = arena_printf(&arena, "%s(ktune_a...)", call->function);
    /* This one is for the compiler to say what is wrong, in terms of the arguments' own types. */
    strbuf_printf(out,
                  "%s int ktune_try_%zu_%d(int, ktune_P, ktune_A &&...ktune_a) {\n"
                  "#line 1 \"ktune's call\"\n    %s;\n"
                  "    static_assert(sizeof(ktune_P) == 0, \"the arguments do not fit\");\n"
                  "    return 0;\n}\n",
                  TEMPLATE, index, WAY_COUNT, made);
    for (int way = WAY_COUNT - 1; way >= 0; way--)
        strbuf_printf(out,
                      "%s auto ktune_try_%zu_%d(int, ktune_P, ktune_A &&...ktune_a)\n"
                      "    -> decltype((void)%s, 0) {\n"
                      "    ktune_status ktune_s = {0};\n"
                      "#line 1 \"ktune's call\"\n    (void)(%s, ktune_s);\n"
                      "    return ktune_s.ktune_value;\n}\n"
                      "%s int ktune_try_%zu_%d(long, ktune_P ktune_at, ktune_A &&...) {\n"
                      "    return ktune_try_%zu_%d(0, ktune_at%s);\n}\n",
                      TEMPLATE, index, way, made, made, TEMPLATE, index, way, index, way + 1,
                      list_arguments(&arena, call, (enum way)((way + 1) % WAY_COUNT), is_cuda));
    strbuf_printf(out,
                  "extern \"C\" __attribute__((visibility(\"default\")))\n"
                  "int %s(void **ktune_at, const void *) {\n"
                  "    return ktune_try_%zu_0(0, ktune_at%s);\n}\n",
                  call_symbol(call).text, index, list_arguments(&arena, call, FOR_NONE, is_cuda));
    arena_release(&arena);
}

void caller_write_cpp(struct strbuf *out, const struct program *program, bool is_cuda)
{
    write_prelude(out, is_cuda);
    for (size_t k = 0; k < program->call_count; k++) {
        write_call(out, &program->calls[k], k, is_cuda);
        refuse_bools(out, &program->calls[k], k);
    }
}
