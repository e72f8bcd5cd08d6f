"""The search for a dispatch: what it measures, and which variants it lets through."""

import csv
import itertools
import json
import random
import signal
import statistics

from workloads import TILES, WorkloadCase, loss_of, time_of

LISTED = [20, 100, 250, 500, 1000, 2000]


class Search(WorkloadCase):
    def test_a_range_gets_a_rule_that_is_good_at_sizes_never_measured(self):
        self.ktune("tiles.yaml")
        sizes = self.sizes()
        self.assertEqual((sizes[0], sizes[-1]), (16, 2048))
        self.assertTrue(any(n % 2 for n in sizes) and any(n in (64, 128, 256, 512) for n in sizes))
        self.assertEqual([each["STYLE"] for each in self.variants()], [2] * 4)
        unseen = {round(17 * 1.27**k) for k in range(21)} - set(sizes)
        picks = {n: self.pick(n) for n in unseen}
        for n, config in picks.items():
            least = min(time_of(variant, n) for variant in self.variants())
            self.assertLess(time_of(config, n), 1.02 * least, n)
        self.assertLess(statistics.mean(loss_of(picks[n], n) for n in unseen), 0.1)

    def test_a_program_is_compiled_once_for_all_sizes(self):
        self.list_sizes(LISTED)
        self.env["KTUNE_CACHE_MB"] = "0"
        self.add_statements(
            "compiler if str(TILE) + '-' + str(STYLE) in files: refuse 'compiled twice'",
            "compiler touch str(TILE) + '-' + str(STYLE)",
        )
        self.ktune("tiles.yaml")
        self.assertEqual(set(self.statuses()), {"ok"})
        self.assertEqual(self.sizes(), LISTED)

    def test_sizes_may_be_macros(self):
        self.list_sizes(LISTED[::2])
        self.edit("tiles.yaml", "block: 1,", "block: 1, defines: {N: n},")
        self.edit("tiles.script", "ceil_div(n,", "ceil_div(N,")
        self.ktune("tiles.yaml")
        self.assertEqual([loss_of(self.pick(n), n) for n in LISTED[::2]], [0] * 3)

    def test_evaluations_are_an_average_and_stored_ones_count(self):
        self.list_sizes(LISTED)
        self.ktune("tiles.yaml", "--evaluations", 8)
        self.assertIn(self.evaluations(), range(30, 49))
        for each in 8, 12:
            former, before = self.variants(), self.evaluations()
            self.ktune("tiles.yaml", "--evaluations", each)
            # The last dispatch's variants are measured outside the budget.
            counted = sum(config not in former for config, *_ in self.searched()[before:])
            self.assertLessEqual(counted, max(0, each * len(LISTED) - before))
        self.assertGreater(self.evaluations(), 48)
        self.assertEqual(len(self.searched()), self.evaluations())

    def test_one_evaluation_for_each_size_is_spent_at_a_few(self):
        self.list_sizes(list(range(100, 2001, 25)))
        self.ktune("tiles.yaml", "--evaluations", 1)
        self.assertLessEqual(self.evaluations(), 77)
        self.assertLess(len(self.sizes()), 40)
        self.assertLess(loss_of(self.pick(2000), 2000), 0.2)

    def test_a_few_evaluations_reach_every_listed_size_however_many_compilers_there_are(self):
        sizes = list(range(100, 2001, 100))
        self.list_sizes(sizes)
        self.ktune("tiles.yaml", "--evaluations", 5, "--jobs", 16)
        served = "SELECT problem ->> 'n' FROM dispatch_sizes WHERE variant IS NOT NULL"
        self.assertCountEqual([n for (n,) in self.sql(served)], sizes)

    def test_the_shortest_time_still_gives_a_dispatch(self):
        self.ktune("tiles.yaml", "--time", "1ms")
        self.assertEqual(self.pick(777), {"TILE": 64, "STYLE": 1})

    def test_weights_decide_a_single_variant(self):
        self.list_sizes([32, 2048])
        for weight, tile in ("1000 if n == 32 else 1", 8), ("n * n", 512):
            self.write(
                "weighed.yaml",
                (self.dir / "tiles.yaml")
                .read_text()
                .replace("{variants: 4}", f"{{variants: 1, weight: {weight}}}"),
            )
            self.ktune("weighed.yaml")
            self.assertEqual(self.variants(), [{"TILE": tile, "STYLE": 2}])

    def test_variants_that_gain_nothing_are_left_out(self):
        self.write("tiles.script", (self.dir / "tiles.script").read_text() + "time n * STYLE\n")
        self.ktune("tiles.yaml", "--variants", 8)
        self.assertEqual([each["STYLE"] for each in self.variants()], [1])

    def test_an_objective_may_be_maximised_but_must_be_positive(self):
        self.list_sizes(LISTED[::2])
        self.add_to_spec("metrics: {rate: n / time_ms}\nobjective: {maximize: rate}")
        self.ktune("tiles.yaml")
        self.assertEqual([loss_of(self.pick(n), n) for n in LISTED[::2]], [0] * 3)
        self.edit("tiles.yaml", "n / time_ms", "-time_ms")
        self.assertIn("must be positive", self.ktune("tiles.yaml", code=2).stderr)

    def test_each_text_value_has_its_own_rule(self):
        self.edit("tiles.yaml", "{from: 16, to: 2048}", "[100, 1000], layout: [rows, columns]")
        self.edit(
            "tiles.yaml", "block: 1,", "block: 1, defines: {BEST: 1 if layout == 'rows' else 3},"
        )
        self.edit("tiles.script", "STYLE - 2", "STYLE - BEST")
        self.ktune("tiles.yaml")
        for layout, style in ("rows", 1), ("columns", 3):
            self.assertEqual(self.pick(900, "--set", f"layout={layout}")["STYLE"], style)

    def test_a_parameter_without_effect_is_named(self):
        self.edit("tiles.yaml", "  STYLE:", "  SPARE: [1, 2]\n  STYLE:")
        result = self.ktune("tiles.yaml", "--evaluations", 4)
        self.assertEqual(result.stderr.count("changes neither a program nor a launch"), 1)
        self.assertIn("the parameter SPARE", result.stderr)

    def test_every_searcher_serves(self):
        self.list_sizes(LISTED[::2])
        for searcher in "exhaustive", "random", "genetic":
            self.ktune("tiles.yaml", "--searcher", searcher, "--fresh")
            self.assertEqual([loss_of(self.pick(n), n) for n in LISTED[::2]], [0] * 3, searcher)


class Resuming(WorkloadCase):
    def test_a_killed_run_loses_nothing(self):
        self.list_sizes(LISTED)
        self.add_statements("if launches >= 60: await 'released'")
        self.edit("tiles.yaml", "warmup: 0", "warmup: 0, timeout: 2m")
        process = self.start("tiles.yaml")
        self.wait_until(lambda: (self.searched_so_far() or 0) >= 15)
        process.send_signal(signal.SIGKILL)
        process.communicate()
        before = self.searched()
        self.release()
        self.ktune("tiles.yaml")
        self.assertEqual(self.searched()[: len(before)], before)
        self.assertEqual(len(self.searched()), self.evaluations())
        self.assertEqual(len(self.variants()), 4)

    def test_a_short_run_keeps_the_sizes_and_the_variants(self):
        self.ktune("tiles.yaml")
        sizes, variants = self.sizes(), self.variants()
        self.ktune("tiles.yaml", "--evaluations", 1)
        self.assertEqual(self.sql("SELECT count(*) FROM dispatch_sizes"), [(len(self.sizes()),)])
        self.assertLessEqual(set(sizes), set(self.sizes()))
        self.assertCountEqual(self.variants(), variants)

    def test_after_an_edit_the_former_variants_come_first(self):
        self.list_sizes(LISTED)
        self.ktune("tiles.yaml")
        variants = self.variants()
        self.add_statements("if n < 0: crash")
        self.ktune("tiles.yaml", "--evaluations", 1)
        self.assertCountEqual(self.variants(), variants)

    def test_a_short_run_after_an_edit_picks_as_well_as_before(self):
        self.ktune("tiles.yaml")
        sizes = [21, 75, 333, 1111, 2047]
        before = [self.pick(n) for n in sizes]
        self.add_statements("if n < 0: crash")
        for words in ("--time", "1ms"), ("--time", "1ms", "--fresh"):
            self.ktune("tiles.yaml", *words)
            self.assertEqual([self.pick(n) for n in sizes], before)

    def test_without_the_key_each_size_has_its_own_winner_again(self):
        self.list_sizes([32, 2048])
        self.ktune("tiles.yaml", "--variants", 1)
        self.edit("tiles.yaml", "dispatch: {variants: 4}", "")
        self.ktune("tiles.yaml")
        self.assertEqual([self.pick(n)["TILE"] for n in (32, 2048)], [8, 512])


class Safety(WorkloadCase):
    def assert_no_variant_has(self, name, value):
        self.assertTrue(self.variants())
        self.assertNotIn(value, [each[name] for each in self.variants()])

    def test_one_that_is_wrong_at_one_size_serves_none(self):
        self.list_sizes(LISTED)
        self.add_statements("if TILE == 8 and n == 2000: y[0] = 7")
        self.ktune("tiles.yaml")
        self.assert_no_variant_has("TILE", 8)

    def test_one_that_is_wrong_only_between_the_listed_sizes_is_replaced(self):
        self.list_sizes([64, 256, 1024, 2048])
        self.add_statements("if STYLE == 2 and n % 64 != 0: y[0] = 7")
        self.ktune("tiles.yaml")
        self.assert_no_variant_has("STYLE", 2)
        self.assertGreater(len(self.variants()), 2)

    def test_one_that_is_wrong_only_on_other_inputs_is_replaced(self):
        self.list_sizes(LISTED)
        self.add_statements("if STYLE == 2 and abs(x[0]) > 1: y[0] = 7")
        self.ktune("tiles.yaml")
        self.assert_no_variant_has("STYLE", 2)

    def test_other_sizes_are_tried_for_each_value_of_a_switch(self):
        self.edit("tiles.yaml", "block: 1,", "block: 1, defines: {FLIP: int(flip)},")
        spec, script = ((self.dir / f"tiles.{ending}").read_text() for ending in ("yaml", "script"))
        for values, wrong in itertools.product(("[false, true]", "[0, 1]"), (0, 1)):
            sizes = f"[64, 1024], flip: {values}"
            self.write("tiles.yaml", spec.replace("{from: 16, to: 2048}", sizes))
            self.write("tiles.script", script)
            self.add_statements(f"if STYLE == 2 and FLIP == {wrong} and n % 64 != 0: y[0] = 7")
            self.ktune("tiles.yaml")
            self.assert_no_variant_has("STYLE", 2)

    def test_a_fast_one_cannot_excuse_itself_from_a_trial(self):
        self.list_sizes([2048])
        self.add_statements("if STYLE == 2 and abs(x[0]) > 1: y[0] = 7")
        self.ktune("tiles.yaml", "--set", "STYLE=2,3")
        self.assert_no_variant_has("STYLE", 2)

    def test_some_variant_is_allowed_at_any_size(self):
        self.list_sizes([256, 1024, 2048])
        self.add_to_spec("constraints: [n % 4 == 0 or STYLE == 3]")
        self.ktune("tiles.yaml", "--variants", 2)
        self.assertEqual([self.pick(n)["STYLE"] for n in (1001, 1002)], [3, 3])
        self.assertEqual(len(self.variants()), 2)

    def test_sizes_that_the_constraints_rule_out_are_not_drawn(self):
        self.add_to_spec("constraints: [n % 3 == 0]")
        self.ktune("tiles.yaml", "--evaluations", 5)
        self.assertEqual({n % 3 for n in self.sizes()}, {0})
        self.assertGreater(len(self.sizes()), 10)

    def test_a_kernel_that_cannot_do_the_range_gets_no_dispatch_and_the_cause(self):
        self.add_statements("if n % 2 == 1: y[0] = 7")
        result = self.ktune("tiles.yaml", code=1)
        self.assertEqual(self.variants(), [])
        self.assertRegex(result.stdout + result.stderr, r"(?s)n=\d*[13579]\b.*y\[0\]")
        self.ktune("pick", "tiles.yaml", "--set", "n=1001", code=1)

    def test_the_cause_is_shown_where_only_the_largest_sizes_fail(self):
        self.add_statements("if n > 2000: y[0] = 7")
        result = self.ktune("tiles.yaml", code=1)
        self.assertRegex(result.stdout, r"(?s)n=20\d\d\b.*y\[0\]")
        self.assertIn("at one size, every configuration that was tried has failed", result.stdout)

    def test_a_constraint_mends_that_without_an_edit_to_the_kernel(self):
        self.add_statements("if n % 2 == 1: y[0] = 7")
        self.ktune("tiles.yaml", code=1)
        self.add_to_spec("constraints: [n % 2 == 0]")
        self.ktune("tiles.yaml")
        self.assertEqual([each["STYLE"] for each in self.variants()], [2] * 4)
        self.assertLess(loss_of(self.pick(1002), 1002), 0.2)

    def test_a_constraint_brings_back_those_that_failed_between_the_listed_sizes(self):
        self.list_sizes([64, 256, 1024, 2048])
        self.add_statements("if STYLE == 2 and n % 64 != 0: y[0] = 7")
        self.ktune("tiles.yaml")
        self.add_to_spec("constraints: [n % 64 == 0 or STYLE != 2]")
        self.ktune("tiles.yaml", "--variants", 5)
        self.assertEqual([loss_of(self.pick(n), n) for n in (64, 256, 1024, 2048)], [0] * 4)
        self.assertNotEqual(self.pick(1000)["STYLE"], 2)

    def test_one_that_is_wrong_on_another_device_is_no_variant(self):
        self.list_sizes(LISTED)
        self.need_scripted_devices("gpu4 other4")
        self.add_statements("if device == 1 and STYLE == 2: y[0] = 7")
        self.ktune("tiles.yaml", "--device", 1)
        self.ktune("tiles.yaml", "--device", 0)
        self.assert_no_variant_has("STYLE", 2)

    def test_a_baseline_that_the_others_contradict_lets_nothing_ship(self):
        self.list_sizes(LISTED[::2])
        self.edit("tiles.yaml", 'validators:\n  - {argument: y, expression: "2 * x[i]"}\n', "")
        self.add_statements("if TILE == 64 and STYLE == 1: y[0] = 7")
        result = self.ktune("tiles.yaml", code=1)
        self.assertIn("baseline's output is in doubt", result.stdout + result.stderr)
        for n in 20, 250, 999:
            self.ktune("pick", "tiles.yaml", "--set", f"n={n}", code=1)


class Replay(WorkloadCase):
    def record(self, is_recorded=lambda n, tile: True):
        sizes = random.Random(1).sample(range(16, 2049), 40)
        with (self.dir / "tiles.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["n", "TILE", "STYLE", "status", "time_ms"])
            for n in sizes:
                for tile in filter(lambda tile, n=n: is_recorded(n, tile), TILES):
                    for style in 1, 2, 3:
                        writer.writerow(
                            [n, tile, style, "ok", time_of({"TILE": tile, "STYLE": style}, n)]
                        )
        return sizes

    def replay(self, *words, **options):
        return self.ktune("replay", "tiles.csv", "--name", "tiles", *words, **options)

    def recorded_pick(self, n):
        return self.json("pick", "tiles", "--set", f"n={n}")["config"]

    def test_it_drives_the_same_search_and_a_seed_repeats_it(self):
        sizes = self.record()
        for db in "ktune.db", "again.db":
            self.replay("--problem", "n", "--variants", 3, "--evaluations", 10, "--db", db)
        self.assertEqual(self.searched(), self.searched("again.db"))
        self.assertLessEqual(self.evaluations(), 400)
        self.assertEqual([each["STYLE"] for each in self.variants()], [2] * 3)
        unseen = [n for n in range(17, 2048, 101) if n not in sizes]
        self.assertLess(statistics.mean(loss_of(self.recorded_pick(n), n) for n in unseen), 0.15)

    def test_one_that_some_sizes_lack_serves_no_size_that_was_not_recorded(self):
        sizes = self.record(lambda n, tile: tile != 512 or n % 2 == 0)
        self.replay("--problem", "n")
        served = "SELECT problem, config FROM dispatch_sizes WHERE config ->> 'TILE' = 512"
        self.assertNotIn(1, {json.loads(problem)["n"] % 2 for problem, _ in self.sql(served)})
        self.assertNotIn(2047, sizes)
        self.assertNotEqual(self.recorded_pick(2047)["TILE"], 512)

    def test_a_sparse_recording_serves_all_the_same(self):
        self.record(lambda n, tile: random.Random(n * tile).random() < 0.8)
        self.replay("--problem", "n")
        self.assertLess(loss_of(self.recorded_pick(2047), 2047), 0.2)

    def test_variants_need_the_problem(self):
        self.record()
        self.assertIn("--variants needs --problem", self.replay("--variants", 2, code=2).stderr)
