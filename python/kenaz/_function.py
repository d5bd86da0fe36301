"""Entry points as Python functions."""

import inspect
import keyword
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ._build import Build, Sources, rebuild
from ._numbers import Place
from ._types import Plain, Unit, as_argument, read_type


class Loaded:
    """An entry point whose code is in this process."""

    def __init__(self, build: Build, name: str) -> None:
        described = build.entries[name]
        self.name, self.library, self.entry = name, build.library, build.library.entry(name)
        self.doc: str = described["doc"]
        self.names = _python_names(name for name, _ in described["params"])
        types = [read_type(ty) for _, ty in described["params"]]
        self.params = dict(zip(self.names, types, strict=True))
        self.result = read_type(described["result"])
        self.takes_leaves = all(isinstance(ty, Plain) for ty in types)
        # `entry f () = ...` is called as `f()`.
        optional = all(isinstance(ty, Unit) for ty in types)
        kind, default = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        self.signature = inspect.Signature(
            [
                inspect.Parameter(name, kind, default=() if optional else default, annotation=ty)
                for name, ty in self.params.items()
            ],
            return_annotation=self.result,
        )

    def in_order(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """A value for each parameter."""
        if len(args) + len(kwargs) == len(self.names):
            try:
                return (*args, *map(kwargs.__getitem__, self.names[len(args) :]))
            except KeyError:
                pass  # Binding, which is slow, says what is wrong.
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.name}{self.signature}: {error}") from None
        bound.apply_defaults()
        return bound.args

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any], on_device: bool) -> Any:
        if kwargs:
            args = self.in_order(args, kwargs)
        results = self.entry.call(args, on_device) if self.takes_leaves else None
        if results is None:
            leaves = []
            for (name, ty), value in zip(self.params.items(), self.in_order(args, {}), strict=True):
                leaves += ty.flatten(value, 0, Place(self.name, name, self.library))
            results = self.entry.call(tuple(map(as_argument, leaves)), on_device)
            assert results is not None, "flattening gives just what each leaf needs"
        return self.result.assemble(results, 0)


def _python_names(names: Iterable[str]) -> list[str]:
    taken: list[str] = []
    for position, name in enumerate(names):
        name = name.replace("'", "_") + "_" * keyword.iskeyword(name)
        if not name.isidentifier() or name == "_":
            name = f"in{position}"
        while name in taken:
            name += "_"
        taken.append(name)
    return taken


class _Docstring:
    """Gives each function its own, without building one that was only unpickled."""

    def __get__(self, function: "Function | None", _: type) -> str:
        if function is None:
            return "An entry point of a loaded program. It pickles as the program's sources."
        loaded = function._loaded
        return f"{loaded.name}{loaded.signature}\n\n{loaded.doc}".strip()


class Function:
    __doc__ = _Docstring()

    def __init__(self, sources: Sources, name: str, build: Build | None = None) -> None:
        self._sources, self._build, self.__name__ = sources, build, name

    @cached_property
    def _loaded(self) -> Loaded:
        return Loaded(self._build or rebuild(self._sources), self.__name__)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._loaded.call(args, kwargs, False)

    def on_device(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call it, and leave the result's arrays where they were computed, as `DeviceArray`s."""
        return self._loaded.call(args, kwargs, True)

    @property
    def __signature__(self) -> inspect.Signature:
        return self._loaded.signature

    def __repr__(self) -> str:
        return f"<kenaz.Function {self.__name__} of {self._sources.main}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self._sources, self.__name__)
