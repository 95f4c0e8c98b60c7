"""Whatever a release allowed must keep working. Additions are free.

Two frozen files say what 1a85d55 released: public_api.txt has the names, signatures, attributes and
flags, and public_commands.json the flags' defaults, the `--json` keys and the `--out` columns. Two
more have what 0.2 added.
"""

import ast
import hashlib
import importlib
import inspect
import json
import pkgutil
import re
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin

import numpy as np
import pandas as pd
import pytest
import typer
from sklearn.base import BaseEstimator, is_classifier, is_regressor

import rmtlearn
from rmtlearn.cli._app import app

NAMES_FILE = Path(__file__).with_name("public_api.txt")
COMMANDS_FILE = Path(__file__).with_name("public_commands.json")
LINES = NAMES_FILE.read_text("utf-8").splitlines()
NAMES = [line for line in LINES if line.startswith("rmtlearn.")]
COMMANDS = json.loads(COMMANDS_FILE.read_text("utf-8"))
LATER_NAMES_FILE = NAMES_FILE.with_stem("public_api_0.2")
LATER_COMMANDS_FILE = COMMANDS_FILE.with_stem("public_commands_0.2")
LATER_NAMES = LATER_NAMES_FILE.read_text("utf-8").splitlines()
LATER_COMMANDS = json.loads(LATER_COMMANDS_FILE.read_text("utf-8"))
OUTPUTS = [*COMMANDS["outputs"].items(), *LATER_COMMANDS["outputs"].items()]
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def public_objects():
    found = pkgutil.walk_packages(rmtlearn.__path__, "rmtlearn.")
    for name in ["rmtlearn", *(module.name for module in found if "._" not in module.name)]:
        module = importlib.import_module(name)
        for member in module.__all__:
            if not inspect.ismodule(getattr(module, member)):
                yield f"{name}.{member}", getattr(module, member)


def documented_attributes(cls):
    section = re.search(r"(?s)Attributes\n-+\n(.*?)(?:\n\w[\w ]*\n-{4}|$)", inspect.getdoc(cls))
    entries = re.findall(r"(?m)^(\w[\w, ]*)", section[1]) if section else []
    return [name for entry in entries for name in re.findall(r"\w+", entry)]


def listed_parameters(signature):
    """The parameters in a signature's text, each default as its own text."""
    listed = ast.parse(f"def f{signature.replace('<factory>', 'factory')}: ...").body[0].args
    positional = [*listed.posonlyargs, *listed.args]
    defaults = [None] * (len(positional) - len(listed.defaults)) + listed.defaults
    kinds = [
        (listed.posonlyargs, defaults, Parameter.POSITIONAL_ONLY),
        (listed.args, defaults[len(listed.posonlyargs) :], Parameter.POSITIONAL_OR_KEYWORD),
        (filter(None, [listed.vararg]), [None], Parameter.VAR_POSITIONAL),
        (listed.kwonlyargs, listed.kw_defaults, Parameter.KEYWORD_ONLY),
        (filter(None, [listed.kwarg]), [None], Parameter.VAR_KEYWORD),
    ]
    return [
        Parameter(name.arg, kind, default=ast.unparse(value) if value else Parameter.empty)
        for names, values, kind in kinds
        for name, value in zip(names, values, strict=False)
    ]


def current_parameters(function):
    def as_text(default):
        text = repr(getattr(default, "__name__", default) if callable(default) else default)
        return text.replace("<factory>", "factory")

    return [
        p if p.default is p.empty else p.replace(default=as_text(p.default))
        for p in inspect.signature(function).parameters.values()
        if p.name not in ("self", "cls")
    ]


def broken_calls(signature, function):
    """Say how calls that `signature` allowed would fail, or change, with `function`."""
    released = {p.name: p for p in listed_parameters(signature)}
    current = {p.name: p for p in current_parameters(function)}
    for name, old in released.items():
        if (new := current.get(name)) is None:
            yield f"{name} is gone"
        elif new.kind not in (old.kind, Parameter.POSITIONAL_OR_KEYWORD):
            yield f"{name} is now {new.kind.description}"
        elif old.kind in POSITIONAL and list(current).index(name) != list(released).index(name):
            yield f"{name} has moved"
        elif old.default not in (Parameter.empty, new.default):
            yield f"{name} has lost its default, {old.default}"
    for name, new in current.items():
        variadic = new.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        if name not in released and new.default is Parameter.empty and not variadic:
            yield f"{name} is new and required"


def broken_names(lines, objects):
    """Say which of the released lines the objects, by their full names, no longer honor."""
    for line in lines:
        name, signature = re.fullmatch(r"([\w.]+)(.*)", line).groups()
        owner, _, member = name.rpartition(".")
        found = objects[name] if name in objects else getattr(objects.get(owner), member, None)
        if found is None:
            if signature or owner not in objects or not has_attribute(objects[owner], member):
                yield f"{name} is gone"
        elif bool(signature) != callable(found) and not inspect.isclass(found):
            yield f"{name} has changed between a method and an attribute"
        elif signature:
            yield from (f"{name}: {fault}" for fault in broken_calls(signature, found))


def has_attribute(cls, name):
    return hasattr(cls, name) or name in documented_attributes(cls)


def choices(annotation):
    parts = list(get_args(annotation))
    return parts if get_origin(annotation) is Literal else [x for p in parts for x in choices(p)]


def flags_of(program):
    """What each spelling of each command's flags and arguments takes, and its default."""
    annotations = {
        each.name or each.callback.__name__: each.callback.__annotations__
        for each in program.registered_commands
    }
    flags = {}
    for name, command in typer.main.get_command(program).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        for p in command.params:
            for spelling in p.opts + p.secondary_opts:
                flags[f"{name} {spelling}"] = {
                    "default": p.default,
                    "required": p.required,
                    "position": arguments.index(p) if p in arguments else None,
                    "switch": getattr(p, "is_flag", False),
                    "repeats": p.multiple,
                    "choices": choices(annotations[name][p.name]),
                }
    return flags


def broken_flags(released, current):
    """Say how command lines that the released flags allowed would fail, or change."""
    for flag, old in released.items():
        if (new := current.get(flag)) is None:
            yield f"{flag} is gone"
            continue
        faults = {key: old[key] != new[key] for key in ("default", "position", "switch")}
        faults["required"] = new["required"] and not old["required"]
        faults["repeats"] = old["repeats"] and not new["repeats"]
        faults["choices"] = new["choices"] and not set() < set(old["choices"]) <= {*new["choices"]}
        yield from (f"{flag} has changed: {key}" for key, fault in faults.items() if fault)
    commands = {flag.split()[0] for flag in released}
    for flag, new in current.items():
        if flag not in released and flag.split()[0] in commands and new["required"]:
            yield f"{flag} is new and required"


def lost_keys(released, result, path=""):
    """The released keys that a JSON result lacks. `released` nests as the result does."""
    if isinstance(result, list):  # the rows of a table, of which there may be none
        return sorted({key for row in result for key in lost_keys(released, row, path)})
    lost = []
    for key, inner in released.items():
        present = isinstance(result, dict) and key in result
        lost += lost_keys(inner, result[key], f"{path}{key}.") if present else [path + key]
    return lost


def write_inputs():
    """The small files that the released command lines read."""
    rng = np.random.default_rng(0)
    classes = np.arange(60) % 2
    X = rng.standard_normal((60, 6)) + 4 * classes[:, None]
    X[7] += [9, -9, 9, -9, 9, -9]
    table = pd.DataFrame(X, columns=list("abcdef"), index=[f"s{i}" for i in range(60)])
    table.rename_axis("sample", inplace=True)
    table.to_csv("numbers.csv")
    order, labels = rng.permutation(60), np.where(classes, "yes", "no")
    labels[0] = "yes"  # one wrong label and one doubtful node fill the tables that list them
    for name, target in [("classes", labels), ("values", X @ np.ones(6))]:
        labeled = table.assign(y=target).iloc[order]
        labeled.to_csv(f"{name}.csv")
        labeled.assign(y=labeled.y.where(np.arange(60) < 40)).to_csv(f"some_{name}.csv")
    months = pd.date_range("2010-01-01", periods=90, freq="MS").strftime("%Y-%m")
    waves = np.sin(np.arange(90)[:, None] / [2, 3]) + 0.1 * rng.standard_normal((90, 2))
    series = pd.DataFrame(10 + waves, columns=["a", "b"], index=months).rename_axis("month")
    series.to_csv("series.csv")
    series[["a"]].to_csv("undated.csv", index=False)
    linked = rng.random((60, 60)) < np.where(classes[:, None] == classes, 0.5, 0.03)
    edges = table.index.to_numpy()[np.argwhere(np.triu(linked, 1))]
    edges = [*edges, ("bridge", "s0"), ("bridge", "s1")]
    pd.DataFrame(edges, columns=["source", "target"]).to_csv("edges.csv", index=False)
    table.assign(y=classes)[["y"]].to_csv("nodes.csv")


@pytest.fixture(scope="module")
def objects():
    return dict(public_objects())


@pytest.mark.parametrize(
    ("file", "digest"),
    [
        (NAMES_FILE, "1bfafa7b31ebf90a"),
        (COMMANDS_FILE, "0e28f04a794d7480"),
        (LATER_NAMES_FILE, "1d232b6cd3db6cce"),
        (LATER_COMMANDS_FILE, "89691010f332b431"),
    ],
    ids=["names", "commands", "later names", "later commands"],
)
def test_the_released_lists_are_frozen(file, digest):
    found = hashlib.sha256(file.read_text("utf-8").encode()).hexdigest()
    assert found.startswith(digest), "restore this file: it records what users already rely on"


def test_every_released_name_is_there_and_every_call_still_binds(objects):
    assert list(broken_names(NAMES + LATER_NAMES, objects)) == []


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
def test_a_fit_sets_every_released_attribute(objects):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).standard_normal((60, 5)) + 4 * y[:, None]
    frame, lacking = pd.DataFrame(X, columns=list("abcde")), []
    for name, cls in objects.items():
        if name in NAMES and inspect.isclass(cls) and issubclass(cls, BaseEstimator):
            model = cls()
            rows = np.equal.outer(y, y) * 1.0 if name.startswith("rmtlearn.graph") else frame
            model.fit(rows, y if is_classifier(model) or is_regressor(model) else None)
            fitted = [line for line in NAMES if re.fullmatch(rf"{name}\.\w+_", line)]
            lacking += [line for line in fitted if not hasattr(model, line.split(".")[-1])]
    assert lacking == []


def test_every_released_flag_is_there_with_its_default_and_choices():
    # The default method is the most accurate one. The released keys and columns hold for it too.
    moved = [f"{command} --method has changed: default" for command in ("classify", "regress")]
    assert sorted(broken_flags(COMMANDS["flags"], flags_of(app))) == moved
    assert list(broken_flags(COMMANDS["flags"] | LATER_COMMANDS["flags"], flags_of(app))) == []


@pytest.mark.parametrize(("line", "released"), OUTPUTS, ids=[line for line, _ in OUTPUTS])
def test_every_released_json_key_and_column_is_there(run_cli, line, released, monkeypatch):
    monkeypatch.setattr("rmtlearn.report.render", lambda *_, **__: "")  # the demo's, which is slow
    write_inputs()
    result = run_cli(*line.split(), "--json", "--out", "out.csv")
    assert result.exit_code == 0, result.stderr
    assert lost_keys(released["json"], json.loads(result.stdout)) == []
    # Scripts also pick columns by position, so new ones come last.
    assert list(pd.read_csv("out.csv"))[: len(released["out"])] == released["out"]


def test_everything_public_has_an_example(objects):
    assert [name for name, value in objects.items() if ">>>" not in (value.__doc__ or "")] == []


@pytest.mark.parametrize(
    ("function", "fault"),
    [
        (lambda X, k=2, *, seed=None: 0, None),
        (lambda X, k=2, *, new=1, seed=None: 0, None),
        (lambda X=None, k=2, seed=None, new=1, **others: 0, None),
        (lambda X, k=2: 0, "seed is gone"),
        (lambda rows, k=2, *, seed=None: 0, "X is gone"),
        (lambda X, new=1, k=2, *, seed=None: 0, "k has moved"),
        (lambda X, *, k=2, seed=None: 0, "k is now keyword-only"),
        (lambda X, /, k=2, *, seed=None: 0, "X is now positional-only"),
        (lambda X, k=3, *, seed=None: 0, "k has lost its default, 2"),
        (lambda X, k="2", *, seed=None: 0, "k has lost its default, 2"),
        (lambda X, k=2, *, seed: 0, "seed has lost its default, None"),
        (lambda X, k=2, *, seed=None, new: 0, "new is new and required"),
    ],
)
def test_the_check_of_calls_catches_breaks_and_allows_additions(function, fault):
    assert next(broken_calls("(X, k=2, *, seed=None)", function), None) == fault


def test_the_check_of_names_catches_breaks_and_allows_additions():
    class Model:
        """Attributes
        ----------
        kept_, added_ : int
        """

        def size(self): ...
        def fit(self, X, groups=None, y=None): ...

    lines = ["m.Model", "m.Model.kept_", "m.Model.lost_", "m.Model.size", "m.Model.fit(X, y=None)"]
    found = broken_names([*lines, "m.lost(x)"], {"m.Model": Model, "m.added": object})
    assert list(found) == [
        "m.Model.lost_ is gone",
        "m.Model.size has changed between a method and an attribute",
        "m.Model.fit: y has moved",
        "m.lost is gone",
    ]


def test_the_check_of_flags_catches_breaks_and_allows_additions():
    def flags(function):
        program = typer.Typer()
        program.command("run")(function)
        program.command(function.__name__)(function)
        return {key: flag for key, flag in flags_of(program).items() if key.startswith("run")}

    def released(file: str, how: Literal["a", "b"] = "a", seed: int = 0, k: int = 1): ...
    def grown(
        file: str, how: Literal["a", "b", "c"] = "a", k: int = 1, seed: int = 0, n: int = 1
    ): ...
    def broken(
        model: str,
        file: str,
        n: Annotated[int, typer.Option()],
        how: Literal["a"] = "a",
        seed: int = 1,
    ): ...

    assert list(broken_flags(flags(released), flags(grown))) == []
    assert list(broken_flags(flags(released), flags(broken))) == [
        "run file has changed: position",
        "run --how has changed: choices",
        "run --seed has changed: default",
        "run --k is gone",
        "run model is new and required",
        "run --n is new and required",
    ]


def test_the_check_of_keys_catches_breaks_and_allows_additions():
    released = {"error": {}, "rows": {"id": {}, "p": {}}, "test": {"n": {}}}
    assert lost_keys(released, {"error": None, "rows": [], "test": {"n": 1, "new": 2}}) == []
    assert lost_keys(released, {"rows": [{"id": 1}], "test": 3}) == ["error", "rows.p", "test.n"]
