"""Times `ktune report`, and its page in headless Chromium, on a made-up recording.

Usage: report.py KTUNE [MEASUREMENTS]
"""

import itertools
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PARAMETERS = 10

# Each step ends with a layout. Opening counts from the start of navigation.
STEPS = """<script>
const times = [];
function step(name, action, start = performance.now()) {
  action();
  document.body.offsetHeight;
  times.push(`${name} ${Math.round(performance.now() - start)} ms`);
}
step("open", () => {}, 0);
step("sort", () => document.querySelectorAll("#table th button")[3].click());
step("filter", () => showInTable({ filter: "P0>1 time_ms<9" }));
step("redraw", drawCharts);
document.body.replaceChildren();
document.body.dataset.times = times.join(", ");
</script></body>"""


def recording(count: int) -> str:
    rng = random.Random(1)
    lines = [",".join([*(f"P{k}" for k in range(PARAMETERS)), "status", "time_ms"])]
    space = list(itertools.product([1, 2, 4, 8], repeat=PARAMETERS))
    for values in rng.sample(space, count):
        cost = 1 + sum(abs(value - 4) / (k + 1) for k, value in enumerate(values))
        outcome = f"ok,{cost * rng.uniform(1, 1.1)}" if rng.random() < 0.95 else "crashed,"
        lines.append(",".join([*map(str, values), outcome]))
    return "\n".join(lines) + "\n"


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    ktune = Path(sys.argv[1]).resolve()
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
    with tempfile.TemporaryDirectory() as folder:

        def run(*words: str | Path) -> str:
            done = subprocess.run(words, cwd=folder, check=True, capture_output=True)
            return done.stdout.decode()

        Path(folder, "space.csv").write_text(recording(count))
        run(ktune, "import", "space.csv")
        start, used = time.monotonic(), children_seconds()
        page = run(ktune, "report")
        wall, cpu = time.monotonic() - start, children_seconds() - used
        print(
            f"{count} measurements: {len(page) / 1e6:.1f} MB in {wall:.1f} s ({cpu:.1f} s of CPU)"
        )
        file = Path(folder, "page.html")
        file.write_text(page.replace("</body>", STEPS), encoding="utf-8")
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1280,900"]
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        # In one process, so that its CPU time counts as a child's.
        browser = ["chromium", *flags, *offline, "--single-process", "--user-data-dir=profile"]
        for address in ["about:blank", "about:blank", file.as_uri()]:
            used = children_seconds()
            dom = run(*browser, "--dump-dom", address)
            times = re.findall(r'data-times="(.*?)"', dom) or ["a blank page"]
            print(f"{times[0]} ({children_seconds() - used:.2f} s of CPU in all)")


if __name__ == "__main__":
    main()
