"""What the benchmarks of the tuner share. KTUNE names the program."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parents[1]
KTUNE = os.environ.get("KTUNE") or shutil.which("ktune") or str(ROOT / "build/src/cli/ktune")
COLD_CACHES = {"KTUNE_CACHE_MB": "0", "CUDA_CACHE_DISABLE": "1"}


@dataclass
class Run:
    seconds: float  # from the start of the process to its exit
    result: Any  # its JSON output


def timed(words: list[str], cold: bool = True) -> Run:
    """Runs a program in a new folder, and reads the JSON that it prints."""
    environment = os.environ | (COLD_CACHES if cold else {})
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        printed = subprocess.check_output(words, cwd=folder, env=environment, text=True)
        return Run(time.monotonic() - start, json.loads(printed))


def ktune(*words: object, cold: bool = True) -> Run:
    return timed([KTUNE, *map(str, words), "--json", "--quiet"], cold)


def print_table(*rows: tuple[object, ...]) -> None:
    """As Markdown; the first row is the heading."""
    for row in (rows[0], ("---",) * len(rows[0]), *rows[1:]):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
