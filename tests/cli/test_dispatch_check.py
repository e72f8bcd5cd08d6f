"""`ktune check` and `ktune merge` with a dispatch."""

import json
import math
import shutil

from workloads import TILES, WorkloadCase, time_of

SIZES = [16, 32, 48, 64, 256, 512, 1024, 2048]
SMALL, LARGE = {"TILE": 16, "STYLE": 2}, {"TILE": 256, "STYLE": 2}


class Check(WorkloadCase):
    def setUp(self):
        super().setUp()
        self.list_sizes(SIZES)
        self.edit("tiles.yaml", "[1, 2, 3]", "[2]")
        self.edit("tiles.yaml", "[64, 8, 16, 32, 128, 256, 512]", "[16, 256]")
        self.ktune("tiles.yaml")
        self.assertCountEqual(self.variants(), [SMALL, LARGE])

    def check(self, *words, code=0):
        return self.json("check", "tiles.yaml", *words, code=code)

    def shipped(self):
        """At two measured sizes, and at two others."""
        return [self.pick(n)["TILE"] for n in (16, 2048, 20, 1000)]

    def failures(self, rows):
        return [(row["config"], row["detail"]) for row in rows if row["outcome"] == "failed"]

    def test_after_a_harmless_edit_it_ships_again(self):
        self.add_statements("if n < 0: crash")
        self.ktune("export", "tiles.yaml", "-o", "tiles.h", code=1)
        *rows, rest = self.check()
        self.assertEqual({row["outcome"] for row in [*rows, rest]}, {"passed"})
        self.assertEqual(
            [self.variants()[row["variant"]] for row in rows], [r["config"] for r in rows]
        )
        self.assertEqual([row["variant"] for row in rows], [0, 0, 0, 1, 1, 1])
        self.assertEqual(rest["unmeasured_sizes"], 4)
        self.assertEqual(self.shipped(), [16, 256, 16, 256])
        self.assertEqual(self.ktune("export", "tiles.yaml", "-o", "tiles.h").stderr, "")
        self.assertEqual(self.sizes(), SIZES)

    def test_a_new_parameter_takes_its_default(self):
        self.edit("tiles.yaml", "  STYLE:", "  DEPTH: [3, 5]\n  STYLE:")
        self.add_statements("if DEPTH == 0: crash")
        self.check()
        self.assertEqual(self.pick(1000), LARGE | {"DEPTH": 3})

    def test_one_that_fails_at_a_size_that_it_serves_is_named_and_dropped(self):
        self.add_statements("if TILE == 256 and n == 2048: y[0] = 7")
        for _ in range(2):
            ((config, detail),) = self.failures(self.check(code=1))
            self.assertEqual(config, LARGE)
            self.assertIn("it no longer ships, as it fails with wrong_result", detail)
            self.assertEqual(self.shipped(), [16] * 4)
        variant = self.variants().index(LARGE)
        self.assertIn(f"variant {variant} no longer ships", self.ktune("best").stdout)
        self.assertRegex(
            self.ktune("check", "tiles.yaml", code=1).stdout,
            rf"\*\*failed\*\* \| tiles n=2048 on .*, variant {variant} \|",
        )

    def test_one_that_fails_only_where_the_rule_picks_it_unmeasured(self):
        """With unchanged sources, as after a change of the driver, and at no awkward size."""
        self.add_statements(
            "if 'broken' in files and TILE == 256 and n > 700 and n % 512 != 0: y[0] = 7"
        )
        self.ktune("tiles.yaml")
        self.assertEqual(self.shipped(), [16, 256, 16, 256])
        self.touch("broken")
        ((config, detail),) = self.failures(self.check(code=1))
        self.assertEqual(config, LARGE)
        self.assertRegex(detail, r"it no longer ships, as it fails at n=\d+")
        self.assertEqual(self.shipped(), [16] * 4)

    def test_one_that_is_slower_somewhere_does_not_ship_for_the_edit(self):
        self.add_statements("if TILE == 256 and n == 2048: time 5")
        slower = [row for row in self.check(code=4) if row["outcome"] == "slower"]
        self.assertEqual(
            [(row["config"], row["problem"]) for row in slower], [(LARGE, {"n": 2048})]
        )
        self.assertEqual(self.shipped(), [16] * 4)

    def test_those_that_the_spec_forbids_are_left_out(self):
        self.add_to_spec("constraints: [TILE < 256]")
        done = self.ktune("check", "tiles.yaml", "--json")
        self.assertIn("is not checked, as the spec no longer allows it", done.stderr)
        self.assertNotIn(LARGE, [row.get("config") for row in json.loads(done.stdout)])
        self.edit("tiles.yaml", "[16, 256]", "[32]")
        (row,) = self.check(code=5)
        self.assertIn("no longer allows any variant", row["detail"])

    def test_set_chooses_the_dispatch(self):
        self.ktune("tiles.yaml", "--set", "STYLE=3")
        for words, style in ([], 2), (["--set", "STYLE=3"], 3):
            self.assertEqual({row["config"]["STYLE"] for row in self.check(*words)[:-1]}, {style})

    def test_another_device_checks_this_one_s_dispatch(self):
        self.env["KTUNE_SCRIPTED_DEVICES"] = "other4"
        *rows, rest = self.check()
        self.assertEqual({row["tuned_on"] for row in rows}, {"Scripted gpu4"})
        self.assertEqual(rest["unmeasured_sizes"], 4)

    def test_the_work_does_not_grow_with_the_sizes_of_a_range(self):
        self.edit("tiles.yaml", str(SIZES), "{from: 16, to: 2048}")
        (row,) = self.check("--db", "none.db", code=5)
        self.assertIn("no dispatch is stored", row["detail"])
        self.ktune("tiles.yaml")
        self.assertGreater(len(self.sizes()), 20)
        self.add_statements("if n < 0: crash")
        self.assertEqual(len(self.check()), 7)
        self.assertEqual(self.shipped(), [16, 256, 16, 256])


class Sizes(WorkloadCase):
    """Where the results are tested."""

    def setUp(self):
        super().setUp()
        self.edit("tiles.yaml", "[1, 2, 3]", "[2]")
        self.edit("tiles.yaml", "[64, 8, 16, 32, 128, 256, 512]", "[16, 256]")

    def add_value(self, name, values):
        self.edit("tiles.yaml", "problem: {", f"problem: {{{name}: {values}, ")
        self.edit("tiles.yaml", "  n: {type: int}", f"  n: {{type: int}}\n  {name}: {{type: int}}")

    def details(self, outcome, code):
        rows = self.json("check", "tiles.yaml", code=code)
        return [row["detail"] for row in rows if row["outcome"] == outcome]

    def assert_all_fail(self, pattern):
        """Each takes over the size from the last, and so none is left to ship there."""
        details = self.details("failed", 1)
        self.assertEqual(len(details), len(self.variants()))
        for detail in details:
            self.assertRegex(detail, pattern)
        self.ktune("export", "tiles.yaml", "-o", "tiles.h", code=1)

    def test_a_mixed_corner(self):
        self.add_value("m", "{from: 4, to: 1000, step: 4}")
        self.ktune("tiles.yaml")
        self.add_statements("if n == 2048 and m == 4: y[0] = 7")
        self.assert_all_fail("fails (at m=4 n=2048|with wrong_result)")

    def test_the_greatest_that_a_variant_serves(self):
        self.edit("tiles.yaml", "to: 2048", "to: 2048, step: 16")
        self.add_to_spec("constraints: [TILE == 16 or n <= 1200]")
        self.ktune("tiles.yaml")
        greatest = next(n for n in range(1200, 0, -16) if self.pick(n) == LARGE)
        self.add_statements(f"if TILE == 256 and n == {greatest}: y[0] = 7")
        self.assertEqual(len(self.details("failed", 1)), 1)

    def test_the_baseline_as_tuned_judges_the_extremes(self):
        self.edit("tiles.yaml", 'validators:\n  - {argument: y, expression: "2 * x[i]"}\n', "")
        self.add_value("m", "{from: 4, to: 1000, step: 4}")
        self.ktune("tiles.yaml")
        self.add_statements("if n == 2048 and m == 4: y[0] = 7")
        self.assert_all_fail("wrong_result")

    def test_a_range_that_has_moved(self):
        self.add_statements("if n > 8500: y[0] = 7")
        self.ktune("tiles.yaml")
        self.edit("tiles.yaml", "{from: 16, to: 2048}", "{from: 3000, to: 4000}")
        self.ktune("check", "tiles.yaml")
        self.edit("tiles.yaml", "4000", "9000")
        self.assert_all_fail("fails at n=9000")

    def test_a_size_that_is_added_to_the_list(self):
        self.list_sizes(SIZES)
        self.add_statements("if n == 777: y[0] = 7")
        self.ktune("tiles.yaml")
        self.edit("tiles.yaml", "512, ", "512, 777, ")
        self.assert_all_fail("fails at n=777")

    def test_sizes_that_are_too_large_are_left_out(self):
        buffer = "z: {type: float, size: '2 ** 36 if n > 3000 else 1'}"
        self.edit("tiles.yaml", "kernels:", f"  {buffer}\nkernels:")
        self.ktune("tiles.yaml")
        self.edit("tiles.yaml", "to: 2048", "to: 9000")
        self.assertIn("memory are not checked", self.ktune("check", "tiles.yaml").stderr)

    def test_a_size_that_no_variant_serves(self):
        self.edit("tiles.yaml", "problem: {", "problem: {mode: [a], ")
        self.add_value("negated", "false")
        self.ktune("tiles.yaml")
        self.edit("tiles.yaml", "[a]", "[a, b]")
        (detail,) = self.details("undecided", 5)
        self.assertRegex(
            detail, r"no variant serves, such as negated=false mode=b n=\d+\ntune it again"
        )
        self.edit("tiles.yaml", "[a, b]", "[a]")
        self.edit("tiles.yaml", "negated: false", "negated: true")
        self.assertIn("such as negated=true", self.details("undecided", 5)[0])
        self.edit("tiles.yaml", "negated: true", "negated: false")
        self.add_to_spec("constraints: [n <= TILE * 4]")
        self.ktune("check", "tiles.yaml")  # no configuration is valid past 1024
        self.edit("tiles.yaml", "[16, 256]", "[16, 256, 512]")
        (detail,) = self.details("undecided", 5)
        self.assertIn("n=2048", detail)

    def test_winners_do_not_stand_in_for_a_dispatch(self):
        self.list_sizes([16, 2048])
        self.edit("tiles.yaml", "dispatch: {variants: 4}\n", "")
        self.ktune("tiles.yaml")
        self.add_to_spec("dispatch: {variants: 4}")
        self.assertIn("no dispatch is stored", self.details("undecided", 5)[0])

    def test_awkward_sizes_with_each_value_of_a_switch(self):
        self.list_sizes([2048])
        self.add_value("flipped", "[0, 1]")
        self.ktune("tiles.yaml")
        script = (self.dir / "tiles.script").read_text()
        for value in 0, 1:
            self.write("tiles.script", f"{script}if flipped == {value} and n % 2 == 1: y[0] = 7\n")
            self.assert_all_fail(f"fails at flipped={value} n=2047")

    def test_a_slight_slowdown_shows_at_the_largest_size_alone(self):
        self.list_sizes([16, 32, 64, 128, 2048])
        self.edit("tiles.yaml", "[16, 256]", "[16]")
        self.add_statements("time 0.003 + floor(n / 2048) * 0.003")
        self.ktune("tiles.yaml")
        self.edit("tiles.script", "time 0.003 +", "time 0.0032 +")
        self.ktune("check", "tiles.yaml")
        self.env["KTUNE_SCRIPTED_DEVICES"] = "cpu4"
        self.ktune("check", "tiles.yaml", code=4)
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu4"
        self.edit("tiles.script", "* 0.003", "* 0.0032")
        rows = self.json("check", "tiles.yaml", code=4)
        self.assertEqual([r["problem"] for r in rows if r["outcome"] == "slower"], [{"n": 2048}])


class Merge(WorkloadCase):
    TABLES = "dispatch", "dispatch_sizes", "dispatch_losses", "kt_dispatch", "kt_kernel"

    def contents(self, db="ktune.db"):
        return [self.sql(f"SELECT * FROM {table}", db) for table in self.TABLES]

    def assert_gains(self, parts):
        """The merged variants beat those of each part, at that part's own sizes."""

        def dispatch_of(db):
            return self.json("best", "--db", db)[0]["dispatch"]

        def mean_time(dispatch, sizes):
            configs = [variant["config"] for variant in dispatch["variants"]]
            return math.prod(
                min(time_of(config, size["problem"]["n"]) for config in configs) ** size["weight"]
                for size in sizes
            )

        merged = dispatch_of("ktune.db")
        for part in map(dispatch_of, parts):
            self.assertLess(mean_time(merged, part["sizes"]), mean_time(part, part["sizes"]))

    def tune_apart(self, db, tiles):
        """As a shard would, it sees only some of the configurations."""
        self.edit("tiles.yaml", "timing:", f"constraints: ['TILE in {tiles}']\ntiming:")
        self.ktune("tiles.yaml", "--db", db, "--variants", 2)
        self.edit("tiles.yaml", f"constraints: ['TILE in {tiles}']\n", "")

    def setUp(self):
        super().setUp()
        self.edit("tiles.yaml", "[1, 2, 3]", "[2]")

    def test_shards_give_a_dispatch_that_is_no_worse_than_any(self):
        shards = [f"{k}.db" for k in range(3)]
        for k, db in enumerate(shards):
            self.ktune("tiles.yaml", "--shard", f"{k}/3", "--db", db, "--variants", 3)
        self.ktune("merge", *shards)
        self.assert_gains(shards)
        self.assertEqual(self.ktune("export", "tiles.yaml", "-o", "tiles.h").stderr, "")
        self.assertEqual(
            self.sql("SELECT count(*) FROM dispatch_sizes WHERE variant IS NULL"), [(0,)]
        )
        merged = self.contents()
        self.ktune("merge", *shards)
        self.assertEqual(self.contents(), merged)
        self.ktune("check", "tiles.yaml")

    def test_the_target_s_own_variants_take_part_and_binaries_come_along(self):
        self.list_sizes(SIZES)
        self.tune_apart("ktune.db", [16, 512])
        self.tune_apart("other.db", [8, 128])
        kernels = "SELECT config_key, bytes FROM kt_kernel JOIN kt_binary ON id = binary_id"
        both = {*self.sql(kernels), *self.sql(kernels, "other.db")}
        self.assertGreaterEqual(len(both), 3)
        self.ktune("merge", "other.db")
        self.assertEqual([self.pick(n)["TILE"] for n in (64, 1000)], [16, 128])
        self.assertEqual(set(self.sql(kernels)), both)

    def test_one_alone_is_copied_and_a_later_tuning_outdates_it(self):
        self.list_sizes(SIZES)
        self.tune_apart("old.db", [16, 256])
        self.ktune("merge", "old.db")
        self.assertEqual(self.json("best"), self.json("best", "--db", "old.db"))
        self.add_statements("if n < 0: crash")
        self.tune_apart("new.db", [64])
        shutil.copy(self.dir / "new.db", self.dir / "reversed.db")
        self.ktune("merge", "new.db")
        self.ktune("merge", "old.db", "--db", "reversed.db")
        for db in "ktune.db", "reversed.db":
            self.assertEqual(self.pick(20, "--db", db)["TILE"], 64)

    def test_one_that_ships_by_a_check_keeps_its_sizes(self):
        self.list_sizes(SIZES)
        self.tune_apart("other.db", [8, 128])
        self.tune_apart("ktune.db", [16, 256])
        self.add_statements("if n < 0: crash")
        self.ktune("check", "tiles.yaml")
        checked = self.contents()[:3]
        self.ktune("merge", "other.db")
        self.assertEqual(self.contents()[:3], checked)

    def test_a_size_that_lacks_some_variant_is_left_to_the_rule(self):
        self.list_sizes([*SIZES, 1000])
        self.tune_apart("first.db", [16])
        self.edit("tiles.yaml", ", 1000]", "]")
        self.tune_apart("second.db", [256])
        self.edit("tiles.yaml", "2048]", "2048, 1000]")
        self.ktune("merge", "first.db", "second.db")
        self.assertEqual([self.pick(20), self.pick(1000)], [SMALL, LARGE])
        self.assertAlmostEqual(self.sql("SELECT sum(weight) FROM dispatch_sizes")[0][0], 1)

    def test_one_that_has_failed_in_another_database_is_left_out(self):
        self.list_sizes(SIZES)
        self.add_statements("if 'broken' in files and TILE == 256 and n == 512: y[0] = 7")
        self.tune_apart("first.db", [16, 256])
        self.touch("broken")
        self.tune_apart("second.db", [128, 256])
        self.ktune("merge", "first.db", "second.db")
        self.assertCountEqual([config["TILE"] for config in self.variants()], [16, 128])

    def test_replays_of_one_recording(self):
        configs = [{"TILE": tile, "STYLE": style} for tile in TILES for style in (1, 2, 3)]
        rows = [
            f"{n},{c['TILE']},{c['STYLE']},ok,{time_of(c, n)}\n" for n in SIZES for c in configs
        ]
        self.write("sizes.csv", "n,TILE,STYLE,status,time_ms\n" + "".join(rows))
        parts = [f"{seed}.db" for seed in range(1, 5)]
        for seed, db in enumerate(parts, 1):
            words = "--searcher", "random", "--evaluations", 3, "--seed", seed
            self.ktune("replay", "sizes.csv", "--problem", "n", *words, "--db", db)
        self.ktune("merge", *parts)
        self.assert_gains(parts)
