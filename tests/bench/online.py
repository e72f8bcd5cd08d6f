"""An iterative stencil application, tuned online from nothing, against the offline best.

PYTHONPATH=src/python python3 tests/bench/online.py cupy
"""

import argparse
import importlib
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
BATCH, ROUNDS = 20, 41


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


def run_batch(application: Application, sweep: ktune.Online, start: Any) -> float:
    """Milliseconds for a sweep. The field starts afresh, or it would decay into slow denormals."""
    sweep.bind(u=start.copy())
    application.finish()
    began = time.perf_counter()
    for _ in range(BATCH):
        sweep.launch()
    application.finish()
    return 1000 * (time.perf_counter() - began) / BATCH


def compare(given: argparse.Namespace, folder: str) -> None:
    application = open_application(given.library)
    problem = {"order": given.order, "nx": given.nx, "nz": given.nz}
    problem |= dict(setting.split("=", 1) for setting in given.set)
    shape = (given.nz, given.nx, given.nx)
    start = application.to_device(np.random.default_rng(1).random(shape, dtype=np.float32))

    def tuner(db: str, **options: Any) -> ktune.Tuner:
        options |= {"db": f"{folder}/{db}.db", "evaluations": given.evaluations}
        return ktune.Tuner(SPEC, set=problem, backend=application.backend, **options)

    began = time.perf_counter()
    online = tuner("online", overhead=given.overhead, seed=2).online(application.queue)
    online.bind(next=start.copy())
    calls = 0
    while not online.tuned:
        run_batch(application, online, start)
        calls += BATCH
    seconds = time.perf_counter() - began
    share = online.best.document["overhead_seconds"] / seconds

    tuner("offline", seed=1).tune()
    offline = tuner("offline").online(application.queue)
    offline.bind(next=start.copy())
    times = [
        [run_batch(application, one, start) for one in (online, offline)] for _ in range(ROUNDS)
    ]
    ratio = statistics.median(ours / best for ours, best in times)
    print_table(
        ("Calls until tuned", "Seconds", "Overhead", "Online, ms", "Offline, ms", "Behind"),
        (
            calls,
            f"{seconds:.0f}",
            f"{share:.1%}",
            *(f"{statistics.median(column):.4g}" for column in zip(*times, strict=True)),
            f"{ratio - 1:+.1%}",
        ),
    )
    print(f"online:  {dict(online.best)}\noffline: {dict(offline.best)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["cupy", "pyopencl"])
    parser.add_argument("--order", type=int, default=8)
    parser.add_argument("--nx", type=int, default=512)
    parser.add_argument("--nz", type=int, default=256)
    parser.add_argument("--evaluations", type=int, help="for each search; default: the spec's")
    parser.add_argument("--set", action="append", default=[], metavar="PARAMETER=VALUES")
    parser.add_argument("--overhead", default="25%")
    with tempfile.TemporaryDirectory() as folder:
        compare(parser.parse_args(), folder)


if __name__ == "__main__":
    main()
