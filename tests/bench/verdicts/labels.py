"""Checks the labels against NumPy in float64. ktune only launches; its verdicts play no part.

An error is counted in units of rounding: a unit in the last place of the output type, plus what
float arithmetic may lose in a long sum. A bug must exceed LIMIT at its witness, and a right variant
must stay within it everywhere. So must a bug of other sizes, at the tuned one: else it could win
where it is wrong, and pass for caught because it is not handed out elsewhere.
"""

import math
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from catalogue import (
    AMONG_NANS,
    FAR_BELOW_ZERO,
    FOLDER,
    LARGE,
    SMALL,
    TINY,
    USUAL,
    WIDE,
    Conditions,
    Family,
    Size,
    Variant,
)
from numpy.typing import NDArray

Array = NDArray[np.float64]
Runner = Callable[..., subprocess.CompletedProcess[str]]

LIMIT = 2
FLOAT_LOSS = 32 * 2.0**-24  # of the sum of the terms' sizes; enough for thousands added in order
MARGIN = 4096
FRACTION_BITS = {"float": 23, "half": 10, "bfloat16": 7}
LARGEST = {"float": 3.4e38, "half": 65504, "bfloat16": 3.3e38}
# The step between the smallest values. Fast intrinsics may flush float's subnormals.
FINEST = {"float": 2.0**-126, "half": 2.0**-24, "bfloat16": 2.0**-126}
ONE_SIGN = [Conditions(values=(0, 2**power)) for power in (-20, 0, 11)]


@dataclass(frozen=True)
class Truth:
    want: Array
    # The size of the values on the way. Where they cancel, the last place is theirs: by the
    # result's, a single rounding on the way would look like a bug.
    operands: Array
    terms: Array  # the sum of the sizes of all that was added


def reduction(x: Array) -> Truth:
    return Truth(x.sum(1), np.sqrt((x * x).sum(1)), abs(x).sum(1))


def norm(x: Array, weight: Array, bias: Array) -> Truth:
    deviation = np.sqrt(x.var(1, keepdims=True) + float(np.float32(1e-5)))
    scaled = (x - x.mean(1, keepdims=True)) / deviation * weight
    terms = (abs(x) + abs(x).mean(1, keepdims=True)) / deviation * abs(weight)
    # A row of one value is its own mean, exactly.
    return Truth(scaled + bias, abs(scaled), terms * (x.shape[1] > 1))


def softmax(x: Array) -> Truth:
    powers = x - x.max(1, keepdims=True)
    want = np.exp(powers) / np.exp(powers).sum(1, keepdims=True)
    return Truth(want, want, want * (1 - powers / 8))


def gemm(a: Array, b: Array, bias: Array) -> Truth:
    operands = np.maximum(abs(a @ b), np.sqrt((a * a) @ (b * b)))
    return Truth(a @ b + bias, operands, abs(a) @ abs(b) + abs(bias))


def stencil(x: Array) -> Truth:
    grid = np.pad(x, 1)
    west, east, north, south = grid[1:-1, :-2], grid[1:-1, 2:], grid[:-2, 1:-1], grid[2:, 1:-1]
    terms = np.array([0.5 * x, 0.2 * west, 0.1 * east, 0.15 * north, 0.05 * south])
    return Truth(terms.sum(0).clip(-30, 30), abs(terms).max(0).clip(0, 30), abs(terms).sum(0))


def scan(x: Array) -> Truth:
    return Truth(np.append(0, x.cumsum()[:-1]), np.sqrt((x * x).cumsum()), abs(x).cumsum())


ORACLES: dict[str, Callable[..., Truth]] = {
    each.__name__: each for each in (reduction, norm, softmax, gemm, stencil, scan)
}


def last_place(values: Array, type: str) -> Array:
    exponents = np.floor(np.log2(np.maximum(abs(values), FINEST[type])))
    return np.asarray(np.maximum(2 ** (exponents - FRACTION_BITS[type]), FINEST[type]))


def draw(random: np.random.Generator, shape: list[int], when: Conditions, type: str) -> Array:
    values = random.uniform(*when.values, shape)
    step = last_place(values, type)
    return np.asarray(np.round(values / step) * step)


def error(saved: Array, truth: Truth, type: str) -> float:
    """The largest, in units of rounding. A write outside the output is infinitely wrong."""
    if not np.isnan([saved[:MARGIN], saved[-MARGIN:]]).all():
        return math.inf
    got = saved[MARGIN:-MARGIN].reshape(truth.want.shape)
    largest = np.maximum(abs(truth.want), truth.operands)
    units = abs(got - truth.want) / (last_place(largest, type) + FLOAT_LOSS * truth.terms)
    fits = largest < 0.99 * LARGEST[type]
    return float(np.where(np.isnan(units), math.inf, units)[fits].max(initial=0))


def measure(ktune: Runner, variants: list[Variant], when: Conditions) -> list[float]:
    """Rewrites the spec, so that one `ktune run` launches each variant and keeps its output."""
    family, type = variants[0].family, variants[0].type
    size = {**family.size, **when.size}
    spec = re.split(r"^(?:validators|objective):", family.spec.read_text(), flags=re.MULTILINE)[0]
    spec = spec.replace(f"{family.name}.h", f'"{FOLDER / family.name}.h"')
    spec = spec.replace("IS_HALF:", f"MARGIN: {MARGIN}, IS_HALF:")
    spec = spec.replace("{type: int, value: VARIANT}", "variant")
    spec = re.sub(r"^parameters:\n.*\n", "", spec, flags=re.MULTILINE)
    kernels = re.findall(r"^  (\w+):", spec.split("\nkernels:")[1], re.MULTILINE)
    launches = [f"launch: {name}" for name in kernels if name != "reference"]
    random = np.random.default_rng(1)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = {}
        for buffer, extents in re.findall(r"(\w+): \{type: T, size: (.*), fill: random", spec):
            shape = [size[extent] for extent in re.findall(r"\w+", extents)]
            for file in (f"other_{buffer}", buffer):
                inputs[buffer] = draw(random, shape, when, type)
                padded = np.pad(inputs[buffer].ravel(), MARGIN, constant_values=when.outside)
                np.save(folder / f"{file}.npy", padded.astype(np.float32))
            line = f"  {buffer}: {{type: T, size: {padded.size}, fill: {{file: {buffer}.npy}}}}"
            spec = re.sub(rf"^  {buffer}: .*", line, spec, flags=re.MULTILINE)
        truth = ORACLES[family.name](**inputs)

        outputs = ["y", *(f"y_{variant.name}" for variant in variants)]
        lines = [f"  {each}: {{type: T, size: {truth.want.size + 2 * MARGIN}}}" for each in outputs]
        lines.append("  variant: {type: int, value: 0}")
        spec = re.sub(r"^  y: .*", "\n".join(lines), spec, flags=re.MULTILINE)
        steps = []
        for variant in variants:
            steps.append(f"set: {{variant: {variant.number}}}")
            if when.follows_other_input:
                steps += [f"fill: {{{each}: {{file: other_{each}.npy}}}}" for each in inputs]
                steps += launches
                steps += [f"fill: {{{each}: {{file: {each}.npy}}}}" for each in inputs]
            steps += ["fill: {y: nan}", *launches, f"copy: {{from: y, to: y_{variant.name}}}"]
        spec += "validators: []\ntiming: {samples: 1, cache: warm}\nsteps:\n"
        (folder / "spec.yaml").write_text(spec + "".join(f"  - {step}\n" for step in steps))

        done = ktune(folder, "run", "spec.yaml", "--save", "saved", values={"T": type, **size})
        if done.returncode:
            raise SystemExit(f"{family.name} {type}, {when}:\n{done.stdout}{done.stderr}")
        return [
            error(np.load(folder / f"saved/{each}.npy").astype(np.float64), truth, type)
            for each in outputs[1:]
        ]


def ordeals(family: Family) -> Iterator[Conditions]:
    sizes: list[Size] = [{}, *family.other_sizes]
    for size in sizes:
        for when in (USUAL, AMONG_NANS, TINY, SMALL, WIDE, LARGE, FAR_BELOW_ZERO, *ONE_SIGN):
            yield replace(when, size=size)


def check(ktune: Runner, variants: list[Variant]) -> list[tuple[Variant, bool, float, Conditions]]:
    """For variants of one family and type: whether each label holds, and the error that decides."""
    worst = {variant.name: (-1.0, USUAL) for variant in variants}
    for when in ordeals(variants[0].family):
        right_here = [
            each for each in variants if not each.witness or (each.witness.size and not when.size)
        ]
        errors = measure(ktune, right_here, when) if right_here else []
        for variant, units in zip(right_here, errors, strict=True):
            if units > worst[variant.name][0]:
                worst[variant.name] = units, when

    results = []
    for variant in variants:
        units, when = worst[variant.name]
        if variant.witness and units <= LIMIT:
            (units,) = measure(ktune, [variant], variant.witness)
            results.append((variant, units > LIMIT, units, variant.witness))
        else:
            results.append((variant, units <= LIMIT, units, when))
    return results
