"""libktune as a C or C++ programmer meets it."""

import os
import re
import shlex
import subprocess

from embedding import ASAN, EXAMPLES, LIBRARY, libraries_needed
from support import ROOT, Case, needs

HEADER = ROOT / "src/api/ktune.h"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{HEADER.parent}"]
LINKING = [
    LIBRARY,
    f"-Wl,-rpath,{LIBRARY.parent}",
    *(["-fsanitize=address,undefined"] if ASAN else []),
]


class FromC(Case):
    def build(self, *words):
        done = subprocess.run(
            [*words, *STRICT, *LINKING], cwd=self.dir, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stderr)

    def run_built(self, *words):
        done = subprocess.run(
            ["./a.out", *words],
            cwd=self.dir,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=240,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_it_exports_its_header_and_nothing_else_and_the_manual_has_it_all(self):
        declared = set(re.findall(r"\b(ktune_\w+)\((?!\))", HEADER.read_text()))
        listing = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
        exported = {line.split()[-1].split("@")[0] for line in listing.splitlines()}
        self.assertEqual(exported - {"KTUNE_1"}, declared)
        self.assertLessEqual(len(declared), 24)
        manual = (ROOT / "man/libktune.3.md").read_text()
        self.assertEqual({name for name in declared if name not in manual}, set())

    def test_it_can_neither_print_nor_exit_and_needs_no_driver(self):
        listing = subprocess.check_output(["nm", "-D", "--undefined-only", LIBRARY], text=True)
        used = {line.split()[-1].split("@")[0] for line in listing.splitlines()}
        banned = (
            "stdout stderr printf puts putchar perror exit _exit signal sigaction setlocale chdir"
        )
        self.assertEqual(used & set(banned.split()), set())
        self.assertNotRegex(" ".join(libraries_needed()), "cuda|nvrtc|OpenCL|vulkan|mpi")

    def test_its_header_and_an_exported_one_go_together_in_either_order(self):
        self.ktune("import", self.write("in.csv", "A,status,time_ms\n1,ok,1.5\n"))
        self.ktune("export", "-o", "tuned.h")
        for first, second in [('"tuned.h"', "<ktune.h>"), ("<ktune.h>", '"tuned.h"')]:
            main = "int main(void) { return *ktune_error() + KTUNE_NO_MATCH; }"
            self.write("use.c", f"#include {first}\n#include {second}\n{main}\n")
            self.build("cc", "-std=c99", "use.c")
            self.build("c++", "-std=c++11", "-x", "c++", "use.c", "-x", "none")
            self.assertEqual(self.run_built(), "")

    def test_the_example_that_asks_and_tells(self):
        self.build("c++", "-std=c++11", "-O1", EXAMPLES / "ask_and_tell.cpp")
        printed = self.run_built(EXAMPLES / "ask_and_tell.yaml")
        expected = "nearest match for n=700: ROWS={ROWS} COLUMNS={COLUMNS}\n"
        self.assertEqual(printed, expected.format(**self.winner()))
        self.assertEqual(self.statuses(), ["ok"] * 20)

    @needs("opencl")
    def test_the_example_that_launches_online(self):
        opencl = shlex.split(os.environ.get("KTUNE_TEST_OPENCL_FLAGS", "-lOpenCL"))
        self.build("cc", "-std=c99", EXAMPLES / "online_saxpy.c", *opencl)
        for calls in (r"\d\d+", "2"):
            printed = self.run_built(ROOT / "specs/saxpy.yaml", "100003")
            winner = "BLOCK={BLOCK} ITEMS={ITEMS}".format(**self.winner())
            self.assertRegex(printed, f"^{winner}, .* after {calls} calls; 0 wrong\n$")
            self.assertEqual(self.statuses(), ["ok"] * 4)
