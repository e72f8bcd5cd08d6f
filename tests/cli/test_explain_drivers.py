"""`ktune explain` on real drivers, with CUDA kernels that are built to have each limit."""

from support import BACKEND, Case, needs

SPEC = """
    name: {kind}
    problem: {{size: {size}}}
    parameters:
      BLOCK: {{values: {blocks}, define: false}}
    arguments:
      y: {{type: float, size: size}}
      x: {{type: float, size: size, fill: random}}
      n: {{type: int, value: size}}
      turns: {{type: int, value: {turns}}}
    kernels:
      {kind}: {{source: bottlenecks.cu, block: BLOCK, threads: {threads}{more}}}
    work: {{bytes: 8 * size, flop: 2 * {chains} * {turns} * size}}
"""
USUAL = {"blocks": [128, 256], "threads": "size", "more": "", "chains": 0, "turns": 0}
KERNELS = {
    "memory": {"size": 2**24, "threads": "size / 4"},
    "arithmetic": {"size": 2**20, "chains": 8, "turns": 1024},
    "launch": {"size": 1024},
    "blocks": {"size": 1024, "chains": 8, "turns": 16384},
    "occupancy": {
        "size": 2**17,
        "blocks": [32, 64],
        "chains": 1,
        "turns": 4096,
        "more": ", shared_memory: device.shared_memory",
    },
    "spills": {"size": 2**19, "chains": 96, "turns": 8, "more": ", options: --maxrregcount=32"},
}


def spec_for(kind):
    return SPEC.format(kind=kind, **USUAL | KERNELS[kind])


class Real(Case):
    @needs("cuda")
    def test_each_limit_is_named(self):
        for kind in KERNELS:
            with self.subTest(kind):
                spec = self.write(f"{kind}.yaml", spec_for(kind))
                self.ktune(spec, "--backend", "cuda")
                (found,) = self.json("explain", spec)
                self.assertEqual(found["limit"]["kind"], kind, found["limit"])
                self.assertNotIn("limits", found["lacking"])
                self.assertGreater(found["winner"]["occupancy"], 0)

    def test_the_buffers_bound_the_bytes_without_work(self):
        self.edit("knob.yaml", "validators:", "timing: {samples: 3}\nvalidators:")
        self.ktune("knob.yaml", "--backend", BACKEND, "--set", "KNOB=1")
        (found,) = self.json("explain", "knob.yaml")
        memory = found["limit"]["memory"]
        if not found["winner"]["counters"]:
            self.assertEqual((memory["source"], memory["bytes"]), ("buffers", 256))
        self.assertLess(memory["share"], 0.1)
        self.assertGreater(found["limit"]["launch"]["time_ms"], 0)
        self.assertEqual(found["winner"]["blocks"], 1)
