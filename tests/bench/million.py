"""How long `ktune best`, and resuming a finished search, take with a million measurements.

The rows are made by SQL from one real measurement, so this script follows the private tables.
"""

import contextlib
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from harness import KTUNE, ROOT, print_table

COUNT = 10**6
PARAMETERS = "".join(f"  {name}: range(10)\n" for name in "ABCDEF")

MULTIPLY = f"""
    WITH RECURSIVE k(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM k WHERE k < {COUNT - 1})
    INSERT INTO kt_measurement (revision_id, run_id, serial, config_key, phase, status, time_ms,
        compile_ms, objective, config, metrics, observed, measured_at)
    SELECT revision_id, run_id, 100 + k, randomblob(16), 'search', 'ok', 1000 + k % 977, compile_ms,
        1000 + k % 977, json_object('A', k / 100000, 'B', k / 10000 % 10, 'C', k / 1000 % 10,
        'D', k / 100 % 10, 'E', k / 10 % 10, 'F', k % 10, 'KNOB', 4), metrics, observed, measured_at
    FROM k, kt_measurement WHERE id = 1;
    INSERT INTO kt_current (revision_id, first_id, config_key, measurement_id, cost)
    SELECT revision_id, id, config_key, id, objective FROM kt_measurement WHERE serial > 100;
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in (ROOT / "tests/cli/cases").glob("knob.*"):
            shutil.copy(file, folder)
        spec = (folder / "knob.yaml").read_text().replace("[4, 1, 2]", "4")
        (folder / "knob.yaml").write_text(spec.replace("  KNOB:", f"{PARAMETERS}  KNOB:"))

        def seconds(*words: object) -> str:
            start = time.monotonic()
            subprocess.run([KTUNE, *map(str, words)], cwd=folder, capture_output=True, check=True)
            return f"{time.monotonic() - start:.2f}"

        seconds("knob.yaml", "--evaluations", 1)
        with contextlib.closing(sqlite3.connect(folder / "ktune.db")) as database:
            database.executescript(MULTIPLY)
        print_table(
            ("command", "seconds"),
            ("best", seconds("best")),
            ("resume", seconds("knob.yaml", "--evaluations", COUNT - 1)),
        )


if __name__ == "__main__":
    main()
