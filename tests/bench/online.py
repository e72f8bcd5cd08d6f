"""An iterative stencil application, tuned online from nothing, against the offline best.

PYTHONPATH=src/python python3 tests/bench/online.py cupy
"""

import argparse
import importlib
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from harness import ROOT, print_table

import ktune

SPEC = ROOT / "specs/stencil/in_plane.yaml"
BATCH = 20  # even, so that the swaps leave each array its name
ROUNDS = 101

# The spec's own baseline is good already. This is the same space, with a plain one.
PLAIN_FIRST = {
    "VECTOR": [1, 2, 4],
    "ITEMS_Y": [1, 2, 4, 8],
    "ASYNC": [False, True],
    "STAGES": [2, 3, 4, 6],
}


@dataclass
class Application:
    backend: str
    queue: object
    to_device: Callable[[Any], Any]
    finish: Callable[[], object]


def open_application(name: str) -> Application:
    library = importlib.import_module(name)
    if name == "cupy":
        stream = library.cuda.get_current_stream()
        return Application("cuda", stream, library.asarray, stream.synchronize)
    queue = library.CommandQueue(library.create_some_context(interactive=False))
    to_device = importlib.import_module("pyopencl.array").to_device
    return Application("opencl", queue, lambda array: to_device(queue, array), queue.finish)


class Simulation:
    """Sweeps on one set of arrays, since where an array lies in memory can change a time."""

    def __init__(self, given: argparse.Namespace, folder: str):
        self.given, self.folder = given, folder
        self.application = open_application(given.library)
        field = np.random.default_rng(1).random((given.nz, given.nx, given.nx), dtype=np.float32)
        self.start = self.application.to_device(field)
        self.field, self.spare = self.start.copy(), self.start.copy()

    def tuner(self, db: str, values: dict[str, Any], **options: Any) -> ktune.Tuner:
        given = self.given
        values = values | {"order": given.order, "nx": given.nx, "nz": given.nz}
        values |= dict(setting.split("=", 1) for setting in given.set)
        options |= {"db": f"{self.folder}/{db}.db", "evaluations": given.evaluations}
        return ktune.Tuner(SPEC, set=values, backend=self.application.backend, **options)

    def open(self, tuner: ktune.Tuner) -> ktune.Online:
        sweep = tuner.online(self.application.queue)
        sweep.bind(u=self.field, next=self.spare)
        return sweep

    def run_batch(self, sweep: ktune.Online) -> float:
        """Milliseconds for a sweep. The field starts afresh, or it would decay into denormals."""
        self.field[:] = self.start
        self.application.finish()
        began = time.perf_counter()
        for _ in range(BATCH):
            sweep.launch()
        self.application.finish()
        return 1000 * (time.perf_counter() - began) / BATCH

    def converge(self, seed: int) -> tuple[ktune.Online, tuple[object, ...]]:
        """The tuned sweep, and its calls, seconds and overhead until then."""
        began, calls = time.perf_counter(), 0
        options = {"overhead": self.given.overhead, "jobs": self.given.jobs, "seed": seed}
        sweep = self.open(self.tuner(f"online{seed}", PLAIN_FIRST, **options))
        while not sweep.tuned:
            self.run_batch(sweep)
            calls += BATCH
        seconds = time.perf_counter() - began
        share = sweep.best.document["overhead_seconds"] / seconds
        return sweep, (calls, f"{seconds:.0f}", f"{share:.1%}")


def compare(simulation: Simulation) -> None:
    runs = {f"Online, seed {seed}": simulation.converge(seed) for seed in simulation.given.seeds}
    untimed = ("",) * 3
    runs["Untuned"] = simulation.open(simulation.tuner("none", PLAIN_FIRST, overhead=0)), untimed
    simulation.tuner("offline", {}, seed=1).tune()
    runs["Offline"] = simulation.open(simulation.tuner("offline", {})), untimed

    rng = random.Random(1)
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name in rng.sample(list(runs), len(runs)):
            times[name].append(simulation.run_batch(runs[name][0]))
    rows = []
    for name, (sweep, effort) in runs.items():
        pairs = zip(times[name], times["Offline"], strict=True)
        behind = statistics.median(ours / best for ours, best in pairs) - 1
        rows.append((name, *effort, f"{statistics.median(times[name]):.4g}", f"{behind:+.1%}"))
        print(f"{name}:", *(f"{key}={value}" for key, value in sweep.best.items()))
    print_table(("Run", "Calls until tuned", "Seconds", "Overhead", "Sweep, ms", "Behind"), *rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["cupy", "pyopencl"])
    parser.add_argument("--order", type=int, default=8)
    parser.add_argument("--nx", type=int, default=512)
    parser.add_argument("--nz", type=int, default=256)
    parser.add_argument("--evaluations", type=int, help="for each search; default: the spec's")
    parser.add_argument("--set", action="append", default=[], metavar="PARAMETER=VALUES")
    parser.add_argument("--overhead", default="25%")
    parser.add_argument("--jobs", type=int, help="compilers for online tuning")
    parser.add_argument("--seeds", type=int, nargs="+", default=[2, 3, 4, 5, 6])
    with tempfile.TemporaryDirectory() as folder:
        compare(Simulation(parser.parse_args(), folder))


if __name__ == "__main__":
    main()
