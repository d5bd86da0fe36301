"""Prints the coefficients in runtime/vector_math.h, highest power first. Needs mpmath."""

import struct
from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
Function = Callable[[mp.mpf], mp.mpf]


def fit(name: str, function: Function, low: float, high: float, terms: int) -> None:
    coefficients, error = mp.chebyfit(function, [low, high], terms, error=True)
    single = name.endswith("f32")
    words = [f"{to_single(c):.9g}f" if single else repr(float(c)) for c in coefficients]
    print(f"{name} (error {float(error):.1e}): {', '.join(words)}")


def to_single(number: mp.mpf) -> float:
    return float(struct.unpack("f", struct.pack("f", float(number)))[0])


def split(name: str, number: mp.mpf, widths: list[int]) -> None:
    """Positive parts of these many bits, whose sum is nearly the number."""
    parts = []
    for bits in widths:
        unit = mp.mpf(2) ** (mp.floor(mp.log(number, 2)) + 1 - bits)
        parts.append(mp.floor(number / unit) * unit)
        number -= parts[-1]
    print(f"{name}: {', '.join(float(part).hex() for part in parts)}")


def of_square(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z or mp.mpf(10) ** -30))


def scaled_erfc(q: mp.mpf) -> mp.mpf:
    x = 2 * (1 + q) / (1 - q)
    return mp.erfc(x) * mp.exp(x * x) * (1 + 2 * x) - 1


def exp_rest(x: mp.mpf) -> mp.mpf:
    return (mp.exp(x) - 1 - x) / x**2 if abs(x) > 1e-20 else mp.mpf(0.5)


sin_rest = of_square(lambda x: (mp.sin(x) / x - 1) / x**2)
cos_rest = of_square(lambda x: (mp.cos(x) - 1) / x**2)
tanh_rest = of_square(lambda x: (mp.tanh(x) / x - 1) / x**2)
fit("exp f32", exp_rest, -0.347, 0.347, 5)
fit("exp f64", exp_rest, -0.347, 0.347, 10)
fit("log f32", lambda f: (mp.log1p(f) - f) / f**2, -0.293, 0.4143, 9)
fit("log f64", of_square(lambda s: (2 * mp.atanh(s) / s - 2) / s**2), 0, 0.02944, 7)
fit("sin f32", sin_rest, 0, 0.7, 3)
fit("cos f32", cos_rest, 0, 0.7, 4)
fit("sin f64", sin_rest, 0, 0.618, 6)
fit("cos f64", cos_rest, 0, 0.618, 7)
fit("tanh f32", tanh_rest, 0, 0.391, 5)
fit("tanh f64", tanh_rest, 0, 0.391, 12)
fit("atan f32", of_square(lambda x: (mp.atan(x) / x - 1) / x**2), 0, 1, 9)
fit("erf f32", of_square(lambda x: mp.erf(x) / x - 1), 0, 1, 7)
fit("erf tail f32", lambda t: mp.log(mp.erfc(t + 1)), 0, 3, 8)
fit("erfc f32", scaled_erfc, -1, 0.673, 11)
split("ln 2 f32", mp.log(2), [15, 24])
split("ln 2 f64", mp.log(2), [40, 53])
split("pi/2 f32", mp.pi / 2, [24, 24, 24])
split("pi/2 f64", mp.pi / 2, [53, 53, 53])
split("pi/2 f64, short", mp.pi / 2, [33, 33, 33, 53])
