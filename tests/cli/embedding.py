"""What the tests of libktune share. They load it into this very process, through the package.

KTUNE_LIBRARY names the library; without it, that is the one built beside KTUNE.
"""

import importlib
import importlib.util
import os
import subprocess
import sys
import unittest
import warnings
from pathlib import Path
from unittest import mock

from support import KTUNE, ROOT, Case

LIBRARY = Path(
    os.environ.setdefault("KTUNE_LIBRARY", f"{Path(KTUNE).parents[1]}/api/libktune.so.1")
)
EXAMPLES = ROOT / "share/examples"


def libraries_needed():
    lines = subprocess.check_output(["ldd", LIBRARY], text=True).splitlines()
    return {words[0]: words[2] for words in map(str.split, lines) if words[1] == "=>"}


ASAN = next((path for name, path in libraries_needed().items() if name.startswith("libasan")), None)

# Only a Python that loads the library gets this. A compiler would take three times as long with it.
PRELOAD = {"LD_PRELOAD": f"{ASAN} libstdc++.so.6"} if ASAN else {}
IS_PRELOADED = PRELOAD.items() <= os.environ.items()


def needs_modules(*names):
    missing = [name for name in names if not importlib.util.find_spec(name)]
    return unittest.skipIf(missing, f"needs the Python module {' and '.join(missing)}")


def load_package():
    """The package and NumPy, or None for each. ASan must be a process's first library."""
    if not IS_PRELOADED:
        checks = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        os.execve(sys.executable, sys.orig_argv, os.environ | PRELOAD | {"ASAN_OPTIONS": checks})
    for name in PRELOAD:
        os.environ.pop(name, None)
    if not importlib.util.find_spec("numpy"):
        return None, None
    sys.path.insert(0, str(ROOT / "src/python"))
    return importlib.import_module("ktune"), importlib.import_module("numpy")


class LibraryCase(Case):
    """This process takes the folder and the environment that the program would be given."""

    def setUp(self):
        super().setUp()
        self.env["PYTHONPATH"] = str(ROOT / "src/python")
        patch = mock.patch.dict(os.environ, self.env)
        patch.start()
        self.addCleanup(patch.stop)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.dir)
        warnings.simplefilter("ignore", sys.modules["ktune"].TuningWarning)

    def tuner(self, spec, **options):
        tuner = sys.modules["ktune"].Tuner(spec, **options)
        self.addCleanup(tuner.close)
        return tuner

    def python(self, *words):
        done = subprocess.run(
            [sys.executable, "-B", *words],
            env=os.environ | PRELOAD,
            capture_output=True,
            text=True,
            timeout=240,
        )
        self.assertEqual(done.returncode, 0, done.stderr[-3000:])
        return done.stdout
