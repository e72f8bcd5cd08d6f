"""Kernel Tuner on the kernels and spaces of rate.py, validating as ktune does. Prints JSON.

usage: peer.py sgemm|vector_add EVALUATIONS
       peer.py race SEED SECONDS BEST_CONFIG_AS_JSON
"""

import contextlib
import fcntl
import importlib
import json
import os
import re
import sys
import time
from typing import Any

from harness import BENCH, ROOT

# The peer imports PyTorch if it is there, which takes seconds and is not its fault.
sys.modules["torch"] = None  # type: ignore[assignment]

# Imported by name, so that type checking needs none of them.
kernel_tuner, numpy, yaml = map(importlib.import_module, ("kernel_tuner", "numpy", "yaml"))

WITHIN = 1.05
DEVICE = {"device.max_block": "1024", "device.shared_memory": "49152"}


def random_floats(*shape: int) -> Any:
    return numpy.random.default_rng(sum(shape)).random(shape, dtype=numpy.float32) * 2 - 1


def vector_add() -> dict[str, Any]:
    n = 2**26
    a, b = random_floats(n), random_floats(n + 1)[:n]
    return {
        "kernel_name": "vector_add",
        "kernel_source": (BENCH / "vector_add.cu").read_text(),
        "problem_size": n,
        "arguments": [numpy.zeros_like(a), a, b, numpy.int32(n)],
        "answer": [a + b, None, None, None],
        "tune_params": {
            "BLOCK": list(range(32, 1025, 32)),
            "ITEMS": list(range(1, 9)),
            "WIDTH": [4, 2, 1],
        },
        "block_size_names": ["BLOCK"],
        "grid_div_x": ["BLOCK", "ITEMS", "WIDTH"],
    }


def sgemm() -> dict[str, Any]:
    """The space is read from the shipped spec, with its derived values written out."""
    spec = yaml.safe_load((ROOT / "specs/sgemm.yaml").read_text())
    size = spec["problem"]["m"]
    names = spec["derived"] | DEVICE | dict.fromkeys("mnk", size)

    def expand(text: object) -> str:
        return re.sub(
            r"[a-z][\w.]*",
            lambda word: f"({expand(names[word[0]])})" if word[0] in names else word[0],
            str(text),
        )

    parameters = {
        name: [int(value) for value in (given["values"] if isinstance(given, dict) else given)]
        for name, given in spec["parameters"].items()
    }
    a, b = random_floats(size, size), random_floats(size + 1, size)[:size]
    written = [*spec["constraints"], "STAGES > ASYNC", "block_size_x == threads"]
    constraints = [each for each in map(expand, written) if re.search("[A-Z]", each)]
    defines = spec["kernels"]["sgemm"]["defines"].items()
    macros = "".join(f"#define {name} {int(names.get(value, value))}\n" for name, value in defines)
    return {
        "kernel_name": "sgemm",
        "kernel_source": macros + (ROOT / "kernels/sgemm.h").read_text(),
        "compiler_options": [f"-I{ROOT / 'kernels'}", f"-I{ROOT / 'share'}"],
        "problem_size": (size, size),
        "arguments": [numpy.zeros_like(a), a, b, *[numpy.int32(size)] * 3],
        "answer": [a @ b, *[None] * 5],
        "atol": 2e-3,
        "tune_params": parameters | {"block_size_x": [64, 128, 256, 512]},
        # Without an `or`, the peer takes short cuts that misread some of these.
        "restrictions": [f"({constraint}) or 0 > 1" for constraint in constraints],
        "grid_div_x": ["TILE_N"],
        "grid_div_y": ["TILE_M"],
    }


def tune(**options: Any) -> list[dict[str, Any]]:
    with contextlib.redirect_stdout(sys.stderr):
        results: list[dict[str, Any]] = kernel_tuner.tune_kernel(
            lang="NVCUDA", quiet=True, **options
        )[0]
    return [result for result in results if isinstance(result["time"], float)]


def race(seed: int, seconds: float, best: dict[str, int]) -> None:
    """Ends the process at the first time within 5% of `best`, as the peer itself times that."""
    problem = sgemm()
    observers = importlib.import_module("kernel_tuner.observers")
    turn = (BENCH / "peer.py").open()

    class TakeTurns(observers.BenchmarkObserver):  # type: ignore[misc,name-defined]
        """Several races run at once, on a core each, and must not time at once."""

        def before_start(self) -> None:
            fcntl.flock(turn, fcntl.LOCK_EX)

        def get_results(self) -> dict[str, float]:
            fcntl.flock(turn, fcntl.LOCK_UN)
            return {}

    before = time.monotonic()
    alone = problem["tune_params"] | {name: [int(value)] for name, value in best.items()}
    goal = WITHIN * tune(**problem | {"tune_params": alone}, observers=[TakeTurns()])[0]["time"]
    setting_the_goal = time.monotonic() - before
    times: list[float] = []

    def finish(reached: bool) -> None:
        outcome = {"reached": reached, "uncounted": setting_the_goal, "evaluations": len(times)}
        os.write(1, json.dumps(outcome).encode())
        os._exit(0)

    def watch(result: dict[str, Any]) -> float:
        times.append(result["time"])
        if times[-1] <= goal or time.monotonic() - before > seconds:
            finish(bool(times[-1] <= goal))
        return times[-1]

    importlib.import_module("random").seed(seed)
    numpy.random.seed(seed)
    tune(
        **problem,
        strategy="genetic_algorithm",
        strategy_options={"max_fevals": 100000},
        observers=[TakeTurns()],
        metrics={"watched": watch},
    )
    finish(False)


def main() -> None:
    if sys.argv[1] == "race":
        race(int(sys.argv[2]), float(sys.argv[3]), json.loads(sys.argv[4]))
    problem = {"sgemm": sgemm, "vector_add": vector_add}[sys.argv[1]]()
    count = int(sys.argv[2])
    passed = tune(**problem, strategy="random_sample", strategy_options={"max_fevals": count})
    print(json.dumps({"evaluations": count, "passed": len(passed)}))


if __name__ == "__main__":
    main()
