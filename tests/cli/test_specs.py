"""The specs in specs/ tune without a failure, at small sizes that no block or tile divides."""

from support import BACKENDS, Case, needs

SIZES_AS_MACROS = "sgemm", "transpose", "convolution"


class ShippedSpecs(Case):
    def assert_tunes(self, name, evaluations, backends=BACKENDS, **values):
        """Checks the baseline and a seeded sample of the space on each back end."""
        words = ["--searcher", "random", "--seed", 1, "--evaluations", evaluations]
        words += ["--timeout", "2m"]  # A CPU driver compiles in the first launch, however busy.
        for key, value in values.items():
            words += ["--set", f"{key}={value}"]
        spec = self.shipped_spec(name)
        if name in SIZES_AS_MACROS:
            self.narrow(spec, values)
        for backend in backends:
            with self.subTest(backend=backend):
                db = f"{backend}.db"
                self.ktune(spec, "--backend", backend, "--db", db, *words)
                rows = self.searched(db)
                self.assertEqual([row for row in rows if row[1] != "ok"], [])
                self.assertEqual(len(rows), evaluations)

    def test_saxpy(self):
        self.assert_tunes("saxpy", 2, n=10007)

    def test_sgemm_with_whole_tiles(self):
        self.assert_tunes("sgemm", 1, m=256, k=64)

    def test_sgemm_with_vectors_in_partial_tiles(self):
        self.assert_tunes("sgemm", 1, m=133, n=76, k=52, ITEMS_M=8, STAGES=1)

    def test_sgemm_with_odd_sizes(self):
        self.assert_tunes("sgemm", 1, m=70, n=131, k=37, BY_COLUMN="true")

    def assert_sgemm_dispatch_runs(self, *values, backends=BACKENDS):
        """Where a device has clusters, a small c with a long k is also split among blocks."""
        words = ["--timeout", "2m", "--trial", "surroundings", *(f"--set={v}" for v in values)]
        spec = self.shipped_spec("sgemm_dispatch")
        self.narrow(spec, dict(value.split("=") for value in values))
        for backend in backends:
            with self.subTest(backend=backend):
                self.ktune("run", spec, "--backend", backend, *words)

    def test_sgemm_for_all_sizes_with_groups_of_warps(self):
        thin = "TILE_M=16", "TILE_N=32", "TILE_K=32", "ITEMS_M=4", "ITEMS_N=4", "GROUPS=4"
        self.assert_sgemm_dispatch_runs("m=19", "n=37", "k=1001", *thin)
        self.assert_sgemm_dispatch_runs("m=19", "n=36", "k=1004", *thin)

    @needs("cuda")
    def test_sgemm_for_all_sizes_with_large_tiles(self):
        for m, n, k in (1, 1, 1), (70, 132, 2004), (130, 257, 777), (2000, 2004, 36):
            for tile in ("TILE_K=8",), ("TILE_K=32", "ASYNC=true"):
                sizes = f"m={m}", f"n={n}", f"k={k}", "TILE_N=128", "GROUPS=1"
                self.assert_sgemm_dispatch_runs(*sizes, *tile, backends=["cuda"])

    def test_reduce(self):
        self.assert_tunes("reduce", 2, n=100003, VECTOR="4,1")

    def test_transpose_with_vectors_in_partial_tiles(self):
        self.assert_tunes("transpose", 2, rows=300, columns=148, VECTOR=4)

    def test_transpose_with_odd_sizes(self):
        self.assert_tunes("transpose", 1, rows=77, columns=301, DOWNWARDS="true")

    def test_convolution_with_a_constant_argument(self):
        backends = [backend for backend in BACKENDS if backend != "cuda"]
        if not backends:
            self.skipTest("CUDA has no arguments in constant memory")
        self.assert_tunes("convolution", 2, backends, height=75, width=132, side=5)

    @needs("cuda")
    def test_convolution_with_a_constant_symbol(self):
        self.assert_tunes("convolution_cuda", 3, ["cuda"], height=75, width=132, side=5)

    def test_radix_sort(self):
        self.assert_tunes("radix_sort", 1, n=20011)

    def test_radix_sort_with_an_odd_number_of_passes_and_a_short_last_digit(self):
        self.assert_tunes("radix_sort", 1, n=20011, BITS=5, BLOCK=64, ITEMS=3)
