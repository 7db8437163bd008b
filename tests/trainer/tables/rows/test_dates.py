import pytest

from hhv_trainer.tables.cells.sheet import read_sheet
from hhv_trainer.tables.options import NO_OPTIONS
from hhv_trainer.tables.rows.dates import read_dates


def dates(header, *cells):
    return read_dates(read_sheet({header: list(cells)}, NO_OPTIONS))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Date", ["2025-03-04", "2025-04-20 08:30:00"]),
        ("Sampling date", ["04/03/2025", "20/04/2025"]),
        ("Date received", ["3/4/25", "4/20/25"]),
        ("Datum", ["4.3.2025", "20.04.2025"]),
        ("Fecha de muestreo", ["4 marzo 2025", "20-abr-25"]),
        ("Date", ["March 4, 2025", "Apr 20, 2025"]),
        ("日期", ["2025年3月4日", "20250420"]),
        ("Tanggal", ["45720", "45767"]),
    ],
)
def test_dates_as_labs_write_them(header, cells):
    assert dates(header, *cells).days.astype(str).tolist() == ["2025-03-04", "2025-04-20"]


def test_dates_that_could_mean_two_things_are_not_guessed():
    assert "day or the month first" in dates("Date", "04/03/2025", "05/04/2025").problem
