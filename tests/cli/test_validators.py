"""Every kind of reference, and how closely a kernel must match it."""

import math
import struct
import sys

from portable import AFFINE, SAXPY, PortableCase, npy_bytes, on
from support import BACKEND, ScriptedCase

# The last element is 1 too large where BUG is 1. With `at` at -2, all are off by `error`.
SAXPY_SPEC = """
            problem: {n: 1001}
            parameters: {BUG: {values: [0, 1], define: false}}
            arguments:
              y: {type: float, size: n, fill: i}
              x: {type: float, size: n, fill: i % 5}
              a: {type: float, value: 2}
              n: {type: int}
              at: {type: int, value: n - 1}
              error: {type: float, value: BUG}
            kernels:
              saxpy: {source: saxpy.any, threads: n, block: 64}"""

LAST_IS_WRONG = r"wrong_result: y\[1000\]: got 1001, want 1000; 1 of 1001 differ"

# Takes the folder last, and notes each call.
SCRIPT = """
    import pathlib, struct, sys
    folder = pathlib.Path(sys.argv[-1])
    def split(name):
        whole = (folder / f"{name}.npy").read_bytes()
        start = 10 + struct.unpack("<H", whole[8:10])[0]
        return whole[:start], [v for (v,) in struct.iter_unpack("<f", whole[start:])]
    (header, y), (_, x), (_, (a,)) = split("y"), split("x"), split("a")
    y = [a * p + q for p, q in zip(x, y)]
    (folder / "y.npy").write_bytes(header + struct.pack(f"<{len(y)}f", *y))
    with open("calls", "a") as calls:
        print(f"{len(y)},{a}", file=calls)
    """


class References(PortableCase):
    def saxpy(self, rest):
        self.kernel("saxpy", *SAXPY)
        return SAXPY_SPEC + rest

    def assert_calls(self, *at_own_size):
        """Besides those, the reference runs once at each of three other sizes."""
        calls = sorted((self.dir / "calls").read_text().split())
        self.assertEqual([call for call in calls if call.startswith("1001,")], list(at_own_size))
        self.assertEqual(len(calls), len(at_own_size) + 3)

    def test_an_expression_reads_starting_contents_and_files_may_be_npy_or_raw(self):
        data = struct.pack("<1001f", *(i + 2 * (i % 5) for i in range(1001)))
        (self.dir / "y.npy").write_bytes(npy_bytes("<f4", (1001,), data))
        (self.dir / "y.raw").write_bytes(data)
        (self.dir / "start.raw").write_bytes(data[:40])
        spec = self.saxpy("""
            validators:
              - {argument: y, file: start.raw, count: 10}
              - {argument: y, file: y.npy, count: n - 1}
              - {argument: y, expression: a * x[i] + y[i], count: n - 1}
              - {argument: y, file: y.raw}
            """)
        self.assert_outcomes(self.tune(spec), "ok", LAST_IS_WRONG)

    def test_a_reference_kernel_has_the_baseline_as_written(self):
        spec = self.saxpy("""
              plain: {source: saxpy.any, entry: saxpy, threads: n, block: 64}
            validators: [{argument: y, kernel: plain}]
            """)
        self.assert_outcomes(self.tune(spec), "ok", LAST_IS_WRONG)
        result = self.run_one(spec, "--set", "BUG=1", code=1)
        self.assertRegex(f"{result['status']}: {result['message']}", LAST_IS_WRONG)

    def test_reference_steps_are_run_again_for_each_problem(self):
        spec = self.saxpy("""
            steps: [{launch: saxpy}]
            validators:
              - argument: y
                steps:
                  - for: half
                    in: range(2)
                    do:
                      - launch: saxpy
                        arguments: [y, x, {type: float, value: a / 2}, n, at, error]
            """)
        spec = spec.replace("{n: 1001}", "{n: 1001, a: [2, 4]}").replace(", value: 2}", "}")
        self.assert_outcomes(self.tune(spec), "ok", "ok", LAST_IS_WRONG, LAST_IS_WRONG)

    def test_another_configuration_can_judge_the_baseline(self):
        spec = self.saxpy("""
            validators: [{argument: y, config: {BUG: 0}}]
            """)
        self.assert_outcomes(self.tune(spec.replace("[0, 1]", "[1, 0]")), "ok", LAST_IS_WRONG)

    def test_without_validators_the_baseline_is_the_reference(self):
        self.assert_outcomes(self.tune(self.saxpy("\n")), "ok", LAST_IS_WRONG)
        self.assertIn("reference for 'y'", self.done.stdout + self.done.stderr)

    def test_a_reference_follows_the_parameters_that_shape_its_data(self):
        self.kernel("affine", *AFFINE)
        rows = self.tune("""
            parameters:
              SIZE: {values: [100, 200], define: false}
              SCALE: {values: [2, 3], define: false}
            arguments:
              b: {type: int, size: SIZE + 5}
              a: {type: int, size: SIZE + 5, fill: i + SIZE}
              SCALE: {type: int}
              offset: {type: int, value: 0}
              n: {type: int, value: SIZE}
            kernels:
              affine: &affine {source: affine.any, entry: affine, threads: n, block: 64}
              plain: *affine
            validators: [{argument: b, kernel: plain}]
            """)
        wrong = r"wrong_result: b\[0\]: got {}, want {};"
        self.assert_outcomes(rows, "ok", wrong.format(300, 200), "ok", wrong.format(600, 400))

    @on(BACKEND)
    def test_a_c_function_takes_every_argument_and_runs_once_for_each_input(self):
        self.write(
            "reference.c",
            r"""
            #include <math.h>
            #include <stdio.h>
            void saxpy(float *y, const float *x, float a, int n, int at, float error)
            {
                for (int i = 0; i < n; i++)
                    y[i] = fmaf(a, x[i], y[i]);
                FILE *calls = fopen("calls", "a");
                fprintf(calls, "%d,%g\n", n, error);
                fclose(calls);
            }
            """,
        )
        spec = self.saxpy("""
            validators: [{argument: y, c: {source: reference.c, function: saxpy}}]
            """)
        spec = spec.replace("parameters: {", "parameters: {IDLE: [1, 2], ")
        self.assert_outcomes(self.tune(spec), *["ok", LAST_IS_WRONG] * 2)
        self.assert_calls("1001,0", "1001,1")

    @on(BACKEND)
    def test_a_command_gets_a_folder_and_runs_once_for_each_input(self):
        self.write("reference.py", SCRIPT)
        spec = self.saxpy(f"""
            validators: [{{argument: y, command: ["{sys.executable}", reference.py]}}]
            """)
        spec = spec.replace("parameters: {", "parameters: {IDLE: [1, 2], ")
        self.assert_outcomes(self.tune(spec), *["ok", LAST_IS_WRONG] * 2)
        self.assert_calls("1001,2.0", "1001,2.0")

    @on(BACKEND)
    def test_a_reference_that_fails_is_a_fault_of_the_spec(self):
        self.write("bad.c", "void f(float *y) { not C }\n")
        self.write("crash.c", "#include <stdlib.h>\nvoid f(void *y, ...) { abort(); }\n")
        self.kernel("broken", "float *y", "not a kernel")
        for validator, pattern in [
            ("expression: 1 / x[i]", "at i = 0"),
            ("expression: 0, count: n + 1", "count must be from 1 to"),
            ("c: {source: bad.c, function: f}", r"bad\.c:1"),
            ("c: {source: crash.c, function: f}", "reference"),
            ("command: sh -c 'echo no licence >&2; exit 3'", "no licence"),
            ("command: 'true'", "did not write y.npy"),
            ("kernel: broken", "broken"),
        ]:
            with self.subTest(validator):
                spec = self.saxpy(f"""
              broken: {{source: broken.any, arguments: [y], grid: 1}}
            steps: [{{launch: saxpy}}]
            validators: [{{argument: y, {validator}}}]
            """)
                done = self.ktune(*self.spec(spec), code=2)
                self.assertRegex(done.stderr, pattern)
                self.assertEqual(self.searched_so_far(), 0)


class Tolerances(PortableCase):
    def tune_errors(self, fill, keys, cases):
        """Each case is an index (-2 for all), the error to add there, and the outcome."""
        self.kernel("saxpy", *SAXPY)
        faults = [[at, error] for at, error, _ in cases]
        rows = self.tune(f"""
            parameters: {{K: {{values: range({len(cases)}), define: false}}}}
            derived: {{fault: "{faults}[K]"}}
            arguments:
              y: {{type: float, size: 400, fill: "{fill}"}}
              x: {{type: float, size: 400, fill: 0}}
              a: {{type: float, value: 0}}
              n: {{type: int, value: 400}}
              at: {{type: int, value: "fault[0]"}}
              error: {{type: float, value: "fault[1]"}}
            kernels: {{saxpy: {{source: saxpy.any, threads: n, block: 64}}}}
            validators: [{{argument: y, expression: "y[i]", {keys}}}]
            """)
        self.assert_outcomes(rows, *(outcome for _, _, outcome in cases))

    def test_defaults_scale_with_typical_values_and_no_nan_or_infinity_passes(self):
        self.tune_errors(
            "[0, 1e6, inf][i] if i < 3 else 1e-20",
            "",
            [
                (0, 0.9e-24, "ok"),
                (0, 1.1e-24, r"wrong_result: y\[0\].*rtol 0.0001, atol 1e-24"),
                (1, 90, "ok"),
                (1, 110, r"wrong_result: y\[1\]"),
                (9, -1e-20, r"wrong_result: y\[9\]: got 0,"),
                (9, math.nan, r"wrong_result: y\[9\]: got -?nan"),
                (9, math.inf, r"wrong_result: y\[9\]: got inf"),
                (2, -math.inf, r"wrong_result: y\[2\]: got -?nan.*, want inf"),
            ],
        )

    def test_given_tolerances_add_up_and_the_largest_error_is_stored(self):
        cases = [(8, 3, "ok"), (8, -3.25, "wrong_result"), (399, 500, "ok")]
        self.tune_errors("i", "rtol: 0.25, atol: 1, count: n - 1", cases)
        self.assertEqual(self.metric("max_error")[::2], [3, 0])

    def test_the_l1_norm_sums_errors(self):
        wrong = "wrong_result: y: the L1 norm of the error is 6.25, more than 4"
        cases = [(5, 3.5, "ok"), (-2, 1 / 64, wrong), (5, math.nan, r"wrong_result: y\[5\]")]
        self.tune_errors(1, "norm: l1, rtol: 0.01", cases)

    def test_the_l2_norm_sums_their_squares(self):
        wrong = "wrong_result: y: the L2 norm of the error is 0.25, more than 0.2"
        self.tune_errors(1, "norm: l2, rtol: 0.01", [(-2, 1 / 128, "ok"), (5, 0.25, wrong)])

    def test_integers_may_be_given_an_absolute_tolerance(self):
        self.kernel("affine", *AFFINE)
        rows = self.tune("""
            parameters: {OFFSET: {values: [-2, -1, 1, 2], default: 1, define: false}}
            arguments:
              b: {type: int, size: 64}
              a: {type: int, size: 64, fill: (i - 32) * 2**25}
              scale: {type: int, value: 1}
              OFFSET: {type: int}
              n: {type: int, value: 64}
            kernels: {affine: {source: affine.any, grid: 1, block: 64}}
            validators: [{argument: b, expression: "a[i]", atol: 1}]
            """)
        wrong = "wrong_result: .*64 of 64"
        self.assert_outcomes(rows, wrong, "ok", "ok", wrong)


class Defaults(ScriptedCase):
    def statuses_of(self, kind, wanted, *outputs, size=4096):
        """Each output is an expression of `w[i]`, the wanted value."""
        lines = [f"if V == {k}: y[i] = {output}" for k, output in enumerate(("w[i]", *outputs))]
        self.write("t.script", "\n".join(lines))
        spec = f"""
            parameters: {{V: range({len(lines)})}}
            arguments:
              y: {{type: {kind}, size: {size}}}
              w: {{type: double, size: {size}, fill: "{wanted}"}}
            kernels: {{t: {{source: t.script, grid: {size}, block: 1}}}}
            validators: [{{argument: y, expression: "w[i]"}}]
            timing: {{samples: 1}}
            """
        self.done = self.ktune(self.write("t.yaml", spec), "--searcher", "exhaustive")
        rows = sorted(self.searched(), key=lambda row: row[0]["V"])
        self.assertEqual(rows[0][1], "ok")
        return [status == "ok" for _, status, _ in rows[1:]]

    def test_bfloat16_may_be_a_step_off_but_not_biased(self):
        outputs = "w[i] * (1 + (-1) ** i / 256)", "w[i] * 1.03", "w[i] * 1.012"
        self.assertEqual(self.statuses_of("bfloat16", "sin(i)", *outputs), [True, False, False])

    def test_a_half_sum_may_not_lack_a_64th_of_its_terms(self):
        outputs = "w[i] + 2", "w[i] * 4032 / 4096"
        self.assertEqual(self.statuses_of("half", 2048, *outputs, size=1), [True, False])

    def test_a_mask_does_not_loosen_the_rest(self):
        wanted = "-1e9 if i % 8 else sin(i)"
        outputs = "w[i] * 1.00001", "w[i] + (0.01 if i == 8 else 0)"
        self.assertEqual(self.statuses_of("float", wanted, *outputs), [True, False])

    def test_an_expected_nan_must_be_written_and_nowhere_else(self):
        outputs = "-w[i] if i == 5 else w[i]", "i", "nan if i == 6 else w[i]"
        passes = self.statuses_of("float", "nan if i == 5 else i", *outputs, size=8)
        self.assertEqual(passes, [True, False, False])
        self.assertIn("gives NaN for 1 of the 8 numbers of 'y'", self.done.stderr)
