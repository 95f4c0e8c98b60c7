"""What column names say, the column that an option names, and names listed in a message."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from rmtlearn._core.typing import Array

_NAMES_SHOWN = 6
_LONGEST_SHOWN = 40
# "MouseID" and "sample_id", but not the genes BID, IDS and ID2, nor the sample ID_7.
_ID_NAME = re.compile(
    r"(?i:#?id|.*[ _.-]id|id[ _.-][a-z]+|(row|sample|subject|patient)id)|[Ii][Dd]s|.*[a-z]I[Dd]"
)
# Names of a column that labels the rows, unless it holds measurements, as a stock "index" does.
_LABEL_NAME = re.compile(
    r"(index|idx|row|row[ _.]?names?|key|names?|(sample|subject|patient)s?([ _.]?(name|no|number))?"
    r"|genes?|probes?|symbol|ticker|level_0)",
    re.IGNORECASE,
)
_TOTAL_NAME = re.compile(
    r"(grand |row |column )?totals?( g[ée]n[ée]ral| result)?:?|sum(me)?|all|mean|average|moyenne"
    r"|gesamt(ergebnis)?",
    re.IGNORECASE,
)
_NO_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1|#")


def is_id_name(name: str) -> bool:
    """Whether a column of this name holds ids, whatever they look like."""
    return bool(_ID_NAME.fullmatch(name))


def is_label_name(name: str) -> bool:
    """Whether a column of this name is likely to label the rows."""
    return is_id_name(name) or bool(_LABEL_NAME.fullmatch(name))


def is_total_name(name: str) -> bool:
    """Whether a row or column of this name may sum up the others. Total is also a company."""
    return bool(_TOTAL_NAME.fullmatch(name))


def is_unnamed(name: str) -> bool:
    """Whether the name is empty, or is what pandas or R puts in place of an empty one."""
    return bool(_NO_NAME.fullmatch(name))


def matching_columns(wanted: str, names: Sequence[str]) -> list[int]:
    """The columns with exactly this name; failing that, with it in another letter case."""
    wanted = wanted.strip()
    exact = [place for place, name in enumerate(names) if name == wanted]
    folded = wanted.casefold()
    return exact or [place for place, name in enumerate(names) if name.casefold() == folded]


def find_column(wanted: str, names: Sequence[str], option: str, file_name: str) -> int:
    """The place of the one column called `wanted`, or an error that suggests others."""
    places = matching_columns(wanted, names)
    subject = f"{option}: {file_name}" if option else file_name
    if len(places) > 1:
        raise ValueError(f"{subject} has {len(places)} columns called {wanted!r}.")
    if not places:
        close = difflib.get_close_matches(wanted, names)
        advice = f"Did you mean {listed(close)}?" if close else f"It has {listed(names)}."
        raise ValueError(f"{subject} has no column {wanted!r}. {advice}")
    return places[0]


def composed(text: str) -> str:
    """Write "é" as one character; macOS may give it as two, which look the same."""
    return normalize("NFC", text)


def lookalike_cautions(labels: Array, what: str) -> Iterator[str]:
    """Point out labels that differ only in letter case or in spaces."""
    distinct = [label for label in dict.fromkeys(labels.tolist()) if isinstance(label, str)]
    keys = ["".join(normalize("NFKC", label).casefold().split()).rstrip(".") for label in distinct]
    if shared := next((key for key, count in Counter(keys).items() if count > 1), None):
        alike = [label for label, key in zip(distinct, keys, strict=True) if key == shared]
        yield (
            f"In {what}, {listed(alike)} differ only in letter case, spaces or a period, and were "
            "kept apart. If they are one, spell them alike."
        )


def listed(names: Sequence[str] | Array) -> str:
    """Quote the first few names, and count the rest."""
    shown = ", ".join(map(quoted, names[:_NAMES_SHOWN]))
    rest = len(names) - _NAMES_SHOWN
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def quoted(text: object) -> str:
    """Quote a name or a cell, cut short if it is long."""
    text = str(text)
    return repr(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…")
