"""How many threads this process's programs use."""

import sys

from . import _native

_was_chosen = False


def set_threads(count: int | None) -> None:
    """Set how many threads all programs of this process share. None means one for each core."""
    global _was_chosen
    if count is not None and count < 1:
        raise ValueError(f"`count` must be at least 1, not {count}")
    _native.set_threads(count or 0)
    _was_chosen = count is not None


def keep_to_share() -> None:
    """In a task of a Dask worker, use as many threads as the worker has."""
    distributed = sys.modules.get("distributed")
    if _was_chosen or distributed is None:
        return
    try:
        worker = distributed.get_worker()
    except ValueError:
        return
    _native.set_threads(worker.state.nthreads)
