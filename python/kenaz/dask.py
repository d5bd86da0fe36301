"""Entry points on `dask.array`. Install it with the extra `kenaz[dask]`.

An argument that is a Dask array is passed block by block, and any other whole to each call.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed

from ._function import Function
from ._types import Plain

__all__ = ["map_blocks", "reduce", "stencil"]


def map_blocks(
    function: Function, /, *args: Any, row_shape: Sequence[int] | None = None, **kwargs: Any
) -> da.Array:
    """Call `function` on blocks of whole rows. It must give one row for each.

    `row_shape` is the shape of those rows. It is needed unless they are scalars, or have the shape
    of the first Dask array's.
    """
    call, arrays = _split(function, args, kwargs)
    arrays, meta = _by_rows(arrays), _result_meta(function)
    rows = tuple(row_shape if row_shape is not None else arrays[0].shape[1:] * (meta.ndim > 1))
    if len(rows) != meta.ndim - 1:
        raise TypeError(f"give the {meta.ndim - 1} sizes of the result's rows as `row_shape`")
    # All arrays share axis 0. Each other axis is one block, and has an index of its own.
    fresh = itertools.count(meta.ndim)
    indices = [(0, *itertools.islice(fresh, array.ndim - 1)) for array in arrays]
    return da.blockwise(
        _Shaped(call, 1, rows),
        range(meta.ndim),
        *itertools.chain(*zip(arrays, indices, strict=True)),
        new_axes=dict(enumerate(rows, 1)),
        concatenate=True,
        meta=meta,
        token=function.__name__,
    )


def reduce(function: Function, combine: Function, /, *args: Any, **kwargs: Any) -> Delayed:
    """Call `function` on blocks of whole rows, and merge the results, of any type, by `combine`.

    `combine` takes two results. It must be associative, but need not commute.
    """
    call, arrays = _split(function, args, kwargs)
    blocks = zip(*(array.to_delayed().ravel() for array in _by_rows(arrays)), strict=True)
    task = dask.delayed(call, pure=True, traverse=False)
    merge = dask.delayed(combine, pure=True)
    parts = [task(*each) for each in blocks]
    while len(parts) > 1:
        pairs = (parts[start : start + 2] for start in range(0, len(parts), 2))
        parts = [merge(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
    return parts[0]


def stencil(
    function: Function, /, *args: Any, depth: Any, boundary: Any = "none", **kwargs: Any
) -> da.Array:
    """Call `function` on blocks with a halo of `depth` elements. It must keep a block's shape.

    `depth` and `boundary` are as for `dask.array.map_overlap`. By default, nothing is added at the
    array's own edges, so that the result is that of one call on the whole.
    """
    call, arrays = _split(function, args, kwargs)
    meta = _result_meta(function)
    if len({array.shape for array in arrays}) > 1 or meta.ndim != arrays[0].ndim:
        raise ValueError("a stencil's Dask arrays and its result must all have one shape")
    task = _Shaped(call, meta.ndim, ())
    return da.map_overlap(
        task, *arrays, depth=depth, boundary=boundary, meta=meta, token=function.__name__
    )


@dataclass(frozen=True)
class _Call:
    """An entry point with all its arguments but the blocks, whose places hold None."""

    function: Function
    arguments: tuple[Any, ...]

    def __call__(self, *blocks: np.ndarray) -> Any:
        rest = iter(blocks)
        return self.function(*(next(rest) if it is None else it for it in self.arguments))


@dataclass(frozen=True)
class _Shaped:
    """Holds a result to the shape that Dask was promised, which Dask itself does not."""

    call: _Call
    shared_axes: int
    other_sizes: tuple[int, ...]

    def __call__(self, *blocks: np.ndarray) -> np.ndarray:
        result = self.call(*blocks)
        promised = blocks[0].shape[: self.shared_axes] + self.other_sizes
        if result.shape != promised:
            name = self.call.function.__name__
            raise ValueError(f"{name}() gave a block of shape {result.shape}, not {promised}")
        return result


def _split(
    function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[_Call, list[da.Array]]:
    values = function._loaded.in_order(args, kwargs)
    if any(value is None for value in values):
        raise TypeError(f"{function.__name__}() cannot take None")
    arrays = [value for value in values if isinstance(value, da.Array)]
    if not arrays or any(array.ndim == 0 for array in arrays):
        raise TypeError("give at least one Dask array, and compute those without dimensions first")
    if any(np.isnan(array.size) for array in arrays):
        raise ValueError("a Dask array's sizes are unknown; call its compute_chunk_sizes() first")
    others = tuple(None if isinstance(value, da.Array) else value for value in values)
    return _Call(function, others), arrays


def _by_rows(arrays: list[da.Array]) -> list[da.Array]:
    """The arrays in blocks of whole rows, all cut at the same places."""
    first = arrays[0]
    if len(lengths := {len(array) for array in arrays}) > 1:
        raise ValueError(f"the Dask arrays have different numbers of rows: {sorted(lengths)}")
    if first.npartitions > first.numblocks[0]:
        first = first.rechunk(("auto", *first.shape[1:]))
    return [array.rechunk((first.chunks[0], *array.shape[1:])) for array in arrays]


def _result_meta(function: Function) -> np.ndarray:
    result = function._loaded.result
    dtype, rank = result.leaves[0]
    if not isinstance(result, Plain) or rank == 0:
        raise TypeError(f"{function.__name__}() must return one array of scalars, not {result}")
    return np.empty((0,) * rank, dtype)
