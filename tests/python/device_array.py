"""Arrays in the GPU's memory, made with the driver alone and exchanged through DLPack."""

import ctypes
import functools
from ctypes import POINTER, byref, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_void_p

import numpy as np

CUDA, FLOAT, LEGACY_STREAM = 2, 2, c_void_p(1)


class ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_size_t),
        ("context", c_void_p),
        ("deleter", c_void_p),
    )


new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@functools.cache
def driver():
    return ctypes.CDLL("libcuda.so.1")


def call(function, *arguments):
    """Calls the driver in the first card's context."""
    context = c_void_p()
    assert driver().cuInit(0) == driver().cuDevicePrimaryCtxRetain(byref(context), 0) == 0
    assert driver().cuCtxPushCurrent_v2(context) == 0
    assert getattr(driver(), function)(*arguments) == 0
    assert driver().cuCtxPopCurrent_v2(byref(context)) == 0


class DeviceArray:
    """A copy of a float array, which is queued on the legacy default stream and not waited for."""

    def __init__(self, array, card=0, offset=0):
        data, dense = c_void_p(), array.ravel(order="K")
        call("cuMemAlloc_v2", byref(data), c_size_t(offset + array.nbytes))
        data.value += offset
        source = c_void_p(dense.ctypes.data)
        call("cuMemcpyHtoDAsync_v2", data, source, c_size_t(array.nbytes), LEGACY_STREAM)
        extents = c_int64 * array.ndim
        strides = extents(*(step // array.itemsize for step in array.strides))
        bits = 8 * array.itemsize
        self._tensor = ManagedTensor(
            data, CUDA, card, array.ndim, FLOAT, bits, 1, extents(*array.shape), strides
        )

    def __dlpack__(self, stream=None, **_):
        assert stream == 1, "only the legacy default stream orders the data before a run"
        return new_capsule(ctypes.addressof(self._tensor), b"dltensor", None)

    def __dlpack_device__(self):
        return CUDA, self._tensor.device_id


def to_numpy(array):
    capsule = array.__dlpack__()
    tensor = ManagedTensor.from_address(capsule_pointer(capsule, b"dltensor"))
    assert (tensor.device_type, tensor.code, tensor.bits) == (CUDA, FLOAT, 32)
    result = np.empty(tensor.shape[: tensor.ndim], np.float32)
    target, source = c_void_p(result.ctypes.data), c_void_p(tensor.data)
    call("cuMemcpyDtoH_v2", target, source, c_size_t(result.nbytes))
    return result
