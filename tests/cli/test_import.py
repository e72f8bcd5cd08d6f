"""ktune import: what reaches the database, and what never does twice."""

import gzip
import json

from support import Case

CSV = "A,B,status,time_ms,compile_ms\n1,x,ok,2.123456789012,9\n2,x,compile_failed,,3\n3,y,ok,1.5,\n"
CACHE = {
    "device_name": "Some GPU",
    "kernel_name": "scale",
    "problem_size": 4096,
    "tune_params_keys": ["block_size_x"],
    "cache": {
        "32": {"block_size_x": 32, "time": 4.0, "times": [1.0, 2.0, 9.0], "GB/s": 7.5},
        "64": {"block_size_x": 64, "time": "RuntimeFailedConfig"},
        "128": {"block_size_x": 128, "time": 1.0, "times": [1.0], "GB/s": 15.0},
    },
}
TWO_DEVICES = "A,device,status,time_ms\n1,X,ok,2\n1,Y,ok,3\n2,Y,ok,1\n"


class Import(Case):
    def added(self, text, *words):
        return [one["added"] for one in self.json("import", self.write("k.csv", text), *words)]

    def test_rows_reach_the_views(self):
        done = self.ktune("import", self.write("k.csv", CSV))
        self.assertIn("results: 3, failed: 1, added: 3", done.stdout)
        self.assertEqual(
            self.sql("SELECT A, B, backend, device, status, time_ms FROM k_results ORDER BY A"),
            [
                (1, "x", "import", "unknown", "ok", 2.123456789012),
                (2, "x", "import", "unknown", "compile_failed", None),
                (3, "y", "import", "unknown", "ok", 1.5),
            ],
        )
        self.assertEqual(self.sql("SELECT compile_ms FROM measurements"), [(9,), (3,), (None,)])
        self.assertEqual(self.json("best")[0]["config"], {"A": 3, "B": "y"})

    def test_importing_again_writes_nothing(self):
        self.assertEqual(self.added(CSV), [3])
        self.assertEqual(self.added(CSV), [0])
        self.assertEqual(self.sql("SELECT count(*) FROM runs"), [(1,)])

    def test_a_file_saved_again_adds_nothing(self):
        self.added(CSV)
        saved = "status;time_ms;B;A\r\nok;1,5;y;3,0\r\ncompile_failed;;x;2\r\nok;2,1234568;x;1\r\n"
        self.assertEqual(self.added(saved), [0])

    def test_a_grown_file_adds_its_new_rows_and_the_newest_counts(self):
        self.added(CSV)
        grown = CSV + "4,y,ok,1.8,\n4,y,ok,1.8,\n3,y,wrong_result,,\n"
        self.assertEqual(self.added(grown), [3])
        self.assertEqual(self.added(grown), [0])
        self.assertEqual(self.winner(), {"A": 4, "B": "y"})

    def test_a_cache_that_was_cut_off_is_completed_later(self):
        text = json.dumps(CACHE)
        done = self.ktune("import", self.write("cache.json", text[:-20]))
        self.assertIn("cache.json: the file is cut off", done.stderr)
        self.assertEqual(self.statuses(), ["ok", "launch_failed"])
        (self.dir / "whole.dat").write_bytes(gzip.compress(text.encode()))
        self.assertEqual(self.json("import", "whole.dat")[0]["added"], 1)
        self.assertEqual(
            self.sql('SELECT device, problem_size, time_ms, "GB/s" FROM scale_results ORDER BY 3'),
            [("Some GPU", 4096, *rest) for rest in ((None, None), (1, 15), (2, 7.5))],
        )
        self.assertEqual(self.sql("SELECT time_ms FROM samples"), [(1,), (2,), (9,), (1,)])

    def test_labels_replace_the_defaults_and_stay_text(self):
        name, device = "x'; DROP TABLE kt_run; --", 'the "big" one'
        self.assertEqual(self.added(CSV, "--name", name, "--device", device), [3])
        self.assertEqual(self.sql("SELECT name, device FROM best"), [(name, device)])
        self.assertEqual(self.added(CSV, "--name", name, "--device", "another"), [3])

    def test_a_label_picks_among_several_devices(self):
        self.assertEqual(self.added(TWO_DEVICES, "--device", "Y"), [2])
        self.assertEqual(self.added(TWO_DEVICES), [1, 0])
        done = self.ktune("import", "k.csv", "--device", "Z", code=2)
        self.assertIn("--device must be one of 'X', 'Y'", done.stderr)

    def test_one_bad_file_keeps_all_out(self):
        files = self.write("good.csv", CSV), self.write("bad.csv", CSV + "4,y,ok,soon,\n")
        done = self.ktune("import", *files, "missing.csv", code=2)
        self.assertIn("bad.csv: line 5: time_ms is 'soon'", done.stderr)
        self.assertIn("missing.csv", done.stderr)
        self.assertFalse((self.dir / "ktune.db").exists())

    def test_a_failed_write_stores_no_row(self):
        self.added(CSV)
        self.sql(
            "CREATE TRIGGER full BEFORE INSERT ON kt_measurement WHEN NEW.time_ms = 7"
            " BEGIN SELECT raise(ABORT, 'no room'); END"
        )
        self.ktune("import", self.write("k.csv", CSV + "4,y,ok,6,\n5,y,ok,7,\n"), code=3)
        self.assertEqual(len(self.searched()), 3)
