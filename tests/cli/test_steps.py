"""Steps: what one run does, and which part of it is timed."""

import json
import struct

from portable import AFFINE, PortableCase, npy_bytes

# `affine` does to = scale * from + offset.
COMMON = """
            problem: {n: 1001}
            kernels:
              affine:
                source: affine.any
                arguments: [b, a, scale, offset, n]
                threads: n
                block: 64"""

# A long chain of operations that no compiler can shorten, within lavapipe's limit on loops.
SPIN = (
    "uint *state, int rounds",
    """
    uint value = state[THREAD(x)];
    for (int k = 0; k < rounds; k++)
        value = (value ^ (value >> 7)) * value + 1u;
    state[THREAD(x)] = value;
    """,
)


class Steps(PortableCase):
    def tune_affine(self, text, **options):
        self.kernel("affine", *AFFINE)
        return self.tune(COMMON + text, **options)

    def test_a_while_loop_shrinks_its_launch_and_swaps_its_buffers(self):
        self.kernel(
            "fold",
            "int *to, int *from, int left, int width",
            """
            int i = THREAD(x), sum = 0;
            for (int k = i * width; k < min(left, (i + 1) * width); k++)
                sum += from[k];
            if (i * width < left)
                to[i] = sum;
            """,
        )
        rows = self.tune("""
            problem: {n: 1001}
            parameters:
              STOP: {values: [1, 2], define: false}
              WIDTH: {values: [2, 10, 32], define: false}
            arguments:
              spare: {type: int, size: n}
              data: {type: int, size: n, fill: i}
              left: {type: int, value: n}
              WIDTH: {type: int}
            kernels:
              fold: {source: fold.any, threads: left / WIDTH, block: 64}
            steps:
              - while: left > STOP
                do:
                  - launch: fold
                  - set: {left: ceil_div(left, WIDTH)}
                  - swap: [data, spare]
            validators: [{argument: data, expression: n * (n - 1) // 2, count: 1}]
            """)
        early = r"wrong_result: data\[0\]: got {}, want 500500"
        sums = [early.format(sum(range(stop))) for stop in (512, 1000)]
        self.assert_outcomes(rows, "ok", "ok", "ok", *sums, "ok")

    def test_for_loops_nest_and_reach_scalars_and_conditions(self):
        rows = self.tune_affine("""
            parameters: {LAST: {values: [3, 4], define: false}}
            arguments:
              a: {type: int, size: n, fill: i}
              b: {type: int, size: n}
              scale: {type: int, value: 2}
              offset: {type: int, value: 0}
              n: {type: int}
            steps:
              - for: round
                in: range(2)
                do:
                  - for: offset
                    in: range(round + 1, LAST)
                    do:
                      - if: offset == 2
                        then: [{launch: affine}]
                        else:
                          - launch: affine
                            arguments: [b, a, {type: int, value: round + 3}, offset, n]
                      - swap: [a, b]
            validators: [{argument: a, expression: 2 * (2 * (3 * i + 1) + 2) + 2}]
            """)
        self.assert_outcomes(rows, "ok", r"wrong_result: a\[0\]: got 131, want 10;")

    def test_a_branch_that_is_not_taken_is_not_compiled(self):
        self.kernel("broken", "int *b", "this does not compile")
        rows = self.tune_affine("""
              broken: {source: broken.any, arguments: [b], grid: 1, block: 1}
            parameters: {FUSED: [false, true]}
            arguments:
              a: {type: int, size: n, fill: i}
              b: {type: int, size: n}
              scale: {type: int, value: 2}
              offset: {type: int, value: 1}
              n: {type: int}
            steps:
              - if: ! FUSED
                then: [{launch: affine}]
                else: [{launch: broken}]
            validators: [{argument: b, expression: 2 * i + 1}]
            """)
        self.assert_outcomes(rows, "ok", "compile_failed: .*broken")

    def test_without_steps_kernels_run_in_order_and_share_buffers(self):
        rows = self.tune_affine("""
              second:
                source: affine.any
                entry: affine
                arguments: [c, b, {type: int, value: 5}, {type: int, value: BUG}, n]
                grid: n / 64
                block: 64
            parameters: {BUG: {values: [0, 1], define: false}}
            arguments:
              a: {type: int, size: n, fill: random}
              b: {type: int, size: n}
              c: {type: int, size: n}
              scale: {type: int, value: 2}
              offset: {type: int, value: 1}
              n: {type: int}
            validators: [{argument: c, expression: 5 * (2 * a[i] + 1)}]
            """)
        self.assert_outcomes(rows, "ok", r"wrong_result: c\[0\].*1001 of 1001 differ")

    def test_a_read_back_ends_a_loop_and_every_sample_starts_afresh(self):
        # A sample that began where the last one ended would launch too large a block.
        rows = self.tune_affine("""
            parameters: {LIMIT: {values: [5000, 9000], define: false}}
            arguments:
              a: {type: int, size: n, fill: i}
              b: {type: int, size: n}
              scale: {type: int, value: 2}
              offset: {type: int, value: 0}
              n: {type: int}
            steps:
              - read: {offset: a[1] - 1}
              - {launch: affine, block: 64 + 2**20 * offset}
              - while: offset < LIMIT
                do:
                  - {launch: affine, arguments: [a, a, scale, {type: int, value: 0}, n]}
                  - read: {offset: a[-1] + a[0]}
              - launch: affine
            validators: [{argument: b, expression: 16 * i + 8000}]
            timing: {samples: 3}
            """)
        self.assert_outcomes(rows, "ok", r"wrong_result: b\[0\]: got 16000, want 8000")

    def test_a_long_loop_runs_every_launch(self):
        rows = self.tune_affine("""
            arguments:
              a: {type: int, size: n, fill: i}
              b: {type: int, size: n}
              scale: {type: int, value: 1}
              offset: {type: int, value: 0}
              n: {type: int}
            steps:
              - for: offset
                in: range(300)
                do: [{launch: affine}, {copy: {from: b, to: a}, timed: false}]
              - for: offset
                in: range(1200)
                do: [{launch: affine}, {swap: [a, b]}]
            validators: [{argument: a, expression: i + sum(range(300)) + sum(range(1200))}]
            """)
        self.assert_outcomes(rows, "ok")

    def test_steps_take_every_form_of_fill_and_copy(self):
        self.kernel("affine", *AFFINE)
        (self.dir / "three.npy").write_bytes(npy_bytes("<i8", (3,), struct.pack("<3q", 7, 8, 9)))
        self.run_and_save(
            COMMON
            + """
            arguments:
              a: {type: int, size: n}
              b: {type: int, size: n}
              scale: {type: int, value: 2}
              offset: {type: int, value: 0}
              n: {type: int}
              bytes: {type: uint8, size: 7}
              wide: {type: double, size: 3}
              listed: {type: int, size: 3}
              from_file: {type: int, size: 3}
              drawn: {type: float, size: n}
              ranged: {type: int, size: n}
              normal: {type: float, size: n}
              longer: {type: int, size: 5, fill: -1}
              total: {type: int, size: 2, fill: 0}
            steps:
              - fill: {a: 3, bytes: 200, wide: 0.1}
              - launch: affine
              - fill: {a: b[i] + i}
              - fill: {listed: {values: [4, 5, offset]}, from_file: {file: three.npy}}
              - fill: {drawn: random, ranged: {random: [5, 8]}, normal: {normal: [50, 1]}}
              - copy: {from: from_file, to: longer}
              - for: offset
                in: [10, 20]
                do:
                  - fill: {b: i + offset}
                  - fill: {total: total[i] + b[i]}
            validators: []
            timing: {samples: 2}
            """
        )
        self.assertEqual(self.saved("a", "i"), list(range(6, 1007)))
        self.assertEqual(self.saved("bytes", "B"), [200] * 7)
        self.assertEqual(self.saved("wide", "d"), [0.1] * 3)
        self.assertEqual(self.saved("listed", "i"), [4, 5, 0])
        self.assertEqual(self.saved("longer", "i"), [7, 8, 9, -1, -1])
        self.assertEqual(self.saved("total", "i"), [30, 32])
        self.assertEqual(set(self.saved("ranged", "i")), {5, 6, 7})
        drawn = self.saved("drawn", "f")
        self.assertTrue(-1 <= min(drawn) < -0.9 and 0.9 < max(drawn) < 1)
        self.assertAlmostEqual(sum(self.saved("normal", "f")) / 1001, 50, delta=0.2)

    def test_queues_follow_the_default_one_and_are_joined_by_wait(self):
        self.kernel("spin", *SPIN)
        rows = self.tune_affine("""
              spin:
                source: spin.any
                arguments: [state, {type: int, value: 20000}]
                grid: 1
                block: 64
            parameters: {WAIT: {values: [0, 1, 2], define: false}}
            arguments:
              state: {type: uint, size: 64, fill: i}
              a: {type: int, size: n}
              b: {type: int, size: n}
              c: {type: int, size: n}
              d: {type: int, size: n}
              e: {type: int, size: n}
              scale: {type: int, value: 2}
              offset: {type: int, value: 1}
              n: {type: int}
            steps:
              - launch: spin
              - fill: {a: 3}
              - {launch: spin, queue: 1}
              - {launch: affine, queue: 1}
              - {copy: {from: a, to: c}, queue: 2}
              - {if: WAIT == 0, then: [{wait: all}]}
              - {if: WAIT == 1, then: [{wait: [1, 2]}]}
              - {if: WAIT == 2, then: [{wait: 2}, {wait: 1}]}
              - {launch: affine, arguments: [d, b, scale, offset, n]}
              - {launch: affine, arguments: [e, b, scale, scale, n], queue: 7}
            validators:
              - {argument: c, expression: 3}
              - {argument: d, expression: 15}
              - {argument: e, expression: 16}
            """)
        self.assert_outcomes(rows, "ok", "ok", "ok")

    def test_untimed_steps_are_left_out_on_any_queue(self):
        self.kernel("spin", *SPIN)
        self.tune("""
            parameters: {CASE: {values: [timed, before, between, inside, beside], define: false}}
            arguments:
              state: {type: uint, size: 256, fill: i}
              other: {type: uint, size: 64, fill: i}
            kernels:
              slow: &spin
                source: spin.any
                entry: spin
                arguments: [state, {type: int, value: 60000}]
                grid: 4
                block: 64
              quick: {<<: *spin, arguments: [other, {type: int, value: 1}], grid: 1}
            steps:
              - {if: CASE == 'timed', then: [{launch: slow}]}
              - {if: CASE == 'before', then: [{launch: slow, timed: false}]}
              - {launch: quick, queue: 1 if CASE == 'beside' else 0}
              - {if: CASE == 'beside', then: [{launch: slow, timed: false}]}
              - {if: CASE == 'between', then: [{launch: slow, timed: false}, {launch: quick}]}
              - {if: CASE == 'inside', timed: false, then: [{launch: slow}]}
            validators: []
            timing: {samples: 5}
            """)
        query = """SELECT config, min(samples.time_ms) FROM measurements
                   JOIN samples ON measurement_id = id GROUP BY config"""
        least = {json.loads(config)["CASE"]: time for config, time in self.sql(query)}
        slow = least.pop("timed")
        self.assertEqual(len(least), 4)
        # The two kernels' work differs by a factor of 240000.
        self.assertEqual({case: time for case, time in least.items() if time > slow / 2}, {}, slow)

    def test_a_step_that_cannot_run_fails_only_its_configuration(self):
        rows = self.tune_affine("""
            parameters: {BUG: {values: range(5), define: false}}
            arguments:
              a: {type: int, size: n, fill: i}
              b: {type: int, size: n}
              small: {type: int, size: 2}
              scale: {type: int, value: 1}
              offset: {type: int, value: 0}
              n: {type: int}
            steps:
              - {launch: affine, queue: 8 if BUG == 1 else 0}
              - {if: BUG == 2, then: [{copy: {from: a, to: small}}]}
              - {if: BUG == 3, then: [{read: {offset: a[n]}}]}
              - {if: BUG == 4, then: [{set: {offset: 2**31}}]}
            validators: [{argument: b, expression: i}]
            """)
        causes = ["from 0 to 7", "do not fit", "out of range", "'offset'"]
        self.assert_outcomes(rows, "ok", *(rf"launch_failed: .*spec.yaml:\d+.*{c}" for c in causes))
