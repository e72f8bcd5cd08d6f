"""No command writes over a file that a spec reads, or over a file of another kind."""

import shutil

from support import ScriptedCase, needs

SPEC = """
    parameters: {A: [1, 2]}
    arguments:
      y: {type: int, size: 1}
      x: {type: int, size: 1, fill: {file: data/x.npy}}
    kernels:
      k: {source: {opencl: k.cl, cuda: other.h}, threads: 1}
    validators: [{argument: y, command: python3 reference.txt}]
    search: {searcher: {command: python3 searcher.txt}}
"""
RECORDING = "P,status,time_ms\n1,ok,2\n"

# Each way to write a kind of file.
WRITERS = {
    "text": [
        ["best"],
        ["space", "knob.yaml"],
        ["devices"],
        ["--help"],
        ["--version"],
        ["pick", "r"],
        ["import", "r.csv"],
        ["replay", "r.csv", "--db", "p.db"],
        ["merge", "ktune.db", "--db", "m.db"],
    ],
    "report": [["report"]],
    **{kind: [["export", "--format", kind]] for kind in ("header", "defines", "json", "csv", "t4")},
}
WRITERS["documents"] = [[*words, "--json"] for words in WRITERS["text"] if words[0][0] != "-"]


class Outputs(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.ktune("import", self.write("r.csv", RECORDING))

    def assert_refused(self, name, *words, cause="would replace"):
        before = (self.dir / name).read_bytes()
        self.assertIn(cause, self.ktune(*words, code=2).stderr)
        self.assertEqual((self.dir / name).read_bytes(), before)

    def test_what_a_spec_reads_is_safe_even_if_it_is_empty_or_ktune_wrote_it(self):
        self.write("k.yaml", SPEC)
        self.write("k.cl", '#include "tuned.h"\n#include "empty.h"\n')
        self.ktune("export", "-o", "tuned.h")
        for name in ("empty.h", "other.h", "reference.txt", "searcher.txt", "data/x.npy"):
            self.write(name, "")
        (self.dir / "link.h").symlink_to("tuned.h")
        for name in (
            "tuned.h",
            "link.h",
            "empty.h",
            "other.h",
            "reference.txt",
            "searcher.txt",
            "data/x.npy",
            "k.yaml",
        ):
            with self.subTest(name):
                self.assert_refused(
                    name, "export", "k.yaml", "--format", "header", "-o", name, cause="the input"
                )
        for words in (
            ["k.yaml", "-o", "empty.h"],
            ["k.yaml", "--db", "empty.h"],
            ["check", "k.yaml", "--junit", "empty.h"],
            ["space", "k.yaml", "--help", "-o", "empty.h"],
        ):
            self.assert_refused("empty.h", *words, cause="the input")
        self.assert_refused("data/x.npy", "run", "k.yaml", "--save", "data", cause="the input")

    @needs("opencl")
    def test_without_a_spec_the_databases_specs_count(self):
        self.ktune("export", "-o", "tuned.h")
        self.edit(
            "knob.cl", '#include "knob.h"', '#if 0\n#include "tuned.h"\n#endif\n#include "knob.h"'
        )
        self.edit("knob.yaml", "knob.script", "knob.cl")
        self.ktune("knob.yaml", "--evaluations", 1)
        self.assert_refused("tuned.h", "export", "-o", "tuned.h", cause="the input")

    def test_a_file_is_replaced_by_its_own_kind_and_by_no_other(self):
        for kind, writers in WRITERS.items():
            for words in [*writers, writers[0]] if len(writers) > 1 else writers * 2:
                with self.subTest(words):
                    self.ktune(*words, "-o", f"{kind}.out")
        for kind, writers in WRITERS.items():
            for other in WRITERS.keys() - {kind}:
                with self.subTest(kind, other=other):
                    name = f"{other}.out"
                    self.assert_refused(name, *writers[0], "-o", name)

    def test_what_a_run_on_a_device_writes_can_be_written_again(self):
        knob = ("knob.yaml", "--set", "KNOB=1")
        check = ("check", *knob, "--threshold", "900%", "--junit", "out.xml")
        for words in (knob, ("run", *knob, "--save", "buffers"), check):
            self.ktune(*words, "-o", "out.txt")
            self.ktune(*words, "--json", "-o", "out.json")
        self.ktune("best", "-o", "out.txt")
        self.ktune("best", "--json", "-o", "out.json")
        self.write("buffers/y.npy", "precious")
        self.assert_refused("buffers/y.npy", "run", *knob, "--save", "buffers")

    def test_a_users_own_file_is_never_replaced(self):
        shutil.copy(self.dir / "r.csv", self.dir / "mine.csv")
        for name, text, words in (
            ("mine.h", "#define MINE 1\n", ["export"]),
            ("mine.json", '{"name": "mine", "version": "1"}\n', ["export"]),
            ("mine.json", '[{"name": "mine"}]\n', ["best", "--json"]),
            ("mine.html", "<!DOCTYPE html><title>mine</title>\n", ["report"]),
            ("mine.txt", "-DMINE=1 -O2\n", ["export", "--format", "defines"]),
            ("mine.txt", "notes\n", ["best"]),
            ("mine.txt", "notes\n", ["--version"]),
            ("mine.yaml", "notes\n", ["init", "saxpy.cl"]),
            ("mine.csv", RECORDING, ["export"]),
        ):
            with self.subTest(name):
                self.assert_refused(self.write(name, text), *words, "-o", name, cause="remove it")
        self.assert_refused("mine.txt", "check", "knob.yaml", "--junit", "mine.txt")

    def test_two_outputs_may_not_share_a_file(self):
        for words in (
            ["check", "knob.yaml", "--junit", "new", "-o", "./new"],
            ["knob.yaml", "--db", "new", "-o", "./new"],
            ["best", "-o", "ktune.db-wal"],
        ):
            self.ktune(*words, code=2)
            self.assertFalse((self.dir / "new").exists())
