#!/usr/bin/env python3
"""What this ktune adds to the time that another build takes over 500 SGEMM evaluations.

    added_time.py OTHER_KTUNE [SEEDS]

The two take turns, with cold caches. With `random` they evaluate the same configurations.
"""

import statistics
import sys

from harness import KTUNE, ROOT, print_table, timed


def seconds(program: str, searcher: str, seed: int) -> float:
    words = [program, str(ROOT / "specs/sgemm.yaml"), "--backend", "cuda", "--json", "--quiet"]
    return timed([*words, "--searcher", searcher, "--seed", str(seed)]).seconds


def main() -> None:
    other, seeds = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 5
    seconds(other, "random", 0)  # so that the first run that counts finds the libraries in memory
    rows = []
    for searcher in "random", "auto":
        pairs = [
            (seconds(other, searcher, seed), seconds(KTUNE, searcher, seed))
            for seed in range(1, seeds + 1)
        ]
        theirs, ours = (statistics.mean(column) for column in zip(*pairs, strict=True))
        each = " ".join(f"{b / a - 1:+.0%}" for a, b in pairs)
        rows.append((searcher, f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs - 1:.1%}", each))
    print_table(("Searcher", "Other, s", "This, s", "Added", "By seed"), *rows)


if __name__ == "__main__":
    main()
