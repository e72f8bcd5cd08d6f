"""The files that go into a call beside its source: how they are found, and how edits show."""

import shutil
import subprocess
import unittest

import test_generators
from test_calls import SCALE_C, CallCase, needs_fortran

BY = "int by(void) {{ return {}; }}\n"
KERNEL = "source: f.c, call: scale, options: "


class FilesCase(CallCase):
    def setUp(self):
        super().setUp()
        self.write("f.c", "int by(void);" + SCALE_C.replace("3", "by()"))

    def build(self, *words):
        subprocess.run(words, cwd=self.dir, check=True)

    def shared(self, path, text, *options):
        self.write(path + ".c", text)
        self.build("cc", "-shared", "-fPIC", path + ".c", "-o", path, *options)

    def archive(self, path, value, flags="rcs"):
        self.write(path + ".c", BY.format(value))
        self.build("cc", "-c", "-fPIC", path + ".c", "-o", path + ".o")
        if "T" not in flags or not (self.dir / path).exists():
            self.build("ar", flags, path, path + ".o")

    def is_noticed(self, options, change):
        """The function is right at first, and wrong after the change."""
        self.ktune(self.spec(KERNEL + options))
        change()
        self.ktune("f.yaml", code=1)
        self.assertEqual(self.statuses(), ["ok", "wrong_result"])


class Edits(FilesCase):
    def test_an_archive_of_library_path(self):
        self.env["LIBRARY_PATH"] = str(self.dir / "lib")
        self.archive("lib/libby.a", 3)
        self.is_noticed("-lby", lambda: self.archive("lib/libby.a", 4))

    def test_a_thin_archive_s_member(self):
        self.archive("lib/libby.a", 3, "rcsT")
        self.is_noticed("-Llib -lby", lambda: self.archive("lib/libby.a", 4, "rcsT"))

    def test_what_a_library_needs(self):
        self.shared("lib/libin.so", "int in(void) { return 3; }")
        needs = ["-Llib", "-lin", "-Wl,-rpath,$ORIGIN"]
        self.shared("lib/libby.so", "int in(void);" + BY.format("in()"), *needs)
        self.is_noticed("-Llib -lby", lambda: self.shared("lib/libin.so", "int in() { return 4; }"))

    def is_noticed_in(self, variable, options):
        self.env[variable] = str(self.dir / "3")
        self.is_noticed(options, lambda: self.env.update({variable: str(self.dir / "4")}))
        self.env[variable] = f"{self.dir}/nowhere:{self.dir}/3"
        self.ktune("f.yaml")
        self.assertEqual(len(self.searched()), 2)

    def test_another_folder_of_headers(self):
        self.write("by.c", "#include <value.h>\n" + BY.format("VALUE"))
        for value in 3, 4:
            self.write(f"{value}/value.h", f"#define VALUE {value}\n")
        self.is_noticed_in("C_INCLUDE_PATH", "by.c")

    def test_another_folder_of_libraries(self):
        for value in 3, 4:
            self.archive(f"{value}/libby.a", value)
        self.is_noticed_in("LIBRARY_PATH", "-lby")

    def test_an_edit_during_the_run_stops_it(self):
        """The compiler makes the edit, when it first meets the second configuration."""
        self.write("by.c", BY.format(4))
        edit = f"""grep -q 3 "$BY" || echo '{BY.format(3)}' >"$BY" """
        (self.scratch / "cc.sh").write_text(f'case "$*" in *-O2*) {edit};; esac; exec cc "$@"')
        self.env.update(CC=f"sh {self.scratch}/cc.sh", BY=str(self.dir / "by.c"))
        self.spec(KERNEL + "by.c $LEVEL", parameters="{LEVEL: {values: [-O1, -O2], define: false}}")
        self.assertIn("by.c has changed during", self.ktune("f.yaml", "-j1", code=2).stderr)
        self.assertNotIn("ok", self.statuses())


class Check(FilesCase):
    def test_speed_is_undecided_without_the_former_file(self):
        self.write("by.c", BY.format(3))
        self.ktune(self.spec(KERNEL + "by.c"))
        self.write("by.c", BY.format("1 + 2"))
        for _ in range(2):
            self.assertIn("by.c has changed", self.ktune("check", "f.yaml", code=5).stdout)
        self.write("by.c", BY.format(4))
        self.ktune("check", "f.yaml", code=1)

    def test_headers_that_the_compiler_finds(self):
        self.write("f.c", "#include <value.h>\n" + SCALE_C.replace("3", "VALUE"))
        old, new = self.scratch / "old", self.scratch / "new"
        for folder, value in {old: "3", new: "(1 + 2)"}.items():
            folder.mkdir()
            (folder / "value.h").write_text(f"#define VALUE {value}\n")
        self.env["CPATH"] = str(old)
        self.ktune(self.spec("source: f.c, call: scale"))
        self.env["CPATH"] = str(new)
        self.assertIn("value.h has", self.ktune("check", "f.yaml", code=5).stdout)
        # As on another machine, which has the same header elsewhere.
        (old / "value.h").replace(new / "value.h")
        self.ktune("check", "f.yaml", "--threshold", "10000%")


class Linking(FilesCase):
    def test_two_builds_of_a_library_are_compared(self):
        for folder, value in {"a,b": 3, "a:b": 4}.items():
            name = "-Wl,-soname,libby.so"
            self.shared(f"{folder}/libby.so", BY.format(value), name)
        self.shared("other/libby.so", BY.format(5))
        self.env["LD_LIBRARY_PATH"] = f"{self.dir}/other:{self.env.get('LD_LIBRARY_PATH', '')}"
        values = '{FOLDER: {values: ["a,b", "a:b"], define: false}}'
        found = self.outcomes(KERNEL + "-L$FOLDER -lby", parameters=values)
        self.assertEqual((found["a,b"][0], found["a:b"][0]), ("ok", "wrong_result"))

    def test_each_build_gets_its_own_dependencies(self):
        for value in 3, 4:
            self.shared(f"v{value}/libin.so", f"int in(void) {{ return {value}; }}")
            needs = [f"-Lv{value}", "-lin", "-Wl,-rpath,$ORIGIN"]
            self.shared(f"v{value}/libby.so", "int in(void);" + BY.format("in()"), *needs)
        found = self.outcomes(KERNEL + "-L$FOLDER -lby", parameters="{FOLDER: [v3, v4]}")
        self.assertEqual((found["v3"][0], found["v4"][0]), ("ok", "wrong_result"))

    def test_a_script_in_a_library_s_place(self):
        self.shared("lib/libby.so.2", BY.format(3), "-Wl,-soname,libby.so.2")
        self.write("lib/libby.so", "INPUT(libby.so.2)\n")
        self.passes(KERNEL + "-Llib -lby")

    def test_paths_for_the_linker_start_at_the_spec(self):
        self.archive("lib/libby.a", 3)
        self.passes(KERNEL + "'-Wl,--whole-archive,lib/libby.a,--no-whole-archive'")

    def test_a_parameter_reaches_a_source_that_is_named_indirectly(self):
        self.write("by.c", BY.format("VALUE"))
        self.write("flags.txt", "-O1 'by.c'\n")
        self.passes(KERNEL + "'@flags.txt'", parameters="{VALUE: [3]}")
        self.passes(
            KERNEL + "$FILE", parameters="{VALUE: [3], FILE: {values: [by.c], define: false}}"
        )

    def test_cpp_beside_c(self):
        self.write("by.cpp", 'int *volatile p; extern "C" ' + BY.format("*(p = new int(3))"))
        self.passes(KERNEL + "by.cpp")

    @needs_fortran
    def test_fortran_beside_c(self):
        text = "integer function by() bind(C)\nprint *, 1\nby = VALUE\nend\n"
        self.write("by.f90", text)
        self.passes(KERNEL + "by.f90", parameters="{VALUE: [3]}")

    def test_the_summary_says_what_is_missing(self):
        self.write("more.c", "int lost(void);" + BY.format("lost()"))
        said = self.ktune(self.spec(KERNEL + "more.c"), code=1).stdout
        self.assertRegex(said, "more.c.*undefined reference to .lost")
        self.assertIn("cannot find -lnone", self.ktune(self.spec(KERNEL + "-lnone"), code=1).stdout)

    @unittest.skipUnless(shutil.which("nvcc"), "nvcc is not installed")
    def test_cuda(self):
        self.shared("a,b/libby.so", BY.format(3))
        self.write("more.cpp", 'extern "C" int by(); int more() { return by() * VALUE; }')
        self.write("f.cu", "int more(); void scale(float *, float *, int) { more(); }")
        kernel = "source: f.cu, call: scale, options: 'more.cpp -La,b -lby'"
        done = self.ktune(
            "compile", self.spec(kernel, parameters="{VALUE: [1]}"), "--arch", "sm_90", code=None
        )
        if "built without" in done.stderr:
            self.skipTest("ktune is built without CUDA")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


class Running(FilesCase):
    def test_it_runs_in_the_spec_s_folder(self):
        self.write("by.c", "#include <unistd.h>\n" + BY.format('3 + access("by.c", F_OK)'))
        self.spec(KERNEL + "by.c")
        self.ktune("run", f"{self.dir.name}/f.yaml", cwd=self.dir.parent)

    def test_openmp_without_its_option_is_pointed_out(self):
        self.write("f.c", SCALE_C.replace("    for", "#pragma omp parallel for\nfor"))
        self.assertIn("f.c:2: warning: OpenMP", self.ktune("run", self.spec(KERNEL + "-O1")).stderr)
        self.assertNotIn("OpenMP", self.ktune("run", self.spec(KERNEL + "-fopenmp")).stderr)


class Generators(test_generators.GeneratorCase):
    def test_data_that_only_the_winner_reads(self):
        body = [
            'terms = open(f"t{terms}.txt").read()',
            f'answer = {{"code": {test_generators.FILL}}}',
        ]
        self.prepare(body, terms="[1, 2]")
        self.write("t1.txt", "0")
        self.write("t2.txt", "3")
        self.ktune("g.yaml")
        self.write("t2.txt", "1 + 2")
        self.assertIn("another answer", self.ktune("check", "g.yaml", code=5).stdout)
        done = self.ktune("export", "g.yaml", "--format", "defines", code=1)
        self.assertIn("a generator gives another answer", done.stderr)
        self.write("t2.txt", "4")
        for _ in range(2):
            self.ktune("g.yaml", code=1)
        self.write("t2.txt", "3")
        self.ktune("g.yaml")
        self.assertEqual((self.winner(), len(self.searched())), ({"TERMS": 2}, 4))

    def test_the_summary_has_the_exception(self):
        self.prepare(['answer = asked["lost"]'])
        self.assertIn("KeyError: 'lost'", self.ktune("g.yaml", code=1).stdout)
