"""Sheets that give each row's basis: in a column of its own, or in a heading over a section of rows."""

from collections.abc import Collection
from types import MappingProxyType

import numpy as np
import polars as pl

from hhv_codegen.arrays import Bools
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.tables.analysis.reading import RowBases
from hhv_trainer.tables.analysis.trace import Traced, consulting
from hhv_trainer.tables.cells.parse_header import basis_named
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.labels import LabelledColumns

_FEW = 12


def bases_by_row(columns: LabelledColumns, default: Traced[str | None]) -> RowBases:
    """The rows on each basis, or nothing if the sheet does not say."""
    sheet, quantities = columns.sheet, columns.labels
    index = _basis_column(sheet, quantities)
    cells = _section_headings(sheet, quantities) if index is None else sheet.text(index)
    if cells is None:
        return Traced(MappingProxyType({}))
    rows: dict[str, Bools] = {}
    for text in cells.unique(maintain_order=True):
        basis = basis_named(text) if text else default.value
        where = (cells == text).to_numpy()
        if basis:
            rows[basis] = rows.get(basis, np.False_) | where
        elif text:
            raise AmbiguousError(
                f"{sheet.source}, row {sheet.row_numbers[where][0]}, column {sheet.headers[index or 0]!r}: "
                f"{text!r} is not one of {', '.join(BASES)}. Correct it, or rename the column and "
                "give --basis."
            )
    return Traced(MappingProxyType(rows), consulting(index or 0) | default.trace)


def _basis_column(sheet: Sheet, quantities: Collection[int]) -> int | None:
    # After a column of earlier predictions, a basis is theirs and may not be that of the analysis.
    end = sheet.first_called("hhvpred") or len(sheet.columns)
    for name in ("basis", "inputbasis", "reportingbasis", "analysisbasis"):
        if (named := sheet.first_called(name)) is not None and named < end:
            return named
    for index, column in enumerate(sheet.columns[:end]):
        if index not in quantities and column.dtype == pl.String:
            texts = [text for text in column.head(1000).drop_nulls().unique() if text.strip()]
            bases = {basis_named(text) for text in texts[:_FEW]}
            # One alone could be anything: AR is also Arkansas.
            if len(bases) > 1 and None not in bases:
                return index
    return None


def _section_headings(sheet: Sheet, quantities: Collection[int]) -> pl.Series | None:
    """For each row, the last row before it that holds nothing but a basis."""
    if not quantities:
        return None
    alone = pl.repeat(True, len(sheet), eager=True)
    for index in {*quantities} - {0}:
        alone &= sheet.text(index) == ""
        if not alone.any():
            return None
    first = sheet.text(0)
    # A bare "D" is more likely a sample that has no results.
    words = first.filter(alone & ~first.str.contains(r"\d")).unique()
    headings = [text for text in words if len(text) > 1 and basis_named(text)]
    if not headings:
        return None
    return first.set(~(alone & first.is_in(headings)), None).forward_fill().fill_null("")
