"""Takes the bulk of the weights out of a module, and puts seeded noise of the same scale back."""

import ctypes
import struct
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from reference.agreement import Array

BLOCK_FLOATS = 1024
# docs/module-format.md has these.
CHECKSUM_AT, WEIGHT_BYTES_AT, SLACK_BYTES = 16, 40, 256


def _blocks(module: Array) -> Array:
    """A view of the weights, but for any short block at their end."""
    (size,) = struct.unpack_from("<Q", module.data, WEIGHT_BYTES_AT)
    start = module.size - SLACK_BYTES - size
    whole = size - size % (4 * BLOCK_FLOATS)
    return module[start : start + whole].view(np.float32).reshape(-1, BLOCK_FLOATS)


def empty(module: bytes) -> dict[str, Array]:
    """Zeroes the blocks that look like noise already. Scales and tables of indices do not."""
    rest = np.frombuffer(module, np.uint8).copy()
    blocks = _blocks(rest)
    with np.errstate(all="ignore"):
        scales = np.sqrt(np.einsum("ij,ij->i", blocks, blocks) / BLOCK_FLOATS)
        # An integer reads as a denormal.
        is_noise = (np.abs(blocks.mean(axis=1)) < 0.2 * scales) & (
            np.count_nonzero(np.abs(blocks) < 1e-30, axis=1) == 0
        )
    blocks[is_noise] = 0
    return {"rest": rest, "scales": np.where(is_noise, scales, 0).astype(np.float16)}


def fill(hollow: Mapping[str, Array], libraries: Path) -> bytes:
    module, scales = hollow["rest"].copy(), hollow["scales"].astype(np.float32)
    blocks = _blocks(module)
    # Only a generator's raw stream is the same in every version of NumPy.
    bits = np.random.PCG64(0).random_raw(blocks.size // 4).view(np.int16).reshape(blocks.shape)
    noise = bits * (scales * np.float32(3**0.5 / 2**15))[:, None]
    np.copyto(blocks, noise, where=scales[:, None] > 0)

    checksum = ctypes.CDLL(str(libraries / "libxxhash.so.0")).XXH3_64bits
    checksum.restype, checksum.argtypes = ctypes.c_uint64, [ctypes.c_void_p, ctypes.c_size_t]
    covered = module[CHECKSUM_AT + 8 :]
    struct.pack_into("<Q", module.data, CHECKSUM_AT, checksum(covered.ctypes.data, covered.size))
    return module.tobytes()
