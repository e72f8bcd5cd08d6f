"""Writes a C file that holds a text file as the string embedded_NAME_EXT."""

import re
import sys
from pathlib import Path


def main() -> None:
    source, output = map(Path, sys.argv[1:])
    name = "embedded_" + re.sub(r"\W", "_", source.name)
    characters = ",".join(f"'\\x{byte:02x}'" for byte in source.read_bytes() + b"\0")
    output.write_text(f"const char {name}[] = {{{characters}}};\n")


if __name__ == "__main__":
    main()
