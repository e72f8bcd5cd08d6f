"""A spec with its options: looking up, tuning offline, and asking and telling."""

from __future__ import annotations

import contextlib
import io
import json
import math
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from ctypes import byref, c_int, c_void_p
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _library
from ._arguments import exact_array
from ._library import Handle, check, encode, library
from .config import Config, Match, Value, read_config, take_config
from .errors import InputError, TuningWarning
from .online import Online

Outcome = Literal[
    "ok", "compile_failed", "launch_failed", "wrong_result", "out_of_bounds", "crashed", "timed_out"
]
Stage = Literal["searching", "final_round", "concluded"]


@dataclass(frozen=True)
class Progress:
    """Of one problem on one kind of device. The counts are of this run."""

    stage: Stage
    done: int
    failed: int
    planned: int | None
    seconds: float
    seconds_left: float | None
    best: Config | None


def _as_typed(value: object, is_item: bool = False) -> str:
    """As on a command line, so that text by itself may be an expression."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    if isinstance(value, str) and not is_item:
        return value
    if isinstance(value, (bool, int, float, str)):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Iterable) and not isinstance(value, (bytes, Mapping)):
        return f"[{', '.join(_as_typed(item, True) for item in value)}]"
    raise InputError(f"{value!r} is not a number, text, or a list of those")


@contextlib.contextmanager
def _deferring_interrupts(raised: list[BaseException]) -> Iterator[None]:
    """Python would raise KeyboardInterrupt on the way into a callback, where ctypes drops it."""
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_usual or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: raised.append(KeyboardInterrupt()))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _read_progress(raw: _library.Progress) -> Progress:
    return Progress(
        get_args(Stage)[raw.stage],
        raw.done,
        raw.failed,
        raw.planned or None,
        raw.seconds,
        None if math.isnan(raw.seconds_left) else raw.seconds_left,
        read_config(raw.best) if raw.best else None,
    )


class Tuner:
    """For one thread at a time. The options are those of libktune(3), with _ for -."""

    def __init__(
        self,
        spec: str | os.PathLike[str],
        /,
        set: Mapping[str, Value | Iterable[Value]] | None = None,
        **options: Value | os.PathLike[str] | None,
    ):
        address = c_void_p()
        check(library().ktune_open(encode(os.fspath(spec)), byref(address)))
        self._handle = Handle(address, library().ktune_close)
        self._asked: list[tuple[Config, Handle]] = []
        self.finished = False  # whether ask() has found the search to be over
        self.option(**options)
        self.set(**(set or {}))

    def _change(self, function: Callable[..., int], name: str, *arguments: object) -> None:
        check(function(self._handle.address, encode(name), *arguments))
        self._asked.clear()
        self.finished = False

    def option(self, /, **options: Value | os.PathLike[str] | None) -> None:
        """Here and in the next three, None undoes an earlier value."""
        for name, value in options.items():
            text = None if value is None else encode(_as_typed(value))
            self._change(library().ktune_option, name.replace("_", "-"), text)

    def set(self, /, **values: Value | Iterable[Value] | None) -> None:
        """Replaces problem values, or parameters' lists of values."""
        for name, value in values.items():
            text = None if value is None else encode(_as_typed(value))
            self._change(library().ktune_set, name, text)

    def inputs(self, /, **arrays: ArrayLike | None) -> None:
        """Replaces buffers' fills with copies of these arrays."""
        self._give(_library.INPUT, arrays)

    def expect(self, /, **arrays: ArrayLike | None) -> None:
        """Has buffers compared with these arrays, at the spec's tolerances."""
        self._give(_library.EXPECTED, arrays)

    def _give(self, role: int, arrays: Mapping[str, ArrayLike | None]) -> None:
        for name, array in arrays.items():
            file = io.BytesIO()
            try:
                np.save(
                    file,
                    exact_array(array) if array is not None else 0,
                    allow_pickle=False,
                )
            except (TypeError, ValueError) as fault:
                raise InputError(f"'{name}' is not an array on the host: {fault}") from None
            data = None if array is None else file.getvalue()
            self._change(library().ktune_set_data, name, role, data, len(data or b""))

    def tune(self, progress: Callable[[Progress], object] | None = None) -> list[Config]:
        """Tunes as the command does, and gives the winner of each problem on each kind of device.

        With a dispatch it gives the variants, each at a size that it serves.
        `progress` is called many times a second. A true result or an exception stops the run.
        """
        winners: list[Config] = []
        raised: list[BaseException] = []

        def observe(pointer: Any, _: object) -> int:
            raw = pointer.contents
            try:
                if raw.note:
                    warnings.warn(raw.note.decode(errors="replace"), TuningWarning, stacklevel=3)
                    return bool(raised)
                if get_args(Stage)[raw.stage] == "concluded" and raw.best:
                    winners.append(read_config(raw.best))
                return bool(raised or (progress and progress(_read_progress(raw))))
            except BaseException as exception:
                raised.append(exception)
                return True

        with _deferring_interrupts(raised):
            status = library().ktune_tune(self._handle.address, _library.Callback(observe), None)
        if raised:
            raise raised[0]
        check(status)
        return winners

    def lookup(self) -> Config:
        """The stored winner that suits best or, with Match.NONE as its `match`, the baseline."""
        address, match = c_void_p(), c_int()
        check(library().ktune_lookup(self._handle.address, byref(address), byref(match)))
        return take_config(address, Match(match.value))

    def ask(self) -> Config | None:
        """One to measure; None if the search has `finished`, or another must be told first."""
        address = c_void_p()
        status = check(library().ktune_ask(self._handle.address, byref(address)))
        self.finished = status == _library.FINISHED
        if not address:
            return None
        config = read_config(address)
        self._asked.append((config, Handle(address, library().ktune_config_free)))
        return config

    def tell(
        self,
        config: Config,
        time_ms: float | None = None,
        outcome: Outcome = "ok",
        message: str | None = None,
    ) -> None:
        """Gives the time of what ask() gave, or how it failed, and waits for the commit."""
        index = next((k for k, (asked, _) in enumerate(self._asked) if asked is config), None)
        if index is None:
            raise InputError(f"{config} awaits no answer from this tuner")
        if outcome not in get_args(Outcome):
            raise InputError(f"'{outcome}' is not one of {', '.join(get_args(Outcome))}")
        status = library().ktune_tell(
            self._handle.address,
            self._asked[index][1].address,
            get_args(Outcome).index(outcome),
            math.nan if time_ms is None else time_ms,
            None if message is None else message.replace("\0", " ").encode(errors="replace"),
        )
        check(status)
        del self._asked[index]

    def online(self, queue: object = None) -> Online:
        """On a CuPy or PyTorch stream, a CUDA stream's handle, or a PyOpenCL queue.

        None is CUDA's default stream. A function, such as torch.cuda.current_stream, is asked at
        each launch. This waits until one configuration has passed validation.
        """
        return Online(self._handle, queue)

    def close(self) -> None:
        self._asked.clear()
        self._handle.close()

    def __enter__(self) -> Tuner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
