"""Six of the workloads as one would write them in NumPy, Numba and JAX.

Each function takes the workload's inputs, and gives its results.
"""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np

Array = Any  # of NumPy or of JAX
F = np.float32
parallel = numba.njit(parallel=True, fastmath={"contract", "reassoc"})


def matmul(alpha: Array, a: Array, b: Array, beta: Array, c: Array) -> Array:
    return alpha * (a @ b) + beta * c


@parallel
def matmul_numba(alpha: float, a: Array, b: Array, beta: float, c: Array) -> Array:
    out = beta * c
    for i in numba.prange(a.shape[0]):
        for k in range(a.shape[1]):
            factor = alpha * a[i, k]
            for j in range(b.shape[1]):
                out[i, j] += factor * b[k, j]
    return out


def heat_step(xp: Any, rate: Array, sources: Array, a: Array) -> Array:
    p = xp.pad(a, 1, mode="edge")
    return a + rate * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * a) + sources


def heat_numpy(steps: int, rate: Array, sources: Array, plate: Array) -> Array:
    for _ in range(steps):
        plate = heat_step(np, rate, sources, plate)
    return plate


def heat_jax(steps: int, rate: Array, sources: Array, plate: Array) -> Array:
    return jax.lax.fori_loop(0, steps, lambda _, a: heat_step(jnp, rate, sources, a), plate)


@parallel
def heat_numba(steps: int, rate: float, sources: Array, plate: Array) -> Array:
    a, b, (h, w) = plate.copy(), np.empty_like(plate), plate.shape
    for _ in range(steps):
        for n in numba.prange(h):
            i = np.int64(n)
            row, up, down = a[i], a[max(i - 1, 0)], a[min(i + 1, h - 1)]
            out, source = b[i], sources[i]
            for j in range(w - 2):
                around = up[j + 1] + down[j + 1] + row[j] + row[j + 2]
                out[j + 1] = row[j + 1] + rate * (around - F(4) * row[j + 1]) + source[j + 1]
            for j in (0, w - 1):
                around = up[j] + down[j] + row[max(j - 1, 0)] + row[min(j + 1, w - 1)]
                out[j] = row[j] + rate * (around - F(4) * row[j]) + source[j]
        a, b = b, a
    return a


def prefix_sum_numpy(opening: Array, xs: Array) -> Array:
    levels = opening + np.cumsum(xs, dtype=np.int32)
    return levels, np.maximum.accumulate(levels) - levels


def prefix_sum_jax(opening: Array, xs: Array) -> Array:
    levels = opening + jnp.cumsum(xs)
    return levels, jax.lax.cummax(levels) - levels


@numba.njit
def prefix_sum_numba(opening: int, xs: Array) -> Array:
    levels, below = np.empty_like(xs), np.empty_like(xs)
    level, top = opening, -(2**31)
    for i in range(len(xs)):
        level += xs[i]
        top = max(top, level)
        levels[i], below[i] = level, top - level
    return levels, below


def edit_distance_numpy(a: Array, b: Array) -> Array:
    """All pairs at once. A running minimum takes the place of the inner loop."""
    ramp = np.arange(b.shape[1] + 1, dtype=np.int32)[:, None]
    row, columns = np.repeat(ramp, len(a), axis=1), b.T.copy()
    for letters in a.T:
        rest = np.minimum(row[:-1] + (columns != letters), row[1:] + 1)
        row = np.minimum.accumulate(np.vstack([row[:1] + 1, rest]) - ramp) + ramp
    return row[-1]


def edit_distance_jax(a: Array, b: Array) -> Array:
    def cell(left: Array, best: Array) -> Array:
        return (jnp.minimum(left + 1, best),) * 2

    def next_row(row: Array, letters: Array) -> Array:
        rest = jnp.minimum(row[:-1] + (b.T != letters), row[1:] + 1)
        return jnp.vstack([row[:1] + 1, jax.lax.scan(cell, row[0] + 1, rest)[1]]), None

    first = jnp.repeat(jnp.arange(b.shape[1] + 1)[:, None], len(a), axis=1)
    return jax.lax.scan(next_row, first, a.T)[0][-1]


@parallel
def edit_distance_numba(a: Array, b: Array) -> Array:
    out = np.empty(len(a), np.int32)
    for p in numba.prange(len(a)):
        row = np.arange(b.shape[1] + 1).astype(np.int32)
        for letter in a[p]:
            corner = row[0]
            left = row[0] = corner + 1
            for j in range(b.shape[1]):
                above = row[j + 1]
                left = min(corner + (letter != b[p, j]), 1 + min(above, left))
                row[j + 1], corner = left, above
        out[p] = row[-1]
    return out


def fourier_sum(xp: Any, positions: Array, res: Array, ims: Array, waves: Array) -> Array:
    angles = F(-2 * math.pi) * (waves @ positions.T)
    cos, sin = xp.cos(angles), xp.sin(angles)
    return cos @ res - sin @ ims, sin @ res + cos @ ims


@parallel
def fourier_sum_numba(positions: Array, res: Array, ims: Array, waves: Array) -> Array:
    out = np.empty((2, len(waves)), F)
    for i in numba.prange(len(waves)):
        real, imaginary = F(0), F(0)
        for j in range(len(positions)):
            p, w = positions[j], waves[i]
            angle = F(-2 * math.pi) * (p[0] * w[0] + p[1] * w[1] + p[2] * w[2])
            cos, sin = math.cos(angle), math.sin(angle)
            real += res[j] * cos - ims[j] * sin
            imaginary += res[j] * sin + ims[j] * cos
        out[0, i], out[1, i] = real, imaginary
    return out[0], out[1]


def attention(xp: Any, queries: Array, keys: Array, values: Array) -> Array:
    scores = queries @ keys.transpose(0, 2, 1) / F(math.sqrt(keys.shape[2]))
    weights = xp.exp(scores - scores.max(axis=2, keepdims=True))
    return weights @ values / weights.sum(axis=2, keepdims=True)


@parallel
def attention_numba(queries: Array, keys: Array, values: Array) -> Array:
    heads, rows, depth = queries.shape
    out = np.empty((heads, rows, values.shape[2]), F)
    for n in numba.prange(heads * rows):
        head, i = np.int64(n) // rows, np.int64(n) % rows
        scores, row = np.empty(keys.shape[1], F), np.zeros(values.shape[2], F)
        for j in range(len(scores)):
            dot = F(0)
            for k in range(depth):
                dot += queries[head, i, k] * keys[head, j, k]
            scores[j] = dot / F(math.sqrt(depth))
        weights = np.exp(scores - scores.max())
        for j in range(len(weights)):
            for k in range(len(row)):
                row[k] += weights[j] * values[head, j, k]
        out[head, i] = row / weights.sum()
    return out


Rival = Callable[..., Array]
# NumPy's, Numba's and JAX's, before `jax.jit`.
RIVALS: dict[str, tuple[Rival, Rival, Rival]] = {
    "matmul": (matmul, matmul_numba, matmul),
    "heat": (heat_numpy, heat_numba, heat_jax),
    "prefix-sum": (prefix_sum_numpy, prefix_sum_numba, prefix_sum_jax),
    "edit-distance": (edit_distance_numpy, edit_distance_numba, edit_distance_jax),
    "fourier-sum": (
        lambda *args: fourier_sum(np, *args),
        fourier_sum_numba,
        lambda *args: fourier_sum(jnp, *args),
    ),
    "attention": (
        lambda *args: attention(np, *args),
        attention_numba,
        lambda *args: attention(jnp, *args),
    ),
}
