"""Each row's date, from a column as labs write one."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.rows.descriptions import columns_for, filled_names
from hhv_trainer.tables.rows.words import month_beginnings, words_of

_SPREADSHEET_EPOCH = date(1899, 12, 30)
_TIME = re.compile(r"(?i)[T\s]+\d\d?:\d\d.*$")


@dataclass(frozen=True, eq=False)
class Dates:
    header: str
    # NaT where a row has none. A month with no day is its first.
    days: NDArray[np.datetime64]
    # Why there are none at all.
    problem: str | None = None


def read_dates(sheet: Sheet) -> Dates | None:
    """From the first column of dates that can be read."""
    readings = [_read(sheet, index) for index in columns_for("date", sheet)]
    return min(readings, key=lambda dates: dates.problem is not None, default=None)


def _read(sheet: Sheet, index: int) -> Dates:
    header, cells = sheet.headers[index], filled_names(sheet, index).to_list()
    texts = set(cells) - {""}
    day_first, month_first = ({text: _parse(text, order) for text in texts} for order in (True, False))
    counts = [sum(day is not None for day in found.values()) for found in (day_first, month_first)]
    found, problem = day_first if counts[0] >= counts[1] else month_first, None
    if 2 * max(counts) <= len(texts):
        found, problem = {}, f"{header!r} holds no dates with a year"
    elif counts[0] == counts[1] and day_first != month_first:
        found, problem = {}, f"the dates in {header!r} could have the day or the month first"
    return Dates(header, np.array([found.get(cell) for cell in cells], "datetime64[D]"), problem)


def _parse(text: str, day_first: bool) -> date | None:
    text = _TIME.sub("", text)
    if re.fullmatch(r"[345]\d{4}(\.\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(int(float(text)))
    if compact := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)?", text):
        text = "-".join(filter(None, compact.groups()))
    digits = re.findall(r"\d+", text)
    numbers = [int(number) for number in digits[:3]]
    months = month_beginnings()
    named = [months[word[:size]] for word in words_of(text) for size in (4, 3) if word[:size] in months]
    year_first = bool(digits) and len(digits[0]) == 4
    if named and len(numbers) in (1, 2):
        year, day = (*(numbers if year_first else numbers[::-1]), 1)[:2]
        month = named[0]
    elif year_first and len(numbers) > 1:
        year, month, day = (*numbers, 1)[:3]
    elif len(numbers) == 3:
        # Nobody writes the month first with points.
        day, month = numbers[:2] if day_first or "." in text else numbers[1::-1]
        year = numbers[2]
    elif len(numbers) == 2 and len(digits[1]) == 4:
        month, year, day = *numbers, 1
    else:
        return None
    try:
        return date(year if year > 99 else year + (2000 if year < 70 else 1900), month, day)
    except (ValueError, OverflowError):
        return None
