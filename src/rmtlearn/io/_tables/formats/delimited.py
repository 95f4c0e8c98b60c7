"""Delimited text."""

import re
from dataclasses import replace

from rmtlearn.io._separator import choose_separator
from rmtlearn.io._tables.cells.split import split_text
from rmtlearn.io._tables.cells.to_grid import grid_of_cells
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.layouts import gene_counts, maxquant, vectors
from rmtlearn.io._tables.options import Options

_OPENING_CHARACTERS = 2**18


def read_delimited(text: str, options: Options, name: str, *, is_plain: bool = False) -> Grid:
    """Cut the text into cells, and find the table among them."""
    opening = text[:_OPENING_CHARACTERS]
    known = gene_counts.SIGNATURE.match(opening) or maxquant.SIGNATURE.match(opening)
    sample = text
    if any(mark in opening for mark in "[{(") and len(vectors.IN_TEXT.findall(opening)) > 1:
        # The marks inside the vectors are no separators, and there may be no number outside.
        sample = re.sub(r"[\[{(][^\]}\"]*[\]})]?", "x", opening)
        options = replace(options, categories=True, returns=False, in_time_order=False)
    separator = options.separator or (known[1] if known else _separator(sample, options))
    blocks = list(split_text(text, separator, name))
    del text, sample
    return grid_of_cells(blocks, separator, options, name, is_plain=is_plain or bool(known))


def _separator(text: str, options: Options) -> str:
    """In a table of words, spaces may be all that cuts out numbers, as from "type 1"."""
    separator = choose_separator(text, options.decimal)
    if separator == " " and options.has_text:
        other = choose_separator(text, wordy=True)
        return other if other in text[: text.find("\n")] else separator
    return separator
