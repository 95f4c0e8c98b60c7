import re
import subprocess
import sys
from pathlib import Path

import grimp
import networkx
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


def test_only_the_outermost_private_name_has_an_underscore():
    paths = (path.relative_to(ROOT / "src") for path in ROOT.glob("src/**/*.py"))
    private = {path: re.findall(r"/_(?!_)", path.as_posix()) for path in paths}
    assert [path for path, marks in private.items() if len(marks) > 1] == []


def test_no_module_is_in_an_import_circle():
    graph = grimp.build_graph("rmtlearn", cache_dir=None)
    edges = [
        (m, other) for m in graph.modules for other in graph.find_modules_directly_imported_by(m)
    ]
    circles = networkx.strongly_connected_components(networkx.DiGraph(edges))
    assert [circle for circle in circles if len(circle) > 1] == []


def test_what_is_built_on_estimators_uses_their_public_names():
    graph = grimp.build_graph("rmtlearn", cache_dir=None)
    for package in ("diagnostics", "ensemble", "feature_selection"):
        inside = graph.find_descendants(f"rmtlearn.{package}")
        used = set().union(*map(graph.find_modules_directly_imported_by, inside)) - inside
        assert [name for name in used if "._" in name and "._core" not in name] == []
