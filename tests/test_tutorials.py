"""Each tutorial is run from top to bottom: its Python, and its `rmtlearn` command lines."""

import re
import shlex
from pathlib import Path

import pytest

PAGES = sorted(Path(__file__).parent.parent.glob("docs/tutorials/*.md"))
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
SHELLS = ("", "sh", "bash")


def commands(block):
    """The arguments of each line. Printed output belongs in a block marked `text`."""
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    for program, *arguments in filter(None, lines):
        assert program in ("rmtlearn", "pip"), f"{program} is not run here"
        if program == "rmtlearn":
            yield arguments


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_tutorial_runs(page, run_cli):
    names, n_commands = {}, 0
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, str(page), "exec"), names)
        for arguments in commands(block) if language in SHELLS else ():
            run = run_cli(*arguments)
            assert run.exit_code == 0, f"rmtlearn {shlex.join(arguments)}\n{run.stderr}"
            n_commands += 1
    assert names and n_commands


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_tutorial_has_its_figures(page):
    figures = re.findall(r"!\[[^\]]+\]\(([^)]+)\)", page.read_text("utf-8"))
    assert figures and [name for name in figures if not (page.parent / name).exists()] == []
