"""A configuration ships only once it has passed on other inputs too."""

import json
import re
import shlex

from support import ScriptedCase

# The objective makes the winner certain: the largest V that passes.
SPEC = """
    problem: {n: 600}
    parameters:
      V: {values: [0, 1, 2], define: false}
    arguments:
      y: {type: float, size: n}
      x: {type: float, size: n, fill: random}
      v: {type: int, value: V}
      n: {type: int}
    kernels:
      copy: {source: copy.script, threads: n, block: 8}
    validators: [{argument: y, expression: "x[i]"}]
    objective: {maximize: V}
    timing: {samples: 2}
"""
REAL_TRIALS = ["small", "tiny", "large", "huge", "positive", "negative", "outliers"]
LENIENT = ("--threshold", "10000%")


class Trials(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.write("copy.yaml", SPEC)

    def go_wrong(self, condition, then=""):
        self.write("copy.script", f"if i < n: y[i] = 77 if {condition} else x[i]\n{then}\n")

    def tune(self, *words, **options):
        self.done = self.ktune("copy.yaml", "--searcher", "exhaustive", *words, **options)
        return self.done.stdout

    def failures(self):
        """The message of each V that has failed."""
        rows = self.sql("SELECT config, message FROM measurements WHERE status != 'ok'")
        return {json.loads(config)["V"]: message for config, message in rows}

    def passed(self):
        """The winner's trials."""
        ((names,),) = self.sql("SELECT passed FROM trials JOIN best ON id = measurement_id")
        return json.loads(names)


class OtherInputs(Trials):
    def test_a_right_kernel_passes_all_that_suit_its_inputs(self):
        self.go_wrong("false")
        self.assertRegex(self.tune(), "Passed: +surroundings, fresh, small, .*, 3 other sizes")
        self.assertEqual(self.winner(), {"V": 2})
        self.assertEqual(self.passed(), ["surroundings", "fresh", *REAL_TRIALS])
        self.assertEqual(self.json("best")[0]["config"], {"V": 2})

    def test_each_kind_of_input_shows_its_own_faults(self):
        faults = {
            "small": "max(abs(x[0]), abs(x[1]), abs(x[2])) < 0.01",
            "tiny": "max(abs(x[0]), abs(x[1]), abs(x[2])) < 1e-5",
            "large": "abs(x[i]) > 2",
            "huge": "abs(x[i]) > 88",
            "positive": "all(x[k] > 0 for k in range(40))",
            "negative": "all(x[k] < -1000 for k in range(40))",
            "outliers": "abs(x[i]) > 130 and abs(x[(i + 1) % n]) < 1",
        }
        for trial, condition in faults.items():
            with self.subTest(trial):
                self.go_wrong(f"v == 2 and {condition}")
                self.tune("--db", f"{trial}.db")
                self.assertEqual(self.winner(f"{trial}.db"), {"V": 1})
                self.assertIn(f"in the trial '{trial}'", self.done.stdout)

    def test_the_command_in_the_message_repeats_the_failure(self):
        self.go_wrong("v == 2 and abs(x[i]) > 88")
        self.tune("--set", "n=500")
        what, command = self.failures()[2].split("\nrepeat it with: ktune ")
        self.assertIn(command, self.done.stdout)
        words = shlex.split(command)
        self.assertIn(what, self.ktune(*words, code=1).stdout)
        self.assertEqual(words[-2:], ["--trial", "huge"])
        self.ktune(*words[:-2])
        self.assertIn(what, self.ktune(*words[:-1], "all", code=1).stdout)
        self.assertIn("give all, or one of", self.ktune(*words[:-1], "hug", code=2).stderr)

    def test_a_crash_or_a_hang_in_a_trial_fails_the_configuration(self):
        self.go_wrong("false", "if v == 2 and x[0] < -99: crash\nif v == 1 and x[0] < -99: sleep 9")
        self.tune("--timeout", "1s")
        self.assertEqual(self.winner(), {"V": 0})
        self.assertEqual(self.statuses(), ["ok", "timed_out", "crashed"])
        self.assertRegex(self.failures()[1], "^in the trial '(huge|negative)'")

    def test_a_stated_range_is_respected(self):
        self.edit("copy.yaml", "fill: random", "fill: {random: [-1, 1]}")
        self.go_wrong("v == 2 and abs(x[i]) > 1")
        self.tune()
        self.assertEqual((self.winner(), self.passed()), ({"V": 2}, ["surroundings", "fresh"]))

    def test_a_trial_that_the_baseline_fails_does_not_count(self):
        self.go_wrong("abs(x[i]) > 500")
        self.tune()
        self.assertEqual(self.failures(), {})
        self.assertEqual({*REAL_TRIALS} - {*self.passed()}, {"negative", "outliers"})
        self.assertRegex(self.done.stderr, "the baseline fails .* 'negative' does not count")

    def test_nor_does_one_whose_reference_is_not_finite(self):
        self.edit("copy.yaml", '"x[i]"', '"inf if x[i] < -1000 else x[i]"')
        self.go_wrong("v == 2 and x[i] < -1000 and x[0] < -1000 and x[1] < -1000")
        self.tune()
        self.assertEqual(self.failures(), {})
        self.assertNotIn("negative", self.passed())

    def test_integers_get_wider_ranges(self):
        self.edit("copy.yaml", "float", "int")
        self.go_wrong("v == 2 and x[i] > 255 or v == 1 and x[i] < 0")
        self.tune()
        trials = {v: re.search("'(.*?)'", text)[1] for v, text in self.failures().items()}
        self.assertEqual(trials, {2: "large-integers", 1: "any-integers"})

    def test_without_validators_the_baseline_is_the_reference_there_too(self):
        self.edit("copy.yaml", 'validators: [{argument: y, expression: "x[i]"}]', "")
        self.go_wrong("v == 2 and abs(x[i]) > 88")
        self.tune()
        self.assertEqual((self.winner(), list(self.failures())), ({"V": 1}, [2]))

    def test_a_random_fill_in_a_step_varies_too(self):
        self.edit("copy.yaml", "fill: random", "fill: 0")
        steps = "steps: [{fill: {x: random}, timed: false}, {launch: copy}]"
        self.edit("copy.yaml", 'validators: [{argument: y, expression: "x[i]"}]', steps)
        self.go_wrong("v == 2 and abs(x[i]) > 88")
        self.tune()
        self.assertEqual((self.winner(), list(self.failures())), ({"V": 1}, [2]))

    def test_a_buffer_that_is_a_main_input_of_only_one_problem_follows_each(self):
        self.edit("copy.yaml", "{n: 600}", "{n: 64, m: [64, 2048]}")
        self.edit("copy.yaml", "  v: {", "  other: {type: float, size: m, fill: random}\n  v: {")
        self.go_wrong("false")
        self.tune()
        self.assertNotIn("does not count", self.done.stderr)
        self.ktune("run", "copy.yaml", "--trial", "all")

    def test_the_next_best_is_tried_however_far_down_it_is(self):
        self.edit("copy.yaml", "[0, 1, 2]", "[0, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 1]")
        self.edit("copy.yaml", "n: 600", "n: 16")
        self.go_wrong("v > 1 and abs(x[i]) > 2")
        self.tune()
        self.assertEqual((self.winner(), len(self.failures())), ({"V": 1}, 11))

    def test_a_failure_stands_when_the_run_is_resumed_or_merged(self):
        self.go_wrong("v == 2 and abs(x[i]) > 88")
        self.tune()
        self.tune()
        self.ktune("merge", "ktune.db", "--db", "merged.db")
        for db in "ktune.db", "merged.db":
            self.assertEqual(self.winner(db), {"V": 1})
            self.assertEqual(self.json("pick", "copy.yaml", "--db", db)["config"], {"V": 1})

    def test_nothing_ships_from_a_run_that_is_killed_in_its_first_trials(self):
        self.go_wrong("false", "if x[0] < -99: touch 'began'\nif x[0] < -99: await 'released'")
        process = self.start("copy.yaml")
        self.wait_until((self.signals / "began").exists)
        process.kill()
        process.wait()
        self.ktune("pick", "copy.yaml", code=1)
        self.release()
        self.tune()
        self.assertEqual(self.winner(), {"V": 2})


class Checks(Trials):
    def test_an_edit_that_shows_only_in_a_trial_fails_the_check(self):
        self.go_wrong("false")
        self.tune()
        for culprits in "v == 2", "true":
            with self.subTest(culprits):
                self.go_wrong(f"{culprits} and abs(x[i]) > 88")
                done = self.ktune("check", "copy.yaml", *LENIENT, code=1)
                self.assertRegex(done.stdout, "(?s)in the trial 'huge'.*--trial huge")

    def test_the_sanitizer_has_its_say_in_a_tuning_and_in_a_check(self):
        self.go_wrong("false", "if v == 2 and 'sanitizer' in files: fault 'a stray read'")
        self.tune()
        self.ktune("check", "copy.yaml", *LENIENT)
        done = self.ktune("check", "copy.yaml", "--sanitize", *LENIENT, code=1)
        self.assertIn("a stray read", done.stdout)
        self.assertRegex(self.tune("--sanitize"), "(?s)--set V=2 --sanitize.*a stray read")
        self.assertEqual((self.winner(), self.passed()[-1]), ({"V": 1}, "sanitizer"))

    def test_a_missing_sanitizer_stops_a_tuning_before_it_begins(self):
        self.go_wrong("false")
        self.touch("no-sanitizer")
        self.tune("--sanitize", code=3)
        self.assertEqual(self.searched_so_far(), 0)


class OtherSizes(Trials):
    def drop_tail(self, condition):
        self.write("copy.script", f"if i < (n // 8 * 8 if {condition} else n): y[i] = x[i]\n")

    def picked(self, n):
        done = self.ktune("pick", "copy.yaml", "--set", f"n={n}", "--json", code=None)
        return None if done.returncode else json.loads(done.stdout)["config"]["V"]

    def test_one_that_fails_there_wins_only_its_own_size_until_a_constraint_describes_it(self):
        self.drop_tail("v == 2")
        said = self.tune()
        self.assertEqual([self.picked(n) for n in (600, 608, 601)], [2, 1, 1])
        self.assertIn("ships for this problem only", said)
        self.ktune(*shlex.split(re.search("repeat it with: ktune (.*)", said)[1]), code=1)
        constraint = re.search("this constraint would describe it: (.*)", said)[1]
        self.assertEqual(constraint, "n % 8 == 0 or V != 2")

        self.edit("copy.yaml", "arguments:", f"constraints: [{constraint}]\narguments:")
        self.assertNotIn("this problem only", self.tune())
        self.assertEqual([self.picked(n) for n in (600, 608, 601)], [2, 2, 1])

    def test_a_dropped_constraint_does_not_leave_untried_sizes_served(self):
        self.drop_tail("true")
        self.edit("copy.yaml", "arguments:", "constraints: [n % 8 == 0]\narguments:")
        self.tune()
        self.assertEqual([self.picked(n) for n in (608, 601)], [2, None])
        self.edit("copy.yaml", "constraints: [n % 8 == 0]", "")
        self.assertEqual([self.picked(n) for n in (600, 601)], [2, None])
        for words in ("export", "-o", "t.h"), ("pick", "copy.yaml", "--set", "n=608"):
            self.assertIn("has yet to be tried", self.ktune(*words, code=None).stderr)
        self.assertIn("describe it: n % 8 == 0\n", self.tune())
        self.assertEqual(self.ktune("export", "-o", "t.h").stderr, "")

    def test_a_limit_on_the_size_is_found(self):
        self.write("copy.script", "if i < min(n, 1024): y[i] = x[i]\n")
        self.assertIn("describe it: n <= 1024\n", self.tune())

    def test_so_is_the_need_for_a_power_of_two(self):
        self.go_wrong("n & (n - 1)")
        said = self.tune("--set", "n=256")
        self.assertIn("describe it: n & (n - 1) == 0\n", said)
        self.edit("copy.yaml", "arguments:", "constraints: [n & (n - 1) == 0]\narguments:")
        self.tune("--set", "n=256")
        self.assertEqual([self.picked(n) for n in (4096, 768)], [2, None])

    def test_a_count_that_sizes_no_buffer_varies_too(self):
        self.edit("copy.yaml", "{n: 600}", "{n: 600, window: 8}")
        self.edit("copy.yaml", "  v: {", "  window: {type: int}\n  v: {")
        self.go_wrong("v == 2 and window % 4")
        self.assertIn("describe it: window % 4 == 0 or V != 2\n", self.tune())

    def test_an_exponent_does_not_make_a_size_huge(self):
        self.edit("copy.yaml", "{n: 600}", "{bits: 11, n: 2**bits}")
        self.write("copy.script", "if i < n: y[i] = x[i]\n")
        self.tune()
        sizes = self.json("copy.yaml")[0]["trials"]["sizes_passed"]
        self.assertEqual([size["bits"] for size in sizes], [10, 12, 1])

    def test_a_check_finds_a_tail_that_an_edit_has_dropped(self):
        self.drop_tail("false")
        self.tune()
        self.drop_tail("v == 2")
        self.assertIn("this problem only", self.ktune("check", "copy.yaml", *LENIENT).stdout)
        self.assertEqual(self.picked(600), 2)
        self.assertNotEqual(self.picked(601), 2)


class BaselineInDoubt(Trials):
    def setUp(self):
        super().setUp()
        self.edit("copy.yaml", 'validators: [{argument: y, expression: "x[i]"}]', "")
        self.edit("copy.yaml", "[0, 1, 2]", "range(5)")

    def test_one_that_the_others_outvote_is_not_crowned(self):
        self.go_wrong("v == 0 and i == 3")
        for _ in range(2):
            self.assertIn("the baseline's output is in doubt: 4 config", self.tune(code=1))
            self.assertEqual(self.sql("SELECT * FROM best"), [])
        self.ktune("pick", "copy.yaml", code=1)

    def test_others_that_differ_among_themselves_do_not_count(self):
        self.go_wrong("v > 0 and i == v")
        self.tune()
        self.assertEqual(self.winner(), {"V": 0})

    def test_nor_does_a_minority(self):
        self.go_wrong("v > 2 and i == 3")
        self.tune()
        self.assertEqual(self.winner(), {"V": 2})

    def test_one_that_is_outvoted_only_in_a_trial_is_not_crowned(self):
        self.go_wrong("v == 0 and abs(x[i]) > 88")
        for _ in range(2):
            self.assertIn("in doubt with far larger random inputs: 4 config", self.tune(code=1))
        self.ktune("pick", "copy.yaml", code=1)

    def test_the_fastest_do_not_outvote_it_there_just_because_they_were_tried(self):
        self.edit("copy.yaml", "range(5)", "[0, 9, 8, 7, 6, 5, 4, 3, 2, 1]")
        self.go_wrong("v > 4 and abs(x[i]) > 88")
        self.tune()
        self.assertEqual(self.winner(), {"V": 4})

    def test_one_that_is_outvoted_at_another_size_serves_no_other(self):
        self.go_wrong("v == 0 and i >= n // 8 * 8")
        for _ in range(2):
            self.assertRegex(self.tune(), "(?s)in doubt at n=599: 4 config.*describe it: n == 600")
            self.ktune("pick", "copy.yaml", "--set", "n=599", code=1)
        self.assertEqual(self.winner(), {"V": 4})
