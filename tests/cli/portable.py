"""Tests that are written once, kernels included, and run on each back end."""

import ast
import functools
import json
import re
import struct
import textwrap

from support import BACKENDS, Case, needs

ENDINGS = {"cuda": ".cu", "opencl": ".cl", "vulkan": ".comp", "scripted": ".script"}

# Kernels use OpenCL's type names, and these macros. AXIS is x, y or z.
PRELUDES = {
    "cuda": """
        typedef unsigned char uchar;
        typedef unsigned int uint;
        typedef unsigned long ulong;
        #define TO(type, value) ((type)(value))
        #define THREAD(AXIS) ((int)(blockIdx.AXIS * blockDim.AXIS + threadIdx.AXIS))
        #define BLOCK_SIZE(AXIS) ((int)blockDim.AXIS)
        #define GRID_SIZE(AXIS) ((int)gridDim.AXIS)
        #define BARRIER() __syncthreads()
        """,
    "opencl": """
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        #define TO(type, value) ((type)(value))
        #define EACH_AXIS(query) ((int3)((int)query(0), (int)query(1), (int)query(2)))
        #define THREAD(AXIS) EACH_AXIS(get_global_id).AXIS
        #define BLOCK_SIZE(AXIS) EACH_AXIS(get_local_size).AXIS
        #define GRID_SIZE(AXIS) EACH_AXIS(get_num_groups).AXIS
        #define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
        """,
    "vulkan": """
        #version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #define uchar uint8_t
        #define short int16_t
        #define long int64_t
        #define ulong uint64_t
        #define float2 vec2
        #define float3 vec3
        #define float4 vec4
        #define TO(type, value) type(value)
        #define THREAD(AXIS) int(gl_GlobalInvocationID.AXIS)
        #define BLOCK_SIZE(AXIS) int(gl_WorkGroupSize.AXIS)
        #define GRID_SIZE(AXIS) int(gl_NumWorkGroups.AXIS)
        """,
}

FREE_BLOCK = "local_size_x_id = 100, local_size_y_id = 101, local_size_z_id = 102"

# Kernels that many tests share, so that each is compiled once.
AFFINE = (
    "int *to, int *from, int scale, int offset, int n",
    "int i = THREAD(x); if (i < n) to[i] = scale * from[i] + offset;",
)
SAXPY = (
    "float *y, float *x, float a, int n, int at, float error",
    "int i = THREAD(x); if (i < n) y[i] += a * x[i] + (i == at || at == -2 ? error : 0.0f);",
)


def on(*backends):
    """In a PortableCase, makes a test for each of these back ends."""

    def mark(test):
        test.backends = backends
        return test

    return mark


def on_backend(test, backend):
    @functools.wraps(test)
    def run(self):
        self.backend = backend
        test(self)

    return needs(backend)(run)


def glsl_head(parameters, layout):
    buffers = [p.split("*") for p in parameters if "*" in p]
    scalars = "".join(f"{p}; " for p in parameters if "*" not in p)
    lines = [f"layout({layout}) in;"]
    for k, (kind, name) in enumerate(buffers):
        lines.append(f"layout(binding = {k}) buffer Buffer{k} {{ {kind}{name}[]; }};")
    if scalars:
        lines.append(f"layout(push_constant) uniform Scalars {{ {scalars}}};")
    return "\n".join([*lines, "void main()"])


def npy_bytes(code, shape, data, fortran_order=False):
    header = repr({"descr": code, "fortran_order": fortran_order, "shape": shape}) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def read_npy(path):
    """Its type, its shape and its data."""
    whole = path.read_bytes()
    (length,) = struct.unpack("<H", whole[8:10])
    header = ast.literal_eval(whole[10 : 10 + length].decode())
    return header["descr"], header["shape"], whole[10 + length :]


class PortableCase(Case):
    """Each test_NAME becomes test_NAME_on_BACKEND, for every back end or those given to on()."""

    def __init_subclass__(cls):
        for name, test in list(vars(cls).items()):
            if name.startswith("test_"):
                delattr(cls, name)
                for backend in getattr(test, "backends", BACKENDS):
                    setattr(cls, f"{name}_on_{backend}", on_backend(test, backend))

    def kernel(self, name, signature, body, before="", layout=FREE_BLOCK):
        """Writes it in this back end's language. A spec calls the file NAME.any."""
        parameters = signature.split(", ")
        if self.backend == "vulkan":
            head = glsl_head(parameters, layout)
        elif self.backend == "cuda":
            head = f"__global__ void {name}({signature})"
        else:
            spaced = [f"__global {p}" if "*" in p and "__" not in p else p for p in parameters]
            head = f"__kernel void {name}({', '.join(spaced)})"
        parts = [PRELUDES[self.backend], before, head, "{", body, "}\n"]
        self.write(name + ENDINGS[self.backend], "\n".join(map(textwrap.dedent, parts)))

    def spec(self, text):
        """Writes it, and gives the words that name it and this back end."""
        text = re.sub(r"\.any\b", ENDINGS[self.backend], textwrap.dedent(text))
        timing = "" if "timing:" in text else "timing: {samples: 1}\n"
        return self.write("spec.yaml", text + timing), "--backend", self.backend

    def tune(self, text, *words, **options):
        """Searches the whole space, and gives the rows in order of their configurations."""
        self.done = self.ktune(*self.spec(text), "--searcher", "exhaustive", *words, **options)
        return sorted(self.searched(), key=lambda row: list(row[0].values()))

    def assert_outcomes(self, rows, *outcomes):
        """Each outcome is a pattern for the start of a row's `status: message`."""
        self.assertEqual(len(rows), len(outcomes), rows)
        for (config, status, message), outcome in zip(rows, outcomes, strict=True):
            self.assertRegex(f"{status}: {message}", f"(?s)^{outcome}", config)

    def assert_refused(self, text, pattern):
        """As a fault of the spec, with its place, and with nothing stored."""
        done = self.ktune(*self.spec(text), code=2)
        self.assertRegex(done.stderr, rf"(?s)spec\.yaml:\d+:\d+: .*{pattern}")
        self.assertEqual(self.searched_so_far(), 0)

    def run_one(self, text, *words, **options):
        (result,) = self.json("run", *self.spec(text), *words, **options)
        return result

    def run_and_save(self, text):
        return self.run_one(text, "--save", "saved")

    def saved(self, name, code):
        """The numbers of a saved buffer, read by a code of the struct module."""
        data = read_npy(self.dir / "saved" / f"{name}.npy")[2]
        return [number for (number,) in struct.iter_unpack(f"<{code}", data)]

    def metric(self, name):
        """Its values, in order of their configurations."""
        rows = self.sql("SELECT config, metrics FROM measurements WHERE phase = 'search'")
        rows.sort(key=lambda row: list(json.loads(row[0]).values()))
        return [json.loads(metrics).get(name) for _, metrics in rows]
