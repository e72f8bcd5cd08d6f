"""What a run, `best` and the report show of a dispatch."""

import itertools
import json
import math
import signal
import unittest

import test_report
from workloads import WorkloadCase, time_of

SIZES = [16, 32, 48, 64, 256, 512, 1024, 2048]
AWKWARD = test_report.AWKWARD


class Listed(WorkloadCase):
    def setUp(self):
        super().setUp()
        self.list_sizes(SIZES)
        self.edit("tiles.yaml", "[1, 2, 3]", "[2]")


class Summary(Listed):
    def test_its_figures_are_those_of_the_kernel(self):
        (run,) = self.json("tiles.yaml", "--variants", 2)
        dispatch = run["dispatch"]
        configs = [variant["config"] for variant in dispatch["variants"]]
        served = {size["problem"]["n"]: configs[size["variant"]] for size in dispatch["sizes"]}
        self.assertEqual(served, {n: self.pick(n) for n in SIZES})
        for size in dispatch["sizes"]:
            n = size["problem"]["n"]
            self.assertAlmostEqual(size["time_ms"], time_of(served[n], n) / 1000)
        gains = [time_of({"TILE": 64, "STYLE": 2}, n) / time_of(served[n], n) for n in SIZES]
        self.assertAlmostEqual(dispatch["speed_up"], math.prod(gains) ** (1 / len(SIZES)))
        places = {
            variant["config"]["TILE"] >= 64: variant["mostly_serves"]["n"]
            for variant in dispatch["variants"]
        }
        self.assertEqual(places[False], {"from": None, "to": 64})
        self.assertEqual(places[True], {"from": 256, "to": None})
        self.assertEqual(dispatch["loss"], dispatch["losses"][1])
        self.assertEqual(run["counts"]["total"], self.evaluations())
        (listed,) = self.json("best")
        self.assertEqual(listed["dispatch"], dispatch)

    def test_it_fits_a_screen_and_names_failures_with_their_size(self):
        self.add_statements("if TILE == 8 and n == 48: refuse 'too narrow'")
        done = self.ktune("tiles.yaml", "--variants", 2)
        self.assertIn("Tuning tiles on Scripted gpu4 (scripted): at most 2 variants", done.stderr)
        self.assertLessEqual(len(done.stdout.splitlines()), 24)
        for pattern in [
            r"variant +TILE +share +mostly serves\n",
            r"\d +50% +n<=64\n",
            r"Dispatch: 2 variants of at most 2, from 8 sizes\n +all have STYLE=2\n",
            r"Loss: +mean [\d.]+%, 95th percentile [\d.]+%, worst [\d.]+% at sizes that",
            r"Mean loss by variants +1 +\[2\] +3",
            r"Speed-up: 1\.\d\dx over the baseline",
            r"1 launch_failed: TILE=8 STYLE=2 at n=48\n.*too narrow",
        ]:
            self.assertRegex(done.stdout, pattern)

    def test_best_shows_it_once_unless_a_problem_is_picked(self):
        summary = self.ktune("tiles.yaml").stdout
        listing = self.ktune("best", "tiles.yaml").stdout
        self.assertEqual(listing, summary[: len(listing)])
        (row,) = self.json("best", "tiles.yaml", "--set", "n=512")
        self.assertEqual((row["problem"], row["config"]), ({"n": 512}, self.pick(512)))
        self.assertIn("ktune pick", self.ktune("best", "--set", "n=513", code=1).stderr)
        self.add_statements("if n < 0: crash")
        self.assertIn("Outdated: tiles.script has changed", self.ktune("best").stdout)
        self.assertIn("outdated", self.ktune("best", "tiles.yaml", code=1).stderr)

    def test_a_run_without_a_dispatch_says_why(self):
        self.add_statements("refuse 'never'")
        stdout = self.ktune("tiles.yaml", code=1).stdout
        self.assertIn("Dispatch: none; no configuration passed", stdout)
        self.assertEqual(stdout.count("never"), 1)
        self.assertIsNone(self.json("tiles.yaml", code=1)[0]["dispatch"])

    def test_an_interrupted_run_says_how_to_go_on(self):
        self.add_statements("if TILE == 8: touch 'reached'", "if TILE == 8: await 'released'")
        process = self.start("tiles.yaml")
        self.wait_until((self.signals / "reached").exists)
        process.send_signal(signal.SIGINT)
        self.assertIn("Dispatch: none yet; the run ended early", process.communicate()[0])


class Report(Listed):
    data = test_report.Reports.data

    def map_of(self, page):
        """The variant at each point of the grid."""
        points = itertools.product(*(axis["points"] for axis in page["axes"]))
        cells = [variant for variant, length in page["runs"] for _ in range(length)]
        return dict(zip(points, cells, strict=True))

    def test_the_map_is_what_pick_gives_and_computed_values_follow(self):
        self.edit("tiles.yaml", str(SIZES), "[17, 32, 64, 256, 1024], padded: 'round_up(n, 8)'")
        self.add_to_spec("constraints: ['TILE <= padded * 4']")
        self.ktune("tiles.yaml")
        (page,) = self.data()["names"][0]["dispatches"]
        self.assertEqual([axis["name"] for axis in page["axes"]], ["n"])
        cells = list(self.map_of(page).items())
        self.assertEqual((cells[0][0], cells[-1][0], len(cells)), ((17,), (1024,), 1008))
        variants = self.variants()
        for (n,), variant in cells[:200:40] + cells[200::200]:
            self.assertEqual(variants[variant], self.pick(n), n)

    def replay(self, names, sizes, time):
        lines = [[*names, "TILE", "status", "time_ms"]]
        lines += [
            [*size, tile, "ok", time(tile, *size)] for size in sizes for tile in (AWKWARD, "b")
        ]
        self.write("sizes.csv", "".join(",".join(f'"{x}"' for x in line) + "\n" for line in lines))
        self.ktune("replay", "sizes.csv", "--problem", ",".join(names))

    def test_the_map_has_a_limit_however_many_values_vary(self):
        names = [f"v{k}" for k in range(20)]
        sizes = [[2 ** ((row * (k + 1)) % 7) for k in range(20)] for row in range(7)]
        self.replay(names, sizes, lambda tile, first, *_: 4 if tile == "b" else first)
        (page,) = self.data()["names"][0]["dispatches"]
        self.assertLessEqual(len(self.map_of(page)), 32768)

    @unittest.skipUnless(test_report.CHROMIUM, "Chromium is not installed")
    def test_in_a_browser(self):
        self.ktune("tiles.yaml")
        sizes = list(itertools.product([8, 32, 128, 512], [8, 64, 512], [AWKWARD, "plain"]))
        self.replay(
            ["m", "n", "kind"],
            sizes,
            lambda tile, m, n, _: 100 + m * n / 8 if tile == "b" else m * n,
        )
        (row,) = self.json("best", "sizes", "--set", "m=8", "--set", "n=8", "--set", "kind=plain")
        self.assertEqual(row["config"], {"TILE": AWKWARD})
        seen = test_report.BrowserCase.browse(
            self,
            """
            const view = () => ({
              sections: sections(), axes: texts("#map .title"), sliders: texts("#map output"),
              dots: all("#map .size").length, areas: all("#map .area").length, broken: isBroken(),
            });
            const tip = hover(one("#map .probe"));
            const first = { ...view(), variants: cells("#dispatch"), tip };
            const listed = [cells("#sizes").length];
            press("#sizes button", "List all 24");
            listed.push(cells("#sizes").length);
            one("#map input").value = 0;
            one("#map input").dispatchEvent(new Event("input"));
            const slid = view();
            choose("Up", "kind");
            const turned = view();
            press("#sizes button", "m=8 n=8 kind=plain");
            const size = { ...view(), title: texts("#served h2"), chips: texts("#served code") };
            press("#served button", "Show the dispatch");
            const back = sections();
            choose("Name", "tiles");
            return { first, listed, slid, turned, size, back, strip: view(), images: all("img") };
            """,
        )
        parts = ["dispatch", "map", "losses", "counts", "sizes"]
        first = seen["first"]
        self.assertEqual((first["sections"], seen["back"]), (parts, parts))
        self.assertEqual(first["axes"], ["m, log scale", "n, log scale"])
        self.assertEqual((first["sliders"], first["dots"], first["areas"]), (["kind=plain"], 12, 2))
        self.assertEqual([row[:2] for row in first["variants"]], [["0", "b"], ["1", AWKWARD]])
        self.assertEqual(first["tip"][1:], ["Variant 0", "TILE=b"])
        self.assertEqual(seen["listed"], [12, 24])
        self.assertEqual(seen["slid"]["sliders"], [f"kind={AWKWARD}"])
        self.assertEqual(seen["turned"]["axes"], ["m, log scale", "kind"])
        self.assertRegex(seen["turned"]["sliders"][0], r"^n=\d+$")
        self.assertEqual(seen["size"]["title"], ["Variant 1 serves this size"])
        self.assertEqual(seen["size"]["chips"], [f"TILE={AWKWARD}"])
        self.assertNotIn("comparison", seen["size"]["sections"])
        self.assertEqual((seen["strip"]["axes"], seen["strip"]["dots"]), (["n, log scale", ""], 8))
        self.assertNotIn('"broken": true', json.dumps(seen))
        self.assertEqual(seen["images"], [])


class NoDispatch(WorkloadCase):
    @unittest.skipUnless(test_report.CHROMIUM, "Chromium is not installed")
    def test_the_report_names_no_winner(self):
        self.list_sizes([16, 100])
        self.add_statements("if n == 100: y[0] = 7")
        self.ktune("tiles.yaml", code=1)
        script = 'return [texts("h2")[0], texts(".badge.good"), isBroken()];'
        title, badges, is_broken = test_report.BrowserCase.browse(self, script)
        self.assertEqual((title, "winner" in badges, is_broken), ("No dispatch", False, False))
