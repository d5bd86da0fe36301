"""The Python form of each Futhark type.

Compiled code takes and gives a value as its leaves: scalars, and arrays of scalars. A `depth` is the
number of array dimensions around a type, which each of its leaves then has too.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._numbers import Place, convert

Described = dict[str, Any]


class Opaque:
    """A value of a type that a module hides. Pass it back to an entry point, or pickle it."""

    __module__ = "kenaz"

    def __init__(self, type_name: str, leaves: Sequence[Any]) -> None:
        self._type_name, self._leaves = type_name, leaves

    def __repr__(self) -> str:
        return f"<kenaz.Opaque {self._type_name}>"


class Type(ABC):
    def __init__(self, described: Described) -> None:
        self.name: str = described["name"]
        self.leaves = [(np.dtype(name), rank) for name, rank in described["leaves"]]

    def __repr__(self) -> str:
        return self.name

    @abstractmethod
    def flatten(self, value: Any, depth: int, place: Place) -> list[Any]: ...

    @abstractmethod
    def assemble(self, leaves: Sequence[Any], depth: int) -> Any: ...

    def flatten_rows(self, rows: Any, depth: int, place: Place) -> list[Any]:
        """Of an array that is given as a list."""
        if not isinstance(rows, list):
            raise place.needs(f"a list for {'[]' * depth}{self}", rows)
        if not rows:
            return [np.zeros((0,) * (depth + rank), dtype) for dtype, rank in self.leaves]
        flat = [self.flatten(row, depth - 1, place.within(f"[{i}]")) for i, row in enumerate(rows)]
        columns = zip(zip(*flat, strict=True), self.leaves, strict=True)
        return [_stack(column, dtype, place) for column, (dtype, _) in columns]

    def assemble_rows(self, leaves: Sequence[Any], depth: int) -> list[Any]:
        arrays = [np.asarray(leaf) for leaf in leaves]
        columns = [array.tolist() if array.ndim == 1 else array for array in arrays]
        return [self.assemble(row, depth - 1) for row in zip(*columns, strict=True)]


class Plain(Type):
    """A scalar, or an array of scalars."""

    def flatten(self, value: Any, depth: int, place: Place) -> list[Any]:
        [(dtype, rank)] = self.leaves
        return [convert(value, dtype, depth + rank, place)]

    def assemble(self, leaves: Sequence[Any], depth: int) -> Any:
        return leaves[0]


class Array(Type):
    def __init__(self, described: Described) -> None:
        super().__init__(described)
        self.row = read_type(described["parts"])

    def flatten(self, value: Any, depth: int, place: Place) -> list[Any]:
        return self.row.flatten(value, depth + 1, place)

    def assemble(self, leaves: Sequence[Any], depth: int) -> Any:
        return self.row.assemble(leaves, depth + 1)


class Unit(Type):
    def flatten(self, value: Any, depth: int, place: Place) -> list[Any]:
        if depth:
            return self.flatten_rows(value, depth, place)
        if not isinstance(value, tuple) or value:
            raise place.needs("()", value)
        return [False]

    def assemble(self, leaves: Sequence[Any], depth: int) -> Any:
        return self.assemble_rows(leaves, depth) if depth else ()


class Part:
    """A field, or one value of a constructor, with the positions of its leaves in the whole."""

    def __init__(self, described: Described, positions: list[int]) -> None:
        self.type, self.positions = read_type(described), positions


class Record(Type):
    """A dict. An array of records is a dict of arrays."""

    def __init__(self, described: Described) -> None:
        super().__init__(described)
        self.fields = {name: Part(*part) for name, part in described["parts"]}

    def flatten(self, value: Any, depth: int, place: Place) -> list[Any]:
        if depth and isinstance(value, list):
            return self.flatten_rows(value, depth, place)
        leaves = []
        for (name, field), part in zip(self.fields.items(), self.split(value, place), strict=True):
            leaves += field.type.flatten(part, depth, place.within(f".{name}"))
        if depth and len(shapes := {leaf.shape[:depth] for leaf in leaves}) > 1:
            raise ValueError(place.says(f"has fields of different sizes: {sorted(shapes)}"))
        return leaves

    def split(self, value: Any, place: Place) -> Sequence[Any]:
        if isinstance(value, Mapping) and value.keys() != self.fields.keys():
            raise place.needs(f"a dict with the keys {', '.join(self.fields)}", value)
        by_key = hasattr(value, "keys") or isinstance(value, np.ndarray | np.void)
        try:
            return [value[name] if by_key else getattr(value, name) for name in self.fields]
        except (AttributeError, LookupError, ValueError):
            raise place.needs(f"a dict with the keys {', '.join(self.fields)}", value) from None

    def assemble_fields(self, leaves: Sequence[Any], depth: int) -> list[Any]:
        return [
            field.type.assemble(leaves[field.positions[0] : field.positions[-1] + 1], depth)
            for field in self.fields.values()
        ]

    def assemble(self, leaves: Sequence[Any], depth: int) -> Any:
        return dict(zip(self.fields, self.assemble_fields(leaves, depth), strict=True))


class Tuple(Record):
    """A tuple. An array of tuples is a tuple of arrays."""

    def __init__(self, described: Described) -> None:
        super().__init__(described)
        self.is_flat = all(isinstance(field.type, Plain) for field in self.fields.values())

    def split(self, value: Any, place: Place) -> Sequence[Any]:
        if not isinstance(value, tuple | list) or len(value) != len(self.fields):
            raise place.needs(f"a tuple of {len(self.fields)}", value)
        return value

    def assemble(self, leaves: Sequence[Any], depth: int) -> Any:
        return tuple(leaves if self.is_flat else self.assemble_fields(leaves, depth))


class Sum(Type):
    """A tuple of the constructor's name and its payload. An array of sums is a list."""

    def __init__(self, described: Described) -> None:
        super().__init__(described)
        self.names = [name for name, _ in described["parts"]]
        self.payloads = [[Part(*part) for part in payload] for _, payload in described["parts"]]

    def flatten(self, value: Any, depth: int, place: Place) -> list[Any]:
        if depth:
            return self.flatten_rows(value, depth, place)
        name, *given = value if isinstance(value, tuple) and value else (value,)
        if not isinstance(name, str) or name not in self.names:
            raise place.needs(f"a tuple that starts with one of {self.names}", value)
        tag = self.names.index(name)
        if len(given) != len(self.payloads[tag]):
            raise place.needs(f"{name!r} with a payload of {len(self.payloads[tag])}", value)
        slots = [
            _Unused((0,) * rank, dtype) if rank else dtype.type().item()
            for dtype, rank in self.leaves
        ]
        slots[0] = _same_bits(tag, self.leaves[0][0])
        for number, (part, each) in enumerate(zip(self.payloads[tag], given, strict=True), 1):
            leaves = part.type.flatten(each, 0, place.within(f"[{number}]"))
            for position, leaf in zip(part.positions, leaves, strict=True):
                slots[position] = _same_bits(leaf, self.leaves[position][0])
        return slots

    def assemble(self, leaves: Sequence[Any], depth: int) -> Any:
        if depth:
            return self.assemble_rows(leaves, depth)
        tag = leaves[0] % (1 << 8 * self.leaves[0][0].itemsize)
        value = [self.names[tag]]
        for part in self.payloads[tag]:
            slots = zip(part.positions, part.type.leaves, strict=True)
            value.append(part.type.assemble([_same_bits(leaves[i], t) for i, (t, _) in slots], 0))
        return tuple(value)


class Hidden(Type):
    def __init__(self, described: Described) -> None:
        super().__init__(described)
        # A signature may leave out a type's size arguments.
        self.name = re.sub(r" \[\](?= |$)", "", self.name)

    def flatten(self, value: Any, depth: int, place: Place) -> list[Any]:
        if depth and isinstance(value, list):
            return self.flatten_rows(value, depth, place)
        name = "[]" * depth + self.name
        same = isinstance(value, Opaque) and value._type_name == name
        if not same or len(value._leaves) != len(self.leaves):
            raise place.needs(f"a {name} that an entry point returned", value)
        leaves = zip(value._leaves, self.leaves, strict=True)
        return [convert(leaf, dtype, depth + rank, place) for leaf, (dtype, rank) in leaves]

    def assemble(self, leaves: Sequence[Any], depth: int) -> Any:
        return Opaque("[]" * depth + self.name, leaves)


def read_type(described: Described) -> Type:
    kinds: dict[str, type[Plain | Array | Unit | Record | Sum | Hidden]] = {
        "plain": Plain,
        "array": Array,
        "unit": Unit,
        "record": Record,
        "tuple": Tuple,
        "sum": Sum,
        "opaque": Hidden,
    }
    return kinds[described["kind"]](described)


def _same_bits(leaf: Any, dtype: np.dtype[Any]) -> Any:
    """Constructors share a slot between signed and unsigned integers."""
    if type(leaf) is not int:
        return leaf
    limits = np.iinfo(dtype)
    return (leaf - limits.min) % (1 << limits.bits) + limits.min


class _Unused(np.ndarray):
    """The slot of an array that belongs to another constructor. Any shape will do for it."""


def as_argument(leaf: Any) -> Any:
    return np.asarray(leaf) if isinstance(leaf, _Unused) else leaf


def _stack(rows: Sequence[Any], dtype: np.dtype[Any], place: Place) -> np.ndarray:
    shapes = {np.shape(row) for row in rows if not isinstance(row, _Unused)}
    if len(shapes) > 1:
        raise ValueError(place.says(f"has rows of different sizes: {sorted(shapes)}"))
    if not shapes:
        return np.array(rows, dtype).view(_Unused)
    blank = np.zeros(shapes.pop(), dtype)
    return np.array([blank if isinstance(row, _Unused) else row for row in rows], dtype)
