"""Files that a release wrote. They are never rewritten, and every later release must read them."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rmtlearn.io import load_model
from rmtlearn.io._models import kinds
from tests.model_files import zoo
from tests.model_files.write_fixtures import COMMANDS, FOLDER, from_json

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")

FILES = sorted(FOLDER.glob("*.rmt"))
# Some models predict in single precision, whose rounding depends on the processor.
ROUNDING = {"rtol": 1e-4, "atol": 1e-4}


def test_there_is_a_file_of_every_estimator():
    assert {type(load_model(path)).__name__ for path in FILES} == set(kinds.ESTIMATORS)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_stored_model_says_what_it_said_when_it_was_saved(path):
    model, then = load_model(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    extras = {name: from_json(values) for name, values in then["extras"].items()}
    now = zoo.results(model, from_json(then["X"]), extras)
    assert then["results"]
    for method, saved in then["results"].items():
        if (expected := from_json(saved)).dtype.kind == "f":
            assert_allclose(now[method], expected, **ROUNDING, err_msg=method)
        else:
            assert_array_equal(now[method], expected, err_msg=method)
    assert then["summary"].items() <= model.summary().to_dict().items()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_from_a_command_still_reads_new_rows_as_its_own_were_read(command, run_cli):
    folder = FOLDER / "commands" / command
    result = run_cli("predict", folder / "model.rmt", folder / "new.csv", "--out", "out.csv")
    assert result.exit_code == 0, result.stderr
    expected = pd.read_csv(folder / "out.csv")
    pd.testing.assert_frame_equal(pd.read_csv("out.csv")[expected.columns], expected, **ROUNDING)
