"""Weka's ARFF, whose data are read as delimited text.

SciPy's reader refuses string attributes, accents, and quotes that the first row lacks.
"""

import re
from dataclasses import replace

from rmtlearn.io._tables.formats.delimited import read_delimited
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

SIGNATURE = re.compile(r"(?:[ \t]*(?:%.*)?\n)*+[ \t]*@relation\s", re.IGNORECASE)
_QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*" """, re.VERBOSE)
_ATTRIBUTE = re.compile(r'(?im)^[ \t]*@attribute\s+("(?:[^"]|"")*"|[^\s{]+)\s*(\w*)')
_DATA = re.compile(r"(?im)^[ \t]*@data\b.*")
_COMMENT = re.compile(r"(?m)^[ \t]*%.*")


def read(text: str, options: Options, name: str) -> tuple[Grid, Options]:
    """Numeric attributes are features. The others are text, even where they are coded 0 and 1."""
    text = _QUOTED.sub(_as_in_csv, _COMMENT.sub("", text))
    data = _DATA.search(text)
    if not data or not (attributes := _ATTRIBUTE.findall(text, 0, data.start())):
        raise ValueError(f"{name} is cut short: ARFF needs @attribute lines and then @data.")
    rows = text[data.end() :]
    if re.search(r"(?m)^[ \t]*\{", rows) or any(kind == "relational" for _, kind in attributes):
        raise ValueError(f"{name} is sparse or relational ARFF, which is not read. Save it as CSV.")
    separator = "," if "," in rows or "\t" not in rows else "\t"
    # The header takes the line of @data, so that lines keep their numbers.
    header = "\n" * text.count("\n", 0, data.start()) + separator.join(key for key, _ in attributes)
    settings = replace(options, separator=separator, decimal=".", header=True)
    grid = read_delimited(header + rows, settings, name, is_plain=True)
    kinds = [kind.lower() for _, kind in attributes]
    numeric = [j for j, kind in enumerate(kinds) if kind in ("numeric", "real", "integer")]
    others = {
        grid.names[j]: grid.column_text(j) for j in sorted(set(range(len(kinds))) - set(numeric))
    }
    grid = replace(grid.with_columns(numeric), annotations=others, order=grid.names, heeds=())
    return grid, options


def _as_in_csv(quoted: re.Match[str]) -> str:
    return '"' + re.sub(r"\\(.)", r"\1", quoted[0][1:-1]).replace('"', '""') + '"'
