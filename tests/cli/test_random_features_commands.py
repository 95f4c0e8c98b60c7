import json

import pandas as pd
import pytest
from sklearn.datasets import make_friedman1


@pytest.mark.parametrize("command", ["classify", "regress"])
def test_commands_predict_and_advise_on_the_width(run_cli, tmp_path, command):
    X, y = make_friedman1(120, n_features=5, random_state=0)
    truth = pd.Series(y if command == "regress" else ["high" if v > 14 else "low" for v in y])
    pd.DataFrame(X).add_prefix("x").assign(y=truth[:100]).to_csv(tmp_path / "rows.csv", index=False)
    options = ["--target", "y", "--method", "random-features", "--out", "out.csv", "--json"]
    result = run_cli(command, "rows.csv", *options, "--report", "report.html")
    assert result.exit_code == 0
    facts = json.loads(result.stdout)
    assert facts["learning_curve"][4]["neurons"] == facts["n_components"] == 1000
    assert "Would a wider network help?" in (tmp_path / "report.html").read_text(encoding="utf-8")
    predicted = pd.read_csv(tmp_path / "out.csv")["predicted"].tail(20).to_numpy()
    right = abs(predicted - truth[100:]) < 2 if command == "regress" else predicted == truth[100:]
    assert right.mean() >= 0.8
