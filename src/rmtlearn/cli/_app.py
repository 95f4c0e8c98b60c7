"""The `rmtlearn` program and its list of commands."""

import gc
import sys
from typing import Annotated

import typer

from rmtlearn import __version__
from rmtlearn.cli._command import CONTEXT_SETTINGS, as_command
from rmtlearn.cli._commands.classify import classify
from rmtlearn.cli._commands.cluster import cluster
from rmtlearn.cli._commands.communities import communities
from rmtlearn.cli._commands.covariance import covariance
from rmtlearn.cli._commands.demo import demo
from rmtlearn.cli._commands.denoise import denoise
from rmtlearn.cli._commands.features import features
from rmtlearn.cli._commands.forecast import forecast
from rmtlearn.cli._commands.inspect import inspect
from rmtlearn.cli._commands.outliers import outliers
from rmtlearn.cli._commands.predict import predict
from rmtlearn.cli._commands.regress import regress
from rmtlearn.cli._commands.risk import risk

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings=CONTEXT_SETTINGS,
)

for command in (
    inspect,
    cluster,
    communities,
    classify,
    regress,
    features,
    denoise,
    covariance,
    risk,
    outliers,
    forecast,
    predict,
    demo,
):
    app.command(command.__name__)(as_command(command))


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
    gc.disable()  # until the libraries are imported
    # Typer would build the options of every command, to run one.
    if asked := [info for info in app.registered_commands if info.name in sys.argv[1:2]]:
        app.registered_commands = asked
    app(prog_name="rmtlearn")
