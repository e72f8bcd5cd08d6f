"""A parameter that changes neither a program nor a launch is named, and no other is."""

import re

from portable import PortableCase, on
from support import Case, ScriptedCase

WARNING = r"warning: the parameter (\w+) changes neither a program nor a launch: (.*)"


def reasons(done):
    """By the name of each parameter that a warning calls idle."""
    found = re.findall(WARNING, done.stderr)
    assert len(found) == len(dict(found)) == done.stderr.count("warning"), done.stderr
    return dict(found)


class FromTheText(Case):
    """`ktune space` has no device and no compiler."""

    def space(self, source, parameters="P: [1, 2]", keys="grid: 1", rest="", other=""):
        self.write("t.cl", source + "\n")
        spec = f"""
            parameters: {{{parameters}}}
            arguments: {{a: {{type: int, size: 1}}}}
            kernels: {{f: {{source: t.cl, {keys}}}, {other}}}
            {rest}
            """
        return self.ktune("space", self.write("t.yaml", spec))

    def test_a_warning_gives_the_place_and_the_reason(self):
        self.assertEqual(
            self.space("#if USE_FMAA\n#endif", "USE_FMA: [0, 1]").stderr,
            "t.yaml:1:14: warning: the parameter USE_FMA changes neither a program nor a launch: "
            "the source never uses USE_FMA; did you mean 'USE_FMAA'?\n",
        )

    def test_each_reason(self):
        self.write("h.h", "// a header\n#if defined(P)\n#endif\n")
        for reason, *case in (
            ("never uses P$", "// P\n/* P\nP */"),
            ("^t.cl:2 only asks whether P is defined", "//\n#ifdef P\n#endif", "P: [false, true]"),
            ("^h.h:2 only asks", '#include "h.h"'),
            ("its use at t.cl:1 ", "#define NEVER_USED (P + 1)"),
            ("`define: false`", "P", "P: {values: [1, 2], define: false}"),
            ("never uses P$", "", "P: [1, 2, 3]", "grid: 1", "constraints: [P < 3]"),
        ):
            with self.subTest(case):
                self.assertRegex(reasons(self.space(*case))["P"], reason)

    def test_a_use_by_the_reference_alone_is_none(self):
        self.write("g.cl", "P\n")
        rest = "validators: [{argument: a, kernel: g}]"
        self.assertIn("P", reasons(self.space("", rest=rest, other="g: {source: g.cl, grid: 1}")))

    def test_an_override_is_pointed_out_even_if_the_launch_changes(self):
        self.write("h.h", "//\n#undef P\n#define P 16\n")
        for keys in "grid: 1", "grid: P":
            self.assertEqual(
                self.space('#include "h.h"\nP', keys=keys).stderr,
                "h.h:3: warning: this #define overrides the parameter P; put it under #ifndef P\n",
            )

    def test_a_parameter_that_may_reach_the_source_is_not_named(self):
        self.write("g.cl", "P\n")
        for case in (
            ["#ifndef P\n#define P 16\n#endif\nP"],
            ["#ifndef kernel_tuner\n#define P 16\n#endif\nP"],
            ["#define Q P\nenum { R = Q };\n#undef P\n#define P 1"],
            ['#pragma push_macro("P")\n#define P 1\n#pragma pop_macro("P")\nP'],
            ['_Pragma("unroll P")'],
            ["#include <the_compilers_own.h>"],
            ["#define OF(axis) P_##axis\nOF(X)", "P_X: [1, 2]"],
            ["#define ADD P\nOP", "P: [1, 2], OP: [MUL, ADD]"],
            ["#define ADD P\nOP", "P: [1, 2]", "grid: 1, defines: {OP: ADD}"],
            ["Q", "P: [1, 2]", "grid: 1, options: -DQ=P"],
            ["Q", "P: {values: [1, 2], define: false}", "grid: 1, defines: {Q: 2 * P}"],
            ["#define P 16\nP", "P: [1, 2]", "grid: 1", "", "g: {source: g.cl, grid: 1}"],
        ):
            with self.subTest(case):
                self.assertEqual(self.space(*case).stderr, "")

    def test_nor_is_one_that_reaches_a_launch(self):
        for keys, rest in (
            ("grid: half", "derived: {half: P / 2}"),
            ("grid: 1, block: P", ""),
            ("grid: 1, arguments: [a, {type: int, value: P}]", ""),
            ("grid: 1, options: -DQ=$P", ""),
            ("grid: 1", "steps: [{if: P == 1, then: [{launch: f}]}]"),
            ("grid: 1", "steps: [{fill: {a: P}}, {launch: f}]"),
            ("grid: 1", "steps: [{launch: f, queue: P}]"),
        ):
            with self.subTest(keys=keys, rest=rest):
                self.assertEqual(self.space("", keys=keys, rest=rest).stderr, "")

    def test_nor_is_one_that_cannot_vary_alone(self):
        for parameters, rest in (
            ("P: 1", ""),
            ("P: {values: [1, 2], when: false}", ""),
            ("P: [1, 2], Q: [1, 2]", "constraints: [P == Q]"),
        ):
            with self.subTest(parameters):
                self.assertEqual(self.space("Q", parameters, rest=rest).stderr, "")

    def test_templates_and_specialization_constants_are_uses_in_their_own_language(self):
        for name in "t.cu", "t.comp":
            self.write(name, "\n")
        for keys in "source: t.cu, entry: f<P>", "source: t.comp, specialization: {0: P}":
            spec = f"parameters: {{P: [1, 2]}}\nkernels: {{f: {{grid: 1, {keys}}}}}"
            self.assertEqual(self.ktune("space", self.write("t.yaml", spec)).stderr, "")

    def test_the_back_end_is_named_if_there_are_several(self):
        self.write("t.cu", "\n")
        self.write("t.cl", "P\n")
        spec = (
            "parameters: {P: [1, 2]}\nkernels: {f: {grid: 1, source: {cuda: t.cu, opencl: t.cl}}}"
        )
        (line,) = self.ktune("space", self.write("t.yaml", spec)).stderr.splitlines()
        self.assertIn("nor a launch with CUDA: ", line)


class WhileTuning(ScriptedCase):
    def test_a_quiet_run_warns_once(self):
        self.edit("knob.yaml", "parameters:", "parameters:\n  SPARE: [0, 1]")
        done = self.ktune("knob.yaml", "-q")
        self.assertEqual(list(reasons(done)), ["SPARE"])
        self.assertRegex(done.stderr, r"^knob.yaml:4:3: warning: ")


class FromTheCompiler(PortableCase):
    def search(self, parameters, *words, rest=""):
        spec = f"""
            parameters: {{{parameters}}}
            arguments: {{y: {{type: int, size: 1}}}}
            kernels: {{f: {{source: f.any, block: 1, grid: 1}}}}
            validators: []
            {rest}
            """
        return reasons(self.ktune(*self.spec(spec), "-q", *words))

    def test_a_small_space_compares_the_code(self):
        body = """
            #if MODE == fast
            y[0] = ITEMS;
            #endif
            """
        self.kernel("f", "int *y", body)
        parameters = "MODE: [fast, exact], ITEMS: [1, 2]"
        ((name, reason),) = self.search(parameters).items()
        self.assertEqual(name, "MODE")
        self.assertRegex(reason, r"the condition at f\.\w+:\d+ cannot compare text")
        self.assertEqual(self.search(parameters), {}, "a run that measures nothing asks nothing")

    def test_a_large_space_asks_whether_the_macro_is_expanded(self):
        header = """
            #ifndef H_H
            #define H_H
            #undef FIXED
            #define FIXED 4
            #endif
            """
        self.write("h.h", header)
        body = """
            KT_UNROLL(UNROLL) for (int k = 0; k < FIXED; k++) y[0] += k;
            #ifdef NEVER
            y[0] = DEAD;
            #endif
            #if WIDE == 3
            y[0] = RARE;
            #endif
            """
        self.kernel("f", "int *y", body, before='#include <ktune_kernel.h>\n#include "h.h"')
        names = "FIXED", "DEAD", "RARE", "UNROLL"
        parameters = "WIDE: [1, 2, 3], " + ", ".join(f"{name}: 'range(1, 9)'" for name in names)
        found = self.search(parameters, "--evaluations", 1)
        self.assertEqual(list(found), ["FIXED", "DEAD"])
        self.assertEqual(found["FIXED"], "the #define at h.h:4 may override it")

    @on("vulkan")
    def test_a_use_in_one_corner_of_a_space_counts(self):
        before = """
            #define BOTH (A == 5 && B == 6)
            #if BOTH
            #define KEEP(a, b) y[0] = b;
            #else
            #define KEEP(a, b)
            #endif
            """
        self.kernel("f", "int *y", "y[0] = A + B + C;\nKEEP(0,\nP)", before=before)
        for values in "[0]", "'range(100)'":
            parameters = f"A: 'range(2, 7)', B: 'range(5, 8)', P: [1, 2], C: {values}"
            self.assertEqual(self.search(parameters, "--evaluations", 1, "--fresh"), {})

    @on("vulkan")
    def test_so_does_one_where_the_constraints_leave_it_a_single_value(self):
        self.kernel("f", "int *y", "#if A\ny[0] = P;\n#endif")
        self.assertEqual(self.search("A: [0, 1], P: [1, 2]", rest="constraints: [A < P]"), {})
