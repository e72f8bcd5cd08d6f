#include "device/descriptor.h"

extern const struct sanitizer_tool vulkan_sanitizer;

DEFINE_LANGUAGE(glsl_language, .name = "glsl", .endings = WORDS(".comp", ".glsl"),
                .is_shader = true, .kernel_marks = "");

static const char INSPECTOR_PRELUDE[] =
    "#version 450\n"
    "#define HELPER\n"
    "#define CAST(type, value) type(value)\n"
    "#define AS_FLOAT(bits) uintBitsToFloat(bits)\n"
    "#define AS_BITS(value) floatBitsToUint(value)\n"
    "#define AS_DOUBLE(low, high) packDouble2x32(uvec2(low, high))\n"
    "#define ATOMIC_ADD(at, value) atomicAdd(verdicts[at], value)\n"
    "#define ATOMIC_MAX(at, value) atomicMax(verdicts[at], value)\n"
    "#define THREAD gl_GlobalInvocationID.x\n"
    "layout(local_size_x = 128) in;\n"
    "layout(binding = 0) readonly buffer Got { uint got[]; };\n"
    "layout(binding = 1) readonly buffer Want { uint want[]; };\n"
    "layout(binding = 2) buffer Verdicts { uint verdicts[]; };\n"
    "layout(push_constant) uniform Scalars {\n"
    "    uint task, count, spread, pace, share, verdict, offset, stride, size, mantissa_bits;\n"
    "    uint largest_finite, pattern, norm, sums;\n"
    "};\n";

static const char LOCAL_FILLER[] =
    "#version 450\n"
    "layout(local_size_x = 64) in;\n"
    "layout(binding = 0) buffer Counts { uint counts[]; };\n"
    "layout(push_constant) uniform Scalars { uint word; };\n"
    "shared uint words[WORDS];\n"
    "void main() {\n"
    "#ifdef ON_CPU\n"
    "    if (gl_LocalInvocationID.x == 0u)\n"
    "        atomicMax(counts[1], atomicAdd(counts[0], 1u) + 1u);\n"
    "#endif\n"
    "    for (uint k = gl_LocalInvocationID.x; k < WORDS; k += 64u)\n"
    "        words[k] = word;\n"
    "    barrier();\n"
    "    // Never true, but a compiler may drop stores that nothing reads.\n"
    "    if (words[(word + gl_LocalInvocationID.x) % uint(WORDS)] != word)\n"
    "        counts[0] = word;\n"
    "#ifdef ON_CPU\n"
    "    if (gl_LocalInvocationID.x == 0u)\n"
    "        atomicAdd(counts[0], uint(-1));\n"
    "#endif\n"
    "}\n";

static const char LIMITS_PRELUDE[] =
    "#version 450\n"
    "#define float4 vec4\n"
    "layout(local_size_x = BLOCK) in;\n"
    "layout(binding = 0) buffer Data { vec4 data[]; };\n"
    "layout(push_constant) uniform Scalars {\n"
    "    uint task, threads, passes, span, to, mask;\n"
    "    float addend;\n"
    "};\n"
    "#define HEAD void main() { uint thread = gl_GlobalInvocationID.x;\n"
    "#define TAIL }\n";

/* The code is as compiler.c lays it out: a count of words, the plain form, and any optimised one.
 */
static void find_driver_code(const void **code, size_t *size)
{
    const uint32_t *words = *code;
    size_t count = *size / sizeof *words;
    size_t start = !count ? 0 : (size_t)words[0] + 1 < count ? (size_t)words[0] + 1 : 1;
    *code = words + start;
    *size = (count - start) * sizeof *words;
}

DEFINE_DESCRIPTOR(vulkan, .title = "Vulkan",
                  .build_needs = "libvulkan-dev, spirv-headers and glslang-dev 12 or later",
                  .is_for_tests = false, .languages = LANGUAGES(&glsl_language),
                  .layout = LAYOUT_GLSL,
                  .features = FEATURE_SPECIALIZATION | FEATURE_HOST_MEMORY | FEATURE_IMAGES,
                  .has_local_parameters = false, .option_variables = NO_WORDS,
                  .folder_variables = NO_WORDS,
                  .empty_kernel = "#version 450\nlayout(local_size_x = 1) in;\nvoid main() {}\n",
                  .inspector_prelude = INSPECTOR_PRELUDE, .local_filler = LOCAL_FILLER,
                  .limits_source = WORDS(LIMITS_PRELUDE, embedded_limits_kernel),
                  .sanitizer = &vulkan_sanitizer, .calls = CALLS_NONE, .needed_arch = NULL,
                  .compilers_start_in_turn = true, .binary_reach = BINARY_FOR_ANY,
                  .find_driver_code = find_driver_code);
