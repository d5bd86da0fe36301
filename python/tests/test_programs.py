"""Loading, errors, threads and processes."""

import inspect
import multiprocessing
import pickle
import pydoc
import re
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import kenaz


def test_entry_points_are_documented_functions(program):
    signature = "(factor: f32, matrix: [][]f32) -> [][]f32"
    assert str(inspect.signature(program.scale)) == signature
    assert program.scale.__doc__ == f"scale{signature}\n\nMultiplies a matrix by a number."
    assert "Multiplies a matrix" in pydoc.render_doc(program.scale)
    assert program.scale(matrix=[[1]], factor=3).tolist() == [[3]]
    assert program["odd'"](5, x_=3, in2=0) == 2
    assert "scale" in dir(program) and "scale" in program
    with pytest.raises(AttributeError, match="`scales` is not among .* scale,"):
        _ = program.scales
    with pytest.raises(TypeError, match="missing a required argument: 'matrix'"):
        program.scale(1)
    with pytest.raises(TypeError, match="too many"):
        program.total([1], 2)
    with pytest.raises(TypeError, match="multiple values for argument 'factor'"):
        program.scale(1, factor=2)


def test_what_cannot_be_loaded_says_why(tmp_path, monkeypatch):
    with pytest.raises(kenaz.CompileError, match=r"(?s)<source>:2:.*def main : bool = 1"):
        kenaz.compile("\ndef main : bool = 1")
    with pytest.raises(FileNotFoundError):
        kenaz.load(tmp_path / "absent.fut")
    with pytest.raises(ValueError, match="none of c, multicore"):
        kenaz.compile("def main = 1", backend="gpu")
    with pytest.raises(kenaz.RunError, match="<source>:1"):
        kenaz.compile("def table = (iota 2)[opaque 2]\ndef main (x: i64) = x + table")
    with pytest.warns(kenaz.CompileWarning, match="unused"):
        assert kenaz.compile("def main (unused: i32) = 1i32", "c").main(0) == 1
    monkeypatch.setenv("CC", str(tmp_path / "cc"))
    with pytest.raises(kenaz.Error, match="Cannot find the C compiler"):
        kenaz.compile("def main = 1i32")


def test_a_failed_check_leaves_the_program_usable(program):
    with pytest.raises(kenaz.RunError, match=r"(?s)out of bounds.*values\.fut:16") as failure:
        program.pick([1, 2], 2)
    assert program.pick([1, 2], 1) == 2
    assert type(pickle.loads(pickle.dumps(failure.value))) is kenaz.RunError


def test_a_program_pickles_as_its_sources(tmp_path, run_python):
    folder = tmp_path / "sources"
    folder.mkdir()
    (folder / "main.fut").write_text('import "part"\ndef main (x: i32) = x + offset')
    (folder / "part.fut").write_text("def offset = 1i32")
    old = kenaz.load(folder / "main.fut")
    (folder / "part.fut").write_text("def offset = 2i32")
    new = kenaz.load(folder / "main.fut")
    assert (old.main(0), new.main(0)) == (1, 2)
    shutil.rmtree(folder)
    (tmp_path / "saved").write_bytes(pickle.dumps((old, new.main)))
    code = "import pickle; old, new = pickle.load(open('saved', 'rb')); print(old.main(0), new(0))"
    assert run_python("-c", code).stdout == "1 2\n"


def test_a_result_outlives_its_program():
    result = kenaz.compile("def main n = iota n").main(3)
    assert result.tolist() == [0, 1, 2]


def test_a_call_releases_the_gil(program):
    spin, order = program.spin, []
    spin(0)
    thread = threading.Thread(target=lambda: order.append(spin(300_000_000)))
    # The interpreter now switches threads only where one lets go.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        order.append("meanwhile")
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert order[0] == "meanwhile" and len(order) == 2


def test_threads_share_a_program(program):
    def work(factor):
        return program.scale(factor, np.ones((300, 300), np.float32)).mean()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(64))) == list(range(64))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes_share_a_program(program, method):
    inputs = [np.full(1_000_000, number) for number in range(3)]
    expected = [program.total(each) for each in inputs]
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(program.total, inputs).get(120) == expected == [0, 10**6, 2 * 10**6]
        with pytest.raises(kenaz.RunError, match=r"values\.fut:16"):
            pool.apply_async(program.pick, ([1], 1)).get(120)


def test_the_command_is_installed(tmp_path, run_python):
    (tmp_path / "p.fut").write_text("def main (x: i32) = 6 / x")
    words = ["-m", "kenaz", "run", "--interpret", "p.fut"]
    assert run_python(*words, "2").stdout == "3i32\n"
    assert "p.fut:1" in run_python(*words, "0", status=1).stderr


def test_the_documentation_prints_what_it_says(run_python):
    root = Path(__file__).parents[2]
    pages = "".join((root / name).read_text() for name in ("README.md", "docs/python.md"))
    examples = re.findall(r"(?s)```python\n(.*?)```", pages)
    assert len(examples) >= 2
    for code in examples:
        assert run_python("-c", code).stdout.splitlines() == re.findall(r"print.*  # (.*)", code)
