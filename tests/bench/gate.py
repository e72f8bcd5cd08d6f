"""How often `ktune check` raises a false alarm, and how often it misses a slowdown of 15%.

usage: gate.py BACKEND [RUNS]
"""

import collections
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import KTUNE, ROOT, print_table

# They take turns on the device, and their starting up is noise for the one that is timing.
AT_ONCE = 4


def main() -> None:
    backend = ("--backend", sys.argv[1])
    runs = int(sys.argv[2]) if len(sys.argv) > 2 else 50
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in (ROOT / "tests/cli/cases").glob("knob.*"):
            shutil.copy(file, folder)

        def exit_code(*words: str) -> int:
            command = [KTUNE, *words, "knob.yaml", *backend]
            return subprocess.run(command, cwd=folder, capture_output=True).returncode

        exit_code("tune")
        source = (folder / "knob.h").read_text()
        for case, turns in (("unchanged", "turns"), ("15% more work", "turns * 115 / 100")):
            (folder / "knob.h").write_text(source.replace("t < turns", f"t < {turns}"))
            with ThreadPoolExecutor(AT_ONCE) as pool:
                codes = collections.Counter(pool.map(exit_code, ["check"] * runs))
            rows.append((case, codes[0], codes[4], codes[5], runs - codes[0] - codes[4] - codes[5]))
    print_table(("kernel", "passed", "slower", "undecided", "other"), *rows)


if __name__ == "__main__":
    main()
