"""How much slower than the best a short kernel's winner is, back to back in a CUDA graph.

usage: graph.py [RUNS]

The times are those of scale_in_graph.cu, which does not use ktune.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BENCH, ktune, print_table

SIZES = 2**14, 2**18, 2**21
TIMINGS = {
    "default": "{}",
    "mode: sustained": "{mode: sustained}",
    "cache: cold, which settles no ties": "{cache: cold}",
}


def times_in_graph(folder: Path) -> dict[tuple[int, ...], float]:
    """By n, BLOCK, ITEMS and WIDTH."""
    program = folder / "scale_in_graph"
    source = BENCH / "scale_in_graph.cu"
    subprocess.check_call(["nvcc", "-std=c++17", "-arch=native", source, "-o", program])
    lines = subprocess.check_output([program, *map(str, SIZES)], text=True).splitlines()
    return {tuple(map(int, words[:4])): float(words[4]) for words in map(str.split, lines)}


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        times = times_in_graph(folder)
        best = {n: min(time for key, time in times.items() if key[0] == n) for n in SIZES}
        rows: list[tuple[object, ...]] = [("the best", *(f"{best[n]:.3f} µs" for n in SIZES), "")]
        shutil.copy(BENCH / "scale.cu", folder)
        for title, timing in TIMINGS.items():
            spec = folder / "scale.yaml"
            spec.write_text((BENCH / "scale.yaml").read_text() + f"timing: {timing}\n")
            done = [ktune(spec, cold=False) for _ in range(runs)]
            losses: dict[int, list[str]] = {n: [] for n in SIZES}
            for result in (result for run in done for result in run.result):
                n, config = result["problem"]["n"], result["leaders"][0]["config"]
                time = times[n, config["BLOCK"], config["ITEMS"], config["WIDTH"]]
                losses[n].append(f"{time / best[n] - 1:.1%}")
            seconds = min(run.seconds for run in done)
            rows.append((title, *(", ".join(losses[n]) for n in SIZES), f"{seconds:.1f} s"))
    print_table(("timing", *(f"n={n}" for n in SIZES), "tuning"), *rows)


if __name__ == "__main__":
    main()
