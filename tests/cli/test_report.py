"""ktune report: the file, and what its scripts make of it in headless Chromium."""

import html
import itertools
import json
import re
import shutil
import subprocess
import unittest

from support import ScriptedCase

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
AWKWARD = "</script><!--<script><img src=x>&amp;@DATA@"

# What the tests' own scripts use. They run after the page's, and return what they saw.
PROBE = """
const all = (query) => [...document.querySelectorAll(query)];
const one = (query) => document.querySelector(query);
const texts = (query) => all(query).map((element) => element.textContent.trim());
const cells = (query) => all(`${query} tbody tr`).map(
  (row) => [...row.cells].map((cell) => cell.textContent.trim()));
const column = (name) => cells("#table").map((row) => row[texts("#table th").indexOf(name)]);
const sections = () => all("section").map((section) => section.id);
const isBroken = () => /NaN|undefined|Infinity/.test(one("main").innerHTML);
const press = (query, text) => all(query).find((button) => button.textContent === text).click();
const choose = (name, text) => {
  one(`select[name=${name}]`).selectedIndex = texts(`select[name=${name}] option`).indexOf(text);
  one(`select[name=${name}]`).dispatchEvent(new Event("change"));
};
const filter = (text) => {
  one("#table input").value = text;
  one("#table input").dispatchEvent(new Event("input"));
  return one("#table .count").textContent;
};
const hover = (element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  const place = { clientX: x + width / 2, clientY: y + height / 2, bubbles: true };
  element.dispatchEvent(new PointerEvent("pointermove", place));
  return texts("#tooltip:not([hidden]) p");
};
"""


class Reports(ScriptedCase):
    def record(self, name, device, heading, rows):
        lines = [[*heading, "status", "time_ms"], *rows]
        quoted = (",".join(f'"{cell}"' for cell in line) for line in lines)
        self.write("recording.csv", "\n".join(quoted) + "\n")
        self.ktune("import", "recording.csv", "--name", name, "--device", device)

    def record_grid(self, device, best_block):
        """BLOCK matters most, then TYPE, and IDLE not at all. Large doubles fail."""
        rows = []
        for idle, kind, block in itertools.product(range(5), ["half", "double"], range(1, 7)):
            time = (1 + abs(block - best_block)) * (1.5 if kind == "double" else 1) + idle / 1000
            failed = block == 6 and kind == "double"
            rows.append([idle, kind, block, *(["launch_failed", ""] if failed else ["ok", time])])
        self.record("grid", device, ["IDLE", "TYPE", "BLOCK"], rows)

    def data(self, *words):
        page = self.ktune("report", *words).stdout
        return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


class File(Reports):
    def test_is_stable_and_names_nothing_outside(self):
        self.record_grid("one", 2)
        page = self.ktune("report").stdout
        self.assertEqual(self.ktune("report", "-o", "page.html").stdout, "")
        self.assertEqual((self.dir / "page.html").read_text(encoding="utf-8"), page)
        self.assertEqual(re.findall(r"\w+://[^\"]*", page), ["http://www.w3.org/2000/svg"])
        self.assertIn("default-src 'none'", page)

    def test_spec_and_device_narrow_it(self):
        def places(*words):
            names = self.data(*words)["names"]
            return [(one["name"], target["device"]) for one in names for target in one["targets"]]

        for name, device in [("work", "North"), ("work", "South"), ("other", "North")]:
            self.record(name, device, ["WORK"], [[1, "ok", 1]])
        self.assertEqual(places(), [("other", "North"), ("work", "North"), ("work", "South")])
        self.assertEqual(places("work.yaml"), [("work", "North"), ("work", "South")])
        self.assertEqual(places("--device", "sou"), [("work", "South")])

    def test_without_results_an_earlier_page_stays(self):
        earlier = "<!DOCTYPE html><title>ktune report</title>earlier"
        self.write("page.html", earlier)
        self.assertIn("ktune.db", self.ktune("report", "-o", "page.html", code=3).stderr)
        self.record("other", "one", ["A"], [[1, "ok", 1]])
        for words in [["work.yaml"], ["--backend", "cuda"]]:
            done = self.ktune("report", *words, "-o", "page.html", code=1)
            self.assertIn("holds no results", done.stderr)
        self.ktune("report", "--backend", "metal", "-o", "page.html", code=2)
        self.assertEqual((self.dir / "page.html").read_text(), earlier)


@unittest.skipUnless(CHROMIUM, "Chromium is not installed")
class BrowserCase(Reports):
    def browse(self, script, *flags):
        """Runs the page and then `script`, with a silent console, and gives what that returns."""
        probe = f"""<script>{{ {PROBE}
            document.body.dataset.seen = JSON.stringify((() => {{ {script} }})()); }}</script>"""
        page = self.scratch / "page.html"
        report = self.ktune("report").stdout
        page.write_text(report.replace("</body>", probe + "</body>"), encoding="utf-8")
        command = [
            CHROMIUM,
            "--headless",
            "--no-sandbox",  # containers run as root, or without user namespaces
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={self.scratch / 'profile'}",
            "--enable-logging=stderr",
            "--window-size=1200,900",
            *flags,
            "--dump-dom",
            page.as_uri(),
        ]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180)
        self.assertEqual([line for line in done.stderr.splitlines() if ":CONSOLE" in line], [])
        seen = re.search(r'<body data-seen="([^"]*)"', done.stdout)
        self.assertTrue(seen, done.stderr[-2000:])
        return json.loads(html.unescape(seen[1]))


class Browser(BrowserCase):
    def test_shows_a_space_on_two_devices(self):
        self.record_grid("one", 2)
        self.record_grid("two", 5)
        seen = self.browse("""
            const first = {
              sections: sections(), winner: texts("#winner .chips code"),
              figures: texts("#winner dd"), badges: texts("#winner .badge"),
              shares: texts("#importance .bars > span"), axes: texts("#heat-map .title"),
              crosses: all("#heat-map .cross").length, transfer: cells("#transfer"),
              failures: texts("#failures .bars > *"), example: texts("#failures code"),
              point: hover(one("#progress .mark")), progress: texts("#progress .title"),
              binned: all("#spread .hit").reduce((sum, bin) => sum + parseInt(hover(bin)[0]), 0),
            };
            press("#comparison button", "two");
            return { ...first, second: texts("#winner .chips code"), address: location.hash };
        """)
        parts = "winner comparison progress spread importance values heat-map failures table"
        self.assertEqual(seen["sections"], parts.split())
        self.assertEqual(seen["winner"], ["IDLE=0", "TYPE=half", "BLOCK=2"])
        self.assertEqual(seen["figures"], ["1.000 ms", "3.00×", "4", "55 of 60"])
        self.assertEqual(seen["badges"], ["winner"] + ["tie"] * 4)
        self.assertEqual(seen["shares"][::2], ["BLOCK", "TYPE", "IDLE", "unexplained"])
        self.assertEqual((seen["axes"], seen["crosses"]), (["BLOCK", "TYPE"], 1))
        self.assertEqual(seen["transfer"], [["one", "best", "4.0×"], ["two", "4.0×", "best"]])
        self.assertEqual(seen["failures"], ["launch_failed", "", "5"])
        self.assertEqual(seen["example"], ["IDLE=0 TYPE=double BLOCK=6"])
        self.assertEqual(seen["point"], ["1.000 ms", "The winner", "IDLE=0 TYPE=half BLOCK=2"])
        self.assertEqual(seen["progress"], ["configurations measured", "time (ms)"])
        self.assertEqual(seen["binned"], 55)
        self.assertEqual((seen["second"][2], seen["address"]), ("BLOCK=5", "#0.1"))

    def test_table_sorts_filters_and_turns_pages(self):
        self.record_grid("one", 2)
        seen = self.browse("""
            const seen = { ranked: column("id") };
            press("#table button", "Last");
            seen.last = [one("#table .count").textContent, column("status").at(-1)];
            press("#table th button", "time_ms");
            press("#table th button", "time_ms");
            seen.slowest = column("time_ms")[0];
            seen.counts = ["BLOCK>=5 type = half", "DOUB launch", "time_ms<1.5 IDLE!=0", "BLOCK=7",
                           "BLOK=1", "rank<x"].map(filter);
            one("#heat-map .ring + .hit").dispatchEvent(new Event("click"));
            seen.cell = [one("#table input").value, column("IDLE")];
            press("#failures button", "launch_failed");
            return { ...seen, failed: column("BLOCK") };
        """)
        query = "SELECT id FROM measurements WHERE status = 'ok' ORDER BY time_ms, id LIMIT 25"
        self.assertEqual(seen["ranked"], [str(id) for (id,) in self.sql(query)])
        self.assertEqual(seen["last"], ["51 to 60 of 60", "launch_failed"])
        self.assertEqual(seen["slowest"], "6.004")
        self.assertEqual(
            seen["counts"],
            [
                "1 to 10 of 10",
                "1 to 5 of 5",
                "1 to 4 of 4",
                "No configuration matches.",
                "There is no column “BLOK”.",
                "rank is a number, and “x” is not.",
            ],
        )
        self.assertEqual(seen["cell"], ["BLOCK=2 TYPE=half", ["4", "3", "2", "1", "0"]])
        self.assertEqual(seen["failed"], ["6"] * 5)

    def test_follows_the_objectives(self):
        self.edit("knob.yaml", "parameters:", "parameters:\n  FUSED: {values: [true, false]}")
        with open(self.dir / "knob.yaml", "a", encoding="utf-8") as spec:
            spec.write("metrics: {gain: KNOB - 3 * FUSED, size: KNOB * 10 + FUSED}\n")
            spec.write("objective: [{maximize: gain}, {minimize: size}]\n")
        self.ktune("knob.yaml")
        seen = self.browse("""
            const seen = {
              winner: texts("#winner .chips code"), goal: texts("#winner .lead > *"),
              gains: column("gain"), axes: texts("#pareto .title"),
              marks: all("#pareto .mark").length, progress: texts("#progress .title"),
              fused: filter("FUSED=1"), broken: isBroken(),
            };
            press("#pareto button", "List them");
            return { ...seen, front: column("id") };
        """)
        self.assertEqual(self.winner(), {"FUSED": False, "KNOB": 4})
        self.assertEqual(seen["winner"], ["FUSED=false", "KNOB=4"])
        self.assertEqual(seen["goal"], ["gain, maximised", "4"])
        self.assertEqual(seen["gains"], ["4", "2", "1", "1", "-1", "-2"])
        self.assertEqual((seen["axes"], seen["marks"]), (["gain", "size"], 3))
        self.assertEqual(seen["front"], [str(id) for (id,) in self.sql("SELECT id FROM pareto")])
        self.assertEqual(seen["progress"], ["tuning time (s)", "gain"])
        self.assertEqual((seen["fused"], seen["broken"]), ("1 to 3 of 3", False))

    def test_odd_spaces_and_odd_text_on_a_narrow_dark_screen(self):
        pairs = list(itertools.product(range(4), repeat=2))
        self.record("bare", "one", [], [["ok", 2]])
        self.record("failed", "one", ["A", "B"], [[*pair, "crashed", ""] for pair in pairs])
        self.record("flat", "one", ["A", "B"], [[*pair, "ok", 3] for pair in pairs])
        self.record(
            "long", "one", ["A", "B"], [[k, k % 2, "ok", 10 ** (k / 20)] for k in range(99)]
        )
        self.record("single", "one", ["A"], [[1, "ok", 0.002]])
        rows = [[f"{AWKWARD}{a}", b, "ok", 1 + a + b] for a, b in pairs]
        for device in ["one", AWKWARD]:
            self.record("z" + AWKWARD, device, [AWKWARD, "__proto__"], rows)
        seen = self.browse(
            """
            document.body.style.width = "340px";
            const pages = texts("select[name=Name] option").map((name) => {
              choose("Name", name);
              drawCharts();
              return {
                name: one("h1").textContent, sections: sections().join(" "),
                winner: one("#winner").textContent, chips: texts("#winner .chips code"),
                broken: isBroken(),
                spills: document.body.scrollWidth > document.body.clientWidth,
              };
            });
            one("#heat-map .ring + .hit").dispatchEvent(new Event("click"));
            const background = getComputedStyle(document.body).backgroundColor;
            return { pages, background, images: all("img").length, cell: column("rank") };
            """,
            "--window-size=500,900",
            "--blink-settings=preferredColorScheme=0",
        )
        bare, failed, flat, _, single, text = seen["pages"]
        self.assertEqual([page for page in seen["pages"] if page["broken"] or page["spills"]], [])
        self.assertEqual((bare["sections"], bare["chips"]), ("winner table", ["no parameters"]))
        self.assertEqual(failed["sections"], "winner failures table")
        self.assertIn("No configuration passed, of 16 measured.", failed["winner"])
        self.assertIn("15 other configurations cannot be told from it.", flat["winner"])
        self.assertIn("2.000 µs", single["winner"])
        self.assertEqual(text["name"], "z" + AWKWARD)
        self.assertEqual(text["chips"], [f"{AWKWARD}={AWKWARD}0", "__proto__=0"])
        self.assertEqual((seen["images"], seen["cell"]), (0, ["1 winner"]))
        self.assertLess(max(map(int, re.findall(r"\d+", seen["background"]))), 64)
