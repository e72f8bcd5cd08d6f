#include "device/descriptor.h"
#include "device/cuda/arch.h"

extern const struct sanitizer_tool cuda_sanitizer;

DEFINE_LANGUAGE(cuda_language, .name = "cuda", .endings = WORDS(".cu", ".cuh", ".hip"),
                .is_shader = false, .kernel_marks = "__global__");

static const char INSPECTOR_PRELUDE[] =
    "typedef unsigned int uint;\n"
    "#define HELPER static __device__\n"
    "#define CAST(type, value) ((type)(value))\n"
    "#define AS_FLOAT(bits) __uint_as_float(bits)\n"
    "#define AS_BITS(value) __float_as_uint(value)\n"
    "#define AS_DOUBLE(low, high) __hiloint2double((int)(high), (int)(low))\n"
    "#define ATOMIC_ADD(at, value) atomicAdd(&verdicts[at], value)\n"
    "#define ATOMIC_MAX(at, value) atomicMax(&verdicts[at], value)\n"
    "#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "#define KERNEL extern \"C\" __global__\n"
    "#define GLOBAL\n";

static const char LOCAL_FILLER[] =
    "extern __shared__ unsigned words[];\n"
    "extern \"C\" __global__ void ktune_fill_local(unsigned *unused, unsigned word) {\n"
    "    for (unsigned k = threadIdx.x; k < WORDS; k += blockDim.x)\n"
    "        ((volatile unsigned *)words)[k] = word;\n"
    "}\n";

static const char LIMITS_PRELUDE[] =
    "typedef unsigned int uint;\n"
    "#define HEAD extern \"C\" __global__ void ktune_limits(float4 *data, uint task, uint threads, "
    "\\\n"
    "    uint passes, uint span, uint to, uint mask, float addend) { \\\n"
    "    uint thread = blockIdx.x * BLOCK + threadIdx.x;\n"
    "#define TAIL }\n";

DEFINE_DESCRIPTOR(
    cuda, .title = "CUDA",
    .build_needs = "the headers of CUDA 11.8 or later (set CUDA_HOME to the toolkit)",
    .is_for_tests = false, .languages = LANGUAGES(&cuda_language), .layout = LAYOUT_CUDA,
    .features = FEATURE_LOCAL_ARGUMENTS | FEATURE_DYNAMIC_SHARED | FEATURE_SYMBOLS | FEATURE_ARCH |
                FEATURE_TEMPLATES | FEATURE_DOUBLE | FEATURE_COUNTERS,
    .has_local_parameters = false,
    .option_variables = WORDS("NVCC", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"),
    .folder_variables = NO_WORDS, .empty_kernel = "extern \"C\" __global__ void empty() {}\n",
    .inspector_prelude = INSPECTOR_PRELUDE, .local_filler = LOCAL_FILLER,
    .limits_source = WORDS(LIMITS_PRELUDE, embedded_limits_kernel), .sanitizer = &cuda_sanitizer,
    .calls = CALLS_TOO, .needed_arch = cuda_needed_arch, .compilers_start_in_turn = false,
    .binary_reach = BINARY_FOR_ARCH, .find_driver_code = NULL);
