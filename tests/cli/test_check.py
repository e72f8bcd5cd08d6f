"""The CI gate, and batches of specs."""

import shutil
import xml.etree.ElementTree as ElementTree

from support import BACKEND, Case, ScriptedCase


class Tuned(Case):
    backend = BACKEND

    def setUp(self):
        super().setUp()
        self.ktune("knob.yaml", "--backend", self.backend)
        self.best = self.sql("SELECT * FROM best")

    def check(self, *words, code, spec="knob.yaml"):
        (verdict,) = self.json("check", spec, "--backend", self.backend, *words, code=code)
        self.assertEqual(self.sql("SELECT * FROM best"), self.best)
        return verdict

    def assert_an_unchanged_kernel_passes_whatever_time_is_stored(self):
        self.sql("UPDATE kt_measurement SET time_ms = time_ms / 100")
        self.best = self.sql("SELECT * FROM best")
        verdict = self.check("--threshold", "50%", code=0)
        self.assertEqual((verdict["outcome"], verdict["config"]), ("passed", self.winner()))
        self.assertGreaterEqual(
            self.sql("SELECT count(*) FROM measurements WHERE phase = 'check'"), [(3,)]
        )


class OnARealDevice(Tuned):
    def test_an_unchanged_kernel_passes_whatever_time_is_stored(self):
        self.assert_an_unchanged_kernel_passes_whatever_time_is_stored()

    def test_a_wrong_kernel_fails(self):
        self.edit("knob.h", "? i : 0", "? 0 : i")
        self.assertIn("wrong_result: y[1]: got 0, want 1", self.check(code=1)["detail"])


class Check(Tuned, ScriptedCase):
    backend = "scripted"

    def test_an_unchanged_kernel_passes_whatever_time_is_stored(self):
        self.assert_an_unchanged_kernel_passes_whatever_time_is_stored()

    def test_a_slower_kernel_fails_unless_the_threshold_allows_it(self):
        self.edit("knob.script", "time turns", "time 3 * turns")
        self.assertGreater(self.check(code=4)["ratio_interval"][0], 1.5)
        self.check("--threshold", "900%", code=0)

    def test_a_wrong_kernel_fails(self):
        self.edit("knob.script", "= i", "= 0")
        self.assertIn("wrong_result: y[1]: got 0, want 1", self.check(code=1)["detail"])

    def test_a_slower_launch_is_noticed_too(self):
        self.edit("knob.yaml", "KNOB * 5000", "KNOB * 15000")
        self.assertEqual(self.check(code=4)["outcome"], "slower")

    def test_a_tuning_in_which_nothing_passed_does_not_open_the_gate(self):
        self.edit("knob.yaml", "KNOB * 5000", "KNOB * 5001")
        self.edit("knob.yaml", "[4, 1, 2]", "[2]")
        self.ktune("knob.yaml", "--backend", self.backend)
        self.edit("knob.script", "time turns", "tmie turns")
        self.ktune("knob.yaml", "--backend", self.backend, code=1)
        self.best = []
        verdict = self.check(code=1)
        self.assertEqual(verdict["config"], {"KNOB": 2})
        self.assertIn("compile_failed", verdict["detail"])
        self.edit("knob.script", "tmie turns", "time  turns")
        words = ("check", "knob.yaml", "--backend", self.backend, "--threshold", "900%")
        self.assertIn("nothing passed in the latest tuning", self.ktune(*words).stderr)

    def test_each_side_has_its_own_data_and_reference(self):
        self.edit("knob.script", "= i", "= i + 7")
        self.edit("knob.yaml", "expression: i", "expression: i + 7")
        self.check("--threshold", "50%", code=0)

    def test_the_spec_may_have_moved_and_gained_a_parameter(self):
        shutil.copytree(self.dir, self.scratch / "moved")
        self.edit("../moved/knob.yaml", "arguments:", "  NEW: [5, 6]\narguments:")
        verdict = self.check("--threshold", "50%", spec="../moved/knob.yaml", code=0)
        self.assertEqual(verdict["config"], self.winner() | {"NEW": 5})

    def test_a_winner_from_another_device_serves(self):
        self.sql("UPDATE kt_target SET device = 'elsewhere'")
        self.best = self.sql("SELECT * FROM best")
        self.assertEqual(self.check("--threshold", "50%", code=0)["tuned_on"], "elsewhere")

    def test_nothing_to_compare_has_its_own_code(self):
        self.assertIn("no winner", self.check(spec="faults.yaml", code=5)["detail"])
        self.check("--db", "missing.db", code=5)
        self.assertFalse((self.dir / "missing.db").exists())

    def test_reports_keep_a_users_text_as_text(self):
        self.write(
            "odd.yaml", (self.dir / "knob.yaml").read_text().replace("name: knob", "name: '<a&|*'")
        )
        self.add_to_script("""compiler refuse '<oops> & "more"'""")
        words = ("check", "odd.yaml", "knob.yaml", "--backend", self.backend, "--junit", "out.xml")
        printed = self.ktune(*words, code=1).stdout
        self.assertIn(r"| **undecided** | \<a\&\|\* on ", printed)
        self.assertIn("| **failed** | knob on ", printed)
        suite = ElementTree.parse(self.dir / "out.xml").find("testsuite")
        self.assertEqual(
            [suite.get(key) for key in ("tests", "failures", "skipped")], ["2", "1", "1"]
        )
        self.assertEqual(suite[0].get("classname"), "<a&|*")
        self.assertIn('<oops> & "more"', suite[1].find("failure").get("message"))


class Batches(ScriptedCase):
    def variant(self, name, old, new):
        spec = (self.dir / "knob.yaml").read_text().replace("name: knob\n", "")
        return self.write(name, spec.replace(old, new))

    def test_every_spec_is_checked_before_any_is_tuned(self):
        gone = self.variant("gone.yaml", "knob.script", "gone.script")
        typo = self.variant("typo.yaml", "block:", "blokc:")
        said = self.ktune("knob.yaml", gone, typo, code=2).stderr
        self.assertRegex(said, r"(?s)gone.yaml:\d+:.*typo.yaml:\d+:")
        self.assertFalse((self.dir / "ktune.db").exists())

    def test_a_batch_goes_on_past_a_failure_and_ends_with_one_table(self):
        wrong = self.variant("wrong.yaml", "expression: i", "expression: i + 1")
        broken = self.variant("broken.yaml", "expression: i", "expression: 1 // i")
        rows = self.ktune(wrong, broken, "knob.yaml", code=2).stdout.splitlines()[-3:]
        self.assertRegex(rows[0], "^wrong .* 0/3 +none passed$")
        self.assertRegex(rows[1], "^broken +stopped: broken.yaml:")
        self.assertRegex(rows[2], r"^knob .* 3/3 .* \d.\d\dx +KNOB=\d$")
