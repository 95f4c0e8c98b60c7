"""Known labels from a file of their own: CLS, one label a line, or a sample sheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.io._names import composed, find_column, listed, matching_columns, quoted
from rmtlearn.io._numbers import ANY_NUMBER, WORD, choose_decimal, parse_text
from rmtlearn.io._source import Source, decode, read_bytes, source_name
from rmtlearn.io._tables.formats.workbook import is_workbook, workbook_rows

# Fewer spellings than for numbers: "None" and "-" are common names for a class.
_NO_LABEL = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "null", "?"}
_CLS_OPENING = re.compile(r"\s*(\d+)[ \t]+(\d+)[ \t]+1\s*\n\s*#(.*)\n")
_NUMERIC_CLS_OPENING = re.compile(r"\s*#numeric\s*\n\s*#.*\n", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,14})([.,]0*)?|[+-]?\d\.\d+[eE]\+0\d")


@dataclass(frozen=True)
class Sheet:
    """What a file of labels says of each id: the text of its columns, empty where it is silent."""

    file_name: str
    names: list[str]
    columns: list[Array]
    notes: tuple[str, ...] = ()

    def has(self, column: str | None) -> bool:
        return bool(column and matching_columns(column, self.names))

    def text(self, column: str, option: str) -> Array:
        """The column that an option names."""
        return self.columns[find_column(column, self.names, option, self.file_name)]

    def labels(self, column: str | None = None) -> Array:
        """The only column, or the one that --target names, with None for an empty cell."""
        if len(self.columns) == 1:
            return as_labels(self.columns[0])
        if column is None:
            raise ValueError(
                f"{self.file_name} has the columns {listed(self.names)}; name the one of labels "
                "with --target."
            )
        return as_labels(self.text(column, "--target"))

    def numbers(self, column: str | None, na_values: Sequence[str] = ()) -> Array:
        """`labels` for values to predict: floats, with NaN for an empty cell."""
        text = np.array([label or "" for label in self.labels(column)], object)
        decimal = choose_decimal([pa.array(text, pa.large_string())], None, self.file_name)
        values, kinds = parse_text(text, decimal, na_values)
        if (bad := (kinds == WORD) | np.isinf(values)).any():
            raise ValueError(
                f"{self.file_name} has {quoted(text[bad][0])} where a number should be, for row "
                f"{bad.argmax() + 1}."
            )
        return values


def read_labels(
    path: Source, ids: Iterable[object], column: str | None = None, encoding: str | None = None
) -> Array:
    """Return the label of each id as text, or None where the file gives none."""
    return read_sheet(path, ids, encoding).labels(column)


def read_sheet(path: Source, ids: Iterable[object], encoding: str | None = None) -> Sheet:
    """Match a file that names its rows by id; take any other in the order of `ids`."""
    data, name, wanted = (
        read_bytes(path),
        source_name(path),
        [composed(str(k).strip()) for k in ids],
    )
    text, notes = (_as_lines(data, name), ()) if is_workbook(data) else decode(data, name, encoding)
    if opening := _CLS_OPENING.match(text):
        labels, about_order = _cls_labels(opening, text[opening.end() :].split(), name)
        notes += about_order
    elif opening := _NUMERIC_CLS_OPENING.match(text):
        labels = text[opening.end() :].split()
    else:
        lines = composed(text).rstrip("\n").split("\n")
        filled = [line.strip(" ") for line in lines if line.strip(" \t,;") and line[0] not in "#%"]
        # QIIME's sheets begin "#SampleID".
        header = [line[1:] for line in lines[:1] if re.match(r"#\w+ ?id\t", line, re.IGNORECASE)]
        if rows := _rows_with_ids(header + filled, wanted, name):
            return Sheet(name, *_columns_by_id(rows, wanted, name), notes)
        labels = _listed_labels(lines, filled, wanted, name)
    if len(labels) != len(wanted):
        raise ValueError(
            f"{name} has {count_of(len(labels), 'label')}, and {len(wanted):,} are needed. Give "
            "one label a line, in order, or an id and a label on each line."
        )
    return Sheet(name, ["label"], [np.array(labels, object)], notes)


def as_labels(cells: Iterable[str], na_values: Sequence[str] = ()) -> Array:
    """Trim the cells and turn empty ones into None. Classes written 1.0 and 2.0 become 1 and 2."""
    cells, no_label = list(cells), _NO_LABEL.union(na_values)
    labels = {cell: composed(cell.strip()) for cell in set(cells) if cell.strip() not in no_label}
    if all(map(_WHOLE_NUMBER.fullmatch, labels.values())):
        numbers = {cell: float(label.replace(",", ".")) for cell, label in labels.items()}
        if all(number.is_integer() for number in numbers.values()):
            labels = {cell: str(int(number)) for cell, number in numbers.items()}
    return np.array(list(map(labels.get, cells)), dtype=object)


def as_annotation(text: Array, decimal: str = ".", na_values: Sequence[str] = ()) -> Array:
    """Floats, with NaN for an empty cell, if the column holds only numbers; otherwise labels."""
    places, spellings = pd.factorize(text)
    values, kinds = parse_text(spellings, decimal, na_values)
    if (kinds == WORD).any() or any(re.match(r"0\d", cell) for cell in spellings):
        return as_labels(spellings, na_values)[places]
    return values[places]


def _as_lines(workbook: bytes, name: str) -> str:
    rows = workbook_rows(workbook, name)
    return "\n".join("\t".join(" ".join(cell.split()) for cell in row) for row in rows)


def _cls_labels(
    opening: re.Match[str], labels: list[str], name: str
) -> tuple[list[str], tuple[str, ...]]:
    """The labels of a CLS file, which may be the classes' names or their numbers from 0."""
    if len(labels) != int(opening[1]):
        raise ValueError(f"{name} declares {opening[1]} labels and holds {len(labels):,}.")
    classes, in_order = opening[3].split(), list(dict.fromkeys(labels))
    numbered = {str(number): label for number, label in enumerate(classes)}
    if not set(labels) <= set(numbered) or set(labels) <= set(classes):
        return labels, ()
    named = [numbered[label] for label in labels]
    if in_order == list(numbered)[: len(in_order)]:
        return named, ()
    note = (
        f"In {name}, classes were matched by number, so the first sample is {quoted(named[0])}. "
        f"GSEA goes by first appearance, and would call it {quoted(classes[0])}. If that is "
        "meant, write the names in place of the numbers."
    )
    return named, (note,)


def _rows_with_ids(lines: list[str], ids: list[str], name: str) -> list[list[str]] | None:
    """The cells of each line, with the id first; None if the lines do not name their rows."""
    known = set(ids)
    for separator in "\t;, ":
        rows = [row for row in _split(lines, separator, name) if row]
        if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
            continue
        keys = [row[0] for row in rows]
        if known.intersection(keys):
            # "1,5" on a line of its own is a number, and "1 year" is a label.
            is_list = len(set(keys)) < len(keys) and len(rows) - len(ids) in (0, 1)
            return None if is_list and separator in ", " else rows
        # A later column holds the ids only if it has most of them, and they are not row numbers.
        for place in range(1, len(rows[-1])):
            found = known.intersection(row[place] for row in rows if place < len(row))
            if 2 * len(found) > len(known) and not (ids[0] == "1" and ids[-1] == str(len(ids))):
                return [[*row[place : place + 1], *row[:place], *row[place + 1 :]] for row in rows]
    return None


def _listed_labels(lines: list[str], filled: list[str], ids: list[str], name: str) -> list[str]:
    if len(filled) == 1 and len(ids) > 1:
        return re.split(r"[\s,;]+", filled[0])
    # Empty lines stand for rows with no label if the count needs them.
    lines = lines if len(filled) < len(ids) else filled
    lines = lines[1:] if _has_header(lines, len(ids)) else lines
    labels = [row[0] if row else "" for row in _split(lines, "\0", name)]
    if 2 < len(set(labels)) == len(labels) and all(
        re.search(r"\D[,;\t ]|[,;\t ]\D", x) for x in labels
    ):
        raise ValueError(f"No id in {name} is among those of the data, such as {ids[0]!r}.")
    return [label.rstrip("\t,;") for label in labels]


def _has_header(lines: list[str], n_labels: int) -> bool:
    """Whether the first line names the others. A spare number among numbers is a miscount."""
    if len(lines) < 2 or lines[0] in lines[1:]:
        return False
    is_extra = len(lines) == n_labels + 1 and not all(map(ANY_NUMBER.match, lines[:2]))
    return is_extra or lines[0].strip('"').lower() in ("label", "labels", "class", "target")


def _columns_by_id(
    rows: list[list[str]], ids: list[str], name: str
) -> tuple[list[str], list[Array]]:
    """The names and the cells of the columns after the first, in the order of the ids."""
    width = max(2, *(place + 1 for row in rows for place, cell in enumerate(row) if cell))
    known = set(ids)
    above = rows[: next(place for place, row in enumerate(rows) if row[0] in known)]
    header = max(above, key=lambda row: sum(map(bool, row)), default=None)
    names = ["label"] if width == 2 else list(map(str, range(1, width)))
    if header:
        names = ([""] * (width - len(header)) + header)[1:width]
    cells: dict[str, list[str]] = {}
    for key, *row in rows:
        row = (row + [""] * width)[: width - 1]
        if (earlier := cells.setdefault(key, row)) != row and key in known:
            one, other = next(pair for pair in zip(earlier, row, strict=True) if len(set(pair)) > 1)
            raise ValueError(f"{name} labels {key!r} both {one!r} and {other!r}.")
    # pandas numbers rows from 0, and a table with no id column has them numbered from 1.
    numbers = list(map(str, range(len(ids) + 1)))
    if ids == numbers[1:] and list(cells)[-len(ids) :] == numbers[:-1]:
        ids = numbers[:-1]
    return names, list(np.array([cells.get(key, [""] * (width - 1)) for key in ids], object).T)


def _split(lines: Sequence[str], separator: str, name: str) -> list[list[str]]:
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error as error:
        raise ValueError(f"{name} cannot be read as labels: {error}.") from error
