"""A device whose clock is false is timed by the host's."""

from support import ScriptedCase


class FalseClocks(ScriptedCase):
    def test_each_kind_is_named(self):
        kinds = {0: "stands still", -1: "runs backwards", 1e6: "runs too fast", 0.001: "too slowly"}
        for rate, fault in kinds.items():
            with self.subTest(fault):
                self.env["KTUNE_SCRIPTED_CLOCK"] = str(rate)
                done = self.ktune("run", "knob.yaml")
                self.assertIn(f"{fault}, so kernels are timed by the host's", done.stderr)

    def test_the_host_times_it_and_says_so_once_however_many_workers_open_it(self):
        self.env["KTUNE_SCRIPTED_CLOCK"] = "0"
        self.add_to_script("sleep 0.002", "if turns == 5000: crash")
        self.edit("knob.yaml", "validators:", "timing: {samples: 2}\nvalidators:")
        done = self.ktune("knob.yaml", "-q")
        self.assertEqual(self.statuses(), ["ok", "crashed", "ok"])
        self.assertEqual(done.stderr.count("the device's clock"), 1)
        ((least,),) = self.sql("SELECT min(time_ms) FROM measurements")
        self.assertGreaterEqual(least, 2)

    def test_a_true_clock_keeps_its_times(self):
        done = self.ktune("knob.yaml")
        self.assertNotIn("clock", done.stderr)
        self.assertEqual(self.sql("SELECT time_ms FROM best"), [(0.1,)])
