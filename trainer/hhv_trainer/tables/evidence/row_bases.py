"""Sheets that give each row's basis: in columns of their own, or in a heading over a section of rows."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

import numpy as np
import polars as pl

from hhv_codegen.arrays import Bools
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.tables.analysis.reading import RowBases
from hhv_trainer.tables.analysis.trace import Traced, consulting
from hhv_trainer.tables.cells.find_header import ANALYSIS_PARTS, analyses_named
from hhv_trainer.tables.cells.header_words import basis_named, normalised, word_list
from hhv_trainer.tables.cells.parse_header import is_fuel_quantity, parse_header, parse_mapping
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.labels import LabelledColumns
from hhv_trainer.tables.questions import AmbiguousError

_FEW = 12
_BASIS_WORD = word_list("basis")
_SURELY_BASES = ("basis", "inputbasis", "reportingbasis", "analysisbasis")


def bases_by_row(columns: LabelledColumns, default: Traced[str | None]) -> Mapping[int, RowBases]:
    """For each column whose rows the sheet gives bases to, the rows on each basis."""
    sheet = columns.sheet
    parts = [index for index, label in columns.labels.items() if is_fuel_quantity(label.quantity or "")]
    if found := _basis_columns(columns):
        rows = {index: _rows(sheet, index, sheet.text(index), default) for index in found}
        return {index: rows[by] for index, by in _governed(columns, parts, found).items()}
    headings = _section_headings(sheet, columns.labels)
    return {} if headings is None else dict.fromkeys(parts, _rows(sheet, 0, headings, default))


def _rows(sheet: Sheet, index: int, cells: pl.Series, default: Traced[str | None]) -> RowBases:
    rows: dict[str, Bools] = {}
    for text in cells.unique(maintain_order=True):
        basis = basis_named(text) if text else default.value
        where = (cells == text).to_numpy()
        if basis:
            rows[basis] = rows.get(basis, np.False_) | where
        elif text:
            raise AmbiguousError(
                f"{sheet.source}, row {sheet.row_numbers[where][0]}, column {sheet.headers[index]!r}: "
                f"{text!r} is not one of {', '.join(BASES)}. Correct it, or rename the column and "
                "give --basis."
            )
    return Traced(MappingProxyType(rows), consulting(index) | default.trace)


def _basis_columns(columns: LabelledColumns) -> list[int]:
    sheet, found = columns.sheet, []
    mapped = {sheet.find(parse_mapping(mapping)[0]) for mapping in columns.options.columns}
    # After a column of earlier predictions, a basis is theirs and may not be that of the analysis.
    end = sheet.first_called("hhvpred") or len(sheet.columns)
    sure = sheet.first_called(*_SURELY_BASES)
    for index, column in enumerate(sheet.columns[:end]):
        if index in mapped or (index in columns.labels and sheet.has_numbers(index)):
            continue
        if index == sure:
            found.append(index)
        elif column.dtype == pl.String:
            texts = [
                text for text in column.head(1000).drop_nulls().unique(maintain_order=True) if text.strip()
            ]
            bases = (
                {basis_named(text) for text in texts[:_FEW]} if texts and basis_named(texts[0]) else {None}
            )
            # One alone could be anything: AR is also Arkansas.
            if None not in bases and (len(bases) > 1 or _BASIS_WORD.search(normalised(sheet.headers[index]))):
                found.append(index)
    return found


def _governed(columns: LabelledColumns, parts: list[int], found: list[int]) -> dict[int, int]:
    """For each column, the column of bases that speaks of it: "Moisture basis" says nothing of the carbon."""
    headers = columns.sheet.headers
    subjects = {index: _BASIS_WORD.sub(" ", normalised(headers[index])) for index in found}
    own = {parse_header(text).quantity: index for index, text in subjects.items()}
    analyses = {name: index for index, text in subjects.items() for name in analyses_named(text)}
    general = [at for at in found if not parse_header(subjects[at]).quantity and at not in analyses.values()]
    if "C" in own and not {"H", "N"} & {*own}:
        analyses.setdefault("ultimate", own["C"])
    governed = {}
    for index in parts:
        name = columns.labels[index].quantity
        covering = [analyses[title] for title in sorted(analyses) if name in ANALYSIS_PARTS[title]]
        if name in own or covering:
            governed[index] = own.get(name, [*covering, 0][0])
        elif len(general) == 1:
            governed[index] = general[0]
        elif general and general[0] < min(parts):
            governed[index] = max(at for at in general if at < index)
        elif general and general[-1] > max(parts):
            governed[index] = min(at for at in general if at > index)
        elif general:
            raise AmbiguousError(
                f"{columns.sheet.source}: columns {headers[general[0]]!r} and {headers[general[1]]!r} both give "
                "bases. Name each for its subject, as in 'Moisture basis' and 'Ultimate basis'."
            )
    return governed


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
