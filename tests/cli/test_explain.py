"""`ktune explain` on scripted kernels.

Their device has 8 compute units. It copies 1000 GB/s, does 10 TFLOP/s, and launches in 2 µs.
"""

import json
import re

from support import ScriptedCase

# Blocks differ in y, so that a script has few threads to run.
SPEC = """
name: k
problem: {problem}
parameters: {parameters}
arguments:
  y: {{type: uint, size: 32}}
  {arguments}
kernels:
  k: {{source: k.script, block: [32, {rows}], grid: [1, {blocks}]}}
  {kernels}
validators: [{{argument: y, expression: i}}]
{more}
"""
USUAL = {
    "problem": "{}",
    "parameters": "{}",
    "arguments": "",
    "kernels": "",
    "rows": 8,
    "blocks": 800,
    "more": "",
}
SMALL_WORK = "work: {bytes: 1e6, flop: 1e7}\n"


class Explaining(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu8"

    def tune(self, *statements, options=(), **parts):
        self.write("k.script", "\n".join(["y[i] = i", *statements, ""]))
        self.write("k.yaml", SPEC.format(**USUAL | parts))
        self.ktune("k.yaml", *options)

    def explain(self, *options):
        (found,) = self.json("explain", "k.yaml", *options)
        return found

    def screen(self, *options, spec="k.yaml"):
        text = self.ktune("explain", spec, *options).stdout
        self.assertLessEqual(len(text.splitlines()), 42, text)
        self.assertLessEqual(max(map(len, text.splitlines())), 100, text)
        self.assertNotRegex(text, r"\b(nan|inf)\b|\(null\)")
        return text

    def assert_limit(self, verdict, *figures):
        text = self.screen()
        self.assertRegex(text, f"Limit: +{verdict}")
        for figure in figures:
            self.assertIn(figure, text)


class Limits(Explaining):
    def test_memory(self):
        self.tune("time 1", more="work: {bytes: 9e8, flop: 1e9}")
        self.assert_limit("memory: 90%", "900 MB at 900 GB/s of 1 TB/s", "1 TFLOP/s of 10 TFLOP/s")
        limit = self.explain()["limit"]
        self.assertEqual((limit["kind"], limit["certainty"]), ("memory", "measured"))
        self.assertAlmostEqual(limit["memory"]["share"], 0.9)

    def test_arithmetic_goes_before_a_low_occupancy(self):
        self.tune("time 1", "report registers 200", more="work: {bytes: 1e8, flop: 8e9}")
        self.assert_limit("arithmetic: 80%", "1 block of 256 threads")

    def test_launch_goes_before_a_small_grid(self):
        self.tune("time 0.0025", blocks=1)
        self.assert_limit("launch time: 80%", "2.000 µs")

    def test_an_impossible_share_names_no_limit(self):
        for time, work in (1, "bytes: 2.4e9"), (1, "flop: 3e10"), (0.001, "bytes: 9e5"):
            self.tune(f"time {time}", more=f"work: {{{work}}}", blocks=2)
            self.assertRegex(self.screen(), r"Limit: +unknown: a share of [23]\d0% .*\n  memory")
        self.env["KTUNE_SCRIPTED_COUNTERS"] = ""
        self.tune("time 1", "report l1tex__throughput.avg.pct_of_peak_sustained_elapsed 85")
        self.write("k.yaml", SPEC.format(**USUAL | {"more": "work: {bytes: 2.4e9}"}))
        self.assert_limit("memory: 85% use of L1")

    def test_too_few_blocks(self):
        for blocks, rows, figure in (
            (2, 8, "25% of the units"),
            (9, 8, "56% of the units"),
            (16, 1, "3% of the device's threads"),
        ):
            self.tune("time 1", blocks=blocks, rows=rows, more=SMALL_WORK)
            self.assert_limit(f"probably too few blocks: {figure}", f"{blocks} blocks on 8")

    def test_occupancy(self):
        self.tune("time 1", rows=4, more=SMALL_WORK)
        # The scripted device lets no launch have shared memory.
        self.sql("""UPDATE kt_measurement SET observed = '{"shared_memory": 40000}'""")
        self.assert_limit("probably occupancy: 12%", "2 blocks of 128 threads, at 40 kB each")
        self.tune("time 1", "report registers 129", rows=4)
        self.assert_limit("perhaps occupancy: 19%", "3 blocks", "the spec has no work.flop")

    def test_spills(self):
        self.tune("time 1", "report spills 400", more=SMALL_WORK)
        self.assert_limit("probably spills: 400 bytes")

    def test_no_figure_accounts_for_it(self):
        self.tune("time 1", "report spills 32", "report registers 32", more=SMALL_WORK)
        self.assert_limit("none of these", "32 bytes", "12.5 waves")

    def test_the_buffers_bound_the_bytes_without_work(self):
        big = "x: {type: float, size: 2**20}"
        self.tune("time 0.01", arguments=big)
        self.assert_limit("probably memory: at least 42%", "buffers' 4.19 MB or more")
        self.tune("time 0.003", arguments=big)
        self.assert_limit("launch time", "cannot all be used")

    def test_counters_say_more(self):
        self.env["KTUNE_SCRIPTED_COUNTERS"] = ""
        self.tune(
            "time A",
            "report l1tex__throughput.avg.pct_of_peak_sustained_elapsed 85",
            "report l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum 9e6 * A",
            "report l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum 1e6",
            "report smsp__average_warp_latency_per_inst_issued.ratio 20",
            "report smsp__average_warps_issue_stalled_lg_throttle_per_issue_active.ratio 14",
            parameters="{A: [3, 2, 1]}",
        )
        self.assert_limit(
            "spills: 90%", "85%  use of L1 and shared memory", "70%  of a warp's cycles"
        )
        self.env["KTUNE_SCRIPTED_DEVICES"] = "other"
        self.assertRegex(self.screen(), r"(?s)Counted.*288 MB.*576 MB.*864 MB")

    def test_a_modest_share_is_no_sure_limit_and_counters_tell_latency(self):
        work = "work: {bytes: 6.3e8, flop: 1}"
        self.tune("time 1", more=work)
        self.assert_limit("probably memory: 63%", "more loads in flight")
        self.env["KTUNE_SCRIPTED_COUNTERS"] = ""
        self.tune(
            "time 1",
            "report smsp__average_warp_latency_per_inst_issued.ratio 25",
            "report smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio 22",
            more="",
        )
        self.write("k.yaml", SPEC.format(**USUAL | {"more": work}))
        self.assert_limit("memory latency: warps wait for loads in 88%")

    def test_a_host_function_has_no_geometry(self):
        self.write("f.c", "void f(unsigned *y) { for (int i = 0; i < 32; i++) y[i] = i; }")
        spec = SPEC.format(**USUAL | {"more": "timing: {samples: 3}"})
        self.write("k.yaml", re.sub("source: k.script.*", "source: f.c, call: f}", spec))
        self.ktune("k.yaml")
        (self.dir / "ktune.db").chmod(0o444)  # which spares measuring the processor
        self.assert_limit("unknown", "a host function launches what it likes")
        self.assertIsNone(self.explain()["winner"]["blocks"])

    def test_several_kernels_do_not_mislead(self):
        steps = "steps: [{launch: k}, {for: t, in: range(9), do: [{launch: last}]}]"
        self.tune(
            "time 0.1",
            "report registers 200 if entry == 'last' else 20",
            kernels="last: {source: k.script, block: 32, grid: 1}",
            rows=32,
            blocks=9,
            more=SMALL_WORK + steps,
        )
        self.assert_limit("none of these", "1 to 9 blocks", "several kernels", "there are 10")


class Comparison(Explaining):
    def test_the_runner_up_and_the_baseline(self):
        self.tune(
            "time 4 / A + B",
            "report registers 32 * A",
            parameters="{A: [1, 4], B: [1, 0]}",
            blocks="800 / A",
        )
        found = self.explain()
        self.assertEqual(found["runner_up"]["differences"], {"B": 1})
        self.assertEqual(found["baseline"]["differences"], {"A": 1, "B": 1})
        text = self.screen()
        self.assertRegex(text, r"winner +1.000 ms +128 +200 +25%")
        self.assertRegex(text, r"baseline +5.000 ms +5.00x +32 +800 +100%")

    def test_the_yardstick(self):
        self.tune(
            "time 1 if entry == 'rival' else 1.5",
            kernels="rival: {source: k.script, block: 32, grid: 1}",
            more="yardsticks: [rival]",
        )
        self.assertRegex(self.screen(), r"Yardstick: .*1.50x slower than rival")


class Parameters(Explaining):
    def tune_scalars(self, time, lists, *statements, **parts):
        """No parameter is a macro, so one compile serves all."""
        parameters = {name: {"values": values, "define": False} for name, values in lists.items()}
        arguments = "\n  ".join(f"{name.lower()}: {{type: int, value: {name}}}" for name in lists)
        self.tune(
            f"time {time}",
            *statements,
            parameters=json.dumps(parameters),
            arguments=arguments,
            **parts,
        )
        return {each["name"]: each for each in self.explain()["parameters"]}

    def test_noise_is_no_effect(self):
        noise = "(1 + (launches * 7919 + b * 31) % 13 / 100)"
        found = self.tune_scalars(f"a * {noise}", {"A": [1, 2, 3], "B": [1, 2, 4, 8], "C": [5]})
        effects = {name: each["effect"] for name, each in found.items()}
        self.assertEqual(effects, {"A": "matters", "B": "none", "C": "fixed"})
        self.assertIsNone(found["B"]["grow"])
        self.assertRegex(self.screen(), r"A +\d+% +\[1\] +2: .*\nNo effect: +B \d")

    def test_great_noise_hides_an_effect_and_does_not_deny_it(self):
        found = self.tune_scalars("(3 + a) * (1 + launches % 5 / 4)", {"A": [1, 2, 3]})
        self.assertEqual(found["A"]["effect"], "unclear")
        self.assertIn("within the noise", self.screen())

    def test_fifteen_parameters_fit_and_a_thin_sample_is_unclear(self):
        lists = {f"PARAMETER_{k}": [1, 2, 4, 8] for k in range(15)}
        time = " + ".join(["8 / parameter_0", *(f"parameter_{k} / 9" for k in range(1, 7))])
        for searcher in "random", "auto":
            options = ("--searcher", searcher, "--evaluations", 60, "--seed", 1, "--fresh")
            found = self.tune_scalars(time, lists, options=options)
            effects = [found[name]["effect"] for name in lists]
            self.assertEqual(effects[0], "matters")
            self.assertIn("unclear", effects)
            self.assertNotIn("matters", effects[7:])
        self.assertIn("of 1,073,741,824", self.screen())

    def test_ties_do_not_hide_a_parameter_that_the_search_has_settled_early(self):
        lists = {f"P{k}": [2, 4, 8, 16] for k in range(10)}
        options = ("--evaluations", 120, "--seed", 1)
        found = self.tune_scalars("8 / p0 + p1 / 9", lists, options=options)
        mattering = {name for name, each in found.items() if each["effect"] == "matters"}
        self.assertEqual(mattering, {"P0", "P1"})
        self.assertEqual(found["P0"]["grow"], 32)

    def test_an_effect_that_only_the_best_show(self):
        found = self.tune_scalars("a + (a == 1) * b / 9", {"A": [*range(1, 9)], "B": [1, 2]})
        self.assertEqual(found["B"]["effect"], "matters")

    def test_a_value_that_was_only_tried_in_bad_company_is_not_blamed(self):
        rows = [f"{a},{b},{c},{a},ok" for a, b in ((1, 1), (9, 2)) for c in range(20)]
        self.write("k.csv", "\n".join(["A,B,C,time_ms,status", *rows, ""]))
        self.ktune("import", "k.csv")
        (found,) = self.json("explain", "k")
        effects = {each["name"]: each["effect"] for each in found["parameters"]}
        self.assertEqual(effects, {"A": "unclear", "B": "unclear", "C": "none"})
        self.assertRegex(self.screen(spec="k"), "Limit: +unknown: a recording")

    def test_lists_grow_only_where_that_may_gain(self):
        found = self.tune_scalars(
            "8 / up + down / 16 + 2 * (1 - flag) + 4 / held + one",
            {"UP": [2, 4], "DOWN": [32, 48], "FLAG": [0, 1], "HELD": [2, 4], "ONE": [1, 2]},
            more="constraints: [HELD <= 4]",
        )
        grown = {name: each["grow"] for name, each in found.items() if each["grow"]}
        self.assertEqual(grown, {"UP": 8, "DOWN": 16})
        text = self.screen()
        self.assertIn("try UP=8", text)
        self.assertRegex(text, "No room: +HELD=8 breaks HELD <= 4")

    def test_lists_do_not_grow_past_the_device_or_a_flat_end(self):
        found = self.tune_scalars(
            "32 / rows + max(4 / flat, 2)", {"ROWS": [16, 32], "FLAT": [1, 2, 4]}, rows="ROWS"
        )
        self.assertEqual([each["grow"] for each in found.values()], [None, None])
        self.assertIn("2048 threads", found["ROWS"]["no_room"]["reason"])

    def test_a_loss_that_a_constraint_forces_is_marked(self):
        lists = {"A": [1, 2, 4, 8], "B": [1, 2, 4]}
        self.tune_scalars("8 / a * (1 + (b == 1))", lists, more="constraints: [A * B <= 16]")
        self.assertRegex(self.screen(), r"due to other parameters\n(.*\n)?B .*\[2\]  4: 2.0x\*")

    def test_a_set_is_not_taken_for_the_spec(self):
        self.tune_scalars("a", {"A": [1, 2, 4]})
        text = self.screen("--set", "A=1")
        self.assertRegex(text, "Only: +what --set A=1 leaves")
        self.assertIn("the one configuration measured within --set", text)
        self.assertNotIn("Fixed", text)
        self.assertEqual(self.explain("--set", "A=1")["only"], "--set A=1")

    def test_an_objective_without_the_time_has_no_noise(self):
        found = self.tune_scalars("1", {"A": [100, 101]}, more="objective: {maximize: A}")
        self.assertEqual((found["A"]["effect"], self.explain()["noise"]), ("matters", 0))

    def test_an_objective_that_is_maximised(self):
        found = self.tune_scalars("1", {"A": [2, 3, 4]}, more="objective: {maximize: A / time_ms}")
        self.assertEqual(found["A"]["grow"], 5)
        self.assertEqual([each["loss"] for each in found["A"]["values"]][::2], [1, 0])


class Circumstances(Explaining):
    def test_it_measures_the_limits_once_and_does_without_them(self):
        self.tune("time 1", blocks=2)
        database = self.dir / "ktune.db"
        database.chmod(0o444)
        before = database.read_bytes()
        self.assertIn("read-only", self.ktune("explain", "k.yaml").stderr)
        self.assert_limit("perhaps too few blocks", "Lacking:    the device's copy speed")
        self.assertEqual(database.read_bytes(), before)

        database.chmod(0o644)
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu88"
        self.assertEqual(self.explain()["lacking"], ["limits"])
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu8"
        self.assertEqual(self.explain()["lacking"], [])
        self.env["KTUNE_SCRIPTED_DEVICES"] = "other"
        self.assertEqual(self.ktune("explain", "k.yaml").stderr, "")

    def test_limits_are_not_measured_for_results_of_another_driver(self):
        self.tune("time 1")
        self.sql("UPDATE kt_revision SET device_info = json_set(device_info, '$.driver', '0')")
        self.assertIn("the driver has changed", self.ktune("explain", "k.yaml").stderr)
        self.assertEqual(self.sql("SELECT * FROM kt_limits"), [])

    def test_a_database_that_lacks_what_a_unit_holds(self):
        self.tune("time 1", "report registers 200", more=SMALL_WORK)
        self.sql("UPDATE kt_revision SET device_info = json_remove(device_info, '$.unit')")
        self.assert_limit("none of these", "does not say what a compute unit holds")
        self.ktune("k.yaml")
        self.assert_limit("probably occupancy")

    def test_no_winner_and_an_outdated_one(self):
        self.tune("time 1")
        self.add_to_script("time 2", name="k.script")
        done = self.ktune("explain", "k.yaml", code=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("k.script has changed", done.stderr)
        self.assertRegex(self.screen(spec="k"), "Outdated: +k.script has changed")
        self.assertIn("did you mean", self.ktune("explain", "kk", code=1).stderr)

    def test_several_problems_and_devices(self):
        self.tune(
            "time 0.002 + n / 1e9 / A",
            problem="{n: [100, 1000000000]}",
            parameters="{A: [1, 2]}",
            arguments="n: {type: int}",
            more="work: {bytes: n / 2.5}",
        )
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu4"
        self.ktune("k.yaml")
        text = self.screen()
        self.assertEqual((text.count("launch time: 100%"), text.count("memory: 80%")), (2, 2))
        self.assertIn("try A=4 at 1 of 2 problems", text)
        self.assertEqual(len(self.json("explain", "k.yaml")), 4)
        found = self.explain("--set", "n=100", "--device", "gpu8")
        self.assertEqual((found["device"], found["limit"]["kind"]), ("Scripted gpu8", "launch"))

    def test_the_overview_tells_how_the_yardsticks_did(self):
        self.tune(
            "time 1 if entry == 'fast' else 4 if entry == 'slow' else 2",
            "if entry == 'bad': refuse 'no'",
            problem="{n: [1, 2]}",
            kernels="\n  ".join(
                name + ": {source: k.script, block: 32, grid: 1}"
                for name in ("bad", "slow", "fast")
            ),
            more="yardsticks: [bad, slow, fast]",
        )
        text = self.screen()
        self.assertEqual(text.count("2.00x slower than fast"), 2)
        self.assertIn("bad has failed (launch_failed) at 2 of 2 problems", text)

    def test_a_dispatch(self):
        self.tune(
            "time n / A + A",
            problem="{n: 'range(1, 31)'}",
            parameters="{A: [1, 4]}",
            arguments="n: {type: int}",
            more="dispatch: {variants: 1}",
        )
        self.assertRegex(self.screen(), r"variant(.*\n){25}Limit: +unknown at 30 of 30")
        text = self.screen("--set", "n=1")
        self.assertIn("A=4 (the dispatch's variant 0)", text)
        self.assertIn("runner-up, which is better at this size", text)
        done = self.ktune("explain", "k.yaml", "--set", "n=77", "--json", code=1)
        self.assertEqual(json.loads(done.stdout), [])
        self.assertRegex(done.stderr, r"serves n=77 with variant 0 \(A=4\).*\n.* n=30\n$")
