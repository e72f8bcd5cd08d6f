"""Whether memory and the time for each configuration stay flat over 20,000 configurations.

usage: flatness.py [BACKEND]
"""

import contextlib
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import KTUNE, print_table

COUNT = 20000
PARTS = 5

# Two programs take turns, so that each configuration loads one, and only two are compiled.
SPEC = f"""
parameters:
  VALUE: {{values: range({COUNT // 2}), define: false}}
  SIDE: [0, 1]
arguments:
  y: {{type: int, size: 1024}}
  value: {{type: int, value: VALUE}}
kernels:
  put:
    source: {{cuda: put.cu, opencl: put.cl}}
    threads: 1024
    block: 64
validators:
  - {{argument: y, expression: 1 + SIDE}}
search: {{searcher: random, evaluations: {COUNT}}}
timing: {{samples: 2}}
"""
STORE = "= (v >= 0) + SIDE;"
SOURCES = {
    "put.cu": f"__global__ void put(int *y, int v) {{ y[blockIdx.x * 64 + threadIdx.x] {STORE} }}",
    "put.cl": f"__kernel void put(__global int *y, int v) {{ y[get_global_id(0)] {STORE} }}",
}


def megabytes(pid: int | str) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6


def measured(database: Path) -> int:
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(database)) as db:
        return int(db.execute("SELECT ifnull(max(id), 0) FROM measurements").fetchone()[0])
    return 0


def main() -> None:
    rows: list[tuple[object, ...]] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in (SOURCES | {"flat.yaml": SPEC}).items():
            (folder / file).write_text(text)
        words = [KTUNE, "flat.yaml", "--quiet", "--backend", (sys.argv[1:] or ["opencl"])[0]]
        with subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL) as tuner:
            last, since = 0, 0.0
            for mark in (100, *(COUNT * (k + 1) // PARTS - 400 for k in range(PARTS))):
                while (done := measured(folder / "ktune.db")) < mark and tuner.poll() is None:
                    time.sleep(0.05)
                children = Path(f"/proc/{tuner.pid}/task/{tuner.pid}/children").read_text().split()
                memory = f"{megabytes(tuner.pid):.1f}", f"{sum(map(megabytes, children)):.0f}"
                if last:
                    each = 1000 * (time.monotonic() - since) / (done - last)
                    rows.append((done, f"{each:.2f}", *memory))
                last, since = done, time.monotonic()
    print_table(("configurations", "ms each", "ktune, MB", "workers, MB"), *rows)


if __name__ == "__main__":
    main()
