"""Each format of `ktune export`. Headers are compiled, as C99 and as C++, and run."""

import csv
import io
import json
import os
import re
import shlex
import subprocess

from support import ROOT, Case, ScriptedCase, needs

WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]

# The objective makes the winner certain: the largest TILE that the problem allows.
SPEC = """
    name: tiles
    problem: {n: [96, 1000], mode: plain}
    parameters:
      TILE: {values: divisors(n), define: false}
      KIND: "a \\"b\\" ??/"
    derived: {tiles: n // TILE}
    constraints:
      - 30 <= TILE <= 50 and not n in [144, 7 * TILE]
    arguments:
      y: {type: uint, size: 64}
      turns: {type: int, value: 1}
    kernels:
      spin:
        source: knob.script
        defines: {COUNT: tiles, FIXED: 7}
        block: 64
        grid: [1, "ceil_div(tiles, 2) if n > 500 else min(tiles, 3)"]
    validators: [{argument: y, expression: i}]
    objective: {maximize: TILE}
"""

PICKER = r"""
    #include <stdlib.h>
    #include "tuned.h"
    #include "tuned.h"

    int main(int argc, char **argv)
    {
        ktune_device device = {argv[1], argv[2], argv[3], argv[4]};
        tiles_problem problem = {atoll(argv[5]), argv[argc - 1]};
        tiles_choice choice;
        int match = tiles_pick(&device, &problem, &choice);
        const ktune_launch *launch = choice.launches;
        printf("%d", match);
        if (match)
            printf(" %lld %llu %llu %s\n%s", choice.winner->config.TILE, launch->threads[0],
                   launch->grid[1], choice.winner->config.KIND, launch->defines);
        return 0;
    }
"""
NONE, VENDOR, ARCH, NEAREST, EXACT = range(5)


class Tiles(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.write("tiles.yaml", SPEC)
        self.tune()

    def tune(self, *words):
        self.ktune("tiles.yaml", "--quiet", *words)

    def export(self, kind, *words, **options):
        return self.ktune("export", "--format", kind, *words, **options).stdout

    def build_picker(self):
        self.sql("UPDATE kt_target SET device = 'D'")
        self.sql(
            "UPDATE kt_revision "
            "SET device_info = json_set(device_info, '$.arch', 'A', '$.vendor', 'V')"
        )
        self.ktune("export", "-o", "tuned.h")
        self.write("pick.c", PICKER)
        for compiler in (["c++", "-x", "c++", "-std=c++11"], ["cc", "-std=c99"]):
            subprocess.run([*compiler, *WARNINGS, "pick.c", "-o", "pick"], cwd=self.dir, check=True)

    def pick(self, n, device=("D", "A", "V", "scripted"), mode="plain"):
        return subprocess.check_output(["./pick", *device, str(n), mode], cwd=self.dir, text=True)


class Exports(Tiles):
    def test_a_header_picks_by_problem_and_device_and_fits_the_launch(self):
        self.build_picker()
        kind = 'a "b" ??/'
        for n, match, tile, rows in (
            (96, EXACT, 48, 2),
            (1000, EXACT, 50, 10),
            (1200, NEAREST, 50, 12),  # both fit, and 1000 is nearer
            (240, NEAREST, 48, 3),
            (1008, NEAREST, 48, 11),  # 50 does not divide it
        ):
            with self.subTest(n):
                macros = f"#define KIND {kind}\n#define COUNT {n // tile}\n#define FIXED 7\n"
                self.assertEqual(self.pick(n), f"{match} {tile} 64 {rows} {kind}\n{macros}")
        self.assertEqual([self.pick(n) for n in (97, 144, 350)], ["0"] * 3)
        self.assertEqual(self.pick(96, mode="other"), "0")
        for device, match in (
            (("d", "A", "V", "scripted"), ARCH),
            (("d", "a", "V", "scripted"), VENDOR),
            (("d", "a", "v", "scripted"), NONE),
            (("D", "A", "V", "vulkan"), NONE),
        ):
            self.assertEqual(self.pick(96, device)[0], str(match))

    def test_a_winner_whose_formulas_have_no_c_form_serves_its_own_problem_only(self):
        self.edit("tiles.yaml", "constraints:", "constraints:\n  - gcd(n, 6) > 1")
        self.edit("tiles.yaml", "FIXED: 7", "FIXED: 8")
        self.tune()
        self.build_picker()
        self.assertTrue(self.pick(1000).startswith(f"{EXACT} 50 64 10 "))
        self.assertEqual(self.pick(1200), "0")

    def test_a_quick_run_with_set_leaves_a_headers_conditions_alone(self):
        self.tune("--set", "TILE=31", "--fresh")
        self.build_picker()
        tiles = [self.pick(n).split()[:2] for n in (1200, 1008, 97)]
        self.assertEqual(tiles, [[str(NEAREST), "50"], [str(NEAREST), "48"], [str(NONE)]])

    def test_a_header_owes_nothing_to_the_order_or_the_times_of_tuning(self):
        for n in (1000, 96):
            self.tune("--set", f"n={n}", "--db", "other.db")
        self.assertEqual(self.export("header"), self.export("header", "--db", "other.db"))

    def test_the_endings_of_c_cpp_and_cuda_headers_imply_the_format(self):
        for name in ("x.h", "x.hh", "x.hpp", "x.cuh"):
            self.ktune("export", "-o", name)
            self.assertEqual((self.dir / name).read_text(), self.export("header"))
        self.assertIn("needs --format", self.ktune("export", "-o", "x.hx", code=2).stderr)

    def test_defines_are_words_for_a_shell(self):
        heading, flags = self.export("defines").splitlines()[:2]
        self.assertRegex(heading, "^# tiles n=96 mode=plain on ")
        self.assertEqual(shlex.split(flags), ['-DKIND=a "b" ??/', "-DCOUNT=2", "-DFIXED=7"])

    def test_json_has_each_winner_with_its_launches(self):
        winners = json.loads(self.export("json"))
        self.assertEqual([winner["config"]["TILE"] for winner in winners], [48, 50])
        (launch,) = winners[1]["launches"]
        self.assertEqual((launch["block"], launch["grid"]), ([64, 1, 1], [1, 10, 1]))
        self.assertEqual(launch["defines"]["COUNT"], "20")

    def test_csv_agrees_with_the_view_and_keeps_text_inert(self):
        self.tune("--set", "KIND=['=1+1']")
        rows = list(csv.DictReader(io.StringIO(self.export("csv"))))
        view = self.sql("SELECT n, TILE, time_ms FROM tiles_results ORDER BY n, TILE, KIND")
        self.assertEqual([(int(r["n"]), int(r["TILE"]), float(r["time_ms"])) for r in rows], view)
        self.assertEqual({row["KIND"] for row in rows}, {'a "b" ??/', "'=1+1"})

    def test_t4_comes_back_through_import(self):
        self.write("out.json", self.export("t4"))
        self.ktune("import", "out.json", "--name", "tiles", "--db", "again.db")
        query = "SELECT n, TILE, status, time_ms FROM tiles_results ORDER BY 1, 2"
        self.assertEqual(self.sql(query, "again.db"), self.sql(query))

    def test_json_is_refused_by_import_for_a_true_reason(self):
        self.ktune("export", "-o", "winners.json")
        self.assertIn("holds only the winners", self.ktune("import", "winners.json", code=2).stderr)
        self.assertIn(
            "a JSON list", self.ktune("import", self.write("l.json", "[1]"), code=2).stderr
        )

    def test_what_a_format_cannot_hold_is_refused(self):
        self.ktune("knob.yaml", "--evaluations", 1)
        self.assertIn("name its spec", self.ktune("export", "--format", "csv", code=2).stderr)
        self.assertEqual(len(self.export("csv", "knob.yaml").splitlines()), 2)
        self.assertIn("did you mean 'json'", self.ktune("export", "--format", "jsn", code=2).stderr)
        self.export("header", "saxpy.yaml", code=1)


class ChangedSpecs(Tiles):
    """No edit here starts a new revision. At first, TILE is 48 for n=96 and 50 for n=1000."""

    def constrain(self, constraint):
        self.edit("tiles.yaml", "constraints:", f"constraints:\n  - {constraint}")

    def exported(self, *words):
        """Each winner's TILE, and the warnings."""
        done = self.ktune("export", "--format", "json", *words)
        return [winner["config"]["TILE"] for winner in json.loads(done.stdout)], done.stderr

    def test_a_header_obeys_a_constraint_that_came_after_the_measurements(self):
        before = self.export("header")
        self.constrain("n % 100 == 0 or n < 100")
        self.assertEqual(self.exported(), ([48, 50], ""))
        self.build_picker()
        self.assertEqual([self.pick(n)[0] for n in (1200, 1008)], [str(NEAREST), str(NONE)])
        self.edit("tiles.yaml", "  - n % 100 == 0 or n < 100\n", "")
        self.build_picker()
        self.assertEqual(self.pick(1008)[0], str(NEAREST))
        self.assertEqual(self.export("header").count("\n"), before.count("\n"))

    def test_without_its_file_the_spec_that_was_used_last_counts(self):
        self.constrain("TILE != 50")
        self.ktune("check", "tiles.yaml", "--threshold", "900%")
        (self.dir / "tiles.yaml").unlink()
        tiles, said = self.exported()
        self.assertEqual(tiles, [48, 40])
        self.assertIn("the database's copy", said)

    def test_the_newest_run_counts_in_whatever_order_databases_are_merged(self):
        self.constrain("n < 1001")
        self.tune("--db", "newer.db")
        wanted = self.export("header", "--db", "newer.db")
        for db, parts in (("a.db", ("ktune.db", "newer.db")), ("b.db", ("newer.db", "ktune.db"))):
            self.ktune("merge", *parts, "--db", db)
            self.assertEqual(self.export("header", "--db", db), wanted)
        self.tune("--db", "newer.db", "--fresh")
        self.edit("tiles.yaml", "n < 1001", "n < 1002")
        self.tune()
        self.ktune("merge", "newer.db")
        self.assertEqual(self.export("header"), wanted.replace("1001", "1002"))

    def test_a_winner_that_a_constraint_bans_gives_way_to_the_next_best(self):
        self.tune("--set", "TILE=50", "--set", "n=1000", "--set", "KIND=range(10)")
        self.constrain("TILE != 50")
        self.tune()
        self.assertEqual(self.exported(), ([48, 40], ""))
        self.assertIn("-DCOUNT=25 ", self.export("defines"))

    def test_so_does_one_whose_value_was_taken_away(self):
        for values in ('"[t for t in divisors(n) if t != 50]"', "[40, 48, 50], when: n < 100"):
            with self.subTest(values):
                self.write("tiles.yaml", SPEC.replace("divisors(n)", values))
                self.tune()
                self.assertEqual(self.exported()[0][1], 40)
                query = "SELECT json_extract(config, '$.TILE') FROM best"
                self.assertEqual(self.sql(query)[1], (40,))

    def test_a_value_that_only_set_gave_may_win(self):
        self.tune("--set", "TILE=49", "--set", "n=96")
        self.constrain("n > 1")
        self.tune()
        self.assertEqual(self.exported(), ([49, 50], ""))

    def test_a_problem_is_left_out_if_all_that_passed_is_banned(self):
        self.constrain("TILE == 31 or n == 96")
        self.edit("tiles.yaml", "divisors(n)", '"divisors(n) + [31]"')
        self.tune()
        self.sql(
            "UPDATE kt_current SET cost = NULL WHERE measurement_id IN "
            "(SELECT id FROM measurements WHERE json_extract(config, '$.TILE') = 31)"
        )
        tiles, said = self.exported()
        self.assertEqual(tiles, [48])
        self.assertRegex(said, "tiles n=1000 .* no configuration that the spec allows has passed")

    def test_a_problem_that_was_not_tuned_again_obeys_the_spec_too(self):
        for old, new, tiles in (
            ("constraints:", "constraints:\n  - tiles != 20", [48, 40]),
            ("tiles != 20", "tiles != 21", [48, 50]),
            ("divisors(n)", "[32, 40, 48]", [48, 40]),
            ("[32, 40, 48]", "[32, 40, 48], when: n > 100", [32, 40]),
        ):
            with self.subTest(new):
                self.edit("tiles.yaml", old, new)
                self.assertEqual(self.exported("tiles.yaml"), (tiles, ""))
                self.assertEqual(self.exported(), (tiles, ""))

    def test_so_it_does_a_derived_value_that_a_constraint_uses(self):
        self.edit("tiles.yaml", "derived: {", "derived: {most: 60, ")
        self.constrain("TILE < most")
        self.tune()
        self.edit("tiles.yaml", "most: 60", "most: 49")
        self.assertEqual(self.exported("tiles.yaml"), ([48, 40], ""))


@needs("opencl")
class Defines(Case):
    SPEC = """
        parameters: {U: {values: [4], define: false}}
        arguments:
          y: {type: int, size: 8}
        kernels:
          a: {language: opencl, threads: 8, block: 8, options: "-D UNROLL=$U -cl-mad-enable",
              defines: {STEP: 1},
              code: "__kernel void a(__global int *y) { y[get_global_id(0)] = STEP + UNROLL; }"}
          b: {language: opencl, threads: 8, block: 8, defines: {MORE: 2},
              code: "__kernel void b(__global int *y) { y[get_global_id(0)] += MORE; }"}
        validators: [{argument: y, expression: 7}]
        timing: {samples: 1}
    """

    def lines(self, spec):
        self.ktune(self.write("two.yaml", spec))
        printed = self.ktune("export", "--format", "defines").stdout
        return [re.sub("^# .*: ", "", line) for line in printed.splitlines()]

    def test_one_line_serves_kernels_that_cannot_disturb_each_other(self):
        self.assertEqual(self.lines(self.SPEC), ["-DUNROLL=4 -DSTEP=1 -DMORE=2"])

    def test_kernels_that_could_get_a_line_each(self):
        first = ["kernel a", "-DUNROLL=4 -DSTEP=1", "kernel b"]
        self.assertEqual(self.lines(self.SPEC.replace("MORE", "STEP")), [*first, "-DSTEP=2"])
        shadowed = self.SPEC.replace(
            "y[get_global_id(0)] += MORE", "int STEP = MORE; y[get_global_id(0)] += STEP"
        )
        self.assertEqual(self.lines(shadowed), [*first, "-DMORE=2"])


class Headers(Case):
    def test_names_from_a_recording_stay_names(self):
        self.write("in.csv", 'class,2 d,"*/ x",status,time_ms\n1,0.5,"""\\",ok,1.5\n')
        self.ktune("import", "in.csv", "--name", "*/ #error\n", "--device", '"\\')
        self.ktune("export", "-o", "tuned.h")
        self.write("use.c", '#include "tuned.h"\nint main(void) { return 0; }\n')
        for compiler in (["c++", "-x", "c++"], ["cc", "-std=c99"]):
            subprocess.run([*compiler, *WARNINGS, "-c", "use.c"], cwd=self.dir, check=True)

    @needs("opencl")
    def test_the_example_launches_a_size_that_was_not_tuned(self):
        sets = ("--set", "n=4096", "--set", "BLOCK=128", "--set", "ITEMS=4")
        self.ktune(ROOT / "specs/saxpy.yaml", "--backend", "opencl", *sets)
        self.ktune("export", "-o", "tuned.h")
        example = ROOT / "share/examples/launch_tuned.c"
        flags = shlex.split(os.environ.get("KTUNE_TEST_OPENCL_FLAGS", "-lOpenCL"))
        subprocess.run(
            ["cc", "-std=c99", *WARNINGS, "-I.", example, *flags], cwd=self.dir, check=True
        )
        words = ["./a.out", ROOT / "kernels/saxpy.cl", "100003"]
        self.assertEqual(
            subprocess.check_output(words, cwd=self.dir, env=self.env, text=True),
            "nearest match, tuned for n=4096: BLOCK=128 ITEMS=4; 0 of 100003 wrong\n",
        )

    @needs("cuda")
    def test_the_shipped_sgemm_launches_from_its_header(self):
        spec = ROOT / "specs/sgemm.yaml"
        search = ("--searcher", "random", "--evaluations", 40)
        self.ktune(spec, "--backend", "cuda", "--set", "m=512,1024", *search)
        self.ktune("export", spec, "-o", "tuned.h")
        subprocess.run(
            ["nvcc", "-I.", "launch_sgemm.c", "-lcuda", "-lnvrtc"], cwd=self.dir, check=True
        )
        # No vector width but 1 divides the last size.
        for sizes, match in [
            ((512, 512, 512), "exact"),
            ((1024, 1024, 1024), "exact"),
            ((700, 1200, 64), "nearest"),
            ((1000, 333, 77), "nearest"),
        ]:
            words = ["./a.out", ROOT, *map(str, sizes)]
            printed = subprocess.check_output(words, cwd=self.dir, text=True)
            self.assertEqual(printed, f"{match}, 0 wrong\n", sizes)
