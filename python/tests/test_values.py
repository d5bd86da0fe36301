"""What goes into a call, and what comes out."""

import pickle
import re
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

import kenaz

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
DTYPES = [*INTEGERS, *map(np.dtype, ["f2", "f4", "f8", "?"])]
LOWEST = (*(np.iinfo(dtype).min for dtype in INTEGERS), -65504.0, -0.5, -np.inf, False)
HIGHEST = (*(np.iinfo(dtype).max for dtype in INTEGERS), 65504.0, 2.0**127, 1e308, True)
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


def equal(got, expected):
    np.testing.assert_array_equal(got, expected, strict=isinstance(expected, np.ndarray))


@pytest.mark.parametrize("values", [LOWEST, HIGHEST])
def test_scalars_keep_their_values(program, values):
    typed = [dtype.type(value) for dtype, value in zip(DTYPES, values, strict=True)]
    for given in (values, typed, map(np.array, typed)):
        got = program.scalars(*given)
        assert got == values and [*map(type, got)] == [*map(type, values)]


def test_arrays_of_every_type_keep_their_values(program):
    lists = [[low, high] for low, high in zip(LOWEST, HIGHEST, strict=True)]
    arrays = [np.array(each, dtype) for each, dtype in zip(lists, DTYPES, strict=True)]
    for given in (arrays, lists):
        for got, expected in zip(program.arrays(*given), arrays, strict=True):
            equal(got, expected)
            assert got.flags.writeable and not np.shares_memory(got, expected)
    assert [each.dtype for each in program.arrays(*[[]] * 12)] == DTYPES


@pytest.mark.parametrize(
    "matrix",
    [
        np.asfortranarray(MATRIX),
        MATRIX[::-1, ::2],
        MATRIX.astype(">f4"),
        MATRIX.astype(np.float64),
        MATRIX.astype(np.int16),
        MATRIX.tolist(),
        np.broadcast_to(np.float32(3), (2, 2)),
        np.frombuffer(b"\0" + MATRIX.tobytes(), np.float32, offset=1).reshape(2, 3),
        np.ma.array(MATRIX),
        MATRIX[:0],
        MATRIX[:, :0],
    ],
)
def test_any_layout_works(program, matrix):
    equal(program.scale(2, matrix), 2 * np.asarray(matrix, np.float32))


def test_contiguous_data_is_borrowed(program):
    xs = np.ones(1_000_000, np.int64)
    xs.flags.writeable = False
    tracemalloc.start()
    assert program.total(xs=xs) == len(xs)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < xs.nbytes / 100


def test_a_consumed_argument_is_not_changed(program):
    host = np.array([1, 2], np.int32)
    kept = program.arrays.on_device(*[[1, 2]] * 11, [])[2]
    for given in (host, kept):
        equal(program.zero_first(given), [0, 2])
        equal(np.asarray(given), [1, 2])


@pytest.mark.parametrize(
    "position, value, error, message",
    [
        (2, 1.9, TypeError, "`c` must be i32, not 1.9"),
        (2, "1", TypeError, "`c` must be i32"),
        (2, True, TypeError, "`c` must be i32"),
        (2, np.array([1]), TypeError, "`c` must be i32, not an array of int64 with shape (1,)"),
        (4, 300, ValueError, "`e` holds 300, which is out of range for u8"),
        (7, -1, ValueError, "`h` holds -1"),
        (7, 2**64, ValueError, "`h` holds 18446744073709551616"),
        (8, 1e6, ValueError, "`i` holds a number that is out of range for f16"),
        (10, 10**400, ValueError, "`k` holds a number that is out of range"),
        (10, 1j, TypeError, "`k` must be f64"),
        (10, None, TypeError, "`k` must be f64"),
        (11, 1, TypeError, "`l` must be bool"),
    ],
)
def test_a_bad_number_names_its_parameter(program, position, value, error, message):
    with pytest.raises(error, match=re.escape(message)):
        program.scalars(*LOWEST[:position], value, *LOWEST[position + 1 :])
    with pytest.raises(error, match=message[:3]):
        program.arrays(*[[]] * position, [value], *[[]] * (11 - position))


def test_a_bad_array_names_its_parameter(program):
    for matrix in (MATRIX[0], 1.0, [[1], [2, 3]], MATRIX.astype("M8[s]"), {"a": 1}):
        with pytest.raises(TypeError, match=re.escape("`matrix` must be [][]f32")):
            program.scale(1, matrix)
    with pytest.raises(ValueError, match="`matrix` has masked elements"):
        program.scale(1, np.ma.masked_less(MATRIX, 1))
    with pytest.raises(kenaz.RunError, match="ys"):
        program.dot([1, 2], [1])


def test_tuples_and_records(program):
    (text, flag), number = program.swap((1, ("é", True)))
    assert (bytes(text), flag, number) == ("é".encode(), True, 1)
    for point in ({"y": 2, "x": 1}, SimpleNamespace(x=1, y=2)):
        assert program.mirror(point) == {"x": 2, "y": 1}
    for point in ({"x": 1}, {"x": 1, "y": 2, "z": 3}, (1, 2)):
        with pytest.raises(TypeError, match="`point` must be a dict with the keys x, y"):
            program.mirror(point)
    with pytest.raises(TypeError, match=r"`pair\.1\.1` must be bool"):
        program.swap((1, ([], 2)))
    assert program.nothing() == program.nothing(()) == ()
    assert program.units(2, [()] * 3) == ([(), ()], 3)


def test_an_array_of_records_is_its_columns(program):
    columns = {"x": [1, 3], "y": [2, 4]}
    rows = [{"x": 1, "y": 2}, {"x": 3, "y": 4}]
    structured = np.array([(1, 2), (3, 4)], [("x", "f4"), ("y", "f8")])
    for points in (columns, rows, structured):
        np.testing.assert_equal(program.mirror_all(points), {"x": [2, 4], "y": [1, 3]})
    for pairs in (([1, 2], [True, False]), [(1, True), (2, False)]):
        np.testing.assert_equal(program.swap_all(pairs), ([True, False], [1, 2]))
    np.testing.assert_equal(program.swap_all([]), ([], []))
    with pytest.raises(ValueError, match="`points` has fields of different sizes"):
        program.mirror_all({"x": [1, 3], "y": [2]})
    with pytest.raises(TypeError, match=r"`points\[1\]\.y` must be f32"):
        program.mirror_all([rows[0], {"x": 1, "y": "2"}])


def test_a_sum_is_a_name_and_a_payload(program):
    path = ("path", [1, 2], True)
    shapes = [("circle", 0.5), path, ("signed", -1), ("unsigned", 2**32 - 1), ("void",)]
    for shape in shapes:
        np.testing.assert_equal(program.same_shape(shape), shape)
    np.testing.assert_equal(program.same_shapes(shapes), shapes)
    assert program.same_shapes(["void"]) == [("void",)]
    for shape in (("square", 1), ("circle",), 1):
        with pytest.raises(TypeError, match="`shape` must be"):
            program.same_shape(shape)
    with pytest.raises(ValueError, match="`shapes` has rows of different sizes"):
        program.same_shapes([path, ("path", [], False)])


def test_only_the_payload_in_use_needs_its_sizes(program):
    equal(program.or_zero("none"), [0, 0])
    equal(program.or_zero(("some", [1, 2])), [1, 2])
    with pytest.raises(kenaz.RunError, match="option"):
        program.or_zero(("some", [1]))
    absent = [("none",), ("some", ("none",))]
    for options in ([], absent, [*absent, ("some", ("some", [1, 2]))]):
        np.testing.assert_equal(program.same_options([0, 0], options), options)
    with pytest.raises(kenaz.RunError, match="options"):
        program.same_options([0, 0], [*absent, ("some", ("some", []))])


def test_an_opaque_value_is_passed_back_and_pickled(program):
    for start in (program.start, program.start.on_device):
        first = start(3)
        second = program.count(1, pickle.loads(pickle.dumps(first)))
        equal(program.counts(program.count(1, second)), [0, 2, 0])
        equal(program.counts(first), [0, 0, 0])
    assert isinstance(first, kenaz.Opaque)
    with pytest.raises(TypeError, match=r"`state` must be a counter\.t"):
        program.counts({"counts": [0], "last": 0})
