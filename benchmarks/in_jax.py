"""The programs of objectives/ in JAX. Each takes the arguments of the program of its name."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")


def perceptron(xs: Array, labels: Array, *layers: Array) -> Array:
    w1, b1, w2, b2, w3, b3 = layers
    logits = jnp.tanh(jnp.tanh(xs @ w1.T + b1) @ w2.T + b2) @ w3.T + b3
    chosen = jnp.take_along_axis(logits, labels[:, None], axis=1)
    return jax.nn.logsumexp(logits, axis=1).sum() - chosen.sum()


def predators(substeps: int, dt: Array, guesses: Array, starts: Array, observed: Array) -> Array:
    birth, predation, growth, death = guesses.T

    def slope(state: Array) -> Array:
        prey, hunters = state
        return jnp.stack([prey * (birth - predation * hunters), hunters * (growth * prey - death)])

    def step(_: int, state: Array) -> Array:
        k1 = slope(state)
        k2 = slope(state + dt / 2 * k1)
        k3 = slope(state + dt / 2 * k2)
        return state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + slope(state + dt * k3))

    def observe(state: Array, seen: Array) -> tuple[Array, Array]:
        state = jax.lax.fori_loop(0, substeps, step, state)
        return state, (state[0] - seen) ** 2

    return jax.lax.scan(observe, starts.T, observed.T)[1].sum()


def logistic(xs: Array, ys: Array, weights: Array) -> Array:
    return jnp.log(1 + jnp.exp(-ys * (xs @ weights))).sum()


def clusters(points: Array, centres: Array) -> Array:
    return ((points[:, None] - centres) ** 2).sum(axis=2).min(axis=1).sum()


def mixture(points: Array, means: Array, scales: Array) -> Array:
    distances = ((scales * (points[:, None] - means)) ** 2).sum(axis=2)
    return jax.nn.logsumexp(jnp.log(scales).sum(axis=1) - 0.5 * distances, axis=1).sum()


def particles(*axes: Array) -> Array:
    return (1 / jnp.sqrt(sum((axis[:, None] - axis) ** 2 for axis in axes) + 0.01)).sum()


def recurrent(inputs: Array, weights: Array) -> Array:
    def step(state: Array, given: Array) -> tuple[Array, None]:
        return jnp.tanh(given + weights @ state), None

    return jax.lax.scan(step, jnp.zeros_like(inputs[0]), inputs)[0].sum()


# Each objective, and the positions of the arguments that it is differentiated in.
OBJECTIVES: dict[str, tuple[Callable[..., Array], tuple[int, ...]]] = {
    "perceptron": (perceptron, (2, 3, 4, 5, 6, 7)),
    "predators": (predators, (2,)),
    "logistic": (logistic, (2,)),
    "clusters": (clusters, (1,)),
    "mixture": (mixture, (1, 2)),
    "particles": (particles, (0, 1, 2)),
    "recurrent": (recurrent, (1,)),
}


def compiled(name: str, inputs: list[Any]) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """Functions that compute the objective, and its value and gradients, and wait for them."""
    objective, varied = OBJECTIVES[name]
    counts = [at for at, value in enumerate(inputs) if value.ndim == 0 and value.dtype.kind == "i"]
    args = [int(value) if at in counts else jnp.asarray(value) for at, value in enumerate(inputs)]

    def runner(function: Callable[..., Any]) -> Callable[[], Any]:
        jitted = jax.jit(function, static_argnums=counts)
        return lambda: jax.block_until_ready(jitted(*args))

    return runner(objective), runner(jax.value_and_grad(objective, varied))
