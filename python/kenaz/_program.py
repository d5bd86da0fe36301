"""Loading programs."""

import os
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

from ._build import Build, Sources, rebuild
from ._function import Function

Backend = Literal["c", "multicore", "cuda", "hip", "opencl"]


class CompileWarning(UserWarning):
    """The compiler's warnings about a program."""


class Program:
    """A loaded program. Each entry point is `program.name`, and also `program["name"]`.

    It pickles as its sources, and is built again when it is next used.
    """

    # It has no public attributes, since they would hide entry points.
    def __init__(self, sources: Sources) -> None:
        self.__sources = sources

    @cached_property
    def _kenaz_build(self) -> Build:
        return rebuild(self.__sources)

    def __iter__(self) -> Iterator[str]:
        return iter(self._kenaz_build.entries)

    def __getitem__(self, name: str) -> Function:
        if name not in self:
            raise KeyError(name)
        return Function(self.__sources, name, self._kenaz_build)

    def __getattr__(self, name: str) -> Function:
        if name.startswith("__"):
            raise AttributeError(name)
        if name not in self:
            known = ", ".join(self) or "none"
            raise AttributeError(f"`{name}` is not among the program's entry points: {known}")
        function = self.__dict__[name] = self[name]
        return function

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return f"<kenaz.Program {self.__sources.main} for {self.__sources.backend}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.__sources,)


def load(
    path: str | os.PathLike[str], backend: Backend = "multicore", *, safe: bool = False
) -> Program:
    """Compile a Futhark file, or find it in the cache.

    `safe` keeps the checks that `#[unsafe]` would omit.
    """
    os.stat(path)  # raises what Python users expect of a missing file
    return _start(Sources(os.fsdecode(path), (), backend, safe))


def compile(source: str, backend: Backend = "multicore", *, safe: bool = False) -> Program:
    """As `load`, for a program's text. Its imports are relative to the working directory."""
    return _start(Sources("<source>", (("<source>", source),), backend, safe))


def _start(sources: Sources) -> Program:
    build = Build(sources)
    if build.library.warnings:
        warnings.warn(f"\n{build.library.warnings}", CompileWarning, stacklevel=3)
    program = Program(build.sources)
    program._kenaz_build = build
    return program
