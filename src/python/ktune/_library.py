"""libktune, as <ktune.h> declares it."""

from __future__ import annotations

import ctypes
import functools
import os
import shutil
import weakref
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_ulonglong, c_void_p
from pathlib import Path

from .errors import InputError, MachineError, NonePassed

FILE_NAME = "libktune.so.1"

OK, NONE_PASSED, BAD_INPUT, MACHINE, STOPPED, PENDING, FINISHED = range(7)
INPUT, EXPECTED = range(2)
CUDA, OPENCL = range(2)


class Progress(ctypes.Structure):
    _fields_ = (
        ("stage", c_int),
        ("done", c_ulonglong),
        ("failed", c_ulonglong),
        ("planned", c_ulonglong),
        ("seconds", c_double),
        ("seconds_left", c_double),
        ("best", c_void_p),
        ("note", c_char_p),
    )


Callback = ctypes.CFUNCTYPE(c_int, POINTER(Progress), c_void_p)

_OUT = POINTER(c_void_p)
_SIGNATURES = {
    "ktune_error": (c_char_p, ()),
    "ktune_open": (c_int, (c_char_p, _OUT)),
    "ktune_close": (None, (c_void_p,)),
    "ktune_option": (c_int, (c_void_p, c_char_p, c_char_p)),
    "ktune_set": (c_int, (c_void_p, c_char_p, c_char_p)),
    "ktune_set_data": (c_int, (c_void_p, c_char_p, c_int, c_char_p, c_size_t)),
    "ktune_config_json": (c_char_p, (c_void_p,)),
    "ktune_config_free": (None, (c_void_p,)),
    "ktune_lookup": (c_int, (c_void_p, _OUT, POINTER(c_int))),
    "ktune_tune": (c_int, (c_void_p, Callback, c_void_p)),
    "ktune_ask": (c_int, (c_void_p, _OUT)),
    "ktune_tell": (c_int, (c_void_p, c_void_p, c_int, c_double, c_char_p)),
    "ktune_online_open": (c_int, (c_void_p, c_int, c_void_p, _OUT)),
    "ktune_online_queue": (c_int, (c_void_p, c_void_p)),
    "ktune_online_bind": (c_int, (c_void_p, c_char_p, c_void_p, c_size_t)),
    "ktune_online_scalar": (c_int, (c_void_p, c_char_p, c_char_p, c_size_t)),
    "ktune_online_launch": (c_int, (c_void_p,)),
    "ktune_online_buffer": (c_void_p, (c_void_p, c_char_p)),
    "ktune_online_state": (c_int, (c_void_p, _OUT)),
    "ktune_online_close": (None, (c_void_p,)),
}


def _places() -> Iterator[str]:
    """The system's own search, and then the install or the build that `ktune` on PATH is of."""
    if chosen := os.environ.get("KTUNE_LIBRARY"):
        yield chosen
        return
    yield FILE_NAME
    if program := shutil.which("ktune"):
        prefix = Path(program).resolve().parents[1]
        for folder in "lib*", "lib*/*", "api":
            yield from map(str, sorted(prefix.glob(f"{folder}/{FILE_NAME}")))


@functools.cache
def library() -> ctypes.CDLL:
    reasons = []
    for place in _places():
        try:
            found = ctypes.CDLL(place)
            for name, (result, arguments) in _SIGNATURES.items():
                function = getattr(found, name)
                function.restype, function.argtypes = result, arguments
            return found
        except (OSError, AttributeError) as reason:
            reasons.append(str(reason))
    raise MachineError(
        f"cannot load libktune ({'; '.join(reasons)}): install ktune and put it on PATH, "
        f"or set KTUNE_LIBRARY to the path of {FILE_NAME}"
    )


def check(status: int) -> int:
    """Raises the error that a status stands for, if any."""
    kind = {NONE_PASSED: NonePassed, BAD_INPUT: InputError, MACHINE: MachineError}.get(status)
    if kind:
        raise kind(library().ktune_error().decode(errors="replace"))
    return status


def encode(text: str) -> bytes:
    if "\0" in text:
        raise InputError(f"{text!r} holds a NUL character")
    return os.fsencode(text)


class Handle:
    """Closed once: when asked, when unreachable, or at exit; and never by a forked child."""

    def __init__(self, address: c_void_p, close: Callable[[c_void_p], None], *kept: object):
        """`kept` stays alive until then."""
        self._address = address
        self._finalizer = weakref.finalize(self, self._end, close, address, os.getpid(), kept)

    @staticmethod
    def _end(close: Callable[[c_void_p], None], address: c_void_p, owner: int, _: object) -> None:
        if os.getpid() == owner:
            close(address)
        address.value = None

    @property
    def address(self) -> c_void_p:
        if not self._address:
            raise InputError("it is closed")
        return self._address

    def close(self) -> None:
        self._finalizer()
