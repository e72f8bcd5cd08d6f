"""A dispatch's search on a device whose speed drifts."""

from workloads import WorkloadCase, loss_of


class Dispatch(WorkloadCase):
    def test_each_size_gets_its_fastest_variant_despite_a_slow_spell(self):
        sizes = [128, 512, 2048]
        self.list_sizes(sizes)
        self.add_to_spec("search: {searcher: exhaustive}")
        self.edit("tiles.script", "/ 1000", "* (3 if 30 < launches < 110 else 1) / 100")
        self.assertIn("the device's speed drifted", self.ktune("tiles.yaml").stderr)
        self.assertEqual([loss_of(self.pick(n), n) for n in sizes], [0, 0, 0])
        query = "SELECT count(*) FROM measurements WHERE phase = 'search'"
        self.assertEqual(self.sql(query), [(self.evaluations(),)])
