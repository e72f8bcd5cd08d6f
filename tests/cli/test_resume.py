"""Nothing that was measured is lost, and nothing that still holds is measured again."""

import fcntl
import os
import resource
import signal
import subprocess
import time

from support import BACKEND, Case, ScriptedCase

LONG = ("knob.yaml", "--set", "KNOB=range(100, 130)")


class Stopping(Case):
    def stop_midway(self, number):
        process = self.start(*LONG)
        self.wait_until(lambda: self.searched_so_far() >= 3)
        seen = self.searched()
        process.send_signal(number)
        self.release()
        printed, _ = process.communicate()
        self.wait_until(lambda: not self.workers(), seconds=10)
        self.assertEqual(self.searched()[: len(seen)], seen)
        self.resume()
        return process.returncode, printed

    def resume(self):
        self.ktune(*LONG)
        knobs = sorted(config["KNOB"] for config, status, _ in self.searched() if status == "ok")
        self.assertEqual(knobs, list(range(100, 130)))
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])


class OnARealDevice(Stopping):
    def setUp(self):
        super().setUp()
        if BACKEND != "cuda":
            self.edit("knob.yaml", "KNOB * 5000", "KNOB * 1000")

    def release(self):
        """A real kernel is not held: it is slow enough to be stopped midway."""

    def test_kill_loses_nothing_and_leaves_no_worker(self):
        self.assertEqual(self.stop_midway(signal.SIGKILL)[0], -signal.SIGKILL)


class Interruptions(Stopping, ScriptedCase):
    def setUp(self):
        super().setUp()
        self.hold_midway()

    def test_kill_loses_nothing_and_leaves_no_worker(self):
        self.assertEqual(self.stop_midway(signal.SIGKILL)[0], -signal.SIGKILL)

    def test_an_interrupt_prints_the_best_so_far(self):
        code, printed = self.stop_midway(signal.SIGINT)
        self.assertEqual(code, 130)
        self.assertRegex(printed, r"(?s)Best: +KNOB=.*interrupted")

    def test_compilers_pause_while_a_cpu_is_timed_and_still_die_with_ktune(self):
        self.env["KTUNE_SCRIPTED_DEVICES"] = "cpu"
        self.edit("knob.yaml", ", define: false", "")
        self.add_to_script("compiler if KNOB > 100: sleep 3600", "sleep 3600")
        process = self.start(*LONG, "--jobs", 2)
        self.wait_until(lambda: "T" in self.workers().values())
        process.kill()
        self.wait_until(lambda: not self.workers(), seconds=10)

    def test_a_full_disk_loses_nothing(self):
        self.release()
        self.ktune(*LONG, "--evaluations", 2)
        limit = (self.dir / "ktune.db").stat().st_size + 65536

        def fill_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        done = self.ktune(*LONG, code=3, preexec_fn=fill_disk)
        self.assertIn("ktune.db", done.stderr)
        self.assertGreaterEqual(len(self.searched()), 2)
        self.resume()


class Sharing(ScriptedCase):
    def test_two_tuners_share_a_database(self):
        self.write("twin.yaml", (self.dir / "knob.yaml").read_text().replace("name: knob", ""))
        both = [
            self.start(spec, "--set", "KNOB=range(1, 11)") for spec in ("knob.yaml", "twin.yaml")
        ]
        self.assertEqual([process.wait() for process in both], [0, 0])
        self.assertEqual(self.statuses(), ["ok"] * 20)

    def test_a_device_that_another_ktune_holds_is_waited_for_without_a_timeout(self):
        self.ktune("run", "knob.yaml")
        (path,) = self.scratch.glob("ktune-*.lock")
        with path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            process = self.start("knob.yaml", "--timeout", "500ms", "--quiet")
            self.assertIn("another ktune is using this device", process.stderr.readline())
            time.sleep(1.2)
            self.assertEqual(self.searched(), [])
        self.assertEqual(process.wait(), 0)
        self.assertEqual(self.statuses(), ["ok"] * 3)

    def test_a_finished_database_is_read_from_a_read_only_folder(self):
        self.ktune("knob.yaml")
        self.assertEqual([path.name for path in self.dir.glob("ktune.db*")], ["ktune.db"])
        self.scratch.chmod(0o755)
        self.dir.chmod(0o555)
        self.addCleanup(self.dir.chmod, 0o755)
        user = {"user": 65534} if os.geteuid() == 0 else {}
        try:
            words = ["sqlite3", "ktune.db", "SELECT name FROM best"]
            printed = subprocess.check_output(words, cwd=self.dir, text=True, **user)
        except FileNotFoundError:
            self.skipTest("the sqlite3 program is not installed")
        self.assertEqual(printed, "knob\n")

    def test_a_foreign_file_or_a_newer_schema_is_refused_untouched(self):
        self.write("notes.txt", "precious\n" * 100)
        self.ktune("knob.yaml", "--db", "newer.db", "--evaluations", 1)
        self.sql("PRAGMA user_version = 999", "newer.db")
        for name in ("notes.txt", "newer.db"):
            before = (self.dir / name).read_bytes()
            self.assertIn(name, self.ktune("knob.yaml", "--db", name, code=3).stderr)
            self.assertEqual((self.dir / name).read_bytes(), before)


class Reuse(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.write("result.h", "y[i] = i\n")
        self.edit("knob.script", "y[i] = i", '#include "result.h"')

    def measured(self, *words, spec="knob.yaml", code=0):
        (result,) = self.json(spec, *words, code=code)
        return result["run"]["measured"]

    def test_what_is_no_part_of_a_revision_measures_nothing_again(self):
        self.assertEqual(self.measured(), 3)
        rows = self.sql("SELECT count(*) FROM measurements")
        self.edit("knob.yaml", "arguments:", "# a remark\nconstraints: [KNOB < 9]\narguments:")
        self.edit("knob.yaml", "validators:", "metrics: {twice: 2 * time_ms}\nvalidators:")
        header = self.dir / "result.h"
        header.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.measured("--seed", 9, spec=self.dir / "knob.yaml"), 0)
        self.assertEqual(self.sql("SELECT count(*) FROM measurements"), rows)
        self.assertEqual(self.sql("SELECT DISTINCT twice / time_ms FROM knob_results"), [(2.0,)])

    def test_a_new_value_is_all_that_is_measured_and_displaces_no_winner(self):
        self.measured("--set", "KNOB=[1, 50]")
        self.assertEqual(self.measured("--set", "KNOB=[90, 50]"), 1)
        self.assertEqual(self.winner(), {"KNOB": 1})

    def test_evaluations_count_what_is_stored_unless_fresh(self):
        many = ("--set", "KNOB=range(1, 21)", "--searcher", "random")
        self.assertEqual(self.measured(*many, "--evaluations", 4), 4)
        self.assertEqual(self.measured(*many, "--evaluations", 6), 2)
        self.assertEqual(self.measured(*many, "--evaluations", 3, "--fresh"), 3)
        self.assertEqual(len(self.searched()), 9)

    def test_each_part_of_a_revision_measures_again(self):
        self.measured("--set", "KNOB=1")
        for name, old, new in (
            ("knob.yaml", "KNOB * 5000", "KNOB * 4000"),
            ("knob.yaml", "expression: i", "expression: i + 0"),
            ("knob.yaml", "validators:", "timing: {samples: 3}\nvalidators:"),
            ("knob.yaml", "block: 64", "block: 64\n    options: -DUNUSED"),
            ("result.h", "= i", "= i + 0"),
        ):
            with self.subTest(new):
                self.edit(name, old, new)
                self.assertEqual(self.measured("--set", "KNOB=1"), 1)

    def test_an_edit_that_breaks_the_kernel_leaves_no_winner(self):
        self.measured()
        self.edit("result.h", "= i", "= 0")
        self.assertEqual(self.measured(code=1), 3)
        self.assertEqual(self.sql("SELECT * FROM best"), [])

    def test_a_header_edited_during_a_run_changes_nothing_in_it(self):
        self.edit("knob.yaml", ", define: false", "")
        self.add_to_script("compiler if KNOB: await 'edited'")
        process = self.start("knob.yaml", "--jobs", 1)
        process.stderr.readline()
        self.edit("result.h", "= i", "= 0")
        self.touch("edited")
        self.assertEqual(process.wait(), 0)
        self.assertEqual(self.statuses(), ["ok"] * 3)
