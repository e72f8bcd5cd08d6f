"""How well ten fresh processes agree on a GPU: on a short kernel's time, and on a winner's.

usage: steadiness.py [BACKEND]
"""

import json
import statistics
import sys

from harness import ROOT, ktune, print_table

RUNS = 10
SAXPY = ROOT / "specs/saxpy.yaml"
SHORT = ("--set", "n=2**19", "--set", "BLOCK=256", "--set", "ITEMS=2")


def spread(times_ms: list[float]) -> tuple[str, str, str]:
    median = statistics.median(times_ms)
    print(*(f"{1000 * time:.3f}" for time in times_ms), file=sys.stderr)
    farthest = max(abs(time - median) for time in times_ms)
    return (
        f"{1000 * median:.2f}",
        f"{farthest / median:.2%}",
        f"{max(times_ms) / min(times_ms) - 1:.2%}",
    )


def main() -> None:
    backend = ("--backend", sys.argv[1] if len(sys.argv) > 1 else "cuda")
    short = [ktune("run", SAXPY, *SHORT, *backend, cold=False).result[0] for _ in range(RUNS)]
    rows: list[tuple[object, ...]] = [
        ("a short kernel", *spread([run["time_ms"] for run in short]), "")
    ]
    for name, words in (
        ("saxpy's winner, n=2^26", (SAXPY, "--set", "n=2**26")),
        (
            "SGEMM's winner of 200",
            (ROOT / "specs/sgemm.yaml", "--searcher", "random", "--evaluations", 200),
        ),
    ):
        winners = [ktune(*words, *backend, cold=False).result[0]["leaders"][0] for _ in range(RUNS)]
        distinct = len({json.dumps(winner["config"]) for winner in winners})
        rows.append((name, *spread([winner["time_ms"] for winner in winners]), distinct))
    print_table(("", "median, µs", "farthest from it", "slowest over fastest", "winners"), *rows)


if __name__ == "__main__":
    main()
