"""Looking up, tuning offline, and asking and telling, through the Python package."""

import json
import os
import signal
import subprocess
import sys
import threading
import venv
from pathlib import Path

from embedding import EXAMPLES, LIBRARY, PRELOAD, LibraryCase, load_package, needs_modules
from support import KTUNE, ROOT, needs

ktune, np = load_package()

HOST = """
    name: host
    problem: {n: 96, kind: plain}
    parameters:
      A: [1, 2, 3, 4, 6, 8]
      MODE: [SLOW, FAST]
    constraints: [n % A == 0]
    derived: {pieces: n // A}
    metrics: {rate: n / time_ms}
    search: {searcher: exhaustive}
    """

SCALE = """
    name: scale
    problem: {n: 256}
    parameters:
      WRONG: {values: [0, 1], define: false}
      BLOCK: {values: [32, 64], define: false}
    arguments:
      y: {type: float, size: n}
      x: {type: float, size: n, fill: 1}
      WRONG: {type: int}
    kernels:
      scale:
        language: opencl
        code: |
          __kernel void scale(__global float *y, __global const float *x, int WRONG)
          { int i = get_global_id(0); y[i] = 2 * (WRONG ? fabs(x[i]) : x[i]); }
        block: BLOCK
        threads: n
    constraints: [n % BLOCK == 0]
    validators: [{argument: y, expression: "2 * x[i]"}]
    timing: {samples: 1}
    """


def cost(config):
    return abs(config["A"] - 4) + (1 if config["MODE"] == "FAST" else 10)


def answer_all(tuner, measure=cost):
    asked = []
    while (config := tuner.ask()) is not None:
        asked.append(dict(config))
        tuner.tell(config, measure(config))
    return asked


@needs_modules("numpy")
class Settings(LibraryCase):
    def test_faults_name_the_place_and_the_cause(self):
        with self.assertRaisesRegex(ktune.InputError, "absent.yaml.*No such file"):
            ktune.Tuner("absent.yaml")
        with self.assertRaisesRegex(ktune.InputError, r"bad.yaml:1:1: .*'parameters'"):
            ktune.Tuner(self.write("bad.yaml", "paramters: {A: [1]}"))
        tuner = self.tuner(self.write("host.yaml", HOST))
        for options, cause in [
            ({"evaluation": 3}, "no option 'evaluation'; did you mean 'evaluations'"),
            ({"searcher": "randon"}, "did you mean 'random'"),
            ({"jobs": 0}, "option jobs: '0' is not a whole number"),
            ({"in_flight": "two"}, "option in-flight: 'two'"),
            ({"overhead": 5}, "option overhead: expected a percentage"),
            ({"fresh": "maybe"}, "option fresh"),
            ({"backend": "metal"}, "option backend: 'metal'"),
            ({"time": "soon"}, "soon"),
            ({"db": ""}, "option db: the value is empty"),
            ({"db": "a\0b"}, "NUL"),
        ]:
            with self.subTest(options), self.assertRaisesRegex(ktune.InputError, cause):
                tuner.option(**options)
        for values, cause in [({"m": 1}, "'m'"), ({"n=1": 2}, "not the name"), ({"n": {}}, "{}")]:
            with self.subTest(values), self.assertRaisesRegex(ktune.InputError, cause):
                tuner.set(**values)
        with self.assertRaisesRegex(ktune.InputError, "'z'.*no such buffer"):
            tuner.inputs(z=[1])
        self.assertEqual(tuner.lookup().problem, {"n": 96, "kind": "plain"})

    def test_values_may_be_lists_expressions_or_numpy_and_none_undoes_them(self):
        tuner = self.tuner(self.write("host.yaml", HOST))
        tuner.set(n="2**4", A=np.array([8, 2]), MODE=["FAST"], kind="odd")
        self.assertEqual([config["A"] for config in answer_all(tuner)[:2]], [8, 2])
        self.assertEqual(tuner.lookup().problem, {"n": 16, "kind": "odd"})
        tuner.set(n=None, kind=None, A=None, MODE=None)
        self.assertEqual(dict(tuner.lookup()), {"A": 1, "MODE": "SLOW"})

    def test_paths_stay_put_when_the_folder_changes(self):
        tuner = self.tuner(self.write("host.yaml", HOST), evaluations=1)
        os.chdir(self.scratch)
        answer_all(tuner)
        self.assertEqual(self.statuses(), ["ok"])

    def test_a_closed_tuner_says_so(self):
        with ktune.Tuner(self.write("host.yaml", HOST)) as tuner:
            tuner.ask()
        with self.assertRaisesRegex(ktune.InputError, "closed"):
            tuner.lookup()


@needs_modules("numpy")
class AskAndTell(LibraryCase):
    def setUp(self):
        super().setUp()
        self.spec = self.write("host.yaml", HOST)

    def test_finds_the_best_and_the_program_agrees(self):
        tuner = self.tuner(self.spec, device="my board")
        asked = answer_all(tuner)
        self.assertTrue(tuner.finished)
        self.assertEqual(asked[12:], [{"A": 4, "MODE": "FAST"}] * 5)
        (best,) = self.json("best")
        self.assertEqual(
            (best["backend"], best["device"], best["config"], best["time_ms"]),
            ("application", "my board", {"A": 4, "MODE": "FAST"}, 1),
        )
        found = tuner.lookup()
        self.assertEqual(found.match, ktune.Match.EXACT)
        self.assertEqual((found.metrics, found.derived), ({"rate": 96}, {"pieces": 24}))
        self.assertEqual(self.ktune("export", "--format", "defines").stdout, "-DA=4 -DMODE=FAST\n")

    def test_each_answer_is_committed_at_once_and_never_asked_again(self):
        with ktune.Tuner(self.spec) as tuner:
            first = []
            for count in range(1, 4):
                first.append(tuner.ask())
                tuner.tell(first[-1], cost(first[-1]))
                self.assertEqual(len(self.searched()), count)
            unanswered = tuner.ask()
        rest = answer_all(self.tuner(self.spec))
        self.assertEqual(rest[0], unanswered)
        self.assertFalse([config for config in first if config in rest[:9]])
        self.assertEqual(len(self.searched()), 12)
        self.assertEqual(answer_all(self.tuner(self.spec)), [])
        self.assertEqual(len(answer_all(self.tuner(self.spec, fresh=True))), 17)

    def test_a_lucky_time_loses_the_final_round(self):
        lucky = [{"A": 3, "MODE": "FAST"}]

        def measure(config):
            return lucky.pop() and 0.9 if config in lucky else cost(config)

        answer_all(self.tuner(self.spec), measure)
        self.assertEqual(self.winner(), {"A": 4, "MODE": "FAST"})

    def test_a_failure_is_stored_and_never_wins_even_if_it_shows_only_in_the_final_round(self):
        tuner, seen = self.tuner(self.spec), []
        while config := tuner.ask():
            if config["MODE"] == "SLOW":
                tuner.tell(config, outcome="crashed", message='it\'s "gone"')
            else:
                is_flaky = config["A"] == 4 and seen.count(config) == 2
                tuner.tell(config, cost(config), "wrong_result" if is_flaky else "ok")
            seen.append(config)
        self.assertIn(({"A": 1, "MODE": "SLOW"}, "crashed", 'it\'s "gone"'), self.searched())
        self.assertEqual(self.winner(), {"A": 3, "MODE": "FAST"})

    def test_a_failure_in_the_final_round_is_stored_at_once_and_only_once(self):
        tuner = self.tuner(self.spec)
        while len(self.searched_and_final()) < 12:
            config = tuner.ask()
            tuner.tell(config, 1 + cost(config) / 100)
        leader = tuner.ask()
        tuner.tell(leader, outcome="wrong_result")
        self.assertEqual(self.searched_and_final()[12:], ["wrong_result"])
        self.assertNotEqual(tuner.lookup(), leader)
        answer_all(tuner, lambda config: 1 + cost(config) / 100)
        self.assertEqual(self.searched_and_final().count("wrong_result"), 1)

    def searched_and_final(self):
        query = "SELECT status FROM measurements ORDER BY id"
        return [status for (status,) in self.sql(query)] if self.searched_so_far() else []

    def test_a_winner_stays_in_view_until_the_next_search_has_ended(self):
        answer_all(self.tuner(self.spec))
        self.edit(self.spec, "search:", "timing: {warmup: 2}\nsearch:")
        tuner = self.tuner(self.spec)
        self.assertEqual(tuner.lookup().match, ktune.Match.NONE)
        former = tuner.ask()
        tuner.tell(former, 50)
        self.assertEqual((former, tuner.lookup().time_ms), ({"A": 4, "MODE": "FAST"}, 50))
        self.assertEqual(self.sql("SELECT time_ms FROM best"), [(1,)])
        tuner.close()
        self.assertEqual(self.winner()["A"], 4)
        self.assertEqual(
            len(answer_all(self.tuner(self.spec), lambda config: 20 * config["A"] ** -2)), 16 + 10
        )
        self.assertEqual(self.winner()["A"], 8)
        self.assertEqual(self.sql("SELECT count(rate) FROM host_results"), [(12,)])

    def test_a_configuration_without_parameters_is_true(self):
        self.assertTrue(self.tuner(self.write("bare.yaml", "problem: {n: 1}")).ask())

    def test_says_when_none_has_passed(self):
        tuner = self.tuner(self.spec)
        with self.assertRaisesRegex(ktune.NonePassed, "no configuration has passed"):
            while config := tuner.ask():
                tuner.tell(config, outcome="compile_failed")
        self.assertEqual(self.statuses(), ["compile_failed"] * 12)

    def test_several_may_be_out_and_come_back_in_any_order(self):
        for searcher in ("auto", "random"):
            tuner = self.tuner(
                self.spec, in_flight=3, searcher=searcher, evaluations=9, db=searcher
            )
            batches = []
            while batch := list(iter(tuner.ask, None)):
                self.assertFalse(tuner.finished)
                batches.append(len(batch))
                for config in reversed(batch):
                    tuner.tell(config, cost(config))
            self.assertTrue(tuner.finished)
            self.assertEqual((batches[0], max(batches)), (3, 3))
            self.assertEqual(len({str(row) for row in self.searched(searcher)}), 9)

    def test_a_bad_answer_is_refused_and_the_question_stays_open(self):
        tuner = self.tuner(self.spec)
        config = tuner.ask()
        for time_ms in (None, 0, -1, float("inf")):
            with self.assertRaisesRegex(ktune.InputError, "positive and finite"):
                tuner.tell(config, time_ms)
        with self.assertRaisesRegex(ktune.InputError, "'fine' is not one of ok"):
            tuner.tell(config, 1, "fine")
        tuner.tell(config, 1)
        with self.assertRaisesRegex(ktune.InputError, "awaits no answer"):
            tuner.tell(config, 1)
        self.assertEqual(self.statuses(), ["ok"])

    def test_a_searcher_of_the_users_own_is_waited_for(self):
        command = json.dumps([sys.executable, str(EXAMPLES / "searcher.py")])
        self.edit(self.spec, "searcher: exhaustive", f"searcher: {{command: {command}}}")
        answer_all(self.tuner(self.spec, evaluations=5))
        self.assertEqual(self.statuses(), ["ok"] * 5)

    def test_tuners_on_several_threads_share_a_database(self):
        tuners = [self.tuner(self.spec, set={"n": 24 * k}) for k in range(1, 5)]
        threads = [threading.Thread(target=answer_all, args=[tuner]) for tuner in tuners]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual([best["time_ms"] for best in self.json("best")], [1] * 4)
        self.assertEqual(len(self.searched()), 48)

    def test_refuses_what_it_cannot_do(self):
        with self.assertRaisesRegex(ktune.InputError, "it has 2 problems"):
            self.tuner(self.spec, set={"n": [24, 48]}).ask()
        with self.assertRaisesRegex(ktune.InputError, "kernels"):
            self.tuner(self.spec).tune()
        self.write("foreign.db", "not a database, but long enough to be read as a header of one")
        with self.assertRaisesRegex(ktune.MachineError, "foreign.db"):
            self.tuner(self.spec, db="foreign.db").ask()
        self.edit(self.spec, "n % A == 0", "A < device.max_block")
        with self.assertRaisesRegex(ktune.InputError, "uses device.NAME"):
            self.tuner(self.spec).ask()

    @needs("vulkan")
    def test_gives_a_real_devices_launches(self):
        tuner = self.tuner(
            ROOT / "specs/saxpy.yaml", set={"n": 1000}, backend="vulkan", evaluations=1
        )
        config = tuner.ask()
        (launch,) = config.launches
        self.assertEqual((launch.block, launch.grid), ((128, 1, 1), (8, 1, 1)))
        self.assertEqual(launch.defines, {"BLOCK": "128", "ITEMS": "1"})
        tuner.tell(config, 2)
        self.assertEqual(self.sql("SELECT backend, device FROM best"), [("vulkan", config.device)])


@needs_modules("numpy")
class Lookup(LibraryCase):
    def test_without_results_it_gives_the_baseline_and_makes_no_file(self):
        found = self.tuner(self.write("host.yaml", HOST)).lookup()
        self.assertEqual((found.match, found.time_ms), (ktune.Match.NONE, None))
        self.assertEqual(found, {"A": 1, "MODE": "SLOW"})
        self.assertFalse((self.dir / "ktune.db").exists())

    def test_takes_the_nearest_problem_whose_winner_fits(self):
        tuner = self.tuner(self.write("host.yaml", HOST), set={"MODE": "FAST"})
        for n, best in [(96, 8), (960, 3)]:
            tuner.set(n=n)
            answer_all(tuner, lambda config, best=best: 1 + abs(config["A"] - best))
        near, none = ktune.Match.NEAREST_PROBLEM, ktune.Match.NONE
        for n, match, a in [(120, near, 8), (720, near, 3), (99, near, 3), (97, near, 1)]:
            tuner.set(n=n)
            found = tuner.lookup()
            self.assertEqual((found.match, found["A"], found.derived["pieces"]), (match, a, n // a))
            self.assertIsNone(found.time_ms)
        tuner.set(n=96, A=[2, 6])
        self.assertEqual((tuner.lookup().match, tuner.lookup()["A"]), (ktune.Match.EXACT, 6))
        tuner.set(kind="other")
        self.assertEqual(tuner.lookup().match, none)

    def test_the_commands_that_read_a_spec_take_one_without_kernels(self):
        self.assertEqual(self.json("space", self.write("host.yaml", HOST))["valid"], 12)
        answer_all(self.tuner("host.yaml"))
        self.assertEqual(self.json("best", "host.yaml")[0]["config"], {"A": 4, "MODE": "FAST"})
        self.ktune("report", "host.yaml", "-o", "page.html")
        self.ktune("export", "host.yaml", "-o", "tuned.h")
        self.assertEqual(
            self.json("pick", "host.yaml", "--set", "n=9")["config"], {"A": 3, "MODE": "FAST"}
        )
        self.assertIn("kernels", self.ktune("host.yaml", code=2).stderr)

    def test_what_has_failed_at_one_size_is_not_given_for_another_even_as_the_baseline(self):
        tuner = self.tuner(self.write("host.yaml", HOST))
        while config := tuner.ask():
            tuner.tell(config, cost(config), "wrong_result" if config["A"] == 1 else "ok")
        tuner.set(n=10)
        self.assertEqual(tuner.lookup(), {"A": 2, "MODE": "FAST"})
        tuner.set(n=7)
        with self.assertRaisesRegex(ktune.NonePassed, "the baseline has failed"):
            tuner.lookup()

    @needs("opencl")
    def test_an_edit_outdates_a_winner_that_was_tuned_on_the_applications_data_too(self):
        tuner = self.tuner(self.write("scale.yaml", SCALE), set={"BLOCK": 64})
        tuner.inputs(x=np.arange(256))
        tuner.tune()
        self.assertEqual(self.tuner("scale.yaml").lookup().match, ktune.Match.EXACT)
        self.edit("scale.yaml", "2 * (WRONG", "2.0f * (WRONG")
        found = self.tuner("scale.yaml").lookup()
        self.assertEqual((found.match, found["BLOCK"]), (ktune.Match.NONE, 32))

    @needs("opencl")
    def test_falls_back_to_another_device_of_the_vendor(self):
        tuner = self.tuner(self.write("scale.yaml", SCALE), set={"WRONG": 0, "BLOCK": 64})
        tuner.tune()
        tuner.set(BLOCK=None, n=512)
        self.sql("UPDATE kt_target SET device = 'another'")
        for key, match, blocks in [("arch", "SAME_VENDOR", 8), ("vendor", "NONE", 8)]:
            self.sql(f"UPDATE kt_revision SET device_info = json_set(device_info, '$.{key}', 'x')")
            found = tuner.lookup()
            self.assertEqual((found.match.name, found.launches[0].grid), (match, (blocks, 1, 1)))


@needs_modules("numpy")
@needs("opencl")
class Offline(LibraryCase):
    def setUp(self):
        super().setUp()
        self.spec = self.write("scale.yaml", SCALE)

    def test_reports_progress_and_shares_its_results_with_the_program(self):
        seen = []
        winners = self.tuner(self.spec, set={"n": [128, 256]}).tune(seen.append)
        self.assertEqual([best.problem for best in winners], [{"n": 128}, {"n": 256}])
        self.assertEqual(
            [(dict(best), best.time_ms) for best in winners],
            [(best["config"], best["time_ms"]) for best in self.json("best")],
        )
        self.assertEqual(
            {progress.stage for progress in seen} - {"final_round"}, {"searching", "concluded"}
        )
        self.assertEqual((seen[-1].done, seen[-1].planned, seen[-1].best), (4, 4, winners[1]))
        self.ktune(self.spec)
        self.assertEqual(len(self.searched()), 8)
        self.assertEqual(self.workers(), {})

    def test_the_callback_stops_it_by_its_result_by_an_exception_or_by_ctrl_c(self):
        def interrupt(_):
            os.kill(os.getpid(), signal.SIGINT)

        self.tuner(self.spec).tune(lambda progress: progress.done == 1)
        self.assertEqual(len(self.searched()), 1)
        with self.assertRaises(ZeroDivisionError):
            self.tuner(self.spec).tune(lambda progress: progress.done and 1 / 0)
        self.assertEqual(len(self.searched()), 2)
        with self.assertRaises(KeyboardInterrupt):
            self.tuner(self.spec).tune(interrupt)
        self.assertIs(signal.getsignal(signal.SIGINT), signal.default_int_handler)
        self.assertEqual(self.workers(), {})

    def test_given_inputs_reach_the_kernel_and_the_reference(self):
        tuner = self.tuner(self.spec, set={"BLOCK": 32})
        tuner.tune()
        tuner.inputs(x=np.arange(-256, 256)[::2])
        tuner.tune()
        self.assertEqual(sorted(self.statuses()), ["ok", "ok", "ok", "wrong_result"])
        tuner.inputs(x=np.arange(-256, 256)[::2])
        self.assertEqual(tuner.tune()[0]["WRONG"], 0)
        self.assertEqual(len(self.searched()), 4)
        tuner.inputs(x=np.zeros(255))
        with self.assertRaisesRegex(ktune.InputError, "'x'.*255"):
            tuner.tune()

    def test_an_expected_array_is_compared(self):
        self.edit(self.spec, '[{argument: y, expression: "2 * x[i]"}]', "[]")
        tuner = self.tuner(self.spec, set={"BLOCK": 32})
        x = np.linspace(-1, 1, 256, dtype=np.float32)
        tuner.inputs(x=x)
        tuner.expect(y=2 * abs(x))
        self.assertEqual(tuner.tune()[0]["WRONG"], 1)
        tuner.expect(y=3 * x)
        with self.assertRaises(ktune.NonePassed):
            tuner.tune()

    def test_without_validators_other_outputs_are_still_compared_with_the_baselines(self):
        self.edit(self.spec, 'validators: [{argument: y, expression: "2 * x[i]"}]', "")
        tuner = self.tuner(self.spec, set={"BLOCK": 32})
        tuner.inputs(x=-np.ones(256))
        tuner.expect(y=np.full(256, 2))
        self.assertEqual(tuner.tune()[0]["WRONG"], 1)
        self.edit(
            self.spec, "  WRONG: {type: int}", "  WRONG: {type: int}\n  z: {type: int, size: n}"
        )
        self.edit(self.spec, "int WRONG)", "int WRONG, __global int *z)")
        self.edit(
            self.spec, "y[i] = 2 * (WRONG ? fabs(x[i]) : x[i]);", "y[i] = 2; z[i] = 1 + WRONG;"
        )
        tuner.tune()
        self.assertEqual(self.statuses()[2:], ["wrong_result", "ok"])

    def test_notes_become_warnings(self):
        self.edit(self.spec, "fill: 1", "fill: 0")
        with self.assertWarnsRegex(ktune.TuningWarning, "zeros"):
            self.tuner(self.spec, evaluations=1).tune()

    def test_uses_several_devices(self):
        self.need_pocl_devices(2)
        os.environ.update(self.env)
        (best,) = self.tuner(self.spec, device="all").tune()
        self.assertEqual((dict(best), len(self.searched())), (self.winner(), 4))

    def test_the_example_runs_from_a_package_that_pip_has_installed(self):
        venv.create(self.scratch / "venv")
        python = self.scratch / "venv/bin/python"
        words = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "-q"]
        subprocess.run([*words, ROOT / "src/python"], check=True, env=self.env)
        # Meson puts the library's folder on this path, but the package must find it by itself.
        folders = self.env.get("LD_LIBRARY_PATH", "").split(":")
        others = [each for each in folders if Path(each).resolve() != LIBRARY.parent.resolve()]
        environment = self.env | {
            "LD_LIBRARY_PATH": ":".join(others),
            "PYTHONPATH": os.path.dirname(np.__path__[0]),
            "PATH": f"{os.path.dirname(KTUNE)}:{os.environ['PATH']}",
        }
        del environment["KTUNE_LIBRARY"]
        words = [python, EXAMPLES / "tune_numpy.py", ROOT / "specs/saxpy.yaml"]
        printed = subprocess.check_output(words, env=environment | PRELOAD, text=True)
        self.assertIn(f"{self.winner()} takes", printed)
        self.assertTrue(list(self.scratch.glob("venv/lib/*/site-packages/ktune/py.typed")))
        version = self.ktune("--version").stdout.split()[-1]
        self.assertTrue(list(self.scratch.glob(f"venv/lib/*/site-packages/ktune-{version}.*")))
