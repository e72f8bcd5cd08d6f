#!/usr/bin/env python3
"""How often the fastest configuration wins on a device whose speed drifts.

usage: drift.py [SEEDS [NOISE]]

Tunes made-up kernels on the scripted back end, so KTUNE must be built with the tests. The device's
speed follows the count of its launches. NOISE is the standard deviation of a sample, such as 0.02.
"""

import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from harness import KTUNE, print_table

# Each is the slowness at `at`, which goes from 0 to 1 over a steady search. `size` is its extreme,
# and a spell or step begins at `start`.
DRIFTS = {
    "steady": "1",
    "slows": "1 + ({size} - 1) * min({at}, 2)",
    "speeds up": "1 / (1 + ({size} - 1) * min({at}, 2))",
    "step slower": "{size} if {at} > {start} else 1",
    "step faster": "1 / {size} if {at} > {start} else 1",
    "slow spell": "{size} if {start} < {at} < {start} + 0.3 else 1",
    "fast spell": "1 / {size} if {start} < {at} < {start} + 0.3 else 1",
    "swings": "1 + ({size} - 1) * abs(({at} + {start}) * 5 % 2 - 1)",
    "resumed slower": "{size} if 'resumed' in files else 1",
    "resumed faster": "1 / {size} if 'resumed' in files else 1",
}

# The values of each of the two parameters, and the evaluations.
SEARCHES = {"16, all": (4, 16), "100, all": (10, 100), "900, all": (30, 900), "60 of 400": (20, 60)}
LAUNCHES_PER_EVALUATION = 3

SPEC = """
name: drift
parameters:
  X: {{values: range({side}), define: false}}
  Y: {{values: range({side}), define: false}}
arguments:
  out: {{type: int, size: 1}}
  a: {{type: int, value: X}}
  b: {{type: int, value: Y}}
kernels:
  main: {{source: drift.script, threads: 1, block: 1}}
validators:
  - {{argument: out, expression: 1}}
"""


def tune(search: str, drift: str, seed: int, noise: float) -> tuple[float, float, int]:
    """The winner's loss, the error of the reported speed-up, and the count of launches."""
    side, evaluations = SEARCHES[search]
    rng = random.Random(f"{search} {drift} {seed}")
    # A rough bowl.
    true_time = (
        f"1 + 2 * (abs(a - {rng.randrange(side)}) + abs(b - {rng.randrange(side)})) / {side}"
        f" + (a * 31 + b * 17 + {seed}) ** 2 % 101 / 300"
    )
    slowness = DRIFTS[drift].format(
        at=f"launches / {LAUNCHES_PER_EVALUATION * evaluations + 20}",
        size=rng.choice([1.1, 1.3, 2, 3]),
        start=rng.uniform(0.1, 0.7),
    )
    draws = [round(rng.gauss(1, noise), 4) for _ in range(211)]
    times = {(a, b): eval(true_time, {"a": a, "b": b}) for a in range(side) for b in range(side)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "files").mkdir()
        (folder / "drift.yaml").write_text(SPEC.format(side=side))
        (folder / "drift.script").write_text(
            f"time ({true_time}) * ({slowness})"
            + (f" * {draws}[launches * (launches // 211 + 1) % 211]" if noise else "")
            + "\nout[i] = 1\n"
            + ("if launches % 4 == 0: touch str(launches)\n" if drift == "steady" else "")
        )
        for share in (2, 1) if "resumed" in drift else (1,):
            printed = subprocess.check_output(
                [KTUNE, "drift.yaml", "--json", "--quiet", f"--evaluations={evaluations // share}"],
                cwd=folder,
                env=os.environ | {"KTUNE_SCRIPTED_FOLDER": f"{name}/files", "KTUNE_LOCK_DIR": name},
                stderr=subprocess.DEVNULL,
            )
            (folder / "files/resumed").touch()
        with closing(sqlite3.connect(folder / "ktune.db")) as database:
            (winner,) = database.execute("SELECT config ->> 'X', config ->> 'Y' FROM best")
        launches = 4 * (len(list((folder / "files").iterdir())) - 1)
    speed_up = json.loads(printed)[0]["speed_up"] * times[winner] / times[0, 0]
    return times[winner] / min(times.values()) - 1, abs(speed_up - 1), launches


def main() -> None:
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 10)
    noise = float(sys.argv[2]) if sys.argv[2:] else 0
    rows: list[tuple[object, ...]] = [("Drift", *SEARCHES, "Error of the speed-up")]
    for drift in DRIFTS:
        runs = [[tune(search, drift, seed, noise) for seed in seeds] for search in SEARCHES]
        cells = [
            f"{sum(loss == 0 for loss, *_ in each)}/{len(each)},"
            f" {statistics.mean(loss for loss, *_ in each):.1%}"
            for each in runs
        ]
        error = statistics.mean(error for each in runs for _, error, _ in each)
        rows.append((drift, *cells, f"{error:.1%}"))
        if drift == "steady":
            launches = [round(statistics.mean(run[2] for run in each)) for each in runs]
            rows.append(("its launches", *launches, ""))
    print("How often the fastest configuration won, and the mean loss:\n")
    print_table(*rows)


if __name__ == "__main__":
    main()
