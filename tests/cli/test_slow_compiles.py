"""A compile that never ends, in a real worker, does not hold up the end of a search."""

from support import ScriptedCase


class SlowCompiles(ScriptedCase):
    def check_it_is_dropped(self, *words):
        self.hold_one_compile()
        self.ktune("knob.yaml", "--evaluations", 20, "--jobs", 4, *words)
        self.assertTrue((self.signals / "compiling").exists())
        self.assertEqual(len(self.searched()), 20)
        self.assertEqual(self.sql("SELECT DISTINCT status FROM measurements"), [("ok",)])
        self.assertEqual(self.winner(), {"KNOB": 1})
        self.assertFalse(self.workers())

    def test_it_is_dropped_and_a_later_search_takes_it_up(self):
        self.check_it_is_dropped()
        self.release()
        self.ktune("knob.yaml")
        self.assertEqual(len(self.searched()), 64)

    def test_it_is_dropped_with_several_devices(self):
        self.need_scripted_devices("gpu gpu")
        self.check_it_is_dropped("--device", "all")
