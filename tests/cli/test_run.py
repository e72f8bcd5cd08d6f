"""`ktune run`: one configuration, validated and timed, and its buffers saved."""

import statistics

from portable import AFFINE, PortableCase, on, read_npy
from support import BACKEND

SPEC = """
    problem: {rows: 3}
    parameters: {SCALE: {values: [1, 2, 3], default: 2, define: false}}
    arguments:
      b: {type: int, size: [rows, 5]}
      a: {type: int, size: [rows, 5], fill: i}
      SCALE: {type: int}
      offset: {type: int, value: 0}
      n: {type: int, value: 5 * rows}
      vectors: {type: float3, size: 2, fill: i}
      narrow: {type: bfloat16, size: 2, fill: i + 0.5}
      pairs: {type: {struct: {id: uint8, weight: float}}, size: 2, fill: [i, 0]}
    kernels:
      affine: {source: affine.any, arguments: [b, a, SCALE, offset, n], threads: n, block: 64}
    validators: [{argument: b, expression: 2 * i}]
    metrics: {cells: n}
    timing: {samples: 5}
    """


class Run(PortableCase):
    def test_the_baseline_is_timed_and_saved_and_nothing_is_stored(self):
        self.kernel("affine", *AFFINE)
        result = self.run_and_save(SPEC)
        self.assertEqual((result["status"], result["config"]), ("ok", {"SCALE": 2}))
        self.assertEqual(len(result["samples"]), 5)
        self.assertEqual(result["time_ms"], statistics.median(result["samples"]))
        self.assertEqual(result["metrics"]["cells"], 15)
        self.assertFalse((self.dir / "ktune.db").exists())

        self.assertEqual(self.saved("b", "i"), list(range(0, 30, 2)))
        self.assertEqual(self.saved("vectors", "f"), list(range(6)))
        self.assertEqual(self.saved("narrow", "f"), [0.5, 1.5])
        heads = {path.stem: read_npy(path)[:2] for path in (self.dir / "saved").iterdir()}
        want = {
            "a": ("<i4", (3, 5)),
            "b": ("<i4", (3, 5)),
            "vectors": ("<f4", (2, 3)),
            "narrow": ("<f4", (2,)),
            "pairs": ([("id", "<u1"), ("", "|V3"), ("weight", "<f4")], (2,)),
        }
        self.assertEqual(heads, want)

    def test_a_wrong_configuration_exits_with_1_and_is_saved_for_a_look(self):
        self.kernel("affine", *AFFINE)
        words = ["--set", "SCALE=3", "--set", "rows=2", "--save", "saved"]
        done = self.ktune("run", *self.spec(SPEC), *words, code=1)
        self.assertIn("wrong_result: b[1]: got 3, want 2; 9 of 10 differ", done.stdout)
        self.assertEqual(self.saved("b", "i"), list(range(0, 30, 3)))

    @on(BACKEND)
    def test_saved_buffers_serve_as_fills_and_references(self):
        self.kernel("affine", *AFFINE)
        self.run_and_save(SPEC)
        spec = SPEC.replace("expression: 2 * i", "file: saved/b.npy")
        for name, fill in [("vectors", "2, fill: i}"), ("pairs", "2, fill: [i, 0]}")]:
            spec = spec.replace(fill, f"2, fill: {{file: saved/{name}.npy}}}}")
        self.ktune("run", *self.spec(spec), "--save", "again")
        for path in (self.dir / "saved").iterdir():
            self.assertEqual((self.dir / "again" / path.name).read_bytes(), path.read_bytes())

    @on(BACKEND)
    def test_every_problem_is_run_but_only_one_can_be_saved(self):
        self.kernel("affine", *AFFINE)
        words = ["run", *self.spec(SPEC), "--set", "rows=1,2"]
        self.assertEqual([one["metrics"]["cells"] for one in self.json(*words)], [5, 10])
        self.assertIn("needs one problem", self.ktune(*words, "--save", "saved", code=2).stderr)

    def test_a_compile_error_in_inline_code_names_its_line(self):
        first = "#version 450" if self.backend == "vulkan" else "// a comment"
        spec = f"""
            kernels:
              k:
                language: {self.backend}
                grid: 1
                code: |
                  {first}
                  #error on purpose
            """
        result = self.run_one(spec, code=1)
        self.assertEqual(result["status"], "compile_failed")
        self.assertRegex(result["message"], r"code[:(]2\b.*on purpose")
