import zipfile

import numpy as np
import openpyxl
import pytest
import xlsxwriter
import xlwt

from hhv_trainer import TableOptions, predict
from hhv_trainer.tables.cells.sheet import read_sheet
from hhv_trainer.tables.read_numbers import read_numbers

HEADER = ["Sample", "Total moisture %", "C % (db)", "H % (db)", "N % (db)"]
ROWS = [["chips", 41.2, 48.6, 6.26, 0.2], ["bark", 55.0, 51.0, 5.9, 0.4]]


def as_received(data):
    return predict("biomass", data, output_basis="ar")


def expected():
    return pytest.approx(as_received(dict(zip(HEADER, zip(*ROWS, strict=True), strict=True))).value)


def xlsx(path, moistures, hidden=()):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes")
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, HEADER)
        for at, (row, (value, code)) in enumerate(zip(ROWS, moistures, strict=True), 2):
            sheet.write_row(at, 1, row)
            sheet.write(at, 2, value, book.add_format({"num_format": code}))
            sheet.set_row(at, options={"hidden": at - 2 in hidden})
    return path


@pytest.mark.parametrize(
    "moistures",
    [
        [(0.412, "0.0%"), (0.55, 10)],
        [(41.2, "0.0"), (0.55, "0.0%")],
        [(41.2, '0.0"%"'), (55, r"0.0\%")],
        [(41.2, "0%"), (55, "0%")],
    ],
)
def test_cells_formatted_as_per_cent(tmp_path, moistures):
    assert as_received(xlsx(tmp_path / "lab.xlsx", moistures)).value == expected()


def test_a_column_that_is_used_as_it_stands_keeps_what_is_stored(tmp_path):
    path = xlsx(tmp_path / "lab.xlsx", [(0.412, "0.0%"), (0.55, "0.0%")])
    assert read_numbers(path)["Total moisture %"].tolist() == [0.412, 0.55]


def test_a_formula_never_calculated_is_missing(tmp_path):
    path = xlsx(tmp_path / "zero.xlsx", [("=100-58.8", "0.0"), (55, "0.0")])
    assert as_received(path).counts() == {"missing_input": 1, "ok": 1}
    openpyxl.load_workbook(path).save(tmp_path / "empty.xlsx")
    assert read_sheet(tmp_path / "empty.xlsx", TableOptions()).cell(2, 0) == "formula never calculated"


def test_hidden_rows_are_known(tmp_path):
    path = xlsx(tmp_path / "lab.xlsx", [(41.2, "0.0"), (55, "0.0")], hidden=[1])
    assert read_sheet(path, TableOptions()).hidden.tolist() == [False, True]


def xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Lab", cell_overwrite_ok=True)
    for (row, column), value in np.ndenumerate(np.array([HEADER, *ROWS], object)):
        sheet.write(row, column, value)
    sheet.write(2, 1, 0.55, xlwt.easyxf(num_format_str="0.0%"))
    sheet.row(2).hidden = True
    book.save(path)


def ods(path):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        kind, value = ("percentage", 0.55) if value == 55 else ("float", value)
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'

    rows = "".join(
        f'<table:table-row table:visibility="{shown}">{"".join(map(cell, row))}</table:table-row>'
        for row, shown in zip([HEADER, *ROWS], ["visible", "visible", "filter"], strict=True)
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<d><table:table table:name="Lab">{rows}</table:table></d>')


@pytest.mark.parametrize("write", [xls, ods])
def test_the_other_kinds_of_workbook(tmp_path, write):
    write(tmp_path / "lab")
    result = as_received(tmp_path / "lab")
    assert result.value == expected()
    assert result.samples.analyses.sheet.hidden.tolist() == [False, True]
