"""A file as people save it gives the numbers of a clean one, or a message."""

import csv
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hhv_codegen.errors import InputError
from hhv_trainer import TableOptions, read_dataset
from hhv_trainer.tables.cells import delimited, raw_cells, size_limits
from hhv_trainer.tables.cells.parse_numbers import parse_column
from hhv_trainer.tables.cells.sheet import read_sheet
from hhv_trainer.tables.read_numbers import read_numbers
from tests.support import ROOT
from tests.trainer.tables.labs import NAMES, coals, grid, save, text

TABLE = coals()
HEADER, *ROWS = GRID = grid(TABLE)
AR = TableOptions(basis="ar")
COMMAS = [HEADER, *([cell.replace(".", ",") for cell in row] for row in ROWS)]
NAMED = [["Probe", *HEADER], *([f"Müller {at}, Süd", *row] for at, row in enumerate(ROWS))]


def assert_reads_right(source, options=AR):
    dataset = read_dataset(source, options)
    assert dataset.target.basis == "ar"
    for name in NAMES:
        assert (dataset.y if name == "HHV" else dataset.columns[name]) == pytest.approx(TABLE[name], abs=1e-9)
    return dataset


def heat_as(header, spell, rows=GRID):
    return [
        [*rows[0][:-1], header],
        *([*row[:-1], spell(hhv)] for row, hhv in zip(rows[1:], TABLE["HHV"], strict=True)),
    ]


SAVED = {
    "tabs": text(GRID, delimiter="\t"),
    "bars": text(GRID, delimiter="|"),
    "aligned with spaces": "\n".join("".join(cell.rjust(10) for cell in row) for row in GRID),
    "spaces after commas": text(GRID).replace(",", ", "),
    "semicolons and decimal commas": text(COMMAS, delimiter=";"),
    "quoted decimal commas": text(COMMAS),
    "all quoted": text(GRID, quoting=csv.QUOTE_ALL),
    "CRLF": text(GRID, lineterminator="\r\n"),
    "CR": text(GRID, lineterminator="\r"),
    "trailing separators": text(GRID).replace("\n", ",,\n"),
    "separator hint": "sep=;\n" + text(GRID, delimiter=";"),
    "titles": "Coal lab, March\nOperator,DB\n" + text(GRID),
    "empty rows and a footer": text(
        [[], [""] * 10, HEADER, [], *ROWS[:4], [""] * 10, *ROWS[4:], [], ["End"]]
    ),
    "repeated header": text([*GRID[:5], HEADER, *GRID[5:]]),
    "row of units": text([HEADER, ["%"] * 9 + ["MJ/kg"], *ROWS]),
    "units in cells": text(
        [HEADER, *([*(f"{cell} %" for cell in row[:-1]), f"{row[-1]} MJ/kg"] for row in ROWS)]
    ),
    "thousands with commas": text(heat_as("HHV kJ/kg", lambda hhv: f"{hhv * 1000:,.0f}")),
    "thousands with spaces": text(
        heat_as("HHV kJ/kg", lambda hhv: f"{hhv * 1000:,.0f}".replace(",", "\u202f"))
    ),
    "thousands with points": text(heat_as("HHV kJ/kg", lambda hhv: f"{hhv:.3f}", COMMAS), delimiter=";"),
    "Btu": text(heat_as("Btu", lambda hhv: f"{hhv / 2.326e-3:,.8f}")),
    "kcal": text(heat_as("GCV (kcal/kg)", lambda hhv: hhv / 4.1868e-3)),
    "UTF-8 with a mark": text(NAMED).encode("utf-8-sig"),
    "UTF-16": text(NAMED, delimiter="\t").encode("utf-16"),
    "Windows-1252": text(NAMED).encode("cp1252"),
    "an inch mark": text(NAMED).replace('"Müller 3, Süd"', '5" core'),
    "a line break in a cell": text(NAMED).replace("3, Süd", "3,\nSüd"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_saved_reads_as_a_clean_one(tmp_path, form):
    assert_reads_right(save(tmp_path, SAVED[form]))


@pytest.mark.parametrize(
    "rows",
    [
        [["Results, as received"], *GRID],
        [["Basis", "ar"], [], *GRID],
        [[f"{name} (ar)" for name in HEADER], *ROWS],
        [HEADER, ["%"] * 9 + ["MJ/kg"], [], ["ar"] * 10, *ROWS],
        [["Proximate (ar)", "", "", "", "Ultimate (ar)", "", "", "", "", "GCV"], [*HEADER[:-1], "ar"], *ROWS],
    ],
)
def test_a_file_that_states_its_basis_needs_no_option(tmp_path, rows):
    assert_reads_right(save(tmp_path, rows), TableOptions())


def test_a_heading_over_one_analysis_does_not_reach_the_next_column(tmp_path):
    rows = [["Proximate (ar)", "", "", "", "Ultimate (ar)"], *GRID]
    with pytest.raises(InputError, match="'HHV' does not state its basis"):
        read_dataset(save(tmp_path, rows))


def test_text_keeps_its_accents(tmp_path):
    assert assert_reads_right(save(tmp_path, SAVED["Windows-1252"])).group_names[0] == "Müller 0, Süd"
    russian = save(tmp_path, text(NAMED).replace("Müller", "Уголь").replace("Süd", "юг").encode("cp1251"))
    assert (
        assert_reads_right(russian, TableOptions(basis="ar", encoding="cp1251")).group_names[0]
        == "Уголь 0, юг"
    )


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_data_frames(frame):
    assert_reads_right(frame(TABLE))


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "lab.xlsx")
    return folder / "lab.xlsx"


NUMERIC = [HEADER, *([float(cell) for cell in row] for row in ROWS)]


def test_the_one_sheet_with_analyses_is_found_and_rows_count_as_shown(tmp_path):
    path = workbook(tmp_path, Notes=[["Who", "When"], ["lab", 3]], Empty=[], Data=[[], ["March"], *NUMERIC])
    assert assert_reads_right(path).row_numbers[0] == 4


def test_two_sheets_of_analyses_need_a_choice(tmp_path):
    path = workbook(tmp_path, March=NUMERIC[:5], April=NUMERIC)
    with pytest.raises(InputError, match=r"'March', 'April'.*--sheet"):
        read_dataset(path, AR)
    for sheet in ("april", "2"):
        assert_reads_right(path, TableOptions(basis="ar", sheet=sheet))
    with pytest.raises(InputError, match="no sheet 'May'"):
        read_dataset(path, TableOptions(basis="ar", sheet="May"))


def test_a_cell_merged_down_belongs_to_each_of_its_rows(tmp_path):
    path = workbook(
        tmp_path, Data=[[*row, "Site" if at == 0 else f"pit {at}"] for at, row in enumerate(NUMERIC)]
    )
    book = openpyxl.load_workbook(path)
    book["Data"].merge_cells("K2:K12")
    book.save(path)
    assert read_dataset(path, AR, group="Site").groups.tolist() == [0] * 11 + [1]


def test_cells_formatted_as_percentages(tmp_path):
    path = workbook(
        tmp_path, Data=[HEADER, *([*(cell / 100 for cell in row[:-1]), row[-1]] for row in NUMERIC[1:])]
    )
    assert_reads_right(path, AR)
    assert_reads_right(path, TableOptions(basis="ar", fractions=True))


def test_an_ods_file(tmp_path):
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in NUMERIC)
    with zipfile.ZipFile(tmp_path / "lab.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", f'<office:body><table:table table:name="Data">{rows}</table:table></office:body>'
        )
    assert_reads_right(tmp_path / "lab.ods")


def test_an_xls_file():
    assert_reads_right(ROOT / "tests" / "trainer" / "tables" / "cells" / "synthetic-coals.xls")


def test_text_saved_as_xls(tmp_path):
    assert_reads_right(save(tmp_path, SAVED["tabs"], "export.xls"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (text([HEADER]), "no rows of data"),
        (text(ROWS), "no row of column names"),
        (b"PK\x03\x04 cut short", "Cannot open lab.csv as a workbook"),
        (bytes(range(256)) * 9, "lab.csv"),
        (text(GRID).replace(ROWS[2][0], f'"{ROWS[2][0]}', 1), "row 4: a quote"),
        (text(GRID[:3]) + '"' + text(ROWS * 300), "row 4: a quote"),
        (text([HEADER[1:], *ROWS]), "row 2 and most others have more cells than the header"),
        (text([[*HEADER[1:], "moisture"], *ROWS]), "stands over its own column"),
        (text(list(zip(*GRID, strict=True))), "Transpose"),
        (text([*GRID, HEADER[::-1], *(row[::-1] for row in ROWS)]), "row 14: another table starts here"),
        (text(heat_as("GCV", lambda hhv: round(hhv * 100))), r"column 'GCV' does not state its unit"),
        (text(heat_as("GCV kcal/kg", lambda hhv: hhv)), "in kcal/kg. No fuel has such"),
        (
            text(heat_as("GCV kJ/kg", lambda hhv: round(hhv / 2.326e-3))),
            "If 'GCV kJ/kg' is in Btu/lb",
        ),
        (text(heat_as("NCV", lambda hhv: hhv)), "no column for higher heating value.*--column"),
        (text(TABLE | {"Carbon": TABLE["C"] + 2}), "'C' and 'Carbon' both read as C, and differ in row 2"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_doubtful_file_gets_a_message(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_dataset(save(tmp_path, content), AR)


def test_a_column_of_any_name_can_be_mapped(tmp_path):
    path = save(tmp_path, heat_as("Bomb 2", lambda hhv: hhv / 4.1868e-3))
    assert_reads_right(path, TableOptions(basis="ar", columns=("Bomb 2=hhv:ar:kcal/kg",)))


def test_a_comma_that_could_be_either_mark(tmp_path):
    path = save(tmp_path, "a;b\n1;7\n2;1,234\n")
    with pytest.raises(InputError, match=r"row 3, column 'b'.*--decimal"):
        read_numbers(path)
    assert read_numbers(path, TableOptions(decimal="comma"))["b"][1] == 1.234
    assert read_numbers(path, TableOptions(decimal="point"))["b"][1] == 1234


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[
            ("<0.01", 0.005),
            ("< 0,02", 0.01),
            ("21.0 %", 21),
            ("−3.5", -3.5),
            ("1E-2", 0.01),
            ("48.2 ± 0.3", 48.2),
        ],
        *[("48.2*", 48.2), ("1'234.5", 1234.5), (".5", 0.5), ("0", 0), ("\uff14\uff12", 42)],
        *[
            (cell, np.nan)
            for cell in ("", "-", "n.d.", "N/A", "#DIV/0!", "<LOD", ">50", "inf", "4 5", "1.2.3", "3-4")
        ],
        *[(cell, np.nan) for cell in ("2026-01-02", "ca. 5", "5 bags")],
    ],
)
def test_cells(cell, value):
    sheet = read_sheet({"a": ["1.5", cell]}, TableOptions(), ["a"])
    assert parse_column(sheet, 0).values[1] == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_limits(tmp_path, monkeypatch, limit, kind):
    path = save(tmp_path, GRID) if kind == "csv" else workbook(tmp_path, Data=NUMERIC)
    monkeypatch.setattr(size_limits, limit, 9)
    with pytest.raises(InputError, match=f"{limit[4:].lower()}, and the limit is 9"):
        read_dataset(path, AR)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([",", ",", "\n", "\n", "\r\n", "\r", '"', '"a,b"', '""', " ", "1", "é", "#"]),
        max_size=12,
    )
)
def test_the_fast_reader_gives_the_tolerant_one_s_cells(pieces):
    content = "a,b,c\n" + "".join(pieces)
    fast = delimited._regular_frame("", content, ",", 3)
    if fast is not None:
        slow = raw_cells.frame_of("", delimited._strict_records("", content, ","))
        assert fast.fill_null("").rows() == slow.fill_null("").rows()


def test_an_ordinary_file_takes_the_fast_reader():
    assert delimited._regular_frame(
        "", "Title\r\n\r\n" + text(NAMED, lineterminator="\r\n"), ",", 11
    ).shape == (
        15,
        11,
    )
