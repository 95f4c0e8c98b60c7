"""What is known of each row beside its features: its target, its group and its annotations."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.io._labels import Sheet, as_annotation, as_labels, read_sheet
from rmtlearn.io._names import listed, lookalike_cautions, matching_columns, quoted
from rmtlearn.io._numbers import NUMBER, WORD, parse_text
from rmtlearn.io._tables.columns import numeric_values
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.groups import groups_in_ids, whole_groups
from rmtlearn.io._tables.options import Options
from rmtlearn.io._tables.roles import Roles
from rmtlearn.io._tables.table import Table


def described(table: Table, grid: Grid, roles: Roles, options: Options) -> Table:
    """Add the target, groups and annotations, from the file's columns or from a sample sheet."""
    sheet = read_sheet(options.labels, table.ids, options.encoding) if options.labels else None
    target, origin = _target(roles, sheet, options)
    groups = _groups(table.ids, grid, roles, sheet, options)
    text = {name: column.text for name, column in roles.annotations.items()}
    notes, cautions = list(sheet.notes if sheet else ()), list(table.cautions)
    if sheet:
        text = _other_columns(sheet, options) | text
        text |= {name: sheet.text(name, "") for name in options.set_aside if name not in text}
        if target is None:
            notes.append(f"{sheet.file_name} has {listed(sheet.names)}; none is the --target.")
        elif options.target and not sheet.has(options.target) and not roles.target:
            notes.append(f"--target has no effect: {sheet.file_name} has one column of labels.")
    if target is not None:
        n_empty = int(pd.isna(target).sum())
        gaps = f"; it is empty in {count_of(n_empty, 'row')}" if n_empty else ""
        notes.append(f"The target is {origin}{gaps}.")
        cautions += lookalike_cautions(target, "the target")
    if groups is not None:
        notes.append(f"The rows fall into {count_of(len(set(groups)), 'group')}.")
        cautions += lookalike_cautions(groups, "the groups")
    for name in options.set_aside:
        cautions += _words_among_numbers(name, text.get(name, table.ids[:0]), grid, options)
    return replace(
        table,
        target=target,
        groups=groups,
        annotations={
            name: as_annotation(cells, grid.decimal, options.na_values)
            for name, cells in text.items()
        },
        notes=(*notes, *table.notes),
        cautions=tuple(cautions),
    )


def _words_among_numbers(name: str, text: Array, grid: Grid, options: Options) -> Iterator[str]:
    spellings = pd.unique(text)
    kinds = parse_text(spellings, grid.decimal, options.na_values)[1]
    words = spellings[kinds == WORD]
    if 0 < len(words) < np.sum(kinds == NUMBER) / 2:
        yield (
            f"{quoted(name)} has {listed(words)} among its numbers, so all its values were taken "
            "as categories. If that marks a missing value, say so with --na."
        )


def _target(roles: Roles, sheet: Sheet | None, options: Options) -> tuple[Array | None, str]:
    """The target, and where it is from."""
    name = options.target
    if sheet and (
        sheet.has(name) or _is_all_labels(sheet, options) or (name and roles.target is None)
    ):
        if options.numeric_target:
            return sheet.numbers(name, options.na_values), f"from {sheet.file_name}"
        return sheet.labels(name), f"from {sheet.file_name}"
    if roles.target is None:
        return None, ""
    origin = f"the column {quoted(roles.target.name)}"
    if options.numeric_target:
        return numeric_values(roles.target, options.na_values), origin
    return as_labels(roles.target.text, options.na_values), origin


def _groups(
    ids: Array, grid: Grid, roles: Roles, sheet: Sheet | None, options: Options
) -> Array | None:
    if options.group_pattern:
        return groups_in_ids(ids, options.group_pattern)
    if roles.groups:
        return whole_groups(roles.groups.text, ids, grid.file_name)
    if sheet and options.groups:
        return whole_groups(sheet.text(options.groups, "--groups"), ids, sheet.file_name)
    return None


def _is_all_labels(sheet: Sheet, options: Options) -> bool:
    """Whether the sheet has one column, and no option has another use for it."""
    return len(sheet.names) == 1 and not any(map(sheet.has, [options.groups, *options.set_aside]))


def _other_columns(sheet: Sheet, options: Options) -> dict[str, Array]:
    if _is_all_labels(sheet, options):
        return {}
    asked = filter(None, [options.target, *options.set_aside])
    taken = {place for name in asked for place in matching_columns(name, sheet.names)}
    named = enumerate(zip(sheet.names, sheet.columns, strict=True))
    return {name: cells for place, (name, cells) in named if name and place not in taken}
