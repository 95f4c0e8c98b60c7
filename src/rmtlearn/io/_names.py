"""Find the column that an option names, and list names in a message."""

import difflib
from collections.abc import Sequence

_NAMES_SHOWN = 6
_LONGEST_SHOWN = 40


def matching_columns(wanted: str, names: Sequence[str]) -> list[int]:
    """The columns with exactly this name; failing that, with it in another letter case."""
    wanted = wanted.strip()
    exact = [place for place, name in enumerate(names) if name == wanted]
    folded = wanted.casefold()
    return exact or [place for place, name in enumerate(names) if name.casefold() == folded]


def find_column(wanted: str, names: Sequence[str], option: str, file_name: str) -> int:
    """The place of the one column called `wanted`, or an error that suggests others."""
    places = matching_columns(wanted, names)
    if len(places) > 1:
        raise ValueError(f"{option}: {file_name} has {len(places)} columns called {wanted!r}.")
    if not places:
        close = difflib.get_close_matches(wanted, names)
        advice = f"Did you mean {listed(close)}?" if close else f"It has {listed(names)}."
        raise ValueError(f"{option}: {file_name} has no column {wanted!r}. {advice}")
    return places[0]


def listed(names: Sequence[str]) -> str:
    """Quote the first few names, and count the rest."""
    shown = ", ".join(map(quoted, names[:_NAMES_SHOWN]))
    rest = len(names) - _NAMES_SHOWN
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def quoted(text: object) -> str:
    """Quote a name or a cell, cut short if it is long."""
    text = str(text)
    return repr(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…")
