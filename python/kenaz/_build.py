"""A program's sources, and their machine code in this process."""

import functools
import json
import os
import threading
from dataclasses import dataclass
from typing import Any

from . import _native
from ._threads import keep_to_share


@dataclass(frozen=True)
class Sources:
    """All that another machine needs to build the program."""

    main: str
    files: tuple[tuple[str, str], ...]
    backend: str
    safe: bool


class Build:
    def __init__(self, sources: Sources) -> None:
        """Files that `sources` lacks are read from disk."""
        main, backend, safe = sources.main, sources.backend, sources.safe
        self.library = _native.Library(main, dict(sources.files), backend, safe)
        self.sources = Sources(main, tuple(self.library.files), backend, safe)
        described = json.loads(self.library.describe())
        self.entries: dict[str, Any] = {entry["name"]: entry for entry in described}
        keep_to_share()


_kept_build = functools.lru_cache(maxsize=32)(Build)
_building = threading.Lock()


def rebuild(sources: Sources) -> Build:
    """Builds what was unpickled once, however many tasks and threads ask for it."""
    with _building:
        return _kept_build(sources)


def _forget_lock() -> None:
    global _building
    _building = threading.Lock()


# The thread that holds it does not exist in a child.
os.register_at_fork(after_in_child=_forget_lock)
