"""Shards, and merging databases."""

import json

from support import ScriptedCase

TEN = ("knob.yaml", "--set", "KNOB=range(10, 0, -1)", "--quiet")
ROWS = (
    "SELECT name, config, phase, status, time_ms, objective, measured_at, "
    "(SELECT group_concat(time_ms) FROM samples WHERE measurement_id = id) "
    "FROM measurements"
)


class Merging(ScriptedCase):
    def setUp(self):
        super().setUp()
        quick = "timing: {samples: 2}\nobjective: {minimize: KNOB}\n"
        self.edit("knob.yaml", "validators:", f"{quick}validators:")

    def test_shards_cover_the_space_and_merge_whole_however_often(self):
        shards = [f"{k}.db" for k in range(3)]
        for k, db in enumerate(shards):
            self.ktune(*TEN, "--shard", f"{k}/3", "--db", db)
        knobs = [[config["KNOB"] for config, *_ in self.searched(db)] for db in shards]
        self.assertEqual([share[0] for share in knobs], [10] * 3)
        self.assertEqual(sorted(knob for share in knobs for knob in share[1:]), list(range(1, 10)))

        self.ktune("merge", "0.db", "1.db")
        self.ktune("merge", "2.db", "1.db", "--db", "third.db")
        counts = self.json("merge", "third.db", "0.db", "ktune.db")
        self.assertEqual([count["added"] for count in counts], [len(self.sql(ROWS, "2.db")), 0, 0])
        self.assertCountEqual(self.sql(ROWS), [row for db in shards for row in self.sql(ROWS, db)])
        self.assertEqual(self.sql("SELECT count(*) FROM knob_results"), [(10,)])
        self.assertEqual(self.winner(), {"KNOB": 1})
        self.assertEqual(self.json(*TEN)[0]["run"]["measured"], 0)
        self.assertEqual(
            json.loads(self.ktune("export", "--format", "json").stdout)[0]["config"], {"KNOB": 1}
        )

    def test_a_share_of_a_vast_space_is_searched(self):
        self.edit("knob.yaml", "arguments:", "  A: range(1000)\n  B: range(100000)\narguments:")
        for k in range(2):
            self.ktune(
                "knob.yaml", "--shard", f"{k}/200", "--evaluations", 4, "--searcher", "random"
            )
        self.assertEqual(len({json.dumps(config) for config, *_ in self.searched()}), 7)

    def test_the_newest_revision_shows_whichever_way_they_merge(self):
        self.ktune("knob.yaml", "--db", "old.db")
        self.edit("knob.yaml", "KNOB * 5000", "KNOB * 4000")
        self.ktune("knob.yaml", "--set", "KNOB=[3, 4]", "--db", "new.db")
        self.ktune("merge", "old.db", "new.db", "--db", "a.db")
        self.ktune("merge", "new.db", "old.db", "--db", "b.db")
        self.assertEqual([self.winner("a.db"), self.winner("b.db")], [{"KNOB": 3}] * 2)

    def test_rows_of_another_objective_are_scored_as_the_spec_stands(self):
        self.ktune("knob.yaml", "--set", "KNOB=[5, 6]")
        self.edit("knob.yaml", "{minimize: KNOB}", "{maximize: KNOB}")
        self.ktune("knob.yaml", "--set", "KNOB=[1, 9]", "--db", "other.db")
        self.ktune("merge", "other.db")
        self.assertEqual(self.winner(), {"KNOB": 9})

    def test_rows_of_an_abandoned_objective_displace_no_winner(self):
        self.ktune("knob.yaml")
        self.edit("knob.yaml", "{minimize: KNOB}", "{maximize: KNOB}")
        self.ktune("knob.yaml", "--db", "other.db")
        self.edit("knob.yaml", "{maximize: KNOB}", "{minimize: KNOB}")
        self.ktune("merge", "other.db")
        self.assertEqual(self.winner(), {"KNOB": 1})

    def test_values_of_different_formulas_are_not_ranked_together(self):
        self.edit("knob.yaml", "{minimize: KNOB}", "{maximize: rate}\nmetrics: {rate: 1 / KNOB}")
        self.ktune("knob.yaml", "--set", "KNOB=1")
        self.edit("knob.yaml", "1 / KNOB", "1000 / KNOB")
        self.ktune("knob.yaml", "--set", "KNOB=8", "--db", "other.db")
        self.ktune("merge", "other.db")
        self.assertEqual(self.winner(), {"KNOB": 1})

    def test_shards_of_different_revisions_are_pointed_out(self):
        for k, timeout in enumerate((10, 10, 11)):
            self.ktune(*TEN, "--shard", f"{k}/3", "--timeout", timeout, "--db", f"{k}.db")
        self.assertEqual(self.ktune("merge", "0.db", "1.db").stderr, "")
        self.assertIn("only the more recent", self.ktune("merge", "2.db").stderr)

    def test_groups_are_not_sharded(self):
        self.edit(
            "knob.yaml", "arguments:", "  OTHER: [1, 2]\ngroups: [[KNOB], [OTHER]]\narguments:"
        )
        self.assertIn("groups", self.ktune("knob.yaml", "--shard", "0/2", code=2).stderr)

    def test_bad_input_changes_nothing(self):
        self.ktune("knob.yaml", "--db", "good.db", "--evaluations", 1)
        self.assertIn("knob.h", self.ktune("merge", "good.db", "knob.h", code=2).stderr)
        for shard in ("3/3", "1", "-1/2", "0/0", "0/2x"):
            self.assertIn("--shard", self.ktune("knob.yaml", f"--shard={shard}", code=2).stderr)
        self.assertFalse((self.dir / "ktune.db").exists())
