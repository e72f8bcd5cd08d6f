"""`ktune export --embed`: headers are compiled, and their binaries are loaded and run."""

import contextlib
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import unittest
from pathlib import Path

import test_mpi
import test_reuse
import workloads
from support import BACKENDS, ROOT, Case, ScriptedCase, needs

WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]

# A script's binary is its text, macros first. The objective makes the largest TILE win.
SPEC = """
    name: tiles
    problem: {n: [96, 960]}
    parameters: {TILE: [1, 2, 4]}
    constraints: [n % TILE == 0]
    arguments:
      y: {type: uint, size: 64}
      turns: {type: int, value: n}
    kernels:
      spin: {source: tiles.script, block: 64, threads: 64}
    validators: [{argument: y, expression: i}]
    objective: {maximize: TILE}
    timing: {samples: 1}
"""
SCRIPT = "time TILE\ny[i] = i\n"

# Takes a device's name and architecture, and n. Prints each launch, and then its code.
PICKER = r"""
    #include <stdlib.h>
    #include "tuned.h"
    #include "tuned.h"

    int main(int argc, char **argv)
    {
        ktune_device device = {argv[1], argv[2], "V", NULL};
        NAME_problem problem = {atoll(argv[argc - 1])};
        NAME_choice choice;
        NAME_pick(&device, &problem, &choice);
        for (int k = 0; k < choice.launch_count; k++) {
            const ktune_binary *binary = &choice.winner->binaries[k];
            if ((size_t)binary->code % 8 || binary->program >= NAME_PROGRAMS ||
                binary->kernel >= NAME_KERNELS)
                return 1;
            printf("%s(", binary->entry);
            for (size_t at = 0; at < binary->argument_count; at++)
                printf("%s%s %s%s", at ? ", " : "", binary->arguments[at].type,
                       binary->arguments[at].kind == KTUNE_ARGUMENT_BUFFER ? "*" : "",
                       binary->arguments[at].name);
            printf(")");
            for (size_t at = 0; at < binary->symbol_count; at++)
                printf(" %s=%s", binary->symbols[at].argument, binary->symbols[at].symbol);
            printf("\n");
            if (binary->code)
                fwrite(binary->code, 1, binary->size, stdout);
        }
        return 0;
    }
"""


class Embedded(Case):
    def compile(self, *words, compiler=("cc", "-std=c99")):
        subprocess.run([*compiler, *WARNINGS, "-I.", *map(str, words)], cwd=self.dir, check=True)

    def embed(self, *words, code=0):
        return self.ktune("export", "--embed", "-o", "tuned.h", *words, code=code).stderr

    def build_picker(self, name="tiles", *words):
        notes = self.embed(*words)
        self.write("pick.c", PICKER.replace("NAME", name))
        self.compile("pick.c", "-o", "pick")
        return notes

    def pick(self, n, device=None, arch=""):
        ((tuned_on,),) = self.sql("SELECT device FROM kt_target ORDER BY id DESC LIMIT 1")
        return subprocess.check_output(["./pick", device or tuned_on, arch, str(n)], cwd=self.dir)

    def macros(self, n, **device):
        """Those at the start of the script that is picked."""
        lines = re.findall(r"#define (\w+) (\d+)\n", self.pick(n, **device).decode())
        return {name: int(value) for name, value in lines}

    def tiles(self, *sizes, **device):
        return [self.macros(n, **device).get("TILE") for n in sizes]

    def count(self, table, db="ktune.db"):
        return self.sql(f"SELECT count(*) FROM {table}", db)[0][0]


class Tiles(Embedded, ScriptedCase):
    def setUp(self):
        super().setUp()
        self.write("tiles.yaml", SPEC)
        self.write("tiles.script", SCRIPT)


class Headers(Tiles):
    def test_each_size_gets_the_binary_of_its_configuration_from_the_database_alone(self):
        self.ktune("tiles.yaml")
        self.assertEqual((self.count("kt_kernel"), self.count("kt_binary")), (6, 3))
        for name in "tiles.yaml", "tiles.script":
            (self.dir / name).unlink()
        shutil.rmtree(self.env["KTUNE_CACHE_DIR"], ignore_errors=True)
        self.env["KTUNE_WORKER"] = "/nowhere"
        self.build_picker()
        self.assertEqual(self.tiles(96, 960, 100, 102, 101), [4, 4, 4, 2, 1])
        printed = self.pick(96).decode()
        self.assertTrue(printed.startswith("spin(uint32 *y, int32 turns)\n"), printed)
        self.assertIn(SCRIPT, printed)
        self.assertEqual((self.dir / "tuned.h").read_text().count("long long ktune_code_"), 3)
        self.assertEqual(self.tiles(96, device="other", arch="scripted"), [4])
        self.assertEqual(self.macros(96, device="other", arch="other"), {})

    def test_a_binary_with_a_size_in_it_serves_no_other(self):
        self.edit("tiles.yaml", "block:", "defines: {HALF: half}, block:")
        self.edit("tiles.yaml", "arguments:", "derived: {half: n // 2}\narguments:")
        self.edit("tiles.script", "time TILE", "time TILE + HALF")
        self.ktune("tiles.yaml")
        self.assertIn("serves only the problem that it was built for", self.build_picker())
        picked = [self.macros(n) for n in (96, 960, 100)]
        self.assertEqual(picked, [{"TILE": 4, "HALF": 48}, {"TILE": 4, "HALF": 480}, {}])
        self.assertEqual(self.macros(960, device="other", arch="scripted"), picked[1])

    def test_each_launch_has_its_own_binary_and_arguments(self):
        second = "  last: {source: last.script, block: 64, threads: 64, arguments: [turns, y]}\n"
        steps = "steps: [{launch: spin}, {launch: last}]\n"
        self.edit("tiles.yaml", "validators:", f"{second}{steps}validators:")
        self.write("last.script", "time 7\n")
        self.ktune("tiles.yaml", "--set", "n=96")
        self.build_picker()
        first, last = self.pick(96).decode().split("last(int32 turns, uint32 *y)\n")
        self.assertIn(SCRIPT, first)
        self.assertIn("time 7", last)
        self.assertNotIn(SCRIPT, last)
        self.assertEqual(self.count("kt_binary"), 4)

    def test_headers_with_and_without_binaries_go_together(self):
        self.ktune("tiles.yaml")
        self.write("again.yaml", SPEC.replace("name: tiles", "name: again"))
        self.ktune("again.yaml", "knob.yaml")
        self.ktune("export", "tiles", "--embed", "-o", "tiles.h")
        self.ktune("export", "again", "--embed", "-o", "again.h")
        self.ktune("export", "knob", "-o", "bare.h")
        self.ktune("export", "tiles", "-o", "plain.h")
        self.embed()
        names = ROOT / "src/api/ktune.h", "bare.h", "tiles.h", "again.h", "plain.h"
        self.write("use.c", "".join(f'#include "{name}"\n' for name in names))
        self.write("all.c", '#include "tiles.h"\n#include "tuned.h"\n')
        self.compile("-c", "use.c", "all.c")
        self.compile("-c", "use.c", "all.c", compiler=("c++", "-x", "c++", "-std=c++11"))
        self.write("late.c", '#include "plain.h"\n#include "tiles.h"\n')
        said = subprocess.run(["cc", "-c", "late.c"], cwd=self.dir, capture_output=True, text=True)
        self.assertIn("a header without binaries for tiles was included before", said.stderr)

    def test_what_cannot_be_embedded_is_refused(self):
        self.write("old.csv", "TILE,status,time_ms\n1,ok,2.0\n")
        self.ktune("import", "old.csv", "--name", "tiles")
        self.assertIn("there is nothing to embed", self.embed(code=2))
        self.assertFalse((self.dir / "tuned.h").exists())
        said = self.ktune("export", "--embed", "--format", "json", code=2).stderr
        self.assertIn("--embed is only for --format header", said)
        self.ktune("tiles.yaml")
        self.assertIn("imported ones, have no binary", self.build_picker())
        self.assertEqual(self.macros(96, device="unknown"), {})
        self.sql("UPDATE kt_binary SET bytes = replace(bytes, 'TILE 4', 'TILE 8')")
        self.assertIn("a stored binary is damaged", self.embed(code=3))


class Databases(Tiles):
    def test_tuning_or_checking_again_brings_back_what_is_missing(self):
        self.ktune("tiles.yaml")
        for command, for_101 in ("check", None), ("tune", 1):
            with self.subTest(command):
                self.sql("DELETE FROM kt_kernel")
                self.assertEqual(self.count("kt_binary"), 0)
                self.assertRegex(self.embed(code=2), "no binaries of TILE=4 for tiles n=96 .* tune")
                self.ktune(command, "tiles.yaml")
                self.assertEqual("does not offer" in self.build_picker(), not for_101)
                self.assertEqual(self.tiles(96, 101), [4, for_101])
        self.assertEqual(len(self.searched()), 6)

    def test_a_check_stores_the_edited_kernel_and_old_revisions_lose_theirs(self):
        self.ktune("tiles.yaml", "--set", "n=96")
        self.edit("tiles.yaml", "[96, 960]", "96")
        for edit in range(4):
            self.write("tiles.script", f"{SCRIPT}time TILE + 0 * {edit}\n")
            self.ktune("check" if edit == 3 else "tune", "tiles.yaml")
        self.build_picker()
        self.assertIn(b"0 * 3", self.pick(96))
        self.assertEqual(self.count("kt_binary"), 3 + 3 + 1)

    def test_a_check_with_another_driver_brings_them_too(self):
        self.ktune("tiles.yaml")
        self.sql("UPDATE kt_revision SET key = randomblob(16)")
        self.sql("DELETE FROM kt_kernel")
        self.ktune("check", "tiles.yaml")
        self.build_picker()
        self.assertEqual(self.tiles(96, 960), [4, 4])

    def test_only_what_has_passed_the_trials_is_kept(self):
        self.add_to_script("if TILE == 4: y[i] = 0", name="tiles.script")
        self.ktune("tiles.yaml", "--set", "n=96", "--set", "TILE=range(1, 97)")
        self.assertEqual(self.count("kt_binary"), self.count("kt_verdict"))
        self.assertEqual(self.count("kt_binary WHERE instr(bytes, 'TILE 4' || x'0a')"), 0)
        self.sql("DELETE FROM kt_verdict")
        self.assertEqual(self.count("kt_binary"), 0)

    def test_a_merge_keeps_them_each_once(self):
        for n in 96, 960:
            self.ktune("tiles.yaml", "--set", f"n={n}", "--db", f"{n}.db")
        for _ in range(2):
            self.ktune("merge", "96.db", "960.db")
        self.assertEqual((self.count("kt_kernel"), self.count("kt_binary")), (6, 3))
        self.build_picker()
        self.assertEqual(self.tiles(960, 101), [4, 1])


class Dispatches(Embedded, workloads.WorkloadCase):
    def assert_as_ktune_picks(self, sizes, with_size=False):
        for n in sizes:
            config = self.json("pick", "tiles.yaml", "--set", f"n={n}")["config"]
            self.assertEqual(self.macros(n), config | ({"N": n} if with_size else {}))

    def test_each_variant_has_one_binary_for_all_sizes(self):
        self.ktune("tiles.yaml", "--evaluations", 8)
        self.assertEqual(self.build_picker(), "")
        self.assert_as_ktune_picks([16, 97, 333, 1500, 2048, 5000])
        codes = (self.dir / "tuned.h").read_text().count("long long ktune_code_")
        self.assertEqual(codes, len(self.variants()))
        self.assertGreater(codes, 1)
        self.assertEqual(self.macros(333, device="other", arch="scripted"), self.macros(333))
        self.assertEqual(self.macros(333, device="other", arch="other"), {})

        self.sql("DELETE FROM kt_kernel")
        self.assertIn("to store them, tune it again", self.embed(code=2))
        self.ktune("tiles.yaml", "--evaluations", 8)
        self.embed()

    def test_with_sizes_as_macros_each_measured_size_has_its_own(self):
        self.list_sizes([32, 200, 1024, 2000])
        self.edit("tiles.yaml", "block:", "defines: {N: n}, block:")
        self.add_statements("if N != n: crash")
        self.ktune("tiles.yaml", "--evaluations", 8, "--db", "shard.db")
        self.ktune("merge", "shard.db")
        self.assertIn("serves only the problem that it was built for", self.build_picker())
        self.assert_as_ktune_picks([32, 200, 1024, 2000], with_size=True)
        self.assertEqual(self.macros(333), {})


class Ranks(test_mpi.Launched, Tiles):
    def test_they_come_from_the_rank_that_has_the_device(self):
        self.mpirun(("--mpi", "tiles.yaml"), ["env", "KTUNE_SCRIPTED_DEVICES="], [])
        self.build_picker()
        self.assertEqual(self.tiles(960, 101), [4, 1])


SAXPY = ("saxpy.yaml", "--set", "BLOCK=64", "--set", "ITEMS=2", "--backend")


@needs("opencl")
class OpenCL(Embedded):
    def test_a_program_runs_the_binary_at_another_size_with_no_source(self):
        self.ktune(*SAXPY, "opencl")
        self.build_picker("saxpy")
        (self.dir / "saxpy.cl").unlink()
        flags = shlex.split(os.environ.get("KTUNE_TEST_OPENCL_FLAGS", "-lOpenCL"))
        self.compile("launch_binary.c", *flags)
        env = self.env | {"POCL_CACHE_DIR": str(self.scratch / "empty")}
        printed = subprocess.check_output(["./a.out"], cwd=self.dir, env=env, text=True)
        self.assertEqual(printed, "0 of 5001 wrong\n")
        self.assertEqual(self.pick(5001, device="other"), b"")

    def test_a_database_of_format_1_gets_them_from_a_check(self):
        self.write("scale.yaml", test_reuse.SCALE)
        self.write("scale.cl", test_reuse.SCALE_CL)
        scripts = ROOT / "src/store/schema_1.sql", Path(__file__).with_name("format_1.sql")
        with contextlib.closing(sqlite3.connect(self.dir / "ktune.db")) as database:
            database.executescript("".join(script.read_text() for script in scripts))
        self.assertIn("tune or check it again", self.embed("scale.yaml", code=2))
        self.ktune("check", "scale.yaml", "--backend", "opencl", "--threshold", "1000%", code=None)
        ((device,),) = self.sql("SELECT device FROM kt_target ORDER BY id DESC LIMIT 1")
        self.embed("scale.yaml", "--device", device)
        self.assertIn("ktune_code_", (self.dir / "tuned.h").read_text())


@needs("vulkan")
class Vulkan(Embedded):
    def test_the_spirv_is_what_the_driver_ran_and_serves_any_device(self):
        sizes = []
        for options in "", "-O":
            self.edit("saxpy.yaml", "    block:", f"    options: '{options}'\n    block:")
            self.ktune(*SAXPY, "vulkan")
            self.build_picker("saxpy")
            launch, code = self.pick(5001, device="other").split(b"\n", 1)
            self.assertEqual(launch, b"main(float *y, float *x, float a, int32 n)")
            sizes.append(len(code))
            self.edit("saxpy.yaml", f"    options: '{options}'\n", "")
        self.assertLess(sizes[1], sizes[0])

        # A generator hands it back, so that ktune validates it at another size.
        (self.dir / "embedded.spv").write_bytes(code)
        self.write(
            "give.py", """for _ in open(0): print('{"binary": "embedded.spv"}', flush=True)"""
        )
        source = "source: {opencl: saxpy.cl, cuda: saxpy.cu, vulkan: saxpy.comp}"
        self.edit("saxpy.yaml", source, f"generator: {sys.executable} give.py\n    language: glsl")
        self.ktune(*SAXPY, "vulkan", "--set", "n=5001", "--db", "generated.db")
        self.assertIn("serves only the problem", self.build_picker("saxpy", "--db", "generated.db"))
        self.assertEqual([self.pick(5001), self.pick(5002)], [b"%s\n%s" % (launch, code), b""])


class HostFunctions(Embedded):
    def test_they_have_nothing_to_embed(self):
        self.write("fill.c", "void fill(int *y) { y[0] = 7; }\n")
        self.write(
            "fill.yaml",
            """
            arguments: {y: {type: int, size: 1}}
            kernels: {fill: {source: fill.c, call: fill}}
            validators: [{argument: y, expression: 7}]
            timing: {samples: 1}
            """,
        )
        self.ktune("fill.yaml")
        self.assertIn("host functions and imported results have no binaries", self.embed(code=2))
        self.assertEqual(self.count("kt_binary"), 0)


@unittest.skipUnless(shutil.which("nvcc"), "the CUDA toolkit is not installed")
class WithToolkit(Embedded):
    def toolkit(self):
        return Path(shutil.which("nvcc")).resolve().parents[1]

    def tune_sgemm(self, *words, validates=True):
        spec = self.shipped_spec("sgemm_dispatch")
        text = re.sub(r"to: \d+", "to: 1024", (self.dir / spec).read_text())
        if not validates:
            text = re.sub(r"validators:\n(  .*\n)+", "validators: []\n", text)
        self.write("sgemm_dispatch.yaml", text)
        self.ktune("sgemm_dispatch.yaml", "--backend", "cuda", *words)

    def run_example(self, *words):
        """Builds it from an embedded header, with these words for the linker."""
        self.embed()
        example = ROOT / "share/examples/embedded_sgemm.c"
        self.compile("-O2", "-isystem", self.toolkit() / "include", example, *words)
        printed = subprocess.check_output(["./a.out"], cwd=self.dir, env=self.env, text=True)
        self.assertEqual(re.findall(r": (\d+) wrong", printed), ["0"] * 5, printed)


@unittest.skipIf("cuda" in BACKENDS, "there is a real driver")
class MockDriver(WithToolkit):
    """The compiler and its cubins are real, but no kernel runs."""

    def setUp(self):
        super().setUp()
        self.driver = self.scratch / "libcuda.so.1"
        source = ROOT / "tests/unit/api/mock_cuda.c"
        folders = f"-I{ROOT}/tests", f"-I{self.toolkit()}/include"
        subprocess.run(["cc", "-shared", "-fPIC", *folders, source, "-o", self.driver], check=True)
        self.env["LD_LIBRARY_PATH"] = f"{self.scratch}:{self.env.get('LD_LIBRARY_PATH', '')}"

    def test_a_cubin_comes_with_its_lowered_names_and_serves_its_architecture(self):
        self.write(
            "scale.cu",
            """
            namespace table { __constant__ float factor; }
            template <int K> __global__ void scale(float *y) { y[threadIdx.x] = K * table::factor; }
            """,
        )
        self.write(
            "scale.yaml",
            """
            problem: {n: 32}
            parameters: {K: [3]}
            arguments:
              y: {type: float, size: n}
              f: {type: float, value: 2, symbol: "table::factor"}
            kernels: {scale: {source: scale.cu, entry: scale<K>, block: 32, threads: n}}
            validators: []
            timing: {samples: 1}
            """,
        )
        self.ktune("scale.yaml", "--backend", "cuda")
        self.build_picker("scale")
        launch, code = self.pick(64, device="other", arch="sm_80").split(b"\n", 1)
        self.assertEqual(launch, b"_Z5scaleILi3EEvPf(float *y) f=_ZN5table6factorE")
        self.assertRegex(code, b"(?s)^\x7fELF.*\\.text\\._Z5scaleILi3EEvPf\0")
        self.assertEqual(self.pick(64, device="other", arch="sm_90"), b"")

    def test_the_example_loads_each_variant_once_and_passes_its_arguments(self):
        sizes = "--set", "m=16,256", "--set", "n=128", "--set", "k=64"
        self.tune_sgemm(*sizes, "--evaluations", 1, validates=False)
        self.run_example("sgemm_driver.c", self.driver)


@needs("cuda")
class Cuda(WithToolkit):
    def test_the_example_is_right_at_sizes_that_were_not_measured(self):
        self.tune_sgemm("--time", "8s", "--variants", 3)
        self.run_example(f"-L{self.toolkit()}/lib64/stubs", "-lcuda")
