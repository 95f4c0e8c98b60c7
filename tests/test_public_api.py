"""The public names, signatures, attributes, commands and flags are promised for good.

A line may be added to public_api.txt, and a signature may gain keyword arguments. Nothing else may
change. `python tests/test_public_api.py` rewrites the file, so that `git diff` shows what did.
"""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer.main

import rmtlearn
from rmtlearn.cli._app import app

PROMISED = Path(__file__).with_name("public_api.txt")


def public_objects():
    found = pkgutil.walk_packages(rmtlearn.__path__, "rmtlearn.")
    for name in ["rmtlearn", *(module.name for module in found if "._" not in module.name)]:
        module = importlib.import_module(name)
        for member in module.__all__:
            if not inspect.ismodule(getattr(module, member)):
                yield f"{name}.{member}", getattr(module, member)


def arguments(function):
    def plain(parameter):
        default = parameter.default
        if callable(default) and default is not parameter.empty:
            default = getattr(default, "__name__", default)
        return parameter.replace(annotation=parameter.empty, default=default)

    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([plain(p) for p in parameters if p.name not in ("self", "cls")]))


def class_lines(name, cls):
    own = [base for base in cls.__mro__ if base.__module__.startswith("rmtlearn")]
    # scikit-learn adds a set_*_request to each class itself.
    members = {m for base in own for m in vars(base) if not m.startswith(("_", "set_"))}
    if not issubclass(cls, Warning):
        yield name + arguments(cls)
    for member in sorted(members):
        value = getattr(cls, member)
        yield f"{name}.{member}{arguments(value) if inspect.isroutine(value) else ''}"
    yield from (f"{name}.{attribute}" for attribute in documented_attributes(cls))


def documented_attributes(cls):
    section = re.search(r"(?s)Attributes\n-+\n(.*?)(?:\n\w[\w ]*\n-{4}|$)", inspect.getdoc(cls))
    entries = re.findall(r"(?m)^(\w[\w, ]*)", section[1]) if section else []
    return [name for entry in entries for name in re.findall(r"\w+", entry)]


def choices(annotation):
    parts = get_args(annotation)
    return parts if get_origin(annotation) is Literal else [x for p in parts for x in choices(p)]


def current_lines():
    for name, value in public_objects():
        if inspect.isclass(value):
            yield from [name, *class_lines(name, value)]
        else:
            yield name + arguments(value)
    callbacks = [command.callback for command in app.registered_commands]
    annotations = {callback.__name__: callback.__annotations__ for callback in callbacks}
    for name, command in typer.main.get_command(app).commands.items():
        for parameter in command.params:
            flag = f"rmtlearn {name} {' '.join(parameter.opts + parameter.secondary_opts)}"
            annotation = annotations[name][parameter.name]
            yield from [flag, *(f"{flag} {choice}" for choice in choices(annotation))]


def test_the_public_interface_is_the_promised_one():
    promised, current = set(PROMISED.read_text("utf-8").splitlines()), set(current_lines())
    assert promised - current == set(), "these would break users' programs"
    assert current - promised == set(), "these are new: run this file to promise them"


def test_everything_public_has_an_example():
    lacking = [name for name, value in public_objects() if ">>>" not in (value.__doc__ or "")]
    assert lacking == []


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(set(current_lines()))), "utf-8")
