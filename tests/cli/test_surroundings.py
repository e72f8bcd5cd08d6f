"""A kernel whose result depends on memory that is not its own fails, on real drivers."""

import os

from portable import PortableCase, on

SPEC = """
    parameters: {BUG: {values: [0, 1], define: false}}
    arguments:
      y: {type: float, size: 64}
      x: {type: float, size: 64, fill: {random: [1, 2]}}
      BUG: {type: int}
    kernels: {look: {source: look.any, grid: 1, block: 64}}
    validators: [{argument: y, expression: "x[i]"}]
    objective: {maximize: BUG}
    """
SIGNATURE = "float *y, float *x, int bug"


class Surroundings(PortableCase):
    def assert_is_found_out(self):
        self.tune(SPEC)
        self.assertEqual(self.winner(), {"BUG": 0})

    def test_a_stray_read_that_only_a_large_value_gives_away(self):
        if self.backend == "vulkan":
            self.skipTest("a shader reads zeros past the end of its binding")
        body = "int i = THREAD(x); y[i] = bug == 1 && x[i + 1] > 1e9f ? x[i + 1] : x[i];"
        self.kernel("look", SIGNATURE, body)
        self.assert_is_found_out()
        self.assertIn("in the trial 'surroundings'", self.done.stdout)

    def write_uncleared_sum(self, addend):
        declaration = {"cuda": "__shared__", "opencl": "__local", "vulkan": "shared"}[self.backend]
        declaration += " volatile" * (self.backend != "vulkan") + " float sums[64];"
        # It leaves zeros behind, so each run is right after another of the same kernel.
        body = f"""
            int i = THREAD(x);
            if (bug == 0)
                sums[i] = 0.0f;
            y[i] = {addend} + x[i];
            sums[i] = 0.0f;
            """
        if self.backend == "vulkan":
            self.kernel("look", SIGNATURE, body, before=declaration)
        else:
            self.kernel("look", SIGNATURE, declaration + body)

    def test_a_sum_in_local_memory_that_is_never_cleared(self):
        self.write_uncleared_sum("sums[i]")
        self.assert_is_found_out()

    @on("opencl", "vulkan")
    def test_local_memory_is_filled_whichever_thread_of_a_cpu_runs_the_kernel(self):
        devices = self.json("devices", "--backend", self.backend)[0]["devices"]
        if any(device["kind"] == "GPU" for device in devices):
            self.skipTest("another process on a GPU can undo a single fill")
        # Only NaN gives it away, so each of the wrong configurations rests on a single fill.
        self.write_uncleared_sum("(isnan(sums[i]) ? 1.0f : 0.0f)")
        words = self.spec(SPEC.replace("[0, 1]", str(list(range(40)))))
        cores = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cores)
        for allowed in cores, {min(cores)}:
            with self.subTest(cores=len(allowed)):
                os.sched_setaffinity(0, allowed)
                self.ktune(*words, "--searcher", "exhaustive", "--fresh")
                self.assertEqual(self.winner(), {"BUG": 0})
