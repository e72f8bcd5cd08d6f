#include "device/descriptor.h"

extern const struct sanitizer_tool opencl_sanitizer;

DEFINE_LANGUAGE(opencl_language, .name = "opencl", .endings = WORDS(".cl", ".opencl"),
                .is_shader = false, .kernel_marks = "__kernel kernel");

static const char INSPECTOR_PRELUDE[] =
    "#if WITH_DOUBLE\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#endif\n"
    "#define HELPER\n"
    "#define CAST(type, value) ((type)(value))\n"
    "#define AS_FLOAT(bits) as_float(bits)\n"
    "#define AS_BITS(value) as_uint(value)\n"
    "#define AS_DOUBLE(low, high) as_double((uint2)(low, high))\n"
    "#define ATOMIC_ADD(at, value) atomic_add(&verdicts[at], value)\n"
    "#define ATOMIC_MAX(at, value) atomic_max(&verdicts[at], value)\n"
    "#define THREAD ((uint)get_global_id(0))\n"
    "#define KERNEL __kernel\n"
    "#define GLOBAL __global\n";

static const char LOCAL_FILLER[] =
    "__kernel void ktune_fill_local(__global uint *counts, uint word) {\n"
    "    volatile __local uint words[WORDS];\n"
    "#ifdef ON_CPU\n"
    "    if (get_local_id(0) == 0)\n"
    "        atomic_max(&counts[1], atomic_inc(&counts[0]) + 1);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "#endif\n"
    "    for (uint k = get_local_id(0); k < WORDS; k += get_local_size(0))\n"
    "        words[k] = word;\n"
    "#ifdef ON_CPU\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (get_local_id(0) == 0)\n"
    "        atomic_dec(&counts[0]);\n"
    "#endif\n"
    "}\n";

static const char LIMITS_PRELUDE[] =
    "#if WITH_DOUBLE\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#endif\n"
    "#define HEAD __kernel void ktune_limits(__global float4 *items, uint task, uint threads, \\\n"
    "    uint passes, uint span, uint to, uint mask, float addend) { \\\n"
    "    __global VECTOR *data = (__global VECTOR *)items; \\\n"
    "    uint thread = (uint)get_global_id(0);\n"
    "#define TAIL }\n";

DEFINE_DESCRIPTOR(
    opencl, .title = "OpenCL", .build_needs = "the OpenCL headers (opencl-headers)",
    .is_for_tests = false, .languages = LANGUAGES(&opencl_language), .layout = LAYOUT_PADDED,
    .features = FEATURE_HOST_MEMORY | FEATURE_LOCAL_ARGUMENTS, .has_local_parameters = true,
    .option_variables = WORDS("POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                              "AMD_OCL_BUILD_OPTIONS_APPEND", "OCLGRIND_BUILD_OPTIONS"),
    /* Drivers that run Clang search these. */
    .folder_variables = WORDS("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"),
    .empty_kernel = "__kernel void empty(__global int *unused) {}\n",
    .inspector_prelude = INSPECTOR_PRELUDE, .local_filler = LOCAL_FILLER,
    .limits_source = WORDS(LIMITS_PRELUDE, embedded_limits_kernel), .sanitizer = &opencl_sanitizer,
    .calls = CALLS_NONE, .needed_arch = NULL, .compilers_start_in_turn = false,
    .binary_reach = BINARY_FOR_DEVICE, .find_driver_code = NULL);
