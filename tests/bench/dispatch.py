#!/usr/bin/env python3
"""Judges the dispatch that `ktune specs/sgemm_dispatch.yaml` has left in a database.

cublas: its variants against the spec's yardstick, cuBLAS in fp32, as that run has timed them.
searches: its picks at fresh sizes, against the winners of an ordinary search at each. Those
searches share a database of their own, so each starts from what the earlier ones found.

KTUNE names the program.
"""

import argparse
import contextlib
import hashlib
import json
import math
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import KTUNE, ROOT, ktune, print_table

SPEC = ROOT / "specs/sgemm_dispatch.yaml"
SAMPLES = 41  # of a pick and of a winner, in turn

Size = tuple[int, ...]
Config = dict[str, Any]


def call(*words: object) -> None:
    """What the program prints is progress, so it goes to stderr."""
    if subprocess.run([str(word) for word in words], stdout=sys.stderr).returncode:
        sys.exit(f"{words[0]} failed")


def query(database: Path, text: str) -> list[Any]:
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(text).fetchall()


def size_of(problem: str) -> Size:
    return tuple(json.loads(problem)[name] for name in "mnk")


def describe(config: Config) -> str:
    return "`" + " ".join(json.dumps(value) for value in config.values()) + "`"


class Dispatch:
    def __init__(self, database: Path) -> None:
        self.database = database.resolve()
        text = f"SELECT backend, device FROM dispatch WHERE name = '{SPEC.stem}' ORDER BY run_id"
        rows = query(database, text) if database.exists() else []
        if not rows:
            sys.exit(f"{database} has no dispatch of {SPEC.name}")
        self.backend, self.device = rows[-1]
        self.words = ["--db", self.database, "--backend", self.backend, "--device", self.device]

    def pick(self, size: Size) -> Config:
        sets = [f"--set={name}={value}" for name, value in zip("mnk", size, strict=True)]
        config: Config = ktune("pick", SPEC, *self.words, *sets).result["config"]
        return config

    def sizes(self) -> set[Size]:
        rows = query(self.database, "SELECT DISTINCT problem FROM measurements")
        return {size_of(problem) for (problem,) in rows if set(json.loads(problem)) == set("mnk")}


def against_cublas(dispatch: Dispatch) -> None:
    (best,) = ktune("best", SPEC, *dispatch.words).result
    timed = [each for each in best.get("yardsticks", []) if each["status"] == "ok"]
    if not timed:
        sys.exit("the dispatch has no ratio to cuBLAS; tune it through CUDA")
    sizes, cublas = best["dispatch"]["sizes"], timed[0]
    rows = [
        (
            *size["problem"].values(),
            size["variant"],
            f"{1000 * size['time_ms']:.1f}",
            f"{share:.1%}",
        )
        for size, share in zip(sizes, cublas["speed_ups"], strict=True)
        if share
    ]
    print_table((*sizes[0]["problem"], "variant", "µs", "share of cuBLAS"), *sorted(rows))
    print(
        f"Geometric mean {cublas['speed_up']:.1%} of cuBLAS over {len(rows)} of {len(sizes)} "
        f"sizes, worst {cublas['worst']['speed_up']:.1%}.\n",
        flush=True,
    )


def draw_sizes(options: argparse.Namespace) -> list[Size]:
    """From the spec's ranges, evenly on a logarithmic scale."""
    ranges = re.findall(r"[mnk]: \{from: (\d+), to: (\d+), step: (\d+)\}", SPEC.read_text())
    generator = random.Random(options.seed)

    def draw(first: int, last: int, step: int) -> int:
        last = max(first, min(last, options.largest))
        value = math.exp(generator.uniform(math.log(first), math.log(last)))
        return first + round((value - first) / step) * step

    sizes = [tuple(draw(*map(int, each)) for each in ranges) for _ in range(options.sizes)]
    return list(dict.fromkeys(sizes))


def ordinary_spec(sizes: list[Size], constraint: str = "true") -> str:
    """The spec with a list of sizes, one more constraint, and no dispatch, budget or cuBLAS."""
    text = re.sub(r"(?m)^(problem|dispatch|search):.*\n( .*\n)*", "", SPEC.read_text())
    text = re.sub(r"(?m)^(yardsticks|  cublas):.*\n", "", text)
    text = text.replace("\nconstraints:\n", f"\nconstraints:\n  - {constraint}\n")
    problems = [dict(zip("mnk", size, strict=True)) for size in sizes]
    return text.replace("../kernels", str(ROOT / "kernels")) + f"problem: {json.dumps(problems)}\n"


def tune(dispatch: Dispatch, spec: Path, text: str, *words: object) -> Path:
    database = spec.with_suffix(".db")
    spec.write_text(text)
    call(KTUNE, spec, "--db", database, "--backend", dispatch.backend, *words)
    return database


def find_winners(
    dispatch: Dispatch, sizes: list[Size], evaluations: int, folder: Path
) -> dict[Size, Config]:
    """Searches unless the folder holds the winners of the same searches. It resumes them."""
    text = ordinary_spec(sizes)
    inputs = text.replace(str(ROOT), ""), (ROOT / "kernels/sgemm.h").read_text(), evaluations
    key = hashlib.sha256(repr((inputs, dispatch.backend, dispatch.device)).encode()).hexdigest()
    kept = folder / f"winners-{key[:12]}.json"
    if not kept.exists():
        database = tune(dispatch, kept.with_suffix(".yaml"), text, "--evaluations", evaluations)
        kept.write_text(json.dumps(query(database, "SELECT problem, config FROM best")))
    return {size_of(size): json.loads(config) for size, config in json.loads(kept.read_text())}


def time_pairs(
    dispatch: Dispatch, pairs: dict[Size, list[Config]], scratch: Path
) -> dict[Size, list[float]]:
    """Searches a space that has only its pair at each size. The final round times them in turn."""
    names = list(next(iter(pairs.values()))[0])
    allowed = [[*size, *(each[name] for name in names)] for size in pairs for each in pairs[size]]
    text = ordinary_spec(list(pairs), f"(m, n, k, {', '.join(names)}) in {json.dumps(allowed)}")
    database = tune(dispatch, scratch / "pairs.yaml", text + f"timing: {{samples: {SAMPLES}}}\n")
    times = {size: [math.nan] * 2 for size in pairs}
    rows = query(database, "SELECT problem, config, time_ms FROM measurements ORDER BY id")
    for problem, config, time_ms in rows:
        size = size_of(problem)
        if time_ms is None:
            sys.exit(f"{config} failed at {problem}")
        for side, each in enumerate(pairs[size]):
            if each == json.loads(config):
                times[size][side] = time_ms
    return times


def against_searches(dispatch: Dispatch, scratch: Path, options: argparse.Namespace) -> None:
    folder = options.keep or scratch
    folder.mkdir(parents=True, exist_ok=True)
    drawn, measured = draw_sizes(options), dispatch.sizes()
    winners = find_winners(dispatch, drawn, options.evaluations, folder)
    pairs = {size: [dispatch.pick(size), winners[size]] for size in drawn if size not in measured}
    times = time_pairs(dispatch, pairs, scratch)
    losses = {size: ours / theirs - 1 for size, (ours, theirs) in times.items()}
    rows = [
        (*size, *map(describe, pairs[size]), *(f"{1000 * t:.1f}" for t in times[size]), f"{x:.1%}")
        for size, x in losses.items()
    ]
    print_table((*"mnk", "pick", "winner", "pick, µs", "winner, µs", "loss"), *rows)
    ordered = sorted(losses.values())
    p95 = ordered[math.ceil(0.95 * len(ordered)) - 1]
    print(
        f"At {len(ordered)} sizes that the dispatch never measured, its mean loss is "
        f"{statistics.mean(ordered):.1%}, 95th percentile {p95:.1%}, worst {ordered[-1]:.1%}. "
        f"It gains at {sum(loss < 0 for loss in ordered)}, which counts as a loss below 0."
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, parts = parser.add_argument, ["cublas", "searches"]
    add("database", type=Path, help="where the dispatch is")
    add("--only", nargs="+", choices=parts, default=parts, help="parts to run")
    add("--sizes", type=int, default=40, help="how many fresh sizes (%(default)s)")
    add("--largest", type=int, default=sys.maxsize, help="a limit on their m, n and k, for a CPU")
    add("--seed", type=int, default=1, help="of the fresh sizes (%(default)s)")
    add("--evaluations", type=int, default=150, help="of each search (%(default)s)")
    add("--keep", type=Path, metavar="FOLDER", help="keeps the winners, to judge another dispatch")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    dispatch = Dispatch(options.database)
    print(f"{dispatch.device}, through {dispatch.backend}\n", flush=True)
    if "cublas" in options.only:
        against_cublas(dispatch)
    if "searches" in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            against_searches(dispatch, Path(scratch), options)


if __name__ == "__main__":
    main()
