"""The sheet of an xlsx, xls or ods workbook that holds the analyses."""

import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from statistics import median

from hhv_codegen.errors import InputError
from hhv_trainer.tables.cells.cell_formats import Cell, CellFormats, read_formats
from hhv_trainer.tables.cells.find_header import SEARCHED_ROWS, Rows, find_header
from hhv_trainer.tables.cells.raw_cells import RawCells, frame_of, require_header
from hhv_trainer.tables.cells.size_limits import check_size
from hhv_trainer.tables.questions import AmbiguousError, Choice

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")


def read_workbook(source: str, content: bytes, sheet: str | None, wanted: Collection[str]) -> RawCells:
    import python_calamine as calamine

    try:
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist() if content.startswith(b"PK") else []
        check_size(f"{source}, unpacked,", size=sum(part.file_size for part in parts))
        is_ods = any(part.filename == "content.xml" for part in parts)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            item.name
            for item in book.sheets_metadata
            if item.typ == calamine.SheetTypeEnum.WorkSheet
            and item.visible == calamine.SheetVisibleEnum.Visible
        ]
        if sheet is not None:
            names = [_sheet_named(source, book.sheet_names, sheet)]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names}
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot open {source} as a workbook: {error}.") from error

    def rows(name: str, count: int | None = None) -> Iterator[list[str]]:
        return ([*map(_cell_text, row)] for row in sheets[name].to_python(skip_empty_area=False, nrows=count))

    for loaded in sheets.values():
        check_size(source, loaded.total_height, loaded.total_width)
    first_rows = {name: list(rows(name, SEARCHED_ROWS)) for name in names}
    headers = {name: find_header(first_rows[name], wanted) for name in names}
    tables = {
        name: header
        for name, header in headers.items()
        if header and header.first_data_row < len(first_rows[name])
    }
    candidates = [name for name in tables if tables[name].recognised > 1] or list(tables) or names[:1]
    if len(candidates) != 1:
        raise AmbiguousError(
            f"{source} has tables on the sheets {', '.join(map(repr, candidates))}. Choose one with --sheet.",
            [Choice(f"the sheet is {name!r}", {"sheet": name}) for name in candidates],
        )
    name = candidates[0]
    if len(book.sheet_names) > 1:
        source = f"{source} (sheet {name!r})"
    header = require_header(source, first_rows[name], headers[name], wanted)
    merged = [] if is_ods else sheets[name].merged_cell_ranges
    formats, cells = read_formats(source, content, name), list(rows(name))
    percent_columns = _show_as_formatted(cells, formats, header.first_data_row)
    frame = frame_of(source, _unmerged(cells, merged, header.first_data_row))
    return RawCells(source, frame, header, hidden_rows=formats.hidden_rows, percent_columns=percent_columns)


def _show_as_formatted(rows: list[list[str]], formats: CellFormats, first_data_row: int) -> frozenset[int]:
    """Write 0.412 as 41.2% where the sheet shows it so. Returns the columns whose numbers all are."""

    def is_data(row: int, column: int) -> bool:
        return first_data_row <= row < len(rows) and column < len(rows[row])

    for row, column in formats.uncalculated:
        if is_data(row, column):
            rows[row][column] = "formula never calculated"
    shares: dict[int, dict[int, float]] = {}
    for row, column in formats.percent:
        if is_data(row, column) and _NUMBER.fullmatch(rows[row][column]):
            shares.setdefault(column, {})[row] = float(rows[row][column])
    whole = set()
    for column, values in shares.items():
        # Numbers that were typed in per cent and formatted afterwards show as 4120%, and mean 41.2.
        if median(values.values()) <= 1.5:
            for row, value in values.items():
                rows[row][column] = f"{100 * value:.14g}%"
            if not any(_NUMBER.fullmatch(row[column]) for row in rows[first_data_row:]):
                whole.add(column)
    return frozenset(whole)


def _cell_text(value: object) -> str:
    # Fifteen digits are what a spreadsheet shows; the rest is noise from its binary fractions.
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _unmerged(rows: list[list[str]], merged: Iterable[tuple[Cell, Cell]], first_data_row: int) -> Rows:
    """A cell that is merged down over several samples, as a site's name often is, belongs to each."""
    for (top, column), (bottom, _) in merged:
        if first_data_row <= top < len(rows) and column < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
    return rows


def _sheet_named(source: str, names: list[str], wanted: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    found = (numbered | {name.strip().casefold(): name for name in names}).get(str(wanted).strip().casefold())
    if found is None:
        raise InputError(f"{source} has no sheet {wanted!r}. Its sheets are {', '.join(map(repr, names))}.")
    return found
