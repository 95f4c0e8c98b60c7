import re
from pathlib import Path

import pytest

from benchmarks.suites import verdicts

ROOT = Path(__file__).parent.parent
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("docs/theory/*.md")])
CODE = {
    page: blocks
    for page in PAGES
    if (blocks := re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8")))
}


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@pytest.mark.parametrize("page", CODE, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in CODE[page]:
        exec(compile(block, str(page), "exec"), names)


def test_the_tests_and_examples_that_the_manual_names_exist():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    files = [*ROOT.glob("tests/**/*.py"), *ROOT.glob("examples/*.py")]
    code = "".join(file.read_text("utf-8") for file in files)
    known = {file.stem for file in files} | set(re.findall(r"def (test_\w+)", code))
    named = set(re.findall(r"[`/]((?:test|plot)_\w+)(?:\.py)?`", manual))
    assert any(name.startswith("plot_") for name in named)
    assert named - known == set()


@pytest.mark.parametrize(
    ("page", "marker", "files", "prefix"),
    [
        ("docs/gallery.md", "examples", "examples/plot_*.py", "plot_{}_"),
        ("docs/benchmarks/index.md", "tables", "docs/benchmarks/tables/*.md", "{}."),
    ],
)
def test_the_manual_shows_every_example_and_table(page, marker, files, prefix):
    topics = re.findall(rf"<!-- {marker}: (\w+) -->", (ROOT / page).read_text("utf-8"))
    shown = tuple(map(prefix.format, topics))
    assert [file.name for file in ROOT.glob(files) if not file.name.startswith(shown)] == []


@pytest.mark.parametrize("table", verdicts.TABLES)
def test_the_table_of_promises_agrees_with_the_tables_that_it_sums_up(table):
    name = f"verdicts.{table.__name__}"
    assert (verdicts.RECORDED / f"{name}.md").read_text("utf-8") == table(None).to_markdown(name)
