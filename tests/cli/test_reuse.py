"""Stored results and compiled programs are reused only for the same work."""

import contextlib
import json
import sqlite3
from pathlib import Path

from support import BACKEND, ROOT, Case, ScriptedCase, needs

# As format_1.sql has them, to the byte.
SCALE = """
    problem: {n: [64, 128], sigma: 2.0}
    parameters:
      S: [2.0, 4.0]
      BLOCK: [16, 32]
    arguments:
      y: {type: float, size: n}
    kernels:
      scale: {source: scale.cl, threads: n, block: BLOCK, defines: {SIGMA: sigma}}
    validators: [{argument: y, expression: 1}]
    objective: {maximize: BLOCK}
    timing: {samples: 1}
"""
SCALE_CL = "__kernel void scale(__global float *y) { y[get_global_id(0)] = S / SIGMA; }\n"

FILL = """
    parameters:
      V: {values: [2, 3], define: false}
    arguments:
      y: {type: int, size: 8}
      v: {type: int, value: V}
    kernels:
      fill: {source: fill.cl, threads: 8, block: 8}
    validators: [{argument: y, expression: 2}]
    timing: {samples: 1}
"""
FILL_CL = "__kernel void fill(__global int *y, int v) { y[get_global_id(0)] = v; }\n"

REFERENCE = """
    import struct, sys
    from pathlib import Path
    v = struct.unpack("<i", Path(sys.argv[1], "v.npy").read_bytes()[-4:])[0]
    header = b"{'descr': '<i4', 'fortran_order': False, 'shape': (8,), }".ljust(117) + b"\\n"
    data = struct.pack("<i", eval(Path("helper.txt").read_text())) * 8
    Path(sys.argv[1], "y.npy").write_bytes(b"\\x93NUMPY\\x01\\x00v\\x00" + header + data)
"""


class Reuse(Case):
    def setUp(self):
        super().setUp()
        self.write("fill.yaml", FILL)
        self.write("fill.cl", FILL_CL)

    def tune(self, *words, code=0):
        """How many were measured, and the winner's V."""
        (result,) = self.json("fill.yaml", *words, code=code)
        return result["run"]["measured"], result["best"] and result["best"]["config"]["V"]

    def defines(self, *words, code=0):
        return self.ktune("export", "--format", "defines", *words, code=code).stdout


@needs("opencl")
class Values(Reuse):
    def test_an_integer_and_a_real_are_two_programs(self):
        self.write("scale.yaml", SCALE)
        self.write("scale.cl", SCALE_CL.replace("S / SIGMA", "1 / S + 1 / SIGMA"))
        one = ("scale.yaml", "--set", "n=64", "--set", "BLOCK=16")
        self.edit("scale.yaml", "[2.0, 4.0]", "[2]")
        self.ktune(*one, code=1)
        self.edit("scale.yaml", "[2]", "[2, 2.0]")
        self.ktune(*one)
        self.assertEqual(self.statuses(), ["wrong_result", "ok"])
        self.assertEqual(self.defines(), "-DS=2.0 -DBLOCK=16 -DSIGMA=2.0\n")

        self.ktune(*one, "--set", "sigma=2", code=1)
        self.assertEqual(self.defines(), "-DS=2.0 -DBLOCK=16 -DSIGMA=2.0\n")
        self.edit("scale.yaml", "[2, 2.0]", "[2]")
        self.assertEqual(self.defines(code=1), "")


@needs("opencl")
class Devices(Reuse):
    def test_other_limits_or_compute_units_make_another_device(self):
        self.need_pocl_devices(1)
        self.env |= {"POCL_MAX_WORK_GROUP_SIZE": "4", "POCL_MAX_PTHREAD_COUNT": "1"}
        self.assertEqual(self.tune(code=1), (2, None))
        del self.env["POCL_MAX_WORK_GROUP_SIZE"]
        self.assertEqual(self.tune(), (2, 2))
        self.env["POCL_MAX_PTHREAD_COUNT"] = self.env["POCL_CPU_MAX_CU_COUNT"] = "3"
        self.assertEqual(self.tune(), (2, 2))
        self.assertEqual(self.tune(), (0, 2))
        self.assertEqual(len(self.sql("SELECT * FROM best")), 2)
        self.assertEqual(self.json("pick", "fill.yaml")["match"], "exact")


class References(ScriptedCase, Reuse):
    def setUp(self):
        super().setUp()
        self.edit("fill.yaml", "fill.cl", self.write("fill.script", "y[i] = v\n"))

    def use_command(self, helper):
        self.write("reference.py", REFERENCE)
        self.write("helper.txt", helper)
        self.edit("fill.yaml", "expression: 2", "command: python3 reference.py")

    def test_a_command_that_gives_another_output_retires_the_verdicts(self):
        self.use_command("2")
        self.assertEqual([self.tune(), self.tune()], [(2, 2), (0, 2)])
        self.write("helper.txt", "3")
        self.ktune("check", "fill.yaml", code=1)
        said = self.ktune("export", "--format", "json", code=1).stderr
        self.assertIn("a reference gives another output", said)
        self.assertEqual(self.tune(), (1, 3))  # the check has measured the other
        self.write("helper.txt", "1 + 1")
        self.assertEqual(self.tune(), (0, 2))
        self.assertEqual(self.json("pick", "fill.yaml")["config"], {"V": 2})

    def test_so_does_one_that_changes_only_for_the_winners_inputs(self):
        self.use_command("v")
        self.edit("fill.yaml", "timing:", "objective: {maximize: V}\ntiming:")
        self.assertEqual(self.tune(), (2, 3))
        self.write("helper.txt", "2")
        self.assertEqual(self.tune(), (0, 2))

    def test_so_does_a_c_function_that_reads_the_environment(self):
        self.write(
            "want.c",
            """
            #include <stdlib.h>
            void want(int *y, int v) { for (int i = 0; i < 8; i++) y[i] = atoi(getenv("WANT")); }
            """,
        )
        self.edit("fill.yaml", "expression: 2", "c: {source: want.c, function: want}")
        for want in (2, 3):
            self.env["WANT"] = str(want)
            self.assertEqual(self.tune(), (2, want))


@needs("opencl")
class Headers(Reuse):
    """Each header is one that the compiler finds by itself."""

    def assert_edit_is_noticed(self, include):
        folder = self.scratch / "elsewhere"
        folder.mkdir()
        (folder / "outer.h").write_text('#include "inner.h"\n')
        self.write("fill.cl", include.format(folder=folder) + FILL_CL.replace("= v", "= v + EXTRA"))
        (folder / "inner.h").write_text("#define EXTRA 0\n")
        self.assertEqual([self.tune(), self.tune()], [(2, 2), (0, 2)])
        (folder / "inner.h").write_text("#define EXTRA -1\n")
        self.assertIn("inner.h has changed", self.ktune("best", "fill.yaml", code=1).stderr)
        self.assertEqual(self.tune(), (2, 3))

    def test_by_an_absolute_path(self):
        self.assert_edit_is_noticed("#include <{folder}/outer.h>\n")

    def test_by_a_parameter_that_is_an_option(self):
        option = f"  WHERE: {{values: ['-I{self.scratch}/elsewhere'], define: false}}\narguments:"
        self.edit("fill.yaml", "arguments:", option)
        self.edit("fill.yaml", "block: 8", "block: 8, options: $WHERE")
        self.assert_edit_is_noticed("#include <outer.h>\n")

    def test_by_the_drivers_environment(self):
        self.need_pocl_devices(1)
        self.env["POCL_EXTRA_BUILD_FLAGS"] = f"-I{self.scratch}/elsewhere"
        self.assert_edit_is_noticed("#include <outer.h>\n")

    @needs("cuda")
    def test_on_cuda_by_a_variable(self):
        folder = self.scratch / "elsewhere"
        folder.mkdir()
        self.env["CPATH"] = str(folder)
        self.edit("knob.cu", '#include "knob.h"', '#include <extra.h>\n#include "knob.h"')
        for text, code in (("", 0), ("#error edited\n", 1)):
            (folder / "extra.h").write_text(text)
            self.ktune("knob.yaml", "--backend", BACKEND, code=code)


class Format1(Case):
    def setUp(self):
        super().setUp()
        self.write("scale.yaml", SCALE)
        self.write("scale.cl", SCALE_CL)
        scripts = ROOT / "src/store/schema_1.sql", Path(__file__).with_name("format_1.sql")
        with contextlib.closing(sqlite3.connect(self.dir / "ktune.db")) as database:
            database.executescript("".join(script.read_text() for script in scripts))

    def views(self):
        names = ("runs", "measurements", "samples", "best", "scale_results")
        return [self.sql(f"SELECT * FROM {name}") for name in names]

    def test_its_winners_show_and_export_until_a_source_is_edited(self):
        before = (self.dir / "ktune.db").read_bytes()
        for spec in ([], ["scale.yaml"]):
            winners = json.loads(self.ktune("export", "--format", "json", *spec).stdout)
            macros = [each["launches"][0]["defines"] for each in winners]
            self.assertEqual(macros, [{"S": "2.0", "BLOCK": "32", "SIGMA": "2.0"}] * 2)
            self.assertEqual(len(self.json("best", *spec)), 2)
        self.assertEqual(
            self.json("pick", "scale", "--set", "n=64", "--device", "old")["match"], "exact"
        )
        self.edit("scale.cl", "S / SIGMA", "SIGMA / S")
        self.ktune("export", "--format", "json", "scale.yaml", code=1)
        self.assertEqual((self.dir / "ktune.db").read_bytes(), before)

    def test_an_upgrade_keeps_every_row_and_finds_each_configuration(self):
        before = self.views()
        (self.dir / "copy.db").write_bytes((self.dir / "ktune.db").read_bytes())
        (merged,) = self.json("merge", "copy.db")
        self.assertEqual((merged["added"], self.sql("PRAGMA user_version")), (0, [(2,)]))
        for rows, old_rows in zip(self.views(), before, strict=True):  # columns may follow theirs
            self.assertCountEqual([row[: len(old_rows[0])] for row in rows], old_rows)
        self.assertEqual(self.sql("PRAGMA foreign_key_check"), [])
        rows = self.ktune("export", "--format", "csv").stdout.splitlines()[1:]
        self.assertEqual(
            [row.split(",")[-2] for row in rows], ["ok", "ok", "wrong_result", "wrong_result"] * 2
        )
