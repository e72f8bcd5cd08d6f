"""Kernels whose source or binary a program gives."""

import json
import shutil
import struct
import subprocess
import sys
import unittest

import test_mpi
from support import BACKENDS, Case, needs

SPEC = """
problem: {{n: 64}}
parameters: {{TERMS: {terms}}}
arguments: {{y: {{type: int, size: n}}}}
kernels: {{count: {{generator: [{python}, write.py], {kernel}}}}}
validators: [{{argument: y, expression: 3}}]
timing: {{samples: 1, compile_timeout: {timeout}}}
"""
SCRIPT = """
import json, os, sys, time
{start}
for line in sys.stdin:
    asked = json.loads(line)
    terms = asked["config"]["TERMS"]
    {body}
    print(json.dumps(answer))
"""
FILL = 'f"void count(int *y) {{ for (int i = 0; i < 64; i++) y[i] = {terms}; }}"'
CALL = "language: c, call: count"

# Each gives the block's size less 29, and so is right only in the block that the answer asks for.
BY_BLOCK = {
    "opencl": """
        __kernel void made(__global int *y) { y[get_global_id(0)] = get_local_size(0) - 29; }""",
    "cuda": """
        extern __shared__ int shared[];
        __global__ void made(int *y) {
            volatile int *own = shared + threadIdx.x;
            *own = blockDim.x - 29;
            y[blockIdx.x * blockDim.x + threadIdx.x] = *own;
        }""",
    "vulkan": """#version 450
        layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer Y { int y[]; };
        void main() { y[gl_GlobalInvocationID.x] = int(gl_WorkGroupSize.x) - 29; }""",
}

# Each instruction's opcode and operands, for `y[gl_GlobalInvocationID.x] = 3` in blocks of 32.
SPIR_V = [
    (17, 1),  # Capability Shader
    (14, 0, 1),  # MemoryModel
    (15, 5, 1, *struct.unpack("3I", b"not_main\0\0\0\0"), 2),  # EntryPoint
    (16, 1, 17, 32, 1, 1),  # LocalSize
    *[(71, 2, 11, 28), (71, 9, 6, 4), (72, 10, 0, 35, 0), (71, 10, 3)],  # decorations
    *[(71, 12, 34, 0), (71, 12, 33, 0)],
    *[(19, 3), (33, 4, 3), (21, 5, 32, 1), (21, 6, 32, 0), (23, 7, 6, 3), (32, 8, 1, 7)],  # types
    *[(29, 9, 5), (30, 10, 9), (32, 11, 2, 10), (32, 13, 2, 5)],
    *[(59, 8, 2, 1), (59, 11, 12, 2), (43, 5, 14, 0), (43, 5, 15, 3)],  # variables and constants
    *[(54, 3, 1, 0, 4), (248, 16), (61, 7, 17, 2), (81, 6, 18, 17, 0)],  # the function
    *[(65, 13, 19, 12, 14, 18), (62, 19, 15), (253,), (56,)],
]


class GeneratorCase(Case):
    has_one_compiler = True

    def prepare(self, body, kernel=CALL, terms="[3]", start="", timeout="2m"):
        keys = {"terms": terms, "python": sys.executable, "kernel": kernel, "timeout": timeout}
        self.write("g.yaml", SPEC.format(**keys))
        self.write("write.py", SCRIPT.format(start=start, body="\n    ".join(body)))

    def outcomes(self):
        return {config["TERMS"]: (status, message) for config, status, message in self.searched()}


class Protocol(GeneratorCase):
    def test_it_is_kept_running_and_told_of_the_problem_and_the_device(self):
        body = [
            'assert asked["problem"]["n"] > 0 and asked["device"]["backend"] == "cpu"',
            'print(os.getpid(), file=open("asked.log", "a"))',
            f'answer = {{"code": {FILL}}}',
        ]
        self.prepare(body, terms="range(8)")
        self.ktune("g.yaml")
        self.assertEqual(self.winner(), {"TERMS": 3})
        # One is the compile job's, and one is asked for the revision.
        self.assertEqual(len(set((self.dir / "asked.log").read_text().split())), 2)

    def test_each_misdeed_fails_its_configuration_alone(self):
        body = [
            f'answer = {{"code": {FILL}}}',
            'if terms == 4: answer = {"error": "too many terms"}',
            'if terms == 5: raise ValueError("no such tile")',
            'if terms == 6: print("hello")',
            'if terms == 7: answer["blokc"] = 1',
            'if terms == 8: answer = {"binary": "nowhere"}',
            'if terms == 9: answer = {"binary": "write.py"}',
            'if terms == 10: answer["entry"] = 5',
        ]
        self.prepare(body, terms="range(3, 12)")
        self.ktune("g.yaml", "--searcher", "exhaustive")
        found = self.outcomes()
        self.assertEqual((found[3][0], found[11][0]), ("ok", "wrong_result"))
        for terms, message in {
            4: "too many terms",
            5: "(?s)exited with status 1 without an answer.*no such tile",
            6: "no JSON object.*hello",
            7: 'unknown key "blokc"',
            8: "nowhere is not a file",
            9: "a binary only for CUDA and Vulkan",
            10: '"entry" must be a name',
        }.items():
            self.assertEqual(found[terms][0], "compile_failed")
            self.assertRegex(found[terms][1], message)

    def test_one_that_hangs_is_stopped(self):
        self.prepare(["time.sleep(600)"], timeout="0.3s")
        self.assertRegex(self.ktune("run", "g.yaml", code=1).stdout, "generator.*compile_timeout")

    def test_one_that_ends_after_each_answer_is_started_again(self):
        self.prepare([f'print(json.dumps({{"code": {FILL}}}))', "break"], terms="[2, 3, 4]")
        self.ktune("g.yaml")
        self.assertEqual(sorted(self.statuses()), ["ok", "wrong_result", "wrong_result"])

    def test_a_command_that_cannot_start_is_an_error(self):
        self.prepare([])
        self.edit("g.yaml", sys.executable, "no-such-program")
        self.assertIn("cannot start no-such-program", self.ktune("g.yaml", code=2).stderr)
        self.edit("g.yaml", CALL, "threads: n")
        self.assertIn("needs a 'language'", self.ktune("g.yaml", code=2).stderr)


class Edits(GeneratorCase):
    def test_an_edit_to_a_module_measures_again_though_the_baseline_is_the_same(self):
        self.write("parts/sums.py", "def total(terms):\n    return terms + 0 * (terms > 1)\n")
        body = ["terms = total(terms)", f'answer = {{"code": {FILL}}}']
        self.prepare(body, terms="[1, 2, 3]", start="from parts.sums import total")
        self.ktune("g.yaml")
        self.write("unrelated.py", "")
        self.ktune("g.yaml")
        self.assertEqual((self.winner(), len(self.searched())), ({"TERMS": 3}, 3))
        self.edit("parts/sums.py", "0 *", "1 *")
        done = self.ktune("export", "g.yaml", "--format", "defines", code=1)
        self.assertIn("sums.py has changed", done.stderr)
        self.ktune("g.yaml")
        self.assertEqual(self.winner(), {"TERMS": 2})
        self.edit("write.py", "import json", "# Reworded.\nimport json")
        self.assertIn("no copy", self.ktune("check", "g.yaml", code=None).stdout)

    def test_a_script_with_an_absolute_path_and_its_template_count(self):
        self.write("fill.c", "void count(int *y) { for (int i = 0; i < 64; i++) y[i] = 3; }")
        body = ['asked["problem"].get("w")', 'answer = {"code": open("fill.c").read()}']
        self.prepare(body, terms="[1]")
        script = self.dir / "write.py"
        script.write_text(f"#!{sys.executable}\n{script.read_text()}")
        script.chmod(0o755)
        self.edit("g.yaml", f"[{sys.executable}, write.py]", json.dumps([str(script), "--fast"]))
        self.ktune("g.yaml")
        self.edit("fill.c", "3", "4")
        done = self.ktune("export", "g.yaml", "--format", "defines", code=1)
        self.assertIn("fill.c has changed", done.stderr)

    def test_what_no_file_shows_is_found_by_asking(self):
        body = ['terms += int(os.environ["MORE"])', f'answer = {{"code": {FILL}}}']
        self.prepare(body, terms="[2, 3]")
        for more in 0, 1:
            self.env["MORE"] = str(more)
            self.ktune("g.yaml")
            self.assertEqual(self.winner(), {"TERMS": 3 - more})

    def test_the_code_has_macros_and_headers(self):
        self.write("lib/more.h", "#define MORE 1\n")
        code = (
            '#include "more.h"\nvoid count(int *y) { for (int i = 64; i--;) y[i] = TERMS + MORE; }'
        )
        self.prepare([f"answer = {{'code': {code!r}}}"], f"{CALL}, include: lib", "[1, 2]")
        for more in 1, 2:
            self.write("lib/more.h", f"#define MORE {more}\n")
            self.ktune("g.yaml")
            self.assertEqual(self.winner(), {"TERMS": 3 - more})


class Ranks(GeneratorCase, test_mpi.Launched):
    def test_a_rank_is_sent_the_modules_and_the_further_sources(self):
        self.write("terms.c", "int terms(void) { return TERMS; }\n")
        code = "int terms(void); void count(int *y) { for (int i = 64; i--;) y[i] = terms(); }"
        self.write("parts/text.py", f"CODE = {code!r}\n")
        kernel = f"{CALL}, options: terms.c"
        self.prepare(['answer = {"code": CODE}'], kernel, "[2, 3]", "from parts.text import CODE")
        (self.scratch / "empty").mkdir()
        without_compilers = ["env", "CC=false", "CXX=false", "FC=false"]
        self.mpirun(("--mpi", "g.yaml"), without_compilers, ["-wdir", self.scratch / "empty"])
        self.assertEqual(self.statuses(), ["wrong_result", "ok"])


class Launches(GeneratorCase):
    def test_the_answer_s_launch_is_run_and_shipped(self):
        for backend in BACKENDS:
            with self.subTest(backend):
                answer = {"code": BY_BLOCK[backend], "block": [32]}
                answer |= {"entry": "made"} if backend != "vulkan" else {}
                answer |= {"shared_memory": 128} if backend == "cuda" else {}
                self.prepare([f"answer = {answer!r}"], f"language: {backend}, grid: 2, block: 8")
                db = ("--db", f"{backend}.db")
                self.ktune("g.yaml", *db)
                picked = self.json("pick", "g.yaml", *db)
                done = self.ktune("export", "g.yaml", "--format", "json", *db)
                (exported,) = json.loads(done.stdout)
                for (launch,) in picked["launches"], exported["launches"]:
                    self.assertEqual(
                        [launch[key] for key in ("entry", "block", "threads", "shared_memory")],
                        [
                            answer.get("entry", "main"),
                            [32, 1, 1],
                            [64, 1, 1],
                            answer.get("shared_memory", 0),
                        ],
                    )
                self.assertNotIn("ktune.generated", exported["metrics"])
                header = self.ktune("export", "g.yaml", "--format", "header", *db).stdout
                self.assertIn("launches->block, 32, 1, 1", header)

    def test_for_another_problem_only_the_generator_knows(self):
        code = 'f"void made(int *y) {{ for (int i = 0; i < {n}; i++) y[i] = 3; }}"'
        self.prepare(['n = asked["problem"]["n"]', f'answer = {{"code": {code}, "entry": "made"}}'])
        self.ktune("g.yaml")
        self.assertEqual(self.json("pick", "g.yaml")["launches"][0]["entry"], "made")
        other = ("pick", "g.yaml", "--set", "n=128")
        self.assertIsNone(self.json(*other)["launches"][0]["entry"])
        self.assertIn("only its generator knows", self.ktune(*other).stdout)

    def run_binary(self, backend, name, **more):
        answer = {"binary": name, "block": 32} | more
        self.prepare([f"answer = {answer!r}"], f"language: {backend}, threads: n")
        self.ktune("run", "g.yaml")

    @needs("vulkan")
    def test_spir_v(self):
        words = [0x07230203, 0x10000, 0, 20, 0]
        for opcode, *operands in SPIR_V:
            words += [(len(operands) + 1) << 16 | opcode, *operands]
        (self.dir / "made.spv").write_bytes(struct.pack(f"{len(words)}I", *words))
        self.run_binary("vulkan", "made.spv")
        self.write("made.spv", "This is not a shader at all.")
        self.assertIn("not SPIR-V", self.ktune("run", "g.yaml", code=1).stdout)

    @needs("cuda")
    @unittest.skipUnless(shutil.which("nvcc"), "nvcc is not in PATH")
    def test_ptx_and_cubin(self):
        self.write("made.cu", BY_BLOCK["cuda"].replace("__global__", 'extern "C" __global__'))
        (listed,) = self.json("devices", "--backend", "cuda")
        for kind in "ptx", "cubin":
            command = ["nvcc", f"-{kind}", f"-arch={listed['devices'][0]['arch']}", "made.cu"]
            subprocess.run(command, cwd=self.dir, check=True)
            self.run_binary("cuda", f"made.{kind}", entry="made", shared_memory=128)
