"""What the report says of yardsticks, limits, near-ties and the origin, in headless Chromium."""

import subprocess

import test_drift
import test_limits
import test_report
import test_sustained
from workloads import SCRIPT, WorkloadCase

# The scripted device moves 1,000 GB/s and does 10 TFLOP/s. KNOB=1 takes 2 ms for a million n.
SPEC = """
    name: {name}
    problem: {{n: {sizes}}}
    parameters: {{KNOB: [3, 1]}}
    arguments:
      y: {{type: float, size: 1}}
      big: {{type: float, size: 2**18}}
      n: {{type: int}}
    kernels:
      own: {{source: own.script, threads: 1, block: 1}}
      quick: {{source: rival.script, threads: 1, block: 1, defines: {{TIME: 1.6, Y: 1}}}}
      close: {{source: rival.script, threads: 1, block: 1, defines: {{TIME: 2.04, Y: 1}}}}
      wrong: {{source: rival.script, threads: 1, block: 1, defines: {{TIME: 1, Y: 2}}}}
      refused: {{source: rival.script, threads: 1, block: 1, defines: {{TIME: 1, Y: 3}}}}
    validators: [{{argument: y, expression: 1}}]
    {more}
    """
BOTH = "work: {flop: 8e9, bytes: 1000 * n}"
YARDSTICKS = "yardsticks: [quick, close, wrong, refused]"

PROBE = """
const figures = (id) => Object.fromEntries(
  all(`#${id} dl div`).map((one) => [one.firstChild.textContent, one.lastChild.textContent]));
/* The labels that touch another, or a point, or that leave the chart. */
const collisions = () => {
  const frame = one("#roofline svg").getBoundingClientRect();
  return all("#roofline .label").filter((label) => {
    const box = label.getBoundingClientRect();
    const touches = (other) => other !== label && overlaps(box, other.getBoundingClientRect());
    return box.left < frame.left || box.right > frame.right || box.top < frame.top ||
      all("#roofline :is(.label, .point)").some(touches);
  }).map((label) => label.textContent);
};
"""


class Assessed(test_report.BrowserCase):
    def tune(self, name, *keys, sizes="1000000"):
        counts = "report dram__bytes.sum 1e9 * KNOB", f"report {test_limits.FFMA} 4e9"
        self.write(
            "own.script",
            "\n".join(["time KNOB * (2 if n > 1 else 0.005)", "y[0] = 1", *counts, ""]),
        )
        refusal = f"if Y == 3: refuse '{test_report.AWKWARD}'"
        self.write("rival.script", f"time TIME\ny[0] = Y\n{refusal}\n")
        text = SPEC.format(name=name, sizes=sizes, more="\n    ".join(keys))
        if YARDSTICKS not in keys:
            text = "\n".join(line for line in text.splitlines() if "rival" not in line)
        self.ktune(self.write(f"{name}.yaml", text))

    def browse(self, script):
        return super().browse(PROBE + script, "--window-size=500,900")


class Winners(Assessed):
    def test_yardsticks_the_roofline_and_the_origin(self):
        self.tune("rich", BOTH, YARDSTICKS, sizes="[1000000, 100000]")
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for words in ["init"], ["add", "rich.yaml"], [*identity, "commit", "-m", "First"]:
            subprocess.run(["git", *words], cwd=self.dir, check=True, capture_output=True)
        self.ktune("rich.yaml", "--fresh")
        seen = self.browse("""
            choose("Where", "n=1000000");
            const seen = {
              figures: figures("winner"), yardsticks: cells("#yardsticks"),
              failed: texts("#yardsticks pre"), bars: texts("#limit .bars > span"),
              tips: ["winner", "baseline", "other"].map((kind) => hover(one(`.point.${kind}`))),
              quick: hover(all(".point.yardstick").at(-1)), origin: one("#origin").textContent,
              heights: [...all(".point.yardstick").reverse(), one(".point.winner"),
                        one(".point.baseline")].map((point) => point.getBBox())
                .map((box) => box.y + box.height / 2),
              layouts: [1150, 340].map((width) => {
                document.body.style.width = `${width}px`;
                drawCharts();
                const spills = document.body.scrollWidth > document.body.clientWidth;
                return [texts("#roofline .label").sort(), collisions(), spills, isBroken()];
              }),
            };
            one(".point.other").dispatchEvent(new Event("click"));
            return { ...seen, other: figures("winner") };
        """)
        self.assertLessEqual(
            {
                "Against quick": "1.25× slower",
                "Of the memory's speed": "50%",
                "Gain over the baseline": "3.00×",
            }.items(),
            seen["figures"].items(),
        )
        self.assertEqual(
            seen["yardsticks"],
            [
                ["quick", "1.25× slower", "1.25× to 1.25× slower", "1.600 ms", "2.000 ms"],
                ["close", "1.02× faster", "1.02× to 1.02× faster", "2.040 ms", "2.000 ms"],
            ],
        )
        wrong, refused = seen["failed"]
        self.assertRegex(wrong, r"^wrong .*wrong_result.*y\[0\]: got 2, want 1")
        self.assertRegex(refused, f"^refused .*launch_failed.*{test_report.AWKWARD}")
        self.assertEqual(seen["bars"], ["memory", "50%", "arithmetic", "40%", "launch", "0.1%"])
        winner, baseline, other = seen["tips"]
        self.assertEqual(winner[1:3], ["4 TFLOP/s and 500 GB/s, at 8 flop/byte", "50% of the roof"])
        self.assertEqual(baseline[2:], ["17% of the roof", "6.000 ms", "KNOB=3"])
        self.assertEqual(other[:2], ["n=100000", "4 TFLOP/s and 50 GB/s, at 80 flop/byte"])
        self.assertEqual(seen["quick"][:2], ["quick", "5 TFLOP/s and 625 GB/s, at 8 flop/byte"])
        quick, close, own, first = seen["heights"]
        self.assertTrue(quick < own < close < first, seen["heights"])
        labels = ["baseline", "close", "float 10 TFLOP/s", "memory 1,000 GB/s", "n=100000"]
        self.assertEqual(seen["layouts"], [[[*labels, "quick", "winner"], [], False, False]] * 2)
        self.assertEqual(seen["other"]["Of the arithmetic peak"], "40%")
        best = self.json("best")[0]
        self.assertEqual(
            seen["origin"],
            f"driver {best['driver']} · compiler {best['compiler']} · "
            f"commit {best['git_commit'][:12]} with uncommitted changes",
        )

    def test_with_little_or_no_work_and_too_much(self):
        self.tune("bytes", "work: {bytes: 3e9}")
        self.tune("cached", "work: {flop: 1e9, bytes: 3e4}", "timing: {cache: warm}")
        self.tune("flop", "work: {flop: 1e10}")
        self.tune("idle", "work: {flop: 1e5, bytes: 1e5}", sizes=1)
        self.tune("none")
        self.record("recorded", "one", ["A"], [[1, "ok", 1]])
        self.tune("zero", "work: {flop: 0, bytes: 1e9}")
        self.env["KTUNE_SCRIPTED_COUNTERS"] = ""
        self.tune("counted", YARDSTICKS)
        only_bytes, cached, counted, only_flop, idle, none, recorded, zero = self.browse("""
            return texts("select[name=Name] option").map((name) => {
              choose("Name", name);
              return {
                bars: texts("#limit .bars > span").slice(0, 2), says: texts("#limit p").join(" "),
                labels: texts("#roofline .label"), broken: isBroken(),
              };
            });
        """)
        for page in only_bytes, only_flop, none, recorded, zero:
            self.assertEqual((page["labels"], page["broken"]), ([], False))
        self.assertEqual(only_bytes["bars"], ["memory", "150%"])
        self.assertRegex(only_bytes["says"], "Note: work.bytes is more .* With work.flop too")
        self.assertEqual(only_flop["bars"], ["arithmetic", "50%"])
        self.assertIn("With work.bytes too", only_flop["says"])
        self.assertIn("as work.flop is 0", zero["says"])
        self.assertIn("work: {flop:", none["says"])
        self.assertEqual(recorded["says"], "")
        roofs = ["memory 1,000 GB/s", "float 10 TFLOP/s"]
        self.assertCountEqual(cached["labels"], ["winner", "baseline", "cache 4,000 GB/s", *roofs])
        self.assertCountEqual(
            idle["labels"], ["winner", "baseline", "empty launch 2.000 µs", *roofs]
        )
        self.assertCountEqual(counted["labels"], ["winner", *roofs])
        self.assertRegex(counted["says"], r"^50% of the memory's speed.*\(by counters\)")


class NearTies(Assessed, test_sustained.ShortKernel):
    def test_they_are_ranked_as_they_ship_and_the_page_says_why(self):
        self.write_spec()
        self.ktune("short.yaml")
        seen = self.browse("""
            return {
              chips: texts("#winner .chips code"), figures: figures("winner"),
              leaders: cells("#winner").map((row) => row.slice(1, 5)), ranked: column("KNOB"),
              notes: texts("#winner .note"), broken: isBroken(),
            };
        """)
        self.assertEqual(self.json("best")[0]["config"], {"KNOB": 2})
        self.assertEqual((seen["chips"], seen["ranked"]), (["KNOB=2"], list("23104")))
        self.assertEqual(seen["figures"]["Time, minimised"], "5.300 µs")
        self.assertRegex(seen["figures"]["Time back to back"], r"^1\.2\d\d µs")
        self.assertRegex(seen["figures"]["Gain over the baseline, back to back"], r"^1\.6\d×")
        self.assertEqual(seen["figures"]["Others within 5%"], "0")
        self.assertRegex(seen["figures"]["Gain over the median"], r"^1\.2\d×")
        self.assertRegex(
            " ".join(seen["leaders"][1]), r"^5.100 µs 1.4\d+ µs 1[56].\d% back to back 3"
        )
        self.assertEqual(seen["leaders"][4], ["8.000 µs", "–", "50.9%", "4"])
        self.assertIn("are ranked by their time back to back", seen["notes"][0])
        self.assertFalse(seen["broken"])


class Drift(Assessed, test_drift.DriftCase):
    def test_rows_are_compared_without_it(self):
        self.script(f"3 if {test_drift.between(17, 24)} else 1")
        self.ktune("drift.yaml")
        seen = self.browse("""
            filter("K=23");
            return {
              row: ["corrected_ms", "time_ms"].map((name) => Number(column(name)[0])),
              gaps: cells("#winner").map((row) => row[2]), figures: figures("winner"),
              notes: texts("#winner .note"), broken: isBroken(),
            };
        """)
        ((measured,),) = self.sql("SELECT time_ms FROM drift_results WHERE K = 23")
        self.assertEqual(seen["row"], [1.15, round(measured, 3)])
        self.assertEqual(seen["gaps"], ["", "5.0%", "5.0%", "10.0%", "10.0%"])
        self.assertEqual(seen["figures"]["Gain over the baseline"], "2.00×")
        self.assertIn("speed drifted", seen["notes"][0])
        self.assertFalse(seen["broken"])


class Dispatches(Assessed, WorkloadCase):
    def test_each_size_has_its_share_and_its_ratio(self):
        self.list_sizes([32, 256, 2048])
        self.edit("tiles.yaml", "[1, 2, 3]", "[2]")
        self.write("rival.script", SCRIPT.replace("TILE", "64").replace("STYLE", "2"))
        rival = "  rival: {source: rival.script, block: 1, grid: 1}"
        self.edit("tiles.yaml", "validators:", f"{rival}\nvalidators:")
        self.add_to_spec("work: {flop: 1000 * n * n, bytes: 1e5 * n}\nyardsticks: [rival]")
        self.ktune("tiles.yaml")
        seen = self.browse("""
            const seen = {
              yardsticks: cells("#yardsticks"), bars: texts("#limit .bars > span"),
              sizes: cells("#sizes").map((row) => [row[0], ...row.slice(-2)]).sort(),
              points: ["sized", "yardstick"].map((kind) => all(`.point.${kind}`).length),
              collisions: collisions(), broken: isBroken(),
            };
            one(".point.sized").dispatchEvent(new Event("click"));
            return {
              ...seen, served: figures("served"), labels: texts("#roofline .label:not(.limit)"),
              broken: seen.broken || isBroken(),
            };
        """)
        self.assertEqual(
            seen["sizes"],
            [
                ["n=2048", "78% arithmetic", "1.31× faster"],
                ["n=256", "29% memory", "as fast"],
                ["n=32", "10% memory", "2.75× faster"],
            ],
        )
        self.assertEqual(
            seen["yardsticks"][0][-3:], ["3", "as fast at n=256", "2.75× faster at n=32"]
        )
        self.assertEqual(
            seen["bars"], ["memory, 2 sizes", "10% to 29%", "arithmetic, 1 size", "78%"]
        )
        self.assertEqual((seen["points"], seen["collisions"], seen["broken"]), ([3, 3], [], False))
        self.assertEqual(seen["served"]["Against rival"], "1.31× faster")
        self.assertEqual(seen["served"]["Of the arithmetic peak"], "78%")
        self.assertCountEqual(seen["labels"], ["variant", "rival", "n=32", "n=256"])
