import numpy as np
import pytest

from hhv_codegen.model.status import Status
from hhv_trainer import TableOptions, check, predict, read_dataset
from hhv_trainer.tables.read_samples import read_samples
from tests.trainer.tables.labs import boie_model, coals, without

AR = TableOptions(basis="ar")


def spoilt_coals():
    table = coals(20, noise=0.1)
    table["HHV"][2], table["C"][4], table["H"][6] = -999, table["C"][4] + 9, np.nan
    return {"Sample": [f"S{row}" for row in range(18)] + ["Benzoic acid", "Mean"]} | table


def test_training_checking_and_verifying_count_the_same_rows():
    table, model = spoilt_coals(), boie_model("ar")
    expected = [row + 2 for row in range(20) if row not in (2, 4, 6, 18, 19)]
    samples = read_samples(model, table, AR)
    assert samples.row_numbers[samples.counted].tolist() == expected
    assert check(model, table, AR).row_numbers.tolist() == expected
    assert read_dataset(table, AR).row_numbers.tolist() == expected


def test_a_prediction_needs_only_sound_inputs():
    status = predict(boie_model("ar"), spoilt_coals(), AR).status
    assert {row: status[row] for row in np.flatnonzero(status)} == {
        4: Status.INCONSISTENT,
        6: Status.MISSING_INPUT,
    }


def test_no_row_counts_without_lab_values():
    assert not read_samples(boie_model("ar"), without(coals(), "HHV"), AR).counted.any()


@pytest.mark.parametrize(
    ("names", "rows"),
    [([*"abcdefgh", "Mean", "SD"], 8), (["min", "max"] * 5, 10), ([*"abcdefghi", "Standard"], 10)],
)
def test_a_table_of_anything_else_loses_its_summaries_and_keeps_its_categories(names, rows):
    table = {"Run": names, "rpm": np.arange(10.0), "wear": np.arange(10.0) ** 2}
    assert len(read_dataset(table, target="wear").y) == rows
