"""Leaving a field out of a descriptor, a language or a back end's operations must not compile.

Usage: test_omissions.py SOURCE_FOLDER BUILD_FOLDER COMPILER...
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

SOURCE, BUILD, *COMPILER = sys.argv[1:]
DEFINITIONS = {
    "DEFINE_LANGUAGE": ("descriptor.h", "language"),
    "DEFINE_DESCRIPTOR": ("descriptor.h", "backend_descriptor"),
    "DEFINE_BACKEND": ("backend.h", "backend"),
}


def fields_of(macro: str) -> list[str]:
    """Read from the struct itself, so that a field which the macro lacks is noticed."""
    header, struct = DEFINITIONS[macro]
    text = re.sub(r"/\*.*?\*/", "", Path(SOURCE, "device", header).read_text(), flags=re.DOTALL)
    body = text.split(f"\nstruct {struct} {{")[1].split("\n};")[0]
    fields = []
    for member in body.split(";"):
        fields += re.findall(r"\(\*(\w+)\)", member) or re.findall(r"(\w+)(?:,|$)", member)
    if macro == "DEFINE_DESCRIPTOR":
        fields.remove("name")  # the macro takes it from the folder
    return fields


def compiles(macro: str, fields: list[str], *flags: str) -> bool:
    given = ", ".join(f".{field} = 0" for field in fields)
    command = [*COMPILER, *flags, "-fsyntax-only", f"-I{SOURCE}", f"-I{BUILD}", "-xc", "-"]
    code = f'#include "device/backend.h"\n{macro}(example, {given});\n'
    result = subprocess.run(command, input=code, text=True, capture_output=True, check=False)
    return result.returncode == 0


class Omissions(unittest.TestCase):
    def test_all_fields_compile(self) -> None:
        for macro in DEFINITIONS:
            self.assertTrue(compiles(macro, fields_of(macro)), macro)

    def test_a_missing_field_is_an_error_even_with_warnings_off(self) -> None:
        for macro in DEFINITIONS:
            fields = fields_of(macro)
            for missing in fields:
                rest = [field for field in fields if field != missing]
                self.assertFalse(compiles(macro, rest, "-w"), f"{macro} without {missing}")

    def test_a_repeated_field_cannot_stand_in_for_another(self) -> None:
        for macro in DEFINITIONS:
            fields = fields_of(macro)
            self.assertFalse(compiles(macro, [*fields[:-1], fields[0]]), macro)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
