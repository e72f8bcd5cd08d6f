"""Tuning from the command line: what is measured, stored and shown."""

import os
import pty
import statistics
import subprocess
from pathlib import Path

from support import BACKEND, BACKENDS, KTUNE, Case, ScriptedCase, needs

MANY = ("--set", "KNOB=range(1, 41)")


class RealDevices(Case):
    has_one_compiler = False

    def test_each_back_end_stores_every_valid_configuration(self):
        for backend in BACKENDS:
            with self.subTest(backend):
                db = f"{backend}.db"
                sets = ("--set", "BLOCK=[64, 128]", "--set", "ITEMS=[2, 4]")
                self.ktune("saxpy.yaml", "--backend", backend, "--db", db, *sets)
                rows = self.sql(
                    "SELECT BLOCK, ITEMS, backend, status, round(gb_per_s * time_ms, 4) "
                    "FROM saxpy_results ORDER BY 1, 2",
                    db,
                )
                pairs = [(64, 2), (64, 4), (128, 2)]
                self.assertEqual(rows, [(*pair, backend, "ok", 1.2) for pair in pairs])

    def test_space_opens_a_device_for_its_values(self):
        self.edit("saxpy.yaml", "<= 256", f"<= 64 and device.backend == '{BACKEND}'")
        self.assertEqual(self.json("space", "saxpy.yaml", "--backend", BACKEND)["valid"], 3)

    def test_the_coordinator_loads_no_driver(self):
        process = self.start("knob.yaml", "--set", "KNOB=range(100, 500)")
        self.wait_until(self.searched_so_far)
        maps = Path(f"/proc/{process.pid}/maps").read_text()
        self.assertNotRegex(maps, "libOpenCL|libcuda|libnvrtc|libvulkan|libpocl|libLLVM")

    @needs("opencl")
    def test_a_missing_back_end_is_explained(self):
        self.env["OCL_ICD_VENDORS"] = str(self.scratch)
        (opencl,) = self.json("devices", "--backend", "opencl")
        self.assertEqual((opencl["available"], opencl["devices"]), (False, []))
        self.assertIn(opencl["reason"], self.ktune("work.yaml", code=3).stderr)

    def test_a_device_is_picked_by_index_name_or_uuid(self):
        (listed,) = self.json("devices", "--backend", BACKEND)
        device = listed["devices"][0]
        run = ("run", "knob.yaml", "--backend", BACKEND, "--device")
        for selector in ("0", device["name"][1:7].upper(), device["uuid"]):
            self.assertEqual(self.json(*run, selector)[0]["device"], device["name"])
        self.assertIn(device["name"], self.ktune(*run, "abacus", code=3).stderr)


class Tuning(ScriptedCase):
    def test_the_baseline_comes_first_and_the_fastest_wins_a_final_round(self):
        self.edit("knob.yaml", "[4, 1, 2]", "[1, 64, 16], default: 16")
        printed = self.ktune("knob.yaml").stdout
        self.assertEqual([config["KNOB"] for config, *_ in self.searched()], [16, 1, 64])
        self.assertEqual(self.sql("SELECT config, phase FROM best"), [('{"KNOB":1}', "final")])
        self.assertRegex(printed, r"Best: +KNOB=1\nSpeed-up: .*KNOB=16")

    def test_a_time_is_the_median_of_its_samples(self):
        self.edit("knob.yaml", "validators:", "timing: {samples: 7, warmup: 2}\nvalidators:")
        self.ktune("knob.yaml")
        for row, time_ms in self.sql("SELECT id, time_ms FROM measurements"):
            samples = self.sql(f"SELECT time_ms FROM samples WHERE measurement_id = {row}")
            self.assertEqual(len(samples), 7)
            self.assertEqual(time_ms, statistics.median(sample for (sample,) in samples))

    def test_a_clear_loser_gets_few_samples(self):
        self.ktune("knob.yaml", "--set", "KNOB=[1, 100]")
        winner, loser = self.sql(
            "SELECT count(*) FROM measurements JOIN samples ON measurement_id = id "
            "WHERE phase = 'search' GROUP BY id ORDER BY id"
        )
        self.assertGreaterEqual(winner[0], 3)
        self.assertLessEqual(loser[0], 2)

    def test_paths_are_relative_to_the_spec(self):
        self.ktune(self.dir / "knob.yaml", "--db", self.dir / "ktune.db", cwd="/")
        self.assertEqual(self.statuses(), ["ok"] * 3)

    def test_a_seed_fixes_the_order_whatever_the_jobs(self):
        orders = []
        for db, seed, jobs in (("a.db", 5, 1), ("b.db", 5, 4), ("c.db", 6, 1)):
            search = ("--searcher", "random", "--evaluations", 9, "--seed", seed)
            self.ktune("knob.yaml", *MANY, *search, "--jobs", jobs, "--db", db)
            orders.append([config["KNOB"] for config, *_ in self.searched(db)])
        self.assertEqual(len(set(orders[0])), 9)
        self.assertEqual(orders[0], orders[1])
        self.assertNotEqual(orders[0], orders[2])

    def test_each_budget_stops_the_search_and_is_named(self):
        spec = (self.dir / "knob.yaml").read_text() + "objective: {minimize: KNOB}\n"
        self.add_to_script("if launches == 0: sleep 0.01")  # outlasts the time budget
        for budget, values, most, reason in (
            ("evaluations: 10%", "range(1, 41)", 4, "evaluations are used up"),
            ("target: 38", "range(40, 0, -1)", 4, "target is reached"),
            ("patience: 3", "range(1, 41)", 5, "gains have stopped"),
            ("time: 1ms", "range(1, 41)", 2, "time is up"),
        ):
            with self.subTest(budget):
                self.write("budget.yaml", f"{spec}search: {{searcher: exhaustive, {budget}}}")
                (result,) = self.json("budget.yaml", "--set", f"KNOB={values}", "--fresh")
                self.assertIn(result["run"]["measured"], (most - 1, most))
                self.assertIn(reason, result["run"]["stopped_because"])

    def test_the_first_line_says_how_far_the_search_goes(self):
        self.assertIn(": all 3 configurations", self.ktune("knob.yaml").stderr.splitlines()[0])
        self.add_to_script("sleep 3600")
        process = self.start("knob.yaml", "--set", "KNOB=range(1, 5001)")
        self.assertRegex(process.stderr.readline(), "5,000 configurations .* no gain")

    def test_best_shows_the_winner(self):
        self.ktune("knob.yaml", "--set", "KNOB=[64, 1]")
        (row,) = self.json("best", "knob.yaml")
        self.assertEqual((row["name"], row["config"], row["problem"]), ("knob", {"KNOB": 1}, {}))
        self.assertIn("KNOB=1", self.ktune("best").stdout)
        self.assertIn("no winner for saxpy", self.ktune("best", "saxpy.yaml", code=1).stderr)

    def test_a_name_serves_for_its_spec(self):
        for name, time in ("old", 2), ("other", 3):
            self.ktune("import", self.write(f"{name}.csv", f"P,status,time_ms\n1,ok,{time}\n"))
        (self.dir / "old").mkdir()
        self.assertEqual([row["time_ms"] for row in self.json("best", "old")], [2])
        self.assertEqual(self.ktune("export", "other", "--format", "defines").stdout, "-DP=1\n")
        self.assertIn("no winner for lost", self.ktune("best", "lost", code=1).stderr)
        self.assertIn("cannot read lost.yaml", self.ktune("best", "lost.yaml", code=2).stderr)

    def test_a_missing_winner_is_explained(self):
        for name, row in ("matvec", "1,ok,2"), ("broken", "1,crashed,"):
            self.ktune("import", self.write(f"{name}.csv", f"P,status,time_ms\n{row}\n"))
        for words, ending in (
            ("best matvce", "for matvce; did you mean 'matvec'?"),
            ("best matvec --backend cuda", "for matvec from such a device"),
            (
                "export broken -o t.h",
                "has passed\nktune: ktune.db holds no results to export for broken",
            ),
        ):
            said = self.ktune(*words.split(), code=1).stderr
            self.assertTrue(said.endswith(ending + "\n"), said)

    def test_an_index_is_not_taken_for_part_of_a_stored_name(self):
        self.ktune("import", self.write("k.csv", "P,status,time_ms,device\n1,ok,2,RTX 4090\n"))
        self.assertIn("no index", self.ktune("best", "--device", 0, code=2).stderr)
        for device in "4090", "all":
            self.assertEqual(len(self.json("best", "--device", device)), 1)

    def test_space_counts_without_a_device(self):
        self.env["KTUNE_WORKER"] = "/nonexistent"
        space = self.json("space", "saxpy.yaml")
        self.assertEqual((space["total"], space["valid"]), (9, 8))
        self.assertEqual(space["baseline"], {"BLOCK": 32, "ITEMS": 1})


class Compiling(ScriptedCase):
    def compiles(self, *words):
        (result,) = self.json(*words, "--fresh")
        return result["run"]["compiles"]

    def test_a_parameter_that_the_source_cannot_mention_causes_no_compile(self):
        self.edit("knob.yaml", "{values: [4, 1, 2], define: false}", "[4, 1, 2]")
        self.assertEqual(self.compiles("knob.yaml"), 2)  # the kernel, and ktune's own

    def test_the_cache_serves_later_runs_and_survives_damage(self):
        cache = self.scratch / "cache"
        self.env["KTUNE_CACHE_DIR"] = str(cache)
        run = ("knob.yaml", "--evaluations", 1, "--fresh")
        self.ktune(*run)
        self.ktune(*run)
        for entry in cache.glob("*/*"):
            entry.write_bytes(entry.read_bytes()[:-40] + bytes(40))
        self.ktune(*run)
        rows = self.sql("SELECT status, compile_ms FROM measurements WHERE phase = 'search'")
        self.assertEqual(rows[0], rows[1])
        self.assertEqual(rows[2][0], "ok")
        self.assertNotEqual(rows[2][1], rows[0][1])

    def test_the_cache_keeps_within_its_bound(self):
        cache = self.scratch / "cache"
        self.env |= {"KTUNE_CACHE_DIR": str(cache), "KTUNE_CACHE_MB": "0.125"}
        self.edit("knob.yaml", ", define: false", "")
        self.add_to_script("time KNOB", "# " + "x" * 1500)  # 100 such programs exceed the bound
        self.ktune("knob.yaml", "--set", "KNOB=range(1, 101)")
        shelves = [sum(f.stat().st_size for f in shelf.iterdir()) for shelf in cache.iterdir()]
        self.assertLessEqual(max(shelves), 4096)
        self.assertGreater(sum(shelves), 0)


class Terminal(ScriptedCase):
    def on_a_terminal(self, command="knob.yaml --fresh", **variables):
        master, slave = pty.openpty()
        env = {k: v for k, v in self.env.items() if k != "NO_COLOR"} | {"TERM": "xterm"} | variables
        words = [KTUNE, *command.split()]
        shown = b""
        with subprocess.Popen(words, cwd=self.dir, env=env, stdout=slave, stderr=slave):
            os.close(slave)
            try:
                while True:
                    shown += os.read(master, 4096)
            except OSError:
                os.close(master)
        return shown.decode()

    def test_progress_is_one_live_line_and_color_can_be_turned_off(self):
        self.add_to_script("if launches == 0: sleep 0.3")
        shown = self.on_a_terminal()
        self.assertRegex(shown, r"\r\d/3 done, 0 failed[^\n]*\x1b\[K\r")
        self.assertIn("\x1b[1m", shown)
        self.assertNotRegex(self.on_a_terminal(NO_COLOR="1"), r"\x1b\[\d+m")

    def test_a_report_does_not_flood_the_screen(self):
        self.ktune("import", self.write("k.csv", "P,status,time_ms\n1,ok,2\n"))
        self.assertRegex(self.on_a_terminal("report"), r"\Aktune: .* name a file with -o\s+\Z")
        self.assertEqual(self.on_a_terminal("report -o page.html"), "")
        self.assertEqual((self.dir / "page.html").read_text(), self.ktune("report").stdout)

    def test_a_log_gets_plain_lines_and_quiet_gets_none(self):
        done = self.ktune("knob.yaml")
        self.assertNotRegex(done.stdout + done.stderr, "[\x1b\r]")
        self.assertEqual(self.ktune("knob.yaml", "--fresh", "--quiet").stderr, "")

    def test_results_can_go_to_a_file(self):
        self.assertEqual(self.ktune("space", "knob.yaml", "-o", "out.txt").stdout, "")
        self.ktune("space", "missing.yaml", "-o", "out.txt", code=2)
        self.assertIn("3 valid of 3", (self.dir / "out.txt").read_text())


class Mistakes(Case):
    def test_output_never_replaces_a_database_or_an_input(self):
        self.ktune("import", self.write("k.csv", "P,status,time_ms\n1,ok,2\n"), "--db", "kept")
        (self.dir / "link").symlink_to("kept")
        before = {path: path.read_bytes() for path in self.dir.iterdir() if path.is_file()}
        for words, cause in (
            ("export --db kept --format csv -o link", "link names a database"),
            ("knob.yaml -o kept", "--db chooses the database"),
            ("knob.yaml --db new -o new", "new names a database"),
            ("merge kept -o all.db", "all.db names a database"),
            ("check knob.yaml --junit kept", "--junit writes text"),
            ("space knob.yaml -o ./knob.yaml", "would replace the input"),
        ):
            self.assertIn(cause, self.ktune(*words.split(), code=2).stderr)
        after = {path: path.read_bytes() for path in self.dir.iterdir() if path.is_file()}
        self.assertEqual(after, before)

    def test_an_output_without_a_place_is_refused_before_tuning(self):
        self.assertIn("folder lost: No", self.ktune("knob.yaml", "-o", "lost/out", code=2).stderr)
        self.assertIn(". is a folder", self.ktune("knob.yaml", "-o", ".", code=2).stderr)
        self.assertFalse((self.dir / "ktune.db").exists())

    def test_a_database_in_place_of_a_spec_leads_to_the_option(self):
        self.ktune("import", self.write("k.csv", "P,status,time_ms\n1,ok,2\n"))
        self.assertIn("name it with --db", self.ktune("report", "ktune.db", code=2).stderr)

    def test_a_bad_command_line_is_named(self):
        for words, message in (
            ((), "no spec"),
            (("devcies",), "did you mean 'devices'"),
            (("knob.yaml", "--evalutions", "3"), "did you mean '--evaluations'"),
            (("knob.yaml", "--db"), "--db needs a value"),
            (("knob.yaml", "--fresh=1"), "--fresh takes no value"),
            (("knob.yaml", "--jobs", "0"), "--jobs: '0'"),
            (("knob.yaml", "--evaluations", "0"), "--evaluations"),
            (("knob.yaml", "--time", "soon"), "--time"),
            (("knob.yaml", "--set", "KNBO=1"), "did you mean 'KNOB'"),
            (("knob.yaml", "--searcher", "randon"), "did you mean 'random'"),
            (("knob.yaml", "--backend", "opengl"), "did you mean 'opencl'"),
            (("knob.yaml", "--backend", "vulkan"), "source for vulkan"),
            (("space", "knob.yaml", "--fresh"), "--fresh does not apply"),
            (("space",), "too few arguments"),
            (("missing.yaml",), "cannot read missing.yaml"),
        ):
            with self.subTest(words):
                self.assertIn(message, self.ktune(*words, code=2).stderr)
        self.assertFalse((self.dir / "ktune.db").exists())

    def test_a_spec_error_starts_with_its_place(self):
        for old, new, message in (
            ("saxpy.cl,", "gone.cl,", r"^saxpy.yaml:17:\d+: cannot read gone.cl"),
            ("n: {type: int}", "n: {type: int8}", r"^saxpy.yaml:14:.*100003 does not fit in int8"),
            ("<= 256", "<= 2", r"^saxpy.yaml:9:.*BLOCK \* ITEMS <= 2"),
        ):
            with self.subTest(new):
                self.edit("saxpy.yaml", old, new)
                self.assertRegex(self.ktune("space", "saxpy.yaml", code=2).stderr, message)
                self.edit("saxpy.yaml", new, old)

    def test_help_and_the_manual_list_the_same_options(self):
        manual = (Path(__file__).parents[2] / "man/ktune.1.md").read_text()
        words = self.ktune("--help").stdout.split()
        options = {word.rstrip(",") for word in words if word.startswith("--")}
        self.assertIn("--evaluations", options)
        self.assertEqual([option for option in options if f"`{option}" not in manual], [])
