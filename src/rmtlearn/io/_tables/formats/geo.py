"""GEO's series matrix: lines about the samples, then a table with probes in rows."""

import csv
import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from rmtlearn.io._names import listed
from rmtlearn.io._tables.formats.delimited import read_delimited
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options
from rmtlearn.io._tables.transpose import transposed

SIGNATURE = re.compile(r'\s*"?!(Series_|Sample_|series_matrix_table_begin)')
_BEGINNING = re.compile(r'(?m)^"?!series_matrix_table_begin.*\n(?="?ID_REF"?([\t,;]))')
_END = re.compile(r'\n"?!series_matrix_table_end')
_DESCRIPTIONS = re.compile(r"!Sample_(title|source_name|characteristics)(_ch\d)?")


def read(text: str, options: Options, name: str) -> tuple[Grid, Options]:
    """The samples' titles, sources and characteristics become annotations."""
    beginning, end = _BEGINNING.search(text), _END.search(text)
    if not beginning or not end:
        raise ValueError(f"{name} is cut short, or is some other file of GEO than a series matrix.")
    above, table = text[: beginning.end()], text[beginning.end() : end.start()]
    if "\n" not in table:
        raise ValueError(
            f"{name} describes the samples and holds no values. For sequencing data, GEO has them "
            "in the series' supplementary files."
        )
    settings = replace(options, transpose=True, separator=beginning[1])
    grid = read_delimited("\n" * above.count("\n") + table, settings, name, is_plain=True)
    about = _about_samples(above, beginning[1], grid.names[1:])
    # Here --id names the samples, as by their titles; the probes' names are known.
    id_column = None if (options.id_column or "").upper() == "ID_REF" else options.id_column
    grid, options = transposed(grid, replace(options, id_column="ID_REF"))
    ids = grid.annotations["id"]
    columns = {
        key: np.array([cells.get(i, "") for i in ids], object) for key, cells in about.items()
    }
    grid = replace(grid, annotations={**columns, **grid.annotations}, heeds=("decimal",))
    notes = [f"For --target, GEO gives {listed(list(columns))}."] if columns else []
    return grid.noting(*notes), replace(options, transpose=False, id_column=id_column)


def _about_samples(text: str, separator: str, samples: list[str]) -> dict[str, dict[str, str]]:
    """Each characteristic's value by sample. One line may hold several characteristics."""
    about: dict[str, dict[str, str]] = defaultdict(dict)
    lines = (line for line in text.split("\n") if line.lstrip('"').startswith("!Sample_"))
    for line in lines:
        label, *cells = next(csv.reader([line], delimiter=separator))
        kind = _DESCRIPTIONS.fullmatch(label)
        if not kind:
            continue
        for sample, cell in zip(samples, cells, strict=False):
            is_pair = kind[1] == "characteristics" and ":" in cell
            key, value = cell.split(":", 1) if is_pair else (kind[1], cell)
            key = key.strip() + ("" if kind[2] in (None, "_ch1") else kind[2])
            if value.strip():
                about[key].setdefault(sample, value.strip())
    return about
