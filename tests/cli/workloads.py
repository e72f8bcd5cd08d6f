"""A scripted kernel whose best tile depends on the size, for tests of a dispatch's search."""

import json
import math

from support import ScriptedCase

TILES = [64, 8, 16, 32, 128, 256, 512]
UNITS = 4

SPEC = """
problem: {n: {from: 16, to: 2048}}
parameters:
  TILE: TILES
  STYLE: [1, 2, 3]
arguments:
  y: {type: float, size: 4}
  x: {type: float, size: 4, fill: random}
  n: {type: int}
kernels:
  tiles: {source: tiles.script, block: 1, grid: n / TILE}
validators:
  - {argument: y, expression: "2 * x[i]"}
timing: {samples: 1, warmup: 0}
dispatch: {variants: 4}
""".replace("TILES", str(TILES))

SCRIPT = f"""
time ceil_div(ceil_div(n, TILE), {UNITS}) * (TILE + 24) * (1 + abs(STYLE - 2) / 10) / 1000
if i == 0: y[0] = 2 * x[0]
if i == 0: y[1] = 2 * x[1]
if i == 0: y[2] = 2 * x[2]
if i == 0: y[3] = 2 * x[3]
"""


def time_of(config, n):
    waves = math.ceil(math.ceil(n / config["TILE"]) / UNITS)
    return waves * (config["TILE"] + 24) * (1 + abs(config["STYLE"] - 2) / 10)


def loss_of(config, n):
    return time_of(config, n) / min(time_of({"TILE": tile, "STYLE": 2}, n) for tile in TILES) - 1


class WorkloadCase(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.env["KTUNE_SCRIPTED_DEVICES"] = f"gpu{UNITS}"
        self.write("tiles.yaml", SPEC)
        self.write("tiles.script", SCRIPT)

    def list_sizes(self, sizes):
        self.edit("tiles.yaml", "{from: 16, to: 2048}", str(sizes))

    def add_to_spec(self, text):
        self.edit("tiles.yaml", "timing:", f"{text}\ntiming:")

    def add_statements(self, *statements):
        self.add_to_script(*statements, name="tiles.script")

    def variants(self):
        return [
            json.loads(config) for (config,) in self.sql("SELECT DISTINCT config FROM dispatch")
        ]

    def sizes(self):
        query = "SELECT DISTINCT problem ->> 'n' FROM measurements ORDER BY 1"
        return [n for (n,) in self.sql(query)]

    def evaluations(self):
        return self.sql("SELECT count(*) FROM (SELECT DISTINCT problem, config FROM measurements)")[
            0
        ][0]

    def pick(self, n, *words):
        return self.json("pick", "tiles.yaml", "--set", f"n={n}", *words)["config"]
