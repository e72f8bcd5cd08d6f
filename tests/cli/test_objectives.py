"""What is searched (problems, groups and conditions), and what picks the winner."""

import json

from portable import AFFINE, PortableCase, on

# No parameter reaches the source, so all configurations share one program.
COMMON = """
            arguments:
              b: {type: int, size: n}
              a: {type: int, size: n, fill: i}
              scale: {type: int, value: 2}
              offset: {type: int, value: 0}
              n: {type: int}
            kernels: {affine: {source: affine.any, threads: n, block: 64}}
            validators: [{argument: b, expression: 2 * i}]"""


class Objectives(PortableCase):
    def write_affine(self):
        if self.backend == "scripted":
            self.write("affine.script", "if i < n: b[i] = scale * a[i] + offset\n")
        else:
            self.kernel("affine", *AFFINE)

    def tune_affine(self, text, *words):
        self.write_affine()
        return self.tune(COMMON + text, *words)

    def test_any_metric_wins_in_either_direction_without_measuring_again(self):
        spec = """
            problem: {n: 100}
            parameters: {K: [3, 1, 4, 9, 5]}
            metrics: {distance: abs(K - 4) + max_error}
            objective: {minimize: distance}
            """
        self.assertEqual(len(self.tune_affine(spec)), 5)
        self.assertEqual(self.winner(), {"K": 4})
        self.assertEqual(len(self.tune_affine(spec.replace("minimize", "maximize"))), 5)
        self.assertEqual(self.sql("SELECT config, objective FROM best"), [('{"K":9}', 5)])

    @on("scripted")
    def test_a_new_metric_is_computed_from_stored_rows(self):
        spec = """
            problem: {n: 100}
            parameters: {K: [0, 1, 2]}
            """
        self.tune_affine(spec)
        rows = self.tune_affine(spec + "metrics: {rate: per_k / time_ms, per_k: n / K}\n")
        self.assertEqual(len(rows), 3)
        query = "SELECT K, per_k, round(rate * time_ms) FROM spec_results ORDER BY K"
        self.assertEqual(self.sql(query), [(0, None, None), (1, 100, 100), (2, 50, 50)])

    @on("scripted")
    def test_several_objectives_give_a_front_without_wrong_kernels(self):
        self.write_affine()
        spec = """
            problem: {n: 100}
            parameters: {K: range(6)}
            metrics:
              cost: "[3, 1, 2, 2, 4, 0][K]"
              gain: "[7, 2, 5, 4, 6, 9][K]"
            objective: [{minimize: cost}, {maximize: gain}]
            """
        self.tune(COMMON.replace("value: 0", "value: K == 5") + spec)
        front = sorted(json.loads(c)["K"] for (c,) in self.sql("SELECT config FROM pareto"))
        self.assertEqual(front, [0, 1, 2])
        self.assertEqual(self.winner(), {"K": 1})

    @on("scripted")
    def test_each_problem_has_its_own_space_and_winner(self):
        self.tune_affine("""
            problem:
              - {n: [6, 10], bias: 0}
              - {n: 7, bias: -2}
            parameters: {K: divisors(n)}
            objective: {maximize: K * (1 + bias)}
            """)
        rows = self.sql("SELECT problem, config FROM best")
        winners = {json.loads(problem)["n"]: json.loads(config)["K"] for problem, config in rows}
        self.assertEqual(winners, {6: 6, 10: 10, 7: 1})
        self.assertEqual(len(self.searched()), 4 + 4 + 2)

    @on("scripted")
    def test_a_whole_real_is_the_same_problem_as_the_integer(self):
        spec = """
            problem: {n: 100000}
            parameters: {K: [1000, 2500]}
            """
        self.tune_affine(spec)
        spec = spec.replace("100000", "1e5").replace("1000, 2500", "n / 100, 2.5e3")
        self.assertEqual(len(self.tune_affine(spec)), 2)
        self.assertEqual(len(self.tune_affine(spec, "--set", "n=0.1e6")), 2)
        self.assertEqual(self.sql("SELECT problem FROM best"), [('{"n":100000}',)])

    @on("scripted")
    def test_a_parameter_varies_only_where_its_condition_holds(self):
        rows = self.tune_affine("""
            problem: {n: 100}
            parameters:
              CACHED: [false, true]
              PAD: {values: [0, 1, 4], default: 1, when: CACHED}
            """)
        configs = [tuple(config.values()) for config, _, _ in rows]
        self.assertEqual(configs, [(False, 1), (True, 0), (True, 1), (True, 4)])

    @on("scripted")
    def test_groups_cost_a_sum_and_find_the_best_of_the_product(self):
        rows = self.tune_affine("""
            problem: {n: 100}
            parameters: {A: range(3), B: range(3), C: range(8)}
            groups: [[A, B], [C]]
            objective: {minimize: abs(3 * A + B - 5) + abs(C - 6)}
            """)
        self.assertEqual(len(rows), 9 + 8 - 1)
        self.assertEqual(self.winner(), {"A": 1, "B": 2, "C": 6})
