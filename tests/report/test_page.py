import json

import numpy as np

from rmtlearn import Summary, plot
from rmtlearn._core.reporting.summary import Listing
from rmtlearn.report import Section, render

MARKUP = "<script>$\\frac{$</script>"


def summary():
    rows = [{"name": MARKUP, "score": np.float32(0.5), "missing": np.nan}]
    facts = {"sizes": np.array([2, 1]), "limit": np.inf}
    return Summary(MARKUP, [MARKUP], [MARKUP], facts, [Listing("scores", MARKUP, rows)])


def test_users_text_stays_text_in_the_page_its_figures_and_a_notebook():
    figure = Section(MARKUP, MARKUP, lambda ax: plot.cluster_markers([[1], [-1]], [MARKUP], ax=ax))
    page = render(summary(), [figure], title=MARKUP, notes=[MARKUP])
    for html in (page, summary()._repr_html_()):
        assert "<script>" not in html
        assert "&lt;script&gt;$" in html
    assert page.count("data:image/png;base64,") == 1


def test_a_summary_converts_to_strict_json():
    found = json.loads(json.dumps(summary().to_dict(), allow_nan=False))
    assert (found["sizes"], found["limit"]) == ([2, 1], None)
    assert found["scores"] == [{"name": MARKUP, "score": 0.5, "missing": None}]
