"""How the time and memory of a resume and of an export grow with the number of problems."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness import KTUNE, print_table

SPEC = """
problem: {n: "range(256, 256 + COUNT)"}
parameters: {BLOCK: {values: [16, 32], define: false}}
arguments:
  y: {type: float, size: n}
  n: {type: int}
kernels:
  fill:
    language: opencl
    threads: n
    block: BLOCK
    code: |
      __kernel void fill(__global float *y, int n)
      { if (get_global_id(0) < n) y[get_global_id(0)] = 1; }
validators: [{argument: y, expression: 1}]
timing: {samples: 3}
"""

COMMANDS = {
    "tune": ["many.yaml"],
    "resume": ["many.yaml"],
    "export": ["export", "many.yaml", "--format", "header"],
    "pick": ["pick", "many.yaml", "--set", "n=100"],
}


def measure(words: list[str], folder: str) -> str:
    """The memory is that of the largest process."""
    start = time.monotonic()
    process = subprocess.Popen([KTUNE, *words, "--quiet"], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return f"{time.monotonic() - start:.2f} s, {usage.ru_maxrss // 1024} MiB"


def main() -> None:
    rows: list[tuple[object, ...]] = [("problems", *COMMANDS)]
    for count in (400, 4000):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "many.yaml").write_text(SPEC.replace("COUNT", str(count)))
            rows.append((count, *(measure(words, folder) for words in COMMANDS.values())))
    print_table(*rows)


if __name__ == "__main__":
    main()
