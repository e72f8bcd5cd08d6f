"""Launch geometry, shared memory, macros and options, and what only one back end has."""

import json

from portable import AFFINE, PortableCase, on

# Each thread adds 1 to its cell, and the first records the block and the grid.
SURVEY = (
    "int *cells, int *shape, int w, int h, int d",
    """
    int x = THREAD(x), y = THREAD(y), z = THREAD(z);
    if (x < w && y < h && z < d)
        cells[(z * h + y) * w + x] += 1;
    if (x + y + z == 0) {
        shape[0] = BLOCK_SIZE(x), shape[1] = BLOCK_SIZE(y), shape[2] = BLOCK_SIZE(z);
        shape[3] = GRID_SIZE(x), shape[4] = GRID_SIZE(y), shape[5] = GRID_SIZE(z);
    }
    """,
)


class Geometry(PortableCase):
    def survey(self, launches):
        """Runs each launch over its own cells, and gives the block and the grid that it had."""
        arguments, steps, validators = {}, [], []
        for k, (extents, keys) in enumerate(launches):
            arguments[f"cells{k}"] = {"type": "int", "size": extents, "fill": 0}
            arguments[f"shape{k}"] = {"type": "int", "size": 6}
            sizes = [{"type": "int", "value": size} for size in [*extents, 1, 1][:3]]
            passed = [f"cells{k}", f"shape{k}", *sizes]
            steps.append({"launch": "survey", "arguments": passed} | keys)
            validators.append({"argument": f"cells{k}", "expression": 1})
        self.run_and_save(f"""
            kernels: {{survey: {{source: survey.any}}}}
            arguments: {json.dumps(arguments)}
            steps: {json.dumps(steps)}
            validators: {json.dumps(validators)}
            """)
        shapes = [self.saved(f"shape{k}", "i") for k in range(len(launches))]
        return [(shape[:3], shape[3:]) for shape in shapes]

    def test_threads_and_grids_round_up(self):
        self.kernel("survey", *SURVEY)
        shapes = self.survey(
            [
                ([17, 9, 3], {"threads": [17, "17 / 2", 3], "block": [8, 4, 2]}),
                ([17, 9, 2], {"grid": ["17 / 8", 3], "block": [8, 4, 2]}),
            ]
        )
        self.assertEqual(shapes, [([8, 4, 2], [3, 3, 2]), ([8, 4, 2], [3, 3, 1])])

    def test_an_automatic_block_fits_one_two_and_three_dimensions(self):
        self.kernel("survey", *SURVEY)
        works = [[100003], [301, 203], [67, 45, 23], [3, 5000]]
        shapes = self.survey([(work, {"threads": work}) for work in works])
        for work, (block, grid) in zip(works, shapes, strict=True):
            with self.subTest(work=work, block=block):
                self.assertGreaterEqual(block[0] * block[1] * block[2], 64)
                self.assertEqual(block[len(work) :], [1] * (3 - len(work)))
                self.assertEqual(grid[: len(work)], [-(-w // block[k]) for k, w in enumerate(work)])
        self.assertGreater(shapes[1][0][1], 1)
        self.assertGreater(shapes[2][0][2], 1)
        self.assertLessEqual(shapes[3][0][0], 4)

    def test_an_automatic_block_keeps_to_what_the_kernel_fixes(self):
        self.kernel("survey", *SURVEY, layout="local_size_x = 8, local_size_y = 3")
        if self.backend == "cuda":
            self.edit("survey.cu", "void survey", "void __launch_bounds__(24) survey")
        elif self.backend == "opencl":
            size = "__attribute__((reqd_work_group_size(8, 3, 1)))"
            self.edit("survey.cl", "void survey", f"{size} void survey")
        ((block, _),) = self.survey([([50, 50], {"threads": [50, 50]})])
        self.assertLessEqual(block[0] * block[1] * block[2], 24)

    @on("vulkan")
    def test_an_automatic_block_grows_only_the_extents_that_are_free(self):
        for layout, axis in [("local_size_x_id = 0", 0), ("local_size_y_id = 0", 1)]:
            self.kernel("survey", *SURVEY, layout=layout)
            ((block, _),) = self.survey([([500, 500], {"threads": [500, 500]})])
            self.assertGreaterEqual(block.pop(axis), 64)
            self.assertEqual(block, [1, 1])

    def test_a_launch_that_is_too_large_or_too_small_is_told_apart(self):
        self.kernel("affine", *AFFINE)
        rows = self.tune("""
            parameters: {BUG: {values: range(5), define: false}}
            arguments:
              b: {type: int, size: 128}
              a: {type: int, size: 128, fill: i}
              scale: {type: int, value: 1}
              offset: {type: int, value: 0}
              n: {type: "'float' if BUG == 4 else 'int'", value: 128}
            kernels:
              affine:
                source: affine.any
                block: 2**20 if BUG == 1 else 64
                grid: [2, 2, 1, 0, 2][BUG]
            validators: [{argument: b, expression: i}]
            """)
        self.assert_outcomes(
            rows,
            "ok",
            "launch_failed: .*1048576 threads exceeds",
            r"wrong_result: b\[64\]: got \S+ \(never written\), want 64; 64 of 128",
            r"wrong_result: b\[0\].*128 of 128",
            "launch_failed: .*argument n .*float",
        )


class Macros(PortableCase):
    def test_parameters_defines_and_options_reach_the_source(self):
        self.write("headers/twice.h", "#define TWICE(x) (2 * (x))\n")
        self.kernel(
            "show",
            "int *shown",
            """
            #if defined(HIDDEN) || defined(rows)
            #error a name that is no macro
            #endif
            NUMBER sum = TO(NUMBER, 0);
            KT_UNROLL(STEP * 2) for (int k = 0; k < shown[0]; k++) sum += TO(NUMBER, 1);
            KT_UNROLL_FULL for (int k = 0; k < 4; k++) sum += TO(NUMBER, 10);
            KT_NO_UNROLL for (int k = 0; k < 3; k++) sum += TO(NUMBER, 100);
            shown[0] = TO(int, sum);
            shown[1] = FLAG + TWICE(STEP);
            shown[2] = FROM_OPTION;
            shown[3] = N % 7 + (HALF >> 1);
            shown[4] = TO(int, 8 * (1 / REAL));
            """,
            before='#include <ktune_kernel.h>\n#include "twice.h"',
        )
        rows = self.tune("""
            problem: {rows: 1e5, scale: 2.0}
            parameters:
              HIDDEN: {values: [7, 8], define: false}
              NUMBER: float
              FLAG: true
              STEP: 6 / 2
            arguments:
              shown: {type: int, size: 5, fill: 11}
            kernels:
              show:
                source: show.any
                include: headers
                defines: {N: rows, HALF: rows / 2, REAL: scale}
                options: -DFROM_OPTION=${HIDDEN}0
                grid: 1
                block: 1
            validators: [{argument: shown, expression: "[351, 7, 70, 25005, 4][i]"}]
            """)
        self.assert_outcomes(rows, "ok", r"wrong_result: shown\[2\]: got 80, want 70; 1 of")

    @on("cuda", "opencl")
    def test_launch_bounds_compile_and_bind_where_they_can(self):
        self.kernel("bounded", "int *y", "y[THREAD(x)] = 1;", before="#include <ktune_kernel.h>")
        name = "bounded.cu" if self.backend == "cuda" else "bounded.cl"
        self.edit(name, "void bounded", "void KT_LAUNCH_BOUNDS(64, 2) bounded")
        rows = self.tune("""
            parameters: {BLOCK: [64, 128]}
            arguments: {y: {type: int, size: 128}}
            kernels: {bounded: {source: bounded.any, threads: 128, block: BLOCK}}
            validators: [{argument: y, expression: 1}]
            """)
        past = "launch_failed: .*limit of 64" if self.backend == "cuda" else "ok"
        self.assert_outcomes(rows, "ok", past)

    def test_a_parameter_may_hold_options_or_none(self):
        self.kernel("affine", *AFFINE)
        two = {
            "cuda": "--use_fast_math --maxrregcount=32",
            "opencl": "-cl-mad-enable -w",
            "vulkan": "-O -g",
        }
        spec = """
            parameters: {FLAGS: {values: ['', 'TWO', '-zzz'], define: false}}
            arguments:
              b: {type: int, size: 64}
              a: {type: int, size: 64, fill: i}
              scale: {type: int, value: 2}
              offset: {type: int, value: 0}
              n: {type: int, value: 64}
            kernels:
              affine: {source: affine.any, options: $FLAGS, grid: 1, block: 64}
            validators: [{argument: b, expression: 2 * i}]
            """
        rows = self.tune(spec.replace("TWO", two[self.backend]))
        self.assert_outcomes(rows, "ok", "ok", "compile_failed: .*zzz")


# Thread 0 reads back what all have written to the far end of the shared memory.
THROUGH_SHARED = """
    for (int k = THREAD(x); k < words; k += BLOCK_SIZE(x))
        tile[k] = k;
    BARRIER();
    y[THREAD(x)] = tile[words - 1 - THREAD(x)];
    """


class SharedMemory(PortableCase):
    def tune_tile(self, argument, key):
        rows = self.tune(f"""
            parameters: {{SHARE: {{values: [0.25, 0.875, 2], define: false}}}}
            arguments:
              y: {{type: int, size: 64}}
              {argument}
              words: {{type: int, value: int(SHARE * device.shared_memory) // 4}}
            kernels:
              reverse: {{source: reverse.any, grid: 1, {key}block: 64}}
            validators: [{{argument: y, expression: words - 1 - i}}]
            metrics: {{asked: 4 * words}}
            """)
        self.assert_outcomes(rows, "ok", "ok", "launch_failed: .*shared .*exceed")
        for used, asked in zip(
            self.metric("shared_memory")[:2], self.metric("asked"), strict=False
        ):
            self.assertAlmostEqual(used, asked, delta=64)

    @on("cuda", "opencl")
    def test_a_local_argument_may_take_nearly_all(self):
        if self.backend == "cuda":
            body = "extern __shared__ int tile[];" + THROUGH_SHARED
            self.kernel("reverse", "int *y, int words", body)
        else:
            self.kernel("reverse", "int *y, __local int *tile, int words", THROUGH_SHARED)
        self.tune_tile("tile: {type: int, local: words}", "")

    @on("cuda")
    def test_dynamic_shared_memory_goes_past_48_kb(self):
        body = "extern __shared__ int tile[];" + THROUGH_SHARED
        self.kernel("reverse", "int *y, int words", body)
        self.tune_tile("", "shared_memory: 4 * words, ")
        self.assertGreater(self.metric("asked")[1], 48 << 10)

    @on("vulkan")
    def test_shared_memory_that_follows_the_block_is_known_from_the_first_run(self):
        self.write(
            "reverse.comp",
            """
            #version 450
            layout(local_size_x_id = 0) in;
            layout(binding = 0) buffer Y { uint y[]; };
            shared uint tile[gl_WorkGroupSize.x];
            void main()
            {
                uint i = gl_LocalInvocationID.x;
                tile[i] = i;
                barrier();
                y[i] = tile[gl_WorkGroupSize.x - 1 - i];
            }
            """,
        )
        rows = self.tune("""
            parameters: {BLOCK: [32, 128]}
            arguments: {y: {type: uint, size: BLOCK}}
            kernels: {reverse: {source: reverse.comp, grid: 1, block: BLOCK}}
            validators: [{argument: y, expression: BLOCK - 1 - i}]
            """)
        self.assert_outcomes(rows, "ok", "ok")
        self.assertEqual(self.metric("shared_memory"), [128, 512])


class Cuda(PortableCase):
    def need_sm_90(self):
        (cuda,) = (one for one in self.json("devices") if one["backend"] == "cuda")
        if any(device["arch"] != "sm_90" for device in cuda["devices"]):
            self.skipTest("this kernel is written for sm_90")

    @on("cuda")
    def test_a_template_takes_parameters_and_types(self):
        self.write(
            "scale.cu",
            """
            namespace math {
            template <class T, int FACTOR, bool NEGATE> __global__ void scale(T *y)
            {
                y[threadIdx.x] *= NEGATE ? -FACTOR : FACTOR;
            }
            }
            """,
        )
        rows = self.tune("""
            parameters:
              REAL: [double, float]
              WRONG: [false, true]
            derived: {factor: 6 / 2}
            arguments: {y: {type: REAL, size: 32, fill: i}}
            kernels:
              scale:
                source: scale.cu
                entry: math::scale<REAL, factor, WRONG>
                grid: 1
                block: 32
            validators: [{argument: y, expression: 3 * i}]
            """)
        self.assert_outcomes(rows, *["ok", r"wrong_result: y\[1\]: got -3, want 3"] * 2)

    @on("cuda")
    def test_clusters_round_the_grid_up_on_the_chosen_arch(self):
        self.need_sm_90()
        self.write(
            "neighbour.cu",
            """
            #include <cooperative_groups.h>
            #ifndef __CUDA_ARCH_FEAT_SM90_ALL
            #error not sm_90a
            #endif
            __global__ void neighbour(int *y)
            {
                __shared__ int own;
                auto cluster = cooperative_groups::this_cluster();
                own = blockIdx.x;
                cluster.sync();
                int next = (cluster.block_rank() + 1) % cluster.num_blocks();
                y[blockIdx.x] = *cluster.map_shared_rank(&own, next);
                cluster.sync();
            }
            """,
        )
        rows = self.tune("""
            parameters:
              ARCH: {values: [sm_90a, sm_90], define: false}
              CLUSTER: {values: [2, 4, 64], define: false}
            constraints: [ARCH == 'sm_90a' or CLUSTER == 2]
            arguments: {y: {type: int, size: round_up(5, CLUSTER)}}
            kernels:
              neighbour: {source: neighbour.cu, arch: ARCH, cluster: CLUSTER, grid: 5, block: 1}
            validators: [{argument: y, expression: i - i % CLUSTER + (i + 1) % CLUSTER}]
            """)
        too_large = "launch_failed: .*cluster of 64"
        self.assert_outcomes(rows, "compile_failed: .*not sm_90a", "ok", "ok", too_large)

    @on("cuda")
    def test_a_cooperative_launch_can_synchronize_its_grid(self):
        self.write(
            "mirror.cu",
            """
            #include <cooperative_groups.h>
            __global__ void mirror(int *y, int *between)
            {
                auto grid = cooperative_groups::this_grid();
                between[grid.thread_rank()] = grid.thread_rank();
                grid.sync();
                y[grid.thread_rank()] = between[grid.size() - 1 - grid.thread_rank()];
            }
            """,
        )
        rows = self.tune("""
            parameters: {EACH: {values: [1, 100], define: false}}
            derived: {n: 64 * EACH * device.compute_units}
            arguments:
              y: {type: int, size: n}
              between: {type: int, size: n}
            kernels:
              mirror: {source: mirror.cu, cooperative: true, threads: n, block: 64}
            validators: [{argument: y, expression: n - 1 - i}]
            """)
        self.assert_outcomes(rows, "ok", "launch_failed: .*resident at once")

    @on("cuda")
    def test_a_tensor_map_is_encoded_for_each_configuration(self):
        self.need_sm_90()
        self.write(
            "load.cu",
            r"""
            struct alignas(64) Map { char opaque[128]; };
            __global__ void load(int *y, const __grid_constant__ Map map, int words)
            {
                __shared__ alignas(1024) int tile[32 * 8];
                __shared__ unsigned long long arrival;
                unsigned to = __cvta_generic_to_shared(tile), done = 0;
                unsigned bar = __cvta_generic_to_shared(&arrival);
                asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
                             "fence.proxy.async;\n"
                             "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;\n"
                             "cp.async.bulk.tensor.2d.shared::cluster.global"
                             ".mbarrier::complete_tx::bytes [%2], [%3, {32, 2}], [%0];"
                             :: "r"(bar), "r"(4 * words), "r"(to), "l"(&map) : "memory");
                for (int tries = 0; !done && tries < 1000; tries++)
                    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                                 "selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(bar) : "memory");
                for (int k = 0; k < words; k++)
                    y[k] = tile[k];
            }
            """,
        )
        rows = self.tune("""
            parameters:
              SWIZZLE: {values: [0, 64, 128], define: false}
              ROWS: {values: [4, 8], define: false}
            arguments:
              x: {type: int, size: [16, 100], fill: i}
              y: {type: int, size: words}
              map:
                tensor_map:
                  {of: x, shape: [96, 16], strides: [100], box: [32, ROWS], swizzle: SWIZZLE}
              words: {type: int, value: 32 * ROWS}
            kernels:
              load: {source: load.cu, arguments: [y, map, words], grid: 1, block: 1}
            validators:
              - argument: y
                expression: x[(2 + i // 32) * 100 + 32 + (i % 32 ^ i // 32 * SWIZZLE // 32)]
            """)
        refused = "launch_failed: .*tensor map map breaks a limit"
        self.assert_outcomes(rows, "ok", "ok", refused, refused, "ok", "ok")


class Vulkan(PortableCase):
    @on("vulkan")
    def test_specialization_constants_take_the_types_that_the_shader_declares(self):
        self.kernel(
            "special",
            "float *y",
            "y[0] = NEGATE ? -COUNT * SCALE : COUNT * SCALE;",
            before="""
            layout(constant_id = 1) const int COUNT = 0;
            layout(constant_id = 2) const float SCALE = 0;
            layout(constant_id = 7) const bool NEGATE = false;
            """,
        )
        spec = """
            parameters: {WRONG: [false, true]}
            arguments: {y: {type: float, size: 1}}
            kernels:
              special:
                source: special.comp
                specialization: {1: 3, 2: 2, 7: WRONG}
                grid: 1
                block: 1
            validators: [{argument: y, expression: 6}]
            """
        self.assert_outcomes(self.tune(spec), "ok", r"wrong_result: y\[0\]: got -6, want 6")
        result = self.run_one(spec.replace("7:", "8:"), code=1)
        self.assertIn("no specialization constant with id 8", result["message"])

    @on("vulkan")
    def test_a_subgroup_size_is_required_or_refused(self):
        extension = "#extension GL_KHR_shader_subgroup_basic : require"
        self.kernel("width", "uint *y", "y[THREAD(x)] = gl_SubgroupSize;", before=extension)
        rows = self.tune("""
            parameters: {WIDTH: "[device.subgroup_size, 1024]"}
            arguments: {y: {type: uint, size: 64}}
            kernels: {width: {source: width.comp, subgroup_size: WIDTH, grid: 1, block: 64}}
            validators: [{argument: y, expression: WIDTH}]
            """)
        self.assert_outcomes(rows, "ok", "launch_failed: .*subgroup size 1024")


# What to add to a kernel or to the arguments, what the refusal calls it, and who has it.
FEATURES = [
    ("shared_memory: 64", "", "shared_memory", ["cuda"]),
    ("arch: sm_90a", "", "arch", ["cuda"]),
    ("cluster: 2", "", "cluster", ["cuda"]),
    ("cooperative: true", "", "cooperative", ["cuda"]),
    ("entry: k<float>", "", "a template entry", ["cuda"]),
    ("specialization: {0: 1}", "", "specialization", ["vulkan"]),
    ("subgroup_size: 32", "", "subgroup_size", ["vulkan"]),
    ("", "t: {type: int, local: 4}", "a local argument", ["cuda", "opencl"]),
    ("", "t: {type: int, value: 1, symbol: t}", "symbol", ["cuda"]),
    ("", "t: {tensor_map: {of: y, shape: 4, box: 4}}", "tensor_map", ["cuda"]),
]


class Features(PortableCase):
    def test_what_a_back_end_lacks_is_refused_by_name(self):
        self.kernel("k", "int *y", "")
        for key, argument, name, backends in FEATURES:
            if self.backend not in backends:
                with self.subTest(name):
                    spec = f"""
                        arguments: {{y: {{type: int, size: 4}}, {argument}}}
                        kernels: {{k: {{source: k.any, grid: 1, {key}}}}}
                        """
                    self.assert_refused(spec, f"{name} is not available on .* {self.backend}")

    def test_neutral_values_let_one_spec_serve_every_back_end(self):
        self.kernel("affine", *AFFINE)
        rows = self.tune("""
            parameters: {PAIR: {values: 2, define: false}}
            derived: {cuda: device.backend == 'cuda'}
            arguments:
              b: {type: int, size: 128}
              a: {type: int, size: 128, fill: i}
              scale: {type: int, value: 2}
              offset: {type: int, value: 0}
              n: {type: int, value: 128}
            kernels:
              affine:
                source: affine.any
                threads: n
                block: 64
                cluster: "[PAIR, 1] if cuda else [1, 1]"
                arch: device.arch if cuda else ''
                cooperative: device.arch == 'none such'
                shared_memory: 64 * PAIR if cuda else 0
                subgroup_size: device.subgroup_size if device.backend == 'vulkan' else 0
            validators: [{argument: b, expression: 2 * i}]
            """)
        self.assert_outcomes(rows, "ok")
