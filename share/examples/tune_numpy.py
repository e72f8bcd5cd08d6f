"""Tunes saxpy on a program's own NumPy arrays, against NumPy's own answer.

python3 tune_numpy.py ../specs/saxpy.yaml
"""

import sys

import numpy as np

import ktune

x = np.linspace(0, 1, 100_000, dtype=np.float32)
y = np.sin(x)

with ktune.Tuner(sys.argv[1], set={"n": x.size, "BLOCK": [128, 256]}, evaluations=4) as tuner:
    tuner.inputs(x=x, y=y)
    tuner.expect(y=2.5 * x + y)
    for best in tuner.tune():
        print(f"{dict(best)} takes {best.time_ms:.3g} ms on {best.device}")
        print(f"in {best.launches[0].grid} blocks of {best.launches[0].block}")
