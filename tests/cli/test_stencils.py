"""The specs in specs/stencil match their references, on grids that no tile or chunk divides."""

import array
import itertools
import unittest

from support import BACKENDS, Case

STENCIL_BACKENDS = [backend for backend in BACKENDS if backend != "vulkan"]
NX, NY, NZ = 76, 21, 19
GRID = {"nx": NX, "ny": NY, "nz": NZ}

# Small tiles compile quickly. ASYNC stays free, so that CUDA tries both kinds of copy.
TILING = {
    "THREADS_X": 16,
    "THREADS_Y": 4,
    "ITEMS_Y": 2,
    "VECTOR": 2,
    "CHUNK": 8,
    "STAGES": "2,3",
}
SWEEP = {"ITEMS_X": 1, "ZIGZAG": "true", "UNROLL": 1}


def settings(values):
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


@unittest.skipUnless(STENCIL_BACKENDS, "KTUNE_TEST_BACKENDS leaves out cuda and opencl")
class Stencils(Case):
    def assert_passes(self, name, values):
        spec = self.shipped_spec(f"stencil/{name}")
        self.narrow(spec, GRID | values)
        for backend in STENCIL_BACKENDS:
            with self.subTest(backend=backend):
                db = f"{backend}.db"
                words = ["--backend", backend, "--db", db, *settings(GRID | values)]
                self.ktune(spec, *words)
                self.assertEqual([row for row in self.searched(db) if row[1] != "ok"], [])

    def assert_sweeps(self, name, **values):
        self.assert_passes(name, TILING | SWEEP | values)

    def assert_derivative(self, name, weights, power, combine):
        """Checks order 4 against the textbook's weights, which neither kernel nor spec holds."""
        words = ["--backend", STENCIL_BACKENDS[0], "--save", ".", *settings(GRID | TILING)]
        spec = self.shipped_spec(f"stencil/{name}")
        self.narrow(spec, TILING)
        self.ktune("run", spec, *words)
        u = self.load("u.npy")

        def along(axis, point):
            stride, size = [1, NX, NX * NY][axis], [NX, NY, NZ][axis]
            inside = (k for k in range(-2, 3) if 0 <= point // stride % size + k < size)
            return sum(weights[k + 2] * u[point + k * stride] for k in inside)

        want = combine([[along(axis, point) for point in range(len(u))] for axis in range(3)])
        pairs = zip(self.load("out.npy"), want, strict=True)
        self.assertLess(max(abs(got / (NX + 1) ** power - value) for got, value in pairs), 1e-5)

    def load(self, name):
        data = (self.dir / name).read_bytes()
        return array.array("f", data[10 + int.from_bytes(data[8:10], "little") :])

    def test_separate_strips_over_several_sweeps(self):
        self.assert_sweeps("in_plane", order=2, HALO="SEPARATE", VECTOR=4, sweeps=3)

    def test_vertical_merging_with_an_odd_width(self):
        self.assert_sweeps("in_plane", order=6, HALO="VERTICAL", VECTOR=1, ITEMS_X=2, nx=45)

    def test_horizontal_merging_in_double_with_chunks_thinner_than_the_halo(self):
        self.assert_sweeps(
            "in_plane", order=12, HALO="HORIZONTAL", real="double", ITEMS_Y=1, CHUNK=5
        )

    def test_the_full_slice_unrolled_and_wider_than_the_block(self):
        self.assert_sweeps(
            "in_plane", order=4, HALO="FULL", THREADS_X=64, THREADS_Y=1, UNROLL=2, ZIGZAG="false"
        )

    def test_forward_plane_over_several_sweeps(self):
        self.assert_sweeps("forward_plane", order=8, sweeps=2)

    def test_laplacian_is_the_sum_of_second_differences(self):
        weights = [-1 / 12, 4 / 3, -5 / 2, 4 / 3, -1 / 12]
        self.assert_derivative("laplacian", weights, 2, lambda a: map(sum, zip(*a, strict=True)))

    def test_gradient_is_the_three_first_differences(self):
        weights = [1 / 12, -2 / 3, 0, 2 / 3, -1 / 12]
        self.assert_derivative("gradient", weights, 1, itertools.chain.from_iterable)

    def test_poisson(self):
        self.assert_passes("poisson", TILING | {"order": 6, "ITEMS_Y": 1})

    def test_divergence(self):
        self.assert_passes("divergence", TILING | {"order": 10, "ITEMS_Y": 1})

    def test_copy_by_the_driver_and_by_a_kernel(self):
        self.assert_passes("copy", {"BLOCK": 128, "ITEMS": 2, "VECTOR": 4})
