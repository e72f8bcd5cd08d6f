"""ktune beside Kernel Tuner on a CUDA GPU, from process start to exit, with cold compile caches.

usage: rate.py BENCH_COMPILERS [rates] [race]

BENCH_COMPILERS is the program built from compilers.c. The peer needs kernel-tuner, cuda-python,
NumPy and PyYAML.
"""

import json
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BENCH, ROOT, Run, ktune, print_table, timed

SGEMM = ROOT / "specs/sgemm.yaml"
CONFIGURATIONS = 500
SEEDS = range(1, 6)
RACE_SECONDS = 72


def peer(*words: object) -> Run:
    return timed([sys.executable, str(BENCH / "peer.py"), *map(str, words)])


def compare_rates(compilers: str) -> None:
    rows: list[tuple[object, ...]] = []
    for name, spec, peer_count in (
        ("sgemm", SGEMM, 100),
        ("vector_add", BENCH / "vector_add.yaml", 15),
    ):
        ours = ktune(
            spec, "--backend", "cuda", "--searcher", "random", "--evaluations", CONFIGURATIONS
        )
        print(name, json.dumps(ours.result[0]["run"]), file=sys.stderr)
        rate = CONFIGURATIONS / ours.seconds
        alone = CONFIGURATIONS / timed([compilers, str(spec), str(CONFIGURATIONS)]).result
        theirs = peer(name, peer_count)
        peer_rate = peer_count / theirs.seconds
        print(name, "peer", theirs, file=sys.stderr)
        figures = f"{rate:.1f}", f"{peer_rate:.2f}", f"{rate / peer_rate:.1f}", f"{alone:.1f}"
        rows.append((name, *figures, f"{rate / alone:.0%}"))
    print_table(("a second", "ktune", "Kernel Tuner", "ratio", "compilers alone", "share"), *rows)


def race() -> None:
    """The best known is what a long search finds. ktune's times run to its exit."""
    best = ktune(SGEMM, "--backend", "cuda", "--evaluations", 1000).result[0]["leaders"][0]
    print("best known", json.dumps(best), file=sys.stderr)
    text = SGEMM.read_text().replace("../kernels", str(ROOT / "kernels"))
    racing = Path("/tmp/ktune-race.yaml")
    racing.write_text(text.replace("evaluations: 500", f"target: {1.05 * best['time_ms']}"))
    ours = [ktune(racing, "--backend", "cuda", "--seed", seed, "--time", "20s") for seed in SEEDS]
    racing.unlink()
    with ThreadPoolExecutor(len(SEEDS)) as pool:
        goal = json.dumps(best["config"])
        theirs = list(pool.map(lambda seed: peer("race", seed, RACE_SECONDS, goal), SEEDS))
    our_times = [run.seconds for run in ours]
    their_times = [run.seconds - run.result["uncounted"] for run in theirs]
    rows = [
        (
            seed,
            f"{'' if 'target' in run['stopped_because'] else '> '}{our_times[k]:.2f}",
            run["measured"],
            f"{'' if other['reached'] else '> '}{their_times[k]:.1f}",
            other["evaluations"],
        )
        for k, seed in enumerate(SEEDS)
        for run, other in [(ours[k].result[0]["run"], theirs[k].result)]
    ]
    medians = statistics.median(our_times), statistics.median(their_times)
    print_table(
        ("seed", "ktune, s", "evaluations", "Kernel Tuner, s", "evaluations"),
        *rows,
        ("median", f"{medians[0]:.2f}", "", f"{medians[1]:.1f}", ""),
    )
    print(f"ktune is {medians[1] / medians[0]:.1f} times sooner.")


def main() -> None:
    parts = sys.argv[2:] or ["rates", "race"]
    if "rates" in parts:
        compare_rates(str(Path(sys.argv[1]).resolve()))
    if "race" in parts:
        race()


if __name__ == "__main__":
    main()
