"""What only Vulkan has: buffer addresses, full subgroups, and pipelines that are built ahead."""

import json
import subprocess

from support import Case, needs

SHADER = """
    #version 450
    layout(local_size_x_id = 1) in;
    layout(constant_id = 0) const uint constant = 1;
    layout(binding = 0) buffer Y { uint y[]; };
    void main() {
        if (gl_GlobalInvocationID.x < y.length()) y[gl_GlobalInvocationID.x] = min(constant, 1);
    }
"""


@needs("vulkan")
class Pipelines(Case):
    """Watches the driver through cases/pipeline_layer.c."""

    def setUp(self):
        super().setUp()
        layers = self.scratch / "layers"
        layers.mkdir()
        command = "cc", "-shared", "-fPIC", "-o", layers / "layer.so", self.dir / "pipeline_layer.c"
        built = subprocess.run(command, capture_output=True, text=True)
        if "vk_layer.h: No such file" in built.stderr:
            self.skipTest("the Vulkan headers are not installed")
        self.assertEqual(built.returncode, 0, built.stderr)
        layer = {
            "name": "VK_LAYER_KTUNE_test",
            "type": "GLOBAL",
            "library_path": "./layer.so",
            "api_version": "1.3.0",
            "implementation_version": "1",
            "description": "Logs pipelines",
            "functions": {f"vk{f}": f for f in ("GetInstanceProcAddr", "GetDeviceProcAddr")},
        }
        manifest = {"file_format_version": "1.0.0", "layer": layer}
        (layers / "layer.json").write_text(json.dumps(manifest))
        self.log = self.scratch / "pipelines"
        self.env.pop("KTUNE_VULKAN_VALIDATE", None)
        self.env |= {
            "VK_LAYER_PATH": str(layers),
            "VK_INSTANCE_LAYERS": layer["name"],
            "PIPELINE_LOG": str(self.log),
            "KTUNE_CACHE_DIR": str(self.scratch / "compiled"),
        }
        self.write("k.comp", SHADER)

    def spec(self, parameters, kernel="block: 32", rest="", step="STEP", timing=""):
        return self.write(
            "k.yaml",
            f"parameters: {{{parameters}}}\n"
            "arguments: {y: {type: uint, size: 100, access: write}}\n"
            "kernels:\n"
            f"  k: {{source: k.comp, threads: 100, specialization: {{0: {step}}}, {kernel}}}\n"
            "validators: [{argument: y, expression: 1}]\n"
            f"timing: {{samples: 2, {timing}}}\n{rest}\n",
        )

    def built(self, measures):
        """The spec's pipelines, as one kind of worker has built them."""
        lines = map(json.loads, self.log.read_text().splitlines())
        return [each for each in lines if each["measures"] == measures and each["constants"][0]]

    def assert_built_ahead(self, expected):
        for measures in False, True:
            seen = {tuple(each["constants"][:2]) for each in self.built(measures)}
            self.assertEqual(seen, expected)
        self.assertTrue(all(each["has_filled_cache"] for each in self.built(True)))

    def test_compilers_build_each_constant_and_block(self):
        self.ktune(self.spec("STEP: [1, 2], BLOCK: [32, 64]", "block: BLOCK"))
        self.assertEqual(self.statuses(), ["ok"] * 4)
        self.assert_built_ahead({(1, 32), (1, 64), (2, 32), (2, 64)})

    def test_compilers_choose_the_automatic_block_too(self):
        self.ktune("run", self.spec("STEP: [3]", "block: auto"))
        self.assert_built_ahead({(3, 128)})

    def test_compilers_follow_the_steps(self):
        steps = """steps:
          - {for: turn, in: [1, 2], do: [{set: {s: turn * STEP}}, {launch: k}]}
          - {while: s < 12, do: [{set: {s: s + 1}}, {if: s != 11, then: [{launch: k}]}]}"""
        self.spec("STEP: [5]", "block: 32, arguments: [y]", steps, step="s")
        self.edit("k.yaml", "arguments: {", "arguments: {s: {type: uint, value: 5}, ")
        self.ktune("run", "k.yaml")
        self.assert_built_ahead({(5, 32), (10, 32), (12, 32)})

    def test_a_gpu_finds_its_pipelines_in_the_cache(self):
        (listed,) = self.json("devices", "--backend", "vulkan")
        if all(each["kind"] == "CPU" for each in listed["devices"]):
            self.skipTest("there is no GPU, and Mesa's driver for the CPU caches no pipelines")
        self.ktune("run", self.spec("STEP: [7]"))
        self.assertEqual([each["is_hit"] for each in self.built(True)], [1], self.log.read_text())

    def test_a_driver_that_breaks_down_fails_the_compile(self):
        self.ktune(self.spec("STEP: [1, 9001, 9003]"))
        rows = {config["STEP"]: rest for config, *rest in self.searched()}
        self.assertEqual([rows[k][0] for k in (1, 9001, 9003)], ["ok", "crashed", "compile_failed"])
        self.assertIn("the compiler", rows[9001][1])
        self.assertIn("cannot build the shader's pipeline", rows[9003][1])
        self.spec("STEP: [9002]", timing="compile_timeout: 3s")
        self.assertIn("compile_timeout", self.ktune("run", "k.yaml", code=None).stdout)

    def test_a_required_subgroup_size_gets_full_subgroups_where_the_block_allows(self):
        (listed,) = self.json("devices", "--backend", "vulkan")
        size = min(listed["devices"], key=lambda each: each["kind"] == "CPU")["subgroup_size"]
        self.ktune(self.spec("STEP: [1], BLOCK: [64, 65]", f"block: BLOCK, subgroup_size: {size}"))
        is_full = {each["constants"][1]: each["is_full"] for each in self.built(True)}
        self.assertEqual(is_full, {64: True, 65: False})


@needs("vulkan")
class Addresses(Case):
    def setUp(self):
        super().setUp()
        self.write(
            "k.comp",
            """
            #version 450
            #extension GL_EXT_buffer_reference2 : require
            layout(local_size_x = 32) in;
            layout(buffer_reference, buffer_reference_align = 4) buffer Float { float value; };
            layout(push_constant) uniform S { Float x; Float y; int n; float a; };
            void main() {
                int i = int(gl_GlobalInvocationID.x);
                Float from = x, to = y;
                if (i < n) to[i].value = a * from[i].value + (FAULT == 1 ? 1 : 0);
                if (i == 0 && FAULT == 2) to[n].value = 1;
                if (i == 0 && FAULT == 3) (to - 1).value = 1;
            }
            """,
        )
        self.write(
            "k.yaml",
            """
            parameters: {FAULT: [0, 1, 2, 3]}
            arguments:
              n: {type: int, value: 100}
              a: {type: float, value: 2}
              x: {type: float, size: 100, fill: random}
              y: {type: float, size: 100, access: write}
            kernels: {k: {source: k.comp, block: 32, threads: 100}}
            validators: [{argument: y, expression: "a * x[i]"}]
            timing: {samples: 2}
            """,
        )

    def test_results_and_both_guard_zones_are_checked(self):
        self.ktune("k.yaml")
        rows = {config["FAULT"]: rest for config, *rest in self.searched()}
        expected = ["ok", "wrong_result", "out_of_bounds", "out_of_bounds"]
        self.assertEqual([rows[k][0] for k in range(4)], expected)
        self.assertIn("past the end", rows[2][1])
        self.assertIn("before the start", rows[3][1])

    def test_the_sanitizer_passes_a_shader_with_addresses(self):
        if not self.env.pop("KTUNE_VULKAN_VALIDATE", None):
            self.skipTest("KTUNE_TEST_VULKAN_LAYER leaves out the validation layer")
        self.assertIn("ok", self.ktune("run", "k.yaml", "--sanitize").stdout)

    def test_a_buffer_of_another_type_is_refused(self):
        self.edit("k.yaml", "x: {type: float", "x: {type: int")
        self.assertIn("push constant x refers", self.ktune("run", "k.yaml", code=None).stdout)


@needs("vulkan")
class Images(Case):
    def test_a_filtered_image_is_written_to_another_and_an_empty_buffer_is_bound(self):
        self.write(
            "k.comp",
            """
            #version 450
            layout(local_size_x = 4, local_size_y = 2) in;
            layout(binding = 0) uniform sampler2D from;
            layout(binding = 1, r32f) writeonly uniform image2D to;
            layout(binding = 2) readonly buffer Bias { float bias[]; };
            void main() {
                ivec2 at = ivec2(gl_GlobalInvocationID.xy);
                imageStore(to, at, texture(from, at + vec2(SHIFT, 0.5)) + bias.length());
            }
            """,
        )
        self.write(
            "k.yaml",
            """
            parameters: {SHIFT: [1, 2]}
            arguments:
              picture: {type: float, image: [8, 4], fill: i}
              filter: {sampler: {filter: linear}}
              result: {type: float, image: [8, 4], access: write}
              bias: {type: float, size: 0}
            kernels: {k: {source: k.comp, block: [4, 2], threads: [8, 4]}}
            validators: [{argument: result, expression: i if i % 8 == 7 else i + 0.5}]
            timing: {samples: 2}
            """,
        )
        self.ktune("k.yaml")
        statuses = {config["SHIFT"]: status for config, status, _ in self.searched()}
        self.assertEqual(statuses, {1: "ok", 2: "wrong_result"})
