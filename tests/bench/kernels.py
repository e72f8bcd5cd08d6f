#!/usr/bin/env python3
"""Tunes the shipped kernels, and prints a Markdown table of their speed against the device's own.

The reduction and the transpose are set beside the driver's copy of as many bytes. On CUDA, the
specs' own yardsticks add cuBLAS and CUB. Every figure comes from this one invocation.
"""

import argparse
import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


@dataclass(frozen=True)
class Winner:
    device: str
    config: dict[str, object]
    metrics: dict[str, float]
    speed_ups: dict[str, float]  # over each yardstick
    time_ms: float
    evaluations: int
    failures: int
    samples: int
    throttled_samples: int

    def yardstick_rates(self, rate: float) -> dict[str, float]:
        return {name: rate / speed_up for name, speed_up in self.speed_ups.items()}


@dataclass(frozen=True)
class Row:
    label: str
    winner: Winner
    rate: float
    unit: str
    yardstick_rates: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Bench:
    options: argparse.Namespace
    folder: Path

    def tune(self, spec: Path, evaluations: int, **values: object) -> Winner:
        """Searches from nothing, in a database of its own, and gives the final round's winner."""
        size = next(iter(values.values()))
        database = self.folder / f"{spec.stem}-{size}.db"
        if database.exists():
            sys.exit(f"{database} holds an earlier run; name another folder with --keep")
        words = [self.options.ktune, spec, "--backend", self.options.backend, "--db", database]
        words += ["--evaluations", evaluations, "--seed", self.options.seed]
        for name, value in values.items():
            words += ["--set", f"{name}={value}"]
        if subprocess.run([str(word) for word in words], stdout=sys.stderr).returncode:
            sys.exit(f"ktune could not tune {spec}")
        return read_winner(database)


def read_winner(database: Path) -> Winner:
    query = """
        SELECT device, config, metrics, time_ms,
               (SELECT count(*) FROM measurements WHERE phase = 'search'),
               (SELECT count(*) FROM measurements WHERE status != 'ok'),
               (SELECT count(*) FROM samples WHERE measurement_id = best.id),
               (SELECT count(*) FROM samples WHERE measurement_id = best.id AND throttled)
        FROM best"""
    with contextlib.closing(sqlite3.connect(database)) as connection:
        device, config, metrics, *figures = connection.execute(query).fetchone()
        timed = connection.execute("SELECT yardstick, speed_up FROM yardsticks WHERE status = 'ok'")
        return Winner(device, json.loads(config), json.loads(metrics), dict(timed), *figures)


def sgemm(bench: Bench) -> Iterator[Row]:
    size = bench.options.sgemm_size
    winner = bench.tune(ROOT / "specs/sgemm.yaml", 5 * bench.options.evaluations, m=size)
    label, rate = f"SGEMM, {size}³", winner.metrics["gflops"]
    yield Row(label, winner, rate, "GFLOP/s", winner.yardstick_rates(rate))


def bandwidth(bench: Bench) -> Iterator[Row]:
    evaluations = bench.options.evaluations
    for side in bench.options.sides:
        copy = bench.tune(HERE / "copy.yaml", evaluations, n=side**2)
        winners = {
            "reduction": bench.tune(ROOT / "specs/reduce.yaml", evaluations, n=side**2),
            "transpose": bench.tune(ROOT / "specs/transpose.yaml", evaluations, rows=side),
        }
        for name, winner in winners.items():
            label = f"{name}, {4 * side**2 / 2**20:.4g} MiB"
            rate = winner.metrics["gb_per_s"]
            rivals = {"copy": copy.metrics["gb_per_s"]} | winner.yardstick_rates(rate)
            yield Row(label, winner, rate, "GB/s", rivals)


def convolution(bench: Bench) -> Iterator[Row]:
    size, side = bench.options.image_size, bench.options.filter_size
    name = "convolution_cuda" if bench.options.backend == "cuda" else "convolution"
    winner = bench.tune(
        ROOT / f"specs/{name}.yaml", bench.options.evaluations, height=size, side=side
    )
    yield Row(f"convolution, {size}² by {side}²", winner, winner.metrics["gflops"], "GFLOP/s")


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "bandwidth": bandwidth,
    "convolution": convolution,
    "sgemm": sgemm,
}


def print_tables(rows: list[Row], backend: str) -> None:
    print(f"{rows[0].winner.device}, through {backend}\n")
    print("| Kernel | Time | Rate | Yardstick | Share |\n|---|--:|--:|--:|--:|")
    for row in rows:
        rivals = row.yardstick_rates
        rival = "; ".join(f"{name}, {rate:,.1f}" for name, rate in rivals.items())
        share = "; ".join(f"{row.rate / rate:.1%}" for rate in rivals.values())
        rate = f"{row.rate:,.1f} {row.unit}"
        print(f"| {row.label} | {row.winner.time_ms:.4g} ms | {rate} | {rival} | {share} |")
    print("\n| Kernel | Tried | Failed | Throttled samples | Winner |\n|---|--:|--:|--:|---|")
    for row in rows:
        winner = row.winner
        config = " ".join(f"{name}={json.dumps(value)}" for name, value in winner.config.items())
        counts = f"{winner.evaluations} | {winner.failures}"
        throttled = f"{winner.throttled_samples} of {winner.samples}"
        print(f"| {row.label} | {counts} | {throttled} | `{config}` |")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--ktune", default=os.environ.get("KTUNE", ROOT / "build/src/cli/ktune"), help="program")
    add("--backend", choices=["cuda", "opencl", "vulkan"], default="cuda", help="back end")
    add("--only", nargs="+", choices=PARTS, default=list(PARTS), help="parts to run")
    add("--evaluations", type=int, default=100, help="of a search; SGEMM gets five times as many")
    add("--seed", type=int, default=1, help="of the searches")
    add("--sgemm-size", type=int, default=4096, help="m, n and k")
    add("--sides", type=int, nargs="+", default=[8192, 16384], help="of the bandwidth matrices")
    add("--image-size", type=int, default=4096, help="the side of the image to convolve")
    add("--filter-size", type=int, default=15, help="the side of its filter")
    add("--keep", type=Path, metavar="FOLDER", help="where to leave the databases")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, options.keep or Path(scratch))
        bench.folder.mkdir(parents=True, exist_ok=True)
        rows = [row for name in options.only for row in PARTS[name](bench)]
    print_tables(rows, options.backend)


if __name__ == "__main__":
    main()
