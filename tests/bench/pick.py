#!/usr/bin/env python3
"""How long NAME_pick() of an exported header takes, with the dispatch of an SGEMM-like spec.

The kernel is a script that only reports made-up times, so this needs no device.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

SPEC = """
name: gemm
problem:
  m: {from: 16, to: 8192}
  n: {from: 128, to: 8192}
  k: {from: 64, to: 4096}
parameters:
  TILE_M: [64, 128, 32, 16]
  TILE_N: [64, 128, 32]
  TILE_K: [16, 32]
  VECTOR: [1, 4]
derived:                          # a split along k, as in specs/sgemm_dispatch.yaml
  units: device.compute_units
  tiles: ceil_div(m, TILE_M) * ceil_div(n, TILE_N)
  slices: ceil_div(k, TILE_K)
  layers: min(4, ceil_div(tiles * slices, 9 * units))
  halved: (tiles - 1) % units < units // 2 and slices * units > 8 * tiles
  splits: min(max(layers * (units - units // 16) // tiles, 2 if halved else 1), slices, 8)
constraints:
  - n % VECTOR == 0 and k % VECTOR == 0
  - max(m * n, m * k, k * n) <= 2**30
arguments:
  c: {type: float, size: 1}
  m: {type: int}
  n: {type: int}
  k: {type: int}
  SPLIT: {type: int, value: splits}
kernels:
  gemm:
    source: gemm.script
    block: TILE_M * TILE_N // 16
    grid: [n / TILE_N, m / TILE_M, splits]
validators: [{argument: c, expression: 1}]
timing: {samples: 1}
search: {evaluations: 30}
"""

SCRIPT = """
time (0.002 * SPLIT + 1e-9 * (m * n * SPLIT + m * k) + 1e-7 * STEPS * (WAVES + 2) * WORK) * CACHE
c[0] = 1
"""

# These give the times enough structure that the estimates are as long as those of a real kernel.
PARTS = {
    "STEPS": "ceil_div(k, TILE_K * SPLIT) * (TILE_K + 4)",
    "WAVES": "ceil_div(BLOCKS, 132) + ceil_div(BLOCKS, 528) * 2",
    "BLOCKS": "ceil_div(m, TILE_M) * ceil_div(n, TILE_N) * SPLIT",
    "WORK": "(TILE_M * TILE_N + (TILE_M + TILE_N) * 40 / VECTOR)",
    "CACHE": "(1.2 if n * k > 8000 * TILE_M else 1) * (1.1 if n % 4 else 1)",
}

TIMER = r"""
#include <stdlib.h>
#include <time.h>
#include "tuned.h"

enum { SIZES = 4096, ROUNDS = 200 };

/* Through a volatile pointer, so that each call does all its work. */
static ktune_match (*volatile pick)(const ktune_device *, const gemm_problem *, gemm_choice *) =
    gemm_pick;

int main(void)
{
    static gemm_problem problems[SIZES];
    static gemm_choice choice;
    size_t count;
    const ktune_device device = gemm_winners(&count)->device;
    for (int k = 0; k < SIZES; k++) {
        const int step = k % 2 ? 1 : 4;
        problems[k].m = 16 + rand() % (16 << rand() % 10);
        problems[k].n = 128 + rand() % (128 << rand() % 7) / step * step;
        problems[k].k = 64 + rand() % (64 << rand() % 7) / step * step;
    }
    double least = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int k = 0; k < SIZES; k++)
            if (!pick(&device, &problems[k], &choice))
                return 1;
        clock_gettime(CLOCK_MONOTONIC, &end);
        const double ns = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
        least = ns / SIZES < least ? ns / SIZES : least;
    }
    printf("%d variants, %.0f ns a pick\n", gemm_VARIANT_COUNT, least);
    return 0;
}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ktune", type=lambda path: Path(path).resolve())
    parser.add_argument("--compiler", default="cc")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = os.environ | {"KTUNE_SCRIPTED_DEVICES": "gpu132", "KTUNE_CACHE_DIR": name}
        script = SCRIPT
        for part, text in PARTS.items():
            script = script.replace(part, text)
        for file, text in ("gemm.yaml", SPEC), ("gemm.script", script), ("timer.c", TIMER):
            (folder / file).write_text(text)
        for command in (
            [options.ktune, "gemm.yaml", "--backend", "scripted", "--seed", "1", "-q"],
            [options.ktune, "export", "-o", "tuned.h"],
            [options.compiler, "-O2", "timer.c", "-o", "timer"],
        ):
            subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
        print(f"a header of {(folder / 'tuned.h').stat().st_size:,} bytes", end=": ", flush=True)
        subprocess.run([folder / "timer"], check=True)


if __name__ == "__main__":
    main()
