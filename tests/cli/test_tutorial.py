"""Follows ktune-tutorial(7), block by block.

A `console` block holds commands, each after `$ `, and lines that they must print, in order. There,
`...` stands for any text. Any other block is a file, which its first line names.
"""

import os
import re
import subprocess
from pathlib import Path

from support import KTUNE, ROOT, Case, needs

PAGE = ROOT / "man/ktune-tutorial.7.md"
OPENCL_FLAGS = os.environ.get("KTUNE_TEST_OPENCL_FLAGS", "-lOpenCL")

# What these print depends on times, and so on which configuration wins: only its shape is compared.
MEASURED = re.compile(r"ktune (matvec.yaml|best|pick|export|check .* --threshold)|sqlite3|\./pick")
# A dispatch's tables have as many rows and columns as the times call for: labels are compared.
DISPATCH = "ktune gemv.yaml"
LABEL = re.compile(r"variant |[\w-]+:|Mean loss|  at [a-z ]+? (?= )")
# From here on the page needs CUDA, and nearly every figure is the device's: labels are compared.
ON_A_GPU = "# HOW GOOD IS THE WINNER?"
GPU_LABEL = re.compile(r"(Best|Versus|Limit|Winner|Yardstick|Parameters|Changed|Old|New|note)\b")
TIME = r"[\d.]+ [nµm]?s\b"


def shape(line, is_measured):
    line = re.sub(rf"[\d.]+ to {TIME}|{TIME} to {TIME}|\d+ samples?", "SPREAD", line)
    line = re.sub(TIME, "TIME", line)
    if is_measured:
        line = re.sub(r"[-+]?\d+(\.\d+)?", "0", line).removesuffix("tie")
        line = re.sub(r"^Speed-up: .*the baseline.*", "Speed-up:", line)
        line = " ".join(line.split())
    return line.rstrip()


def matches(shown, printed):
    return re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed)


class Tutorial(Case):
    def follow(self, command, shown, folder):
        path = f"{Path(KTUNE).parent}{os.pathsep}{self.env['PATH']}"
        done = subprocess.run(
            ["bash", "-c", command.replace("-lOpenCL", OPENCL_FLAGS)],
            cwd=folder,
            env=self.env | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=240,
        )
        said = f"$ {command}\n{done.stdout}"
        self.assertEqual(done.returncode, 0, said)
        self.assertNotRegex(done.stdout, "runtime error:|LeakSanitizer")
        self.assertEqual(bool(done.stdout), bool(shown), said)
        if command == DISPATCH:
            shown = [label[0] + "..." for label in map(LABEL.match, shown) if label]
        is_measured = MEASURED.match(command)
        printed = (shape(line, is_measured) for line in done.stdout.splitlines())
        for line in shown:
            # A GPU adds columns, such as its registers.
            wanted = shape(line, is_measured) + ("..." if is_measured and line else "")
            if line != "...":
                self.assertTrue(any(matches(wanted, got) for got in printed), f"{line}\n{said}")

    def follow_all(self, text, keep=list):
        """`keep` gives those of a command's lines that it must print."""
        folder = self.dir / "empty"
        folder.mkdir()
        for kind, block in re.findall(r"^```(\w*)\n(.*?)^```$", text, re.S | re.M):
            if kind != "console":
                (folder / re.match(r"(//|#) ([\w.]+)", block)[2]).write_text(block, "utf-8")
                continue
            for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
                command, *shown = step.splitlines()
                self.follow(command, keep(shown), folder)
        return folder

    @needs("opencl")
    def test_the_page_does_what_it_shows(self):
        folder = self.follow_all(PAGE.read_text("utf-8").split(ON_A_GPU)[0])
        self.assertIn("matvec", (folder / "report.html").read_text("utf-8"))
        self.assertIn("<failure", (folder / "check.xml").read_text("utf-8"))

    @needs("cuda")
    def test_its_last_part_does_so_on_a_gpu(self):
        def labels(lines):
            return [(found[0] if found else "") + "..." for found in map(GPU_LABEL.match, lines)]

        for role in "AUTHOR", "COMMITTER":
            self.env |= {f"GIT_{role}_NAME": "A", f"GIT_{role}_EMAIL": "a@example.com"}
        folder = self.follow_all(PAGE.read_text("utf-8").split(ON_A_GPU)[1], labels)
        self.assertIn("cublas", (folder / "report.html").read_text("utf-8"))
