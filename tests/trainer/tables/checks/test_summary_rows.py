"""Rows of means and deviations, among synthetic coals."""

from functools import partial

import numpy as np
import openpyxl
import pytest

from hhv_trainer import check, read_dataset
from tests.trainer.tables.labs import analysed_coals

DEVIATION = partial(np.std, ddof=1)


def with_rows(*summaries, at=30, of=slice(0, 30), decimals=2):
    coals = analysed_coals(30)
    table = {
        name: np.insert(
            coals[name], at, [round(of_all(coals[name][of]), decimals) for _, of_all in summaries]
        )
        for name in ("C", "H", "N", "HHV")
    }
    names = [f"S{row}" for row in range(30)]
    return {"Sample": [*names[:at], *(label for label, _ in summaries), *names[at:]]} | table


def rows_used(table):
    return len(read_dataset(table, basis="dry").y)


@pytest.mark.parametrize(
    "label",
    [
        "STDEV",
        "S.D.",
        "Std. Dev.",
        "Mean (n = 30)",
        "Mine A average",
        "Mittelwert",
        "Écart-type",
        "平均值",
        "Rata-rata",
    ],
)
def test_a_named_summary_is_left_out_whatever_its_numbers(label):
    assert rows_used(with_rows((label, lambda values: values[:7].mean() * 1.01))) == 30


@pytest.mark.parametrize("label", ["", "all"])
@pytest.mark.parametrize(
    "statistics", [[np.mean], [DEVIATION], [np.mean, DEVIATION, np.min, np.max], [np.median]]
)
@pytest.mark.parametrize("at", [0, 30])
def test_an_unnamed_summary_is_told_by_its_numbers(label, statistics, at):
    table = with_rows(*((label, statistic) for statistic in statistics), at=at)
    assert rows_used(table) == 30
    del table["Sample"]
    assert rows_used(table) == 30


def test_so_is_a_subtotal_in_the_middle_and_a_mean_that_was_typed_roughly():
    assert rows_used(with_rows(("", np.mean), at=20, of=slice(12, 20))) == 30
    assert rows_used(with_rows(("", lambda values: values.mean() + 0.1 * values.std()), decimals=1)) == 30


def test_samples_are_not_mistaken_for_summaries():
    for seed in range(10):
        table = {name: values.round(1) for name, values in analysed_coals(80, seed).items()}
        assert len(read_dataset(table, basis="ar", inputs=["ash", "moisture"]).y) == 80
    assert rows_used(with_rows(("Average refuse", lambda values: values[:2].mean()))) == 31


def test_hidden_rows_are_said_to_count(tmp_path):
    book, table = openpyxl.Workbook(), analysed_coals(12)
    for row in [list(table), *zip(*table.values(), strict=True)]:
        book.active.append(row)
    for row in (5, 6, 7):
        book.active.row_dimensions[row].hidden = True
    book.save(path := tmp_path / "lab.xlsx")
    for notes in (check("coal", path, basis="ar").notes, read_dataset(path, basis="ar").notes):
        assert any("Hidden rows are counted with the rest: 5-7." in note for note in notes)


def test_a_numbered_sample_near_the_mean_stays_though_the_summaries_follow_it():
    def near_mean(values):
        return np.mean(values) + 0.1 * DEVIATION(values)

    assert rows_used(with_rows(("S30", near_mean), ("Mean", np.mean), ("SD", DEVIATION))) == 31
    assert rows_used(with_rows(("Usual", near_mean), ("SD", DEVIATION))) == 30
