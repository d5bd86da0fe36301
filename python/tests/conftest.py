import subprocess
import sys
from pathlib import Path

import pytest

import kenaz


@pytest.fixture(scope="session")
def programs():
    return Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def program(programs):
    return kenaz.load(programs / "values.fut")


@pytest.fixture
def run_python(tmp_path):
    """Runs another interpreter, in an empty folder."""

    def run(*words, status=0):
        command = [sys.executable, *words]
        done = subprocess.run(
            command, check=False, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == status, done.stderr
        return done

    return run
