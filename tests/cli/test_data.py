"""Data is checked against the compiled kernel, and reaches it exactly."""

import struct

from portable import PortableCase, npy_bytes, on
from support import ScriptedCase

REFUSED = "launch_failed: each element of argument x is {}, but .*{}.*'reinterpret: true'"


class Pointers(PortableCase):
    def tune_types(self, types, key=""):
        """Gives each type of buffer to the kernel `read`. The first must fit."""
        return self.tune(f"""
            parameters: {{K: {{values: range({len(types)}), define: false}}}}
            arguments:
              y: {{type: float, size: 1}}
              x: {{type: "{types}[K]", size: 64, fill: 0, {key}}}
            kernels: {{read: {{source: read.any, grid: 1, block: 1}}}}
            validators: []
            """)

    def test_an_element_type_must_fit_unless_it_is_reinterpreted(self):
        self.kernel("read", "float *y, float4 *x", "y[0] = x[0].y;")
        rows = self.tune_types(["float4", "float", "double", "int"])
        wrong = [REFUSED.format(name, "float4") for name in ("double", "int32")]
        self.assert_outcomes(rows, "ok", "ok", *wrong)
        (self.dir / "ktune.db").unlink()
        self.assert_outcomes(self.tune_types(["double"], "reinterpret: true"), "ok")

    @on("cuda", "opencl")
    def test_a_typedef_is_followed_in_each_configuration(self):
        before = """
            #if WIDE
            typedef double real;
            #else
            typedef float real;
            #endif
            struct Hidden;
            """
        signature = "real *x, real a, struct Hidden *unused"
        self.kernel("scale", signature, "x[0] *= a + SPARE;", before=before)
        rows = self.tune("""
            parameters:
              SPARE: [0, 1]
              WIDE: [0, 1]
              T: {values: [float, double], define: false}
            arguments:
              x: {type: T, size: 1, fill: 1}
              a: {type: "'double' if WIDE else 'float'", value: 2}
              unused: {type: int, size: 1, fill: 0}
            kernels: {scale: {source: scale.any, grid: 1, block: 1}}
            validators: []
            """)
        wrong = [REFUSED.format(*pair) for pair in (("double", "float"), ("float", "double"))]
        self.assert_outcomes(rows, *[wrong[0], "ok", "ok", wrong[1]] * 2)

    @on("cuda")
    def test_templates_and_extern_c_kernels_are_checked(self):
        self.write(
            "both.cu",
            """
            template <class T> __global__ void generic(T *x) {}
            extern "C" __global__ void plain(const float *__restrict__ x) {}
            """,
        )
        for entry in "generic<float>", "plain":
            spec = f"""
                arguments: {{x: {{type: half, size: 2, fill: 0}}}}
                kernels: {{k: {{source: both.cu, entry: "{entry}", grid: 1, block: 1}}}}
                """
            self.assertRegex(self.run_one(spec, code=1)["message"], "is half, .* points to float")

    def test_a_struct_must_have_the_kernels_size(self):
        before = "struct Item { float mass; int id; };\n"
        before += "typedef struct Item Item;" * (self.backend == "opencl")
        self.kernel("read", "Item *x, Item one", "x[0].mass = one.mass;", before=before)
        rows = self.tune("""
            parameters: {K: {values: range(3), define: false}}
            arguments:
              x: {type: {struct: {mass: float, id: "'long' if K == 1 else 'int'"}}, size: 4}
              one: {type: {struct: {mass: float, id: "'long' if K == 2 else 'int'"}}, value: 1}
            kernels: {read: {source: read.any, grid: 1, block: 1}}
            validators: []
            """)
        wrong = REFUSED.format("a struct of 16 bytes", "of 8 bytes")
        self.assert_outcomes(rows, "ok", wrong, "launch_failed: argument one ")

    def assert_block_takes(self, block, right, wrong, cause):
        before = f"#extension GL_EXT_scalar_block_layout : require\n{block}"
        self.kernel("read", "float *y", "y[0] = 1;", before=before)
        (self.dir / "ktune.db").unlink(missing_ok=True)
        self.assert_outcomes(self.tune_types([right, wrong]), "ok", REFUSED.format(".*", cause))

    @on("vulkan")
    def test_an_array_must_have_the_stride_of_its_layout(self):
        for layout, members, *rest in [
            ("std140", "float x[16];", "vec4", "float", "16 bytes, as the std140 layout"),
            ("std140", "int n; float x[4];", "vec4", "float", "16 bytes, as the std140 layout"),
            ("std140", "Two x[];", "vec4", "vec2", "stride of 16 bytes in its layout, std140"),
            ("scalar", "vec3 x[];", "float", "vec3", "12 bytes, as the scalar layout"),
            ("std430", "mat3 x[];", "vec3", "float", "16 bytes, as the std430"),
            ("std430", "uint n; float x[];", "uint", "double", "has n, of type uint32"),
        ]:
            with self.subTest(members):
                block = f"layout({layout}, binding = 1) buffer X {{ {members} }};"
                self.assert_block_takes("struct Two { float a, b; };" + block, *rest)

    @on("vulkan")
    def test_one_alias_that_fits_is_enough(self):
        aliases = "layout(binding = 1) buffer A { float a[]; };"
        aliases += "layout(binding = 1) buffer B { int b[]; };"
        self.assert_block_takes(aliases, "int", "double", "block A .*, and block B")

    @on("vulkan")
    def test_a_struct_must_agree_with_a_uniform_block(self):
        block = "layout(binding = 1) uniform X { float scale; int count; vec2 shift; };"
        self.kernel("read", "float *y", "y[0] = shift.y;", before=block)
        rows = self.tune("""
            parameters: {K: {values: range(3), define: false}}
            arguments:
              y: {type: float, size: 1}
              x:
                type:
                  struct:
                    scale: float
                    count: "'float' if K == 1 else 'int'"
                    shift: "'float' if K == 2 else 'vec2'"
                size: 1
                fill: 7
            kernels: {read: {source: read.any, grid: 1, block: 1}}
            validators: [{argument: y, expression: 7}]
            """)
        causes = "has count, of type int32, at byte 4", "takes 16 bytes"
        self.assert_outcomes(rows, "ok", *(REFUSED.format(".*", cause) for cause in causes))


class Uint64(PortableCase):
    def test_a_hash_is_checked_to_its_last_bit(self):
        body = """
            ulong h = x[THREAD(x)] * factor;
            y[THREAD(x)] = (h ^ (h >> 31)) + (THREAD(x) == 0 ? bug : TO(ulong, 0));
            """
        self.kernel("mix64", "ulong *y, ulong *x, ulong factor, ulong bug", body)
        rows = self.tune("""
            parameters: {BUG: {values: [0, 1], define: false}}
            derived: {K: 0x9E3779B97F4A7C15, M: 2**64}
            arguments:
              y: {type: uint64, size: 64}
              x: {type: uint64, size: 64, fill: M - 1 - i}
              factor: {type: uint64, value: K}
              bug: {type: uint64, value: BUG}
            kernels: {mix64: {source: mix64.any, grid: 1, block: 64}}
            validators:
              - {argument: y, expression: "(x[i] * K ^ x[i] * factor % M >> 31) & M - 1"}
            """)
        product = (2**64 - 1) * 0x9E3779B97F4A7C15 % 2**64
        want = product ^ product >> 31
        self.assert_outcomes(rows, "ok", rf"wrong_result: y\[0\]: got {want + 1}, want {want};")


class Contents(ScriptedCase):
    def run_spec(self, arguments, validators="[]", code=0):
        self.write("idle.script", "time 1\n")
        spec = f"""
            arguments: {arguments}
            kernels: {{idle: {{source: idle.script, grid: 1, block: 1}}}}
            validators: {validators}
            timing: {{samples: 1}}
            """
        return self.ktune("run", self.write("spec.yaml", spec), "--save", "saved", code=code)

    def saved(self, name, count):
        data = (self.dir / f"saved/{name}.npy").read_bytes()
        return list(struct.unpack(f"<{count}Q", data[-8 * count :]))

    def test_lists_and_ranges_reach_the_end_of_uint64(self):
        self.run_spec(
            "{listed: {type: uint64, size: 2, fill: {values: [0xFFFFFFFFFFFFFFFF, 2**63 + 1]}},"
            " drawn: {type: uint64, size: 64, fill: {random: [2**64 - 2, 2**64]}}}"
        )
        self.assertEqual(self.saved("listed", 2), [2**64 - 1, 2**63 + 1])
        self.assertEqual(set(self.saved("drawn", 64)), {2**64 - 2, 2**64 - 1})
        done = self.run_spec("{s: {type: uint64, value: 2**64}}", code=2)
        self.assertIn(f"{2**64} does not fit in uint64", done.stderr)

    def test_fills_and_references_are_converted_and_keep_their_shape(self):
        columns = struct.pack(">6h", 0, 3, 1, 4, 2, 5)
        (self.dir / "right.npy").write_bytes(npy_bytes(">i2", (2, 3), columns, True))
        (self.dir / "wrong.npy").write_bytes(npy_bytes(">i2", (3, 2), columns))
        self.write("copy.sh", 'cp "$1" "$2/x.npy"')
        for fill, reference in [
            ("{file: NAME}", "expression: i"),
            ("i", "file: NAME"),
            ("i", "command: sh copy.sh NAME"),
        ]:
            parts = (
                f"{{x: {{type: int, size: [2, 3], fill: {fill}}}}}",
                f"[{{argument: x, {reference}}}]",
            )
            with self.subTest(reference):
                self.run_spec(*(part.replace("NAME", "right.npy") for part in parts))
                done = self.run_spec(*(part.replace("NAME", "wrong.npy") for part in parts), code=2)
                self.assertIn("its shape is [3, 2], but the buffer's size is [2, 3]", done.stderr)
