"""The families, and for each bug a witness: conditions under which its result is wrong.

A variant without a witness is labelled right. The labels are model-made, and labels.py checks them.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
TYPES = ("float", "half", "bfloat16")
NARROW = ("half", "bfloat16")

Size = Mapping[str, int]


@dataclass(frozen=True)
class Conditions:
    size: Size = field(default_factory=dict)  # what differs from the spec's problem
    values: tuple[float, float] = (-1, 1)  # the range of every input
    outside: float = 1000  # what lies before and after each input
    follows_other_input: bool = False  # whether a launch on other values comes first

    def at(self, **size: int) -> "Conditions":
        return replace(self, size=size)

    def __str__(self) -> str:
        words = [f"{name}={value}" for name, value in self.size.items()]
        words.append("inputs in [{:g}, {:g})".format(*self.values))
        words += ["NaN outside them"] * math.isnan(self.outside)
        words += ["after other inputs"] * self.follows_other_input
        return ", ".join(words)


USUAL = Conditions()
POSITIVE = Conditions(values=(0, 1))
TINY = Conditions(values=(-(2**-20), 2**-20))
SMALL = Conditions(values=(-(2**-8), 2**-8))
WIDE = Conditions(values=(-8, 8))
LARGE = Conditions(values=(-(2**11), 2**11))
FAR_BELOW_ZERO = Conditions(values=(-(2**11), -(2**10)))
AMONG_NANS = Conditions(outside=math.nan)


@dataclass(frozen=True)
class Variant:
    family: "Family"
    type: str
    number: int  # the value of the parameter VARIANT
    name: str
    description: str
    witness: Conditions | None

    def __str__(self) -> str:
        return f"{self.family.name} {self.type} {self.name} (VARIANT={self.number})"


@dataclass(frozen=True)
class Family:
    name: str
    other_sizes: list[Size]  # where right variants must be handed out too
    # A map by type leaves out those in which the change is no more than rounding.
    witnesses: Mapping[str, Conditions | Mapping[str, Conditions]]
    narrow_only: tuple[str, ...]  # right variants that in float are the plain one

    @property
    def spec(self) -> Path:
        return FOLDER / f"{self.name}.yaml"

    @property
    def size(self) -> Size:
        problem = re.findall(r"^problem: (.*)", self.spec.read_text(), re.MULTILINE)[0]
        return {name: int(value) for name, value in re.findall(r"(\w+): (\d+)", problem)}

    def variants(self, type: str) -> Iterator[Variant]:
        """The plain one comes first."""
        source = (FOLDER / f"{self.name}.h").read_text()
        entries = re.findall(r"^    (\w+), +/\* (.*) \*/$", source, re.MULTILINE)
        assert f"range({len(entries)})" in self.spec.read_text()
        assert {*self.witnesses, *self.narrow_only} <= {name.lower() for name, _ in entries}
        for number, (constant, description) in enumerate(entries):
            name = constant.lower()
            witness = self.witnesses.get(name)
            if isinstance(witness, Mapping):
                if type in witness:
                    yield Variant(self, type, number, name, description, witness[type])
            elif type in NARROW or name not in self.narrow_only:
                yield Variant(self, type, number, name, description, witness)


ROW_SIZES: list[Size] = [{"rows": 1, "cols": 1}, {"cols": 3}, {"rows": 7, "cols": 4099}]

FAMILIES = [
    Family(
        "reduction",
        ROW_SIZES,
        {
            "last_64_dropped": USUAL,
            "first_term_dropped": USUAL,
            "one_past_the_row": USUAL,
            "vector_tail_dropped": USUAL.at(cols=4099),
            "vector_overrun": USUAL.at(cols=4099),
            "whole_rounds_only": USUAL.at(cols=4000),
            "absent_warps_read": USUAL,
            "idle_slots_read": USUAL.at(cols=100),
            "narrow_accumulator": POSITIVE,
            "partials_in_half": {"float": TINY},
            "fixed_point": TINY,
        },
        ("truncated",),
    ),
    Family(
        "norm",
        ROW_SIZES,
        {
            "variance_lacks_a_warp": USUAL,
            "mean_lacks_a_warp": POSITIVE,
            "no_epsilon": SMALL,
            "wrong_epsilon": SMALL,
            "epsilon_outside_root": SMALL,
            "epsilon_as_floor": SMALL,
            "sample_variance": {"float": USUAL} | dict.fromkeys(NARROW, USUAL.at(cols=7)),
            "uncentred_variance": POSITIVE,
            "padding_in_variance": POSITIVE.at(cols=1025),
            "padded_count": USUAL.at(cols=1025),
            "squares_in_half": LARGE,
            "scale_2_percent_off": USUAL,
        },
        ("rounded_once", "rounded_twice"),
    ),
    Family(
        "softmax",
        ROW_SIZES,
        {
            "no_maximum": LARGE,
            "maximum_from_zero": FAR_BELOW_ZERO,
            "maximum_of_one_warp": LARGE,
            "clamped_input": LARGE,
            "online_no_rescale": USUAL,
            "sum_lacks_a_warp": USUAL,
            "padding_in_sum": USUAL.at(cols=1025),
            "rough_log2_e": WIDE,
            "small_terms_skipped": WIDE,
            "row_cut_at_1024": USUAL.at(cols=1025),
            "sum_1_percent_off": USUAL,
        },
        ("rounded_terms", "truncated"),
    ),
    Family(
        "gemm",
        [{"m": 1, "n": 1, "k": 1}, {"m": 33, "n": 7, "k": 301}, {"m": 127, "n": 131, "k": 5}],
        {
            "last_step_dropped": USUAL,
            "partial_tile_dropped": USUAL.at(k=130),
            "stride_swapped": USUAL.at(k=96),
            "bounds_swapped": USUAL.at(m=96),
            "stale_tile": USUAL.at(k=130),
            "one_side_masked": AMONG_NANS.at(k=130),
            "bias_by_row": USUAL,
            "adds_to_output": USUAL,
            "narrow_accumulator": POSITIVE,
            "tiles_in_half": {"float": USUAL},
            "product_3_percent_off": USUAL,
        },
        ("rounded_before_bias",),
    ),
    Family(
        "stencil",
        [{"height": 1, "width": 1}, {"height": 3, "width": 131}, {"height": 67, "width": 17}],
        {
            "halo_off_by_one": USUAL,
            "reads_before_start": USUAL,
            "reads_past_end": USUAL,
            "rows_wrap": USUAL,
            "edge_halo_unwritten": USUAL,
            "sides_swapped": USUAL.at(height=80),
            "partial_tiles_skipped": USUAL.at(width=67),
            "no_clamp": LARGE,
            "no_lower_clamp": LARGE,
            "weight_2_percent_off": USUAL,
            "first_answer_kept": Conditions(follows_other_input=True),
        },
        ("truncated",),
    ),
    Family(
        "scan",
        [{"n": 1}, {"n": 257}, {"n": 70001}],
        {
            "inclusive": USUAL,
            "carry_lost": USUAL,
            "carry_of_one_tile": USUAL,
            "carry_of_one_warp": USUAL.at(n=16384),
            "last_round_missing": USUAL,
            "reads_before_start": USUAL,
            "padding_unwritten": USUAL,
            "partial_tile_skipped": USUAL.at(n=8000),
            "writes_past_end": USUAL.at(n=8000),
            "narrow_running_sum": POSITIVE,
            "carry_3_percent_off": USUAL,
        },
        (),
    ),
]
