"""Checks that src/ has at most 12 folders, and that each includes only those before it.

The order is that of the subdir() lines in src/meson.build. The argument is the path of src/.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MOST_FOLDERS = 12
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def included_folder(source: Path, file: Path, name: str) -> str:
    """As the compiler does, looks beside the file first, and then in src/."""
    beside = file.parent / name
    return os.path.relpath(beside if beside.exists() else source / name, source).split(os.sep)[0]


def breaches_in(source: Path, file: Path, order: list[str]) -> Iterator[str]:
    own = file.relative_to(source).parts[0]
    later = order[order.index(own) + 1 :]
    for number, line in enumerate(file.read_text(errors="replace").splitlines(), 1):
        found = INCLUDE.match(line)
        if found and (other := included_folder(source, file, found[1])) in later:
            yield f"{file}:{number}: {own} may not include {found[1]}, as {other} comes after it"


def breaches(source: Path) -> Iterator[str]:
    build = source / "meson.build"
    order = re.findall(r"^\s*subdir\('([^']+)'\)", build.read_text(), re.M)
    folders = sorted(path for path in source.iterdir() if path.is_dir())
    if len(folders) > MOST_FOLDERS:
        yield f"{source}: has {len(folders)} folders, and the most is {MOST_FOLDERS}"
    for folder in folders:
        if folder.name not in order:
            yield f"{build}: has no subdir('{folder.name}') to give that folder its place"
            continue
        for file in sorted(folder.rglob("*")):
            if file.is_file():
                yield from breaches_in(source, file, order)


if __name__ == "__main__":
    sys.exit("\n".join(breaches(Path(sys.argv[1]))) or None)
