"""Several devices of one machine."""

from support import Case, ScriptedCase, needs

KNOBS = ("knob.yaml", "--set", "KNOB=range(1, 13)")


class Several(Case):
    def measured_on(self, phase):
        query = f"SELECT device_uuid FROM measurements WHERE phase = '{phase}'"
        return {uuid for (uuid,) in self.sql(query)}

    def assert_like_devices_share_one_search(self, *words):
        (summary,) = self.json(*KNOBS, *words, "--device", "all")
        self.assertEqual(summary["run"]["measured"], 12)
        self.assertEqual(sorted(row[0]["KNOB"] for row in self.searched()), [*range(1, 13)])
        self.assertGreater(len(self.measured_on("search")), 1)
        self.assertEqual(self.measured_on("final"), {self.uuids[0]})
        self.ktune(*KNOBS, *words, "--device", 2)
        self.assertEqual(self.statuses(), ["ok"] * 12)


@needs("opencl")
class Pocl(Several):
    """PoCL shows the CPU as many devices as it is asked to."""

    def setUp(self):
        super().setUp()
        self.uuids = self.need_pocl_devices(3)

    def test_like_devices_share_one_search_and_one_times_the_finalists(self):
        self.assert_like_devices_share_one_search("--backend", "opencl")

    def test_pocls_single_threaded_device_is_timed_too(self):
        self.env["POCL_DEVICES"] = "basic"
        (result,) = self.json("run", "knob.yaml", "--backend", "opencl", "--timeout", "5s")
        self.assertGreater(result["time_ms"], 0)


class Devices(ScriptedCase, Several):
    def setUp(self):
        super().setUp()
        self.uuids = self.need_scripted_devices("gpu gpu gpu")

    def test_like_devices_share_one_search_and_one_times_the_finalists(self):
        self.involve_two_devices()
        self.assert_like_devices_share_one_search("--timeout", "2m")

    def test_a_list_leaves_the_others_alone_for_every_problem(self):
        self.edit("knob.yaml", "parameters:", "problem: {n: [1, 2]}\nparameters:")
        self.ktune(*KNOBS, "--device", f"{self.uuids[2][:8]},1", "--evaluations", 5)
        self.assertEqual(self.statuses(), ["ok"] * 10)
        self.assertLessEqual(self.measured_on("search"), set(self.uuids[1:]))

    def test_a_shard_stays_a_shard(self):
        self.ktune(*KNOBS, "--device", "0,1", "--shard", "1/2")
        self.ktune(*KNOBS, "--shard", "1/2", "--db", "alone.db")
        self.assertCountEqual(self.searched(), self.searched("alone.db"))
        self.assertLess(len(self.searched()), 12)

    def test_each_item_of_a_list_must_match(self):
        self.assertIn("matches '7'", self.ktune(*KNOBS, "--device", "0,7", code=3).stderr)
        self.assertIn("empty item", self.ktune(*KNOBS, "--device", "0,", code=2).stderr)
        self.assertFalse((self.dir / "ktune.db").exists())

    def test_other_commands_take_one_device(self):
        self.edit("knob.yaml", "arguments:", "constraints: [device.max_block > 0]\narguments:")
        for command in "run", "check", "space":
            done = self.ktune(command, "knob.yaml", "--device", "0,1", code=2)
            self.assertIn("takes one device", done.stderr)
