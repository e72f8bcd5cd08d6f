"""After a random history, pruning changes no answer, and nor does merging the old copy back.

KTUNE_TEST_HISTORIES gives the seeds, as FIRST-LAST.
"""

import os
import random
import shutil

from embedding import LibraryCase, load_package
from support import ScriptedCase

ktune, _ = load_package()

SPEC = """
    problem: {{n: [32, 128]}}
    parameters:
      K: {{values: {values}, define: false}}
    constraints: [K != {forbidden}]
    arguments:
      y: {{type: uint, size: 4}}
      k: {{type: int, value: K}}
      n: {{type: int}}
    kernels:
      fill: {{source: fill.script, threads: 4, block: 4}}
    validators: [{{argument: y, expression: i}}]
    timing: {{samples: 1, warmup: 0}}
"""
VALUES = range(1, 9)
FIRST, LAST = map(int, os.environ.get("KTUNE_TEST_HISTORIES", "39-41").split("-"))


class Histories(LibraryCase if ktune else object, ScriptedCase):
    def edit_source(self, draw):
        best, failing = draw.choice(VALUES), draw.choice(VALUES)
        size = draw.choice(["n == 32", "n == 128", "n % 32 != 0", "True"])
        fault = draw.choice(["y[i] = 9", "refuse 'too large'"])
        self.sources.append(
            f"time 1 + abs(k - {best} - n / 100)\ny[i] = i\nif k == {failing} and {size}: {fault}\n"
        )
        self.write("fill.script", self.sources[-1])

    def undo_edits(self, draw):
        self.write("fill.script", draw.choice(self.sources))

    def edit_spec(self, draw):
        values = draw.sample(VALUES, 7)
        self.write("fill.yaml", SPEC.format(values=values, forbidden=draw.choice(values[1:])))

    def break_spec(self, _):
        self.edit("fill.yaml", "kernels:", "kernel:")

    def move_spec(self, _):
        (self.dir / "moved").mkdir()
        for name in "fill.yaml", "fill.script":
            (self.dir / name).rename(self.dir / "moved" / name)
        self.spec = "moved/fill.yaml"

    def measure(self, draw):
        words = draw.choice(
            [
                ["tune"],
                ["tune"],
                ["tune", "--set", f"K={draw.choice(VALUES)}"],
                ["tune", "--set", "n=64"],
                ["check"],
                ["tune", "--timeout", "1m", "--evaluations", 3],
                ["tune", "--variants", 2],
                ["check"],
            ]
        )
        device = draw.choice(["alpha", "alpha", "beta"])
        self.ktune(*words, "fill.yaml", "--device", device, "--jobs", 1, code=None)

    def look_up(self, device, size):
        try:
            with ktune.Tuner(self.spec, backend="scripted", device=device) as tuner:
                tuner.set(n=size)
                found = tuner.lookup()
                return dict(found), found.match
        except ktune.Error as error:
            return str(error)

    def answers(self, questions):
        found = {}
        for words in questions:
            # A check of a read-only file leaves no trace in the later answers.
            (self.dir / "ktune.db").chmod(0o444)
            done = self.ktune(*words, code=None)
            found[" ".join(words)] = done.returncode, done.stdout, done.stderr
        (self.dir / "ktune.db").chmod(0o644)
        for device in ("alpha", "beta", "gamma") if ktune else ():
            for size in 32, 48, 64, 128:
                found[f"lookup {device} {size}"] = self.look_up(device, size)
        return found

    def choose_questions(self, draw):
        def anything():
            narrowing = draw.choice([[], ["--set", f"K={draw.choice(VALUES)}"]])
            return [draw.choice(["fill", self.spec]), *narrowing]

        def device():
            return "--device", draw.choice(["alpha", "beta", "gamma"])

        return [
            ["best"],
            ["best", *anything(), "--json"],
            ["export", self.spec, "--format", "header", "--embed"],
            ["export", *anything(), "--format", "header"],
            ["export", *anything(), "--format", "json"],
            ["export", *anything(), "--format", "defines", *device()],
            *(["pick", *anything(), "--set", f"n={n}", *device()] for n in (32, 50, 1000)),
            ["check", self.spec, "--json", "--jobs", "1", "--quiet", *device()],
        ]

    def assert_same(self, answers, wanted, when):
        for question, answer in answers.items():
            self.assertEqual(answer, wanted[question], f"{question}, {when}")

    def follow(self, seed):
        draw = random.Random(seed)
        os.environ["KTUNE_SCRIPTED_DEVICES"] = self.env["KTUNE_SCRIPTED_DEVICES"] = (
            "alpha beta gamma"
        )
        self.sources, self.spec = [], "fill.yaml"
        self.edit_spec(draw)
        for step in range(9):
            others = [self.undo_edits, self.edit_spec] if step else []
            draw.choice([self.edit_source] * 4 + others)(draw)
            self.measure(draw)
        if draw.random() < 0.5:
            for words in ["--device", "beta"], ["--set", "n=64"], []:
                self.ktune("fill.yaml", *words, "--jobs", 1, code=None)
        ends = self.edit_source, self.undo_edits, self.edit_spec, self.break_spec, self.move_spec
        for end, chance in zip(ends, (0.15, 0.2, 0.25, 0.05, 0.15), strict=True):
            if draw.random() < chance:
                end(draw)
        questions = self.choose_questions(draw)
        before = self.answers(questions)
        shutil.copy(self.dir / "ktune.db", self.dir / "whole.db")
        pruned = self.json("prune", "--delete")
        self.assertTrue(any(kind["count"] for kind in pruned["removed"].values()))
        self.assertEqual(self.sql("PRAGMA foreign_key_check"), [])
        self.assert_same(self.answers(questions), before, "after pruning")
        self.ktune("merge", "whole.db")
        self.assert_same(self.answers(questions), before, "after merging")


for each in range(FIRST, LAST + 1):
    setattr(Histories, f"test_{each}", lambda self, seed=each: self.follow(seed))
