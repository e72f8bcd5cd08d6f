"""`ktune check`, and the commands that only read, on a database that may not be written."""

import contextlib
import ctypes
import sqlite3
import subprocess
import sys
from pathlib import Path

from support import ROOT, ScriptedCase
from workloads import WorkloadCase

NOTE = "is read-only, so this check is not recorded"

# Each ends as a kill does, and leaves side files.
WITH_LOG = "PRAGMA journal_mode = WAL; UPDATE kt_name SET name = 'knob'"
WITH_JOURNAL = """
    PRAGMA cache_size = 1; BEGIN; DELETE FROM kt_current;
    CREATE TABLE filler AS SELECT zeroblob(200000)
"""


def let_modes_bind_root():
    """Fails harmlessly for any other user."""
    drop_capability, override_modes = 24, 1  # PR_CAPBSET_DROP and CAP_DAC_OVERRIDE
    ctypes.CDLL(None).prctl(drop_capability, override_modes, 0, 0, 0)


class ReadOnly:
    def ktune(self, *words, **options):
        """Root respects the mode of the database, but not that of a folder."""
        folder = self.dir / "store"
        if folder.exists() and not folder.stat().st_mode & 0o222:
            options["preexec_fn"] = let_modes_bind_root
        return super().ktune(*words, **options)

    def contents(self):
        return {path.name: path.read_bytes() for path in (self.dir / "store").iterdir()}

    @contextlib.contextmanager
    def protected(self, path):
        """Nothing in the folder `store` may change meanwhile, whoever runs the tests."""
        before, mode = self.contents(), (self.dir / path).stat().st_mode
        (self.dir / path).chmod(mode & ~0o222)
        try:
            yield
        finally:
            (self.dir / path).chmod(mode)
        self.assertEqual(self.contents().keys(), before.keys())
        self.assertTrue(self.contents() == before)

    def stored(self, *words, **options):
        return self.ktune(*words, "--db", "store/k.db", **options)

    def check(self, spec="knob.yaml", code=0):
        done = self.stored("check", spec, code=code)
        self.assertEqual(done.stderr.count(NOTE), 1, done.stderr)
        return done.stdout


class Winner(ReadOnly, ScriptedCase):
    def setUp(self):
        super().setUp()
        (self.dir / "store").mkdir()
        self.stored("knob.yaml")

    def leave(self, script):
        program = (
            "import os, sqlite3, sys; database = sqlite3.connect('k.db');"
            "database.executescript(sys.argv[1]); os._exit(0)"
        )
        subprocess.run([sys.executable, "-Sc", program, script], cwd=self.dir / "store", check=True)

    def assert_all_work(self):
        with self.protected("store"):
            self.check()
        with self.protected("store/k.db"):
            self.assertIn("KNOB=1", self.stored("best", "knob.yaml").stdout)
            self.stored("prune")

    def test_each_outcome_has_its_code_and_none_is_recorded(self):
        with self.protected("store/k.db"):
            self.add_to_script("if turns < 0: crash")
            self.check()
            self.stored("export", "knob.yaml", "--format", "json", code=1)
            self.edit("knob.script", "50000", "25000")
            self.assertIn("slower", self.check(code=4))
            self.edit("knob.script", "= i", "= 7")
            self.assertIn("wrong_result", self.check(code=1))
            self.check("faults.yaml", code=5)

    def test_a_writable_one_has_no_note(self):
        self.assertNotIn(NOTE, self.stored("check", "knob.yaml").stderr)

    def test_commands_that_read_work_and_those_that_write_are_refused(self):
        self.edit("knob.yaml", "validators:", "objective: {maximize: KNOB}\nvalidators:")
        self.add_to_script("if turns < 0: crash")
        self.stored("knob.yaml")
        self.edit("knob.yaml", "maximize", "minimize")
        for path, reason in ("store/k.db", "it is not"), ("store", "its folder is not"):
            with self.protected(path):
                self.assertIn("KNOB=1", self.stored("pick", "knob.yaml").stdout)
                self.stored("export", "--format", "header", "--embed")
                self.stored("report", "-o", "page.html")
                self.stored("diff", "knob.yaml")
                self.ktune("merge", "store/k.db")
                for words in ["knob.yaml"], ["prune", "--delete"]:
                    self.assertIn(f"{reason} writable", self.stored(*words, code=3).stderr)

    def test_in_wal_mode(self):
        self.sql("PRAGMA journal_mode = WAL", "store/k.db")
        self.assert_all_work()

    def test_with_a_log_that_holds_the_winner(self):
        self.sql("UPDATE kt_name SET name = 'before'", "store/k.db")
        self.leave(WITH_LOG)
        self.assert_all_work()
        (self.dir / "store/k.db-shm").unlink()
        self.assert_all_work()

    def test_with_a_transaction_to_undo(self):
        self.leave(WITH_JOURNAL)
        self.assertIn("k.db-journal", self.contents())
        self.assert_all_work()

    def test_through_a_link_into_a_read_only_folder(self):
        (self.dir / "ktune.db").symlink_to("store/k.db")
        with self.protected("store"):
            self.assertIn(NOTE, self.ktune("check", "knob.yaml").stderr)

    def test_format_1_is_not_upgraded(self):
        (self.dir / "store/k.db").rename(self.dir / "new.db")
        scripts = ROOT / "src/store/schema_1.sql", Path(__file__).with_name("format_1.sql")
        with contextlib.closing(sqlite3.connect(self.dir / "store/k.db")) as database:
            database.executescript("".join(script.read_text() for script in scripts))
            database.execute("ATTACH ? AS new", [str(self.dir / "new.db")])
            copy_as_format_1(database)
        self.assert_all_work()
        self.assertEqual(self.sql("PRAGMA user_version", "store/k.db"), [(1,)])


def copy_as_format_1(database):
    """Replaces the rows of each table with those of the attached `new`."""
    for (table,) in database.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table'"
    ).fetchall():
        columns = ", ".join(row[1] for row in database.execute(f"PRAGMA main.table_info({table})"))
        database.executescript(
            f"DELETE FROM main.{table}; INSERT INTO main.{table} SELECT {columns} FROM new.{table}"
        )


class Dispatch(ReadOnly, WorkloadCase):
    def test_a_variant_fails_and_the_others_take_over_in_the_copy_alone(self):
        (self.dir / "store").mkdir()
        self.list_sizes([16, 32, 1024, 2048])
        self.edit("tiles.yaml", "[1, 2, 3]", "[2]")
        self.edit("tiles.yaml", "[64, 8, 16, 32, 128, 256, 512]", "[16, 256]")
        self.stored("tiles.yaml")
        with self.protected("store/k.db"):
            self.check("tiles.yaml")
            self.add_statements("if TILE == 256 and n == 2048: y[0] = 7")
            unrecorded = self.check("tiles.yaml", code=1)
        self.assertEqual(self.stored("check", "tiles.yaml", code=1).stdout, unrecorded)
