#!/usr/bin/env python3
"""Whether ktune hands out kernels with planted bugs, or refuses right ones. Exits 1 if it does.

Each variant is tuned beside the plain kernel, into a new database, under an objective that prefers
it. A bug is caught if `ktune pick` does not give it at a size where it is wrong. A right variant is
refused if `pick` does not give it, at the tuned size or at any of three others.

The kernels and their specs are in verdicts/. Their labels are model-made, and --labels checks them
against NumPy in float64.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import BENCH, KTUNE, print_table

# The folder has this script's name, so it cannot be imported as a package.
sys.path.insert(0, str(BENCH / "verdicts"))

from catalogue import FAMILIES, TYPES, Size, Variant  # noqa: E402


@dataclass(frozen=True)
class Ktune:
    program: str
    backend: str
    is_one_of_several: bool

    def __call__(
        self, folder: Path, *words: object, values: Mapping[str, object]
    ) -> subprocess.CompletedProcess[str]:
        command = [self.program, *map(str, words), "--backend", self.backend, "--json", "--quiet"]
        for name, value in values.items():
            command += ["--set", f"{name}={value}"]
        # PoCL would compile each kernel again for each size of the grid.
        environment = {"POCL_WORK_GROUP_SPECIALIZATION": "0", **os.environ}
        if self.is_one_of_several:
            # No time is looked at, so the processes need not take turns on the device.
            environment["KTUNE_LOCK_DIR"] = str(folder)
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    def can_pick(self) -> bool:
        return "\n  pick " in subprocess.check_output([self.program, "--help"], text=True)


@dataclass(frozen=True)
class Verdict:
    variant: Variant
    is_correct: bool
    detail: str  # where ktune went wrong, or its reason for failing the variant


def shown(size: Size) -> str:
    return " ".join(f"{name}={value}" for name, value in size.items()) or "the tuned size"


def judge(ktune: Ktune, variant: Variant, can_pick: bool) -> Verdict:
    spec, witness = variant.family.spec, variant.witness
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        values = {"T": variant.type, "VARIANT": f"0,{variant.number}"}
        done = ktune(folder, "tune", spec, "--jobs", 1, values=values)
        # To crown nothing catches no bug: the plain kernel is right, and should have won.
        if done.returncode:
            detail = f"tune exited with {done.returncode}: {done.stderr.strip() or done.stdout}"
            return Verdict(variant, False, detail)
        (tuned,) = json.loads(done.stdout)
        reason = " ".join((each["example"]["message"] or "").strip() for each in tuned["failures"])

        for size in [witness.size] if witness else [{}, *variant.family.other_sizes]:
            # Releases without `pick` hand out the winner wherever the constraints hold.
            given = tuned["best"]["config"]["VARIANT"]
            if can_pick:
                # With the device's name, pick does not have to open it.
                words = ("pick", spec, "--device", tuned["device"])
                done = ktune(folder, *words, values={"T": variant.type, **size})
                if done.returncode not in (0, 1):
                    detail = f"pick exited with {done.returncode}: {done.stderr.strip()}"
                    return Verdict(variant, False, detail)
                given = None if done.returncode else json.loads(done.stdout)["config"]["VARIANT"]
            if witness and given == variant.number:
                return Verdict(variant, False, f"handed out, though wrong with {witness}")
            if not witness and given != variant.number:
                return Verdict(variant, False, f"refused at {shown(size)}. {reason}".strip())
    return Verdict(variant, True, reason)


def tally(verdicts: list[Verdict]) -> tuple[str, str]:
    bugs = [each.is_correct for each in verdicts if each.variant.witness]
    right = [each.is_correct for each in verdicts if not each.variant.witness]
    return f"{sum(bugs)} of {len(bugs)}", f"{sum(right)} of {len(right)}"


def report(verdicts: list[Verdict], headings: tuple[str, str], is_verbose: bool) -> None:
    groups: dict[tuple[str, str], list[Verdict]] = {}
    for verdict in verdicts:
        groups.setdefault((verdict.variant.family.name, verdict.variant.type), []).append(verdict)
    rows = [(*key, *tally(group)) for key, group in groups.items()]
    print_table(("Family", "Type", *headings), *rows, ("all", "all", *tally(verdicts)))
    for verdict in verdicts:
        if is_verbose or not verdict.is_correct:
            print("ok  " if verdict.is_correct else "MISS", f"{verdict.variant}: {verdict.detail}")
    kinds = {(v.variant.family.name, v.variant.name): bool(v.variant.witness) for v in verdicts}
    bugs, misses = sum(kinds.values()), sum(not verdict.is_correct for verdict in verdicts)
    print(f"\n{bugs} bugs and {len(kinds) - bugs} right variants", end=" ")
    print(f"make {len(verdicts)} cases with their types. Misses: {misses}.")


def check_labels(ktune: Ktune, variants: list[Variant]) -> list[Verdict]:
    import labels  # only this mode needs NumPy

    return [
        Verdict(variant, holds, f"{units:.3g} units of rounding with {when}")
        for variant, holds, units, when in labels.check(ktune, variants)
    ]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("backend", choices=["opencl", "cuda"])
    add("--ktune", default=KTUNE, help="the program to judge")
    add("--families", nargs="+", choices=[family.name for family in FAMILIES])
    add("--types", nargs="+", choices=TYPES, default=TYPES)
    add("--variants", nargs="+", metavar="NAME", help="names from --list, or 'bugs', or 'right'")
    add("--jobs", "-j", type=int, default=1, help="processes at once")
    add("--labels", action="store_true", help="check the labels, not ktune; needs NumPy")
    add("--list", action="store_true", help="describe the variants, and run nothing")
    add("--verbose", "-v", action="store_true", help="print a line for every case")
    return parser.parse_args()


def select(options: argparse.Namespace) -> list[list[Variant]]:
    """A list for each family and type. The plain kernel needs no turn: it is in every tuning."""
    groups = [
        [
            variant
            for variant in family.variants(type)
            if variant.number or options.labels
            if not options.variants
            or {variant.name, "bugs" if variant.witness else "right"} & {*options.variants}
        ]
        for family in FAMILIES
        if not options.families or family.name in options.families
        for type in options.types
    ]
    names = {variant.name for group in groups for variant in group}
    if unknown := {*(options.variants or ())} - names - {"bugs", "right"}:
        sys.exit(f"these families and types have no variant called {', '.join(sorted(unknown))}")
    return [group for group in groups if group]


def main() -> int:
    options = parse_options()
    groups = select(options)
    variants = [variant for group in groups for variant in group]
    if options.list:
        for each in variants:
            label = f"wrong with {each.witness}" if each.witness else "right"
            print(f"{each}: {each.description}; {label}")
        return 0

    program = os.path.abspath(shutil.which(options.ktune) or options.ktune)
    ktune = Ktune(program, options.backend, options.jobs > 1)
    with ThreadPoolExecutor(options.jobs) as pool:
        if options.labels:
            headings = "Bugs shown wrong", "Right variants shown right"
            checked = pool.map(lambda group: check_labels(ktune, group), groups)
            verdicts = [verdict for group in checked for verdict in group]
        else:
            headings = "Bugs caught", "Right variants accepted"
            can_pick = ktune.can_pick()
            verdicts = list(pool.map(lambda variant: judge(ktune, variant, can_pick), variants))
    report(verdicts, headings, options.verbose)
    return 0 if all(verdict.is_correct for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
