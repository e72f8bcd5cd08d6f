"""Searchers as a spec chooses them, and what they are told."""

import signal
import sys
from pathlib import Path

from support import ROOT, ScriptedCase

EXAMPLE = f'{{command: ["{sys.executable}", "{ROOT}/share/examples/searcher.py"]}}'
SILENT = "{command: [sh, -c, 'sleep 600 & echo $! > pid.new; mv pid.new pid; wait']}"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


class Search(ScriptedCase):
    def spec(self, search, more=""):
        """The objective is known exactly, and is lowest at A=30, B=3."""
        text = (self.dir / "knob.yaml").read_text()
        added = "  A: {values: range(40), define: false}\n  B: {values: range(20), define: false}\n"
        text = text.replace("[4, 1, 2], define: false}\n", "[1], define: false}\n" + added)
        text += "constraints: [A + B != 20]\ntiming: {samples: 1}\n"
        text += "objective: {minimize: 1 + abs(A - 30) + abs(B - 3)}\n"
        return self.write("search.yaml", f"{text}{more}search: {{{search}}}\n")

    def points(self):
        return [(config["A"], config["B"]) for config, *_ in self.searched()]

    def test_model_measures_in_the_order_of_the_estimate(self):
        self.ktune(self.spec("searcher: model, model: -A - B / 100, evaluations: 4"))
        self.assertEqual(self.points(), [(0, 0), (39, 19), (39, 18), (39, 17)])

    def test_a_missing_or_broken_model_is_refused(self):
        self.assertIn("needs an estimate", self.ktune(self.spec("searcher: model"), code=2).stderr)
        done = self.ktune(self.spec("model: '[1][A + 5]'"), code=2)
        self.assertRegex(done.stderr, r"search.yaml:\d+:\d+: ")

    def test_the_example_searcher_improves_and_resumes(self):
        spec = self.spec(f"searcher: {EXAMPLE}")
        self.ktune(spec, "--evaluations", 20)
        self.ktune(spec, "--evaluations", 150)
        self.assertEqual((len(self.points()), len(set(self.points()))), (150, 150))
        self.assertEqual(self.winner(), {"KNOB": 1, "A": 30, "B": 3})

    def test_a_command_searches_each_group(self):
        self.ktune(self.spec(f"searcher: {EXAMPLE}", "groups: [[A], [B]]\n"))
        self.assertEqual(self.winner(), {"KNOB": 1, "A": 30, "B": 3})
        self.assertLess(len(self.points()), 60)

    def test_a_command_that_cannot_start_or_crashes_is_bad_input(self):
        for command, cause in ("./lost", "cannot start ./lost"), ("[sh, -c, exit 9]", "status 9"):
            done = self.ktune(self.spec(f"searcher: {{command: {command}}}"), code=2)
            self.assertIn(cause, done.stderr)

    def test_a_failure_just_before_a_command_crashes_is_kept(self):
        self.add_to_script("if turns == 10000: y[0] = 1")
        self.write(
            "searcher.py",
            """import json, sys
answers = [{"type": "propose", "config": {"KNOB": 2}}]
for message in map(json.loads, sys.stdin):
    if message.get("status") == "wrong_result":
        sys.exit(9)
    if message["type"] == "ask":
        print(json.dumps(answers.pop() if answers else {"type": "wait"}), flush=True)
""",
        )
        command = f'search: {{searcher: {{command: ["{sys.executable}", searcher.py]}}}}'
        self.edit("knob.yaml", "validators:", f"{command}\nvalidators:")
        self.assertIn("status 9", self.ktune("knob.yaml", code=2).stderr)
        self.assertEqual(self.statuses(), ["ok", "wrong_result"])

    def test_a_silent_command_holds_nothing_up_and_does_not_outlive_ktune(self):
        spec = self.spec(f"searcher: {SILENT}")
        for number, code in (signal.SIGINT, 130), (signal.SIGKILL, -9):
            db, pid_file = f"{number}.db", self.dir / "pid"
            process = self.start(spec, "--db", db)
            self.wait_until(lambda db=db, file=pid_file: self.searched_so_far(db) and file.exists())
            pid = int(pid_file.read_text())
            pid_file.unlink()
            process.send_signal(number)
            self.assertEqual(process.wait(30), code)
            self.wait_until(lambda pid=pid: not is_running(pid), 10)

    def test_the_time_budget_ends_a_silent_command(self):
        (result,) = self.json(self.spec(f"searcher: {SILENT}, time: 200ms"))
        self.assertIn("time is up", result["run"]["stopped_because"])

    def test_auto_learns_from_other_problems_but_never_from_its_own_rows(self):
        spec = self.spec("", "problem: {n: 1}\n")
        first = self.ktune(spec, "--searcher", "local", "--evaluations", 200).stderr
        again = self.ktune(spec, "--evaluations", 2, "--fresh").stderr
        other = self.ktune(spec, "--evaluations", 2, "--set", "n=3", "--searcher", "random").stderr
        self.assertNotIn("learns from", first + other)
        self.assertNotIn("learns from", again)
        before = len(self.points())
        done = self.ktune(spec, "--evaluations", 8, "--set", "n=2")
        self.assertRegex(done.stderr, r"learns from 20\d results of 2 other problems")
        self.assertIn((30, 3), self.points()[before:])
