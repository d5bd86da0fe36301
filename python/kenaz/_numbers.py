"""Turns an argument into a scalar or an array of one type and rank, or says why it cannot."""

import reprlib
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ._native import DeviceArray, Library

ON_CPU = (1, 0)


class Place(NamedTuple):
    """A parameter, or a part of one."""

    function: str
    path: str
    library: Library

    def within(self, step: str) -> "Place":
        return Place(self.function, self.path + step, self.library)

    def says(self, fault: str) -> str:
        return f"{self.function}(): parameter `{self.path}` {fault}"

    def needs(self, wanted: str, value: object) -> TypeError:
        found = reprlib.repr(value)
        if isinstance(value, np.ndarray | DeviceArray):
            found = f"an array of {value.dtype} with shape {value.shape}"
        return TypeError(self.says(f"must be {wanted}, not {found}"))


def futhark_name(dtype: np.dtype[Any], rank: int = 0) -> str:
    return "[]" * rank + ("bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}")


def convert(value: Any, dtype: np.dtype[Any], rank: int, place: Place) -> Any:
    """A Python scalar, a row-major NumPy array, or a `DeviceArray`. It copies only if it must."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise ValueError(place.says("has masked elements; fill them first"))
    if isinstance(value, str | bytes) and (dtype, rank) == (np.uint8, 1):
        value = np.frombuffer(value.encode() if isinstance(value, str) else value, np.uint8)
    try:
        array = _as_array(value, dtype, rank, place.library)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise place.needs(futhark_name(dtype, rank), value) from error
    if isinstance(array, DeviceArray):
        return array
    if array.ndim != rank or not _is_of_kind(array, dtype):
        raise place.needs(futhark_name(dtype, rank), value)
    if array.dtype != dtype:
        array = _cast(array, dtype, place)
    return np.ascontiguousarray(array) if rank else array.item()


def _as_array(
    value: Any, dtype: np.dtype[Any], rank: int, library: Library
) -> np.ndarray | DeviceArray:
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray | DeviceArray):
        device = tuple(value.__dlpack_device__())
        borrowed = library.borrow(value.__dlpack__()) if device == library.device else None
        if borrowed is None:
            return np.from_dlpack(value, device=None if device == ON_CPU else "cpu")
        value = borrowed
    if isinstance(value, DeviceArray) and (value.dtype, value.ndim) == (dtype, rank):
        return value
    array = np.asarray(value)
    if isinstance(value, list | tuple | range):
        if array.size == 0:
            return np.empty(array.shape + (0,) * (rank - array.ndim), dtype)
        if array.dtype.kind == "f" and dtype.kind in "iu":
            # NumPy makes floats of integers that are not all of one type.
            return np.array(value, object)
    return array


def _is_of_kind(array: np.ndarray, dtype: np.dtype[Any]) -> bool:
    if array.dtype.kind == "O" and dtype.kind != "b":
        kind = Real if dtype.kind == "f" else Integral
        return all(isinstance(number, kind) for number in array.flat)
    return array.dtype.kind in {"b": "b", "f": "iuf"}.get(dtype.kind, "iu")


def _cast(array: np.ndarray, dtype: np.dtype[Any], place: Place) -> np.ndarray:
    beyond = f"out of range for {futhark_name(dtype)}"
    if dtype.kind in "iu" and array.size and not np.can_cast(array.dtype, dtype):
        limits = np.iinfo(dtype)
        for extreme in (int(array.min()), int(array.max())):
            if not limits.min <= extreme <= limits.max:
                raise ValueError(place.says(f"holds {extreme}, which is {beyond}"))
    try:
        with np.errstate(over="raise", under="ignore"):
            return array.astype(dtype, order="C")
    except (FloatingPointError, OverflowError):
        raise ValueError(place.says(f"holds a number that is {beyond}")) from None
