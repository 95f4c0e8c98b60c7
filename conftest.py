"""Fixtures for the tests and the docstring examples."""

import os

# Test processes run side by side, so each takes one thread.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ["MPLBACKEND"] = "Agg"

import sys  # noqa: E402
from pathlib import Path  # noqa: E402

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time, and parallel test processes must agree on the tests' names."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which is not part of the project."""
    folder = Path(os.environ.get("RMTLEARN_DATA", Path(__file__).parent.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the real data sets: set RMTLEARN_DATA to their folder")
    return folder


@pytest.fixture
def run_cli(tmp_path, monkeypatch):
    """Run `rmtlearn ARGS` in an empty folder. A traceback fails the test."""
    from typer.testing import CliRunner

    from rmtlearn.cli._app import app

    monkeypatch.chdir(tmp_path)
    return lambda *args, **kwargs: CliRunner().invoke(
        app, list(map(str, args)), catch_exceptions=False, **kwargs
    )


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
