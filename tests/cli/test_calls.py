"""Host functions on the cpu back end: C, C++, OpenMP and Fortran."""

import shutil
import subprocess
import unittest

from support import Case

SPEC = """
problem: {{n: 64}}
parameters: {parameters}
arguments: {arguments}
kernels: {{f: {{{kernel}}}}}
validators: [{{argument: y, expression: "{expected}"}}]
timing: {{samples: 1}}
"""
SCALE = "{y: {type: float, size: n}, x: {type: float, size: n, fill: random}, n: {type: int}}"
SCALE_C = """
void scale(float *y, const float *x, int n) {
    for (int i = 0; i < n; i++)
        y[i] = 3 * x[i];
}
"""
POINT = "{struct: {x: float, id: int}}"

needs_fortran = unittest.skipUnless(shutil.which("gfortran"), "gfortran is not installed")


class CallCase(Case):
    has_one_compiler = False

    def spec(self, kernel, arguments=SCALE, expected="3 * x[i]", parameters="{}"):
        keys = {"kernel": kernel, "arguments": arguments, "expected": expected}
        return self.write("f.yaml", SPEC.format(parameters=parameters, **keys))

    def passes(self, *spec, **keys):
        self.ktune("run", self.spec(*spec, **keys))

    def fails(self, *spec, code=1, **keys):
        done = self.ktune("run", self.spec(*spec, **keys), code=code)
        return done.stdout + done.stderr

    def outcomes(self, *spec, **keys):
        """The status and the message for each value of the only parameter."""
        self.ktune(self.spec(*spec, **keys), "--searcher", "exhaustive")
        return {next(iter(config.values())): rest for config, *rest in self.searched()}


class Spec(CallCase):
    def test_what_a_call_cannot_have_is_refused(self):
        self.write("f.c", SCALE_C)
        for kernel, message in {
            "source: f.c, call: scale, block: 64": "a call has no 'block'",
            "source: f.c, call: scale, threads: n": "a call has no 'threads'",
            "source: f.c, call: scale, entry: scale": "both 'call' and 'entry'",
            "source: f.c, threads: n": "name its function with 'call'",
            "source: f.c, language: c, threads: n": "needs 'call'",
            "source: f.cl, call: scale": "OpenCL has no host functions",
            "source: f.c, call: 'scale(); abort'": "the name of a function",
        }.items():
            self.assertIn(message, self.fails(kernel, code=2))
        self.spec("source: f.c, call: scale")
        self.edit("f.yaml", "timing:", "steps: [{launch: f, grid: 1}]\ntiming:")
        self.assertIn("a call has no 'grid'", self.ktune("run", "f.yaml", code=2).stderr)

    def test_the_cpu_takes_only_its_own_specs(self):
        done = self.ktune("run", "knob.yaml", "--backend", "cpu", code=2)
        self.assertIn("not every kernel has a source for cpu", done.stderr)
        self.write("f.c", SCALE_C)
        done = self.ktune("run", self.spec("source: f.c, call: scale"), "--sanitize", code=2)
        self.assertIn("--sanitize is not available on cpu", done.stderr)

    def test_a_missing_compiler_is_named(self):
        self.write("f.cpp", SCALE_C)
        self.env["CXX"] = "no-such-compiler"
        self.assertIn(
            "cannot run no-such-compiler", self.fails("source: f.cpp, call: scale", code=3)
        )


class Isolation(CallCase):
    def test_each_fault_is_its_configuration_s(self):
        self.write(
            "f.c",
            """
            #include <stdio.h>
            #include <stdlib.h>
            void scale(float *y, const float *x, int n) {
                for (int i = 0; i < n; i++)
                    y[i] = 3 * x[i];
                for (int k = 0; MODE == 1 && k < 1000; k++)
                    puts("chatter chatter chatter chatter chatter chatter chatter chatter");
                if (MODE == 2) exit(0);
                if (MODE == 3) y[n] = 1;
                if (MODE == 4) y[n + 16400] = 1;
                if (MODE == 5) y[n + 4000000] = 1;
            }
            """,
        )
        self.spec("source: f.c, call: scale", parameters="{MODE: range(6)}")
        self.assertNotIn("chatter", self.ktune("f.yaml").stdout)
        found = {config["MODE"]: (status, message) for config, status, message in self.searched()}
        self.assertEqual(
            [found[mode][0] for mode in range(6)],
            ["ok", "ok", "crashed", "out_of_bounds", "crashed", "crashed"],
        )
        self.assertIn("called exit(0)", found[2][1])
        self.assertIn("past the end of 'y'", found[4][1])

    def test_configurations_share_no_state(self):
        self.write(
            "f.cpp",
            """
            #include <omp.h>
            inline int &own() { static int value = MODE; return value; }
            void scale(float *y, const float *x, int n) {
                volatile float denormal = 1e-40f;
                bool is_clean = own() == MODE && omp_get_max_threads() == 2 && denormal * 2 > 0;
                omp_set_num_threads(3);
            #pragma omp parallel for
                for (int i = 0; i < n; i++)
                    y[i] = is_clean ? 3 * x[i] : 0;
            }
            """,
        )
        self.env |= {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
        kernel = "source: f.cpp, call: scale, options: -fopenmp -ffast-math"
        found = self.outcomes(kernel, parameters="{MODE: range(3)}")
        self.assertEqual([status for status, _ in found.values()], ["ok"] * 3)


class Types(CallCase):
    MIXED = f"""{{y: {{type: float, size: n}}, x: {{type: float4, size: n / 4, fill: random}},
        points: {{type: {POINT}, size: n, fill: "[2, i]"}}, one: {{type: {POINT}, value: [3, 0]}},
        bits: {{type: float, size: 1, fill: 0, reinterpret: true}},
        z: {{type: complex64, value: 1}}, none: {{type: long, size: 0}}, n: {{type: int}}}}"""
    BODY = """
        typedef struct { float x; int id; } Point;
        static void mix(float *y, const float (*x)[4], const Point points[], Point one, int *bits,
                        COMPLEX z, long long *none, unsigned long n) {
            for (unsigned long i = 0; i < n; i++)
                y[points[i].id] = x[i / 4][i % 4] * one.x * REAL + *bits + (none != 0);
        }
        void defined_elsewhere(void);
        int main(void) { defined_elsewhere(); return 0; }
    """

    def test_c_and_cpp_take_every_kind_of_argument(self):
        self.write("f.c", "#define COMPLEX float _Complex\n#define REAL __real__ z" + self.BODY)
        self.write(
            "f.cpp",
            "#include <complex>\n#define COMPLEX std::complex<float>\n#define REAL z.real()"
            + self.BODY,
        )
        for name in "f.c", "f.cpp":
            self.passes(f"source: {name}, call: mix", self.MIXED)
            wider = self.MIXED.replace("id: int", "id: long", 1)
            self.assertIn("cannot call mix(", self.fails(f"source: {name}, call: mix", wider))

    def test_cpp_resolves_the_name(self):
        self.write(
            "f.cpp",
            """
            namespace ns {
            enum class Way { UP, DOWN };
            struct Ops {
                template <int BY, class T, class Count>
                static int scale(T *y, const T *x, Count &n, float more = 0) {
                    while (n--) y[n] = BY * x[n] + more;
                    return 1;
                }
                template <int BY> static void scale(double *, double *) {}
            };
            void turn(float *y, const float *x, int n, Way way) {
                for (int i = 0; i < n; i++) y[i] = way == Way::DOWN ? 3 * x[i] : 0;
            }
            }
            """,
        )
        self.passes("source: f.cpp, call: 'ns::Ops::scale<FACTOR>'", parameters="{FACTOR: [3]}")
        self.passes("source: f.cpp, call: 'ns::turn', arguments: [y, x, n, {type: int, value: 1}]")

    def test_a_wrong_argument_does_not_compile(self):
        for name in "f.c", "f.cpp":
            self.write(name, SCALE_C)
            kernel = f"source: {name}, call: scale, options: -w"
            for old, new in [
                ("x: {type: float", "x: {type: double"),
                ("x: {type: float", "x: {type: int"),
                ("n: {type: int}", "n: {type: float}"),
                ("n: {type: int}", "n: {type: long}"),
                ("n: {type: int}", "count: {type: int, size: 1}"),
                (", n: {type: int}", ""),
            ]:
                with self.subTest(name=name, new=new):
                    self.assertIn("cannot call scale(", self.fails(kernel, SCALE.replace(old, new)))
            self.write(name, "#include <stdbool.h>\nvoid scale(float *y, bool x, int n) {}\n")
            self.assertIn("cannot call scale(", self.fails(kernel))


class Building(CallCase):
    def test_paths_in_options_start_at_the_spec(self):
        self.write("lib/two.c", "int two(void) { return 2; }\n")
        self.write("one.c", "int one(void) { return 1 * UNIT; }\n")
        self.write("f.c", "int one(void), two(void);" + SCALE_C.replace("3", "(one() + two())"))
        build = ["cc", "-shared", "-fPIC", "two.c", "-o", "libtwo.so"]
        subprocess.run(build, cwd=self.dir / "lib", check=True)
        self.spec("source: f.c, call: scale, options: one.c -L lib -ltwo", parameters="{UNIT: [1]}")
        tune = [self.dir / "f.yaml", "--db", self.dir / "ktune.db"]
        self.ktune(*tune, cwd="/")
        self.edit("one.c", "1", "0")
        done = self.ktune("export", "f.yaml", "--format", "json", code=1)
        self.assertIn("one.c has changed", done.stderr)
        self.ktune(*tune, cwd="/", code=1)
        self.edit("lib/two.c", "2", "3")
        subprocess.run(build, cwd=self.dir / "lib", check=True)
        self.ktune(*tune, cwd="/")
        self.assertEqual(self.statuses(), ["ok", "wrong_result", "ok"])

    def test_calls_are_steps_and_references(self):
        self.write("f.c", SCALE_C + "void add(float *y, int n, float v) { while (n--) y[n] += v; }")
        self.write("plain.cpp", SCALE_C.replace("3 * x[i]", "3 * x[i] + 3"))
        self.write(
            "f.yaml",
            f"""
            problem: {{n: 64}}
            parameters: {{LEVEL: {{values: [-O0, -O2], define: false}}}}
            arguments: {SCALE}
            kernels:
              scale: {{source: f.c, call: scale, options: $LEVEL}}
              add: {{source: f.c, call: add, options: $LEVEL}}
              plain: {{source: plain.cpp, call: scale}}
            steps:
              - launch: scale
              - for: k
                in: [1, 2]
                do: [{{launch: add, arguments: [y, n, {{type: float, value: k}}]}}]
            validators: [{{argument: y, kernel: plain}}]
            timing: {{samples: 1}}
            """,
        )
        self.ktune("f.yaml")
        self.assertEqual(self.statuses(), ["ok", "ok"])
        launch = self.json("pick", "f.yaml")["launches"][0]
        self.assertEqual((launch["entry"], launch["call"], launch["block"]), ("scale", True, None))
        self.assertEqual(launch["options"], [self.winner()["LEVEL"]])
        self.ktune("export", "f.yaml", "-o", "tuned.h")
        subprocess.run(["cc", "-fsyntax-only", "-Werror", "tuned.h"], cwd=self.dir, check=True)
        self.ktune("check", "f.yaml", "--threshold", "10000%")


@needs_fortran
class Fortran(CallCase):
    FREE = """
        module shapes
          implicit none
        contains
          subroutine by_shape(y, x)  ! it asks the arrays for their extents
            real, intent(out) :: y(:, :)
            real, intent(in) :: x(:, :)
            if (size(x, 1) == 16) y = FACTOR * x
          end subroutine
        end module

        subroutine bound(y, x, &
                       & n) bind(C, name="Scale_In_C")
          use iso_c_binding
          integer(c_int), value :: n
          real(c_float) :: y(n), x(n); y = FACTOR * x
        end

        integer function plain(y, x, n)
          real y(*), x(*)
          y(1:n) = FACTOR * x(1:n)
          plain = 0
        end function
    """
    FIXED = """
        C     The end of a line is not read, and it's no matter what a comment says.
              SUBROUTINE SCALE(Y, X,                                            00000020
             $                 N)
              IMPLICIT DOUBLE PRECISION (A-H, O-Z)
              INCLUDE 'sizes.inc'
              DIMENSION X(N), Y(N)
              DO 10 I = 1, N
           10 Y(I) = MORE * X(I)
              END
    """

    def test_each_kind_of_procedure(self):
        self.write("f.f90", self.FREE)
        shaped = "{y: {type: float, size: [4, 16]}, x: {type: float, size: [4, 16], fill: random}}"
        for name, arguments in ("by_shape", shaped), ("Scale_In_C", SCALE), ("PLAIN", SCALE):
            with self.subTest(name):
                self.passes(f"source: f.f90, call: {name}", arguments, parameters="{FACTOR: [3]}")

    def test_the_fixed_form(self):
        self.write("old/f.f", self.FIXED)
        self.write("old/sizes.inc", "C\n      PARAMETER (MORE = 3)\n")
        self.passes("source: old/f.f, call: scale", SCALE.replace("float", "double"))
        self.assertIn("Type mismatch", self.fails("source: old/f.f, call: scale"))
        self.assertIn("no subroutine or function named f", self.fails("source: old/f.f, call: f"))
