"""Other libraries' streams, arrays and numbers, as libktune takes them. None is imported."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._library import CUDA, OPENCL
from .errors import InputError

_DTYPES = {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "fp8_e4m3": "float8_e4m3fn",
    "fp8_e5m2": "float8_e5m2",
}


def find_queue(queue: Any) -> tuple[int, int]:
    """Its API and its handle."""
    if queue is None or isinstance(queue, int):
        return CUDA, queue or 0
    if hasattr(queue, "int_ptr") and hasattr(queue, "finish"):
        return OPENCL, queue.int_ptr
    if hasattr(queue, "__cuda_stream__"):
        return CUDA, queue.__cuda_stream__()[1]
    if hasattr(queue, "cuda_stream"):
        return CUDA, queue.cuda_stream
    if hasattr(queue, "ptr") and hasattr(queue, "wait_event"):
        return CUDA, queue.ptr
    raise InputError(f"a {type(queue).__name__} is not a CUDA stream or a PyOpenCL queue")


@dataclass(frozen=True)
class Memory:
    address: int
    size: int
    dtype: str | None = None  # None for plain bytes, and for structs and vectors
    shape: tuple[int, ...] = ()
    is_dense: bool = True


def _plain_name(dtype: np.dtype[Any]) -> str | None:
    return None if dtype.kind == "V" else str(dtype)


def _from_cuda_interface(interface: dict[str, Any]) -> Memory:
    dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    strides = interface.get("strides")
    is_dense = not strides or all(
        extent == 1 or stride == dtype.itemsize * math.prod(shape[axis + 1 :])
        for axis, (extent, stride) in enumerate(zip(shape, strides))
    )
    size = dtype.itemsize * math.prod(shape)
    return Memory(interface["data"][0], size, _plain_name(dtype), shape, is_dense)


def _find_memory(api: int, array: Any) -> Memory | None:
    if api == OPENCL and hasattr(array, "base_data") and hasattr(array.base_data, "int_ptr"):
        is_dense = array.flags.c_contiguous and not array.offset
        dtype = _plain_name(array.dtype)
        return Memory(array.base_data.int_ptr, array.nbytes, dtype, array.shape, is_dense)
    if api == OPENCL and hasattr(array, "int_ptr") and hasattr(array, "size"):
        return Memory(array.int_ptr, array.size)
    # PyTorch's own interface refuses bfloat16, and tensors that need gradients.
    if api == CUDA and getattr(array, "is_cuda", False) and hasattr(array, "data_ptr"):
        size, dtype = array.numel() * array.element_size(), str(array.dtype).rpartition(".")[2]
        return Memory(array.data_ptr(), size, dtype, tuple(array.shape), array.is_contiguous())
    if api == CUDA and hasattr(array, "__cuda_array_interface__"):
        return _from_cuda_interface(array.__cuda_array_interface__)
    return None


def find_memory(api: int, name: str, array: Any, wanted: dict[str, Any]) -> Memory:
    """`wanted` is the argument, as a configuration's JSON describes it."""
    if array is None and not wanted["bytes"]:
        return Memory(0, 0)
    memory = _find_memory(api, array)
    number, shape = wanted["number"], tuple(wanted["shape"])
    dtype = _DTYPES.get(number, number)
    if not memory:
        kinds = "a CuPy or PyTorch array" if api == CUDA else "a PyOpenCL array or buffer"
        fault = f"a {type(array).__name__} is not {kinds} on the device"
    elif not memory.is_dense:
        fault = "it is not contiguous in C order" + ", from its buffer's start" * (api == OPENCL)
    elif dtype and memory.dtype and memory.dtype != dtype and not _is_complex_of(memory, dtype):
        fault = f"it holds {memory.dtype}, and the spec says {wanted['type']}"
    elif len(memory.shape) == len(shape) > 1 and memory.shape != shape:
        fault = f"its shape is {memory.shape}, and the spec says {shape}"
    elif memory.shape and memory.size > wanted["bytes"]:
        fault = f"it has {memory.size} bytes, and the spec uses only {wanted['bytes']}"
    else:
        return memory
    raise InputError(f"cannot bind '{name}': {fault}")


def _is_complex_of(memory: Memory, dtype: str) -> bool:
    """Complex numbers and pairs of reals stand for each other."""
    return {memory.dtype, dtype} in ({"complex64", "float32"}, {"complex128", "float64"})


def exact_array(value: Any) -> np.ndarray[Any, Any]:
    """As numpy.asarray(), which would round [2**63 + 1, 1] to reals."""
    array = np.asarray(value)
    if array.dtype.kind == "f" and isinstance(value, (list, tuple)):
        items = np.asarray(value, object)
        if all(isinstance(item, int) and item >= 0 for item in items.flat):
            return items.astype("uint64")
    return array


def scalar_bytes(name: str, value: Any, wanted: dict[str, Any]) -> bytes:
    if isinstance(value, (bytes, bytearray)):
        return bytes(value)
    if isinstance(value, np.void):
        return np.asarray(value).astype(value.dtype.newbyteorder("=")).tobytes()
    number = wanted["number"]
    if number in (None, "bfloat16", "fp8_e4m3", "fp8_e5m2"):
        raise InputError(f"cannot change '{name}': give a {wanted['type']} as bytes")
    given = exact_array(value)
    if given.dtype.kind not in "biuf" + "c" * number.startswith("complex"):
        raise InputError(f"cannot change '{name}': {value!r} is not a number")
    with np.errstate(all="ignore"):
        packed = given.astype(_DTYPES.get(number, number))
    is_real = packed.dtype.kind in "fc"
    if not np.all(np.isfinite(packed) == np.isfinite(given) if is_real else packed == given):
        raise InputError(f"cannot change '{name}': {value!r} does not fit in {number}")
    # OpenCL gives three numbers the room of four.
    return packed.tobytes() + bytes(packed.itemsize * _is_padded(packed, wanted))


def _is_padded(packed: np.ndarray[Any, Any], wanted: dict[str, Any]) -> bool:
    is_triple = wanted["type"] in (f"{wanted['number']}3", f"{wanted['number']}x3")
    return bool(is_triple and packed.size == 3 and wanted["bytes"] == 4 * packed.itemsize)
