"""`rmtlearn features`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from rmtlearn.cli._output import Output, with_feature_names
from rmtlearn.cli._saving import Save
from rmtlearn.cli._table_file import TableFile
from rmtlearn.cli._terminal import note

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array
    from rmtlearn.feature_selection import FeatureTest
    from rmtlearn.io._write import Columns
    from rmtlearn.report import Section


def features(
    source: TableFile,
    output: Output,
    saving: Save,
    false_discovery_rate: Annotated[
        float,
        Option(
            "--false-discovery-rate",
            "--fdr",
            metavar="RATE",
            help="The share of the selected features that may be false.",
        ),
    ] = 0.1,
    adjust: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Known causes to adjust for, such as age,batch. They may be in --labels.",
        ),
    ] = None,
    groups: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Each row's subject, for paired or repeated rows. It may be in --labels.",
        ),
    ] = None,
    n_factors: Annotated[
        int | None,
        Option(min=0, help="The hidden factors to take out; found if not given. 0 is plain tests."),
    ] = None,
    target_type: Annotated[
        Literal["auto", "classes", "numeric"], Option(help="What the target's numbers stand for.")
    ] = "auto",
    counts: Annotated[
        bool | None,
        Option(
            "--counts/--no-counts",
            help="Whether to log the cells and even out the rows' depths; found if not given.",
        ),
    ] = None,
) -> None:
    """Find the features that differ with --target, with false discoveries controlled."""
    import numpy as np
    import pandas as pd

    from rmtlearn._core.data.validation import check_fraction
    from rmtlearn._core.reporting.summary import count_of
    from rmtlearn.feature_selection import FeatureTest

    check_fraction("--false-discovery-rate", false_discovery_rate)
    output.check(*source.paths)
    saving.check(output, *source.paths)
    names = [name.strip() for listed in adjust or () for name in listed.split(",") if name.strip()]
    table = source.read(
        groups=groups, keep_missing=True, set_aside=names, numeric_target=target_type == "numeric"
    )
    if table.target is None:
        raise ValueError(
            "Name what the features may differ with: --target COLUMN or --labels FILE."
        )
    known, notes = np.flatnonzero(~pd.isna(table.target)), []
    if n_unknown := len(table.target) - len(known):
        notes.append(f"Left out {count_of(n_unknown, 'row')} with no target.")
    if output.seed:
        notes.append("--seed has no effect: this test gives one answer.")
    for text in notes:
        note(text)
    model = FeatureTest(
        false_discovery_rate,
        n_factors="auto" if n_factors is None else n_factors,
        target_type=target_type,
        counts="auto" if counts is None else counts,
    ).fit(
        table.X[known] if n_unknown else table.X,
        _as_numbers_if_all_are(table.target[known], source.file.name),
        None if table.groups is None else table.groups[known],
        covariates={name: table.annotations[name][known] for name in names} or None,
    )
    saving.write(model, source, table)
    if saving.save and not model.get_support().any():
        note("No feature was selected, so the saved model keeps no column.")
    model = with_feature_names(model, table)
    summary = model.summary()
    cautions = [text.replace("n_factors=0", "--n-factors 0") for text in summary.cautions]
    output.deliver(
        replace(summary, cautions=cautions),
        title=f"Features of {source.file.name}",
        notes=[*table.notes, *notes],
        columns=lambda: _columns(model),
        sections=lambda: feature_sections(model),
    )


def feature_sections(model: "FeatureTest") -> list["Section"]:
    """The figures of a report on features."""
    from rmtlearn import plot
    from rmtlearn.report import Section

    volcano = Section(
        "Effects against evidence",
        "A point for each feature. Higher is surer, and further from 0 is a larger effect.",
        lambda ax: plot.volcano(model, ax=ax),
    )
    histogram = Section(
        "All p-values",
        "Features with no effect spread evenly, and real effects pile up at the left. A slope all "
        "the way across means that most features differ a little, or that a cause is missing.",
        lambda ax: plot.p_value_histogram(model, ax=ax),
    )
    top = Section(
        "Effects of the top features",
        "The surest first. Having been picked for being extreme, their effects tend to be "
        "somewhat too large.",
        lambda ax: plot.top_features(model, ax=ax),
    )
    return [volcano, histogram, top] if model.get_support().any() else [volcano, histogram]


def _as_numbers_if_all_are(labels: "Array", name: str) -> "Array":
    from rmtlearn.io._labels import Sheet
    from rmtlearn.io._numbers import ANY_NUMBER

    if labels.dtype != object or not all(map(ANY_NUMBER.match, labels)):
        return labels
    numbers = Sheet(name, ["target"], [labels]).numbers(None)
    return numbers if (numbers % 1).any() else numbers.astype(int)


def _columns(model: "FeatureTest") -> "Columns":
    columns = [
        ("feature", model.feature_names_in_),
        ("effect", model.effects_),
        ("p_value", model.p_values_),
        ("q_value", model.q_values_),
        ("selected", model.get_support().astype(int)),
    ]
    if model.classes_ is None or model.class_effects_ is None or len(model.classes_) == 2:
        return columns
    return [*columns, ([f"effect_{name}" for name in model.classes_], model.class_effects_.T)]
