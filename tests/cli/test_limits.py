"""The share of the limit. src/device/scripted/limits.script has the scripted device's limits."""

import json
import os

from support import BACKENDS, Case, ScriptedCase
from test_mpi import Launched

FFMA = "smsp__thread_inst_executed_pipe_fma_pred_on.sum"
TENSOR = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"


class Shares(ScriptedCase):
    def spec(self, more="", *, time=0.1, kind="float", size=16, script=()):
        """The winner takes `time` milliseconds."""
        self.write("k.script", "\n".join([f"time {time} * KNOB", *script, ""]))
        return self.write(
            "k.yaml",
            "parameters: {KNOB: [2, 1]}\n"
            f"arguments: {{y: {{type: {kind}, size: {size}, access: write}}}}\n"
            "kernels: {k: {source: k.script, threads: 1, block: 1}}\n"
            f"validators: []\n{more}\n",
        )

    def limit(self, *words):
        (run,) = self.json(*words)
        return run["limit"]

    def count(self, view, db="ktune.db"):
        return self.sql(f"SELECT count(*) FROM {view}", db)[0][0]

    def assert_share(self, limit, bound, share):
        self.assertEqual(limit["bound"], bound)
        self.assertAlmostEqual(limit["share"], share)

    def test_work_gives_the_limit_that_binds_and_measures_nothing_again(self):
        self.assertIsNone(self.limit(self.spec()))
        self.assertEqual(self.count("limits"), 0)
        rows = self.count("measurements")

        text = self.ktune(self.spec("work: {flop: 2e8, bytes: 5e7}")).stdout
        self.assertIn(
            "Limit:    50% of the memory's speed, 500 of 1,000 GB/s; arithmetic 20%\nPassed:", text
        )
        text = self.ktune(self.spec("work: {flop: 8e8}")).stdout
        self.assertIn("Limit:    80% of the peak in float, 8 of 10 TFLOP/s\n", text)
        limit = self.limit(self.spec("work: {bytes: 1000}"))
        self.assert_share(limit, "memory", 1e-5)
        self.assertAlmostEqual(limit["launch"]["share"], 0.02)
        self.assertEqual(limit["source"], "work")
        self.assertEqual(limit["memory"]["bytes"], 1000)
        self.assertAlmostEqual(limit["memory"]["peak_bytes_per_s"] / 1e12, 1)
        self.assertNotIn("arithmetic", limit)
        self.assertEqual((self.count("measurements"), self.count("limits")), (rows, 1))

    def test_a_launch_binds_if_it_is_a_large_part(self):
        spec = self.spec("work: {bytes: 1000}\ntiming: {samples: 1}", time=0.005)
        self.assert_share(self.limit(spec), "launch", 0.4)

    def test_limits_of_a_busy_device_are_doubted_until_tuning_replaces_them(self):
        spec = self.spec("work: {bytes: 5e7}")
        self.ktune(spec)
        self.ktune("merge", "ktune.db", "--db", "idle.db")
        self.sql("UPDATE kt_limits SET was_busy = 1, memory_bytes_per_s = 8e11, measured_at = '9'")
        self.ktune("report", "-o", "r.html")
        for text in self.ktune("explain", spec).stdout, (self.dir / "r.html").read_text():
            self.assertIn("the device seemed busy", text)
        self.ktune("merge", "ktune.db", "idle.db", "--db", "both.db")
        self.assertEqual(self.sql("SELECT was_busy FROM limits", "both.db"), [(0,)])
        limit = self.limit(spec)
        self.assert_share(limit, "memory", 0.5)
        self.assertEqual((limit["was_busy"], limit["remark"]), (False, None))

    def test_bad_work_is_refused_before_tuning(self):
        for work, message in [
            ("{flop: -1}", r"k.yaml:5:14: 'flop' must be finite and not negative, but is -1"),
            ("{bytes: true}", r"k.yaml:5:15: 'bytes' must be a number"),
            ("{bytes: 1 // 0}", r"k.yaml:5:\d+: .*zero"),
            ("{bytes: KNOB}", r"k.yaml:5:\d+: .*KNOB"),
        ]:
            self.assertRegex(self.ktune(self.spec(f"work: {work}"), code=2).stderr, message)
        self.assertFalse((self.dir / "ktune.db").exists())

    def test_the_cache_is_the_limit_for_warm_data_that_fits(self):
        for timing in "cache: warm", "mode: sustained, samples: 1":
            limit = self.limit(self.spec(f"work: {{bytes: 2e8}}\ntiming: {{{timing}}}"))
            self.assert_share(limit, "cache", 0.5)
            self.assertNotIn("memory", limit)
        too_large = self.spec("work: {bytes: 5e7}\ntiming: {cache: warm}", size=2**14)
        self.assert_share(self.limit(too_large), "memory", 0.5)

    def test_the_peak_follows_the_types(self):
        work = "work: {flop: 2e8}"
        self.assertIn("narrower than float", self.limit(self.spec(work, kind="half"))["remark"])
        self.sql("UPDATE kt_limits SET double_flop_per_s = 4e12")
        limit = self.limit(self.spec(work, kind="double2"))
        self.assert_share(limit, "arithmetic", 0.5)
        self.assertEqual((limit["arithmetic"]["type"], limit["remark"]), ("double", None))

    def test_a_share_above_all_has_its_cause(self):
        for work, percent, cause in [
            ("bytes: 2.2e6", 105, "a kernel that mostly reads"),
            ("bytes: 3.15e6", 150, "work.bytes counts more than the kernel moves"),
            ("bytes: 2.1e7", 1000, "more than it takes to read and write every buffer once"),
            ("flop: 2.142e7", 102, "moves with the device's clocks"),
            ("flop: 6.3e7", 300, "tensor cores"),
        ]:
            spec = self.spec(f"work: {{{work}}}\ntiming: {{samples: 1}}", time=0.0021, size=2**19)
            self.assertRegex(self.ktune(spec).stdout, f"Limit: +{percent}% .*\n {{10}}.*{cause}")

    def test_limits_are_kept_on_the_machine_and_through_a_merge(self):
        spec = self.spec("work: {bytes: 5e7}")
        self.ktune(spec)
        # With a clock that runs slow, limits that are measured again come out higher.
        self.env["KTUNE_SCRIPTED_CLOCK"] = "0.8"
        speed = "SELECT round(memory_bytes_per_s / 1e9) FROM limits"
        self.ktune(spec, "--db", "new.db")
        self.assertEqual(self.sql(speed, "new.db"), [(1000,)])
        self.ktune(spec, "--db", "new.db", "--fresh")
        self.assertEqual(self.sql(speed, "new.db"), [(1250,)])
        self.ktune("merge", "new.db", "ktune.db", "--db", "both.db")
        self.assertEqual(self.sql(speed, "both.db"), [(1250,)])

    def test_a_search_that_leaves_a_job_running_still_gets_its_share(self):
        script = ["if KNOB == 1: await 'never'"]
        limit = self.limit(self.spec("work: {bytes: 5e7}", script=script), "--time", "1s")
        self.assert_share(limit, "memory", 0.25)

    def test_each_kind_of_device_has_its_own(self):
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu gpu gpu4"
        runs = self.json(self.spec("work: {flop: 5e8}"), "--device", "all")
        self.assertEqual([round(run["limit"]["share"], 6) for run in runs], [0.5, 0.5])
        self.assertEqual(self.count("limits"), 2)

    def test_a_dispatch_gives_the_range_over_its_sizes(self):
        spec = self.spec("problem: {n: [1, 4, 9]}\ndispatch:\nwork: {flop: 3e8, bytes: n * 1e7}")
        self.assertIn(
            "Limit:    30% to 90% over 3 sizes; bound by memory at 2, arithmetic at 1\n",
            self.ktune(spec).stdout,
        )
        limit = self.limit(spec)
        self.assertAlmostEqual(limit["greatest"], 0.9)
        shares = {size["problem"]["n"]: size["memory"]["share"] for size in limit["sizes"]}
        self.assertAlmostEqual(shares[4], 0.4)

    COUNTED = ("report dram__bytes.sum 6e7 * KNOB", f"report {FFMA} 2e8")

    def test_counters_stand_in_for_work_and_are_kept(self):
        spec = self.spec(script=self.COUNTED)
        self.ktune(spec, "--db", "plain.db")
        self.env["KTUNE_SCRIPTED_COUNTERS"] = ""
        line = (
            "60% of the memory's speed, 600 of 1,000 GB/s; cache 0%, arithmetic 40% (by counters)"
        )
        self.assertIn(line, self.ktune(spec).stdout)
        ((counters,),) = self.sql("SELECT counters FROM counters JOIN best ON id = measurement_id")
        self.assertEqual(json.loads(counters)[FFMA], 2e8)
        self.assertNotIn("dram", str(self.sql("SELECT metrics FROM measurements")))

        self.ktune("merge", "plain.db", "ktune.db", "--db", "both.db")
        self.assertEqual(self.sql("SELECT count(*) FROM kt_revision", "both.db"), [(1,)])
        self.env["KTUNE_SCRIPTED_COUNTERS"] = "refused"
        self.assertIn(line, self.ktune(spec, "--db", "both.db").stdout)

    def test_a_missing_counter_loses_no_other(self):
        self.env["KTUNE_SCRIPTED_COUNTERS"] = f"dram__bytes.sum {FFMA}"
        limit = self.limit(self.spec(script=[*self.COUNTED, f"report {TENSOR} 70"]))
        self.assert_share(limit, "tensor", 0.7)
        self.assertEqual(limit["source"], "counters")
        self.assertFalse({"memory", "arithmetic"} & limit.keys())

    def test_counters_that_fail_leave_no_trace(self):
        self.env["KTUNE_SCRIPTED_COUNTERS"] = "refused"
        (run,) = self.json(self.spec())
        self.assertEqual((run["limit"], self.count("limits")), (None, 0))
        self.assertNotIn("counters", str(run["notes"]))

        self.env["KTUNE_SCRIPTED_COUNTERS"] = ""
        runs = self.json(self.spec("problem: {n: [1, 2]}", script=["if counting: crash"]))
        self.assertEqual(
            [(each["limit"], each["notes"]) for each in runs], [(None, run["notes"])] * 2
        )
        self.assertEqual([each["counts"]["ok"] for each in runs], [2, 2])
        self.assertEqual(self.sql("SELECT DISTINCT status FROM measurements"), [("ok",)])

    def test_a_slow_kernel_is_not_counted_unasked(self):
        self.env["KTUNE_SCRIPTED_COUNTERS"] = ""
        self.assertIsNone(self.limit(self.spec(time=1000, script=self.COUNTED)))
        self.assertEqual(self.count("counters"), 0)


class OnAnotherRank(ScriptedCase, Launched):
    def test_a_device_that_only_another_rank_has_gets_its_share(self):
        self.add_to_script("report dram__bytes.sum 5e7")
        self.env["KTUNE_SCRIPTED_COUNTERS"] = ""
        ranks = [["env", f"KTUNE_SCRIPTED_DEVICES={name}"] for name in ("gpu", "gpu2")]
        out, _ = self.mpirun(["--mpi", "knob.yaml"], *ranks)
        self.assertEqual(out.count("50% of the memory's speed"), 2)


class Drivers(Case):
    """The kernel that measures limits compiles and runs in each language."""

    def check(self, *words, most_flop=5e14):
        (run,) = self.json(*words, "--evaluations", 1)
        self.assertIsNotNone(run["limit"], run["notes"])
        ((memory, flop),) = self.sql("SELECT memory_bytes_per_s, float_flop_per_s FROM limits")
        # Far beyond these, a compiler has dropped the work.
        self.assertTrue(0 < memory < 2e13 and 0 < flop < most_flop, (memory, flop))
        self.sql("DELETE FROM kt_limits")

    def test_kernels(self):
        self.edit("saxpy.yaml", "metrics:", "work: {bytes: 12 * n}\ntiming: {samples: 1}\nmetrics:")
        for backend in BACKENDS:
            with self.subTest(backend):
                self.check("saxpy.yaml", "--backend", backend, "--set", "n=64")

    def test_calls(self):
        spec = """
            arguments: {y: {type: float, size: 1}}
            kernels: {one: {language: c, call: one, code: "void one(float *y) { *y = 1; }"}}
            work: {bytes: 4}
            timing: {samples: 1}
        """
        self.check(self.write("one.yaml", spec), most_flop=1e12 * (os.cpu_count() or 1))
