"""Searches on a device whose speed drifts."""

import json
import statistics

from support import ScriptedCase

SPEC = """
parameters:
  K: {values: range(40), define: false}
arguments:
  y: {type: int, size: 1}
  k: {type: int, value: K}
kernels:
  drift: {source: drift.script, threads: 1, block: 1}
validators:
  - {argument: y, expression: 1}
"""

# K=0 is the baseline, and K=20 is twice as fast.
TRUE_TIME = "(1 + abs(k - 20) / 20)"

# The search goes in written order, so these files tell how far it has got.
MILESTONES = [f"if k == {k}: touch '{k}'" for k in (1, 5, 11, 17, 24, 30, 39)]

NOTE = "the device's speed drifted"


def between(first, last):
    return f"('{first}' in files and not '{last}' in files)"


class DriftCase(ScriptedCase):
    def script(self, slowness, *statements, spec=""):
        self.write("drift.yaml", SPEC + spec)
        lines = [*MILESTONES, f"time {TRUE_TIME} * ({slowness})", "y[i] = 1", *statements]
        self.write("drift.script", "\n".join(lines) + "\n")

    def start_afresh(self):
        for path in [*self.signals.iterdir(), *self.dir.glob("ktune.db*")]:
            path.unlink()

    def tune(self, *words):
        """The summary, and whether a note told of drift."""
        # The count of compilers sets the depth of the queue, and so when a retiming has its turn.
        done = self.ktune("drift.yaml", "--jobs", 1, "--json", *words)
        return json.loads(done.stdout)[0], NOTE in done.stderr

    def assert_corrected(self, *words):
        summary, has_note = self.tune(*words)
        self.assertEqual((self.winner(), has_note), ({"K": 20}, True))
        self.assertAlmostEqual(summary["speed_up"], 2, delta=0.1)
        self.assertEqual(sorted(config["K"] for config, *_ in self.searched()), [*range(40)])

    def count_files(self, prefix):
        return len(list(self.signals.glob(f"{prefix}*")))


class Drifting(DriftCase):
    def test_the_fastest_wins_by_its_true_speed_up_under_each_kind_of_drift(self):
        for slowness in (
            f"3 if {between(17, 24)} else 1",
            f"1.25 if {between(11, 30)} else 1",
            f"0.3 if {between(24, 30)} else 1",
            "2 if '17' in files else 1",
            "0.3 if '24' in files else 1",
            "1 + launches / 100",
            "1 / (1 + launches / 30)",
            "1 + abs(launches % 200 - 100) / 67",
        ):
            with self.subTest(slowness):
                self.start_afresh()
                self.script(slowness)
                self.assert_corrected()

    def test_times_are_stored_as_measured_beside_their_factor(self):
        self.script("3 if '11' in files else 1")
        done = self.ktune("drift.yaml")
        self.assertIn("1.00 to 3.00 times", done.stderr)
        self.assertIn("2.00x over the baseline, corrected for drift", done.stdout)
        query = "SELECT time_ms, objective, metrics ->> 'drift_factor', phase FROM best"
        self.assertEqual(self.sql(query), [(3, 1, 3, "final")])
        for row, time_ms in self.sql("SELECT id, time_ms FROM measurements"):
            samples = self.sql(f"SELECT time_ms FROM samples WHERE measurement_id = {row}")
            self.assertEqual(time_ms, statistics.median(sample for (sample,) in samples))
        # One round settles it, though most of the early rows have a lesser time than its winner.
        query = "SELECT count(*) FROM measurements WHERE phase = 'final' AND message IS NULL"
        self.assertLessEqual(self.sql(query)[0][0], 5)
        # It was not cut short as a loser.
        query = """SELECT count(*) FROM samples JOIN measurements ON id = measurement_id
                   WHERE phase = 'search' AND config ->> 'K' = 20"""
        self.assertEqual(self.sql(query), [(5,)])

    def test_the_correction_outlives_a_merge_and_a_new_objective(self):
        self.script("3 if '11' in files else 1")
        self.tune()
        self.ktune("merge", "ktune.db", "--db", "merged.db")
        self.assertEqual(self.winner("merged.db"), {"K": 20})
        self.script(
            "3 if '11' in files else 1",
            spec="metrics: {rate: 6 / time_ms}\nobjective: {maximize: rate}\n",
        )
        self.tune()
        query = "SELECT config, metrics ->> 'rate', objective FROM best"
        self.assertEqual(self.sql(query), [('{"K":20}', 2, 6)])

    def test_a_resumed_search_compares_with_the_stored_rows(self):
        for slowness, stored in (3, 15), (0.3, 22):
            with self.subTest(slowness):
                self.start_afresh()
                self.script(f"{slowness} if 'later' in files else 1")
                self.tune("--searcher", "exhaustive", "--evaluations", stored)
                self.touch("later")
                self.assert_corrected()

    def test_a_busy_machine_does_not_hide_that_a_resumed_search_is_slower(self):
        self.need_scripted_devices("cpu")
        for seed in 0, 2, 5:
            with self.subTest(seed):
                self.start_afresh()
                stall = f"(3 if (launches + {seed}) % 7 in [0, 2] else 1)"
                self.script(f"2 * {stall} if 'later' in files else 1")
                self.tune("--searcher", "exhaustive", "--evaluations", 11)
                self.touch("later")
                self.assert_corrected()

    def test_a_false_factor_does_not_decide_the_winner(self):
        # Only the baseline changes its speed, so every factor but 1 is wrong.
        for change in "4 if '24' in files", "4 if '39' in files", f"0.3 if {between(11, 24)}":
            with self.subTest(change):
                self.start_afresh()
                self.script(f"{change} and k == 0 else 1")
                self.assertTrue(self.tune()[1])
                self.assertEqual(self.winner(), {"K": 20})

    def test_each_device_has_its_own_factor(self):
        self.need_scripted_devices("gpu gpu")
        for slow in 0, 1:
            with self.subTest(slow):
                self.start_afresh()
                self.script(
                    f"3 if device == {slow} and '5' in files else 1",
                    "if k: touch 'busy-' + str(device)",
                    "if k: await 'busy-0'",
                    "if k: await 'busy-1'",
                )
                self.assert_corrected("--device", "all")

    def test_a_fast_spell_reaches_no_target(self):
        self.script(
            "0.5 if '5' in files else 1", spec="search: {searcher: exhaustive, target: 1.01}\n"
        )
        self.tune()
        self.assertEqual(self.winner(), {"K": 20})
        knobs = sorted(config["K"] for config, *_ in self.searched())
        self.assertEqual(knobs, [*range(len(knobs))])
        self.assertLess(len(knobs), 30)

    def test_a_slowdown_does_not_use_up_the_patience(self):
        self.script(
            "2 if '5' in files else 1", spec="search: {searcher: exhaustive, patience: 3}\n"
        )
        self.tune()
        self.assertEqual(self.winner(), {"K": 20})

    def test_a_slow_baseline_hands_the_readings_over(self):
        self.script(f"(3 if {between(17, 24)} else 1) * (40 if k == 0 else 1)")
        self.tune()
        self.assertEqual(self.winner(), {"K": 20})


class Steady(DriftCase):
    COUNT_READINGS = f"if k == 0 and {between(1, 39)}: touch 'reading-' + str(launches)"

    def test_noise_and_stalls_are_not_drift(self):
        for seed in 7, 29, 53:
            with self.subTest(seed):
                self.start_afresh()
                draw = f"(launches + {seed}) ** 3 % 1009"
                self.script(f"(0.95 + {draw} / 10090) * (4 if {draw} % 25 == 0 else 1)")
                self.assertFalse(self.tune()[1])
                query = "SELECT * FROM measurements WHERE objective != time_ms OR message NOT NULL"
                self.assertEqual(self.sql(query), [])

    def test_readings_take_a_few_percent_of_the_launches(self):
        self.script("1", self.COUNT_READINGS, "touch 'launch-' + str(launches)")
        self.tune()
        self.assertLess(self.count_files("reading"), 0.07 * self.count_files("launch"))

    def test_kernels_that_take_seconds_are_read_less(self):
        self.script("2000", self.COUNT_READINGS, "touch 'launch-' + str(launches)")
        self.tune()
        self.assertLess(self.count_files("reading"), 0.02 * self.count_files("launch"))

    def test_a_reading_in_a_damaged_worker_is_held_against_nobody(self):
        # The first worker gives wrong results from K=5 on, just before the first reading.
        self.script(
            "1",
            "if launches == 0 and '5' in files: touch 'replaced'",
            f"if launches and {between(5, 'replaced')}: y[i] = 0",
        )
        self.tune()
        self.assertEqual(self.sql("SELECT DISTINCT status FROM measurements"), [("ok",)])
