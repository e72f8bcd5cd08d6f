"""ktune diff, and the driver, compiler and commit in the views."""

import contextlib
import shutil
import sqlite3
import subprocess
import unittest

from support import ROOT, ScriptedCase


class DiffCase(ScriptedCase):
    def tune(self, *words, **options):
        return self.ktune("knob.yaml", "-q", *words, **options)

    def diff(self, *words):
        (only,) = self.json("diff", "knob.yaml", *words)
        return only

    def changes(self, diff):
        return {change.pop("name"): change for change in diff["changes"]}


class Changes(DiffCase):
    def test_files_keys_and_options_are_named(self):
        self.write("gone.h", "# one\n# two\n")
        self.write("kept.h", "# a\n# b\n# c\n# d\n")
        self.write("start.bin", "a" * 256)
        self.add_to_script('#include "gone.h"', '#include "kept.h"')
        self.edit("knob.yaml", "size: 64}", "size: 64, fill: {file: start.bin}}")
        self.tune("--set", "KNOB=4")
        done = self.ktune("diff", "knob.yaml", code=1)
        self.assertIn("holds no second revision for knob", done.stderr)
        self.assertIn("did you mean 'knob'", self.ktune("diff", "knop", code=1).stderr)

        self.write("sub/new.h", "# one\n")
        self.write("kept.h", "# b\n# c\n# a\n# d\n# e\n")
        self.write("start.bin", "b" * 256)
        self.edit("knob.script", "gone.h", "sub/new.h")
        self.edit("knob.yaml", "    block: 64", "    block: 32\n    options: -DFAST")
        self.ktune("../knob.yaml", "--db", "../ktune.db", "--timeout", "9s", cwd=self.dir / "sub")
        diff = self.diff()

        def lines(how, added, removed):
            return {"kind": "file", "how": how, "added_lines": added, "removed_lines": removed}

        self.assertEqual(
            self.changes(diff),
            {
                "knob.script": lines("edited", 1, 1),
                "sub/new.h": lines("added", 1, 0),
                "kept.h": lines("edited", 2, 1),
                "gone.h": lines("removed", 0, 2),
                "knob.yaml": lines("edited", 2, 1),
                "start.bin": {"kind": "file", "how": "edited"},
                "kernels.spin.block": {"kind": "spec", "how": "edited", "old": "64", "new": "32"},
                "kernels.spin.options": {"kind": "options", "how": "added", "new": "-DFAST"},
                "--timeout": {"kind": "other", "how": "added", "new": "9s"},
                "--set": {"kind": "other", "how": "removed", "old": "KNOB=4"},
            },
        )
        self.assertTrue(diff["cause_known"])
        text = self.ktune("diff", "knob").stdout
        self.assertIn("kept.h: edited, +2 -1 lines\n", text)
        self.assertIn("kernels.spin.options: (none) -> -DFAST\n", text)
        for words in [], [], ["--json"], ["--json"]:
            self.ktune("diff", "knob", "-o", f"out{len(words)}", *words)

    def test_line_endings_and_encodings_change_no_line(self):
        self.tune()
        for name, encoding in ("knob.yaml", "utf-16"), ("knob.script", "utf-8-sig"):
            text = (self.dir / name).read_text() + "# more\n" * (name == "knob.script")
            (self.dir / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
        self.tune()
        text = self.ktune("diff", "knob").stdout
        self.assertIn("knob.script: edited, +1 -0 lines", text)
        self.assertIn("knob.yaml: only its line endings or encoding", text)

    def test_driver_and_unknown_cause(self):
        self.tune()
        self.sql("UPDATE kt_revision SET key = randomblob(16)")
        self.edit("knob.yaml", "[4, 1, 2]", "[4, 1, 2, 3]")
        self.tune()
        diff = self.diff()
        self.assertEqual(list(self.changes(diff)), ["knob.yaml", "parameters.KNOB.values"])
        self.assertFalse(diff["cause_known"])
        self.assertRegex(self.ktune("diff", "knob").stdout, "Cause +unknown")

        self.sql(
            "UPDATE kt_revision SET device_info ="
            " json_set(device_info, '$.driver', '0.9', '$.compiler', 'cc 7') WHERE id = 1"
        )
        text = self.ktune("diff", "knob").stdout
        self.assertIn("driver: 0.9 -> 1\n", text)
        self.assertIn("compiler: cc 7 -> ", text)
        self.assertNotIn("unknown", text)

    def test_recordings(self):
        for factor in 1, 2:
            rows = "".join(f"{a},ok,{a * factor}\n" for a in range(1, 9))
            self.write("r.csv", "A,status,time_ms\n" + rows)
            self.ktune("replay", "r.csv", "--name", "knob", "--searcher", "exhaustive")
            self.ktune("import", "r.csv", "--name", "knob")
        # A file that is imported again adds to its revision.
        self.assertIn("only one revision: 1 of 2", self.ktune("diff", "knob").stderr)
        diff = self.diff()
        self.assertEqual(list(self.changes(diff)), ["recording"])
        self.assertEqual((diff["outcome"], diff["common_count"]), ("worse", 8))
        self.assertAlmostEqual(diff["common"]["ratio"], 2)
        self.assertEqual(self.sql("SELECT DISTINCT driver, git_commit FROM runs"), [(None, None)])


class Times(DiffCase):
    def test_winners_failures_and_an_undone_edit(self):
        self.add_to_script("if turns == 10000: refuse 'no'")
        self.tune()
        before = (self.dir / "knob.script").read_text()
        self.edit("knob.script", "== 10000", "== 5000")
        self.assertIn("knob.script has changed", self.ktune("diff", "knob", code=1).stderr)
        self.tune()
        diff = self.diff()
        self.assertEqual((diff["outcome"], diff["reverted"]), ("worse", False))
        self.assertEqual(diff["old"]["winner"]["config"], {"KNOB": 1})
        self.assertEqual(diff["new"]["winner"]["config"], {"KNOB": 2})
        self.assertAlmostEqual(diff["winners"]["ratio"], 2)
        self.assertEqual(diff["old_winner_now"]["status"], "launch_failed")
        self.assertEqual((diff["common_count"], diff["common"]["verdict"]), (1, "noise"))
        for key, knob in ("now_failing", 1), ("now_passing", 2):
            self.assertEqual([row["config"] for row in diff[key]["examples"]], [{"KNOB": knob}])
        self.assertIn("which now fails: launch_failed", self.ktune("diff", "knob").stdout)

        self.write("knob.script", before)
        self.tune()
        stored = (self.dir / "ktune.db").read_bytes()
        (self.dir / "ktune.db").chmod(0o444)
        back = self.diff()
        self.assertEqual((back["outcome"], back["reverted"]), ("better", True))
        self.assertEqual(back["old"]["revision_id"], diff["new"]["revision_id"])
        self.assertEqual((self.dir / "ktune.db").read_bytes(), stored)

    def test_a_check_gives_pairs(self):
        self.tune()
        self.edit("knob.script", "50000", "50000 * 1.015")
        self.ktune("check", "knob.yaml")
        diff = self.diff()
        self.assertEqual((diff["outcome"], diff["new"]["tuned"]), ("worse", False))
        self.assertGreaterEqual(diff["old_winner"]["pairs"], 8)
        self.assertAlmostEqual(diff["old_winner"]["ratio"], 1.015)

        # So small a change is beyond separate runs, but the pairs still count after tuning.
        self.tune()
        diff = self.diff()
        self.assertEqual((diff["outcome"], diff["common"]["verdict"]), ("worse", "noise"))

        self.edit("knob.script", "y[i] = i", "y[i] = 0")
        self.ktune("check", "knob.yaml", code=1)
        self.assertEqual(self.diff()["outcome"], "failed")

    def test_another_objective_and_a_new_parameter(self):
        self.edit("knob.yaml", "validators:", "objective: {maximize: 1 / time_ms}\nvalidators:")
        self.tune()
        self.edit("knob.yaml", "parameters:", "parameters:\n  FAST: [0, 1]")
        self.edit("knob.script", "50000", "50000 / (1 + FAST)")
        self.tune()
        diff = self.diff()
        self.assertEqual((diff["outcome"], diff["objective"]["verdict"]), ("better", "better"))
        self.assertAlmostEqual(diff["objective"]["ratio"], 2)
        self.assertEqual(diff["old_winner_now"]["config"], {"FAST": 0, "KNOB": 1})
        self.assertEqual((diff["common_count"], diff["common"]["ratio"]), (3, 1))

    def test_a_set_narrows_both_revisions(self):
        self.tune()
        self.add_to_script("if turns == 5000: refuse 'no'")
        self.tune()
        diff = self.diff("--set", "KNOB=4")
        for side in "old", "new":
            self.assertEqual(diff[side]["winner"]["config"], {"KNOB": 4})
        self.assertEqual((diff["outcome"], diff["common_count"]), ("noise", 1))
        self.assertEqual(diff["now_failing"]["count"], 0)
        self.assertIn("--set KNOB=4", self.ktune("diff", "knob", "--set", "KNOB=4").stdout)
        self.assertEqual(self.diff("--set", "KNOB=1")["outcome"], "failed")
        self.add_to_script("# only another value is measured")
        self.tune("--set", "KNOB=2")
        self.assertEqual(self.diff("--set", "KNOB=4")["outcome"], "unknown")

    def test_an_objective_without_the_time_has_no_noise(self):
        self.edit("knob.yaml", "validators:", "objective: {minimize: spills}\nvalidators:")
        script = (self.dir / "knob.script").read_text()
        outcomes = []
        for number, spills in enumerate([0, 1000, 1001, 1001]):
            self.write("knob.script", f"{script}report spills {spills}\n# {number}\n")
            self.tune("--set", "KNOB=1")
            outcomes += [self.diff()["outcome"]] if number else []
        self.assertEqual(outcomes, ["worse", "worse", "noise"])
        self.assertRegex(self.ktune("diff", "knob").stdout, r"\nspills .* \+0.0% +same\n")

    def test_a_dispatch_stays_short(self):
        self.edit("knob.yaml", "parameters:", "problem: {n: 'range(1, 15)'}\nparameters:")
        self.tune("--variants", 1)
        self.edit("knob.script", "50000", "50000 * 1.5")
        self.tune("--variants", 1)
        text = self.ktune("diff", "knob.yaml").stdout
        self.assertIn("14 problems: 14 slower; +50.0% on average", text)
        self.assertLess(text.count("\n"), 20)
        self.assertEqual(self.diff("--set", "n=3")["problem"], {"n": 3})

    def test_a_database_of_format_1(self):
        scripts = ROOT / "src/store/schema_1.sql", ROOT / "tests/cli/format_1.sql"
        with contextlib.closing(sqlite3.connect(self.dir / "ktune.db")) as database:
            database.executescript("".join(script.read_text() for script in scripts))
        origins = {(bool(row["driver"]), row["git_commit"]) for row in self.json("best")}
        self.assertIn((True, None), origins)


class Noise(DiffCase):
    """Each problem is a trial of its own: it has its own shift in each run, and its own samples."""

    PROBLEMS = 6

    def run_with(self, seed, factor=1, sample=0.02, shift=0.007):
        def noise(*terms):
            """Nearly normal, with a deviation of 1."""
            x = "(" + " + ".join(f"{t} * {7919 ** (k + 1)}" for k, t in enumerate(terms)) + ")"
            parts = (f"({x} % {p}) ** 3 % {p} / {p}" for p in (1000003, 999983, 1000121))
            return f"(2 * ({' + '.join(parts)}) - 3)"

        self.write(
            "knob.script",
            f"""
            time (1 + turns % 100 / 50) * {factor} * (1 + {shift} * {noise(seed, "turns // 100")}) \
                * (1 + {sample} * {noise("launches", seed, "turns")})
            y[i] = i
            """,
        )
        self.tune()

    def setUp(self):
        super().setUp()
        self.edit("knob.yaml", "[4, 1, 2]", "'range(8)'")
        self.edit("knob.yaml", "KNOB * 5000", "n * 100 + KNOB * KNOB")
        problems = f"problem: {{n: 'range({self.PROBLEMS})'}}\n"
        self.edit("knob.yaml", "parameters:", problems + "parameters:")

    def verdicts(self, key):
        return [diff[key]["verdict"] for diff in self.json("diff", "knob")]

    def test_noise_raises_no_alarm_and_a_change_is_found(self):
        self.run_with(1)
        self.run_with(2)
        for key in "winners", "old_winner", "common":
            self.assertEqual(self.verdicts(key), ["noise"] * self.PROBLEMS, key)
        self.run_with(3, factor=1.07)
        for key in "winners", "common":
            self.assertEqual(self.verdicts(key), ["worse"] * self.PROBLEMS, key)

    def test_a_pruned_database_still_tells_of_the_winners(self):
        self.edit("knob.yaml", f"range({self.PROBLEMS})", "range(1)")
        self.run_with(1, sample=0.005)
        self.run_with(2, sample=0.005, factor=1.1)
        before = self.diff()
        self.ktune("prune", "--delete")
        after = self.diff()
        for key in "changes", "old", "new", "old_winner_now":
            self.assertEqual(after[key], before[key])
        self.assertEqual((after["outcome"], after["common"]["verdict"]), ("worse", "worse"))

    def test_a_device_that_is_seen_to_be_unsteady_is_allowed_more(self):
        self.edit("knob.yaml", f"range({self.PROBLEMS})", "range(1)")
        self.run_with(1, sample=0, shift=0)
        self.run_with(2, factor=1.07, sample=0, shift=0)
        self.assertEqual(self.diff()["outcome"], "worse")
        self.sql("UPDATE kt_measurement SET time_ms = time_ms * 1.1 WHERE phase = 'search'")
        self.assertEqual(self.verdicts("winners") + self.verdicts("common"), ["noise"] * 2)


@unittest.skipUnless(shutil.which("git"), "there is no git")
class Commits(DiffCase):
    def git(self, *words, folder="."):
        identity = ["-c", "user.name=T", "-c", "user.email=t@example.com"]
        env = {"PATH": self.env["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        words = ["git", *identity, *words]
        return subprocess.check_output(words, cwd=self.dir / folder, env=env, text=True).strip()

    def commit(self, folder="."):
        self.git("add", "-A", folder=folder)
        self.git("commit", "-qm", "A message", "--allow-empty", folder=folder)
        return self.git("rev-parse", "HEAD", folder=folder)

    def noted(self, **options):
        self.tune("--set", "KNOB=4", **options)
        return self.sql("SELECT git_commit, git_dirty FROM runs")[-1]

    def test_the_commit_is_noted_and_makes_no_revision(self):
        self.write("-[a]*.h", "# a header\n")
        self.write(".gitignore", "ktune.db*\nmade/\n")
        self.add_to_script('#include "-[a]*.h"')
        self.assertEqual(self.noted(), (None, None))
        self.git("init", "-q")
        self.assertEqual(self.noted(), (None, None))
        first = self.commit()
        self.write("-ab.h", "# not read\n")
        self.assertEqual(self.noted(env=self.env | {"GIT_DIR": "elsewhere"}), (first, 0))
        self.assertEqual(
            self.sql("SELECT id, driver, git_commit FROM revisions"), [(1, "1", first)]
        )

        self.write("-[a]*.h", "# edited\n")
        self.assertEqual(self.noted(), (first, 1))
        (best,) = self.json("best")
        self.assertEqual(
            (best["driver"], best["git_commit"], best["git_dirty"]), ("1", first, True)
        )
        text = self.ktune("diff", "knob").stdout
        self.assertRegex(text, f"commit {first[:12]}\n.*commit {first[:12]} with uncommitted")
        self.ktune("merge", "ktune.db", "--db", "../merged.db")
        query = "SELECT driver, compiler, git_commit, git_dirty FROM measurements"
        self.assertEqual(self.sql(query, "../merged.db"), self.sql(query))

        self.assertEqual(self.noted(env=self.env | {"PATH": "/nowhere"}), (None, None))
        self.write("made/data.bin", "a" * 256)
        self.edit("knob.yaml", "size: 64}", "size: 64, fill: {file: made/data.bin}}")
        second = self.commit()
        self.assertEqual(self.noted(), (second, 1))

    def test_a_header_in_a_submodule(self):
        self.write("lib/a.h", "# a header\n")
        self.add_to_script('#include "lib/a.h"')
        self.git("init", "-q", folder="lib")
        self.commit("lib")
        self.git("init", "-q")
        self.git("submodule", "-q", "add", "./lib", "lib")
        commit = self.commit()
        self.assertEqual(self.noted(), (commit, 0))
        self.write("lib/a.h", "# edited\n")
        self.assertEqual(self.noted(), (commit, 1))

    def test_a_header_that_only_the_compiler_finds(self):
        self.write("late.h", "#define ZERO 0\n")
        self.write(
            "spin.c",
            """
            #define NAME "late.h"
            #include NAME
            void spin(unsigned *y, int turns) { for (int i = 0; i < 64; i++) y[i] = i + ZERO; }
            """,
        )
        self.edit(
            "knob.yaml", "knob.script\n    threads: 64\n    block: 64", "spin.c\n    call: spin"
        )
        self.edit("knob.yaml", "validators:", "timing: {samples: 1}\nvalidators:")
        self.git("init", "-q")
        commit = self.commit()
        self.write("late.h", "#define ZERO (1 - 1)\n")
        self.assertEqual(self.noted(), (commit, 1))
        self.git("checkout", "-q", "late.h")
        self.assertEqual(self.noted(), (commit, 0))
        self.assertEqual(self.changes(self.diff()), {"late.h": {"kind": "file", "how": "edited"}})
