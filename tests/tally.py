"""Counts single tests in Meson's log, which itself counts whole test programs."""

import json
import re
import sys
from pathlib import Path

PATTERNS = {
    "passed": r"^\[       OK \]|\.\.\. ok$",
    "failed": r"^\[  FAILED  \] \w+$|^(?:FAIL|ERROR): ",
    "skipped": r"^\[  SKIPPED \] \w+$|\.\.\. skipped ",
}


def main() -> None:
    counts = dict.fromkeys(PATTERNS, 0)
    for line in Path(sys.argv[1]).read_text().splitlines():
        program = json.loads(line)
        output = program.get("stdout", "") + "\n" + program.get("stderr", "")
        # cmocka lists a failed or skipped test twice, so equal lines count once.
        found = {
            outcome: sum(bool(re.search(pattern, text)) for text in set(output.splitlines()))
            for outcome, pattern in PATTERNS.items()
        }
        if program["result"] not in ("OK", "SKIP"):
            found["failed"] = max(found["failed"], 1)
        elif not any(found.values()):
            found["passed"] = 1
        for outcome, count in found.items():
            counts[outcome] += count
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))


if __name__ == "__main__":
    main()
