"""Counts single tests in Meson's log, which itself counts whole test programs.

A program that was skipped as a whole, or that ran no test, counts as one skipped test.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

# For cmocka, unittest and the fuzz targets' seeds. A line counts as its group, or else as one.
PATTERNS = {
    "passed": r"^\[       OK \]|\.\.\. ok$|^ran [1-9]\d* seeds$",
    "failed": r"^\[  FAILED  \] (?:\w+: )?(\d+) test|^(?:FAIL|ERROR): ",
    "skipped": r"^\[  SKIPPED \] (?:\w+: )?(\d+) test|\.\.\. skipped ",
}
REASON = r"(?:\.\.\. skipped |^skipp(?:ed|ing)\b:? ?|^this case )(.+)"


def count(result: str, output: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for outcome, pattern in PATTERNS.items():
        for found in re.finditer(pattern, output, re.M):
            counts[outcome] += int(found[1]) if found.lastindex else 1
    if result not in ("OK", "SKIP"):
        counts["failed"] = max(counts["failed"], 1)
    elif not counts["passed"]:
        counts["skipped"] = max(counts["skipped"], 1)
    return counts


def main() -> None:
    total: Counter[str] = Counter()
    for line in Path(sys.argv[1]).read_text().splitlines():
        program = json.loads(line)
        output = program.get("stdout", "") + "\n" + program.get("stderr", "")
        counts = count(program["result"], output)
        total += counts
        if counts["skipped"]:
            reasons = dict.fromkeys(each.strip("'\"") for each in re.findall(REASON, output, re.M))
            which = counts["skipped"] if counts["passed"] or counts["failed"] else "all"
            why = "; ".join(reasons) or "no reason was given"
            print(f"{program['name']}: {which} skipped: {why}")
    print(", ".join(f"{total[outcome]} {outcome}" for outcome in PATTERNS))


if __name__ == "__main__":
    main()
