"""The one account of a result, from which the terminal, JSON and the report are all made."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

_TEXT_WIDTH = 88


@dataclass(frozen=True)
class Listing:
    """A small table. `key` names it in JSON, and the keys of its rows are its columns.

    The columns in `together` are a value and its bounds, written with the digits that part them.
    """

    key: str
    title: str
    rows: Sequence[Mapping[str, Any]]
    together: Sequence[str] = ()

    @property
    def header(self) -> list[str]:
        return [column.replace("_", " ") for column in self.rows[0]]

    @property
    def cells(self) -> list[list[str]]:
        return [self._texts(row) for row in self.rows]

    def _texts(self, row: Mapping[str, Any]) -> list[str]:
        texts = {column: format_value(value) for column, value in row.items()}
        if self.together:
            values = [row[column] for column in self.together]
            texts.update(zip(self.together, format_together(*values), strict=True))
        return list(texts.values())

    def __str__(self) -> str:
        lines = [self.header, *self.cells]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        padded = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n  ".join([self.title, *padded])

    def to_html(self) -> str:
        body = "".join(f"<tr>{_tags('td', row)}</tr>" for row in self.cells)
        head = f"<caption>{escape(self.title)}</caption><tr>{_tags('th', self.header)}</tr>"
        return f"<table>{head}{body}</table>"


@dataclass(frozen=True, repr=False)
class Summary:
    """What an estimator found, why, and how far to trust it.

    It prints as plain words, renders in a notebook, and converts to a dict.

    Attributes
    ----------
    verdict : str
        The answer, in a sentence or two.
    details : sequence of str
        The reasons for it and its limits, a short paragraph each.
    cautions : sequence of str
        The message of each `TrustWarning` that the fit raised.

    Examples
    --------
    >>> from rmtlearn import Summary
    >>> summary = Summary("Two clusters.", facts={"n_clusters": 2})
    >>> print(summary)
    Two clusters.
    >>> summary.to_dict()["n_clusters"]
    2
    """

    verdict: str
    details: Sequence[str] = ()
    cautions: Sequence[str] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    listings: Sequence[Listing] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the words and the figures as JSON types; NaN and infinity become None."""
        words = {"verdict": self.verdict, "details": self.details, "cautions": self.cautions}
        tables = {listing.key: listing.rows for listing in self.listings}
        return _json_ready({**words, **self.facts, **tables})

    def __repr__(self) -> str:
        paragraphs = [textwrap.fill(text, _TEXT_WIDTH) for text in self._paragraphs(self.verdict)]
        return "\n\n".join(paragraphs + [str(listing) for listing in self.listings if listing.rows])

    def _repr_html_(self) -> str:
        tables = "".join(listing.to_html() for listing in self.listings if listing.rows)
        return f"<p><b>{escape(self.verdict)}</b></p>{_tags('p', self._paragraphs())}{tables}"

    def _paragraphs(self, *opening: str) -> list[str]:
        return [*opening, *(f"Caution: {text}" for text in self.cautions), *self.details]


def format_value(value: Any) -> str:
    """Write a table cell: three significant digits for a real number, commas in a list."""
    value = _json_ready(value)
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
    if isinstance(value, list):
        return ", ".join(map(format_value, value))
    return str(value)


def format_together(*values: float) -> list[str]:
    """Write a value and its bounds with enough digits to tell them apart."""
    width, size = max(values) - min(values), max(map(abs, values))
    if not 1e-12 * size < width < size / 10:
        return [format_value(value) for value in values]
    decimals = max(1 - math.floor(math.log10(width / 2)), 0)
    return [f"{value:,.{decimals}f}" for value in values]


def format_p_value(p_value: float) -> str:
    """Write "p = 0.03", or "p < 0.0001" where more digits would claim too much."""
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def count_of(count: int, noun: str, plural: str | None = None) -> str:
    """Write "1 row" or "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def list_of(names: Iterable[Any], most: int = 3) -> str:
    """Write "'a'", "'a' and 'b'", or "'a', 'b', 'c' and 5 more"."""
    texts = [repr(name) for name in _json_ready(list(names))]
    if len(texts) > most + 1:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def _tags(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _json_ready(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_ready(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
