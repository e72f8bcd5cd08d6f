"""No configuration is trusted on its own word, and no stale verdict is kept."""

import resource

from support import Case, ScriptedCase, needs

# V is a scalar, so that one compile serves: 0 is right, 1 also spoils its input, 2 does nothing.
SPEC = """
    parameters:
      V: {values: [0, 1, 2], define: false}
    arguments:
      y: {type: float, size: 64, fill: random}
      x: {type: float, size: 64, fill: random}
      v: {type: int, value: V}
    kernels:
      add: {source: add.script, threads: 64, block: 64}
    timing: {samples: 3}
    validators: [{argument: y, expression: "y[i] + 2 * x[i]"}]
"""
SCRIPT = """
    if v != 2: y[i] = y[i] + 2 * x[i]
    if v == 1: x[i] = 0
"""
KERNEL = """
    __kernel void add(__global float *y, __global float *x, int v)
    {
        int i = get_global_id(0);
        if (v != 2)
            y[i] += 2 * x[i];
        if (v == 1)
            x[i] = 0;
    }
"""
VALIDATORS = 'validators: [{argument: y, expression: "y[i] + 2 * x[i]"}]'


class Trust(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.write("add.yaml", SPEC)
        self.write("add.script", SCRIPT)

    def test_only_the_baseline_as_written_says_which_inputs_are_outputs(self):
        self.ktune("add.yaml", "--set", "V=1", code=1)
        self.assertIn(
            "changed the input 'x'", self.ktune("run", "add.yaml", "--set", "V=1", code=1).stdout
        )

    def test_a_failed_baseline_passes_that_say_to_no_other(self):
        self.edit("add.yaml", "[0, 1, 2]", "[2, 1, 0]")
        self.ktune("add.yaml")
        self.assertEqual(self.statuses(), ["wrong_result", "wrong_result", "ok"])

    def test_without_validators_a_kernel_that_does_nothing_fails(self):
        self.edit("add.yaml", VALIDATORS, "")
        self.ktune("add.yaml", "--set", "V=2", code=1)

    def test_without_validators_a_check_compares_with_the_kernel_as_tuned(self):
        self.edit("add.yaml", VALIDATORS, "")
        self.ktune("add.yaml")
        self.edit("add.script", "2 * x[i]", "7 * x[i]")
        self.assertEqual(self.json("check", "add.yaml", code=1)[0]["outcome"], "failed")

    def test_a_check_survives_new_arguments(self):
        self.ktune("add.yaml")
        self.edit("add.yaml", "arguments:", "arguments:\n  unused: {type: int, value: 0}")
        self.edit("add.yaml", "threads:", "arguments: [y, x, v], threads:")
        self.assertNotIn("fails", self.json("check", "add.yaml", code=None)[0]["detail"])

    def test_a_reference_that_follows_the_defaults_changes_with_them(self):
        self.edit("add.yaml", VALIDATORS, "validators: [{argument: y, config: {W: 1}}]")
        self.edit("add.yaml", "V: {values: [0, 1, 2]", "W: 1\n  V: {values: [2, 0]")
        self.ktune("add.yaml")
        self.edit("add.yaml", "[2, 0]", "[0, 2]")
        said = self.ktune("export", "add.yaml", "--format", "json", code=1).stderr
        self.assertIn("the baseline, which is a reference, has another V", said)
        self.ktune("add.yaml")
        self.assertEqual(self.statuses(), ["ok", "wrong_result", "wrong_result", "ok"])
        self.assertEqual(self.winner()["V"], 0)

    def test_a_sentinel_does_not_widen_the_tolerance_for_real_values(self):
        self.edit("add.yaml", "64, fill: random}\n  x", "64, fill: -1e9 if i % 8 > 2 else 0}\n  x")
        self.ktune("add.yaml", "--set", "V=[0, 2]")
        self.assertEqual(self.statuses(), ["ok", "wrong_result"])

    def test_a_winner_that_a_new_constraint_bans_is_not_crowned(self):
        self.ktune("add.yaml")
        self.edit("add.yaml", "arguments:", "constraints: [V > 0]\narguments:")
        self.assertRegex(self.ktune("add.yaml", code=1).stdout, "Best: +none; .* spec forbids")
        self.assertEqual(self.sql("SELECT * FROM best"), [])

    def test_two_specs_of_one_name_are_refused(self):
        self.write("other/add.yaml", SPEC)
        self.assertIn("both named 'add'", self.ktune("add.yaml", "other/add.yaml", code=2).stderr)


@needs("opencl")
class RealCompiler(Case):
    def setUp(self):
        super().setUp()
        self.write("add.yaml", SPEC.replace("add.script", "add.cl"))
        self.write("add.cl", KERNEL)

    def test_a_compiler_finds_no_header_that_ktune_does_not_know(self):
        self.write("hidden.h", "\n")
        self.edit("add.cl", "__kernel", "#include <hidden.h>\n__kernel")
        self.assertIn("hidden.h", self.ktune("run", "add.yaml", code=1).stdout)
        self.edit("add.yaml", "threads:", "options: -include hidden.h, threads:")
        self.write("hidden.h", "#error it is read\n")
        self.assertIn("hidden.h:1", self.ktune("run", "add.yaml", code=1).stdout)

    def test_a_broken_compiler_blames_no_configuration(self):
        if (
            "pocl"
            not in self.json("devices", "--backend", "opencl")[0]["devices"][0]["compiler"].lower()
        ):
            self.skipTest("these faults are planted in PoCL")
        self.ktune("run", "add.yaml")  # so that only the edited kernel is left to compile
        self.edit("add.cl", "v != 2", "v - 2")
        # LLVM calls exit() on a failed write, with all its memory still allocated.
        cold = self.env | {
            "POCL_CACHE_DIR": str(self.scratch / "pocl"),
            "ASAN_OPTIONS": "detect_leaks=0",
        }

        def fill_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

        for options in (
            {"env": cold | {"POCL_EXTRA_BUILD_FLAGS": "-bogus"}},
            {"env": cold, "preexec_fn": fill_disk},
        ):
            self.assertIn("even an empty kernel", self.ktune("add.yaml", code=3, **options).stderr)
            self.assertEqual(self.searched(), [])

    def test_a_spec_with_doubles_is_checked_without_a_device(self):
        self.edit("add.yaml", "float", "double")
        self.assertEqual(self.json("space", "add.yaml")["valid"], 3)
