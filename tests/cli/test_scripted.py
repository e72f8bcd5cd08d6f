"""The scripted back end itself, on which the other tests rely."""

from support import ScriptedCase


class Scripted(ScriptedCase):
    def run_script(self, script, *words, code=0):
        self.write("knob.script", script + "\ny[i] = i\n")
        (result,) = self.json("run", "knob.yaml", *words, code=code)
        return result

    def test_it_is_listed_and_suggested_only_when_it_is_named(self):
        self.assertNotIn("scripted", self.ktune("devices").stdout.lower())
        self.assertNotIn("scripted", self.ktune("--help").stdout.lower())
        self.assertNotIn("scripted", self.ktune("devices", "--backend", "x", code=2).stderr)
        self.assertEqual(len(set(self.need_scripted_devices("gpu gpu cpu4"))), 3)

    def test_a_spec_with_a_real_source_too_gets_it_only_when_it_is_named(self):
        self.edit("knob.yaml", "knob.script", "{scripted: knob.script, opencl: knob.cl}")
        self.env["OCL_ICD_VENDORS"] = str(self.scratch)
        self.assertNotIn("scripted", self.ktune("run", "knob.yaml", code=3).stderr)
        self.ktune("run", "knob.yaml", "--backend", "scripted")

    def test_a_time_may_follow_the_device_the_launches_and_the_files(self):
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu gpu"
        self.assertEqual(self.run_script("time 2 + device", "--device", 1)["time_ms"], 3)
        for time_ms in 1, 7:
            self.assertEqual(self.run_script("if 'slow' in files: time 7")["time_ms"], time_ms)
            self.touch("slow")
        self.edit("knob.yaml", "validators:", "timing: {samples: 3}\nvalidators:")
        first, *later = self.run_script("time 1 + launches")["samples"]
        self.assertEqual(later, [first + 1, first + 2])

    def test_a_mistake_in_a_script_is_named_with_its_line(self):
        for statement, status, cause in (
            ("tmie 1", "compile_failed", "this is no statement: tmie 1"),
            ("if turns time 1", "compile_failed", "this is no statement"),
            ("compiler time 1", "compile_failed", "only a launch has a time"),
            ("time -1", "launch_failed", "time takes a number"),
            ("refuse 1", "launch_failed", "refuse takes text"),
            ("time trns", "launch_failed", "'trns'"),
            ("turns[0] = 1", "launch_failed", "'turns' is no buffer"),
        ):
            with self.subTest(statement):
                result = self.run_script(f"# a remark\n{statement}", code=1)
                self.assertEqual(result["status"], status)
                self.assertRegex(result["message"], f"knob.script:2: .*{cause}")
