"""The columns that describe a row: the sample's name, its source and its date."""

import polars as pl

from hhv_codegen.arrays import Bools
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.rows.words import listed_as, spelling, words_of

_NO_NAME = ["-", "–", "?", "n/a", "N/A", '"', "''", "〃"]


def sample_columns(sheet: Sheet) -> list[int]:
    """The likeliest first. An analyser numbers its runs in one column and names them in another."""
    spelt = [spelling(header) for header in sheet.headers]
    return [spelt.index(name) for name in dict.fromkeys(listed_as("columns", "sample")) if name in spelt]


def sample_column(sheet: Sheet) -> int | None:
    return next(iter(sample_columns(sheet)), None)


def columns_for(role: str, sheet: Sheet) -> list[int]:
    """Those whose headers name a "source" or a "date", the likeliest first."""
    names, beside = listed_as("columns", role), listed_as("columns", "beside")
    found = []
    for index, header in enumerate(sheet.headers):
        words = [word.removesuffix("名称") for word in words_of(header.partition("(")[0])]
        core = [word for word in words if word not in beside]
        if core and all(word in names for word in core):
            found.append((names.index(core[0]), index))
    return [index for _, index in sorted(found)]


def names_in(sheet: Sheet, index: int) -> pl.Series:
    """A column's text, with "" for the marks that stand for no name, or for the one above."""
    cells = sheet.text(index)
    ditto = rf"(?i)^(?:{'|'.join(listed_as('rows', 'ditto'))})[ .\d]*$"
    return cells.str.replace(ditto, "").replace(_NO_NAME, "")


def carried_down(names: pl.Series) -> pl.Series:
    """Where a name is written on the first of its rows alone, the same with the name on each."""
    blank = names == ""
    headed = (blank & ~blank.shift(1, fill_value=True)).sum()
    if not names[0] or (3 * blank.sum() < len(names) and 2 * headed < (~blank).sum()):
        return names
    return names.replace("", None).forward_fill()


def sample_names(sheet: Sheet) -> pl.Series | None:
    index = sample_column(sheet)
    return None if index is None else filled_names(sheet, index)


def row_labels(sheet: Sheet, rows: Bools, with_file: bool = False) -> list[str]:
    """How a message names these rows: "7", or "S3 in row 7", which may end "of lab.csv"."""
    names, file = sample_names(sheet), f" of {sheet.source}" if with_file else ""
    numbers = sheet.row_numbers[rows].tolist()
    return [
        f"{name[:40]} in row {number}{file}" if name else f"{number}{file}"
        for name, number in zip(
            [""] * len(numbers) if names is None else names.filter(rows), numbers, strict=True
        )
    ]


def filled_names(sheet: Sheet, index: int) -> pl.Series:
    return carried_down(names_in(sheet, index))
