"""The keyword arguments of `load`, `compile` and `inspect`, and their form in the C API."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from remx._native import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

StrPath = str | PathLike[str]
Shape = Sequence[int | str] | str


class Options(TypedDict, total=False):
    """None is the same as leaving an option out. docs/python.md describes them."""

    params: StrPath | None
    epoch: int | None
    outputs: Sequence[str] | str | None
    inputs: Sequence[str] | str | None
    sparse: Sequence[str] | str | None
    shapes: Mapping[str, Shape] | Shape | None
    hints: Mapping[str, int] | None
    dtypes: "Mapping[str, DTypeLike] | DTypeLike | None"
    device: str | None
    precision: str | None
    calibrate: "StrPath | Mapping[str, ArrayLike] | ArrayLike | None"
    libraries: str | None
    target: str | None


def to_settings(options: Options) -> dict[str, object]:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"unexpected keyword argument '{unknown[0]}'")
    converters: dict[str, Callable[[Any], object]] = {
        "outputs": _names,
        "inputs": _names,
        "sparse": _names,
        "shapes": lambda shapes: _by_name(shapes, _shape_text),
        "hints": lambda hints: _by_name(hints, str),
        "dtypes": lambda dtypes: _by_name(dtypes, _dtype_name),
        "calibrate": _samples_file,
    }
    return {
        key: converters[key](value) if key in converters else value
        for key, value in options.items()
        if value is not None
    }


def _samples_file(samples: Any) -> bytes:
    """A model keeps the contents, so that it still pickles once the file is gone."""
    if isinstance(samples, str | PathLike):
        try:
            return Path(samples).read_bytes()
        except OSError as error:
            raise Error(f"cannot read the samples: {error}") from error
    file = io.BytesIO()
    np.savez(file, **(samples if isinstance(samples, Mapping) else {"arr_0": samples}))
    return file.getvalue()


def _names(names: Iterable[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _by_name(values: Any, as_text: Callable[[Any], str]) -> list[str]:
    """A value without a name is for the model's only input."""
    if isinstance(values, Mapping):
        return [f"{name}={as_text(value)}" for name, value in values.items()]
    return [as_text(values)]


def _shape_text(shape: Shape) -> str:
    # Without its comma, a lone name such as "x2" would read as extents joined by an x.
    return shape if isinstance(shape, str) else f"({''.join(f'{extent},' for extent in shape)})"


def _dtype_name(dtype: "DTypeLike") -> str:
    try:
        return "bfloat16" if str(dtype) == "bfloat16" else np.dtype(dtype).name
    except TypeError as error:
        raise Error(f"{dtype!r} is not a type") from error
