"""Writing tables in which text stays text when a spreadsheet opens them."""

import csv
import io
import tempfile
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from hhv_codegen.atomic_write import replacing
from hhv_codegen.errors import InputError

# Pairs allow two columns with one name, as users' tables have.
Columns = Mapping[str, Any] | Sequence[tuple[str, Any]]

_FORMULA = r"^(?:\s*[=+@-]|[\t\r])"
_HARMLESS = r"^\s*(?:-+|[-+]?[\d.,]+(?:[eE][-+]?\d+)?\s*%?)\s*$"
# Neither 007 nor a serial number of sixteen digits survives as a number.
_PLAIN_NUMBER = r"^-?(?:0|[1-9]\d{0,13})(?:\.\d+)?$"
_XLSX_ROWS = 1_048_575


def require_table_format(output: str | Path) -> None:
    if (suffix := Path(output).suffix.lower()) in (".xls", ".ods", ".xlsm", ".xlsb"):
        raise InputError(f"Cannot write {suffix} files. Name the output .xlsx, .csv or .tsv.")


def _split(columns: Columns) -> tuple[list[str], list[pl.Series]]:
    pairs = list(columns.items() if isinstance(columns, Mapping) else columns)
    series = [pl.Series(str(at), values, strict=False) for at, (_, values) in enumerate(pairs)]
    return [name for name, _ in pairs], [
        item.fill_nan(None) if item.dtype.is_float() else item for item in series
    ]


def _defused(cells: pl.Series) -> pl.Series:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    if cells.dtype != pl.String:
        return cells
    risky = cells.str.contains(_FORMULA)
    if risky.any():
        cells = ("'" + cells).zip_with(risky & ~cells.str.contains(_HARMLESS), cells).alias(cells.name)
    # An empty string would be written as two quotes.
    return cells.replace("", None) if (cells == "").any() else cells


def _write_text(file: BinaryIO, columns: Columns, separator: str, mark_unicode: bool) -> None:
    names, series = _split(columns)
    headers = pl.Series(names, dtype=pl.String)
    texts = [item for item in (headers, *series) if item.dtype == pl.String]
    # Excel reads UTF-8 only after a byte order mark.
    with_mark = mark_unicode and any((item.str.len_bytes() != item.str.len_chars()).any() for item in texts)
    header = io.StringIO()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(_defused(headers))
    file.write(header.getvalue().encode("utf-8-sig" if with_mark else "utf-8"))
    file.flush()
    pl.DataFrame([*map(_defused, series)]).write_csv(file, include_header=False, separator=separator)


def _write_workbook(file: BinaryIO, columns: Columns) -> None:
    from xlsxwriter.exceptions import FileCreateError

    # After a failure, xlsxwriter leaves its temporary files, and its archive open.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            file.write(_workbook(columns, scratch))
        except FileCreateError as error:
            # This closes the archive now. Left to the collector, it could outlive its buffer and complain.
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None


def _workbook(columns: Columns, scratch: str) -> bytes:
    import xlsxwriter

    names, series = _split(columns)
    if len(series[0]) > _XLSX_ROWS:
        raise InputError(f"A workbook holds {_XLSX_ROWS:,} rows, not {len(series[0]):,}. Write a .csv file.")
    numbers = [
        item.cast(pl.Float64, strict=False).set(~item.str.contains(_PLAIN_NUMBER).fill_null(False), None)
        if item.dtype == pl.String
        else item
        for item in series
    ]
    settings = {
        "constant_memory": True,
        "tmpdir": scratch,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
    }
    archive = io.BytesIO()
    with xlsxwriter.Workbook(archive, settings) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            sheet.write_string(0, column, name)
        rows = zip(pl.DataFrame(series).iter_rows(), pl.DataFrame(numbers).iter_rows(), strict=True)
        for row, (cells, values) in enumerate(rows, 1):
            for column, (cell, value) in enumerate(zip(cells, values, strict=True)):
                if value is not None:
                    sheet.write(row, column, value)
                elif cell:
                    sheet.write_string(row, column, cell)
    return archive.getvalue()


def csv_text(columns: Columns, separator: str = ",") -> str:
    buffer = io.BytesIO()
    _write_text(buffer, columns, separator, mark_unicode=False)
    return buffer.getvalue().decode()


def write_table(path: str | Path, columns: Columns) -> None:
    """Write .xlsx, .tsv or, for any other name, CSV. A failure leaves the old file whole."""
    require_table_format(path)
    suffix = Path(path).suffix.lower()
    with replacing(path) as scratch, scratch.open("wb") as file:
        if suffix == ".xlsx":
            _write_workbook(file, columns)
        else:
            _write_text(file, columns, "\t" if suffix == ".tsv" else ",", mark_unicode=True)
