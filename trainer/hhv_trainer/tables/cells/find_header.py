"""Finding the header in a sheet's first rows: below titles, and with units or bases in their own rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hhv_trainer.chemistry.quantities import PROXIMATE, QUANTITIES, ULTIMATE
from hhv_trainer.tables.cells.header_words import (
    ANALYSIS_WORDS,
    basis_phrases,
    is_qualifier,
    key,
    normalised,
    word_list,
)
from hhv_trainer.tables.cells.parse_header import fits, mentions, parse_header

SEARCHED_ROWS = 100
SURELY_A_HEADER = 3

Rows = Sequence[Sequence[str]]

_NUMBER = re.compile(r"[<>]?\s*[-+−]?[.,]?\d[\d.,\s]*(?:[eE][-+]?\d+)?\s*(?:%|\w+/\w+)?")
# A heading that names an analysis covers only that analysis, however many empty cells follow it.
ANALYSIS_PARTS = {"ultimate": (*ULTIMATE, "Cl", "ash"), "proximate": (*PROXIMATE, "ash", "moisture")}
_NET = word_list("net")


@dataclass(frozen=True)
class Header:
    # Each column's cell in the row of names, and that with what the rows around it add.
    names: tuple[str, ...]
    headers: tuple[str, ...]
    first_data_row: int
    titles: tuple[str, ...]
    # How many different quantities or wanted columns the header names.
    recognised: int


def count_recognised(cells: Sequence[str], wanted: Collection[str]) -> int:
    names = [cell for cell in cells if cell.strip() and not _is_number(cell)]
    keys = {key(name) for name in wanted}
    found = {parse_header(name).quantity or (key(name) if key(name) in keys else None) for name in names}
    return len(found - {None})


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def _filled(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _only_text(row: Sequence[str]) -> bool:
    return not any(map(_is_number, row))


def _qualifies(row: Sequence[str]) -> bool:
    cells = [cell for cell in _filled(row) if key(cell) or "%" in cell]
    # A basis alone in the first cell heads a section of the rows.
    return any(row[1:]) and _only_text(row) and 2 * sum(map(is_qualifier, cells)) > len(cells)


def analyses_named(text: str) -> list[str]:
    return [name for name, words in ANALYSIS_WORDS.items() if words.search(normalised(text))]


def _under_heading(header: str, heading: str) -> str:
    """The header, with the basis and unit of the heading over it where it has none of its own."""
    label, stated = parse_header(header), mentions(heading)
    if not label.quantity:
        return header
    named = analyses_named(heading)
    if named and not any(label.quantity in ANALYSIS_PARTS[name] for name in named):
        return header
    if label.quantity == "HHV" and _NET.search(normalised(heading)):
        return f"{heading} {header}"
    if not _describes_columns(heading):
        return header
    scales = QUANTITIES[label.quantity].scales and (label.quantity, stated.basis) != ("ash", "daf")
    if stated.basis and not label.basis and (scales or stated.basis in ("ar", "ad")):
        header += f" ({stated.basis})"
    if stated.unit and not label.unit and fits(stated.unit, label.quantity):
        header += f" ({stated.unit})"
    return header


def _spread(row: Sequence[str]) -> list[str]:
    """A merged cell is saved as its text followed by empty cells."""
    spread = [""]
    for cell in row:
        spread.append(cell or spread[-1])
    return spread[1:]


def _merit(row: Sequence[str], wanted: Collection[str]) -> tuple[int, int]:
    """Three familiar names make a header. With fewer, the widest row of text is the likeliest."""
    cells = _filled(row)
    numbers = sum(map(_is_number, cells))
    known = count_recognised(cells, wanted) if max(2 * numbers, 1) < len(cells) else 0
    if known >= SURELY_A_HEADER:
        return SURELY_A_HEADER, 0
    return (known if known > 1 else 0), (0 if numbers else len(cells))


def _is_heading(row: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the row above the names groups them, unlike "Operator, DB", which only precedes them."""
    if not any(row[1:]) or not _only_text(row):
        return False
    telling = [cell for cell in _filled(row) if _describes_columns(cell)]
    return not row[0] or not names[0] or len(telling) > 1 or not all(map(is_qualifier, telling))


def _describes_columns(cell: str) -> bool:
    named = analyses_named(cell) or basis_phrases(cell)
    return bool(named or is_qualifier(cell) or parse_header(cell).quantity)


def find_header(first_rows: Rows, wanted: Collection[str]) -> Header | None:
    width = max(map(len, first_rows), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in first_rows]
    merits = [_merit(row, wanted) for row in rows]
    if max(merits, default=(0, 0)) == (0, 0):
        return None
    at = merits.index(max(merits))
    names, end = rows[at], at + 1
    for index in range(at + 1, len(rows)):
        # Symbols below names, as in "Carbon" over "C", continue the header too.
        if _qualifies(rows[index]) or (merits[index][0] == SURELY_A_HEADER and rows[index] != names):
            end = index + 1
        elif any(rows[index]):
            break
    below = rows[at + 1 : end]
    has_headings = at > 0 and _is_heading(rows[at - 1], names)
    above = rows[at - 1] if has_headings else [""] * width
    headers = []
    for column, (spanning, heading) in enumerate(zip(_spread(names), _spread(above), strict=True)):
        details = [row[column] for row in below if row[column]]
        name = names[column] or above[column] or (spanning if details else "")
        if names[column] and is_qualifier(name) and parse_header(heading).quantity:
            name = f"{heading} {name}"
        headers.append(_under_heading(" ".join(dict.fromkeys(_filled([name, *details]))), heading))
    top = at - 1 if has_headings else at
    titles = tuple(" ".join(_filled(row)) for row in rows[:top] if any(row))
    named = max(len(first_rows[at]), *(index + 1 for index, header in enumerate(headers) if header))
    return Header(
        tuple(names[:named]), tuple(headers[:named]), end, titles, count_recognised(headers, wanted)
    )
