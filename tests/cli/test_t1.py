"""T1 files of both dialects tune as they are."""

import json
import re
import struct

from portable import read_npy
from support import ROOT, Case, needs

# With FAULT, one element is wrong by a little.
ADD = """
    __kernel void add(__global const float *a, __global const float *b, __global float *out,
                      float shift, __local float *staged)
    {
        size_t i = get_global_id(0);
        staged[get_local_id(0)] = a[i] + b[i];
        out[i] = staged[get_local_id(0)] + shift + (FAULT && i == 200 ? 0.01f : 0);
    }
"""

# Each thread makes tile_size_x elements, so a grid from GlobalSize would leave most of them out.
BLUR = """
    #if !kernel_tuner || grid_size_x != (100 + 16 * tile_size_x - 1) / (16 * tile_size_x)
    #error "a macro is missing"
    #endif
    __kernel void blur(__global float *out, __global const float *in, __constant float *filter,
                       int n)
    {
        for (int t = 0; t < tile_size_x * block_size_y; t++) {
            int x = get_global_id(0) * tile_size_x + t;
            float sum = 0;
            for (int k = 0; k < filter_width - (tile_size_x == 4) && x < n; k++)
                sum += in[x + k] * filter[k];
            if (x < n)
                out[x] = sum;
        }
    }
"""


def parameters(**values):
    return [{"Name": name, "Type": "int", "Values": text} for name, text in values.items()]


def vector(name, size, access, fill, **fields):
    common = {"Name": name, "Type": "float", "MemoryType": "Vector", "Size": size}
    return common | {"AccessType": access, "FillType": fill} | fields


def ktt_file():
    return {
        "General": {"OutputFile": "results"},
        "ConfigurationSpace": {"TuningParameters": parameters(BLOCK="[32]", FAULT="[1, 0]")},
        "Search": {"Name": "Deterministic"},
        "KernelSpecification": {
            "Language": "OpenCL",
            "KernelName": "add",
            "KernelFile": "add.opencl",
            "SharedMemory": 128,
            "GlobalSizeType": "CUDA",
            "GlobalSize": {"X": "256 // BLOCK"},
            "LocalSize": {"X": "BLOCK"},
            "Arguments": [
                vector("a", 256, "ReadOnly", "Generator", DataSource="i"),
                vector("b", 256, "ReadOnly", "BinaryRaw", DataSource="b.bin"),
                vector("out", 256, "WriteOnly", "Constant", FillValue=0.0),
                {"Type": "float", "MemoryType": "Scalar", "FillValue": 3.0},
            ],
            "ReferenceArguments": [
                {"Name": "r", "TargetName": "out", "FillType": "Generator", "DataSource": "3*i + 3"}
            ],
        },
    }


def kernel_tuner_file():
    space = parameters(block_size_x="[16]", tile_size_x="[4, 2, 1]", filter_width="[3]")
    space[1]["Default"] = 2
    return {
        "General": {"BenchmarkName": "smooth"},
        "ConfigurationSpace": {"TuningParameters": space, "Conditions": []},
        "KernelSpecification": {
            "Language": "OpenCL",
            "KernelName": "blur",
            "KernelFile": "blur.cl",
            "GlobalSize": {"X": "16"},
            "LocalSize": {"X": "block_size_x", "Y": "1", "Z": "1"},
            "ProblemSize": [100],
            "GridDivX": ["block_size_x", "tile_size_x"],
            "Arguments": [
                vector("out", "ProblemSize[0]", "WriteOnly", "Constant", FillValue=0.0, Output=1),
                vector("in", "ProblemSize[0] + max(filter_width) - 1", "ReadOnly", "Random"),
                vector("filter", "max(filter_width)", "ReadOnly", "Random", MemType="Constant"),
                {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 100},
            ],
        },
    }


class T1(Case):
    def setUp(self):
        super().setUp()
        self.write("add.opencl", ADD)
        self.write("blur.cl", BLUR)
        (self.dir / "b.bin").write_bytes(struct.pack("256f", *range(0, 512, 2)))

    def save(self, document, name="problem.json"):
        return self.write(name, json.dumps(document, indent="\t"))

    def outcomes(self, parameter):
        return {config[parameter]: status for config, status, _ in self.searched()}

    @needs("opencl")
    def test_a_ktt_file_is_judged_by_its_reference(self):
        done = self.ktune(self.save(ktt_file()))
        self.assertEqual(self.outcomes("FAULT"), {1: "wrong_result", 0: "ok"})
        self.assertEqual(self.winner(), {"BLOCK": 32, "FAULT": 0})
        self.assertEqual(done.stderr.count("problem.json:3:3: warning: 'OutputFile' is ignored"), 1)

    @needs("opencl")
    def test_inputs_of_one_element_are_placeholders_unless_another_is_real(self):
        self.write(
            "shift.cl",
            """
            __kernel void shift(__global const uchar *in, __global float *out, __constant float *by)
            {
                int i = get_global_id(0);
                out[i] = in[3 * i + (uint)(100 * by[i % 1000])];
            }
            """,
        )
        arguments = [
            vector("samples", "1", "ReadOnly", "Random", FillValue=1.0),
            vector("out", "ProblemSize[0]", "WriteOnly", "Constant", FillValue=0),
            vector("by", 1, "ReadOnly", "Random", MemType="Constant", FillValue=1.0),
        ]
        kernel = {"Language": "OpenCL", "KernelName": "shift", "KernelFile": "shift.cl"}
        kernel |= {"LocalSize": {"X": "B"}, "ProblemSize": [65536, 1], "Arguments": arguments}
        space = {"TuningParameters": parameters(B="[32]")}
        document = {"ConfigurationSpace": space, "KernelSpecification": kernel}
        done = self.ktune("run", self.save(document), "--save", "saved")
        self.assertEqual(done.stderr.count("taken for a placeholder"), 2)
        self.assertEqual(read_npy(self.dir / "saved/samples.npy")[1], (65536,))
        shifts = struct.unpack("16384f", read_npy(self.dir / "saved/by.npy")[2])
        self.assertTrue(0 <= min(shifts) < max(shifts) < 1)
        arguments[0]["Size"] = 65536
        self.assertNotIn("placeholder", self.ktune("space", self.save(document)).stderr)

    @needs("opencl")
    def test_a_kernel_tuner_file_is_judged_by_its_defaults(self):
        self.ktune(self.save(kernel_tuner_file(), "below/problem.t1"))
        self.assertEqual(self.outcomes("tile_size_x"), {2: "ok", 1: "ok", 4: "wrong_result"})
        ((name, problem),) = self.sql("SELECT name, problem FROM best")
        self.assertEqual((name, json.loads(problem)), ("smooth", {"problem_size_x": 100}))

    @needs("opencl")
    def test_the_budget_holds_until_an_option_replaces_it(self):
        budget = {"Budget": [{"Type": "ConfigurationCount", "BudgetValue": 1}]}
        name = self.save(kernel_tuner_file() | budget)
        self.ktune(name)
        self.assertEqual(self.outcomes("tile_size_x"), {2: "ok"})
        self.ktune(name, "--evaluations", 2)
        self.assertEqual(len(self.searched()), 2)

    def test_set_cannot_outgrow_a_buffer(self):
        name = self.save(kernel_tuner_file())
        done = self.ktune("space", name, "--set", "filter_width=5", code=2)
        self.assertIn("filter_width in filter_width_values", done.stderr)

    def test_each_searcher_in_the_manual_exists(self):
        manual = (ROOT / "man/ktune-t1.5.md").read_text()
        table = manual.partition("| Searcher |")[2].partition("\n\n")[0]
        names = [name for row in table.splitlines() for name in re.findall(r"`(\w+)`", row)[:-1]]
        self.assertIn("MCMC", names)
        for name in names:
            done = self.ktune("space", self.save(ktt_file() | {"Search": {"Name": name}}))
            self.assertNotIn(name, done.stderr)

    def test_the_example_in_the_manual_is_valid(self):
        example = re.search("```json(.*?)```", (ROOT / "man/ktune-t1.5.md").read_text(), re.S)[1]
        self.write("squares.cl", "")
        self.assertEqual(self.json("space", self.write("squares.json", example))["valid"], 3)
