"""Ranges in the commands that take one size, and recordings of several sizes."""

import json

from support import Case, ScriptedCase

RANGED = """
    name: fill
    problem: {n: {from: 16, to: 8192, step: 8}}
    parameters:
      SHARE: {values: [1, 2, 4], define: false}
    arguments:
      y: {type: int, size: n, access: write}
      n: {type: int}
      SHARE: {type: int}
    kernels:
      fill: {source: fill.script, threads: n, block: 8}
    timing: {samples: 2}
    """

SIZES = """
    BLOCK,m,kind,status,time_ms,density,rate
    1,64,b,ok,2,0.5,1.25
    1,8,a,ok,1,0.5,2.25
    2,64,b,ok,1.5,0.5,3.25
    2,8,a,crashed,,0.5,
    4,64.0,b,ok,3,0.5,4.25
    """


class Ranged(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.write("fill.yaml", RANGED)
        self.write("fill.script", "time SHARE + 4 * n / 1000 / SHARE\nif i < n: y[i] = i\n")


class OneSize(Ranged):
    def constrain(self, constraints):
        self.edit("fill.yaml", "arguments:", f"constraints: {constraints}\narguments:")

    def problems(self, *words):
        return [each["problem"] for each in self.json("space", "fill.yaml", *words)["problems"]]

    def test_space_run_and_compile_take_a_typical_size(self):
        self.assertIn(
            "  n: {from: 16, to: 8192, step: 8}\n", self.ktune("space", "fill.yaml").stdout
        )
        space = self.json("space", "fill.yaml")
        self.assertEqual(space["problem"], {"n": 512})
        self.assertEqual(space["dispatch"], {"variants": 8, "has_ranges": True})
        (run,) = self.json("run", "fill.yaml")
        self.assertEqual((run["problem"], run["status"]), ({"n": 512}, "ok"))
        self.assertEqual(self.json("compile", "fill.yaml")[0]["status"], "ok")

    def test_a_set_size_is_tuned_as_any_problem_is(self):
        self.assertNotIn("dispatch", self.json("space", "fill.yaml", "--set", "n=100"))
        self.ktune("fill.yaml", "--set", "n=8000")
        self.assertEqual(self.sql("SELECT DISTINCT n FROM fill_results"), [(8000,)])
        self.assertEqual(self.winner(), {"SHARE": 4})

    def test_each_listed_value_gets_a_size_at_which_something_is_valid(self):
        self.edit("fill.yaml", "step: 8}", "step: 8}, unit: [48, 1000, 136, 4]")
        self.constrain("n % unit == 0")
        problems = self.problems()
        self.assertEqual([each["unit"] for each in problems], [48, 1000, 136, 4])
        self.assertEqual([each["n"] % each["unit"] for each in problems], [0] * 4)
        self.assertEqual(problems[3]["n"], 512)
        self.assertEqual([each["problem"] for each in self.json("run", "fill.yaml")], problems)

    def test_a_size_is_found_where_ranges_are_tied_or_a_list_is_empty(self):
        self.edit("fill.yaml", "step: 8}", "step: 8}, m: {from: 1, to: 99999}")
        self.edit("fill.yaml", "[1, 2, 4]", '"[v for v in [3, 9] if n % v == 0]"')
        self.constrain("[m % 48 == 0, n > 4000]")
        (problem,) = self.problems()
        self.assertEqual((problem["n"] % 3, problem["m"] % 48, problem["n"] > 4000), (0, 0, True))

    def test_a_range_without_a_valid_size_names_the_constraint(self):
        self.constrain("n % 8 == 1")
        self.assertIn("'n % 8 == 1'", self.ktune("space", "fill.yaml", code=2).stderr)

    def test_a_bad_weight_shows_before_any_tuning(self):
        self.edit("fill.yaml", "arguments:", "dispatch: {weight: -n}\narguments:")
        self.assertRegex(self.ktune("space", "fill.yaml", code=2).stderr, "fill.yaml:5:.*weight")


class Recorded(Case):
    def imported(self, name, problem, *words):
        found = self.json("import", name, "--problem", problem, *words)
        return [(each["problem"], each["parameters"], each["results"]) for each in found]

    def test_each_problem_has_its_own_rows_and_winner(self):
        self.write("k.csv", SIZES)
        done = self.ktune("import", "k.csv", "--problem", "m, kind")
        self.assertIn("results: 5, failed: 1, added: 5\n  problems: 2\n", done.stdout)
        self.assertEqual(
            sorted((each["problem"]["m"], each["config"]["BLOCK"]) for each in self.json("best")),
            [(8, 1), (64, 2)],
        )
        query = "SELECT rate FROM k_results WHERE m = 64 AND kind = 'b' ORDER BY BLOCK"
        self.assertEqual(self.sql(query), [(1.25,), (3.25,), (4.25,)])
        self.assertIn("added: 0", self.ktune("import", "k.csv", "--problem", "kind,m").stdout)
        self.assertEqual(self.sql("SELECT count(finished_at) FROM runs"), [(1,)])

    def test_a_column_that_looks_measured_can_be_named(self):
        self.assertEqual(
            self.imported(self.write("k.csv", SIZES), "density,m"),
            [
                ({"density": 0.5, "m": 64}, ["BLOCK", "kind"], 3),
                ({"density": 0.5, "m": 8}, ["BLOCK", "kind"], 2),
            ],
        )

    def test_exports_come_back(self):
        before = self.imported(self.write("k.csv", SIZES), "m,kind")
        for form in "csv", "t4":
            self.ktune("export", "k", "--format", form, "-o", f"out.{form}")
            after = self.imported(f"out.{form}", "m,kind", "--db", f"{form}.db")
            self.assertCountEqual(after, before)

    def test_a_cache_keeps_its_own_problem_size(self):
        cache = {str(n): {"n": n, "B": 1, "time": 1.0} for n in (4, 2)}
        text = json.dumps({"problem_size": 9, "tune_params_keys": ["n", "B"], "cache": cache})
        self.assertEqual(
            self.imported(self.write("c.json", text), "n"),
            [({"problem_size": 9, "n": n}, ["B"], 1) for n in (4, 2)],
        )

    def test_bad_names_are_refused_and_nothing_is_stored(self):
        self.write("k.csv", SIZES)
        for problem, message in {
            "m,": "a name is empty",
            "m,m": "'m' is named twice",
            "m n": "'m n' cannot name a problem value",
            "knd": "k.csv: --problem: 'knd' is not among its parameters; did you mean 'kind'",
            "time_ms": "they are BLOCK, m, kind",
            "m,kind,BLOCK": "none is left",
        }.items():
            for command in "import", "replay":
                done = self.ktune(command, "k.csv", "--problem", problem, code=2)
                self.assertIn(message, done.stderr)
        self.assertFalse((self.dir / "ktune.db").exists())

    def test_a_replay_names_each_device_once(self):
        rows = [f"1,{m},{device},ok,1" for device in "XY" for m in (1, 2)]
        self.write("k.csv", "\n".join(["A,m,device,status,time_ms", *rows]))
        done = self.ktune("replay", "k.csv", "--problem", "m", code=2)
        self.assertTrue(done.stderr.endswith("--device: 'k' on 'X', 'k' on 'Y'\n"), done.stderr)
