"""A table's cells, as the user wrote them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.errors import InputError
from hhv_trainer.tables.cells.find_header import SURELY_A_HEADER, count_recognised
from hhv_trainer.tables.cells.open_file import read_cells
from hhv_trainer.tables.cells.parse_header import key, parse_header
from hhv_trainer.tables.cells.raw_cells import RawCells
from hhv_trainer.tables.cells.size_limits import check_size
from hhv_trainer.tables.options import DECIMAL_MARKS, Frame, TableData, TableOptions

# Numbers whose mark cannot be a thousands separator.
_DECIMAL = r"^[<\s-]*(?:0{0}\d+|\d{{4,}}{0}\d+|[\d{1}]*{0}(?:\d\d?|\d{{4,}}))\s*(?:%|\w+/\w+)?\s*$"
_COMMA_AS_POINT = pl.first().str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)


def listed(items: Sequence[str], limit: int) -> str:
    return ", ".join([*items[:limit], "..."] if len(items) > limit else items)


@dataclass(frozen=True, eq=False)
class Sheet:
    source: str
    headers: tuple[str, ...]
    # Without the units and bases from other rows of the header.
    names: tuple[str, ...]
    columns: tuple[pl.Series, ...]
    # As a spreadsheet counts them.
    row_numbers: Ints
    # Rows with more cells than the header has names, so that no cell is surely in its own column.
    overlong: Bools
    # Rows that a workbook hides, by hand or by a filter. They are read like any other.
    hidden: Bools
    titles: tuple[str, ...] = ()
    given_decimal: str | None = None
    # Of a text file.
    separator: str | None = None
    # The columns of a workbook in which every number is stored as 0.412 and written here as 41.2%.
    percent_columns: frozenset[int] = frozenset()
    # Only to save time: each reading that is tried asks for the same columns again.
    _texts: dict[int, pl.Series] = field(default_factory=dict, init=False, repr=False)
    _numbers: dict[int, Floats] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self.row_numbers.setflags(write=False)
        self.overlong.setflags(write=False)
        self.hidden.setflags(write=False)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, if the user gave it or the first rows show just one."""
        if self.given_decimal:
            return DECIMAL_MARKS[self.given_decimal]
        cells = pl.concat([column.head(1000).cast(pl.String) for column in self.columns])
        patterns = {".": _DECIMAL.format(r"\.", ","), ",": _DECIMAL.format(",", ".")}
        marks = [mark for mark, pattern in patterns.items() if cells.str.contains(pattern).any()]
        return marks[0] if len(marks) == 1 else None

    def only(self, rows: Ints) -> "Sheet":
        """The same table with just these rows, which are in order."""
        if len(rows) == len(self):
            return self
        return replace(
            self,
            columns=tuple(column.gather(rows) for column in self.columns),
            row_numbers=self.row_numbers[rows],
            overlong=self.overlong[rows],
            hidden=self.hidden[rows],
        )

    def find(self, name: str) -> int | None:
        """The column of exactly that name, or else of that name but for case and punctuation."""
        for spell in (str.strip, key):
            for texts in (self.headers, self.names):
                matches = [index for index, text in enumerate(texts) if spell(text) == spell(name) != ""]
                if len(matches) > 1:
                    raise InputError(f"{self.source} has {len(matches)} columns called {name!r}. Rename one.")
                if matches:
                    return matches[0]
        return None

    def first_called(self, *names: str) -> int | None:
        """The first column with one of these names, which are given as `key` spells them."""
        return next((self._keys.index(name) for name in names if name in self._keys), None)

    @cached_property
    def _keys(self) -> list[str]:
        return [key(header) for header in self.headers]

    def require(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            raise InputError(f"{self.source} has no column {name!r}. {self.listing()}")
        return index

    def listing(self) -> str:
        shown = [repr(header[:40]) for header in self.headers if header]
        return f"Its columns are {listed(shown, 30)}."

    def text(self, index: int) -> pl.Series:
        if index not in self._texts:
            self._texts[index] = self.columns[index].cast(pl.String).str.strip_chars().fill_null("")
        return self._texts[index]

    def plain_numbers(self, index: int) -> Floats:
        """The cells that hold a number and nothing else, with NaN for the rest."""
        if index not in self._numbers:
            cells = self.columns[index]
            if cells.dtype == pl.String and self.decimal == ",":
                # A point may then group thousands, so such a cell is not plain.
                cells = cells.to_frame().select(_COMMA_AS_POINT).to_series()
            self._numbers[index] = cells.cast(pl.Float64, strict=False).to_numpy()
        return self._numbers[index].copy()

    def has_numbers(self, index: int) -> bool:
        column = self.columns[index]
        if len(column) and any(map(str.isdigit, str(column[0]))):
            return True
        return any(cells.cast(pl.String).str.contains(r"\d").any() for cells in (column.head(100), column))

    def cell(self, index: int, row: int) -> str:
        value = self.columns[index][int(row)]
        return "" if value is None else str(value).strip()


def read_sheet(
    data: TableData, options: TableOptions, wanted: Collection[str] = (), *, may_be_empty: bool = False
) -> Sheet:
    """`wanted` names columns other than the known quantities, which helps to find the header."""
    if not isinstance(data, str | Path):
        return _from_frame(data, options)
    mapped = [mapping.rpartition("=")[0] for mapping in options.columns]
    sheet = _from_cells(read_cells(Path(data), options, [*wanted, *mapped]), options)
    if not len(sheet) and not may_be_empty:
        raise InputError(f"{sheet.source} has a header but no rows of data.")
    return sheet


def _from_frame(frame: Frame | Mapping[str, object], options: TableOptions) -> Sheet:
    if not isinstance(frame, Mapping) and not hasattr(frame, "columns"):
        raise InputError(
            f"The data must be a file, a data frame or named columns, not {type(frame).__name__}."
        )
    names = list(frame if isinstance(frame, Mapping) else frame.columns)
    arrays = [np.atleast_1d(np.asarray(frame[name])) for name in names]
    if len({array.shape for array in arrays}) != 1 or arrays[0].ndim != 1 or not len(arrays[0]):
        raise InputError(
            "The data must have columns of one length, each with its own name and at least one row."
        )
    rows = len(arrays[0])
    check_size("The data", rows, len(arrays))
    columns = [
        pl.Series(array, nan_to_null=True)
        if array.dtype.kind in "iuf"
        else pl.Series(
            [None if str(cell) in ("nan", "None", "<NA>") else str(cell) for cell in array], dtype=pl.String
        )
        for array in arrays
    ]
    headers = tuple(map(str, names))
    numbers = np.arange(rows, dtype=np.int64) + 2
    none = np.zeros(rows, bool)
    return Sheet("the data", headers, headers, tuple(columns), numbers, none, none, (), options.decimal)


def _repeated_headers(raw: RawCells, body: pl.DataFrame) -> Bools:
    """The rows that repeat the header, as pasted reports do. One that changes it is refused."""
    names = raw.header.names
    index = next((at for at, name in enumerate(names) if parse_header(name).quantity), 0)
    cells = body[:, index]
    words = cells.filter(cells.str.contains(r"^\s*[^\d\s]")).unique(maintain_order=True).head(1000)
    suspects = [word for word in words if word.strip() == names[index] or parse_header(word).quantity]
    repeats = np.zeros(len(body), bool)
    for row in cells.is_in(pl.Series(suspects, dtype=pl.String).implode()).arg_true().head(100_000):
        texts = tuple((cell or "").strip() for cell in body.row(row))
        repeats[row] = texts[: len(names)] == names
        if not repeats[row] and count_recognised(texts, ()) >= SURELY_A_HEADER:
            raise InputError(
                f"{raw.source}, row {row + raw.header.first_data_row + 1}: another table starts here, "
                "with other column names. Put it in a file or on a sheet of its own."
            )
    return repeats


def _from_cells(raw: RawCells, options: TableOptions) -> Sheet:
    header = raw.header
    body = raw.cells[header.first_data_row :]
    named = len(header.headers)

    def any_filled(columns: list[str]) -> Bools:
        filled = (pl.col(name).str.contains(r"\S").fill_null(False) for name in columns)
        return (
            body.select(pl.any_horizontal(filled)).to_series().to_numpy()
            if columns
            else np.zeros(len(body), bool)
        )

    kept = any_filled(body.columns) & ~_repeated_headers(raw, body)
    row_numbers = np.flatnonzero(kept) + header.first_data_row + 1
    overlong = any_filled(body.columns[named:])[kept]
    if 2 * overlong.sum() > len(overlong):
        raise InputError(
            f"{raw.source}: row {row_numbers[overlong][0]} and most others have more cells than the header "
            f"has names ({named}), so the names may stand over the wrong columns. Give every column a name, "
            "and put numbers with a decimal comma in quotes."
        )
    width = body.width if overlong.any() else named
    unnamed = ("",) * (width - named)
    columns = (body if kept.all() else body.filter(pl.Series(kept))).get_columns()[:width]
    return Sheet(
        raw.source,
        header.headers + unnamed,
        header.names + unnamed,
        tuple(columns),
        row_numbers,
        overlong,
        np.isin(row_numbers - 1, raw.hidden_rows),
        header.titles,
        options.decimal,
        raw.separator,
        raw.percent_columns,
    )
