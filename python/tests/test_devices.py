"""Arrays that stay where they were computed, and DLPack."""

import gc
import os
import pickle
import weakref

import numpy as np
import pytest

import kenaz

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


class Foreign:
    """An array of some library that offers nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_a_result_is_exported_without_a_copy(program):
    kept = program.scale.on_device(2, MATRIX)
    assert (kept.shape, kept.dtype, len(kept)) == ((2, 3), np.float32, 2)
    view, copy = np.from_dlpack(kept), np.from_dlpack(kept, copy=True)
    assert np.shares_memory(view, np.asarray(kept)) and not np.shares_memory(view, copy)
    assert np.array_equal(pickle.loads(pickle.dumps(kept)), 2 * MATRIX)
    assert np.array_equal(program.scale(2, kept), 4 * MATRIX)
    del kept
    program.scale(9, MATRIX)
    assert np.array_equal(view, 2 * MATRIX)


def test_a_foreign_array_is_read_and_let_go(program):
    for make in (np.copy, np.asfortranarray, np.float64):
        matrix = make(MATRIX)
        watch = weakref.ref(matrix)
        assert np.array_equal(program.scale(2, Foreign(matrix)), 2 * MATRIX)
        del matrix
        gc.collect()
        assert watch() is None
    xs = np.array([1, 2], np.int32)
    assert program.zero_first(Foreign(xs)).tolist() == [0, 2] and xs[0] == 1
    with pytest.raises(TypeError, match="`matrix`"):
        program.scale(2, Foreign(xs))


@pytest.mark.usefixtures("program")
def test_arrays_pass_to_and_from_jax(programs, run_python):
    pytest.importorskip("jaxlib")
    # JAX's threads would not survive the tests that fork.
    code = f"""
import jax.numpy as jnp, kenaz
scale = kenaz.load({str(programs / "values.fut")!r}).scale
print(jnp.from_dlpack(scale.on_device(2, jnp.arange(4.0).reshape(2, 2))).tolist())
"""
    assert run_python("-c", code).stdout == "[[0.0, 2.0], [4.0, 6.0]]\n"


@pytest.mark.parametrize("backend", ["opencl", "cuda", "hip"])
def test_results_stay_on_a_gpu(program, backend):
    try:
        gpu = kenaz.compile("def main (xs: [][]f32) = map (map (+ 1)) xs", backend)
    except kenaz.Error as error:
        if backend in os.environ.get("KENAZ_REQUIRE", "").split(","):
            raise
        pytest.skip(str(error))
    kept = gpu.main.on_device(gpu.main.on_device(MATRIX))
    assert kept.__dlpack_device__() != MATRIX.__dlpack_device__()
    for got in (np.asarray(kept), np.from_dlpack(kept, device="cpu"), program.scale(1, kept)):
        assert np.array_equal(got, MATRIX + 2)
    assert np.array_equal(gpu.main(Foreign(kept)), MATRIX + 3)
    with pytest.raises(ValueError, match="on a device"):
        np.asarray(kept, copy=False)
