"""A dispatch over ranges on several devices, on several ranks, and from the library."""

import json

import test_mpi
from embedding import LibraryCase, load_package, needs_modules
from workloads import WorkloadCase

ktune, _ = load_package()


class Shared(WorkloadCase):
    def setUp(self):
        super().setUp()
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu4 gpu4"
        self.add_to_spec("search: {evaluations: 5}")

    def slow_down_the_first_device(self):
        """Otherwise it could finish while the other still runs each size's baseline."""
        self.add_statements("if device == 0: sleep 0.002")
        self.edit("tiles.yaml", "to: 2048", "to: 2048, step: 127")
        self.edit("tiles.yaml", "evaluations: 5", "evaluations: 10")

    def assert_both_devices_measured_many_sizes(self):
        query = "SELECT count(DISTINCT problem) > 1 FROM measurements GROUP BY device_uuid"
        self.assertEqual(self.sql(query), [(1,), (1,)])
        self.assertEqual(set(self.statuses()), {"ok"})
        self.assertEqual(len(self.searched()), self.evaluations())
        self.assertEqual(self.sql("SELECT count(DISTINCT dispatch_id) FROM dispatch"), [(1,)])
        self.assertIn(self.pick(333), self.variants())

    def spoil_what_is_set(self):
        """With no validator, only the baseline as written can show that STYLE=3 is wrong."""
        self.edit("tiles.yaml", 'validators:\n  - {argument: y, expression: "2 * x[i]"}\n', "")
        self.edit("tiles.yaml", "size: 4}", "size: 4, access: write}")
        self.add_statements("if i == 0 and STYLE == 3: y[0] = 7")
        return "--set", "STYLE=3,2", "--set", "TILE=16,128"

    def assert_only_the_spoilt_failed(self):
        found = {(config["STYLE"], status) for config, status, _ in self.searched()}
        self.assertEqual(found, {(2, "ok"), (3, "wrong_result")})
        self.assertGreater(len(self.sizes()), 8)


class Devices(Shared):
    def test_alike_ones_share_the_sizes(self):
        self.slow_down_the_first_device()
        self.ktune("tiles.yaml", "--device", "all")
        self.assert_both_devices_measured_many_sizes()

    def test_unlike_ones_each_get_their_own_range(self):
        self.env["KTUNE_SCRIPTED_DEVICES"] = "gpu1 gpu2"
        self.edit("tiles.yaml", "to: 2048", "to: 100 * device.compute_units")
        self.ktune("tiles.yaml", "--device", "all")
        query = "SELECT max(problem ->> 'n') FROM dispatch_sizes GROUP BY dispatch_id ORDER BY 1"
        self.assertEqual([(most - 1) // 100 for (most,) in self.sql(query)], [0, 1])

    def test_the_other_goes_on_when_one_is_lost(self):
        self.add_statements("if device == 1 and launches > 10: touch 'lost-1'")
        self.assertIn("is left out", self.ktune("tiles.yaml", "--device", "all").stderr)
        self.assertEqual(set(self.statuses()), {"ok"})
        self.assertIn(self.pick(333), self.variants())

    def test_drawn_sizes_are_judged_by_the_baseline_as_written(self):
        self.ktune("tiles.yaml", *self.spoil_what_is_set())
        self.assert_only_the_spoilt_failed()


class Ranks(Shared, test_mpi.Launched):
    def test_they_share_the_sizes(self):
        self.slow_down_the_first_device()
        self.mpirun(("--mpi", "tiles.yaml"), [], [])
        self.assert_both_devices_measured_many_sizes()

    def test_another_rank_judges_by_the_baseline_as_written(self):
        words = "--mpi", "tiles.yaml", "--device", "gpu4", *self.spoil_what_is_set()
        self.mpirun(words, ["env", "KTUNE_SCRIPTED_DEVICES=other"], [])
        self.assert_only_the_spoilt_failed()


@needs_modules("numpy")
class Library(LibraryCase, WorkloadCase):
    def test_tuning_gives_the_variants(self):
        variants = self.tuner("tiles.yaml", variants=2, evaluations=5).tune()
        self.assertEqual([dict(each) for each in variants], self.variants())
        self.assertEqual(len(variants), 2)
        served = self.sql("SELECT problem, config FROM dispatch_sizes")
        served = [[json.loads(text) for text in row] for row in served]
        for each in variants:
            self.assertIn([dict(each.problem), dict(each)], served)

    def test_a_listed_size_that_nothing_serves_is_a_failure(self):
        self.list_sizes([20, 100, 500])
        self.add_statements("if n == 100: refuse 'not this size'")
        self.ktune("tiles.yaml", "--evaluations", 3, "--db", "other.db", code=1)
        with self.assertRaises(ktune.NonePassed):
            self.tuner("tiles.yaml", evaluations=3).tune()

    def test_what_serves_one_problem_needs_a_size(self):
        tuner = self.tuner("tiles.yaml", backend="application")
        for call in tuner.ask, tuner.lookup:
            with self.assertRaisesRegex(ktune.InputError, "'n' is a range"):
                call()
        tuner.set(n=100)
        self.assertEqual(dict(tuner.ask().problem), {"n": 100})
