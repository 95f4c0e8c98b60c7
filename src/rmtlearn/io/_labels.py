"""Known labels from a file of their own: CLS, one label a line, or an id and a label a line."""

import csv
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.io._names import find_column, quoted
from rmtlearn.io._numbers import ANY_NUMBER, WORD, choose_decimal, parse_text
from rmtlearn.io._source import Source, read_text, source_name

# Fewer spellings than for numbers: "None" and "-" are common names for a class.
_NO_LABEL = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "null", "?"}
_CLS_OPENING = re.compile(r"\s*(\d+)[ \t]+(\d+)[ \t]+1\s*\n\s*#(.*)\n")
_NUMERIC_CLS_OPENING = re.compile(r"\s*#numeric\s*\n\s*#.*\n", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,14})([.,]0*)?|[+-]?\d\.\d+[eE]\+0\d")


def read_labels(path: Source, ids: Iterable[object], column: str | None = None) -> Array:
    """Return the label of each id as text, or None where the file gives none.

    A file that names its rows is matched by id; any other is taken in the order of `ids`.
    `column` picks the labels from a file with several columns after the id.
    """
    text, name, wanted = read_text(path).text, source_name(path), [str(key).strip() for key in ids]
    if opening := _CLS_OPENING.match(text):
        labels = _cls_labels(opening, text[opening.end() :].split(), name)
    elif opening := _NUMERIC_CLS_OPENING.match(text):
        labels = text[opening.end() :].split()
    else:
        labels = _listed_labels(text.rstrip("\n").split("\n"), wanted, column, name)
    if len(labels) != len(wanted):
        raise ValueError(
            f"{name} has {count_of(len(labels), 'label')}, and {len(wanted):,} are needed. Give "
            "one label a line, in order, or an id and a label on each line."
        )
    return as_labels(labels)


def read_numeric_labels(path: Source, ids: Iterable[object], column: str | None = None) -> Array:
    """`read_labels` for values to predict: floats, with NaN where the file gives none."""
    text = np.array([label or "" for label in read_labels(path, ids, column)], object)
    name = source_name(path)
    values, kinds = parse_text(
        text, choose_decimal([pa.array(text, pa.large_string())], None, name)
    )
    if (bad := (kinds == WORD) | np.isinf(values)).any():
        cell, row = quoted(text[bad][0]), bad.argmax() + 1
        raise ValueError(f"{name} has {cell} where a number should be, for row {row}.")
    return values


def as_labels(cells: Iterable[str], na_values: Sequence[str] = ()) -> Array:
    """Trim the cells and turn empty ones into None. Classes written 1.0 and 2.0 become 1 and 2."""
    cells, no_label = list(cells), _NO_LABEL.union(na_values)
    labels = {cell: cell.strip() for cell in set(cells) if cell.strip() not in no_label}
    if all(map(_WHOLE_NUMBER.fullmatch, labels.values())):
        numbers = {cell: float(label.replace(",", ".")) for cell, label in labels.items()}
        if all(number.is_integer() for number in numbers.values()):
            labels = {cell: str(int(number)) for cell, number in numbers.items()}
    return np.array(list(map(labels.get, cells)), dtype=object)


def _cls_labels(opening: re.Match[str], labels: list[str], name: str) -> list[str]:
    """The labels of a CLS file, which may be the classes' names or their numbers from 0."""
    if len(labels) != int(opening[1]):
        raise ValueError(f"{name} declares {opening[1]} labels and holds {len(labels):,}.")
    classes = opening[3].split()
    numbered = {str(number): label for number, label in enumerate(classes)}
    if set(labels) <= set(numbered) and not set(labels) <= set(classes):
        return [numbered[label] for label in labels]
    return labels


def _listed_labels(lines: list[str], ids: list[str], column: str | None, name: str) -> list[str]:
    filled = [line.strip(" ") for line in lines if line.strip(" \t,;") and line[0] not in "#%"]
    known = set(ids)
    for separator in "\t;, ":
        rows = [row for row in _split(filled, separator, name) if row]
        keys = [row[0] for row in rows]
        if rows and 2 * sum(len(row) > 1 for row in rows) > len(rows) and known.intersection(keys):
            # "1,5" on a line of its own is a number, and "1 year" is a label.
            if len(set(keys)) < len(keys) and len(rows) - len(ids) in (0, 1) and separator in ", ":
                break
            return _labels_by_id(rows, ids, column, name)
    if len(filled) == 1 and len(ids) > 1:
        return re.split(r"[\s,;]+", filled[0])
    # Empty lines stand for rows with no label if the count needs them.
    listed = lines if len(filled) < len(ids) else filled
    listed = listed[1:] if _has_header(listed, len(ids)) else listed
    labels = [row[0] if row else "" for row in _split(listed, "\0", name)]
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


def _labels_by_id(
    rows: list[list[str]], ids: list[str], column: str | None, name: str
) -> list[str]:
    width = max(place + 1 for row in rows for place, cell in enumerate(row) if cell)
    place = 1
    if width > 2:
        if column is None:
            raise ValueError(f"{name} has {width} columns; name the one of labels with --target.")
        header = [""] * (width - len(rows[0])) + rows[0]
        place = find_column(column, header, "--target", name)
    labels: dict[str, str] = {}
    for row in rows:
        label = row[place] if place < len(row) else ""
        if labels.setdefault(row[0], label) != label:
            raise ValueError(f"{name} labels {row[0]!r} both {labels[row[0]]!r} and {label!r}.")
    # pandas numbers rows from 0, and a table with no id column has them numbered from 1.
    numbers = list(map(str, range(len(ids) + 1)))
    if ids == numbers[1:] and list(labels)[-len(ids) :] == numbers[:-1]:
        ids = numbers[:-1]
    return [labels.get(key, "") for key in ids]


def _split(lines: Sequence[str], separator: str, name: str) -> list[list[str]]:
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error as error:
        raise ValueError(f"{name} cannot be read as labels: {error}.") from error
