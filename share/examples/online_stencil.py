"""An iterative stencil application that is tuned while it works, on CuPy, PyTorch or PyOpenCL.

python3 online_stencil.py ../specs/stencil/in_plane.yaml cupy 256
python3 online_stencil.py ../specs/stencil/in_plane.yaml pyopencl 32 --evaluations 4
"""

import argparse
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

import ktune

Array = Any


def open_library(name: str) -> tuple[object, Callable[[Array], Array], Callable[[Array], Array]]:
    """Its stream or queue, and its ways to and from the device."""
    library = importlib.import_module(name)
    if name == "cupy":
        return library.cuda.get_current_stream(), library.asarray, library.asnumpy
    if name == "torch":
        return (
            library.cuda.current_stream(),
            lambda array: library.from_numpy(array).cuda(),
            lambda tensor: tensor.cpu().numpy(),
        )
    queue = library.CommandQueue(library.create_some_context(interactive=False))
    to_device = importlib.import_module("pyopencl.array").to_device
    return queue, lambda array: to_device(queue, array), lambda array: array.get()


def sweep_on_host(u: Array) -> Array:
    """The spec's star of order 2: a weighted mean with the six neighbours, and zero outside."""
    padded = np.pad(u, 1)
    around = sum(np.roll(padded, step, axis) for step in (-1, 1) for axis in range(3))
    return (padded + around / 2)[1:-1, 1:-1, 1:-1] / 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec")
    parser.add_argument("library", choices=["cupy", "torch", "pyopencl"])
    parser.add_argument("side", type=int)
    parser.add_argument("--evaluations", type=int, default=50)
    given = parser.parse_args()

    queue, to_device, to_host = open_library(given.library)
    start = np.random.default_rng(1).random((given.side,) * 3, dtype=np.float32)
    u, spare = to_device(start), to_device(start)
    expected = sweep_on_host(sweep_on_host(sweep_on_host(start)))

    sizes = {"order": 2, "nx": given.side, "nz": given.side}
    tuner = ktune.Tuner(given.spec, set=sizes, evaluations=given.evaluations, overhead="50%")
    with tuner.online(queue) as sweep:
        calls = 0
        while not calls or not sweep.tuned:
            u = to_device(start)
            sweep.bind(u=u, next=spare)
            for _ in range(3):
                sweep.launch()  # each swaps the two, so that sweep["u"] is always the newest
                calls += 1
            np.testing.assert_allclose(to_host(sweep["u"]), expected, rtol=1e-5)
        print(f"{calls} calls, all right; the best takes {sweep.best.time_ms:.3g} ms")
        print(dict(sweep.best))


if __name__ == "__main__":
    main()
