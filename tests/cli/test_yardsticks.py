"""Yardsticks: validated and timed beside the finalists, and never shipped."""

import signal

from support import ROOT, Case, ScriptedCase, needs
from test_mpi import Launched

# knob.yaml's winner, KNOB=1, takes 0.1 ms.
YARDSTICK = """\
  library: {source: library.script, threads: 64, block: 64}
yardsticks: [library]
validators:"""


EXPORT = "export", "knob.yaml", "--format", "header", "--embed"


class YardstickCase(ScriptedCase):
    def add_yardstick(self, *statements):
        self.write("library.script", "\n".join([*statements, ""]))
        self.edit("knob.yaml", "validators:", YARDSTICK)

    def ratios(self, db="ktune.db"):
        return self.sql("SELECT yardstick, status, round(speed_up, 6) FROM yardsticks", db)

    def rows(self):
        return self.sql("SELECT id, config, phase, status, time_ms FROM measurements")


class Ratio(YardstickCase):
    def test_every_output_says_which_is_faster(self):
        self.add_yardstick("time 0.08", "y[i] = i")
        self.assertIn(
            "Versus:   the winner is 1.25x slower than library (95%: 1.25 to 1.25x): "
            "100.0 µs against 80.00 µs\n",
            self.ktune("knob.yaml").stdout,
        )
        self.assertEqual(self.ratios(), [("library", "ok", 0.8)])
        self.assertIn("1.25x slower than library", self.ktune("best", "knob.yaml").stdout)
        for (shown,) in self.json("knob.yaml"), self.json("best"):
            (yardstick,) = shown["yardsticks"]
            self.assertEqual(yardstick["yardstick"], "library")
            for key, value in ("speed_up", 0.8), ("speed_up_low", 0.8), ("winner_ms", 0.1):
                self.assertAlmostEqual(yardstick[key], value)

    def test_it_never_ships_and_changes_no_row(self):
        self.ktune("knob.yaml")
        rows, header = self.rows(), self.ktune(*EXPORT).stdout
        self.add_yardstick("time 0.01", "y[i] = i")
        self.edit(
            "knob.yaml", "block: 64}", "block: 64, arguments: [y, {type: int, value: twice}]}"
        )
        self.edit("knob.yaml", "kernels:", "derived: {twice: 2 * KNOB}\nkernels:")
        self.assertEqual(self.ktune(*EXPORT).stdout, header)
        self.assertIn("10.00x slower", self.ktune("knob.yaml").stdout)
        self.assertEqual(self.rows(), rows)
        self.assertEqual(self.ktune(*EXPORT).stdout, header)

    def test_both_times_are_from_the_winners_round(self):
        self.write("knob.script", "time turns / 50000 * (1 + launches / 1000)\ny[i] = i\n")
        self.add_yardstick("time 0.2 * (1 + launches / 1000)", "y[i] = i")
        self.edit("knob.yaml", "validators:", "timing: {samples: 12}\nvalidators:")
        (run,) = self.json("knob.yaml")
        (yardstick,) = run["yardsticks"]
        self.assertEqual(yardstick["winner_ms"], run["best"]["time_ms"])
        self.assertGreater(yardstick["winner_ms"], 0.102)
        self.assertAlmostEqual(yardstick["speed_up"], 2, delta=0.01)

    def test_a_stale_ratio_is_never_shown(self):
        self.add_yardstick("time 0.2", "y[i] = i")
        self.ktune("knob.yaml")
        rows, timed = self.rows(), self.sql("SELECT measured_at FROM yardsticks")
        self.ktune("knob.yaml")
        self.assertEqual(self.sql("SELECT measured_at FROM yardsticks"), timed)
        for name, old, new in ("library.script", "0.2", "0.3"), ("knob.yaml", "k: 64}", "k: 32}"):
            self.edit(name, old, new)
            self.assertNotIn("library", self.ktune("best", "knob.yaml").stdout)
            self.assertIn("3.00x faster than library", self.ktune("knob.yaml").stdout)
        self.edit("knob.yaml", YARDSTICK.replace("block: 64", "block: 32"), "validators:")
        self.assertNotIn("library", self.ktune("best").stdout + self.ktune("knob.yaml").stdout)
        self.assertEqual((self.ratios(), self.rows()), ([], rows))

    def test_a_new_winner_gets_its_own_ratio(self):
        self.add_yardstick("time 0.4", "y[i] = i")
        self.edit("knob.yaml", "[4, 1, 2]", "[40, 10, 20]")
        self.ktune("knob.yaml")
        self.edit("knob.yaml", "arguments:", "constraints: [KNOB > 10]\narguments:")
        self.assertNotIn("library", self.ktune("best", "knob.yaml").stdout)
        self.ktune("knob.yaml")
        self.assertEqual(self.ratios(), [("library", "ok", 0.2)])

    def test_a_reference_may_be_one_and_is_built_with_the_baseline(self):
        self.add_yardstick("time turns / 10000", "y[i] = i")
        self.edit("knob.yaml", "expression: i", "kernel: library")
        self.ktune("knob.yaml", "--set", "KNOB=1,2")
        self.assertEqual(self.ratios(), [("library", "ok", 20)])

    def test_it_follows_a_parameter_that_shapes_the_data(self):
        self.edit("knob.yaml", "size: 64", "size: 16 * KNOB")
        self.write("knob.script", "time turns / 50000\nif i < turns / 5000 * 16: y[i] = i\n")
        self.add_yardstick("time turns / 25000", "if i < turns / 5000 * 16: y[i] = i")
        self.ktune("knob.yaml")
        self.assertEqual(self.ratios(), [("library", "ok", 2)])

    def test_it_gets_the_set_up_that_uses_no_parameter(self):
        self.add_yardstick("time 0.2", "y[i] = y[i] + i - 5")
        steps = "steps:\n- {fill: {y: 5}, timed: false}\n- launch: spin\nvalidators:"
        self.edit("knob.yaml", "validators:", steps)
        self.ktune("knob.yaml")
        self.assertEqual(self.ratios(), [("library", "ok", 2)])
        self.edit("knob.yaml", "{y: 5}", "{y: KNOB + 1}")
        line = (self.dir / "knob.yaml").read_text().splitlines().index("steps:") + 2
        self.assertRegex(
            self.ktune("knob.yaml").stdout, f"library has failed.*untimed step on line {line}\n"
        )

    def test_a_merge_keeps_the_later_text(self):
        self.add_yardstick("time 0.2", "y[i] = i")
        self.ktune("knob.yaml", "--db", "old.db")
        self.edit("library.script", "y[i] = i", "y[i] = 1")
        self.ktune("knob.yaml", "--db", "new.db")
        for db, order in ("a.db", ("old.db", "new.db")), ("b.db", ("new.db", "old.db")):
            self.ktune("merge", *order, "--db", db)
            self.assertEqual(self.ratios(db), [("library", "wrong_result", None)])

    def test_other_commands_leave_it_alone(self):
        self.ktune("knob.yaml")
        self.add_yardstick("compiler touch 'compiled'", "crash")
        for command in "space", "compile", "run", "check", "pick":
            self.assertNotIn("library", self.ktune(command, "knob.yaml").stdout)
        self.assertFalse((self.signals / "compiled").exists())

    def test_it_compiles_while_the_search_runs(self):
        self.add_to_script("if turns == 10000: await 'compiled'")
        self.add_yardstick("compiler touch 'compiled'", "y[i] = i")
        self.ktune("knob.yaml", "--jobs", 1)
        self.assertEqual(self.statuses(), ["ok"] * 3)


class Faults(YardstickCase):
    def assert_unharmed(self):
        self.assertEqual({row[3] for row in self.rows()}, {"ok"})
        self.assertEqual(self.sql("SELECT phase, time_ms FROM best"), [("final", 0.1)])

    def test_each_kind_is_reported_and_harms_nothing(self):
        faults = {
            "wrong_result": "y[i] = 7",
            "crashed": "crash",
            "timed_out": "sleep 100",
            "compile_failed": "compiler refuse 'no good'",
            "launch_failed": "refuse 'no good'",
            "out_of_bounds": "y[i + 1] = i",
        }
        kernels = "".join(
            f"  {name}: {{source: {self.write(name + '.script', text)}, threads: 64, block: 64}}\n"
            for name, text in (faults | {"ok": "time 0.2\ny[i] = i"}).items()
        )
        kernels += "  unread: {source: lost.script, threads: 64}\n"
        names = ", ".join([*faults, "ok", "unread"])
        self.edit("knob.yaml", "validators:", f"{kernels}yardsticks: [{names}]\nvalidators:")
        shown = self.ktune("knob.yaml", "--timeout", "0.1s").stdout
        self.assertIn("wrong_result has failed (wrong_result): y[0]: got 7, want 0", shown)
        self.assertRegex(shown, "unread has failed.*lost.script")
        self.assertEqual(
            self.ratios(),
            [(name, name, None) for name in faults]
            + [("ok", "ok", 2), ("unread", "compile_failed", None)],
        )
        self.assert_unharmed()

    def test_tuning_again_tries_a_failed_one_but_not_after_a_hang(self):
        self.add_yardstick("time 0.2", "y[i] = i")
        self.ktune("knob.yaml")
        failure = "UPDATE kt_yardstick SET config_key = zeroblob(16), status = '%s'"
        for status, after in ("crashed", "ok"), ("timed_out", "timed_out"):
            self.sql("DELETE FROM kt_yardstick WHERE winner_ms > 0.15")
            self.sql(failure % status)
            notes = self.ktune("knob.yaml").stderr
            self.assertEqual([row[1] for row in self.ratios()], [after])
            self.assertEqual(notes.count("timed out in an earlier run; edit it"), after != "ok")
        self.ktune("knob.yaml", "--fresh")
        self.assertEqual(self.ratios(), [("library", "ok", 2)])

    def test_an_interrupt_during_one_is_given_as_the_reason(self):
        self.add_yardstick("touch 'running'", "sleep 100")
        process = self.start("knob.yaml", "--timeout", "10m")
        self.wait_until((self.signals / "running").exists)
        process.send_signal(signal.SIGINT)
        self.assertIn("it was interrupted.\nThe rest was skipped", process.communicate()[0])

    def test_one_without_a_source_here_costs_only_a_note(self):
        self.edit("knob.yaml", "validators:", YARDSTICK.replace(".script", ".cu"))
        done = self.ktune("knob.yaml")
        self.assertIn("'library' is passed over: it has no source for scripted", done.stderr)
        self.assertEqual(self.ratios(), [])

    def test_the_time_limit_holds_for_a_slow_compile_and_a_hang(self):
        self.add_yardstick("sleep 100")
        for text in "sleep 100", "compiler sleep 100":
            self.write("library.script", text)
            done = self.ktune(
                "knob.yaml", "--time", "0.3s", "--timeout", "10m", "--fresh", timeout=60
            )
            self.assertIn("'library' is passed over: the time ran out", done.stderr)
            self.assertEqual(self.ratios(), [])
            self.assert_unharmed()

    def test_bad_lists_are_refused(self):
        self.add_yardstick("y[i] = i")
        for names, message in (
            ("[libary]", "'libary' is not a kernel; did you mean 'library'"),
            ("[library, library]", "'library' is given twice"),
            ("[library, spin]", "every kernel is a reference or a yardstick"),
            ("{library: 1}", "expected the name of a kernel"),
        ):
            text = (self.dir / "knob.yaml").read_text().replace("[library]", names)
            done = self.ktune("space", self.write("bad.yaml", text), code=2)
            self.assertRegex(done.stderr, rf"bad.yaml:\d+:\d+: .*{message}")


class Dispatch(YardstickCase):
    def test_the_mean_and_the_worst_over_the_sizes(self):
        self.edit(
            "knob.yaml", "parameters:", "problem: {n: [1, 4]}\ndispatch: {variants: 1}\nparameters:"
        )
        self.edit("knob.yaml", "kernels:", "  n: {type: int}\nkernels:")
        self.add_yardstick("time 0.05 * n * n", "y[i] = i")
        sentence = (
            "the dispatch is 2.00x faster than library (95%: 2.00 to 2.00x), "
            "on average over 2 of 2 sizes; at worst 2.00x slower, at n=1\n"
        )
        self.assertIn(sentence, self.ktune("knob.yaml").stdout)
        self.assertIn(sentence, self.ktune("best", "knob.yaml").stdout)
        self.assertEqual(sorted(self.ratios()), [("library", "ok", 0.5), ("library", "ok", 8)])
        rows = self.rows()
        self.edit("library.script", "y[i] = i", "y[i] = i if n == 1 else 0")
        self.assertNotIn("library", self.ktune("best", "knob.yaml").stdout)
        ((failed,),) = (run["yardsticks"] for run in self.json("knob.yaml"))
        self.assertEqual(
            (failed["status"], failed["speed_up"], failed["worst"]["problem"]),
            ("wrong_result", None, {"n": 4}),
        )
        self.assertEqual(self.rows(), rows)


class Ranks(YardstickCase, Launched):
    def test_a_rank_without_the_files_holds_the_round(self):
        self.add_yardstick("time 0.2", "y[i] = i")
        (self.scratch / "empty").mkdir()
        other = "-wdir", self.scratch / "empty", "env", "KTUNE_SCRIPTED_DEVICES=other"
        self.mpirun(("--mpi", "knob.yaml"), [], other)
        ratios = self.sql("SELECT device, round(speed_up, 6) FROM yardsticks")
        self.assertEqual([ratio for _, ratio in ratios], [2, 2])
        self.assertEqual(len(dict(ratios)), 2)


class HostFunctions(Case):
    SPEC = """
        arguments:
          y: {type: int, size: 4}
        kernels:
          own: {source: own.c, call: fill}
        %s
        validators: {argument: y, expression: i}
        timing: {samples: 5}
        """
    FILL = "void fill(int *y) { %s for (int i = 0; i < 4; i++) y[i] = i; }\n"

    def tune(self, **kernels):
        self.write("own.c", "#include <stdlib.h>\n" + self.FILL % 'if (getenv("SPOILT")) abort();')
        lines = [f"  {name}: {{call: fill, {keys}}}" for name, keys in kernels.items()]
        lines.append(f"yardsticks: [{', '.join(kernels)}]")
        return self.ktune(self.write("calls.yaml", self.SPEC % "\n        ".join(lines)))

    def test_what_is_absent_is_passed_over_and_set_up_is_not_timed(self):
        once = "static int is_ready; if (!is_ready++) usleep(300000);"
        self.write("set_up.c", "#include <unistd.h>\n" + self.FILL % once)
        self.write("header.c", "#include <no_such_header.h>\n")
        self.write("fortran.f90", "subroutine fill(y)\nend\n")
        self.env["FC"] = "no-such-compiler"
        done = self.tune(
            set_up="source: set_up.c",
            header="source: header.c",
            linked="source: set_up.c, options: -lno_such_library",
            fortran="source: fortran.f90",
        )
        for absent in "header no_such_header.h", "library no_such_library", "no-such-compiler":
            self.assertRegex(done.stderr, f"is passed over: .*{absent}")
        ((name, time_ms),) = self.sql("SELECT yardstick, yardstick_ms FROM yardsticks")
        self.assertEqual(name, "set_up")
        self.assertLess(time_ms, 300)

    def test_one_that_exits_has_its_last_words_shown(self):
        self.write("exits.c", "#include <stdlib.h>\n" + self.FILL % "exit(0);")
        shown = self.tune(exits="source: exits.c").stdout
        self.assertIn("status 0; it printed: the function called exit(0)\n", shown)

    def test_one_that_makes_the_finalists_fail_is_passed_over(self):
        self.write("bad.c", "#include <stdlib.h>\n" + self.FILL % 'setenv("SPOILT", "1", 1);')
        done = self.tune(bad="source: bad.c")
        self.assertIn("'bad' is passed over: a configuration fails", done.stderr)
        self.assertEqual(self.sql("SELECT DISTINCT status FROM measurements"), [("ok",)])


class Shipped(Case):
    @needs("cuda")
    def test_cublas_and_cub_are_right_and_timed(self):
        for name, sets in ("sgemm", ["m=300", "n=132", "k=77"]), ("reduce", ["n=100003"]):
            words = [word for each in sets for word in ("--set", each)]
            spec = ROOT / f"specs/{name}.yaml"
            (run,) = self.json(spec, "--backend", "cuda", "--evaluations", 2, *words)
            (yardstick,) = run["yardsticks"]
            self.assertEqual(yardstick["status"], "ok", yardstick["message"])
            self.assertGreater(yardstick["speed_up"], 0)
