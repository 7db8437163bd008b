"""A file's cells as text, with the place of the header among them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import polars as pl

from hhv_codegen.errors import InputError
from hhv_trainer.tables.cells.find_header import SEARCHED_ROWS, Header, Rows, count_recognised
from hhv_trainer.tables.cells.size_limits import check_size

_BATCH_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class RawCells:
    """What the reader of each format returns. Whatever later stages need of a file passes through here."""

    source: str
    cells: pl.DataFrame
    header: Header
    # None for a workbook.
    separator: str | None = None
    # Counted from 0.
    hidden_rows: Sequence[int] = ()
    # The columns of a workbook in which every number is stored as 0.412 and written here as 41.2%.
    percent_columns: frozenset[int] = frozenset()


def require_header(source: str, rows: Rows, header: Header | None, wanted: Collection[str]) -> Header:
    down = max(
        (count_recognised(column, wanted) for column in islice(zip_longest(*rows, fillvalue=""), 3)),
        default=0,
    )
    if down >= 4 and (header is None or header.recognised < 2):
        raise InputError(
            f"{source} has its quantities in rows. Transpose it, so that each row is one sample."
        )
    if header is None:
        raise InputError(f"{source} has no row of column names in its first {SEARCHED_ROWS} rows.")
    return header


def frame_of(source: str, rows: Iterable[Sequence[str]]) -> pl.DataFrame:
    """Rows of any length become columns, a batch at a time to keep few Python strings alive."""
    batches = []
    remaining = iter(rows)
    height = width = 0
    while batch := list(islice(remaining, _BATCH_ROWS)):
        height, width = height + len(batch), max(width, *map(len, batch))
        check_size(source, height - 1, width)
        columns = list(zip_longest(*batch)) or [(None,) * len(batch)]
        batches.append(
            pl.DataFrame([pl.Series(str(at), cells, pl.String) for at, cells in enumerate(columns)])
        )
    return pl.concat(batches, how="diagonal")
