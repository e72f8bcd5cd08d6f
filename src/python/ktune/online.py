"""Launches on an application's own stream and arrays, tuned as they go."""

from __future__ import annotations

import warnings
from ctypes import byref, c_void_p
from typing import Any

from ._arguments import find_memory, find_queue, scalar_bytes
from ._library import FINISHED, Handle, check, encode, library
from .config import Config, take_config
from .errors import InputError, NonePassed, TuningWarning


class Online:
    """Made by Tuner.online(). It keeps the stream, and the arrays that are bound, alive."""

    def __init__(self, tuner: Handle, queue: object):
        self._ask_for_queue = queue if callable(queue) else None
        self._queue = [self._ask_for_queue() if self._ask_for_queue else queue]  # the present one
        self._api, handle = find_queue(self._queue[0])
        self._queue_handle = handle
        address = c_void_p()
        check(library().ktune_online_open(tuner.address, self._api, handle, byref(address)))
        self._arrays: dict[int, Any] = {}  # by address, which is how a swap is told
        self._handle = Handle(address, library().ktune_online_close, self._queue, self._arrays)
        self._launch = library().ktune_online_launch
        self._notes: set[str] = set()
        self._arguments: dict[str, dict[str, Any]] = self.best.document["arguments"]

    def bind(self, /, **arguments: object) -> None:
        """Gives buffers their arrays and scalars their values, until they are given others."""
        for name, value in arguments.items():
            wanted = self._arguments.get(name)
            if not wanted:
                known = ", ".join(self._arguments)
                raise InputError(f"the spec has no buffer or scalar '{name}'; it has {known}")
            if wanted["shape"] is None:
                packed = scalar_bytes(name, value, wanted)
                set_scalar = library().ktune_online_scalar
                check(set_scalar(self._handle.address, encode(name), packed, len(packed)))
            else:
                self._bind_array(name, value, wanted)

    def _bind_array(self, name: str, array: object, wanted: dict[str, Any]) -> None:
        memory = find_memory(self._api, name, array, wanted)
        former = self._address_of(name)
        bind = library().ktune_online_bind
        check(bind(self._handle.address, encode(name), memory.address, memory.size))
        self._arrays[memory.address] = array
        if (
            former
            and former != memory.address
            and former not in map(self._address_of, self._arguments)
        ):
            del self._arrays[former]

    def _address_of(self, name: str) -> int:
        return library().ktune_online_buffer(self._handle.address, encode(name)) or 0

    def use(self, queue: object) -> None:
        """Sends later launches to another stream or queue of the same context."""
        api, handle = find_queue(queue)
        if api != self._api:
            raise InputError("CUDA streams and OpenCL queues cannot stand in for each other")
        if handle != self._queue_handle:
            check(library().ktune_online_queue(self._handle.address, handle))
        self._queue[0], self._queue_handle = queue, handle

    def launch(self, /, **arguments: object) -> None:
        """Binds any arguments, and runs the steps once, in order with the stream's other work."""
        if self._ask_for_queue:
            self.use(self._ask_for_queue())
        if arguments:
            self.bind(**arguments)
        if status := self._launch(self._handle.address):
            check(status)

    def __getitem__(self, name: str) -> Any:
        """The array that bears a name now, which a `swap` step changes."""
        if address := self._address_of(name):
            return self._arrays[address]
        raise KeyError(name)

    @property
    def tuned(self) -> bool:
        """Whether the search is over. It raises the error that ended it, if one did."""
        return check(library().ktune_online_state(self._handle.address, None)) == FINISHED

    @property
    def best(self) -> Config:
        """The best configuration so far, which calls run unless they time another."""
        address = c_void_p()
        status = library().ktune_online_state(self._handle.address, byref(address))
        if not address:
            check(status)
            raise NonePassed("the last leader has failed, and no other has passed yet")
        config = take_config(address)
        for note in config.document["notes"]:
            if note not in self._notes:
                self._notes.add(note)
                warnings.warn(note, TuningWarning, stacklevel=2)
        return config

    def close(self) -> None:
        """Waits for the stream, and ends the search. All that was measured is in the database."""
        self._handle.close()
        self._arrays.clear()

    def __enter__(self) -> Online:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
