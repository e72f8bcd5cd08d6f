"""What `ktune init` learns from compilers, and that the spec it prints runs as it is."""

import shutil

from support import ROOT, Case, needs


class InitCase(Case):
    def seed(self, name):
        shutil.copy(ROOT / "tests/fuzz/init/seeds" / name, self.dir)
        return name

    def assert_drafts(self, words, *parts):
        """Each part is in the spec or, with a ! first, is not."""
        text = self.ktune("init", *words).stdout
        for part in parts:
            (self.assertNotIn if part[0] == "!" else self.assertIn)(part.lstrip("!"), text)
        self.write("new.yaml", text)

    def assert_tunes(self, *sizes, evaluations=2):
        self.write("new.yaml", (self.dir / "new.yaml").read_text() + "timing: {samples: 3}\n")
        sets = [word for size in sizes for word in ("--set", size)]
        self.ktune("new.yaml", "--evaluations", evaluations, "--searcher", "exhaustive", *sets)
        self.assertEqual(self.statuses(), ["ok"] * evaluations)


@needs("opencl")
class OpenCL(InitCase):
    def test_undefined_macros_become_parameters(self):
        self.assert_drafts(["saxpy.cl"], "ITEMS: [1, 2, 4, 8]", "block: BLOCK", "n / ITEMS")
        self.assert_tunes("n=5000")

    def test_a_matrix_kernel_with_a_required_block_and_an_undefined_type_tunes(self):
        parts = "block: [TS, TS]", "REAL: [float]", "B: {type: REAL, size: K * N", "int32x8"
        self.assert_drafts([self.seed("gemm.cl")], *parts)
        self.assert_tunes("M=32", "N=32", "K=32", evaluations=1)

    def test_raw_strings_are_joined_and_types_are_the_compilers(self):
        common = """
            R"(
            #if defined(CL_VERSION_1_0) && CLK_LOCAL_MEM_FENCE
            typedef short real;
            #else
            typedef double real;
            #endif
            typedef struct { real a; uint b[2]; } pair;
            )"
            """
        kernels = """
            R"(
            kernel void first(global int *y) {}
            kernel void second(global real *y, global pair *p, read_only image2d_t in, sampler_t s,
                               int w) {
                int i = get_global_id(0);
                if (i < w) y[i] = p[i].a + read_imagef(in, s, (int2)(i, 0)).x;
            }
            )"
            """
        files = self.write("common.opencl", common), self.write("two.opencl", kernels)
        self.assert_drafts(
            [*files, "--kernel", "second"],
            "y: {type: int16, size: w}",
            '{struct: {a: int16, b: "uint[2]"}}',
            "image: [w, 1]",
            "s: {sampler:",
            "!CLK_LOCAL_MEM_FENCE",
            "!y: {type: int,",
        )
        self.assert_tunes("w=512", evaluations=1)


@needs("vulkan")
class Vulkan(InitCase):
    def shader(self, text):
        return [self.write("new.comp", "#version 450\n" + text.lstrip(" "))]

    def test_a_shader_tunes(self):
        self.assert_drafts(["saxpy.comp"], "block: BLOCK")
        self.assert_tunes("n=5000")

    def test_bindings_come_in_order_and_then_push_constants(self):
        parts = "specialization: {", "cells: {type: {struct: {colour: float4}}", "[BLOCK_X, 4]"
        self.assert_drafts([self.seed("blur.comp")], *parts)
        self.assert_tunes("width=50", "height=30")

    def test_a_uniform_block_holds_the_sizes(self):
        self.assert_drafts([self.seed("uniform.comp")], "fill: [width, height, 1]", "[16, 16]")
        self.assert_tunes("width=50", "height=30", evaluations=1)

    def test_a_named_constant_may_give_the_block(self):
        source = """
            layout(constant_id = 0) const uint WIDTH = 8;
            layout(constant_id = 1) const uint ITEMS = 1;
            layout(local_size_x_id = 0) in;
            layout(binding = 0) writeonly buffer Y { int y[]; };
            void main() {
                for (uint k = 0; k < ITEMS; k++) y[gl_GlobalInvocationID.x * ITEMS + k] = 7;
            }
            """
        self.assert_drafts(self.shader(source), "block: WIDTH", "threads: n / ITEMS")
        self.assert_tunes("n=4096", evaluations=3)

    def test_images_tune(self):
        source = """
            layout(local_size_x = 8, local_size_y = 8) in;
            layout(binding = 0) uniform sampler2D picture;
            layout(binding = 1, rgba8) writeonly uniform image2D copy;
            void main() {
                ivec2 at = ivec2(gl_GlobalInvocationID.xy);
                imageStore(copy, at, texelFetch(picture, at, 0));
            }
            """
        self.assert_drafts(self.shader(source), "uint8x4, image: [nx, ny], normalized: true")
        self.assert_tunes("nx=32", "ny=16", evaluations=1)

    def test_values_are_those_that_the_source_compares_with(self):
        source = """
            #define FAST 7
            #ifndef PAD
            #error PAD is needed
            #endif
            layout(local_size_x = 32) in;
            layout(binding = 0) buffer Y { float y[]; };
            void main() {
                float v = PAD;
            #if MODE == 2
                v += 1;
            #elif MODE == FAST
                v += ONLY_IF_FAST;
            #else
            #error no such mode
            #endif
            #if SHAPE == 3 || SHAPE == 5
            #elif CACHED && VULKAN >= 100
            #else
            #endif
            #ifdef DEBUG
            #endif
                y[gl_GlobalInvocationID.x] = v;
            }
            """
        parts = "MODE: [2, 7]", "SHAPE: [0, 3, 5]", "CACHED: [0, 1]", "PAD: [", "ONLY_IF_FAST: ["
        self.assert_drafts(self.shader(source), *parts, "!DEBUG", "!VULKAN")

    def test_many_conditionals_take_several_questions(self):
        tests = "".join(f"#if {k} == 700\n#define REAL int\n#endif\n" for k in range(1000))
        source = "layout(binding = 0) buffer Y { REAL y[]; };\nvoid main() { y[0] = 1; }"
        self.assert_drafts(self.shader(tests + source), "y: {type: int, size: 1}")

    def test_headers_come_from_the_folders_that_are_named(self):
        self.write("lib/my/tile.h", "#ifndef TILE\n#define TILE 6\n#endif\n")
        words = self.shader('#include "my/tile.h"\nvoid main() { int k = TILE; }')
        self.assertIn("my/tile.h", self.ktune("init", *words, code=2).stderr)
        (self.dir / "specs").mkdir()
        self.ktune("init", *words, "-I", "lib/", "-o", "specs/f.yaml")
        self.assertIn("TILE: {values: [3, 6, 12]", (self.dir / "specs/f.yaml").read_text())
        self.ktune("compile", "specs/f.yaml")

    def test_a_source_that_does_not_compile_is_refused(self):
        done = self.ktune("init", *self.shader("void main() { missing(1); }"), code=2)
        self.assertRegex(done.stderr, r"(?s)does not compile.*new.comp:2.*missing")
        self.assertEqual(done.stdout, "")

    def test_the_source_is_named_from_the_folder_of_the_spec(self):
        self.write(
            "a: b/it's.comp", "#version 450\nlayout(local_size_x_id = 0) in;\nvoid main() {}"
        )
        (self.dir / "specs").mkdir()
        self.ktune("init", "a: b/it's.comp", "-o", "specs/f.yaml")
        self.assertEqual(self.json("space", "specs/f.yaml")["valid"], 5)


class CUDA(InitCase):
    """These need NVRTC, and no GPU."""

    def setUp(self):
        super().setUp()
        if not shutil.which("nvcc"):
            self.skipTest("the CUDA toolkit is not installed")

    def test_one_kernel_is_picked(self):
        parts = 'entry: "reduce<float, BLOCK, EXACT>"', "EXACT: {values: [0, 1], default: 1"
        self.assert_drafts([self.seed("reduce.cu")], *parts, "another: move.", "!USE_COUNT")
        self.ktune("compile", "new.yaml")
        parts = 'id: "int[2]"', "USE_COUNT: [0, 1]", "threads: [width, height]", "!FLT_MAX"
        self.assert_drafts(["reduce.cu", "--kernel", "move"], *parts, "!UNROLL")
        self.ktune("compile", "new.yaml")

    def test_host_code_gives_no_parameters(self):
        source = """
            #include <stdlib.h>
            #if __CUDA_ARCH__ >= 300 && CUDART_VERSION >= 9000
            #endif
            __global__ void f(float *a) { a[threadIdx.x] = STEP; }
            int main() { f<<<1, 1>>>(0); return rand() > RAND_MAX / 2 ? EXIT_FAILURE : 0; }
            """
        parts = "STEP: [", "!RAND_MAX", "!EXIT_FAILURE", "!CUDA"
        self.assert_drafts([self.write("f.cuh", source)], *parts)

    def test_a_template_whose_values_cannot_be_guessed_says_so(self):
        source = 'template <int N> __global__ void f(double *a) { static_assert(N == 77, "odd"); }'
        parts = "does not compile with the values below", "odd", "a: {type: double"
        self.assert_drafts([self.write("f.cu", source)], *parts)

    @needs("cuda")
    def test_the_spec_tunes(self):
        self.assert_drafts([self.seed("reduce.cu"), "--kernel", "move"])
        self.assert_tunes("width=50", "height=30")


class Refusals(Case):
    def test_an_existing_spec_is_kept(self):
        before = (self.dir / "saxpy.yaml").read_text()
        self.assertIn("exists", self.ktune("init", "saxpy.cl", "-o", "saxpy.yaml", code=2).stderr)
        self.assertEqual((self.dir / "saxpy.yaml").read_text(), before)

    def test_a_kernel_in_place_of_a_spec_leads_to_init(self):
        for words in ["saxpy.cl"], ["space", "saxpy.cu"], ["check", "saxpy.yaml", "saxpy.comp"]:
            self.assertIn(f"ktune init {words[-1]} ", self.ktune(*words, code=2).stderr)

    def test_a_file_without_a_kernel_is_refused(self):
        self.write("empty.cl", "int helper(void) { return 1; }")
        causes = {"empty.cl": "no __kernel", "saxpy.h": ".cu", "lost.cu": "lost", "f.c": ".comp"}
        for name, cause in causes.items():
            done = self.ktune("init", name, code=2)
            self.assertIn(cause, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_an_unknown_kernel_is_refused_with_the_names_that_there_are(self):
        done = self.ktune("init", "saxpy.cl", "--kernel", "axpy", code=2)
        self.assertIn("no kernel named axpy; it has saxpy", done.stderr)

    def test_a_missing_compiler_is_named(self):
        self.env |= {"OCL_ICD_VENDORS": str(self.scratch), "OCL_ICD_FILENAMES": ""}
        self.assertIn("needs a compiler for OpenCL", self.ktune("init", "saxpy.cl", code=3).stderr)
