"""What ships where there is a dispatch: the header, `pick`, the library and the views agree."""

import contextlib
import ctypes
import json
import random
import sqlite3
import subprocess
from pathlib import Path

from embedding import LIBRARY, LibraryCase, load_package, needs_modules
from support import ROOT
from workloads import WorkloadCase

ktune, _ = load_package()

WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
C99 = ["cc", "-std=c99"]
NATIVE = ["cc", "-std=gnu11", "-O2", "-march=native"]
# The macro keeps the header from the extensions of GCC.
CPP = ["c++", "-x", "c++", "-std=c++11", "-O1", "-march=native", "-D__CUDACC__"]
MATCHES = ["none", "same_vendor", "same_arch", "nearest_problem", "exact"]

# Reads a device's name and architecture and a problem from each line, and prints the pick as JSON.
PICKER = r"""
    #include <stdlib.h>
    #include "tuned.h"

    #ifndef tiles_VARIANTS
    #define tiles_VARIANTS(X)
    #define tiles_variant(device, problem) -1
    #endif
    #define CASE(variant, tile, ...) case variant: return tile;
    static long long tile_of(int variant)
    {
        switch (variant) { tiles_VARIANTS(CASE) }
        return 0;
    }

    int main(void)
    {
        static tiles_choice choice;
        char name[99], arch[99], word[2][99];
        while (scanf(" %98[^,],%98s %98s %98s", name, arch, word[0], word[1]) == 4) {
            ktune_device device = {name, arch, NULL, NULL};
            tiles_problem problem = {MEMBERS};
            int match = (int)tiles_pick(&device, &problem, &choice);
            long long tile = choice.winner ? choice.winner->config.TILE : 0;
            if (tiles_variant(&device, &problem) != choice.variant ||
                (choice.variant >= 0 && tile_of(choice.variant) != tile))
                return 1;
            printf("[%d, %d, %lld, %llu]\n", match, choice.variant, tile,
                   choice.launch_count ? choice.launches[0].grid[0] : 0);
        }
        return 0;
    }
"""

NOTHING = ("none", None, 0, 0)
OWN = "Scripted gpu4"


def summed_up(match, variant, config, launches):
    return match, variant, config["TILE"], launches[0]["grid"][0] if launches else 0


@needs_modules("numpy")
class PickCase(LibraryCase, WorkloadCase):
    """An answer is the match, the variant, its TILE and its blocks."""

    members = "atoll(word[0])"

    def setUp(self):
        super().setUp()
        self.edit("tiles.yaml", "STYLE: [1, 2, 3]", "STYLE: [2]")

    def tune(self, *words, **options):
        """Listed sizes are searched whole, so that their variants owe nothing to chance."""
        has_range = "from:" in (self.dir / "tiles.yaml").read_text()
        return self.ktune("tiles.yaml", "--evaluations", 7 if has_range else 21, *words, **options)

    def from_header(self, problems, device=OWN, arch="-", compiler=C99):
        self.ktune("export", "-o", "tuned.h")
        self.write("pick.c", PICKER.replace("MEMBERS", self.members))
        subprocess.run([*compiler, *WARNINGS, "pick.c", "-o", "pick"], check=True)
        words = [[*map(str, problem.values()), "-"][:2] for problem in problems]
        lines = "".join(f"{device},{arch} {first} {second}\n" for first, second in words)
        answers = subprocess.check_output(["./pick"], input=lines, text=True).splitlines()
        return [
            (MATCHES[match], None if variant < 0 else variant, tile, blocks)
            for match, variant, tile, blocks in map(json.loads, answers)
        ]

    def from_library(self, problems):
        tuner = self.tuner("tiles.yaml")
        for problem in problems:
            tuner.set(**problem)
            try:
                found = tuner.lookup()
            except (ktune.InputError, ktune.NonePassed):
                found = None
            launches = found and found.document["launches"]
            yield (
                summed_up(MATCHES[found.match], found.variant, found, launches)
                if found and found.match
                else NOTHING
            )

    def from_command(self, problem, *words, spec="tiles.yaml"):
        sets = [f"--set={name}={value}" for name, value in problem.items()]
        text = self.ktune("pick", spec, *sets, *words, "--json", code=None).stdout
        keys = "match", "variant", "config", "launches"
        return summed_up(*(json.loads(text)[key] for key in keys)) if text else NOTHING

    def assert_all_agree(self, problems, compilers=(C99,)):
        answers = list(self.from_library(problems))
        for compiler in compilers:
            self.assertEqual(self.from_header(problems, compiler=compiler), answers)
        for problem, answer in (problems[0], answers[0]), (problems[-1], answers[-1]):
            self.assertEqual(self.from_command(problem, "--device", OWN), answer)
        return answers

    def measured(self):
        """Each size of the dispatch, with its variant."""
        rows = self.sql("SELECT problem, variant FROM dispatch_sizes")
        return [json.loads(problem) for problem, _ in rows], [variant for _, variant in rows]

    def winners(self):
        rows = self.sql("SELECT problem ->> 'n', config FROM best")
        return {n: json.loads(config) for n, config in rows}


def some_sizes(count, most=13):
    rng = random.Random(count)
    return [{"n": int(2 ** rng.uniform(0, most))} for _ in range(count)]


class Agreement(PickCase):
    def test_at_measured_and_other_sizes_with_each_compiler(self):
        self.add_to_spec("constraints: [TILE < 256 or n % 2 == 0]")
        self.tune()
        sizes, variants = self.measured()
        others = [each for each in some_sizes(60) if each not in sizes]
        beyond = [{"n": 2**31 - 1}, {"n": 2**31}]
        answers = self.assert_all_agree(sizes + others + beyond, [NATIVE, CPP])
        self.assertEqual(
            [each[:2] for each in answers[: len(sizes)]], [("exact", v) for v in variants]
        )
        self.assertEqual({match for match, *_ in answers[len(sizes) : -1]}, {"nearest_problem"})
        self.assertEqual(answers[-1], NOTHING)
        self.assertGreater(len({answer[1] for answer in answers[len(sizes) : -1]}), 1)
        for problem, (_, variant, tile, blocks) in zip(sizes + others, answers, strict=False):
            self.assertEqual(tile, self.variants()[variant]["TILE"])
            self.assertEqual(blocks, -(-problem["n"] // tile))
            self.assertTrue(tile < 256 or problem["n"] % 2 == 0)
        configs = self.variants()
        self.assertEqual(
            self.winners(), {s["n"]: configs[v] for s, v in zip(sizes, variants, strict=True)}
        )

    def test_on_estimates_that_the_fit_seldom_makes(self):
        """Close ones, so that a wrong rounding shows, in plain and in checked arithmetic."""
        self.list_sizes([16, 100, 700, 2048])
        self.edit("tiles.yaml", "  n: {type: int}", "  n: {type: long}")
        self.tune()
        self.assertGreater(len(self.variants()), 2)
        for estimates in (
            ["0.1 * n + 0.2 * n", "0.3 * n", "n / 10 + n / 5", "n * 0.4 - n / 10"],
            [
                "ceil_div(n / 2, 3) + (0.5 if n % 3 and n % 7 > 2 else 0)",
                "round_up(n, 6) / 6 + min(n % 5, 0.25)",
                "ceil(n / 6) + max(n % 4 - 2, 0) / 8",
                "int(n / 6) + n // 3 % 2 + (n % 11 == 0)",
            ],
            [
                "a = min(max(99 // n, 1), n, 8); b = ceil_div(n, a); b * a * (n + 9.0) / (n + 8.0)",
                "a = n % 5; unused = ceil_div(n, 3); n + 0.5 * a * (a > 1)",
                "a = ceil_div(n, 3) if n % 2 > 0 else ceil_div(n, 4); 3.5 * a",
                "min(0.5 * (n + 40), 0.9 * (n + 7))",
            ],
            ["a = 1 // (n % 2); n", "a = n; b = a + 1; b", "n + 2", "n + 3"],
            ["n * n * n", "n * n * n + n % 3 - 1", "n * n * n + 1 / (n % 5)", "1e300"],
        ):
            with self.subTest(estimates[0]):
                for k, text in enumerate(estimates):
                    self.sql(f"UPDATE kt_dispatch_estimate SET cost = '{text}' WHERE variant = {k}")
                compilers = [NATIVE, CPP] if "0.1" in estimates[0] else [NATIVE]
                answers = self.assert_all_agree(some_sizes(80, 30), compilers)
                self.assertGreater(len({variant for _, variant, *_ in answers}), 1)

    def test_a_repeated_formula_is_written_once_and_fails_only_where_it_is_used(self):
        self.list_sizes([17, 100, 2047])
        self.add_to_spec("derived: {rest: n % 8, turns: 77777 // rest}")
        self.edit("tiles.yaml", "n / TILE", '"turns + turns * turns % 5 if rest else n / TILE"')
        self.tune("--variants", 1)
        answers = self.assert_all_agree([{"n": n} for n in (64, 65, 67, 2048)])
        self.assertEqual({each[0] for each in answers}, {"nearest_problem"})
        self.assertEqual(Path("tuned.h").read_text().count("77777)"), 1)

    def test_text_values_have_variants_of_their_own(self):
        self.members = "atoll(word[0]), word[1]"
        self.edit("tiles.yaml", "{from: 16, to: 2048}", "[16, 300, 2048], kind: [\"'a'\", \"'b'\"]")
        self.add_to_spec("constraints: [\"(TILE > 32) == (kind == 'a')\"]")
        self.tune()
        problems = [size | {"kind": kind} for size in some_sizes(6) for kind in "abc"]
        quoted = [each | {"kind": repr(each["kind"])} for each in problems]
        answers = self.from_header(problems)
        self.assertEqual(answers, list(self.from_library(quoted)))
        for problem, (_, _, tile, _) in zip(problems, answers, strict=True):
            self.assertEqual("c" if not tile else "a" if tile > 32 else "b", problem["kind"])

    def test_each_text_value_may_be_tuned_by_itself(self):
        self.members = "atoll(word[0]), word[1]"
        self.edit("tiles.yaml", "{from: 16, to: 2048}", "[16, 2048], kind: \"'a'\"")
        self.tune("--set", "kind='b'")
        self.tune()
        self.tune("--set", "n=77")
        self.assertEqual(self.from_command({"n": 77})[0], "exact")
        self.assertEqual(self.from_command({"n": 16, "kind": "'b'"})[0], "exact")
        problems = [{"n": 16, "kind": "a"}, {"n": 16, "kind": "b"}, {"n": 77, "kind": "a"}]
        matches = [match for match, *_ in self.from_header(problems)]
        self.assertEqual(matches, ["exact", "exact", "nearest_problem"])

    def test_launches_without_a_form_in_c_still_serve_the_measured_sizes(self):
        self.list_sizes([16, 17, 700, 2047, 2048])
        self.edit("tiles.yaml", "block: 1,", "block: int(log2(n)),")
        self.tune()
        sizes, _ = self.measured()
        self.assertEqual({match for match, *_ in self.assert_all_agree(sizes)}, {"exact"})
        self.assertEqual(self.from_header([{"n": 18}]), [NOTHING])
        self.assertIn("form in C", self.ktune("export", "-o", "tuned.h").stderr)

    def test_other_devices_get_the_same_rule_or_the_safest_variant(self):
        self.list_sizes([16, 100, 700, 2048])
        self.edit("tiles.yaml", "block: 1,", "block: TILE,")
        self.tune()
        problems = [{"n": 2048}, {"n": 2000}, {"n": 20}]
        own = self.from_header(problems)
        similar = [("same_arch", *answer[1:]) for answer in own]
        self.assertEqual(self.from_header(problems, "other", "scripted"), similar)
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu9"
        self.assertEqual([self.from_command(each) for each in problems], similar)
        safest = self.from_header(problems, "other")
        self.assertEqual(
            [self.from_command(each, "--device", "other") for each in problems], safest
        )
        self.assertGreater(own[0][2], 128)
        self.assertEqual({(match, tile <= 128) for match, _, tile, _ in safest}, {("none", True)})

    def test_a_device_without_a_dispatch_keeps_its_winners(self):
        self.list_sizes([16, 2048])
        self.tune()
        self.edit("tiles.yaml", "dispatch: {variants: 4}", "")
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu9"
        self.tune()
        problems = [{"n": 2048}, {"n": 30}]
        for device, has_variants in (OWN, True), ("Scripted gpu9", False):
            answers = self.from_header(problems, device, "scripted", CPP)
            self.assertEqual(
                [self.from_command(each, "--device", device) for each in problems], answers
            )
            self.assertEqual(
                [(match, variant is not None) for match, variant, *_ in answers],
                [("exact", has_variants), ("nearest_problem", has_variants)],
            )

    def test_a_recording_is_picked_from_by_its_estimates(self):
        self.members = "atoll(word[0]), word[1]"
        rows = [
            f"{n},{kind},{tile},1,ok,{-(-n // tile // 4) * (tile + 24) * (1 + (kind == 'half'))}"
            for n in range(16, 2048, 170)
            for kind in ("half", "float")
            for tile in (8, 64, 512)
        ]
        self.write("tiles.csv", "\n".join(["n,kind,TILE,STYLE,status,time_ms", *rows]))
        for command in "import", "replay":
            self.ktune(command, "tiles.csv", "--problem", "n,kind")
        ((device,),) = self.sql("SELECT DISTINCT device FROM dispatch")
        problems = [size | {"kind": "half"} for size in [{"n": 186}, *some_sizes(8)]]
        answers = [self.from_command(each, spec="tiles") for each in problems]
        self.assertEqual(self.from_header(problems, device), answers)
        self.assertEqual([match for match, *_ in answers[:2]], ["exact", "nearest_problem"])
        self.assertGreater(len({tile for _, _, tile, _ in answers}), 1)
        for sets, message in (
            (["n=5"], "needs a value for kind"),
            (["n=5", "kind=halt"], "no such kind; did you mean 'half'"),
            (["n=five", "kind=half"], "n=five: it must be one number"),
            (["n=5", "kinds=half"], "has no 'kinds', but n, kind"),
        ):
            done = self.ktune("pick", "tiles", *(f"--set={each}" for each in sets), code=2)
            self.assertIn(message, done.stderr)


class ComputedValues(PickCase):
    """The header is given r and kind, and 0 for the members that follow them."""

    members = "atoll(word[0]), word[1], 0, 0, 0"

    def write_problem(self, formula, sizes=(4, 30, 500)):
        kinds = "[\"'a'\", \"'b'\"]"
        problem = f'{{r: {list(sizes)}, kind: {kinds}, n: "{formula}", wide: r + 1, half: r / 4.0}}'
        self.edit("tiles.yaml", "{n: {from: 16, to: 2048}}", problem)

    def assert_header_computes(self):
        self.write_problem("wide * (3 if kind == 'a' else 4)")
        self.tune()
        problems = [{"r": r, "kind": kind} for r in (30, 31, 400) for kind in "ab"]
        answers = self.from_header(problems, compiler=CPP)
        quoted = [each | {"kind": repr(each["kind"])} for each in problems]
        self.assertEqual(answers, list(self.from_library(quoted)))
        self.assertEqual([each[0] for each in answers], ["exact"] * 2 + ["nearest_problem"] * 4)
        self.assertEqual(answers[-1][3], -(-1604 // answers[-1][2]))
        self.assertEqual(self.from_header([{"r": 2**62, "kind": "a"}]), [NOTHING])

    def test_with_a_dispatch(self):
        self.assert_header_computes()

    def test_with_winners(self):
        self.edit("tiles.yaml", "dispatch: {variants: 4}", "")
        self.assert_header_computes()

    def test_a_formula_without_a_form_in_c_needs_its_value(self):
        self.write_problem("int(log2(r)) * 100", [4])
        self.tune()
        self.assertIn("unless it is given n,", self.ktune("export", "-o", "tuned.h").stderr)
        self.assertEqual(self.from_header([{"r": 4, "kind": "a"}]), [NOTHING])
        self.members = "atoll(word[0]), word[1], 200, 0, 0"
        self.assertEqual(self.from_header([{"r": 4, "kind": "a"}])[0][0], "exact")


class Changes(PickCase):
    def test_an_edit_drops_the_dispatch_and_is_told_once(self):
        self.tune("--variants", 3)
        before = self.ktune("export", "--format", "header").stdout
        self.edit("tiles.script", "/ 1000", "/ 999")
        for words in ("export", "--format", "header"), ("best",), ("pick", "--set", "n=99"):
            done = self.ktune(*words, "tiles.yaml", code=1)
            self.assertEqual(done.stderr.count("tiles.script has changed"), 1, done.stderr)
            self.assertIn("ktune tune tiles.yaml --backend scripted --variants 3\n", done.stderr)
        self.assertEqual(list(self.from_library([{"n": 16}])), [NOTHING])
        self.edit("tiles.script", "/ 999", "/ 1000")
        self.assertEqual(self.ktune("export", "--format", "header").stdout, before)

    def test_a_check_after_an_edit_brings_it_back_at_every_size(self):
        self.tune()
        problems = self.measured()[0] + some_sizes(5)
        before = list(self.from_library(problems))
        self.edit("tiles.script", "/ 1000", "/ 1001")
        self.ktune("check", "tiles.yaml")
        self.assertEqual(self.assert_all_agree(problems), before)
        self.assertEqual(self.ktune("export", "--format", "json").stderr, "")

    def test_a_new_constraint_drops_a_variant_at_once(self):
        self.tune()
        sizes, variants = self.measured()
        tile = self.variants()[variants[0]]["TILE"]
        self.add_to_spec(f"constraints: [TILE != {tile}]")
        answers = self.assert_all_agree(sizes + some_sizes(10))
        left = {each["TILE"] for each in self.variants()} - {tile}
        self.assertEqual({each[2] for each in answers}, left)
        (best,) = self.json("best", "tiles.yaml", "--set", f"n={sizes[0]['n']}")
        self.assertEqual(best["config"]["TILE"], answers[0][2])
        told = self.ktune("export", "--format", "json").stderr
        self.assertRegex(told, r"\Aktune: tiles on .*: the dispatch has lost 1 of its \d variants")

    def test_without_a_constraint_that_they_were_tried_under_no_variant_ships(self):
        self.add_to_spec("constraints: [n % 2 == 0]")
        self.list_sizes([16, 2048])
        self.tune()
        self.edit("tiles.yaml", "[n % 2 == 0]", "[]")
        self.assertEqual(self.from_command({"n": 17}), NOTHING)
        self.assertIn("yet to be tried", self.ktune("export", "-o", "tuned.h", code=1).stderr)
        self.tune()
        self.assertEqual(self.from_command({"n": 17})[0], "nearest_problem")

    def test_a_variant_that_fails_at_any_size_serves_no_other(self):
        self.list_sizes([16, 100, 700, 2048])
        self.add_statements("if n == 1999 and TILE > 64: y[0] = 7")
        self.tune()
        tile = self.pick(2048)["TILE"]
        self.tune("--set", "n=1999", "--set", f"TILE=64,{tile}")
        self.assertIn("wrong_result", self.statuses())
        answers = self.assert_all_agree([{"n": n} for n in (2048, 2000, 16)])
        self.assertFalse({each[2] for each in answers} & {0, tile})

        self.add_to_spec("constraints: [n != 1999 or TILE <= 64]")
        self.assertEqual(self.pick(2048)["TILE"], tile)

    def test_a_spec_that_loses_its_dispatch_is_tuned_and_shipped_as_before(self):
        self.tune("--variants", 1)
        self.list_sizes([16, 2048])
        self.edit("tiles.yaml", "dispatch: {variants: 4}", "")
        self.assertEqual(self.from_command({"n": 16})[1], 0)
        self.ktune("tiles.yaml")
        self.assertEqual(self.sql("SELECT * FROM dispatch"), [])
        self.assertEqual(self.from_command({"n": 16}), ("exact", None, 8, 2))
        self.assertEqual([self.winners()[n]["TILE"] for n in (16, 2048)], [8, 512])
        self.assertEqual(self.ktune("export", "--format", "header").stderr, "")

    def test_a_database_of_format_1_takes_a_dispatch(self):
        scripts = ROOT / "src/store/schema_1.sql", Path(__file__).with_name("format_1.sql")
        with contextlib.closing(sqlite3.connect("ktune.db")) as database:
            database.executescript("".join(script.read_text() for script in scripts))
        before = self.sql("SELECT * FROM best")
        self.assertIsNone(self.json("pick", "scale", "--set", "n=64", "--device", "old")["variant"])
        self.list_sizes([16, 2048])
        self.tune()
        after = self.sql("SELECT * FROM best WHERE name != 'tiles'")
        self.assertEqual([row[: len(before[0])] for row in after], before)
        self.assertEqual([each[0] for each in self.from_header([{"n": 16}])], ["exact"])


class Formats(PickCase):
    def test_json_and_defines_give_the_variants_or_the_one_for_a_problem(self):
        self.tune()
        sizes, variants = self.measured()
        exported = json.loads(self.ktune("export", "--format", "json").stdout)
        self.assertEqual(
            [(each["variant"], each["config"], each["estimate"]) for each in exported],
            [
                (variant, json.loads(config), estimate)
                for variant, config, estimate in self.sql(
                    "SELECT variant, config, estimate FROM dispatch"
                )
            ],
        )
        for each in exported:
            served = [s for s, v in zip(sizes, variants, strict=True) if v == each["variant"]]
            self.assertEqual(each["sizes"], served)
        flags = [f"-DTILE={each['TILE']} -DSTYLE={each['STYLE']}" for each in self.variants()]
        lines = self.ktune("export", "--format", "defines").stdout.splitlines()
        self.assertEqual(lines[1::2], flags)
        self.assertRegex(lines[2], "^# tiles .*: variant 1$")

        _, variant, _, blocks = self.from_command({"n": 1234})
        words = "export", "tiles.yaml", "--set", "n=1234", "--format"
        self.assertEqual(self.ktune(*words, "defines").stdout, flags[variant] + "\n")
        (one,) = json.loads(self.ktune(*words, "json").stdout)
        self.assertEqual((one["launches"][0]["grid"][0], one["time_ms"]), (blocks, None))

        self.assertIn("'n' is a range", self.ktune("pick", "tiles.yaml", code=2).stderr)
        with self.assertRaisesRegex(ktune.InputError, "'n' is a range"):
            self.tuner("tiles.yaml").lookup()

    def test_the_c_library_names_the_variant(self):
        library, tuner = ctypes.CDLL(LIBRARY), ctypes.c_void_p()
        self.assertEqual(library.ktune_open(b"tiles.yaml", ctypes.byref(tuner)), 0)
        self.addCleanup(library.ktune_close, tuner)
        library.ktune_config_json.restype = ctypes.c_char_p

        def variant_at(n):
            config = ctypes.c_void_p()
            library.ktune_set(tuner, b"n", str(n).encode())
            self.assertEqual(library.ktune_lookup(tuner, ctypes.byref(config), None), 0)
            self.addCleanup(library.ktune_config_free, config)
            return json.loads(library.ktune_config_json(config)).get("variant")

        self.assertIsNone(variant_at(16))
        self.list_sizes([16, 2048])
        self.tune()
        self.assertEqual([variant_at(16), variant_at(2048)], self.measured()[1])
