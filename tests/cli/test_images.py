"""Images and samplers reach OpenCL and CUDA kernels, and are plain buffers to everything else."""

import struct

from portable import ENDINGS, PortableCase, npy_bytes, on, read_npy
from support import Case

# Each is one program, so that it is compiled once. A CUDA kernel has no parameter for a sampler.
SOURCES = {
    "opencl": """
        #define X ((int)get_global_id(0))
        #define Y ((int)get_global_id(1))
        #define Z ((int)get_global_id(2))
        __kernel void add(read_only image2d_t from, write_only image2d_t to, float step)
        { write_imagef(to, (int2)(X, Y), read_imagef(from, (int2)(X, Y)) + step); }
        __kernel void sample(read_only image2d_t from, sampler_t how, __global float *y,
                             float scale, float shift)
        { y[X] = read_imagef(from, how, (float2)(X * scale + shift, 0.5f)).x; }
        __kernel void row(read_only image1d_t from, __global int *y)
        { y[X] = read_imagei(from, X).x; }
        __kernel void volume(read_only image3d_t from, write_only image3d_t to)
        { write_imageui(to, (int4)(X, Y, Z, 0), read_imageui(from, (int4)(X, Y, Z, 0)) * 2); }
        __kernel void pair(read_only image2d_t from, __global float *y)
        { y[X] = read_imagef(from, (int2)(X, 1)).y; }
        """,
    "cuda": """
        #define X ((int)(blockIdx.x * blockDim.x + threadIdx.x))
        #define Y ((int)(blockIdx.y * blockDim.y + threadIdx.y))
        #define Z ((int)(blockIdx.z * blockDim.z + threadIdx.z))
        __global__ void add(cudaTextureObject_t from, cudaSurfaceObject_t to, float step)
        {
            float4 p = tex2D<float4>(from, X + 0.5f, Y + 0.5f);
            surf2Dwrite(make_float4(p.x + step, p.y + step, p.z + step, p.w + step), to, 16 * X, Y);
        }
        __global__ void sample(cudaTextureObject_t from, float *y, float scale, float shift)
        { y[X] = tex2D<float>(from, X * scale + shift, 0.5f); }
        __global__ void row(cudaTextureObject_t from, int *y) { y[X] = tex1Dfetch<short>(from, X); }
        __global__ void volume(cudaTextureObject_t from, cudaSurfaceObject_t to)
        {
            uchar4 p = tex3D<uchar4>(from, X + 0.5f, Y + 0.5f, Z + 0.5f);
            surf3Dwrite(make_uchar4(2 * p.x, 2 * p.y, 2 * p.z, 2 * p.w), to, 4 * X, Y, Z);
        }
        __global__ void pair(cudaTextureObject_t from, float *y)
        { y[X] = tex2D<float2>(from, X + 0.5f, 1.5f).y; }
        __global__ void in_place(cudaSurfaceObject_t both, cudaTextureObject_t line)
        { surf1Dwrite(surf1Dread<float>(both, 4 * X) + tex1D<float>(line, X + 0.5f), both, 4 * X); }
        """,
}

ADD = """
    parameters: {STEP: {values: [1, 2], define: false}}
    arguments:
      a: {type: float4, image: [5, 3], fill: random}
      b: {type: float4, image: [5, 3]}
      STEP: {type: float}
    kernels: {add: {source: images.any, threads: [5, 3], block: 1}}
    validators: [{argument: b, expression: "a[i] + 1"}]
    """

both = on("opencl", "cuda")


class Images(PortableCase):
    def spec(self, text):
        self.write("images" + ENDINGS[self.backend], SOURCES[self.backend])
        return super().spec(text)

    @both
    def test_a_written_image_is_validated_and_tried(self):
        rows = self.tune(ADD)
        self.assert_outcomes(rows, "ok", r"wrong_result: b\[0\]: .* 60 of 60 differ")
        self.assertEqual(self.winner(), {"STEP": 1})
        self.ktune("export", "spec.yaml", "-o", "tuned.h")

    @both
    def test_files_have_rows_first(self):
        data = struct.pack("<60f", *range(60))
        (self.dir / "a.npy").write_bytes(npy_bytes("<f4", (3, 5, 4), data))
        self.run_and_save(ADD.replace("random", "{file: a.npy}"))
        self.assertEqual(read_npy(self.dir / "saved/b.npy")[1], (3, 5, 4))
        self.assertEqual(self.saved("b", "f"), list(range(1, 61)))

    @both
    def test_steps_fill_copy_swap_and_read_images(self):
        self.run_and_save("""
            arguments:
              a: {type: float4, image: [5, 3], fill: 0}
              b: {type: float4, image: [5, 3]}
              c: {type: float4, image: [5, 3]}
              plain: {type: float, size: 60}
              step: {type: float, value: 1}
            kernels:
              add: {source: images.any, threads: [5, 3], block: 1, arguments: [a, b, step]}
            steps:
              - fill: {a: i}
              - launch: add
              - swap: [a, b]
              - launch: add
              - copy: {from: b, to: plain}
              - copy: {from: plain, to: a}
              - read: {step: "b[8]"}
              - {launch: add, arguments: [a, c, step]}
            validators: [{argument: c, expression: i + 12}]
            """)
        self.assertEqual(self.saved("c", "f"), list(range(12, 72)))

    @both
    def test_each_sampler(self):
        cases = {
            "{}": (1, -1.5, [1, 1, 1, 2, 3, 4, 4, 4]),
            "{address: border}": (1, -1.5, [0, 0, 1, 2, 3, 4, 0, 0]),
            "{filter: linear}": (1, -1, [1, 1, 1.5, 2.5, 3.5, 4, 4, 4]),
            "{address: repeat, normalized: true}": (0.25, -0.375, [3, 4, 1, 2, 3, 4, 1, 2]),
            "{address: mirror, normalized: true}": (0.25, -0.375, [2, 1, 1, 2, 3, 4, 4, 3]),
        }
        arguments = steps = ""
        for k, (sampler, (scale, shift, _)) in enumerate(cases.items()):
            arguments += f"s{k}: {{sampler: {sampler}}}, y{k}: {{type: float, size: 8}}, "
            scalars = f"{{type: float, value: {scale}}}, {{type: float, value: {shift}}}"
            steps += f"{{launch: sample, arguments: [a, s{k}, y{k}, {scalars}]}}, "
        self.run_and_save(f"""
            arguments: {{{arguments}a: {{type: float, image: [4, 1], fill: i + 1}}}}
            kernels: {{sample: {{source: images.any, threads: 8, block: 1}}}}
            steps: [{steps}]
            """)
        for k, (sampler, (_, _, wanted)) in enumerate(cases.items()):
            self.assertEqual(self.saved(f"y{k}", "f"), wanted, sampler)

    @both
    def test_other_dimensions_and_formats(self):
        self.run_one("""
            arguments:
              line: {type: int16, image: 7, fill: -100 * i}
              y: {type: int, size: 7}
              cube: {type: uint8x4, image: [3, 4, 5], fill: {random: [0, 100]}}
              twice: {type: uint8x4, image: [3, 4, 5]}
              gray: {type: uint8, image: [7, 1], normalized: true, fill: 40 * i}
              halves: {type: half4, image: [7, 1], fill: random}
              how: {sampler: {}}
              u: {type: float, size: 7}
              v: {type: float, size: 7}
              one: {type: float, value: 1}
              middle: {type: float, value: 0.5}
            kernels:
              row: {source: images.any, threads: 7, block: 1, arguments: [line, y]}
              volume: {source: images.any, threads: [3, 4, 5], block: 1, arguments: [cube, twice]}
              sample: {source: images.any, threads: 7, block: 1}
            steps:
              - launch: row
              - launch: volume
              - {launch: sample, arguments: [gray, how, u, one, middle]}
              - {launch: sample, arguments: [halves, how, v, one, middle]}
            validators:
              - {argument: y, expression: "line[i]"}
              - {argument: twice, expression: "2 * cube[i]"}
              - {argument: u, expression: "gray[i] / 255"}
              - {argument: v, expression: "halves[4 * i]"}
            """)

    @both
    def test_two_channels_work_where_the_device_has_them(self):
        spec = """
            arguments:
              a: {type: float2, image: [4, 2], fill: random}
              y: {type: float, size: 4}
            kernels: {pair: {source: images.any, threads: 4, block: 1}}
            validators: [{argument: y, expression: "a[9 + 2 * i]"}]
            """
        done = self.ktune("run", *self.spec(spec), code=None)
        if self.backend == "opencl" and "has no 2D images with 2 channels" in done.stderr:
            self.skipTest("this OpenCL device has no images with two channels")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    @on("cuda")
    def test_a_surface_is_read_and_written(self):
        self.run_one("""
            arguments:
              both: {type: float, image: 9, fill: random}
              line: {type: float, image: 9, fill: i}
              how: {sampler: {}}
            kernels: {in_place: {source: images.any, threads: 9, block: 1}}
            validators: [{argument: both, expression: "both[i] + i"}]
            """)

    @both
    def test_misuse_is_named(self):
        for old, new, message in (
            ("image: [5, 3], fill", "size: 15, fill", "argument a is a buffer, but parameter 1"),
            ("image: [5, 3], fill", "image: 15, fill", "a is an image in 1D, but .* in 2D"),
        ):
            spec = ADD.replace(old, new).replace("a[i] + 1", "0")
            self.assertRegex(self.run_one(spec, code=1)["message"], message)
        spec = ADD.replace("[5, 3]}\n", "[5, 3], fill: 0, access: read}\n")
        spec = spec[: spec.index("validators")] + "validators: []\n"
        self.assertRegex(self.run_one(spec, code=1)["message"], "changed the input 'b'")
        done = self.ktune("run", *self.spec(ADD.replace("[5, 3], f", "[1, 2000000], f")), code=3)
        self.assertRegex(done.stderr, "image 'a': .* limit")

    @both
    def test_integers_are_not_filtered(self):
        spec = """
            arguments:
              a: {type: uint8, image: [4, 1], fill: i}
              how: {sampler: {filter: linear}}
              y: {type: float, size: 4}
              scale: {type: float, value: 1}
              shift: {type: float, value: 0}
            kernels: {sample: {source: images.any, threads: 4, block: 1}}
            """
        message = self.run_one(spec, code=1)["message"]
        self.assertIn("the integers of image a cannot be filtered", message)


class Specs(Case):
    def test_what_no_device_has_is_refused(self):
        for argument, message in (
            ("{type: float3, image: 4}", "cannot hold float3; a pixel is 1, 2 or 4 of"),
            ("{type: double, image: 4}", "cannot hold double"),
            ("{type: int, image: 4, normalized: true}", "only integers of 8 or 16 bits"),
            ("{type: int, image: [1, 1, 1, 1]}", "an image has 1 to 3 extents"),
            ("{type: int, image: [4, 0]}", "must be a whole number, 1 or more, not 0"),
            ("{type: int, image: 4, memory: host}", "'memory' is only for an argument with 'size'"),
            ("{type: int, size: 4, normalized: true}", "only for an argument with 'image'"),
            ("{sampler: {address: repeat}}", "'address: repeat' needs 'normalized: true'"),
        ):
            kernel = "{language: opencl, code: 'kernel void k() {}', grid: 1}"
            spec = self.write("a.yaml", f"arguments: {{a: {argument}}}\nkernels: {{k: {kernel}}}")
            self.assertRegex(self.ktune("run", spec, code=2).stderr, rf"a.yaml:1:\d+: .*{message}")
