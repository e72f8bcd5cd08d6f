"""What `ktune init` prints runs as it is."""

import shutil

from support import ROOT, Case, needs


class Init(Case):
    def seed(self, name):
        shutil.copy(ROOT / "tests/fuzz/init/seeds" / name, self.dir)
        return name

    def assert_tunes(self, source, *sizes, evaluations=2):
        self.ktune("init", source, "-o", "new.yaml")
        sets = [word for size in sizes for word in ("--set", size)]
        self.ktune("new.yaml", "--evaluations", evaluations, "--searcher", "exhaustive", *sets)
        self.assertEqual(self.statuses(), ["ok"] * evaluations)

    @needs("opencl")
    def test_an_opencl_kernel_tunes(self):
        self.assert_tunes("saxpy.cl", "n=5000")

    @needs("opencl")
    def test_a_matrix_kernel_with_a_required_block_tunes(self):
        self.assert_tunes(self.seed("gemm.cl"), "M=32", "N=32", "K=32", evaluations=1)

    @needs("vulkan")
    def test_a_shader_tunes(self):
        self.assert_tunes("saxpy.comp", "n=5000")

    @needs("vulkan")
    def test_a_shader_with_specialization_constants_tunes(self):
        self.assert_tunes(self.seed("blur.comp"), "width=50", "height=30")

    @needs("vulkan")
    def test_a_shader_with_a_uniform_block_and_an_unwritten_border_tunes(self):
        source = """
            #version 450
            layout(local_size_x = BLOCK) in;
            layout(binding = 0) buffer A { float smoothed[]; };
            layout(binding = 1) readonly buffer B { float raw[]; };
            layout(binding = 2) uniform P { int n; float unused; };
            void main() {
                int i = int(gl_GlobalInvocationID.x);
                if (i > 0 && i < n - 1) smoothed[i] = raw[i - 1] + raw[i + 1];
            }
            """
        self.assert_tunes(self.write("smooth.comp", source), "n=1000")

    def test_cuda_kernels_give_a_sound_spec(self):
        self.write("new.yaml", self.ktune("init", self.seed("reduce.cu")).stdout)
        counts = self.json("space", "new.yaml")["value_counts"]
        self.assertEqual(
            set(counts), {"UNROLL", "USE_COUNT", "BLOCK", "EXACT", "BLOCK_X", "BLOCK_Y"}
        )

    def test_the_source_is_named_from_the_folder_of_the_spec(self):
        self.write("a: b/it's.cu", "__global__ void f(float *x) {}")
        (self.dir / "specs").mkdir()
        self.ktune("init", "a: b/it's.cu", "-o", "specs/f.yaml")
        self.assertEqual(self.json("space", "specs/f.yaml")["valid"], 5)

    def test_an_existing_spec_is_kept(self):
        before = (self.dir / "saxpy.yaml").read_text()
        self.assertIn("exists", self.ktune("init", "saxpy.cl", "-o", "saxpy.yaml", code=2).stderr)
        self.assertEqual((self.dir / "saxpy.yaml").read_text(), before)

    def test_a_kernel_in_place_of_a_spec_leads_to_init(self):
        for words in ["saxpy.cl"], ["space", "saxpy.cu"], ["check", "saxpy.yaml", "saxpy.comp"]:
            self.assertIn(f"ktune init {words[-1]} ", self.ktune(*words, code=2).stderr)

    def test_a_file_without_a_kernel_is_refused(self):
        self.write("empty.cl", "int helper(void) { return 1; }")
        for name, cause in ("empty.cl", "no __kernel"), ("saxpy.h", ".cu"), ("lost.cu", "lost.cu"):
            done = self.ktune("init", name, code=2)
            self.assertIn(cause, done.stderr)
            self.assertEqual(done.stdout, "")
