"""Enough of remx/runtime.h to run a module, since the kit has no compiler and no extension."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

from reference.agreement import Array

# In the order of remx_dtype.
TYPES = [np.dtype(code) for code in ("f4", "f8", "f2", "u1", "i4", "i1", "i8", "?")]


class Input(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("shape", POINTER(c_int64)),
        ("data", c_void_p),
    )


class Module:
    def __init__(self, libraries: Path, contents: bytes, output_count: int) -> None:
        self._api = ctypes.CDLL(str(libraries / "libremx_runtime.so"))
        self._api.remx_last_error.restype = c_char_p
        self._api.remx_tensor_shape.restype = POINTER(c_int64)
        self._api.remx_tensor_data.restype = c_void_p
        self._contents, self._output_count, self._handle = contents, output_count, c_void_p()
        size = c_size_t(len(contents))
        self._check(
            self._api.remx_module_load_memory(contents, size, None, None, byref(self._handle))
        )

    def close(self) -> None:
        self._api.remx_module_free(self._handle)

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        inputs = (Input * len(arrays))(*map(_describe, arrays))
        outputs = (c_void_p * self._output_count)()
        counts = c_size_t(len(inputs)), c_size_t(len(outputs))
        self._check(
            self._api.remx_module_run(self._handle, inputs, counts[0], outputs, counts[1], None)
        )
        return [self._take(c_void_p(tensor)) for tensor in outputs]

    def _take(self, tensor: c_void_p) -> Array:
        shape = self._api.remx_tensor_shape(tensor)[: self._api.remx_tensor_rank(tensor)]
        array = np.empty(shape, TYPES[self._api.remx_tensor_dtype(tensor)])
        ctypes.memmove(array.ctypes.data, self._api.remx_tensor_data(tensor), array.nbytes)
        self._api.remx_tensor_free(tensor)
        return array

    def _check(self, status: int) -> None:
        if status:
            raise RuntimeError(self._api.remx_last_error().decode())


def _describe(array: Array) -> Input:
    shape = (c_int64 * array.ndim)(*array.shape)
    return Input(
        ctypes.sizeof(Input), TYPES.index(array.dtype), array.ndim, shape, array.ctypes.data
    )
