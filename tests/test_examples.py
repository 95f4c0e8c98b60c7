import runpy
import sys
from pathlib import Path

import matplotlib.image
import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("plot_*.py")), ids=lambda path: path.stem)
def test_example_draws_its_figure_without_any_data(script, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [str(script), "--quick", "--out", str(tmp_path)])
    with matplotlib.rc_context():
        runpy.run_path(str(script), run_name="__main__")
    assert matplotlib.image.imread(tmp_path / f"{script.stem}.png")[..., :3].std() > 0.02
