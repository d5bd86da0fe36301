"""Inputs, timing and tables, for the benchmark commands."""

import statistics
import time
import timeit
import tomllib
from collections.abc import Callable
from pathlib import Path

import numpy as np

import futdata

HERE = Path(__file__).resolve().parent
WORKLOADS = tomllib.loads((HERE / "workloads" / "workloads.toml").read_text())
RUNS = 9


def median_ms(work: Callable[[], object]) -> float:
    work()
    time.sleep(0.2)  # lets other libraries' threads stop spinning
    return 1000 * statistics.median(timeit.repeat(work, number=1, repeat=RUNS))


def generate(specs: list[str]) -> list[np.ndarray]:
    rng = np.random.default_rng(1)
    return [futdata.generate(spec, rng) for spec in specs]


def table(*heads: str) -> None:
    print(f"\n| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")


def row(*cells: str | float) -> None:
    texts = [cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def as_values(result: object) -> list[np.ndarray]:
    return [np.asarray(part) for part in (result if isinstance(result, tuple) else [result])]
