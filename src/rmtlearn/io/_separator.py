"""Find the character between the cells of a text file."""

import csv
import re
from collections import defaultdict

from rmtlearn.io._numbers import ANY_NUMBER

# In order of preference.
_SEPARATORS = "\t;|, "
_NUMBERS_AND_BLANKS = re.compile(r"\s*\d+[ \t]+\d+([ \t]+[\d.,eE+-]+)*\s*")
_WEIGHT_WITH_COMMA = re.compile(r"^(\S+ +\S+ +\d+),(\d+)$")
_SAMPLED_LINES = 20
_SAMPLED_CHARACTERS = 1000


def choose_separator(text: str, decimal: str | None = None, *, wordy: bool = False) -> str:
    """The separator that cuts the most numbers out of a sample of the lines.

    " " stands for any run of blanks. A `wordy` file, such as an edge list, may have no numbers.
    """
    lines = _sample_lines(text)
    if wordy:
        lines = [_WEIGHT_WITH_COMMA.sub(r"\1.\2", line).rstrip(",;") for line in lines]
        if all(map(_NUMBERS_AND_BLANKS.fullmatch, lines)):
            return " "  # such files often mix tabs and spaces
        # Names such as gi|42|ref hold numbers, so the first mark that cuts most lines is taken.
        counts = {mark: sum(len(_cells(line, mark)) > 1 for line in lines) for mark in "\t;,| "}
        return next(mark for mark in counts if 4 * counts[mark] >= 3 * max(counts.values()))
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    if all(map(ANY_NUMBER.match, lines[1:])) and (decimal == "," or "," not in lines[0]):
        present = [mark for mark in present if mark != ","]  # one column, with decimal commas
    if " " in present and all(ANY_NUMBER.match(line) and " " not in line for line in lines[-3:]):
        present.remove(" ")  # one column, under a name of several words
    best = max(present, key=lambda mark: _merit(lines, mark), default="\t")
    # A mark that only a few names hold, in a table that spaces cut throughout, is no separator.
    cut, spaced = _lines_cut(lines, best), _lines_cut(lines, " ")
    is_stray = cut and cut < spaced and 2 * len(cut) < len(spaced)
    return " " if is_stray and len({len(_cells(line, " ")) for line in spaced}) == 1 else best


def _sample_lines(text: str) -> list[str]:
    """The first lines and some from all over the file, cut short, in the file's order."""
    starts = [0]
    while len(starts) < _SAMPLED_LINES and (start := text.find("\n", starts[-1]) + 1):
        starts.append(start)
    spread = range(0, len(text), len(text) // _SAMPLED_LINES + 1)
    starts += [text.rfind("\n", 0, place) + 1 for place in spread]
    lines = (text[at : at + _SAMPLED_CHARACTERS].partition("\n")[0] for at in sorted(set(starts)))
    return [line.strip(" ") for line in lines if line.strip()] or [""]


def _merit(lines: list[str], separator: str) -> tuple[int, ...]:
    """Rank by the numbers in the lines of the usual width, then by those lines, then few words.

    Spaces also cut numbers out of "1 Jan 2024", so they yield to any mark that is no decimal mark.
    """
    counts = defaultdict(list)
    for line in lines:
        cells = _cells(line, separator)
        n_numbers = sum(bool(ANY_NUMBER.match(cell.strip())) for cell in cells)
        if len(cells) > 1:
            width = len(cells) if len(line) < _SAMPLED_CHARACTERS / 2 else None
            counts[width].append((n_numbers, len(cells) - n_numbers))
    if not counts:
        return ()
    usual = max(counts.values(), key=lambda rows: sum(row[0] for row in rows))
    numbers, words = zip(*usual, strict=True)
    has_header = 0 in numbers
    is_certain = separator != " " and (separator != "," or has_header or not _in_numbers(lines))
    return is_certain and any(numbers), sum(numbers), len(numbers), -sum(words)


def _lines_cut(lines: list[str], separator: str) -> set[str]:
    """The lines from which the separator cuts a number."""
    rows = {line: _cells(line, separator) for line in lines}
    return {
        line
        for line, cells in rows.items()
        if len(cells) > 1 and any(ANY_NUMBER.match(cell.strip()) for cell in cells)
    }


def _cells(line: str, separator: str) -> list[str]:
    line = line.replace("\t", " ") if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _in_numbers(lines: list[str]) -> bool:
    """Whether most commas stand inside numbers, once the lines are cut at the other separators."""
    spaced = " ".join(lines).translate(str.maketrans('\t;|"', "    "))
    fits = [bool(ANY_NUMBER.match(word)) for word in spaced.split() if "," in word]
    return 2 * sum(fits) > len(fits)
