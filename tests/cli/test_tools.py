"""The scripts that judge the project itself: the count of tests, and the order of the folders."""

import json
import subprocess
import sys

from support import ROOT, Case

CMOCKA = """\
[       OK ] same_name
[       OK ] same_name
skipped: no such device
[  SKIPPED ] third
[  PASSED  ] 2 test(s).
[  SKIPPED ] 1 test(s), listed below:
[  SKIPPED ] third
"""
MODULE = """
    import unittest

    class Some(unittest.TestCase):
        @unittest.skip("no such driver")
        def test_one(self):
            self.fail()
"""


class Tools(Case):
    def script(self, name, *words, **options):
        command = [sys.executable, "-B", ROOT / "tests" / name, *words]
        return subprocess.run(command, cwd=self.dir, capture_output=True, text=True, **options)


class Tally(Tools):
    def tally(self, *programs):
        """Each program is a result and an output. They are named by their places."""
        lines = [
            json.dumps({"name": str(k), "result": result, "stdout": output})
            for k, (result, output) in enumerate(programs)
        ]
        log = self.write("log.json", "\n".join(lines))
        return self.script("tally.py", log, check=True).stdout.splitlines()

    def run_module(self, text):
        self.write("some.py", text)
        return self.script("cli/run_module.py", "some", env=self.env | {"PYTHONPATH": "."})

    def test_a_program_that_was_skipped_or_ran_nothing_is_no_pass(self):
        self.assertEqual(
            self.tally(("SKIP", "skipping: no compiler\n"), ("OK", ""), ("OK", "ran 0 seeds\n")),
            [
                "0: all skipped: no compiler",
                "1: all skipped: no reason was given",
                "2: all skipped: no reason was given",
                "0 passed, 0 failed, 3 skipped",
            ],
        )

    def test_each_test_counts_once(self):
        self.assertEqual(
            self.tally(("OK", CMOCKA), ("OK", "ran 4 seeds\n")),
            ["0: 1 skipped: no such device", "3 passed, 0 failed, 1 skipped"],
        )

    def test_a_program_that_dies_fails_whatever_it_has_printed(self):
        two = "[  FAILED  ] a\n[  FAILED  ] b\n[  FAILED  ] 2 test(s), listed below:\n"
        programs = ("TIMEOUT", "[       OK ] a\n"), ("FAIL", ""), ("FAIL", two)
        self.assertEqual(self.tally(*programs), ["1 passed, 4 failed, 0 skipped"])

    def test_meson_is_told_of_a_module_in_which_nothing_ran(self):
        self.assertEqual(self.run_module("").returncode, 77)
        done = self.run_module(MODULE)
        self.assertEqual(done.returncode, 77)
        self.assertEqual(
            self.tally(("SKIP", done.stderr)),
            ["0: all skipped: no such driver", "0 passed, 0 failed, 1 skipped"],
        )

    def test_a_module_with_a_skip_still_passes_or_fails(self):
        for body, result, code, total in (
            ("pass", "OK", 0, "1 passed, 0 failed, 1 skipped"),
            ("self.fail()", "FAIL", 1, "0 passed, 1 failed, 1 skipped"),
        ):
            done = self.run_module(f"{MODULE}\n        def test_two(self): {body}\n")
            self.assertEqual(done.returncode, code)
            self.assertEqual(self.tally((result, done.stderr))[-1], total)


class FolderOrder(Tools):
    def setUp(self):
        super().setUp()
        self.write("src/meson.build", "subdir('low')\nsubdir('high')\n")
        self.write("src/low/deep/a.h", "#include <stdio.h>\n")
        self.write("src/high/b.h", '#include "low/deep/a.h"\n#include "high/b.h"\n')

    def breaches(self):
        done = self.script("folder_order.py", "src")
        self.assertEqual(done.returncode, bool(done.stderr))
        return done.stderr.splitlines()

    def test_an_include_of_a_later_folder_is_named_with_its_line(self):
        self.assertEqual(self.breaches(), [])
        for include in '#include "high/b.h"', "# include <high/b.h>", '#include "../../high/b.h"':
            self.write("src/low/deep/a.c", f'#include "a.h"\n{include}\n')
            (breach,) = self.breaches()
            self.assertRegex(breach, "^src/low/deep/a.c:2: low may not include .*high/b.h")

    def test_every_folder_has_a_place_and_there_are_at_most_twelve(self):
        for k in range(10):
            self.write(f"src/more{k}/c.h", "")
            self.assertIn(f"has no subdir('more{k}')", self.breaches()[0])
            self.edit("src/meson.build", "subdir('high')", f"subdir('high')\nsubdir('more{k}')")
        self.assertEqual(self.breaches(), [])
        self.write("src/last/c.h", "")
        self.assertEqual(self.breaches()[0], "src: has 13 folders, and the most is 12")
