"""Each fault gets its status, on its own configuration, and the search goes on."""

import os
import signal
import unittest

from support import BACKENDS, ON_A_GPU, Case, ScriptedCase, needs

FAULTY = "cuda" if ON_A_GPU else "opencl"
needs_pocl = unittest.skipIf(ON_A_GPU, "this fault is planted in PoCL")

# The fault is a scalar here, so that one compile serves all.
SHADER = """
    #version 450
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer Result { float result[]; };
    layout(binding = 1) buffer Source { float source[]; };
    layout(push_constant) uniform Scalars { int n; int fault; };

    void main()
    {
        int i = int(gl_GlobalInvocationID.x);
        if (i >= n || (fault == 4 && i == n - 1))
            return;
        float v = -1e-9 * (2.0 + source[i]);
        result[i] = fault == 3 && i == 7 ? uintBitsToFloat(0x7fc00000u) : fault == 5 ? 0.0 : v;
        if (fault == 6 && i == 0)
            result[n] = v;
        if (fault == 8)
            source[i] = 0.0;
    }
"""


class Outcomes(Case):
    def outcomes(self):
        return {config["FAULT"]: tuple(rest) for config, *rest in self.searched()}

    def assert_outcomes(self, expected):
        outcomes = self.outcomes()
        self.assertEqual(list(outcomes), list(expected))
        for fault, (status, message) in expected.items():
            with self.subTest(fault):
                self.assertEqual(outcomes[fault][0], status, outcomes[fault][1])
                self.assertRegex(outcomes[fault][1] or "", message)

    EXPECTED = {
        0: ("ok", "^$"),
        1: ("compile_failed", r"faults.(h\W5|script:2)\b.*planted compile error"),
        2: ("wrong_result", r"result\[999\]: got -3.8\d+e-09, want -2.5\d+e-09; 1 of 1000"),
        3: ("wrong_result", r"result\[7\]: got -?nan, "),
        4: ("wrong_result", r"result\[999\]: got -?nan \(never written\)"),
        5: ("wrong_result", "got 0, .* 1000 of 1000"),
        6: ("out_of_bounds", "past the end of 'result', first near index 1000"),
        7: ("out_of_bounds", "before the start of 'result', first near index -1"),
        8: ("wrong_result", "changed the input 'source'"),
        9: ("crashed", "illegal memory|signal 11|SEGV|exited"),
        10: ("timed_out", "timeout of 1s"),
        11: ("launch_failed", "1048576 threads exceeds"),
        12: ("ok", "^$"),
    }

    def assert_each_fault_is_blamed_on_its_own_configuration(self, backend):
        done = self.ktune("faults.yaml", "--backend", backend, "--timeout", "1s")
        self.assert_outcomes(self.EXPECTED)
        self.assertIn(self.winner()["FAULT"], (0, 12))
        self.assertIn("1 compile_failed: FAULT=1", done.stdout)
        self.assertEqual(self.sql("SELECT count(time_ms) FROM faults_results"), [(2,)])
        self.assertEqual(self.workers(), {})


class Faults(Outcomes):
    def test_each_fault_is_blamed_on_its_own_configuration(self):
        self.assert_each_fault_is_blamed_on_its_own_configuration(FAULTY)

    @needs("vulkan")
    def test_vulkan_faults_are_caught_alike(self):
        self.write("faults.comp", SHADER)
        self.edit("faults.yaml", "{opencl: faults.cl, cuda: faults.cu}", "faults.comp")
        self.edit("faults.yaml", "kernels:", "  fault: {type: int, value: FAULT}\nkernels:")
        faults = [0, 3, 4, 5, 6, 8, 11, 12]
        self.ktune("faults.yaml", "--set", f"FAULT={faults}")
        self.assert_outcomes({fault: self.EXPECTED[fault] for fault in faults})

    @needs_pocl
    def test_a_compiler_that_crashes_is_survived(self):
        crash = "#if FAULT == 20\n#pragma clang __debug crash\n#elif FAULT == 1\n"
        self.edit("faults.h", "#if FAULT == 1\n", crash)
        self.ktune("faults.yaml", "--set", "FAULT=[20, 0]")
        self.assert_outcomes({20: ("crashed", "^the compiler "), 0: ("ok", "^$")})

    @needs_pocl
    def test_a_slow_compile_at_the_first_launch_is_no_timeout(self):
        del self.env["POCL_WORK_GROUP_SPECIALIZATION"]
        self.env["POCL_CACHE_DIR"] = str(self.scratch / "pocl")
        self.env["KTUNE_CACHE_DIR"] = str(self.scratch / "ktune")
        run = ["run", "saxpy.yaml", "--backend", "opencl"]
        self.ktune(*run)
        # PoCL links what it compiles with the `ld` that Clang finds.
        self.write("ld", '#!/bin/sh\necho >>"$0.calls"; sleep 4.5; exec ld "$@"\n')
        (self.dir / "ld").chmod(0o755)
        self.env["COMPILER_PATH"] = str(self.dir)
        (result,) = self.json(*run, "--set", "BLOCK=64", "--timeout", "0.2s")
        self.assertEqual(result["status"], "ok")
        self.assertGreater(len((self.dir / "ld.calls").read_text()), 1)

    def test_a_lack_of_memory_is_stored_only_where_a_parameter_asks_for_it(self):
        self.edit("knob.yaml", "kernels:", "  spare: {type: int, size: 2**37}\nkernels:")
        self.edit("knob.yaml", "threads:", "arguments: [y, turns]\n    threads:")
        self.assertIn("'spare'", self.ktune("knob.yaml", code=3).stderr)
        self.assertEqual(self.searched(), [])
        self.edit("knob.yaml", "2**37", "2**37 if KNOB == 1 else 1")
        self.ktune("knob.yaml", "--set", "KNOB=[2, 1, 3]")
        self.assertEqual(self.statuses(), ["ok", "launch_failed", "ok"])

    def test_arguments_that_do_not_fit_the_signature_are_named(self):
        spec = (self.dir / "saxpy.yaml").read_text()
        for backend in BACKENDS:
            for old, new in (
                ("a: {type: float, value: 2.5}", "a: {type: double, value: 2.5}"),
                ("a: {type: float, value: 2.5}", "a: {type: int, value: 2}"),
                ("threads:", "arguments: [y, x, a]\n    threads:"),
            ):
                with self.subTest(backend, new=new):
                    self.write("other.yaml", spec.replace(old, new))
                    (result,) = self.json("run", "other.yaml", "--backend", backend, code=1)
                    self.assertEqual(result["status"], "launch_failed")
                    self.assertIn("argument", result["message"])

    @needs("opencl")
    def test_every_repeat_starts_from_the_declared_contents(self):
        self.ktune("in_place.yaml", "--set", "BLOCK=16")
        self.assertEqual(self.sql("SELECT DISTINCT status FROM measurements"), [("ok",)])

    @needs("cuda")
    def test_a_kernel_that_is_only_sometimes_wrong_is_not_crowned(self):
        self.edit("knob.cu", "__global__", "__device__ int runs;\n__global__")
        self.edit("knob.cu", '.h"\n', '.h"\n    if (i == 0 && turns == 5000)\n')
        self.edit("knob.cu", "5000)\n", "5000)\n        y[0] = ++runs % 17 == 0;\n")
        self.ktune("knob.yaml", "--backend", "cuda")
        self.assertEqual(self.winner(), {"KNOB": 2})


class ScriptedFaults(ScriptedCase, Outcomes):
    def test_each_fault_is_blamed_on_its_own_configuration(self):
        self.assert_each_fault_is_blamed_on_its_own_configuration("scripted")

    def test_a_compiler_that_crashes_or_hangs_is_survived(self):
        faults = "compiler if FAULT == 20: crash", "compiler if FAULT == 21: sleep 3600"
        self.add_to_script(*faults, name="faults.script")
        self.edit("faults.yaml", "timeout: 5s", "compile_timeout: 2s")
        self.ktune("faults.yaml", "--set", "FAULT=[0, 20, 21, 12]")
        self.assert_outcomes(
            {
                0: ("ok", "^$"),
                20: ("crashed", "^the compiler "),
                21: ("timed_out", "compile_timeout of 2s"),
                12: ("ok", "^$"),
            }
        )

    def test_a_worker_over_its_memory_limit_is_a_result_like_a_crash(self):
        self.env["KTUNE_WORKER_MEMORY"] = "256MiB"
        for statement in "take 512", "sleep 3600":
            faults = f"compiler if FAULT == 20: {statement}", f"if FAULT == 21: {statement}"
            self.add_to_script(*faults, name="faults.script")
        self.ktune("faults.yaml", "--set", "FAULT=[0, 20, 21, 12]", "--timeout", "2m")
        killed = r" was killed for exceeding the memory limit of 256MiB \(KTUNE_WORKER_MEMORY\)"
        self.assert_outcomes(
            {
                0: ("ok", "^$"),
                20: ("crashed", "^the compiler" + killed),
                21: ("crashed", "^its process" + killed),
                12: ("ok", "^$"),
            }
        )

    def test_a_worker_that_cannot_even_hold_the_problem_is_not_restarted_for_ever(self):
        self.env["KTUNE_WORKER_MEMORY"] = "128MiB"
        self.add_to_script("sleep 3600")
        said = self.ktune("knob.yaml", "--set", "KNOB=range(1, 16000000)", code=None).stderr
        self.assertIn("exceeding the memory limit of 128MiB", said + str(self.searched()))

    def test_a_memory_limit_that_is_no_size_is_refused(self):
        self.env["KTUNE_WORKER_MEMORY"] = "lots"
        self.assertIn(
            "KTUNE_WORKER_MEMORY: expected a size such as 512MiB or 2GiB, found 'lots'",
            self.ktune("faults.yaml", code=2).stderr,
        )

    def test_what_the_driver_reports_is_blamed_on_the_launch_that_met_it(self):
        self.add_to_script(
            "if FAULT == 20: refuse 'out of resources'",
            "if FAULT == 21: fault 'the context is broken'",
            "if FAULT == 22: result[n << 30] = 0",
            "if FAULT == 23: time 6000",
            name="faults.script",
        )
        self.ktune("faults.yaml", "--set", "FAULT=[0, 20, 21, 22, 23, 12]")
        self.assert_outcomes(
            {
                0: ("ok", "^$"),
                20: ("launch_failed", "out of resources"),
                21: ("crashed", "the context is broken"),
                22: ("crashed", "illegal memory"),
                23: ("timed_out", "took 6s, more than the timeout of 5s"),
                12: ("ok", "^$"),
            }
        )

    def test_a_kernel_that_is_only_sometimes_wrong_is_not_crowned(self):
        self.add_to_script("if turns == 5000 and launches > 30 and launches % 7 == 0: y[0] = 1")
        self.ktune("knob.yaml", "--set", "KNOB=[4, 1, 2]")
        self.assertEqual(self.searched()[1][1], "ok")
        self.assertEqual(self.winner(), {"KNOB": 2})

    def test_a_configuration_whose_sizes_make_no_sense_fails_alone(self):
        self.edit("knob.yaml", "kernels:", "  spare: {type: int, size: 2 * KNOB - 3}\nkernels:")
        self.edit("knob.yaml", "threads:", "arguments: [y, turns]\n    threads:")
        self.ktune("knob.yaml", "--set", "KNOB=[2, 1, 3]")
        self.assertEqual(self.statuses(), ["ok", "launch_failed", "ok"])
        self.assertIn("size of 'spare'", self.searched()[1][2])


class References(ScriptedCase):
    WITHOUT_VALIDATORS = (
        "validators:\n  - argument: result\n    expression: -1e-9 * (2 + source[i])\n",
        "",
    )

    def test_when_all_mismatch_the_reference_is_doubted_early(self):
        self.edit("knob.yaml", "expression: i", "expression: i + 1")
        done = self.ktune("knob.yaml", "--set", "KNOB=range(1, 7)", "--verbose", code=1)
        self.assertRegex(done.stderr, "the reference or the tolerance may be at fault\n +KNOB=4")
        self.assertEqual(self.sql("SELECT * FROM best"), [])

    def test_the_reference_is_doubted_on_resuming_too(self):
        self.add_to_script("if 'changed' in files: y[0] = 1")
        run = "knob.yaml", "--set", "KNOB=range(1, 7)"
        self.ktune(*run, "--evaluations", 1)
        self.touch("changed")
        self.assertIn("the tolerance may be at fault", self.ktune(*run, code=1).stderr)

    def test_a_reference_that_is_cut_short_leaves_no_files(self):
        temporary = self.scratch / "tmp"
        temporary.mkdir()
        self.env["TMPDIR"] = str(temporary)
        self.edit("knob.yaml", "expression: i", "command: [sh, -c, 'touch $0/busy; sleep 600']")
        for number, code in (signal.SIGINT, 130), (signal.SIGKILL, -9):
            process = self.start("knob.yaml")
            self.wait_until(lambda: list(temporary.rglob("busy")))
            process.send_signal(number)
            self.assertEqual(process.wait(30), code)
            self.wait_until(lambda: not list(temporary.iterdir()), 10)

    def test_a_validator_that_zeros_would_pass_draws_a_warning(self):
        run = ("faults.yaml", "--set", "FAULT=0")
        self.assertNotIn("zeros", self.ktune(*run).stderr)
        self.edit("faults.yaml", "    expression:", "    atol: 1e-6\n    expression:")
        self.assertIn("only zeros to 'result' would pass", self.ktune(*run).stderr)

    def test_without_validators_the_baseline_as_written_is_the_reference(self):
        self.edit("faults.yaml", *self.WITHOUT_VALIDATORS)
        done = self.ktune("faults.yaml", "--set", "FAULT=[2, 12]")
        self.assertEqual(self.statuses(), ["wrong_result", "ok"])
        self.assertIn("the baseline's output is the reference for 'result'", done.stdout)

    def test_a_baseline_that_fails_is_no_reference(self):
        self.edit("faults.yaml", *self.WITHOUT_VALIDATORS)
        for fault, status in ((1, "compile_failed"), (3, "wrong_result"), (6, "out_of_bounds")):
            with self.subTest(status):
                spec = (self.dir / "faults.yaml").read_text()
                self.write("other.yaml", spec.replace("range(13)", f"[{fault}, 0]"))
                for _ in range(2):
                    done = self.ktune("other.yaml", "--db", status, code=1)
                    self.assertIn("add validators", done.stdout)
                    self.assertEqual(self.statuses(status), [status])

    def test_an_input_that_the_baseline_changes_is_an_output_on_resuming_too(self):
        self.edit("faults.yaml", "range(13)", "[8, 0]")
        done = self.ktune("faults.yaml", "--evaluations", 1)
        self.assertIn("the baseline changes 'source'", done.stdout)
        self.ktune("faults.yaml")
        self.assertEqual(self.statuses(), ["ok"] * 2)


class Machine(ScriptedCase):
    LONG = ("knob.yaml", "--set", "KNOB=range(100, 130)")

    def kill_workers(self):
        for pid in self.workers():
            os.kill(pid, signal.SIGKILL)

    def test_a_worker_killed_from_outside_blames_no_configuration(self):
        self.hold_midway()
        process = self.start(*self.LONG)
        self.wait_until(lambda: self.searched_so_far() >= 2)
        self.kill_workers()
        self.release()
        self.assertEqual(process.wait(), 0)
        self.assertEqual(self.statuses(), ["ok"] * 30)

    def test_a_resume_on_a_broken_device_stops_before_it_tries_anything_new(self):
        self.add_to_script("touch str(turns)", "if 'broken' in files: refuse 'out of order'")
        self.ktune(*self.LONG, "--evaluations", 1)
        self.touch("broken")
        before = set(self.signals.iterdir())
        self.assertIn("no longer runs a configuration", self.ktune(*self.LONG, code=3).stderr)
        self.assertEqual(set(self.signals.iterdir()), before)
        self.assertEqual(self.winner(), {"KNOB": 100})

    def test_a_device_that_is_gone_blames_no_configuration(self):
        self.hold_midway()
        process = self.start(*self.LONG)
        self.wait_until(lambda: self.searched_so_far() >= 2)
        self.touch("lost-0")
        self.kill_workers()
        self.release()
        printed, said = process.communicate()
        self.assertEqual(process.returncode, 3)
        self.assertIn("lost the device", said)
        self.assertIn("Best:", printed)
        self.assertEqual(set(self.statuses()), {"ok"})
