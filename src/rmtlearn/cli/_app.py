"""The `rmtlearn` program and its list of commands."""

import importlib
import pkgutil
from pathlib import Path
from typing import Annotated

import typer

from rmtlearn import __version__
from rmtlearn.cli._command import as_command

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for module in pkgutil.iter_modules([str(Path(__file__).parent / "_commands")]):
    if not module.name.startswith("_"):
        found = importlib.import_module(f"rmtlearn.cli._commands.{module.name}")
        app.command()(as_command(getattr(found, module.name)))


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"rmtlearn {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Self-tuning machine learning for data with about as many features as samples."""


def main() -> None:
    """Run the command line."""
    app(prog_name="rmtlearn")
