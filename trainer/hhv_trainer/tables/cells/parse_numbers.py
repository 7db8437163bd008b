"""The numbers in a column of cells: decimal commas, thousands, units, and limits of detection."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hhv_codegen.arrays import FLOAT32_MAX, Bools, Floats
from hhv_codegen.model.model import Range
from hhv_trainer.tables.cells.header_words import unit_named
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.questions import AmbiguousError, Choice

_CELL = (
    r"^'?(?<below><=?|≤)?\s*(?<digits>[-+−]?[.,]?\d(?:[\d.,]|[\s'\u2019]\d{3})*)(?<exponent>[eE][-+]?\d+)?"
    r"\s*(?:(?:±|\+/-)\s*[\d.,]+|\(±?\s*[\d.,]+\))?\s*(?<unit>[^*]*)\**$"
)
# A paper's letters after a decimal, for a footnote or for means that differ. "ad" and "db" would be bases.
_LETTERS = r"([.,]\d+\)?) ?(?:[a-e]|ab|bc|cd|abc|bcd|[ᵃᵇᶜᵈᵉ]+)$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_COMMAS_GROUP = r"^[-+]?\d{1,3}(?:,\d{2,3})*,\d{3}\.\d*$|^[-+]?\d{1,3}(?:,\d{3}){2,}$"
_POINTS_GROUP = r"^[-+]?\d{1,3}(?:\.\d{3})+,\d*$|^[-+]?\d{1,3}(?:\.\d{3}){2,}$"
# As East Asian keyboards type them.
_FULL_WIDTH = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,<"}

_NARROW = pl.col("cell").str.strip_chars().str.replace_many(_FULL_WIDTH).str.replace(_LETTERS, "$1")
_SPLIT = _NARROW.str.extract_groups(_CELL)
_DIGITS = pl.col("digits").str.replace_all(r"[\s'\u2019]", "").str.replace("−", "-")
_UNGROUPED = (
    pl.when(_DIGITS.str.contains(_COMMAS_GROUP))
    .then(_DIGITS.str.replace_all(",", "", literal=True))
    .when(_DIGITS.str.contains(_POINTS_GROUP))
    .then(_DIGITS.str.replace_all(".", "", literal=True))
    .otherwise(_DIGITS)
)
_NUMBER = _UNGROUPED.str.replace(",", ".", literal=True) + pl.col("exponent").fill_null("")
_PARTS = (
    _NUMBER.cast(pl.Float64, strict=False).alias("number"),
    pl.col("unit").fill_null(""),
    (_DIGITS.str.contains(_EITHER) & pl.col("exponent").is_null()).fill_null(False).alias("either"),
    _DIGITS.str.contains(",").fill_null(False).alias("has_comma"),
    pl.col("below").is_not_null(),
)


@dataclass(frozen=True, eq=False)
class Numbers:
    # NaN where a cell holds no number.
    values: Floats
    # The cells that state each unit.
    units: dict[str, Bools]
    below_limit: int = 0


def parse_column(sheet: Sheet, index: int, plausible: Range | None = None) -> Numbers:
    """`plausible` tells 1,234 from 1.234 where only one of them could be this column's value."""
    cells, values = sheet.columns[index], sheet.plain_numbers(index)
    if cells.dtype != pl.String:
        odd = np.zeros(len(cells), bool)
    else:
        odd = np.isnan(values)
        if odd.any():
            odd &= (cells.str.len_bytes() > 0).fill_null(False).to_numpy()
    units: dict[str, Bools] = {}
    halved = np.zeros(len(values), bool)
    if odd.any():
        # Labs report few digits, so a long column has few different cells.
        texts = cells.filter(pl.Series(odd))
        distinct = texts.unique(maintain_order=True)
        position = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()
        parsed, stated, below = _parse_cells(sheet, index, distinct, plausible)
        values[odd], halved[odd] = parsed[position], below[position]
        for unit, where in stated.items():
            units[unit] = np.zeros(len(values), bool)
            units[unit][odd] = where[position]
    _apply_qualifiers(sheet, index, values, halved)
    values[halved] /= 2
    values[(np.abs(values) > FLOAT32_MAX) | sheet.overlong] = np.nan
    return Numbers(values, units, int(halved.sum()))


def _parse_cells(
    sheet: Sheet, index: int, texts: pl.Series, plausible: Range | None
) -> tuple[Floats, dict[str, Bools], Bools]:
    parts = texts.alias("cell").to_frame().lazy().select(_SPLIT).unnest("cell").select(_PARTS).collect()
    values, suffixes = parts["number"].to_numpy(writable=True), parts["unit"]
    spellings: dict[str | None, list[str]] = {}
    for suffix in filter(None, suffixes.unique().head(1000)):
        spellings.setdefault(unit_named(suffix), []).append(suffix)
    units = {unit: suffixes.is_in(known).to_numpy() for unit, known in spellings.items() if unit}
    values[~np.any([(suffixes == "").to_numpy(), *units.values()], axis=0)] = np.nan

    either, has_comma = parts["either"].to_numpy(), parts["has_comma"].to_numpy()
    # The table's own decimal mark is never a thousands separator.
    doubtful = either & np.isfinite(values) & (has_comma != (sheet.decimal == ","))
    thousands = doubtful.copy()
    settled = np.full(len(values), sheet.decimal is not None)
    if plausible and not sheet.given_decimal:
        small, large = (
            (plausible[0] <= values * scale) & (values * scale <= plausible[1]) for scale in (1, 1000)
        )
        thousands &= large | ~small
        settled |= small != large
    if (open_question := doubtful & ~settled).any():
        text = texts[int(open_question.argmax())]
        row = sheet.row_numbers[(sheet.columns[index] == text).arg_true()[0]]
        raise AmbiguousError(
            f"{sheet.source}, row {row}, column {sheet.headers[index]!r}: the comma in {text!r} could mark "
            "decimals or thousands. Give --decimal comma or --decimal point.",
            [Choice(f"the decimal mark is a {mark}", {"decimal": mark}) for mark in ("comma", "point")],
        )
    values[thousands] = np.round(values[thousands] * 1000)
    return values, units, parts["below"].to_numpy()


def _apply_qualifiers(sheet: Sheet, index: int, values: Floats, below_limit: Bools) -> None:
    """The USGS follows each column with one of letters: L is "less than", and B, G, H and N mean no value."""
    if sheet.headers[index + 1 : index + 2] == (f"{sheet.headers[index]} Q",):
        letters = sheet.text(index + 1)
        below_limit |= (letters == "L").to_numpy()
        values[letters.is_in(["B", "G", "H", "N"]).to_numpy()] = np.nan


def numeric_columns(sheet: Sheet) -> dict[int, Floats]:
    """The named columns in which at least half of the filled cells are numbers."""
    found = {}
    for index, header in enumerate(sheet.headers):
        values = parse_column(sheet, index).values if header else np.array([])
        count = np.isfinite(values).sum()
        if count and 2 * count >= (sheet.text(index) != "").sum():
            found[index] = values
    return found
