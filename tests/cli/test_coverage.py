"""What a spec asks for beyond its dispatch: other categories, other sizes, or a dispatch at all."""

import json
import re

from test_picks import NOTHING, PickCase

REMEDY = "  ktune tune tiles.yaml --backend scripted\n"


class CoverageCase(PickCase):
    def export(self, *words, code=0):
        return self.ktune("export", "-o", "tuned.h", *words, code=code).stderr

    def example(self):
        """The problem that `export` fails for, which `best` names too."""
        told = self.export(code=1)
        self.assertIn(REMEDY, told)
        for words in ("best",), ("best", "tiles.yaml"):
            self.assertIn(told.splitlines()[0], self.ktune(*words).stderr)
        (example,) = re.findall("has no variant for .* such as (.*)", told)
        return dict(item.split("=") for item in example.split())


class Booleans(CoverageCase):
    members = "atoll(word[0]), atoll(word[1])"

    def write_flag(self, flag):
        self.edit("tiles.yaml", "{from: 16, to: 2048}", f"[16, 300, 2048], neg: {flag}")

    def test_a_variant_serves_only_the_value_that_it_was_tried_with(self):
        self.write_flag("false")
        self.tune()
        problems = [{"n": n, "neg": neg} for neg in (0, 1) for n in (16, 99)]
        answers = self.assert_all_agree(problems)
        self.assertEqual([each[0] for each in answers[:2]], ["exact", "nearest_problem"])
        self.assertEqual(answers[2:], [NOTHING] * 2)
        self.assertEqual(self.from_command({"n": 99, "neg": "false"}), answers[1])

        self.edit("tiles.yaml", "neg: false", "neg: true")
        self.assertEqual(self.from_command({"n": 99}), NOTHING)
        self.assertEqual(self.example(), {"n": "16", "neg": "true"})
        self.tune()
        self.assertEqual(self.export(), "")

    def test_0_and_1_are_booleans_where_the_spec_has_those(self):
        self.write_flag("false")
        self.add_to_spec("constraints: [(TILE > 32) == neg]")
        self.tune("--set", "neg=0,1")
        problems = [{"n": 99, "neg": neg} for neg in (0, 1, 2)]
        answers = self.assert_all_agree(problems)
        self.assertEqual([0 < answers[0][2] <= 32, answers[1][2] > 32], [True, True])
        self.assertEqual(answers[2], NOTHING)
        self.assertEqual(self.from_command({"n": 99, "neg": "true"}), answers[1])

    def test_a_number_that_the_spec_has_made_a_boolean_since(self):
        self.write_flag(0)
        self.tune()
        self.assertEqual(self.from_command({"n": 99, "neg": "true"})[0], "nearest_problem")
        self.edit("tiles.yaml", "neg: 0", "neg: false")
        answers = self.assert_all_agree([{"n": 99, "neg": 0}, {"n": 99, "neg": 1}])
        self.assertEqual([each[0] for each in answers], ["nearest_problem", "none"])


class Holes(CoverageCase):
    def test_a_new_constraint_that_leaves_sizes_without_a_variant(self):
        self.tune("--variants", 1)
        self.assertEqual(self.export(), "")
        (variant,) = self.variants()
        self.add_to_spec(f"constraints: [TILE != {variant['TILE']} or n % 1000 != 48]")
        self.assertEqual(self.from_command(self.example()), NOTHING)
        self.tune()
        self.assertEqual(self.export(), "")

    def test_a_text_value_that_was_never_tuned(self):
        self.edit("tiles.yaml", "{from: 16, to: 2048}", "[16, 2048], kind: [\"'a'\"]")
        self.tune()
        self.edit("tiles.yaml", "[\"'a'\"]", "[\"'a'\", \"'b'\"]")
        self.assertEqual(self.example()["kind"], "b")
        self.assertEqual(self.export("--set", "kind='a'"), "")
        self.assertIn("--set 'kind='", self.export("--set", "kind='b'", code=1))
        self.tune("--set", "kind='b'")
        self.assertEqual(self.export(), "")

    def test_sizes_that_the_spec_rules_out_need_no_variant(self):
        self.add_to_spec("constraints: [n % 4 == 0 and 2 * TILE <= n]")
        self.tune()
        self.assertEqual(self.export(), "")
        self.edit("tiles.yaml", "from: 16", "from: 4")
        self.assertRegex(self.export(), "note: the spec allows no configuration.* n=4\n")

    def test_sizes_that_have_moved_get_a_note(self):
        self.tune()
        for old, new, note in (
            ("to: 2048", "to: 3000", r"\A\Z"),
            ("to: 3000", "to: 99999", "note: .* not measured for n=99999\n"),
            ("to: 99999", "to: 20", "note: .* most of its sizes are no longer"),
            ("{from: 16, to: 20}", "[16, 1001]", "note: .* not measured for n=1001\n"),
        ):
            self.edit("tiles.yaml", old, new)
            self.assertRegex(self.export(), note)
        self.assertEqual(self.export("--set", "n=77"), "")


class NoDispatch(CoverageCase):
    def assert_there_is_none(self):
        for words in ("export", "--format", "header"), ("best",), ("best", "tiles.yaml"):
            done = self.ktune(*words, code=1)
            self.assertEqual(done.stdout, "")
            self.assertEqual(done.stderr.count("there is no dispatch"), 1, done.stderr)
            self.assertIn(REMEDY, done.stderr)
            self.assertNotIn("passed", done.stderr)
        page = self.ktune("report").stdout
        data = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.S)[1])
        self.assertEqual({each["lacks_dispatch"] for each in data["names"][0]["targets"]}, {True})

    def test_after_a_run_that_found_none(self):
        self.list_sizes([16, 100, 2048])
        self.add_statements("if n == 100: y[0] = 7")
        self.tune(code=1)
        self.assert_there_is_none()
        self.assertEqual(self.from_command({"n": 100}), NOTHING)

    def test_winners_of_single_sizes_are_picked_but_not_exported(self):
        self.edit("tiles.yaml", "{from: 16, to: 2048}", "[16, 2048], neg: false")
        self.edit("tiles.yaml", "dispatch: {variants: 4}", "#dispatch")
        self.tune()
        self.edit("tiles.yaml", "#dispatch", "dispatch: {variants: 4}")
        self.assert_there_is_none()
        problems = [{"n": 16, "neg": 0}, {"n": 17, "neg": 0}, {"n": 16, "neg": 1}]
        answers = list(self.from_library(problems))
        self.assertEqual(answers, [("exact", None, 8, 2), ("nearest_problem", None, 8, 3), NOTHING])
        self.assertEqual([self.from_command(each) for each in problems], answers)
        self.assertIn("there is no dispatch", self.ktune("pick", "tiles.yaml", "--set=n=16").stderr)
        self.tune()
        self.assertEqual(self.export(), "")
