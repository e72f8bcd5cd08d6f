"""ktune replay: a recording in the place of a device."""

import json

from support import Case
from test_import import CACHE, TWO_DEVICES

# A bowl, with a corner that fails and a diagonal that is no part of the space.
TIMES = {
    (x, y): None if x > 20 and y > 20 else 1 + (x - 7) ** 2 + (y - 12) ** 2 / 2
    for x in range(30, 0, -1)
    for y in range(1, 31)
    if x != y
}


class Replay(Case):
    def setUp(self):
        super().setUp()
        rows = (
            f"{x},{y},{'ok' if time else 'crashed'},{time or ''},1000,250\n"
            for (x, y), time in TIMES.items()
        )
        self.write("bowl.csv", "x size,i,status,time_ms,compile_ms,bench_ms\n" + "".join(rows))

    def order(self, *words, db="ktune.db"):
        self.ktune("replay", "bowl.csv", "--db", db, *words)
        return [(config["x size"], config["i"]) for config, *_ in self.searched(db)]

    def test_every_answer_is_the_recorded_one(self):
        self.assertEqual(self.order("--searcher", "exhaustive"), sorted(TIMES))
        for x, y, time in self.sql('SELECT "x size", i, time_ms FROM bowl_results'):
            self.assertEqual(time, TIMES[x, y])
        self.assertEqual(self.winner(), {"x size": 7, "i": 12})

    def test_the_budget_is_exact_and_a_seed_fixes_the_order(self):
        orders = {}
        for searcher, in_flight in (("random", 1), ("auto", 1), ("auto", 16)):
            words = "--searcher", searcher, "--in-flight", in_flight, "--evaluations", 41
            first, again, other = (
                self.order(*words, "--seed", seed, db=f"{searcher}{in_flight}-{index}.db")
                for index, seed in enumerate((1, 1, 2))
            )
            self.assertEqual((len(first), len(set(first))), (41, 41))
            self.assertEqual(first, again)
            self.assertNotEqual(first, other)
            orders[searcher, in_flight] = first
        self.assertNotEqual(orders["auto", 1], orders["auto", 16])

    def test_it_resumes_until_the_recording_changes(self):
        self.assertEqual(len(self.order("--evaluations", 5)), 5)
        self.assertEqual(len(self.order("--evaluations", 8)), 8)
        self.assertEqual(len(self.order("--evaluations", 2, "--fresh")), 10)
        self.edit("bowl.csv", "7,12,ok,1.0", "7,12,ok,0.5")
        self.assertEqual(len(self.order("--evaluations", 3)), 13)

    def test_an_import_is_neither_reused_nor_displaced(self):
        self.ktune("import", "bowl.csv")
        (result,) = self.json("replay", "bowl.csv", "--evaluations", 1)
        self.assertEqual(result["run"]["measured"], 1)
        self.assertEqual(
            self.sql("SELECT backend, time_ms FROM best"), [("import", 1), ("replay", TIMES[1, 2])]
        )

    def test_an_import_that_gives_the_answers_away_is_noted(self):
        self.ktune("import", "bowl.csv", "--device", "GPU 10")
        for device, searcher, noted in (
            ("GPU 1", "auto", False),
            ("GPU 10", "random", False),
            ("GPU 10", "auto", True),
        ):
            words = "--device", device, "--searcher", searcher, "--evaluations", 3, "--fresh"
            (result,) = self.json("replay", "bowl.csv", *words)
            self.assertEqual(any("holds an import" in note for note in result["notes"]), noted)

    def test_the_summary_adds_up_recorded_times(self):
        (result,) = self.json("replay", "bowl.csv", "--evaluations", 20)
        self.assertEqual(result["run"]["compiling_seconds"], 20)
        self.assertEqual(result["run"]["device_seconds"], 5)

    def test_a_cache_brings_its_labels_problem_and_metrics(self):
        self.ktune("replay", self.write("cache.json", json.dumps(CACHE)))
        (best,) = self.json("best")
        self.assertEqual(
            [best[key] for key in ("name", "device", "problem", "config", "metrics")],
            ["scale", "Some GPU", {"problem_size": 4096}, {"block_size_x": 128}, {"GB/s": 15}],
        )

    def test_the_last_row_of_a_configuration_answers(self):
        self.ktune("replay", self.write("k.csv", "A,status,time_ms\n1,ok,1\n1,crashed,\n"), code=1)
        self.assertEqual(self.statuses(), ["crashed"])

    def test_one_of_several_devices_must_be_picked(self):
        done = self.ktune("replay", self.write("k.csv", TWO_DEVICES), code=2)
        self.assertIn("pick one with --name or --device: 'k' on 'X', 'k' on 'Y'", done.stderr)
        self.ktune("replay", "k.csv", "--device", "Y")
        self.assertEqual(self.winner(), {"A": 2})

    def test_a_bad_option_is_named_and_leaves_no_database(self):
        for option, value in (("--in-flight", 0), ("--evaluations", "x"), ("--time", "soon")):
            self.assertIn(option, self.ktune("replay", "bowl.csv", option, value, code=2).stderr)
        self.assertFalse((self.dir / "ktune.db").exists())
