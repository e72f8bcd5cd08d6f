"""Runs one module's tests for Meson, and tells it of a skip if none of them passed or failed."""

import sys
import unittest

SKIPPED = 77


class Result(unittest.TextTestResult):
    has_passes = False

    def addSuccess(self, test):
        self.has_passes = True
        super().addSuccess(test)


if __name__ == "__main__":
    suite = unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:])
    result = unittest.TextTestRunner(verbosity=2, resultclass=Result).run(suite)
    sys.exit(1 if not result.wasSuccessful() else 0 if result.has_passes else SKIPPED)
