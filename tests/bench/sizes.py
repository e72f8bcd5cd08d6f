"""How the time and the memory of each command grow with the sizes of a dispatch.

It needs no GPU: the kernel is a script, and the recording is made up. Times are those of the
processor, workers included, and the memory is the peak of the largest process.
"""

import argparse
import itertools
import math
import os
import random
import subprocess
import tempfile
from pathlib import Path

from harness import KTUNE, print_table

TILES = (8, 16, 32, 64, 128, 256)
SPEC = f"""
name: tiles
dispatch:
parameters:
  X: {{values: {list(TILES)}, define: false}}
  Y: {{values: {list(TILES)}, define: false}}
arguments:
  y: {{type: int, size: 4, access: write}}
  m: {{type: int}}
  n: {{type: int}}
  X: {{type: int}}
  Y: {{type: int}}
kernels:
  tiles: {{source: tiles.script, grid: 1, block: 4}}
validators: {{argument: y, expression: i}}
timing: {{samples: 2}}
"""
SCRIPT = "time ceil(ceil(m / X) * ceil(n / Y) / 64) * (X * Y + 40 * (X + Y)) / 1e5\ny[i] = i\n"
SEARCH = "--evaluations 12"
COMMANDS = {
    "replay": f"replay sizes.csv --problem m,n {SEARCH} --db replay.db",
    "replay again": f"replay sizes.csv --problem m,n {SEARCH} --db replay.db",
    "import": "import sizes.csv --problem m,n --db import.db",
    "tune": f"tiles.yaml {SEARCH}",
    "tune again": f"tiles.yaml {SEARCH}",
    "best": "best tiles.yaml",
    "pick": "pick tiles.yaml --set m=100 --set n=3001",
    "export": "export tiles.yaml --format header",
    "report": "report tiles.yaml -o report.html",
}


def write_inputs(folder: Path, count: int) -> None:
    rng, sizes = random.Random(1), set[tuple[int, int]]()
    while len(sizes) < count:
        sizes.add((int(2 ** rng.uniform(4, 13)), int(2 ** rng.uniform(4, 13))))
    maps = "".join(f"  - {{m: {m}, n: {n}}}\n" for m, n in sizes)
    (folder / "tiles.yaml").write_text(f"{SPEC}problem:\n{maps}")
    (folder / "tiles.script").write_text(SCRIPT)
    rows = ["m,n,X,Y,status,time_ms\n"]
    for (m, n), x, y in itertools.product(sizes, TILES, TILES):
        waves = math.ceil(math.ceil(m / x) * math.ceil(n / y) / 64)
        rows.append(f"{m},{n},{x},{y},ok,{waves * (x * y + 40 * (x + y)) / 1e5}\n")
    (folder / "sizes.csv").write_text("".join(rows))


def measure(command: str, folder: Path) -> tuple[float, float]:
    """Seconds and MiB."""
    words = [KTUNE, *command.split(), "--quiet"]
    environment = os.environ | {"KTUNE_SCRIPTED_FOLDER": str(folder)}
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(
            words, cwd=folder, env=environment, stdout=log, stderr=log
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise SystemExit(f"ktune {command} failed: {log.read()[-1000:]}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[100, 1000])
    few, many = parser.parse_args().sizes
    found = []
    for count in few, many:
        with tempfile.TemporaryDirectory() as name:
            write_inputs(Path(name), count)
            found.append([measure(command, Path(name)) for command in COMMANDS.values()])
    rows = [
        (name, f"{a[0]:.2f}", f"{b[0]:.2f}", f"{b[0] / a[0]:.1f}", f"{a[1]:.0f}", f"{b[1]:.0f}")
        for name, a, b in zip(COMMANDS, *found, strict=True)
    ]
    heading = f"seconds at {few}", f"at {many}", "ratio", f"MiB at {few}", f"at {many}"
    print_table(("command", *heading), *rows)


if __name__ == "__main__":
    main()
