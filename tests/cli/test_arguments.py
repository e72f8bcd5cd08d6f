"""Arguments: their types, sizes, contents and kinds of memory."""

import statistics
import struct

from portable import AFFINE, PortableCase, npy_bytes, on

# Copies a buffer of any type, and flips the bits `flip` of the byte `at`.
COPY = (
    "uchar *y, uchar *x, int bytes, int at, int flip",
    """
    for (int i = THREAD(x); i < bytes; i += BLOCK_SIZE(x) * GRID_SIZE(x))
        y[i] = TO(uchar, TO(int, x[i]) ^ (i == at ? flip : 0));
    """,
)

# Each real type's size, the bits of -1.5, and the distance from there to the next number.
REALS = {
    "fp8_e4m3": (1, 0xBC, 2**-3),
    "fp8_e5m2": (1, 0xBE, 2**-2),
    "half": (2, 0xBE00, 2**-10),
    "bfloat16": (2, 0xBFC0, 2**-7),
    "float": (4, 0xBFC00000, 2**-23),
    "double": (8, 0xBFF8000000000000, 2**-52),
}
INTEGERS = {f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)}


class Types(PortableCase):
    def tune_copies(self, sizes, fill, bugs):
        """Copies 7 elements of each type. A bug is the byte to spoil, and the bits to flip."""
        self.kernel("copy", *COPY)
        return self.tune(f"""
            parameters:
              K: {{values: range({len(sizes)}), define: false}}
              BUG: {{values: range({len(bugs)}), define: false}}
            derived:
              T: "{list(sizes)}[K]"
              width: "{list(sizes.values())}[K]"
              bug: "[{", ".join(bugs)}][BUG]"
            arguments:
              y: {{type: T, size: 7}}
              x: {{type: T, size: 7, fill: "{fill}"}}
              bytes: {{type: int, value: 7 * width + (bug[0] == -1)}}
              at: {{type: int, value: "bug[0]"}}
              flip: {{type: int, value: "bug[1]"}}
            kernels: {{copy: {{source: copy.any, grid: 1, block: 64}}}}
            validators: [{{argument: y, expression: "x[i]"}}]
            """)

    def test_every_real_type_forgives_its_last_bit_but_not_its_sign_or_a_nan(self):
        sizes = {name: size for name, (size, _, _) in REALS.items()}
        to_nan = [(bits >> 8 * (size - 1)) ^ 0xFF for size, bits, _ in REALS.values()]
        bugs = ["[6 * width, 1]", "[7 * width - 1, 128]", f"[7 * width - 1, {to_nan}[K]]"]
        wrong = r"wrong_result: y\[6\]: got {}.*, want -1.5; 1 of 7"
        outcomes = ["ok", wrong.format("1.5"), wrong.format("-?nan")]
        self.assert_outcomes(self.tune_copies(sizes, -1.5, bugs), *outcomes * len(REALS))
        self.assertEqual(self.metric("max_error")[::3], [step for _, _, step in REALS.values()])

    def test_every_integer_type_is_exact_and_guarded_to_the_byte(self):
        largest = "2**min(8 * width - 2, 62) + i"
        rows = self.tune_copies(INTEGERS, largest, ["[0, 0]", "[6 * width, 1]", "[-1, 0]"])
        outcomes = []
        for size in INTEGERS.values():
            last = 2 ** (8 * size - 2) + 6
            wrong = rf"wrong_result: y\[6\]: got {last + 1}, want {last}; 1 of 7"
            outcomes += ["ok", wrong, "out_of_bounds: wrote past the end of 'y'"]
        self.assert_outcomes(rows, *outcomes)

    def test_reals_have_the_bits_that_kernels_expect(self):
        self.kernel("copy", *COPY)
        widest_first = list(reversed(REALS.items()))
        self.run_and_save(f"""
            arguments:
              y: {{type: uint8, size: 18}}
              x:
                type: {{struct: {{{", ".join(f"a_{name}: {name}" for name, _ in widest_first)}}}}}
                size: 1
                fill: -1.5
              bytes: {{type: int, value: 18}}
              at: {{type: int, value: 0}}
              flip: {{type: int, value: 0}}
            kernels: {{copy: {{source: copy.any, grid: 1, block: 64}}}}
            """)
        want = b"".join(bits.to_bytes(size, "little") for _, (size, bits, _) in widest_first)
        self.assertEqual(bytes(self.saved("y", "B")), want)

    def test_vectors_structs_and_scalars_are_laid_out_as_the_language_does(self):
        declaration = "struct Body { float3 at; float mass; uchar kind; double age; };\n"
        declaration += "struct Pair { short low; float high; };\n"
        if self.backend == "opencl":
            declaration += "typedef struct Body Body; typedef struct Pair Pair;"
        self.kernel(
            "update",
            "Body *bodies, float3 *points, float4 *colors, long *longs, "
            "uchar byte, long big, double tiny, float2 shift, Pair pair, int bug",
            """
            int i = THREAD(x);
            if (i >= 5)
                return;
            points[i].x = bodies[i].at.z, points[i].y = shift.y, points[i].z = bodies[i].mass;
            colors[i].w = colors[i].x + TO(float, pair.low) + pair.high + (bug == 1 ? 1 : 0);
            longs[i] += big;
            bodies[i].kind = TO(uchar, TO(int, byte) + (bug == 2 && i == 3 ? 1 : 0));
            bodies[i].age += bug == 3 ? TO(double, TO(float, tiny)) : tiny;
            """,
            before=declaration,
        )
        rows = self.tune("""
            parameters: {BUG: {values: range(4), define: false}}
            arguments:
              bodies:
                type: {struct: {at: float3, mass: float, kind: uint8, age: double}}
                size: 5
                fill: [[i, 2 * i, 3 * i], 10 + i, 0, 0]
              points: {type: vec3, size: 5}
              colors: {type: float4, size: 5, fill: i}
              longs: {type: int64, size: 5, fill: -i}
              byte: {type: uint8, value: 200}
              big: {type: int64, value: 2**60 + 1}
              tiny: {type: double, value: 0.1}
              shift: {type: float2, value: [1, 7]}
              pair: {type: {struct: {low: int16, high: float}}, value: [-3, 0.5]}
              BUG: {type: int}
            kernels: {update: {source: update.any, grid: 1, block: 64}}
            validators:
              - argument: points
                expression: "[bodies[i // 3].at[2], 7, bodies[i // 3].mass][i % 3]"
              - argument: colors
                expression: i - 5.5 if i % 4 == 3 else i
              - argument: longs
                expression: big - i
              - argument: bodies
                expression: "[bodies[i].at, bodies[i].mass, byte, tiny]"
                rtol: 0.01 if BUG == 2 else 1e-10
            """)
        self.assert_outcomes(
            rows,
            "ok",
            r"wrong_result: colors\[3\]: got -1.5, want -2.5; 5 of 20",
            r"wrong_result: bodies\[3\].kind: got 201, want 200; 1 of 5",
            r"wrong_result: bodies\[0\].age: got 0.10000000149",
        )

    @on("cuda")
    def test_narrow_reals_agree_with_the_toolkit(self):
        self.kernel(
            "widen",
            "float *y, __half *h, __nv_bfloat16 *b, __nv_fp8_e4m3 *e4, __nv_fp8_e5m2 *e5, "
            "__half scale",
            """
            int i = THREAD(x);
            y[i] = float(h[i]) * float(scale), y[256 + i] = float(b[i]);
            y[512 + i] = float(e4[i]), y[768 + i] = float(e5[i]);
            """,
            before="#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n#include <cuda_fp8.h>",
        )
        rows = self.tune("""
            arguments:
              y: {type: float, size: 1024}
              h: {type: half, size: 256, fill: random}
              b: {type: bfloat16, size: 256, fill: random}
              e4: {type: fp8_e4m3, size: 256, fill: random}
              e5: {type: fp8_e5m2, size: 256, fill: random}
              scale: {type: half, value: 0.1}
            kernels: {widen: {source: widen.cu, grid: 1, block: 256}}
            validators:
              - argument: y
                expression: "[h[i % 256] * scale, b[i % 256], e4[i % 256], e5[i % 256]][i // 256]"
                rtol: 0
            """)
        self.assert_outcomes(rows, "ok")

    def test_a_buffer_past_64_mib_is_checked_to_its_end(self):
        self.kernel("affine", *AFFINE)
        spec = """
            problem: {size: 2**24 + 1001}
            parameters: {BUG: {values: [0, 1], define: false}}
            arguments:
              b: {type: int, size: size}
              a: {type: int, size: size, fill: 3}
              scale: {type: int, value: 2}
              offset: {type: int, value: 0}
              n: {type: int, value: size - BUG}
            kernels: {affine: {source: affine.any, threads: size, block: 512}}
            validators: [{argument: b, expression: 6}]
            """
        self.assertEqual(self.run_one(spec)["status"], "ok")
        result = self.run_one(spec, "--set", "BUG=1", code=1)
        self.assertEqual(result["status"], "wrong_result")
        self.assertRegex(result["message"], r"^b\[16778216\]: .*; 1 of 16778217")


class Contents(PortableCase):
    def spec_with(self, arguments):
        self.kernel("affine", *AFFINE)
        return f"""
            kernels:
              affine:
                source: affine.any
                arguments: [one, one, zero, zero, zero]
                grid: 1
                block: 64
            validators: []
            arguments:
              one: {{type: int, size: 1}}
              zero: {{type: int, value: 0}}{arguments}
            """

    def test_every_form_of_fill(self):
        (self.dir / "ints.npy").write_bytes(npy_bytes(">i2", (2, 2), struct.pack(">4h", *range(4))))
        (self.dir / "reals.npy").write_bytes(npy_bytes("<f8", (2,), struct.pack("<2d", 0.5, 3)))
        keys = [2**64 - 1, 2**63 + 1]
        (self.dir / "keys.npy").write_bytes(npy_bytes("<u8", (2,), struct.pack("<2Q", *keys)))
        (self.dir / "raw.bin").write_bytes(struct.pack("<3H", 1, 2, 65535))
        spec = self.spec_with("""
              later: {type: int, size: 4, fill: listed[3 - i] + converted[i]}
              listed: {type: int, size: 4, fill: {values: [10, 20, 30, 2 * 20]}}
              converted: {type: int, size: [2, 2], fill: {file: ints.npy}}
              narrowed: {type: float, size: 2, fill: {file: reals.npy}}
              keys: {type: ulong2, size: 1, fill: {file: keys.npy}}
              raw: {type: uint16, size: 3, fill: {file: raw.bin}}
              first: {type: float, size: 4000, fill: random}
              second: {type: float, size: 4000, fill: random}
              whole: {type: int, size: 4000, fill: random}
              ranged: {type: half, size: 4000, fill: {random: [100, 101]}}
              normal: {type: double, size: 4000, fill: {normal: [5, 2]}}""")
        self.run_and_save(spec)
        self.assertEqual(self.saved("later", "i"), [40, 31, 22, 13])
        self.assertEqual(self.saved("narrowed", "f"), [0.5, 3])
        self.assertEqual(self.saved("keys", "Q"), keys)
        self.assertEqual(self.saved("raw", "H"), [1, 2, 65535])
        self.assertEqual(set(self.saved("whole", "i")), set(range(100)))
        self.assertEqual(set(self.saved("ranged", "e")), {100 + k / 16 for k in range(16)})
        normal = statistics.NormalDist.from_samples(self.saved("normal", "d"))
        self.assertAlmostEqual(normal.mean, 5, delta=0.15)
        self.assertAlmostEqual(normal.stdev, 2, delta=0.15)
        first = self.saved("first", "f")
        self.assertTrue(-1 <= min(first) < -0.99 and 0.99 < max(first) < 1)
        self.assertLess(abs(statistics.correlation(first, self.saved("second", "f"))), 0.1)

        self.run_and_save(spec + "search: {seed: 5}\n")
        self.assertEqual(self.saved("first", "f"), first)

    def test_bad_contents_are_faults_of_the_spec(self):
        (self.dir / "short.bin").write_bytes(b"12345")
        for fill, pattern in [
            ("{file: absent.npy}", "absent.npy"),
            ("{file: short.bin}", "holds 5 bytes, but 4 of int32 take 16"),
            ("i / 2", "at i = 1: .*0.5"),
        ]:
            with self.subTest(fill):
                argument = f"\n              x: {{type: int, size: 4, fill: {fill}}}"
                self.assert_refused(self.spec_with(argument), pattern)


class Memory(PortableCase):
    def assert_memory_works(self, memory):
        self.kernel("affine", *AFFINE)
        rows = self.tune(f"""
            parameters: {{BUG: {{values: range(3), define: false}}}}
            arguments:
              b: {{type: int, size: 1001, memory: {memory}}}
              a: {{type: int, size: 1001, fill: random, memory: {memory}}}
              scale: {{type: int, value: 3 if BUG == 1 else 2}}
              offset: {{type: int, value: 1}}
              n: {{type: int, value: 1002 if BUG == 2 else 1001}}
            kernels: {{affine: {{source: affine.any, threads: n, block: 64}}}}
            validators: [{{argument: b, expression: "2 * a[i] + 1"}}]
            """)
        self.assert_outcomes(rows, "ok", "wrong_result: b", "out_of_bounds: .*end of 'b'")

    def test_host_memory(self):
        self.assert_memory_works("host")

    def test_unified_memory(self):
        self.assert_memory_works("unified")

    def test_constant_memory(self):
        body = "y[THREAD(x)] = table[THREAD(x)].w;"
        if self.backend == "vulkan":
            block = "layout(binding = 1) uniform Table { vec4 table[64]; };"
            self.kernel("look_up", "float *y", body, before=block)
        else:
            space = "__constant" if self.backend == "opencl" else "const"
            self.kernel("look_up", f"float *y, {space} float4 *table", body)
        rows = self.tune("""
            arguments:
              y: {type: float, size: 64}
              table: {type: float4, size: 64, fill: random, memory: constant}
            kernels: {look_up: {source: look_up.any, grid: 1, block: 64}}
            validators: [{argument: y, expression: "table[4 * i + 3]"}]
            """)
        self.assert_outcomes(rows, "ok")

    @on("cuda")
    def test_symbols_receive_buffers_and_scalars_and_give_results_back(self):
        self.kernel(
            "weigh",
            "int *y",
            "y[THREAD(x)] = weights[THREAD(x)] * tables::factor; atomicAdd(&visits, 1);",
            before="""
            __constant__ int weights[64];
            namespace tables { __constant__ int factor; }
            __device__ int visits;
            """,
        )
        rows = self.tune("""
            parameters: {BUG: {values: range(3), define: false}}
            arguments:
              y: {type: int, size: 32}
              w: {type: int, size: 65 if BUG == 2 else 32, fill: i, symbol: weights}
              factor: {type: int, value: 3 + BUG, symbol: "tables::factor"}
              count: {type: int, size: 1, fill: 100, symbol: visits}
            kernels: {weigh: {source: weigh.cu, grid: 1, block: 32}}
            steps: [{launch: weigh}, {set: {factor: 2 * factor}}, {launch: weigh}]
            validators:
              - {argument: y, expression: 6 * i}
              - {argument: count, expression: 164}
            """)
        too_long = "launch_failed: .*260 bytes, but its symbol only 256"
        self.assert_outcomes(rows, "ok", r"wrong_result: y\[1\]: got 8, want 6", too_long)
