"""Tunes the stencils in specs/stencil beside a copy of the same grid, and prints Markdown tables.

python3 tests/bench/stencil.py --ktune build/src/cli/ktune --db stencil.db
"""

import argparse
import contextlib
import json
import math
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SPECS = Path(__file__).resolve().parents[2] / "specs/stencil"
APPLICATIONS = ["laplacian", "poisson", "gradient", "divergence"]
TARGETS = {2: 0.85, 4: 0.85, 8: 0.75, 12: 0.70}  # of copy speed, for float through CUDA
LATEST = "revision_id = (SELECT revision_id FROM measurements ORDER BY id DESC LIMIT 1)"

# A part of the space that is small enough to measure whole. The other parameters keep all values.
MODEL_SPACE = {
    "ITEMS_X": "1",
    "VECTOR": "4,2",
    "ZIGZAG": "false",
    "UNROLL": "2",
    "HALO": "SEPARATE",
    "STAGES": "2,3",
    "STREAMING": "false",
}


@dataclass
class Row:
    device: str
    config: dict[str, object]
    time_ms: float
    metrics: dict[str, float]

    def time(self) -> str:
        return f"{1000 * self.time_ms:.1f}"

    def speed_beside(self, other: "Row") -> str:
        return f"{self.metrics['gb_per_s'] / other.metrics['gb_per_s']:.1%}"

    def settings(self) -> str:
        words = (f"{name}={json.dumps(value)}" for name, value in self.config.items())
        return " ".join(words).replace('"', "")


class Bench:
    def __init__(self, options: argparse.Namespace, db: Path) -> None:
        self.options = options
        self.db = db

    def tune(self, spec: str, values: Mapping[str, object], *words: str) -> Row:
        """Gives the winner. ktune's own report goes to stderr."""
        options = self.options
        command = [options.ktune, str(SPECS / f"{spec}.yaml"), "--db", str(self.db), "--seed", "1"]
        command += ["--backend", options.backend, *words]
        sizes = dict(zip(["nx", "ny", "nz"], options.size, strict=True))
        for name, value in {"real": options.real, **sizes, **values}.items():
            command += ["--set", f"{name}={value}"]
        subprocess.run(command, stdout=sys.stderr, check=True)
        return self.rows("best", LATEST)[0]

    def search(self, spec: str, **values: object) -> Row:
        budget = ["--time", self.options.time, "--evaluations", "100%"]
        return self.tune(spec, values, *budget)

    def rows(self, view: str, condition: str) -> list[Row]:
        query = f"SELECT device, config, time_ms, metrics FROM {view} WHERE {condition}"
        with contextlib.closing(sqlite3.connect(self.db)) as connection:
            found = connection.execute(query).fetchall()
        return [Row(name, json.loads(c), time, json.loads(m)) for name, c, time, m in found]


def model_database(db: Path) -> Path:
    return db.with_stem(f"{db.stem}-model")


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in [heads, ["---"] * len(heads), *rows]:
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def compare_methods(bench: Bench, copy: Row) -> None:
    times, winners = [], []
    has_targets = (bench.options.real, bench.options.backend) == ("float", "cuda")
    for order in bench.options.orders:
        ours, rival = (bench.search(spec, order=order) for spec in ["in_plane", "forward_plane"])
        target = f"{TARGETS[order]:.0%}" if has_targets and order in TARGETS else ""
        gain = f"{rival.time_ms / ours.time_ms:.2f}x"
        times.append([order, ours.time(), ours.speed_beside(copy), target, rival.time(), gain])
        winners += [[order, "in-plane", ours.settings()], [order, "forward", rival.settings()]]
    print_table(["Order", "In-plane, µs", "Of copy", "Target", "Forward-plane, µs", "Gain"], times)
    print_table(["Order", "Method", "Winner"], winners)


def run_applications(bench: Bench, copy: Row) -> None:
    winners = {spec: bench.search(spec) for spec in APPLICATIONS}
    print_table(
        ["Application", "µs", "Of copy bandwidth", "Winner"],
        [[spec, w.time(), w.speed_beside(copy), w.settings()] for spec, w in winners.items()],
    )


def judge_model(bench: Bench, copy: Row) -> None:
    """Measures a space whole, in a database of its own, and ranks it by the spec's model."""
    own = Bench(bench.options, model_database(bench.db))
    order = bench.options.model_order
    whole = ["--searcher", "exhaustive", "--evaluations", "100%"]
    in_background = json.dumps(bench.options.backend == "cuda")
    own.tune("in_plane", {"order": order, "ASYNC": in_background, **MODEL_SPACE}, *whole)
    rows = own.rows("measurements", f"{LATEST} AND phase = 'search' AND status = 'ok'")
    rows.sort(key=lambda row: row.metrics["modelled"])
    top = rows[: math.ceil(len(rows) / 20)]
    best, found = (min(part, key=lambda row: row.time_ms) for part in [rows, top])
    print_table(
        [f"Order {order}", "Configurations", "Best, µs", "Of copy", "Of exhaustive", "Median, µs"],
        [
            [label, len(part), winner.time(), winner.speed_beside(copy), winner.speed_beside(best)]
            + [f"{1000 * statistics.median(row.time_ms for row in part):.1f}"]
            for label, part, winner in [("all", rows, best), ("the model's top 5%", top, found)]
        ],
    )


PARTS: dict[str, Callable[[Bench, Row], None]] = {
    "methods": compare_methods,
    "model": judge_model,
    "applications": run_applications,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ktune", default="ktune", help="the program")
    parser.add_argument("--db", type=Path, help="keep the measurements in this new database")
    parser.add_argument("--backend", default="cuda", choices=["cuda", "opencl"])
    parser.add_argument("--real", default="float", choices=["float", "double"])
    parser.add_argument("--size", type=int, nargs=3, default=[512, 512, 256], help="nx, ny and nz")
    parser.add_argument("--orders", type=int, nargs="+", default=range(2, 13, 2))
    parser.add_argument("--model-order", type=int, default=8, help="the order to measure whole")
    parser.add_argument("--time", default="30s", help="for each search")
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=list(PARTS))
    options = parser.parse_args()
    if options.db and any(db.exists() for db in [options.db, model_database(options.db)]):
        parser.error("--db must be new, so that all figures come from one run")
    return options


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, options.db or Path(scratch, "stencil.db"))
        copy = bench.tune("copy", {}, "--searcher", "exhaustive")
        grid = f"{'x'.join(map(str, options.size))} {options.real}"
        print(f"{copy.device} through {options.backend}, {grid}, {options.time} for each search.")
        print(f"Copy: {copy.time()} µs, {copy.metrics['gb_per_s']:.0f} GB/s ({copy.settings()}).\n")
        for part in options.parts:
            PARTS[part](bench, copy)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"stencil.py: {error}")
