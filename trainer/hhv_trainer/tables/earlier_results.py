"""Telling a table that `predict` wrote from a table of the user's."""

import csv
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

_FOREIGN = "is not a table of hhvkit's predictions"
# Every table has these, after the answers: `hhv_pred` and its interval, or a `NAME_pred` for each output.
_AFTER_ANSWERS = ["basis", "unit", "status"]
_ON_REQUEST = re.compile(r"net_\w+|astm_rank|baseline|effect_.*", re.DOTALL)
_MAX_HEADER_CHARACTERS = 1 << 20


def not_predictions(path: Path, results: Collection[str] | None = None) -> str | None:
    """Given the names of the `results` that are to be written, it also finds columns that someone added."""
    header = _workbook_header(path) if zipfile.is_zipfile(path) else _text_header(path)
    if header is None:
        return "is a workbook with other sheets than hhvkit's predictions"
    ends = (
        at + len(_AFTER_ANSWERS)
        for at in range(1, len(header))
        if header[at : at + len(_AFTER_ANSWERS)] == _AFTER_ANSWERS
        and header[at - 1].endswith(("hhv_high", "_pred"))
    )
    if (end := max(ends, default=None)) is None:
        return _FOREIGN
    if results is not None:
        for name in header[end:]:
            if not (name in results or _ON_REQUEST.fullmatch(name)):
                return f"has a column {name!r} that this command would not write again"
    return None


def _text_header(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        lines = file.read(_MAX_HEADER_CHARACTERS).splitlines(keepends=True)
    try:
        return next(csv.reader(lines, delimiter="\t" if path.suffix.lower() == ".tsv" else ","), [])
    except csv.Error:
        return []


def _workbook_header(path: Path) -> list[str] | None:
    """None for several sheets."""
    import python_calamine as calamine

    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            if len(book.sheet_names) != 1:
                return None
            sheet = book.get_sheet_by_index(0, load_merged_cells=False)
            return [str(cell) for row in sheet.to_python(nrows=1) for cell in row]
    except calamine.CalamineError:
        return []
