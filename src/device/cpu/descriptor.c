#include "device/cpu/languages.h"
#include "device/host/call.h"

extern const struct sanitizer_tool cpu_sanitizer;

#define DEFINE_HOST_LANGUAGE(variable, title, ...)                                                 \
    DEFINE_LANGUAGE(variable, .name = title, .endings = WORDS(__VA_ARGS__), .is_shader = false,    \
                    .kernel_marks = "")

DEFINE_HOST_LANGUAGE(c_language, "c", ".c");
DEFINE_HOST_LANGUAGE(cpp_language, "c++", ".cpp", ".cc", ".cxx", ".hpp");
DEFINE_HOST_LANGUAGE(fortran_language, "fortran", ".f90", ".f95", ".f03", ".f08");
DEFINE_HOST_LANGUAGE(fixed_fortran_language, "fortran77", ".f", ".for");

/* Its threads run one after the other, and their number stands in place of the extents. */
static const char INSPECTOR_PRELUDE[] =
    "#include <stdbool.h>\n"
    "typedef unsigned uint;\n"
    "typedef union { uint bits; float real; } ktune_word;\n"
    "typedef union { unsigned long long bits; double real; } long_word;\n"
    "static uint thread;\n"
    "static uint min(uint a, uint b) { return a < b ? a : b; }\n"
    "#define HELPER static\n"
    "#define CAST(type, value) ((type)(value))\n"
    "#define AS_FLOAT(value) ((ktune_word){.bits = (value)}.real)\n"
    "#define AS_BITS(value) ((ktune_word){.real = (value)}.bits)\n"
    "#define AS_DOUBLE(low, high) ((long_word){(unsigned long long)(high) << 32 | (low)}.real)\n"
    "#define ATOMIC_ADD(at, value) (verdicts[at] += (value))\n"
    "#define ATOMIC_MAX(at, value) (verdicts[at] = ~min(~verdicts[at], ~(value)))\n"
    "#define THREAD thread\n"
    "#define KERNEL static\n"
    "#define GLOBAL\n"
    "static void ktune_inspect(const uint *, const uint *, uint *, uint, uint, uint, uint, uint,\n"
    "                          uint, uint, uint, uint, uint, uint, uint, uint, uint);\n"
    "#define S(k) *(uint *)at[k]\n"
    "int " CPU_INSPECTOR_SYMBOL "(void **at, const __SIZE_TYPE__ *threads) {\n"
    "    for (thread = 0; thread < *threads; thread++)\n"
    "        ktune_inspect(at[0], at[1], at[2], S(3), S(4), S(5), S(6), S(7), S(8), S(9), S(10),\n"
    "                      S(11), S(12), S(13), S(14), S(15), S(16));\n"
    "    return 0;\n"
    "}\n";

static const char LIMITS_PRELUDE[] =
    "typedef unsigned uint;\n"
    "#define HEAD void ktune_limits(void *items, uint task, uint threads, uint passes, uint span, "
    "\\\n"
    "    uint to, uint mask, float addend) { \\\n"
    "    if (!task) return; /* an empty call starts no threads */ \\\n"
    "    _Pragma(\"omp parallel for num_threads(threads) schedule(static)\") \\\n"
    "    for (uint thread = 0; thread < threads; thread++) { \\\n"
    "        VECTOR *data = items;\n"
    "#define TAIL } }\n";

DEFINE_DESCRIPTOR(
    cpu, .title = "CPU", .build_needs = "nothing more", .is_for_tests = false,
    .languages = LANGUAGES(&c_language, &cpp_language, &fortran_language, &fixed_fortran_language),
    .layout = LAYOUT_HOST,
    .features = FEATURE_HOST_MEMORY | FEATURE_UNIFIED_MEMORY | FEATURE_TEMPLATES | FEATURE_DOUBLE,
    .has_local_parameters = false, .option_variables = WORDS("CC", "CXX", "FC"),
    .folder_variables = WORDS("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"),
    .empty_kernel = "void empty(void) {}\n", .inspector_prelude = INSPECTOR_PRELUDE,
    .local_filler = NULL, .limits_source = WORDS(LIMITS_PRELUDE, embedded_limits_kernel),
    .sanitizer = &cpu_sanitizer, .calls = CALLS_ONLY, .needed_arch = NULL,
    .compilers_start_in_turn = false, .binary_reach = BINARY_FOR_DEVICE, .find_driver_code = NULL);
