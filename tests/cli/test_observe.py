"""`observe`, with a mock of NVML whose every device draws 200 W."""

import json
import os
import subprocess

from support import ROOT, Case, needs

SPEC = ROOT / "specs/energy.yaml"
SMALL = ["--backend", "opencl", "--set", "n=10004", "--set", "terms=8", "--set", "BLOCK=64"]


@needs("opencl")
class Observe(Case):
    def setUp(self):
        super().setUp()
        library = self.scratch / "libnvidia-ml.so.1"
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-o", library, self.dir / "mock_nvml.c"], check=True
        )
        folders = [str(self.scratch), os.environ.get("LD_LIBRARY_PATH")]
        self.env["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))

    def variant(self, old, new):
        self.write("spec.yaml", SPEC.read_text())
        (self.scratch / "kernels").symlink_to(ROOT / "kernels")
        self.edit("spec.yaml", old, new)
        return "spec.yaml"

    def test_every_row_has_readings_and_they_make_a_front(self):
        self.ktune(SPEC, *SMALL, "--set", "STORED=4")
        rows = self.sql("SELECT phase, metrics FROM measurements ORDER BY id")
        self.assertEqual([phase for phase, _ in rows], ["search", "final"])
        for _, text in rows:
            metrics = json.loads(text)
            self.assertGreater(metrics["energy_j"], 0)
            self.assertGreater(metrics["power_w"], 0)
            self.assertAlmostEqual(metrics["energy_mj"], 1000 * metrics["energy_j"])
            gauges = [metrics[name] for name in ("clock_mhz", "memory_clock_mhz", "temperature_c")]
            self.assertEqual(gauges, [1000, 2000, 55])
        self.assertEqual(self.sql("SELECT count(*) FROM pareto"), [(1,)])

    def test_a_new_formula_uses_the_stored_readings(self):
        spec = self.variant("1000 * energy_j", "temperature_c")
        self.ktune(spec, *SMALL, "--set", "STORED=4")
        self.edit(spec, "energy_mj: temperature_c", "energy_mj: 2 * temperature_c")
        self.ktune(spec, *SMALL, "--set", "STORED=4")
        self.assertEqual(len(self.searched()), 1)
        self.assertEqual(self.sql("SELECT energy_mj, clock_mhz FROM spec_results"), [(110, 1000)])

    def test_a_wrong_kernel_is_not_observed(self):
        spec = self.variant("x[i] * table[i]", "x[i] + 1")
        run = self.ktune("run", spec, *SMALL, "--set", "STORED=4", "--json", code=1)
        self.assertIn("wrong_result", run.stdout)
        self.assertNotIn("energy_j", run.stdout)

    def test_a_device_without_a_working_sensor_is_refused(self):
        faults = {
            "unknown": r"energy.yaml:\d+:\d+: cannot observe energy .* NVML knows no device",
            "uncounted": r"energy.yaml:\d+:\d+: cannot observe energy .* does not count",
            "stuck": "count of energy has stopped",
        }
        for fault, message in faults.items():
            with self.subTest(fault):
                self.env["MOCK_NVML"] = fault
                run = self.ktune(SPEC, *SMALL, "--set", "STORED=4", code=3)
                self.assertRegex(run.stderr, message)
                self.assertEqual(self.searched(), [])

    def test_counters_are_refused_by_name_outside_cuda(self):
        spec = self.variant("[energy]", '[energy, "counter:dram__bytes_read.sum"]')
        run = self.ktune(spec, *SMALL, code=2)
        self.assertRegex(run.stderr, "counter:dram__bytes_read.sum is not available .* opencl")


@needs("cuda")
class Counters(Case):
    def test_each_counter_that_patches_the_kernel_has_its_own_value(self):
        wanted = {"fadd": 0, "ffma": 100003, "dfma": 0}
        names = [f"smsp__sass_thread_inst_executed_op_{each}_pred_on.sum" for each in wanted]
        entries = json.dumps([f"counter:{name}" for name in names])
        self.edit("saxpy.yaml", "metrics:", f"observe: {entries}\nmetrics:")
        done = self.ktune("run", "saxpy.yaml", "--backend", "cuda", "--json", code=None)
        if "cannot observe counters" in done.stderr:
            self.skipTest(done.stderr.strip())
        metrics = json.loads(done.stdout)[0]["metrics"]
        self.assertEqual([metrics[name.replace(".", "_")] for name in names], [*wanted.values()])
