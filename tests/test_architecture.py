import subprocess
import sys
from pathlib import Path

from importlinter.cli import lint_imports

ROOT = Path(__file__).parent.parent


def modules_loaded_by(code):
    listing = "import sys; print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", f"{code}\n{listing}"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return set(run.stdout.splitlines()[-1].split())


def test_imports_point_down_the_layers():
    assert lint_imports(config_filename=str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_an_estimator_loads_nothing_that_it_does_not_need():
    loaded = modules_loaded_by("import rmtlearn.cluster")
    assert not loaded & {"matplotlib", "numba", "dask", "typer", "rmtlearn.io", "rmtlearn.cli"}


def test_help_loads_no_numerical_library():
    loaded = modules_loaded_by(
        "from rmtlearn.cli._app import app; app(['cluster', '--help'], standalone_mode=False)"
    )
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "sklearn", "pandas", "matplotlib", "numba"}
