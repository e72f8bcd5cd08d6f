"""`ktune prune`: what goes, and what stays. test_prune_answers.py compares what ships."""

import contextlib
import re
import resource
import shutil
import sqlite3
import subprocess
import unittest
from pathlib import Path

from support import ROOT, ScriptedCase
from workloads import WorkloadCase

SPEC = """
    parameters:
      K: {values: "range(1, 13)", define: false}
      BROKEN: [0, 1]
    constraints: [K == 1 or not BROKEN]
    arguments:
      y: {type: uint, size: 4}
      k: {type: int, value: K}
    kernels:
      fill: {source: fill.script, threads: 4, block: 4}
    validators: [{argument: y, expression: i}]
    timing: {samples: 3, warmup: 0}
"""
LOG = (
    "'warning: long\\n' * 40 + 'error: no room\\n' + 'note: this one is a good deal longer\\n' * 40"
)


class PruneCase(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.write("fill.yaml", SPEC)

    def favour(self, best, *statements):
        lines = [f"time 1 + abs(k - {best})", "y[i] = i", f"compiler if BROKEN: refuse {LOG}"]
        self.write("fill.script", "\n".join([*lines, *statements, ""]))

    def tune(self, *favourites):
        for best in favourites:
            self.favour(best)
            self.ktune("fill.yaml", "--jobs", 1)

    def prune(self, *words):
        pruned = self.json("prune", "--delete", *words)
        self.assertEqual(self.sql("PRAGMA foreign_key_check"), [])
        return pruned

    def revisions(self):
        return [number for (number,) in self.sql("SELECT id FROM revisions")]

    def files(self):
        return {path.name: path.read_bytes() for path in self.dir.glob("ktune.db*")}

    def ships(self, spec="fill.yaml"):
        picked = self.json("pick", spec)
        self.assertEqual(picked["match"], "exact")
        return picked["config"]["K"]


class Removing(PruneCase):
    def test_the_listing_changes_nothing_and_tells_what_delete_does(self):
        self.tune(2, 3, 4, 5)
        before, everything = self.files(), self.sql("SELECT * FROM measurements ORDER BY 1, 2")
        listed, text = self.json("prune"), self.ktune("prune").stdout
        self.assertTrue(self.files() == before)
        difference = self.ktune("diff", "fill.yaml").stdout
        self.assertRegex(text, r"fill +2 +\S+ +nothing\n")
        self.assertRegex(text, r"\nrevisions +2 ")
        self.assertEqual(self.prune(), listed | {"deleted": True})
        after = self.files()
        self.assertEqual(list(after), ["ktune.db"])
        sizes = [len(files["ktune.db"]) for files in (before, after)]
        self.assertEqual(sizes, [listed["bytes_before"], listed["bytes_after"]])
        self.assertLess(sizes[1], sizes[0])
        self.assertEqual(self.revisions(), [3, 4])
        self.assertTrue(all(kind["count"] for kind in listed["removed"].values()), listed)
        self.assertNotIn(b"abs(k - 2)", after["ktune.db"])
        left = self.sql("SELECT * FROM measurements")
        self.assertEqual(listed["removed"]["measurements"]["count"], len(everything) - len(left))
        for (message,) in self.sql("SELECT message FROM measurements WHERE status != 'ok'"):
            self.assertRegex(message, r"^.*error: no room\n\(the rest of the log was pruned\)$")

        self.assertIn("has nothing to prune", self.ktune("prune", "--delete").stdout)
        self.assertTrue(self.files() == after)
        self.ktune("report", "-o", "page.html")
        for words in 2 * [["-o", "listing.txt"], ["-o", "listing.json", "--json"]]:
            self.ktune("prune", *words)
        self.assertEqual(self.ktune("diff", "fill.yaml").stdout, difference)
        self.ktune("fill.yaml")
        self.assertEqual(self.sql("SELECT * FROM measurements"), left)

        (self.dir / "old.db").write_bytes(before["ktune.db"])
        self.ktune("merge", "old.db")
        for query in "count(*) FROM samples", "count(*), sum(length(message)) FROM measurements":
            self.assertEqual(self.sql(f"SELECT {query}"), self.sql(f"SELECT {query}", "old.db"))

    def test_a_listing_neither_upgrades_nor_tidies_up(self):
        scripts = ROOT / "src/store/schema_1.sql", Path(__file__).with_name("format_1.sql")
        with contextlib.closing(sqlite3.connect(self.dir / "ktune.db")) as database:
            database.executescript("".join(script.read_text() for script in scripts))
            database.executescript("CREATE TABLE trials (own); PRAGMA journal_mode = WAL")
        before, winners = self.files(), self.sql("SELECT id, config FROM best")
        self.ktune("prune")
        self.assertTrue(self.files() == before)
        self.prune()
        self.assertEqual(list(self.files()), ["ktune.db"])
        self.assertEqual(self.sql("SELECT id, config FROM best"), winners)

    def test_a_binary_that_stays_is_not_listed(self):
        for rows in 1, 2, 3:
            self.write("fill.yaml", SPEC.replace("size: 4", "size: 4 * " + "1 * " * rows + "1"))
            self.tune(2)
        self.assertEqual(self.json("prune")["removed"]["binaries"], {"count": 0, "bytes": 0})

    def test_an_empty_file_stays_empty(self):
        self.write("ktune.db", "")
        for words in [], ["--delete"]:
            self.assertEqual(self.json("prune", *words)["bytes_after"], 0)
            self.assertEqual(self.files(), {"ktune.db": b""})

    def test_a_name_leaves_the_others_and_imports_stay(self):
        self.tune(2, 3, 4)
        for time in 1, 2, 3:
            self.write(
                "old.csv", "A,status,time_ms\n" + "".join(f"{a},ok,{time + a}\n" for a in range(9))
            )
            self.ktune("import", "old.csv")
        before = self.files()
        self.prune("old")
        self.assertIn("holds no results for fil", self.ktune("prune", "fil", code=1).stderr)
        self.assertTrue(self.files() == before)
        self.prune("fill.yaml")
        self.assertEqual(self.revisions(), [2, 3, 4])
        self.prune()
        self.assertEqual(self.sql("SELECT count(*) FROM measurements WHERE name = 'old'"), [(27,)])
        self.assertIn("no such file", self.ktune("prune", "--delete", "--db", "x", code=3).stderr)
        self.assertFalse((self.dir / "x").exists())

    def test_of_many_checks_the_first_and_the_last_stay(self):
        self.tune(2)
        self.favour(2, "if k < 0: crash")
        for _ in range(3):
            self.ktune("check", "fill.yaml")
        self.prune()
        self.assertEqual(self.sql("SELECT id FROM runs"), [(1,), (2,), (4,)])
        self.assertEqual(self.ships(), 2)

    def test_merging_back_revives_no_forbidden_winner_of_an_outdated_revision(self):
        self.tune(2)
        self.edit("fill.yaml", "[K == 1", "[K != 2, K == 1")
        self.tune(2)
        self.favour(5)
        before = self.ktune("best").stdout
        shutil.copy(self.dir / "ktune.db", self.dir / "whole.db")
        self.prune()
        self.ktune("merge", "whole.db")
        self.assertEqual(self.ktune("best").stdout, before)
        self.assertNotIn("K=2", before)

    def test_a_full_disk_leaves_it_as_it_was(self):
        self.tune(2, 3, 4)
        before = self.sql("SELECT * FROM measurements")

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

        done = self.ktune("prune", "--delete", code=3, preexec_fn=limit)
        self.assertIn("nothing was removed", done.stderr)
        self.assertEqual(self.ships(), 4)
        self.assertEqual(self.sql("SELECT * FROM measurements"), before)
        self.assertEqual(list(self.files()), ["ktune.db"])


class Keeping(PruneCase):
    def test_an_old_revision_that_the_files_are_back_at(self):
        self.tune(2, 3, 4, 5)
        self.favour(2)
        self.prune()
        self.assertEqual((self.revisions(), self.ships()), ([1, 3, 4], 2))

    def test_all_that_could_ship_until_a_spec_that_has_moved_is_named(self):
        self.tune(2, 3, 4, 5)
        self.favour(2)
        (self.dir / "new").mkdir()
        for name in "fill.yaml", "fill.script":
            (self.dir / name).rename(self.dir / "new" / name)
        self.assertIn("its spec cannot be read", self.ktune("prune", "--delete").stdout)
        self.assertEqual(self.revisions(), [1, 2, 3, 4])
        self.assertLess(
            self.sql("SELECT count(*) FROM measurements WHERE revision_id = 1")[0][0], 13
        )
        self.prune("new/fill.yaml")
        self.assertEqual((self.revisions(), self.ships("new/fill.yaml")), ([1, 3, 4], 2))

    def test_the_run_whose_set_allows_a_value_that_the_spec_has_dropped(self):
        self.tune(12)
        self.edit("fill.yaml", "13", "12")
        self.favour(3)
        self.ktune("fill.yaml", "--set", "K=12", "--set", "BROKEN=0")
        self.tune(4, 5, 6)
        self.favour(12)
        self.assertEqual(self.ships(), 12)
        self.prune()
        self.assertEqual((self.revisions(), self.ships()), ([1, 2, 4, 5], 12))

    @unittest.skipUnless(shutil.which("git"), "needs git")
    def test_the_winner_of_a_branch_unless_that_has_its_own_database(self):
        def git(*words):
            self.env |= {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
            identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
            subprocess.run(
                ["git", *identity, *words],
                cwd=self.dir,
                env=self.env,
                check=True,
                capture_output=True,
            )

        git("init")
        for best, branch, *more in (2, "shared"), (3, "own", "ktune.db"):
            git("checkout", "--orphan", branch)
            self.tune(best)
            git("add", "fill.yaml", "fill.script", *more)
            git("commit", "-m", "Tune")
        git("rm", "--cached", "ktune.db")
        git("checkout", "--orphan", "latest")
        self.tune(4, 5)
        self.assertIn("it matches the git branch shared", self.ktune("prune", "--delete").stdout)
        self.assertEqual(self.revisions(), [1, 3, 4])
        git("checkout", "shared", "--", ".")
        self.assertEqual(self.ships(), 2)

    def test_all_of_a_run_that_is_going_on(self):
        self.tune(2, 3)
        self.favour(4, "if k == 9: touch 'held'", "if k == 9: await 'released'")
        self.edit("fill.yaml", "warmup: 0", "warmup: 0, timeout: 2m")
        running = self.start("fill.yaml", "--jobs", 1)
        self.wait_until((self.signals / "held").exists)
        for words in [], ["--delete"]:
            self.assertIn("a run may still be going on", self.ktune("prune", *words).stdout)
        self.assertEqual(self.revisions(), [2, 3])
        self.release()
        self.assertEqual(running.wait(120), 0)
        query = (
            "SELECT count(DISTINCT id) FROM measurements JOIN samples ON id = measurement_id"
            " WHERE revision_id = 3 AND phase = 'search'"
        )
        self.assertEqual((self.sql(query), self.ships()), ([(12,)], 4))
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(list(self.files()), ["ktune.db"])


class Dispatch(WorkloadCase):
    def test_it_ships_as_before_and_is_not_fitted_again_when_the_rest_returns(self):
        self.list_sizes([16, 64, 2048])
        self.edit("tiles.yaml", "[1, 2, 3]", "[2]")
        for edit in range(3):
            self.add_statements(f"if n < -{edit}: crash")
            self.ktune("tiles.yaml")

        def shipped():
            header = self.ktune("export", "--format", "header", "--embed").stdout
            return header, self.sql("SELECT * FROM dispatch")

        before = shipped()
        shutil.copy(self.dir / "ktune.db", self.dir / "whole.db")
        self.assertEqual(self.json("prune", "--delete")["removed"]["revisions"]["count"], 3)
        self.assertEqual(shipped(), before)
        self.ktune("merge", "whole.db")
        self.assertEqual(shipped(), before)

    def test_merging_and_pruning_know_every_table(self):
        self.list_sizes([16, 2048])
        self.edit("tiles.yaml", "[1, 2, 3]", "[2]")
        self.ktune("tiles.yaml")
        query = "SELECT name FROM sqlite_master WHERE type = 'table'"
        tables = [name for (name,) in self.sql(query)]
        pruning = (ROOT / "src/store/prune.c").read_text()
        merging = (ROOT / "src/store/merge.sql").read_text()
        for table in tables:
            self.assertRegex(
                pruning, rf"\b{table}\b", "REMOVALS must list it, or say that it stays"
            )
            if table != "kt_front":  # it is rebuilt
                self.assertTrue(re.search(rf"INTO {table}\b", merging), f"merge.sql lacks {table}")

        # A new column must be merged too.
        self.ktune("merge", "ktune.db", "--db", "merged.db")
        for table in tables:
            rows = [set(self.sql(f"SELECT * FROM {table}", db)) for db in ("ktune.db", "merged.db")]
            self.assertEqual(*rows, table)
