"""Delimited text, whatever its separator."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

import polars as pl

from hhv_codegen.errors import InputError
from hhv_trainer.tables.cells.find_header import SEARCHED_ROWS, Header, Rows, find_header
from hhv_trainer.tables.cells.raw_cells import RawCells, frame_of, require_header
from hhv_trainer.tables.cells.size_limits import check_size

_SEPARATORS = ",;\t|"
# The pattern for a regular row grows with its width.
_WIDEST_REGULAR = 200


def read_text(source: str, text: str, wanted: Collection[str]) -> RawCells:
    beginning = text[:1_000_000]
    if not beginning.strip():
        raise InputError(f"{source} is empty.")

    def attempt(separator: str) -> tuple[Rows, Header | None]:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # reported with its row, once the separator is known
            rows.extend(islice(_records(beginning, separator), SEARCHED_ROWS))
        check_size(source, columns=max(map(len, rows), default=0))
        return rows, find_header(rows, wanted)

    def merit(separator: str) -> tuple[int, int]:
        rows, header = attempts[separator]
        return (
            (header.recognised, len(header.headers)) if header else (0, max(map(len, rows), default=0) // 2)
        )

    attempts = {
        separator: attempt(separator)
        for separator in _SEPARATORS
        if separator == "," or separator in beginning
    }
    if all(len(row) < 2 for rows, _ in attempts.values() for row in rows[-3:]):
        attempts[" "] = attempt(" ")
    separator = max(attempts, key=merit)
    header = require_header(source, *attempts[separator], wanted)
    cells = _regular_frame(source, text, separator, max(map(len, attempts[separator][0])))
    if cells is None:
        cells = frame_of(source, _strict_records(source, text, separator))
    return RawCells(source, cells, header, separator)


def _records(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )


def _regular_frame(source: str, text: str, separator: str, width: int) -> pl.DataFrame | None:
    """The same cells ten times faster, for text so regular that polars and `csv` cannot differ on it."""
    rows = text.count("\n") + (not text.endswith("\n"))
    check_size(source, rows - 1, width)
    between = f"[{separator}]"
    cell = rf'(?:"(?:[^"\r\n]|"")*"|[^ "{separator}\r\n][^"{separator}\r\n]*)?'
    lines = pl.Series([text]).str.split("\n")[0]
    regular = rf"^{cell}(?:{between}{cell}){{0,{width - 1}}}\r?$"
    if separator == " " or width > _WIDEST_REGULAR or not lines.str.contains(regular).all():
        return None
    del lines
    # With a full-width header of its own, so that a short title row does not set the width.
    content = (separator.join(map(str, range(width))) + "\n" + text).encode()
    cells = pl.read_csv(content, separator=separator, infer_schema=False)
    return cells if len(cells) == rows else None


def _strict_records(source: str, text: str, separator: str) -> Iterator[list[str]]:
    """Strict, because a quote left open would swallow the rows after it."""
    row = 0
    try:
        for row, record in enumerate(_records(text, separator, strict=True), 1):  # noqa: B007
            yield record
    except csv.Error as error:
        raise InputError(
            f"{source}, row {row + 1}: a quote is out of place or not closed ({error})."
        ) from error
