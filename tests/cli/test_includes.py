"""An #include means what it means to the compiler, and an edit to what it read measures again."""

import os

from portable import PortableCase, on
from support import BACKENDS

WITH_C = [backend for backend in BACKENDS if backend != "vulkan"]

SPEC = """
    parameters: {{MODE: {modes}}}
    arguments: {{y: {{type: int, size: 64}}}}
    kernels: {{k: {{source: k.any, threads: 64, block: 32, {keys}}}}}
    validators: [{{argument: y, expression: 7}}]
    """

NAMED_BY_MODE = """
    #define TEXT(name) #name
    #define HEADER(mode) TEXT(modes/mode.h)
    #include HEADER(MODE)
    """


def spec(keys="", modes="[1]"):
    return SPEC.format(keys=keys, modes=modes)


class Includes(PortableCase):
    def writes(self, value, before):
        self.kernel("k", "int *y", f"y[THREAD(x)] = {value};", before)

    def assert_right(self, keys=""):
        self.assertEqual(self.run_one(spec(keys))["status"], "ok")

    def test_a_header_may_include_itself(self):
        self.write(
            "twice.h",
            '#ifndef AGAIN\n#define AGAIN\n#include "twice.h"\n#else\n#define SEVEN 7\n#endif\n',
        )
        self.writes("SEVEN", '#include "twice.h"')
        self.assert_right()

    def test_a_header_that_two_paths_lead_to_is_read_once(self):
        self.write("my lib/seven.h", "#pragma once\nstruct Seven { int value; };\n")
        self.write("my lib/empty/note.txt", "")
        (self.dir / "link").symlink_to("my lib")
        names = ["<seven.h>", '"link/seven.h"', '"my lib/empty/../seven.h"']
        self.writes("7", "\n".join(f"#include {name}" for name in names))
        self.assert_right("include: my lib")

    def test_equal_headers_with_other_neighbours_stay_apart(self):
        for folder, value in ("old", 3), ("new", 7):
            self.write(f"{folder}/top.h", '#pragma once\n#include "middle.h"\n')
            self.write(f"{folder}/middle.h", '#pragma once\n#include "value.h"\n')
            self.write(f"{folder}/value.h", f"#define VALUE {value}\n")
        choice = '#if MODE == 0\n#include "old/top.h"\n#else\n#include "new/top.h"\n#endif'
        self.writes("VALUE", choice)
        self.assert_right()

    @on(*WITH_C)
    def test_which_header_a_macro_names_follows_the_folders_and_absolute_paths(self):
        self.env["KTUNE_CACHE_DIR"] = str(self.scratch / "compiled")
        (self.dir / "data.bin").write_bytes(b"\0")
        self.write("right/v.h", "#define VALUE 7\n")
        self.write("wrong/v.h", "#define VALUE 8\n")
        unrelated = '#define HAS(name) __has_include(name)\n#define INPUT "data.bin"\n'
        self.writes("VALUE", f"{unrelated}#define NAME <v.h>\n#include NAME")
        self.assert_right("include: right")
        self.run_one(spec("include: wrong"), code=1)
        self.write("../far.h", "#define VALUE 7\n")
        self.writes("VALUE", f'#define NAME "{self.scratch}/far.h"\n#include NAME')
        self.assert_right()
        self.write("../far.h", "#define VALUE 8\n")
        self.run_one(spec(), code=1)

    def test_headers_that_each_include_all_before_them_cost_no_more_than_their_text(self):
        for k in range(40):
            lines = [f"#include <h{j}.h>" for j in range(k)]
            self.write(f"lib/h{k}.h", "\n".join(["#pragma once", *lines, f"#define H{k} {k}\n"]))
        self.writes("H39 - H32", "#include <h39.h>")
        self.assert_right("include: lib")

    def test_folders_above_the_spec_and_absolute_ones_are_searched(self):
        self.write("../above/three.h", "#define THREE 3\n")
        self.write("../far/four.h", "#define FOUR 4\n")
        self.writes("THREE + FOUR + ZERO", "#include <three.h>\n#include <four.h>")
        self.write("first.h", "#define ZERO 0\n")
        first = "" if self.backend == "vulkan" else ", options: -include first.h"
        first = first or ", defines: {ZERO: 0}"
        self.assert_right(f"include: [../above, {self.scratch}/far]{first}")

    def test_an_error_names_the_header_and_its_line(self):
        self.write("lib/bad.h", "#pragma once\n\nint broken = absent;\n")
        self.writes("7", '#include "lib/bad.h"')
        message = self.run_one(spec(), code=1)["message"]
        self.assertRegex(message, r"(?m)(^| )lib/bad\.h[:(]3\b")
        self.assertIn("likely cause: absent is misspelt", message)
        self.assertNotIn("ktune.near", message)

    @on(*WITH_C)
    def test_a_header_that_appears_is_seen_by_has_include(self):
        tests = ['__has_include("local.h")', "__has_include(LOCAL)"]
        for number, test in enumerate(tests):
            self.writes("VALUE", f'#define LOCAL "local.h"\n#if {test}\n#define VALUE 7\n#endif')
            self.run_one(spec(), code=1)
            self.write("local.h", f"// {number}\n")
            self.assert_right()
            os.remove(self.dir / "local.h")

    @on(*WITH_C)
    def test_include_next_goes_on_to_the_next_folder(self):
        self.write("a/part.h", "#include_next <part.h>\n#define SEVEN (THREE + 4)\n")
        self.write("b/part.h", "#define THREE 3\n")
        self.writes("SEVEN", "#include <part.h>")
        self.assert_right("include: [a, b]")

    @on(*WITH_C)
    def test_an_edit_to_a_header_that_a_parameter_names_measures_again(self):
        self.env["KTUNE_CACHE_DIR"] = str(self.scratch / "compiled")
        self.write("modes/1.h", "#define VALUE 7\n")
        self.write("modes/2.h", '#include "inner.h"\n')
        self.write("modes/inner.h", "#define VALUE 7\n")
        self.write("modes/unread.h", "")
        self.writes("VALUE", NAMED_BY_MODE)
        text = spec(modes="[1, 2]")
        self.assert_outcomes(self.tune(text), "ok", "ok")
        self.write("modes/unread.h", "// an edit\n")
        self.assertEqual(len(self.tune(text)), 2)

        self.write("modes/inner.h", "#define VALUE 8\n")
        stale = self.ktune("export", "spec.yaml", "--format", "defines", code=1)
        self.assertIn("modes/inner.h has changed", stale.stderr)
        self.tune(text)
        self.assertCountEqual(self.statuses()[2:], ["ok", "wrong_result"])
        self.assertEqual(len(self.tune(text)), 4)
        self.assertIn("MODE=1", self.ktune("export", "spec.yaml", "--format", "defines").stdout)

        self.write("modes/inner.h", "#define VALUE 7\n")
        self.assertEqual(len(self.tune(text)), 4)
        self.assertEqual(self.sql("SELECT DISTINCT status FROM spec_results"), [("ok",)])

    @on(*WITH_C)
    def test_a_computed_header_that_is_shadowed_or_removed_measures_again(self):
        self.env["KTUNE_CACHE_DIR"] = str(self.scratch / "compiled")
        self.write("lib/modes/1.h", "#define VALUE 7\n")
        self.writes("VALUE", NAMED_BY_MODE)
        self.tune(spec("include: lib"))
        self.write("modes/1.h", "#define VALUE 8\n")
        self.ktune("export", "spec.yaml", "--format", "defines", code=1)
        self.tune(spec("include: lib"), code=1)
        os.remove(self.dir / "modes/1.h")
        os.remove(self.dir / "lib/modes/1.h")
        self.tune(spec("include: lib"), code=1)
        self.assertEqual(self.statuses(), ["ok", "wrong_result", "compile_failed"])

    @on("opencl")
    def test_sources_may_be_raw_strings_and_options_may_quote(self):
        self.write("common.opencl", '// a remark\nR"(\ntypedef WIDE wide;\n)"\n// the end\n')
        self.write("k.opencl", 'R"(\n__kernel void k(__global int *y) {\n)"\n')
        self.write("end.opencl", 'R"x(y[get_global_id(0)] = (wide)WORD[1]; })x"\n')
        options = r"""'-DWIDE="unsigned int" -D "WORD=\"a\\7\""'"""
        text = spec(f"options: {options}").replace("k.any", "[common.opencl, k.opencl, end.opencl]")
        self.assertEqual(self.run_one(text)["status"], "ok")

    @on(*WITH_C)
    def test_a_parameter_may_hold_quoted_options(self):
        self.writes("(WIDE)WORD[1] - 'b' + 7", "")
        modes = """{values: ['-DWIDE="unsigned int" -DWORD="ab"'], define: false}"""
        self.assertEqual(self.run_one(spec("options: $MODE", modes))["status"], "ok")
