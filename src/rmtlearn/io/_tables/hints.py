"""Notice what a table's owner may have overlooked. A hint changes nothing in the reading."""

import re
from collections.abc import Iterator

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.io._names import quoted
from rmtlearn.io._tables.table import Table

_IDS_SAMPLED = 3000
_GENE_COLUMN = re.compile(
    r"gene|probe|transcript|symbol|id_ref|ensembl|^#?otu|^feature", re.IGNORECASE
)
_GENE_ID = re.compile(
    r"ENS[A-Z]*[GT]\d+.*|.*_[as]t|ILMN_\d+|cg\d{8}|[NX][MR]_\d+.*|(?i:gene|probe)[ _-]?\d+"
)
_GENE_SYMBOL = re.compile(r"([A-Z][A-Za-z]+)\d[A-Za-z0-9]{0,3}")
# Sample codes share a few prefixes; gene symbols have hundreds.
_SYMBOL_FAMILIES = 50
# With fewer stems than this, as in ALL_1 and AML_1, they are classes and not subjects.
_FEWEST_GROUPS = 5
_MISSING_CODES = (-99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -9999.0, -99999.0)

GENES_IN_ROWS = "Hint: the rows look like genes. If the samples are the columns, use --transpose."


def hints(table: Table, transposed: bool) -> Iterator[str]:
    """Yield a sentence for each thing that looks amiss."""
    if not transposed and _has_genes_in_rows(table):
        yield GENES_IN_ROWS
    if table.target is not None and table.groups is None and table.dates is None:
        yield from _group_hint(table)
    if type(table.X) is np.ndarray and table.X.size and (lowest := table.X.min()) in _MISSING_CODES:
        yield f"Hint: if the lowest value, {lowest:g}, marks a missing cell, use --na {lowest:g}"


def _has_genes_in_rows(table: Table) -> bool:
    n_rows, n_columns = table.X.shape
    ids = table.ids[:_IDS_SAMPLED]
    if n_rows <= n_columns or table.dates is not None:
        return False
    families = {match[1] for key in ids if (match := _GENE_SYMBOL.fullmatch(key))}
    return bool(
        _GENE_COLUMN.search(table.id_name)
        or 2 * sum(bool(_GENE_ID.fullmatch(key)) for key in ids) > len(ids)
        or len(families) >= _SYMBOL_FAMILIES
    )


def _group_hint(table: Table) -> Iterator[str]:
    ids = table.ids[:_IDS_SAMPLED]
    flattered = "The predicted error is too low unless such rows are kept together"
    if _are_subjects(ids):
        yield f"Hint: ids repeat, as if for one subject. {flattered}: --group-pattern '.+'"
        return
    for mark in "_-.":
        stems = [key.rpartition(mark)[0] for key in ids]
        classes = table.target[: len(ids)]  # type: ignore[index]
        if all(stems) and _are_subjects(np.array(stems)) and len(set(stems)) != len(set(classes)):
            pattern = f"(.+){'[.]' if mark == '.' else mark}"
            yield (
                f"Hint: ids such as {quoted(ids[0])} suggest several rows for each subject. "
                f"{flattered}: --group-pattern '{pattern}'"
            )
            return


def _are_subjects(keys: Array) -> bool:
    return _FEWEST_GROUPS <= len(set(keys)) <= len(keys) / 2
