"""Complex numbers, arrays in structs and null pointers, from the fill to the saved file."""

import cmath
import json
import struct

from portable import PortableCase, npy_bytes, on, read_npy
from support import BACKEND, Case

PRODUCT = (
    "float2 *z, float2 *a, float2 *b, float2 shift, int fault",
    """
    int i = THREAD(x);
    z[i].x = a[i].x * b[i].x - a[i].y * b[i].y + shift.x;
    z[i].y = a[i].x * b[i].y + a[i].y * b[i].x + shift.y + (fault == 1 && i == 5 ? 0.01f : 0.0f);
    z[i].y += fault == 2 ? 1e-7f : 0.0f;
    """,
)

COMPLEX = """
    parameters: {fault: {values: [0, 1], define: false}}
    arguments:
      z: {type: complex64, size: 8}
      a: {type: complex64, size: 8, fill: random}
      b: {type: complex64, size: 8, fill: exp(2j * pi * i / 8)}
      shift: {type: complex64, value: 1 - 2j}
      fault: {type: int}
    kernels: {product: {source: product.any, threads: 8, block: 8}}
    validators: [{argument: z, expression: "a[i] * b[i] + shift"}]
    """


class Complex(PortableCase):
    def spec(self, text):
        self.kernel("product", *PRODUCT)
        return super().spec(text)

    @on("opencl")
    def test_a_struct_with_an_entry_for_each_field_keeps_them_apart(self):
        pair = '{type: {struct: {z: complex64, v: float2}}, size: 1, fill: "[[1, 2], 5]"}'
        text = COMPLEX.replace(
            "      fault: {type: int}", f"      fault: {{type: int}}\n      pair: {pair}"
        )
        self.run_and_save(text.replace("threads:", "arguments: [z, a, b, shift, fault], threads:"))
        self.assertEqual(self.saved("pair", "f"), [1, 2, 5, 5])

    def test_a_product_is_validated_by_its_formula(self):
        self.assert_outcomes(self.tune(COMPLEX), "ok", r"wrong_result: z\[5\]\.imag: got")

    @on(BACKEND)
    def test_a_part_that_is_nearly_zero_has_the_tolerance_of_the_whole(self):
        spec = COMPLEX.replace("exp(2j * pi * i / 8)", '"conj(a[i])"').replace("1 - 2j", "0")
        for norm in "", ", norm: l2":
            self.run_one(spec.replace('shift"', f'shift"{norm}'), "--set", "fault=2")

    @on(BACKEND)
    def test_files_hold_complex_numbers_reals_or_pairs(self):
        spec = COMPLEX.replace("random", "{file: a.npy}")
        pairs = list(range(16))
        for code, shape, data, wanted in (
            ("<c8", (8,), struct.pack("<16f", *pairs), pairs),
            (">c16", (8,), struct.pack(">16d", *pairs), pairs),
            ("<f4", (8, 2), struct.pack("<16f", *pairs), pairs),
            ("<f4", (8,), struct.pack("<8f", *pairs[::2]), [k * (1 - k % 2) for k in pairs]),
        ):
            (self.dir / "a.npy").write_bytes(npy_bytes(code, shape, data))
            self.run_and_save(spec)
            self.assertEqual(read_npy(self.dir / "saved/a.npy")[:2], ("<c8", (8,)))
            self.assertEqual(self.saved("a", "f"), wanted)

    @on(BACKEND)
    def test_a_c_reference_takes_c_complex_numbers(self):
        self.write(
            "product.c",
            """
            typedef float _Complex C;
            void product(C *z, C *a, C *b, C shift, int fault)
            { for (int i = 0; i < 8; i++) z[i] = a[i] * b[i] + shift; }
            """,
        )
        reference = "c: {source: product.c, function: product}"
        self.run_one(COMPLEX.replace('expression: "a[i] * b[i] + shift"', reference))

    def test_the_other_precision_is_refused(self):
        result = self.run_one(
            COMPLEX.replace("a: {type: complex64", "a: {type: complex128"), code=1
        )
        self.assertRegex(result["message"], "argument a is complex128, but")


BLOCKS = """
    problem: {width: 6}
    parameters: {fault: {values: [0, 1], define: false}}
    arguments:
      y:
        size: 3
        type: &block
          struct: {scale: float, values: "int[2][width / 2]", points: "float3[2]", z: complex64}
      x: {type: *block, size: 3, fill: random}
      fault: {type: int}
    kernels: {twice: {source: twice.any, threads: 3, block: 1}}
    validators:
      - argument: y
        expression: >
          [x[i].values[1][2], [[2 * v for v in row] for row in x[i].values], x[i].points[::-1], 1j]
    """


class Arrays(PortableCase):
    def spec(self, text):
        fields = "float scale; int values[2][3]; float3 points[2]; float2 z;"
        alias = "" if self.backend == "vulkan" else "typedef struct Block Block;"
        body = """
            int i = THREAD(x);
            y[i].scale = TO(float, x[i].values[1][2]);
            for (int k = 0; k < 6; k++)
                y[i].values[k / 3][k % 3] = 2 * x[i].values[k / 3][k % 3] + (i + k) / 7 * fault;
            y[i].points[0] = x[i].points[1];
            y[i].points[1] = x[i].points[0];
            y[i].z.x = 0.0f;
            y[i].z.y = 1.0f;
            """
        before = f"struct Block {{ {fields} }}; {alias}"
        self.kernel("twice", "Block *y, Block *x, int fault", body, before=before)
        return super().spec(text)

    def test_the_layout_is_the_kernels(self):
        text = BLOCKS.replace("fill: random", "fill: {random: [0, 50]}")
        wrong = r"wrong_result: y\[2\]\.values\[1\]\[2\]: got .* 1 of 18 differ"
        self.assert_outcomes(self.tune(text), "ok", wrong)

    @on(BACKEND)
    def test_a_saved_file_fills_a_buffer_again(self):
        fill = "fill: [i, [[1, 2, 3], [4, 5, i]], 7, 2 + 3j]"
        self.run_and_save(BLOCKS.replace("fill: random", fill))
        fields, shape, data = read_npy(self.dir / "saved/x.npy")
        points = ("points", "<f4", (2, 3 if self.backend == "cuda" else 4))
        self.assertEqual(
            ([field for field in fields if field[0]], shape),
            ([("scale", "<f4"), ("values", "<i4", (2, 3)), points, ("z", "<c8")], (3,)),
        )
        self.assertEqual(struct.unpack_from("<f6i", data, len(data) // 3), (1, 1, 2, 3, 4, 5, 1))
        (self.dir / "saved/x.npy").rename(self.dir / "x.npy")
        self.run_and_save(BLOCKS.replace("random", "{file: x.npy}"))
        self.assertEqual(read_npy(self.dir / "saved/x.npy")[2], data)


BIAS = """
    parameters: {BIASED: {values: [0, 1], define: false}}
    arguments:
      y: {type: float, size: 4}
      bias: {type: float, size: 4 * BIASED, fill: {values: [1, 2, 3, 4]}}
      extra: {type: float, size: 4 - 4 * BIASED}
    kernels: {add: {source: add.any, threads: 4, block: 4}}
    steps: [{fill: {extra: 0}}, {launch: add}]
    validators:
      - {argument: y, expression: "bias[i] if BIASED else -1"}
      - {argument: extra, expression: 5}
    """


class NullPointers(PortableCase):
    def spec(self, text):
        body = "int i = THREAD(x); y[i] = bias ? bias[i] : -1; if (extra) extra[i] = 5;"
        self.kernel("add", "float *y, float *bias, float *extra", body)
        return super().spec(text)

    @on("opencl", "cuda")
    def test_a_size_of_zero_is_null(self):
        self.assert_outcomes(self.tune(BIAS), "ok", "ok")
        self.run_and_save(BIAS)
        self.assertEqual(read_npy(self.dir / "saved/bias.npy"), ("<f4", (0,), b""))

    @on("opencl", "cuda")
    def test_a_c_reference_gets_null_too(self):
        self.write(
            "add.c",
            """
            void add(float *y, float *bias, float *extra)
            { for (int i = 0; i < 4; i++) y[i] = bias ? bias[i] : -1; }
            """,
        )
        reference = "c: {source: add.c, function: add}"
        text = BIAS.replace('expression: "bias[i] if BIASED else -1"', reference)
        self.assert_outcomes(self.tune(text), "ok", "ok")

    @on("opencl", "cuda")
    def test_none_passes_with_nothing_to_check(self):
        text = BIAS.replace('- {argument: y, expression: "bias[i] if BIASED else -1"}', "")
        done = self.ktune("run", *self.spec(text), "--set", "BIASED=1", code=None)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("every validated buffer has a size of 0", done.stdout + done.stderr)


class Specs(Case):
    def test_faults_name_the_place_and_the_cause(self):
        for argument, message in (
            ('{type: "int8[4]", size: 1}', "only a struct's field can be an array"),
            ('{type: {struct: {v: "int8[0]"}}, size: 1}', "each extent must be a positive whole"),
            ('{type: {struct: {v: "int8[2**40]"}}, size: 1}', "at most 65536 numbers"),
            ('{type: {struct: {v: "int8[m]"}}, size: 1}', "unknown name 'm'"),
            ("{type: complex46, size: 1}", "did you mean 'complex64'"),
            ("{type: float, value: 1j}", "float cannot hold a complex number"),
            ("{type: complex64, value: 1j < 2}", "cannot apply '<' to a complex number"),
            ("{type: complex64, value: (1j)[0]}", "cannot index a complex number"),
            ("{type: complex64, value: 1 / 0j}", "division by zero"),
            ("{type: int, size: -1}", "must be a whole number, 0 or more, not -1"),
            (
                '{type: {struct: {a: int, v: "int[3]"}}, value: [1, [2, 3]]}',
                "field 'v': it holds 3 numbers, but the list has 2",
            ),
        ):
            kernel = "{language: opencl, code: 'kernel void k() {}', grid: 1}"
            spec = self.write("a.yaml", f"arguments: {{a: {argument}}}\nkernels: {{k: {kernel}}}")
            self.assertRegex(self.ktune("run", spec, code=2).stderr, rf"a.yaml:1:\d+: .*{message}")

    def test_complex_expressions_agree_with_python(self):
        names = vars(cmath) | {"conj": lambda z: z.conjugate()}
        texts = (
            "(1 + 2j) * (3 - 1J) / .5j",
            "-complex(1, 2) ** 3 + 2 ** 1j - (1 + 1j) ** -2",
            "exp(1j) + sqrt(-4 + 0j) + log(1j) + tanh(1 + 1j)",
            "conj(1 + 2j) + phase(1j) + abs(3 + 4j) + (2).imag + (2).real",
            "sum(k * 1j for k in range(4)) + (1j == 1j) + (1 + 0j == 1) + (1j != 1j)",
        )
        rules = [f"abs(({text}) - {eval(text, names)!r}) < 1e-12 and P == 1" for text in texts]
        spec = {"parameters": {"P": [1, 2]}, "constraints": rules}
        spec["kernels"] = {"k": {"language": "opencl", "code": "kernel void k() {}", "grid": 1}}
        space = self.json("space", self.write("a.json", json.dumps(spec)))
        self.assertEqual(space["valid"], 1)
