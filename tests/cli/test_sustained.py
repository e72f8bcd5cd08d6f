"""Runs back to back: `timing.mode: sustained`, and the settling of near-ties by default."""

import json

from portable import AFFINE, PortableCase
from support import ScriptedCase

# Microseconds for each KNOB: alone, and back to back. The last is no near-tie.
TIMES = {0: (5.2, 2.0), 1: (5.0, 1.5), 2: (5.3, 1.2), 3: (5.1, 1.4), 4: (8.0, 1.0)}


class ShortKernel(ScriptedCase):
    def write_spec(self, more="", times=TIMES, y="{type: float, size: 1}", statement="y[0] = 1"):
        alone, following = (list(column) for column in zip(*times.values(), strict=True))
        self.write(
            "short.script",
            f"time ({following}[knob] if back_to_back else {alone}[knob]) / 1000\n{statement}\n",
        )
        self.write(
            "short.yaml",
            f"""
            parameters:
              KNOB: {{values: {list(times)}, define: false}}
            arguments:
              y: {y}
              knob: {{type: int, value: KNOB}}
            kernels:
              short: {{source: short.script, threads: 1, block: 1}}
            validators: [{{argument: y, expression: 1}}]
            {more}
            """,
        )

    def tune(self, *words):
        (result,) = self.json("short.yaml", *words)
        return result

    def settled(self):
        return {
            json.loads(config)["KNOB"]
            for (config,) in self.sql(
                "SELECT config FROM measurements WHERE json_extract(metrics, '$.sustained_ms')"
            )
        }


class NearTies(ShortKernel):
    def test_the_near_tie_that_is_fastest_back_to_back_wins_everywhere(self):
        self.write_spec()
        summary = self.ktune("short.yaml").stdout
        self.assertRegex(summary, r"back to back\n1 +2 +5.300 µs .* 1.2\d\d µs\n2 +3 ")
        self.assertNotIn("tie", summary)
        self.assertRegex(summary, r"0.98x over the baseline, and 1.6\dx back to back")
        self.assertEqual(self.winner(), {"KNOB": 2})
        self.assertAlmostEqual(self.sql("SELECT time_ms FROM best")[0][0], 0.0053)
        self.assertEqual(self.json("pick", "short.yaml")["config"], {"KNOB": 2})
        self.assertEqual(self.tune()["leaders"][0]["config"], {"KNOB": 2})
        self.ktune("check", "short.yaml")
        self.assertEqual(self.winner(), {"KNOB": 2})

    def test_more_near_ties_than_a_final_round_holds_are_all_compared(self):
        times = {knob: (5 + knob / 100, 2 - knob / 40) for knob in range(20)}
        self.write_spec(times=times)
        self.tune()
        self.assertEqual(self.winner(), {"KNOB": 19})

    def test_a_clear_winner_of_a_later_run_beats_those_that_were_settled(self):
        self.write_spec(times=TIMES | {5: (4.0, 3.0)})
        self.tune("--set", "KNOB=0,1,2,3")
        self.assertEqual(self.winner(), {"KNOB": 2})
        self.tune()
        self.assertEqual(self.winner(), {"KNOB": 5})

    def test_a_merge_settles_the_ties_between_its_databases(self):
        self.write_spec()
        self.tune("--set", "KNOB=0,1")
        self.tune("--set", "KNOB=0,2", "--db", "other.db")
        self.assertEqual(self.winner(), {"KNOB": 1})
        self.ktune("merge", "other.db")
        self.assertEqual(self.winner(), {"KNOB": 2})

    def test_a_diff_does_not_take_another_near_tie_for_a_change(self):
        for last in 1.1, 0.9:
            self.write_spec(times={0: (15.0, 1.0), 1: (16.4, last)})
            self.tune()
        (diff,) = self.json("diff", "short.yaml")
        self.assertEqual((self.winner(), diff["outcome"]), ({"KNOB": 1}, "noise"))

    def test_times_that_are_longer_back_to_back_settle_nothing(self):
        self.write_spec(times={0: (5.0, 9.0), 1: (5.1, 8.0), 2: (6.0, 7.0)})
        self.tune()
        self.assertEqual((self.winner(), self.settled()), ({"KNOB": 0}, set()))

    def test_each_objective_is_settled_by_its_own_formula(self):
        for objective, knob in ("{maximize: 1 / time_ms}", 2), ("{minimize: 100 + KNOB}", 0):
            self.write_spec(f"objective: {objective}")
            self.tune()
            self.assertEqual(self.winner(), {"KNOB": knob})

    def test_it_leaves_alone_a_cold_cache_a_cpu_long_kernels_and_counters(self):
        long = {knob: (100 * alone, 100 * then) for knob, (alone, then) in TIMES.items()}
        for device, spec in (
            ("gpu", {"more": "timing: {cache: cold}"}),
            ("cpu", {}),
            ("gpu", {"times": long}),
            ("gpu", {"y": "{type: int, size: 1, fill: 0}", "statement": "y[y[0]] = y[0] + 1"}),
        ):
            with self.subTest(device=device, spec=spec):
                self.env["KTUNE_SCRIPTED_DEVICES"] = device
                self.write_spec(**spec)
                self.assertEqual(self.tune()["leaders"][0]["config"], {"KNOB": 1})
                self.assertEqual(self.settled(), set())

    def test_a_kernel_that_fails_only_on_its_own_output_is_not_blamed(self):
        for failure in "crash", "fault 'lost'", "y[1] = 7":
            with self.subTest(failure):
                self.write_spec(
                    y="{type: float, size: 1, fill: 0}",
                    statement=f"if y[0] > 0: {failure}\ny[0] = y[0] + 1",
                )
                self.assertEqual(self.tune()["leaders"][0]["config"], {"KNOB": 1})
                self.assertEqual(set(self.statuses()), {"ok"})

    def test_a_kernel_that_reads_no_output_is_blamed_for_what_it_does_back_to_back(self):
        self.write_spec(statement="y[0] = 1\nif knob == 2 and back_to_back: y[1] = 7")
        self.tune()
        self.assertEqual(self.winner(), {"KNOB": 3})
        self.assertIn("out_of_bounds", self.statuses())


class Mode(ShortKernel):
    def test_sustained_times_are_back_to_back_and_a_revision_of_their_own(self):
        slow = {knob: (100 * alone, 100 * then) for knob, (alone, then) in TIMES.items()}
        self.write_spec(times=slow)
        self.tune("--set", "KNOB=1,4")
        self.write_spec("timing: {mode: isolated}", slow)
        self.tune("--set", "KNOB=1,4")
        self.assertEqual((self.winner(), len(self.statuses())), ({"KNOB": 1}, 2))
        self.write_spec("timing: {mode: sustained, samples: 1}", slow)
        best = self.tune("--set", "KNOB=1,4")["leaders"][0]
        self.assertEqual(best["config"], {"KNOB": 4})
        self.assertAlmostEqual(best["time_ms"], 0.1, delta=0.02)

    def test_the_time_is_that_of_a_device_that_has_been_busy(self):
        self.write("knob.script", "time 2 if launches < 20 else 3\ny[i] = i\n")
        self.edit("knob.yaml", "validators:", "timing: {mode: sustained, samples: 3}\nvalidators:")
        (result,) = self.json("knob.yaml", "--set", "KNOB=1")
        self.assertEqual(self.sql("SELECT DISTINCT time_ms FROM samples"), [(3,)])
        self.assertEqual(result["leaders"][0]["time_ms"], 3)

    def test_a_failure_on_the_kernels_own_output_says_so(self):
        self.write_spec(
            "timing: {mode: sustained}",
            y="{type: int, size: 1, fill: 0}",
            statement="if y[0]: y[1] = 7\ny[0] = 1",
        )
        (result,) = self.json("run", "short.yaml", code=1)
        self.assertRegex(
            result["message"], "^run back to back, with no buffer restored.*past the end"
        )

    def test_a_cold_cache_is_refused(self):
        self.write_spec("timing: {mode: sustained, cache: cold}")
        error = self.ktune("space", "short.yaml", code=2).stderr
        self.assertRegex(error, r"short.yaml:9:\d+: .*cannot be cold")


class OnDrivers(PortableCase):
    def test_steps_of_every_kind_can_run_back_to_back(self):
        self.kernel("affine", *AFFINE)
        one = "{launch: affine, arguments: [b, a, scale, offset, n]%s}"
        for steps, expected in (
            (f"[{one % ''}, {{swap: [a, b]}}, {one % ''}]", "4 * i + 3"),
            (f"[{{fill: {{b: 0}}, timed: false}}, {one % ', queue: 1'}]", "2 * i + 1"),
        ):
            self.tune(f"""
            problem: {{n: 1001}}
            arguments:
              a: {{type: int, size: n, fill: i, access: read_write}}
              b: {{type: int, size: n}}
              scale: {{type: int, value: 2}}
              offset: {{type: int, value: 1}}
              n: {{type: int}}
            kernels:
              affine: {{source: affine.any, threads: n, block: 64}}
            steps: {steps}
            validators: [{{argument: b, expression: {expected}}}]
            timing: {{mode: sustained, samples: 1}}
            """)
