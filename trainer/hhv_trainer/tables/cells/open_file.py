"""Opening a table's file, which is a workbook or text."""

from collections.abc import Collection
from pathlib import Path

import charset_normalizer

from hhv_codegen.errors import InputError
from hhv_trainer.tables.cells.delimited import read_text
from hhv_trainer.tables.cells.raw_cells import RawCells
from hhv_trainer.tables.cells.size_limits import MAX_BYTES, check_size
from hhv_trainer.tables.cells.workbooks import read_workbook
from hhv_trainer.tables.options import TableOptions

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_cells(path: Path, options: TableOptions, wanted: Collection[str]) -> RawCells:
    try:
        check_size(path.name, size=path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    check_size(path.name, size=len(content))
    # Instruments save text as .xls, so the content decides and the name does not.
    if content.startswith(_WORKBOOK_SIGNATURES):
        return read_workbook(path.name, content, options.sheet, wanted)
    if options.sheet:
        raise InputError(f"{path.name} is a text file, so it has no sheet {options.sheet!r}.")
    check_size(path.name, rows=content.count(b"\n") - 1)
    encodings = [options.encoding] if options.encoding else ["utf_8", "utf_16", "cp1252", "gb2312"]
    decoded = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=10).best()
    if decoded is None:
        raise InputError(
            f"{path.name} is not a workbook, nor text in {', '.join(encodings)}. "
            "Name its encoding, as in --encoding cp1251."
        )
    text = str(decoded)
    del content, decoded
    return read_text(path.name, text, wanted)
