"""`ktune run --sanitize` fails kernels whose faults leave their outputs right, and no others."""

import re
import shutil

from support import BACKENDS, Case, ScriptedCase, needs

SPEC = """
    problem: {n: 1024}
    parameters: {BUG: [0, 1, 2, 3]}
    arguments:
      y: {type: float, size: n}
      x: {type: float, size: n, fill: random}
    kernels:
      first: {source: {opencl: first.cl, cuda: first.cu, vulkan: first.comp}, block: 32, threads: n}
    validators:
      - {argument: y, expression: "x[i // 32 * 32]"}
    timing: {samples: 2, cache: warm, timeout: 2m}
    """

# The values of BUG. A stray read is one element past `x`, and changes no output.
RIGHT, STRAY_READ, RACE, WRONG_MASK = range(4)

OPENCL = """
    __kernel void first(__global float *y, __global const float *x) {
        __local volatile float tile[32];
        float next = BUG == 1 ? x[get_global_id(0) + 1] : 0;
        tile[get_local_id(0)] = x[get_global_id(0)];
        if (BUG != 2)
            barrier(CLK_LOCAL_MEM_FENCE);
        y[get_global_id(0)] = next == 12345 ? 0 : tile[0];
    }
    """

CUDA = """
    extern "C" __global__ void first(float *y, const float *x) {
        __shared__ volatile float tile[32];
        float next = BUG == 1 ? x[blockIdx.x * 32 + threadIdx.x + 1] : 0;
        tile[threadIdx.x] = x[blockIdx.x * 32 + threadIdx.x];
        if (BUG != 2)
            __syncthreads();
        y[blockIdx.x * 32 + threadIdx.x] = next == 12345 ? 0 : tile[0];
        if (BUG == 3 && threadIdx.x <= 16)
            __syncwarp(0xffff);
    }
    """

GLSL = """
    #version 450
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Y { float y[]; };
    layout(binding = 1) readonly buffer X { float x[]; };
    void main() {
        float next = BUG == 1 ? x[gl_GlobalInvocationID.x + 1] : 0;
        y[gl_GlobalInvocationID.x] = next == 12345 ? 0 : x[gl_WorkGroupID.x * 32];
    }
    """


class Sanitized(Case):
    def setUp(self):
        super().setUp()
        # compute-sanitizer preloads a library, which a worker with ASan would refuse.
        self.env["ASAN_OPTIONS"] = self.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"

    def sanitize(self, spec, backend, code=0, **values):
        """Gives all that is printed."""
        if backend == "opencl" and not shutil.which("oclgrind"):
            self.skipTest("Oclgrind is not installed")
        words = [word for item in values.items() for word in ("--set", "{}={}".format(*item))]
        done = self.ktune("run", spec, "--sanitize", "--backend", backend, *words, code=code)
        return done.stdout + done.stderr


class Tools(Sanitized):
    def setUp(self):
        super().setUp()
        self.spec = self.write("first.yaml", SPEC)
        for ending, source in ("cl", OPENCL), ("cu", CUDA), ("comp", GLSL):
            self.write(f"first.{ending}", source)

    def use_two_queues(self, between):
        """The second launch reads what the first writes, and its own output is not validated."""
        self.edit(self.spec, "kernels:", "  z: {type: float, size: n}\nkernels:")
        first = "{launch: first, arguments: [y, x], queue: 1}"
        second = "{launch: first, arguments: [z, y], queue: 2}"
        self.edit(self.spec, "validators:", f"steps: [{first}, {between} {second}]\nvalidators:")

    def test_a_right_kernel_passes(self):
        for backend in BACKENDS:
            with self.subTest(backend=backend):
                self.assertIn("ok: ", self.sanitize(self.spec, backend, BUG=RIGHT))

    def test_a_read_of_one_element_too_many_is_reported_with_its_line(self):
        places = {
            "opencl": r"Oclgrind finds a fault.*Invalid read.*line 3 \(column \d+\) of first.cl",
            "cuda": r"compute-sanitizer finds a fault.*Invalid __global__ read.*first.cu:3",
            "vulkan": r"validation layer finds a fault.*out of bounds.*first.comp at line [67]",
        }
        for backend in BACKENDS:
            with self.subTest(backend=backend):
                printed = self.sanitize(self.spec, backend, code=1, BUG=STRAY_READ)
                self.assertRegex(printed, "(?s)out_of_bounds: .*" + places[backend])

    @needs("opencl")
    def test_oclgrind_finds_races_and_the_first_few_are_shown(self):
        printed = self.sanitize(self.spec, "opencl", code=1, BUG=RACE)
        self.assertRegex(printed, "wrong_result: .*Oclgrind finds a fault")
        self.assertEqual(printed.count("data race at local memory"), 3)
        self.assertIn("(and more)", printed)

    @needs("opencl")
    def test_a_compare_and_swap_loop_is_no_race(self):
        loop = "int was; do was = *(__global int *)y; while (atomic_cmpxchg(%s, was, 0) != was);"
        self.write(
            "first.cl",
            "__kernel void first(__global float *y, __global const float *x) {\n"
            + loop % "(__global int *)y"
            + "}",
        )
        self.edit(self.spec, '"x[i // 32 * 32]"', "0, count: 1")
        self.assertIn("ok: ", self.sanitize(self.spec, "opencl", n=64))

    @needs("cuda")
    def test_racecheck_finds_a_race_within_a_warp(self):
        printed = self.sanitize(self.spec, "cuda", code=1, BUG=RACE)
        self.assertRegex(
            printed, r"(?s)wrong_result: .*compute-sanitizer.*Race reported.*first.cu:4"
        )

    @needs("cuda")
    def test_synccheck_finds_a_thread_that_its_own_mask_leaves_out(self):
        printed = self.sanitize(self.spec, "cuda", code=1, BUG=WRONG_MASK)
        self.assertRegex(printed, r"(?s)wrong_result: .*compute-sanitizer.*Barrier error")

    @needs("vulkan")
    def test_the_layer_finds_a_queue_that_does_not_wait_for_another(self):
        # The layer would also stop the ordinary run.
        self.env.pop("KTUNE_VULKAN_VALIDATE", None)
        self.use_two_queues("")
        printed = self.sanitize(self.spec, "vulkan", code=1)
        self.assertRegex(printed, r"(?s)wrong_result: .*SYNC-HAZARD-READ-AFTER-WRITE")

    def test_queues_that_wait_for_each_other_pass(self):
        self.use_two_queues("{wait: 1},")
        for backend in BACKENDS:
            with self.subTest(backend=backend):
                self.assertIn("ok: ", self.sanitize(self.spec, backend))

    @needs("opencl")
    def test_oclgrind_runs_only_the_first_and_last_block_of_a_large_problem(self):
        self.assertIn(
            "Invalid read", self.sanitize(self.spec, "opencl", 1, BUG=STRAY_READ, n=2**16)
        )
        self.edit("first.cl", "BUG != 2", "get_group_id(0) != 1")
        self.assertIn("data race", self.sanitize(self.spec, "opencl", code=1))
        self.assertIn("ok: ", self.sanitize(self.spec, "opencl", n=2**16))

    @needs("opencl")
    def test_a_fault_that_only_skipped_blocks_cause_is_no_finding(self):
        spec = self.write(
            "gather.yaml",
            """
            parameters: {BLOCK: [64]}
            arguments:
              y: {type: int, size: 2**17}
              places: {type: int, size: 256, fill: 2**20}
            kernels:
              locate:
                language: opencl
                arguments: [places]
                block: BLOCK
                threads: 256
                code: "kernel void locate(global int *places) { places[get_global_id(0)] = 7; }"
              store:
                language: opencl
                block: 1
                threads: 1
                code: "kernel void store(global int *y, global int *places) { y[places[100]] = 1; }"
            steps: [{launch: locate}, {launch: store}]
            validators: []
            timing: {samples: 2, timeout: 2m}
            """,
        )
        self.assertIn("ok: ", self.sanitize(spec, "opencl"))

    @needs("opencl")
    def test_a_walk_over_a_whole_2d_array_is_no_finding_and_hides_none(self):
        self.edit("first.cl", "tile[32];", "rows[4][8]; __local volatile float *tile = rows[0];")
        self.assertIn("ok: ", self.sanitize(self.spec, "opencl"))
        self.assertIn("Invalid read", self.sanitize(self.spec, "opencl", code=1, BUG=STRAY_READ))

    @needs("opencl")
    def test_a_kernel_that_oclgrind_cannot_run_is_an_error(self):
        self.edit("first.cl", "    if (BUG != 2)", '    __asm__ volatile("");\n    if (BUG != 2)')
        printed = self.sanitize(self.spec, "opencl", code=3)
        self.assertIn("Oclgrind cannot check this kernel", printed)
        self.assertNotIn("wrong_result", printed)

    @needs("opencl")
    def test_buffers_too_large_for_oclgrind_are_an_error(self):
        self.env["KTUNE_WORKER_MEMORY"] = "1500M"
        printed = self.sanitize(self.spec, "opencl", code=3, n=2**22)
        self.assertRegex(printed, r"Oclgrind needs about \d+ MiB .* smaller problem with --set")

    @needs("opencl")
    def test_without_oclgrind_the_error_names_its_package(self):
        self.env["PATH"] = str(self.dir)
        self.assertIn("install oclgrind", self.sanitize(self.spec, "opencl", code=3))

    @needs("vulkan")
    def test_without_the_layer_the_error_names_its_package(self):
        self.env.pop("KTUNE_VULKAN_VALIDATE", None)
        self.env["VK_LAYER_PATH"] = str(self.dir)
        self.assertIn("install vulkan-validationlayers", self.sanitize(self.spec, "vulkan", code=3))


class ShippedSpecs(Sanitized):
    """Between them, they have local and constant memory, atomics, loops, swaps and fills."""

    def assert_clean(self, name, backends=BACKENDS, **values):
        spec = self.shipped_spec(name)
        self.edit(spec, "{samples: 3}", "{samples: 2, timeout: 2m}")
        self.narrow(spec, values)
        for backend in backends:
            with self.subTest(backend=backend):
                self.assertIn("ok: ", self.sanitize(spec, backend, **values))

    def test_radix_sort(self):
        self.assert_clean("radix_sort", n=1001)

    def test_a_stencil_that_oclgrind_cannot_run_as_it_first_compiles_it(self):
        backends = [backend for backend in BACKENDS if backend != "vulkan"]
        if not backends:
            self.skipTest("the stencils have no GLSL")
        self.assert_clean(
            "stencil/in_plane", backends, nx=36, ny=5, nz=3, THREADS_X=16, THREADS_Y=4
        )

    def test_convolution(self):
        for backend in BACKENDS:
            name = "convolution_cuda" if backend == "cuda" else "convolution"
            self.assert_clean(name, [backend], height=19, width=36, side=3)


class Scripted(ScriptedCase):
    def sanitize(self, statement, code):
        self.add_to_script(f"if 'sanitizer' in files: {statement}")
        done = self.ktune("run", "knob.yaml", "--sanitize", code=code)
        self.assertEqual(self.workers(), {})
        return re.sub(r"\s+", " ", done.stdout + done.stderr)

    def test_it_runs_only_if_asked_for(self):
        self.add_to_script("if 'sanitizer' in files: touch 'checked'")
        self.ktune("run", "knob.yaml")
        self.assertFalse((self.signals / "checked").exists())
        self.ktune("run", "knob.yaml", "--sanitize")
        self.assertTrue((self.signals / "checked").exists())

    def test_a_memory_fault_is_out_of_bounds(self):
        printed = self.sanitize("fault 'a stray read'", code=1)
        self.assertRegex(
            printed, "out_of_bounds: .* --sanitize fault at knob.script:.*a stray read"
        )

    def test_any_other_finding_is_a_wrong_result(self):
        self.assertRegex(self.sanitize("refuse 'a race'", code=1), "wrong_result: .* a race")

    def test_a_tool_that_crashes_is_an_error(self):
        printed = self.sanitize("crash", code=3)
        self.assertRegex(printed, "cannot check this kernel .* killed by signal 11")

    def test_a_tool_that_hangs_is_an_error(self):
        self.env["KTUNE_SANITIZER_TIMEOUT"] = "200ms"
        printed = self.sanitize("await 'never'", code=3)
        self.assertRegex(printed, "took more than 0.2s; .* raise KTUNE_SANITIZER_TIMEOUT")

    def test_a_timeout_that_is_no_duration_is_refused(self):
        self.env["KTUNE_SANITIZER_TIMEOUT"] = "soon"
        self.assertIn("KTUNE_SANITIZER_TIMEOUT: ", self.sanitize("time 1", code=2))

    def test_a_program_that_does_not_compile_for_the_tool_is_an_error(self):
        self.add_to_script("compiler if 'sanitizer' in files: refuse 'no such feature'")
        self.assertRegex(self.sanitize("time 1", code=3), "does not compile .* no such feature")

    def test_a_missing_tool_is_an_error(self):
        self.touch("no-sanitizer")
        self.assertIn("the scripted sanitizer is missing", self.sanitize("time 1", code=3))

    def test_its_worker_ends_with_ktune(self):
        self.add_to_script("if 'sanitizer' in files: touch 'began'")
        self.add_to_script("if 'sanitizer' in files: await 'never'")
        process = self.start("run", "knob.yaml", "--sanitize")
        self.wait_until((self.signals / "began").exists)
        process.kill()
        self.wait_until(lambda: set(self.workers().values()) <= {"Z"})
