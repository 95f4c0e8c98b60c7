"""Cautions about a row or column that is plainly not like the others, and about unused text."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rmtlearn._core.typing import Array
from rmtlearn.io._names import listed
from rmtlearn.io._tables.options import Options
from rmtlearn.io._tables.table import Table

_SAMPLED, _MOST_COMPARED = 500, 100_000
# The fewest rows or columns from which a usual magnitude can be told.
_FEWEST_ALIKE, _MANY = 6, 50
# The ratio to the next largest that is flagged: with a name such as "total", and with any name.
_FAR_IF_NAMED, _FAR = 2, 10
_TELLING_NAME = re.compile(
    r"(?:^|[ _.])(?:(?:sub)?totals?|sum|others?|rest|remainder|un(?:assigned|mapped|classified)"
    r"|length|len|library[ _.]?size|depth|reads)(?:$|[ _.:])|^__",
    re.IGNORECASE,
)
# In a table with genes in rows, no sample has such a name.
_ABOUT_GENES = re.compile(
    r"(gene|transcript|effective|exon)?[ _.]?(length|len|size|width|start|end|stop)([ _.(]+bp\)?)?"
    r"|gc([ _.]?content)?|entrez.*|base.?mean|log2?(fc|foldchange)|p.?val(ue)?|padj|fdr|score"
    r"|(n[ _.]?)?(unique[ _.])?(peptides|sequences)|n\.proteotypic\.sequences|total|sum|mean",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(r".* total|sub-?total.*|total .*", re.IGNORECASE)
# Nearly all: the text has this many times the columns, or the characters, of the numbers.
_MORE_COLUMNS, _MORE_CHARACTERS = 4, 10
_CHARACTERS_A_NUMBER = 8


def misfit_cautions(
    table: Table, options: Options, *, is_turned: bool, has_genes_in_rows: bool
) -> Iterator[str]:
    """Look along both axes of a table in memory. Rows of samples may be far out by nature."""
    if type(table.X) is not np.ndarray or not table.X.size:
        return
    axes = [(table.X, table.feature_names, not is_turned), (table.X.T, table.ids, is_turned)]
    for X, names, is_file_column in axes:
        are_samples = is_file_column and (is_turned or has_genes_in_rows)
        by_size = is_file_column or is_turned or has_genes_in_rows
        for places, why in _misfits(X, names, are_samples, by_size):
            if odd := [name for name in names[places] if not options.mentions(name)]:
                can_ignore = is_file_column or is_turned
                advice = "leave it out with --ignore" if can_ignore else "remove it from the file"
                kind = "column" if is_file_column else "row"
                yield f"The {kind} {listed(odd)} {why}. If it is no measurement, {advice}."
                break


def text_caution(table: Table, left_out: dict[str, Array], file_name: str) -> Iterator[str]:
    """Say so if the numbers that were read are a small part of the file."""
    n_numeric = table.X.shape[1]
    lengths = [np.mean([len(cell) for cell in text[:_SAMPLED]]) for text in left_out.values()]
    is_bulk = sum(lengths) > _MORE_CHARACTERS * _CHARACTERS_A_NUMBER * n_numeric
    if n_numeric and (len(left_out) >= _MORE_COLUMNS * n_numeric or is_bulk):
        yield (
            f"Nearly all of {file_name} was left out as text: {listed(list(left_out))}. The result "
            f"rests on {listed(table.feature_names)} alone."
        )


def _misfits(
    X: Array, names: Array, are_samples: bool, by_size: bool
) -> Iterator[tuple[Array, str]]:
    """Yield the places of odd columns of X, with the reason, the surest first."""
    if are_samples:
        yield (
            np.flatnonzero([bool(_ABOUT_GENES.fullmatch(n)) for n in names]),
            "is not named like a sample",
        )
    if not 4 <= X.shape[1] <= _MOST_COMPARED or len(X) < 4:
        return
    # At most about _SAMPLED² cells are compared.
    sample = np.nan_to_num(
        X[: max(4, min(_SAMPLED, _SAMPLED**2 // X.shape[1]))], posinf=0, neginf=0
    )
    with np.errstate(all="ignore"):
        sums, sizes = sample.sum(axis=1, dtype=float), np.abs(sample).mean(axis=0, dtype=float)
        largest = pd.Series(sizes).nlargest(_FEWEST_ALIKE).index.to_numpy()
        is_sum = np.allclose(2 * sample[:, largest[0]], sums, rtol=0, atol=0.01 * sizes[largest[0]])
    if is_sum and len(set(sums)) > 2 and sizes[largest[2]] > 0.01 * sizes[largest[0]] / len(sizes):
        yield largest[:1], "is the sum of the others"
    if len(subtotals := [j for j in largest if _SUBTOTAL.fullmatch(names[j])]) > 1 and not by_size:
        yield np.array(subtotals), "is named like a subtotal"
    if X.shape[1] <= _FEWEST_ALIKE or sample.min() < 0:
        return
    named = [j for j in largest[:3] if _TELLING_NAME.search(names[j])]
    are_counts = (sample % 1 == 0).all()
    # Among many counts, as of genes, a few real ones are huge, so being among them is enough.
    plain = max(sizes[j] for j in largest if j not in named)
    usual = np.median(sizes) if are_counts and len(sizes) > _MANY else plain
    far = np.array([j for j in named if sizes[j] > _FAR_IF_NAMED * usual], int)
    yield far, "is among the largest, and is named like a total, a length or a count of the rest"
    low, high = np.quantile(sizes, [0.1, 0.75])
    for count in range(1, 4 if by_size and high < _FAR / 2 * low else 0):
        if sizes[largest[count - 1]] > _FAR * sizes[largest[count]] and are_counts:
            yield largest[:count], "is over ten times as large as the others, which are alike"
