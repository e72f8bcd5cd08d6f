"""A configuration, as plain data."""

from __future__ import annotations

import enum
import json
from collections.abc import Iterator, Mapping
from ctypes import c_void_p
from dataclasses import dataclass
from typing import Any, Optional, Union

from ._library import library

Value = Union[bool, int, float, str]
Extents = Optional[tuple[int, int, int]]


class Match(enum.IntEnum):
    """How well a stored winner suits; a better match is greater."""

    NONE = 0
    SAME_VENDOR = 1
    SAME_ARCH = 2
    NEAREST_PROBLEM = 3
    EXACT = 4


@dataclass(frozen=True)
class Launch:
    """Extents are None where the device or the steps decide them."""

    kernel: str
    entry: str
    block: Extents
    grid: Extents
    threads: Extents
    cluster: Extents
    shared_memory: int
    defines: dict[str, str]
    options: list[str]
    arch: str
    cooperative: bool
    specialization: dict[int, Value]
    subgroup_size: int


def _launch(fields: dict[str, Any]) -> Launch:
    known = {name: fields[name] for name in Launch.__dataclass_fields__}
    for name in ("block", "grid", "threads", "cluster"):
        known[name] = known[name] and tuple(known[name])
    known["specialization"] = {int(key): value for key, value in known["specialization"].items()}
    return Launch(**known)


class Config(Mapping[str, Value]):
    """The parameters' values, for one problem on one device."""

    def __init__(self, document: dict[str, Any], match: Match | None = None):
        self.document = document  # all that libktune(3) lists
        self.match = match  # only from Tuner.lookup()
        self.variant: int | None = document.get("variant")  # likewise, if a dispatch picked it
        self.backend: str = document["backend"]
        self.device: str = document["device"]
        self.problem: dict[str, Value] = document["problem"]
        self.derived: dict[str, Value] = document["derived"]
        self.metrics: dict[str, Value | None] = document["metrics"]
        self.time_ms: float | None = document["time_ms"]
        self.launches = [_launch(fields) for fields in document["launches"]]
        self._values: dict[str, Value] = document["config"]

    def __getitem__(self, name: str) -> Value:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __bool__(self) -> bool:
        return True  # even without parameters, for `while config := tuner.ask()`

    def __repr__(self) -> str:
        return f"Config({self._values})"


def read_config(address: c_void_p, match: Match | None = None) -> Config:
    return Config(json.loads(library().ktune_config_json(address)), match)


def take_config(address: c_void_p, match: Match | None = None) -> Config:
    try:
        return read_config(address, match)
    finally:
        library().ktune_config_free(address)
