"""Compiles Futhark programs for CPUs and GPUs, and calls them on NumPy arrays.

>>> program = kenaz.compile("def main (xs: []f32) = f32.sum xs")
>>> program.main([1, 2, 3.5])
6.5
"""

from ._function import Function
from ._magic import load_ipython_extension
from ._native import VERSION, CompileError, DeviceArray, Error, RunError
from ._program import CompileWarning, Program, compile, load
from ._threads import set_threads
from ._types import Opaque

__version__ = VERSION
__all__ = [
    "CompileError",
    "CompileWarning",
    "DeviceArray",
    "Error",
    "Function",
    "Opaque",
    "Program",
    "RunError",
    "compile",
    "load",
    "load_ipython_extension",
    "set_threads",
]
