"""One rule says what ships, and every command follows it."""

import json
import re
import shlex
import shutil
import signal
import subprocess

from support import ScriptedCase

# V is a scalar, so that one compile serves. The objective makes the winner certain: the largest V.
SPEC = """
    problem: {n: 64}
    parameters:
      V: {values: [1, 2, 3], define: false}
    arguments:
      y: {type: int, size: n}
      v: {type: int, value: V}
      n: {type: int}
    kernels:
      fill: {source: fill.script, threads: n, block: 8}
    validators: [{argument: y, expression: 7}]
    objective: {maximize: V}
    timing: {samples: 3}
"""
# V=3 drops the tail of a size that is no multiple of 8.
KERNEL = """
    time 1
    if i < (n // 8 * 8 if v == 3 else n): y[i] = 7
"""
BREAK_3 = ("= 7", "= 0 if v == 3 else 7")
MEND_3 = ("n // 8 * 8 if v == 3 else n", "n")
REMARK = ("time 1", "# a remark\ntime 1")
LENIENT = ("--threshold", "10000%")

PICKER = r"""
    #include <stdlib.h>
    #include "tuned.h"

    int main(int argc, char **argv)
    {
        size_t count;
        ktune_device device = fill_winners(&count)->device, unknown = {"?", "?", "?", "scripted"};
        fill_problem problem = {atoll(argv[1])};
        fill_choice choice;
        int match = fill_pick(argc > 2 ? &unknown : &device, &problem, &choice);
        printf("%d %lld", match, choice.winner ? choice.winner->config.V : 0);
        return 0;
    }
"""
MATCHES = ["none", "same_vendor", "same_arch", "nearest_problem", "exact"]


class Shipping(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.write("fill.yaml", SPEC)
        self.write("fill.script", KERNEL)

    def tune(self, *words, spec="fill.yaml", **options):
        return self.json(spec, *words, **options)

    def exported(self, *words, code=0):
        printed = self.ktune("export", "--format", "json", *words, code=code).stdout
        return {each["problem"]["n"]: each["config"]["V"] for each in json.loads(printed or "[]")}

    def reported(self):
        page = self.ktune("report", "fill.yaml").stdout
        data = re.search('<script id="data"[^>]*>(.*?)</script>', page, re.S)[1]
        (target,) = json.loads(data)["names"][0]["targets"]
        return target

    def assert_everything_ships(self, v):
        self.assertEqual(self.exported("fill.yaml"), {64: v})
        self.assertEqual(self.exported(), {64: v})
        self.assertEqual(self.json("best", "fill.yaml")[0]["config"], {"V": v})
        self.assertEqual(self.json("pick", "fill.yaml")["config"], {"V": v})
        self.assertEqual(self.json("pick", "fill")["config"], {"V": v})
        target = self.reported()
        self.assertEqual(target["rows"]["objective"][target["ranking"][0]], v)
        self.assertNotIn("outdated", target)

    def assert_nothing_ships(self, change):
        for words in (["export", "--format", "json"], ["export", "--format", "json", "fill.yaml"]):
            done = self.ktune(*words, code=1)
            self.assertEqual(done.stdout, "")
            self.assertRegex(done.stderr, f"(?s)fill n=64 .*{change}.*\n  ktune tune fill.yaml ")
        for command in ("best", "pick"):
            done = self.ktune(command, "fill.yaml", code=1)
            self.assertEqual(done.stdout, "")
            self.assertIn(change, done.stderr)


class OneRule(Shipping):
    def test_a_forbidden_winner_gives_way_everywhere_and_returns_when_it_is_allowed(self):
        self.tune()
        self.edit("fill.yaml", "arguments:", "constraints: [V < 3]\narguments:")
        self.assert_everything_ships(2)
        self.assertEqual(self.json("check", "fill.yaml", *LENIENT)[0]["config"], {"V": 2})
        self.assertEqual(self.tune()[0]["best"]["config"], {"V": 2})
        self.assertEqual(self.winner(), {"V": 2})
        self.ktune("merge", "ktune.db", "--db", "merged.db")
        self.assertEqual(self.winner("merged.db"), {"V": 2})

        self.edit("fill.yaml", "V < 3", "V < 4")
        self.assert_everything_ships(3)
        self.tune()
        self.assertEqual(self.winner(), {"V": 3})

    def test_each_edit_outdates_the_winner_until_it_is_undone(self):
        self.write("fill.script", '#include "extra.h"\n' + KERNEL)
        self.write("extra.h", "# a note\n")
        (self.dir / "x.bin").write_bytes(b"aaaa")
        self.edit(
            "fill.yaml", "kernels:", "  x: {type: int, size: 1, fill: {file: x.bin}}\nkernels:"
        )
        self.edit("fill.yaml", "threads:", "arguments: [y, v, n], threads:")
        self.tune()
        for name, old, new in (
            ("fill.script", *REMARK),
            ("extra.h", " a ", " b "),
            ("x.bin", "aaaa", "aaab"),
            ("fill.yaml", "block: 8", "block: 4"),
            ("fill.yaml", "block: 8", "block: 8, options: -DX"),
            ("fill.yaml", "expression: 7", "expression: 8"),
        ):
            with self.subTest(new):
                self.edit(name, old, new)
                self.assert_nothing_ships(f"{name} has changed")
                self.assertEqual(self.json("best")[0]["outdated"], f"{name} has changed")
                self.assertEqual(self.reported()["outdated"], f"{name} has changed")
                self.edit(name, new, old)
        self.assert_everything_ships(3)

    def test_an_edit_to_the_objective_counts_at_once(self):
        self.tune()
        before = (self.dir / "ktune.db").read_bytes()
        self.edit("fill.yaml", "{maximize: V}", "{minimize: same}\nmetrics: {same: V}")
        self.assert_everything_ships(1)
        self.assertEqual((self.dir / "ktune.db").read_bytes(), before)
        self.assertEqual(self.json("check", "fill.yaml", *LENIENT)[0]["config"], {"V": 1})
        self.assertEqual(self.winner(), {"V": 1})
        self.assertEqual(len(self.sql("SELECT same FROM fill_results WHERE same = V")), 3)

    def test_what_is_missing_is_named(self):
        self.write("more.h", "")
        self.edit("fill.script", "time 1", '#include "more.h"\ntime 1')
        self.tune()
        (self.dir / "more.h").unlink()
        self.assert_nothing_ships("more.h has changed")
        (self.dir / "fill.yaml").unlink()
        said = self.ktune("export", "--format", "json").stderr
        self.assertIn("fill.yaml is not where it was tuned", said)

    def test_a_passing_check_lets_the_winner_ship_and_no_other_does(self):
        self.tune()
        self.edit("fill.script", "time 1", "time 2")
        self.ktune("check", "fill.yaml", code=4)
        self.assert_nothing_ships("fill.script has changed")
        self.edit("fill.script", "time 2", "time 1.0")
        self.ktune("check", "fill.yaml", *LENIENT)
        self.assert_everything_ships(3)
        self.ktune("merge", "ktune.db", "--db", "merged.db")
        self.assertEqual(self.exported("fill.yaml", "--db", "merged.db"), {64: 3})

    def test_a_failed_check_is_remembered_even_without_the_spec(self):
        self.tune()
        self.edit("fill.script", *BREAK_3)
        for _ in range(2):
            self.ktune("check", "fill.yaml", code=1)
        self.assert_nothing_ships("fill.script has changed")
        (self.dir / "fill.yaml").unlink()
        self.assertEqual(self.exported(code=1), {})

    def test_a_failure_of_unchanged_sources_unseats_the_winner(self):
        self.tune()
        # Stands for a race: V=3 has passed on these sources, and then fails.
        self.sql("UPDATE kt_content SET bytes = replace(bytes, '= 7', '= 0 if v == 3 else 7')")
        self.edit("fill.script", *BREAK_3)
        self.assert_everything_ships(3)
        self.ktune("check", "fill.yaml", code=1)
        self.assert_everything_ships(2)
        self.assertEqual(self.json("check", "fill.yaml", *LENIENT)[0]["config"], {"V": 2})

    def test_a_size_from_an_older_source_is_left_out_until_the_advice_is_followed(self):
        self.edit("fill.yaml", "{n: 64}", """{n: 64, kind: "'2 * n'", big: float(1e16)}""")
        self.tune("--set", "n=[64, 128]")
        self.edit("fill.script", *REMARK)
        self.tune()
        self.assertEqual(self.exported("fill.yaml", code=1), {64: 3})
        self.assertEqual(self.exported("fill.yaml", "--set", "n=64"), {64: 3})
        picked = self.json("pick", "fill.yaml", "--set", "n=128")
        self.assertEqual((picked["match"], picked["tuned_for"]["problem"]["n"]), (MATCHES[3], 64))

        said = self.ktune("export", "--format", "json", code=1).stderr
        self.ktune(*shlex.split(said.splitlines()[-1])[1:])
        self.assertEqual(self.exported("fill.yaml"), {64: 3, 128: 3})

    def test_a_size_that_the_spec_has_dropped_holds_up_no_export(self):
        self.tune()
        self.edit("fill.script", *REMARK)
        self.edit("fill.yaml", "n: 64", "n: 128")
        self.tune()
        self.assertEqual(self.exported("fill.yaml"), {128: 3})

    def test_a_project_may_move_with_its_database_or_without(self):
        self.tune()
        shutil.copytree(self.dir, self.scratch / "copy")
        self.assertEqual(self.tune(spec="../copy/fill.yaml")[0]["run"]["measured"], 0)
        self.edit("fill.script", *REMARK)
        self.ktune("export", "--format", "json", cwd=self.scratch / "copy")
        shutil.copy(self.scratch / "copy/ktune.db", self.scratch / "alone.db")
        self.assertEqual(self.exported("../copy/fill.yaml", "--db", "../alone.db"), {64: 3})


class FormerWinners(Shipping):
    def revision(self):
        """What the latest revision has searched, in order."""
        rows = self.sql(
            "SELECT json_extract(config, '$.V'), status FROM measurements WHERE phase = 'search'"
            " AND revision_id = (SELECT max(revision_id) FROM measurements) ORDER BY id"
        )
        return [v if status == "ok" else -v for v, status in rows]

    def test_they_come_first_and_outside_the_budget(self):
        self.tune()
        self.edit("fill.script", *REMARK)
        for evaluations, measured in ((1, [3, 1]), (1, [3, 1]), (2, [3, 1, 2])):
            self.tune("--evaluations", evaluations, "--searcher", "exhaustive")
            self.assertEqual(self.revision(), measured)
        self.assert_everything_ships(3)

    def test_neither_a_short_time_nor_a_narrow_trial_loses_them(self):
        self.tune()
        for number, words in enumerate((("--time", "1ms"), ("--set", "V=2"))):
            self.edit("fill.yaml", "samples: 3", f"warmup: {number + 2}, samples:  3")
            self.tune(*words)
            self.assertEqual((self.revision()[0], self.winner()), (3, {"V": 3}))
            self.write("fill.yaml", SPEC)

    def test_they_are_committed_before_a_baseline_that_is_the_reference(self):
        self.edit("fill.yaml", "validators: [{argument: y, expression: 7}]", "")
        self.tune()
        self.edit("fill.script", *REMARK)
        self.tune("--evaluations", 1)
        self.assertEqual(self.revision(), [3, 1])
        self.edit("fill.script", "time 1", "error 1")
        self.tune(code=1)
        self.assertEqual(self.revision(), [-1])

    def test_a_broken_one_fails_and_a_new_parameter_takes_its_default(self):
        self.tune()
        self.edit("fill.script", *BREAK_3)
        self.edit("fill.yaml", "arguments:", "  W: {values: [5, 6], define: false}\narguments:")
        self.tune("--evaluations", 1)
        self.assertEqual((self.revision(), self.winner()), ([-3, 1], {"V": 1, "W": 5}))

    def test_a_killed_run_leaves_the_former_winner_or_nothing(self):
        self.tune()
        self.edit("fill.script", *REMARK)
        self.add_to_script("if v == 2: sleep 3600", name="fill.script")
        process = self.start("fill.yaml")
        self.wait_until(lambda: self.searched_so_far() > 3)
        process.send_signal(signal.SIGKILL)
        process.wait()
        self.assertEqual(self.exported("fill.yaml"), {64: 3})


class Namesakes(Shipping):
    def setUp(self):
        super().setUp()
        for folder in ("a", "b"):
            self.write(f"{folder}/fill.yaml", SPEC)
            self.write(f"{folder}/fill.script", KERNEL)
        self.edit("b/fill.script", *BREAK_3)
        self.tune(spec="a/fill.yaml")

    def test_one_that_was_never_tuned_has_nothing(self):
        self.assertEqual(self.exported("b/fill.yaml", code=1), {})
        self.ktune("pick", "b/fill.yaml", code=1)
        self.ktune("check", "b/fill.yaml", code=5)

    def test_each_keeps_its_own_winners_and_its_own_name_in_a_header(self):
        self.tune("--set", "n=[64, 128]", spec="b/fill.yaml")
        self.assertEqual(self.exported("a/fill.yaml"), {64: 3})
        self.assertEqual(self.exported("b/fill.yaml"), {64: 2, 128: 2})
        self.assertEqual(self.sql("SELECT DISTINCT name FROM best"), [("b/fill",), ("fill",)])
        self.assertIn(
            " fill_pick(", self.ktune("export", "b/fill.yaml", "--format", "header").stdout
        )
        self.assertEqual(self.json("check", "a/fill.yaml", *LENIENT)[0]["config"], {"V": 3})

    def test_they_stay_apart_when_their_databases_are_merged(self):
        self.tune("--set", "n=[64, 128]", "--db", "b.db", spec="b/fill.yaml")
        self.ktune("merge", "b.db")
        self.assertEqual(self.exported("a/fill.yaml"), {64: 3})
        self.assertEqual(self.exported("b/fill.yaml"), {64: 2, 128: 2})


class Untuned(Shipping):
    def assert_picks(self, cases):
        """Each case is a size, whether the device is known, the match and V; 0 for none."""
        self.ktune("export", "-o", "tuned.h")
        self.write("pick.c", PICKER)
        subprocess.run(["cc", "-std=c99", "pick.c", "-o", "pick"], cwd=self.dir, check=True)
        for n, is_known, match, v in cases:
            with self.subTest(n=n, is_known=is_known):
                device = [] if is_known else ["--device", "unknown"]
                printed = subprocess.check_output(["./pick", str(n), *device], cwd=self.dir)
                self.assertEqual(printed.decode(), f"{MATCHES.index(match)} {v}")
                words = ("pick", "fill.yaml", "--set", f"n={n}", *device)
                picked = self.json(*words) if v else self.ktune(*words, code=1)
                if v:
                    self.assertEqual((picked["match"], picked["config"]["V"]), (match, v))

    def test_what_has_failed_at_any_size_serves_only_its_own(self):
        self.tune("--set", "n=[60, 64]")
        cases = [(64, True, "exact", 3), (60, True, "exact", 2), (65, True, "nearest_problem", 2)]
        self.assert_picks(cases)
        self.assertEqual(self.json("pick", "fill.yaml", "--set", "n=64")["config"], {"V": 3})

        self.edit("fill.script", *REMARK)
        self.ktune("check", "fill.yaml", "--set", "n=[60, 64]", *LENIENT)
        self.assert_picks(cases)

    def test_where_no_winner_fits_the_best_that_does_serves(self):
        self.edit("fill.yaml", "arguments:", "constraints: [n % 2**V == 0]\narguments:")
        self.tune()
        near = "nearest_problem"
        self.assert_picks(
            [(72, True, near, 3), (68, True, near, 2), (66, True, near, 1), (65, True, "none", 0)]
        )

    def test_a_block_past_the_devices_limit_does_not_fit(self):
        self.edit("fill.yaml", "block: 8", "block: n if V == 3 else 8")
        self.edit("fill.script", *MEND_3)
        self.tune()
        self.assert_picks([(32, True, "nearest_problem", 3), (10**6, True, "nearest_problem", 2)])

    def test_an_unknown_device_gets_the_baseline_unless_that_asks_much_or_has_failed(self):
        self.edit("fill.yaml", "[1, 2, 3]", "[2, 1, 3]")
        self.tune()
        self.assert_picks([(64, False, "none", 2), (100, False, "none", 2)])
        self.edit("fill.yaml", "block: 8", "block: 8 if V == 1 else 256")
        self.tune()
        self.assert_picks([(64, False, "none", 1)])
        self.edit("fill.yaml", "[2, 1, 3]", "[3, 1, 2]")
        self.edit("fill.yaml", "8 if V == 1 else 256", "8")
        self.tune("--set", "n=[60, 64]")
        self.assert_picks([(64, False, "none", 2)])

    def test_pick_names_the_fault_of_a_problem(self):
        self.tune()
        said = self.ktune("pick", "fill.yaml", "--set", "n=-5", code=2).stderr
        self.assertRegex(said, r"fill.yaml:\d+:.*-5")

    def test_an_export_says_if_its_header_cannot_follow_a_formula(self):
        self.tune()
        self.assertEqual(self.ktune("export", "-o", "tuned.h").stderr, "")
        self.edit("fill.yaml", "arguments:", "constraints: [len(divisors(n)) > V]\narguments:")
        self.assertIn("fill_pick() may give nothing", self.ktune("export", "-o", "tuned.h").stderr)

    def test_pick_needs_one_problem(self):
        self.ktune("pick", "fill.yaml", code=1)
        self.edit("fill.script", *MEND_3)
        self.tune()
        said = self.ktune("pick", "fill.yaml", "--set", "n=[1, 2]", code=2).stderr
        self.assertIn("has 2 problems; pick one with --set", said)
        printed = self.ktune("pick", "fill.yaml", "--set", "n=100").stdout
        self.assertRegex(printed, r"(?s)V=3\n.*nearest problem.*n=64.*block 8x1x1 +grid 13x1x1")


class Budgets(Shipping):
    def test_each_problem_is_given_its_share_of_the_time(self):
        self.ktune("run", "fill.yaml")
        self.edit("fill.yaml", "objective: {maximize: V}", "")
        self.edit("fill.yaml", "timing: {samples: 3}", "")
        words = ("--set", "n=[64, 72, 80, 88]", "--set", "V=range(10**6)", "--searcher", "random")
        said = self.ktune("fill.yaml", *words, "--time", "2s").stderr
        shares = [float(seconds) for seconds in re.findall(r"for at most ([\d.]+)s", said)]
        self.assertEqual(len(shares), 4)
        self.assertGreaterEqual(min(shares), 0.2)
        self.assertEqual(len(self.sql("SELECT * FROM best")), 4)
