"""What `check` concludes, on synthetic coals and a model that was fitted to others like them."""

import json

import numpy as np
import pytest

import hhv_host
from hhv_codegen.errors import InputError
from hhv_trainer import check, train
from hhv_trainer.evaluation.moisture_error import about_moisture
from tests.support import hhv, hhv_json
from tests.trainer.tables.labs import analysed_coals, save, without

KCAL = 4.1868e-3


@pytest.fixture(scope="module")
def model():
    return train(analysed_coals(300), "linear", basis="ar").model


def new_coals(error=0.0):
    table = analysed_coals(60, seed=1)
    table["HHV"] = (table["HHV"] + error).round(3)
    dates = [f"2025-{1 + row // 10:02}-{10 + row % 10}" for row in range(60)]
    return {"Sample": [f"L{row}" for row in range(60)], "Supplier": list("abc") * 20, "Date": dates} | table


@pytest.mark.parametrize(
    ("error", "action", "words"),
    [
        (0.0, "leave", "Leave the model"),
        (0.4, "offset", "Suggested offset: +0.4"),
        (np.tile([0, 0.6, 0], 20), "train again", "differs by Supplier"),
        (np.linspace(0, 0.8, 60), "train again", "differs by month"),
        (np.random.default_rng(5).normal(0, 0.5, 60), "train again", "well above"),
        (np.eye(60)[7] * 1.2, "leave", "Outside the control limits: 1 row (L7 in row 9)"),
    ],
)
def test_it_says_whether_to_leave_offset_or_train_again(model, error, action, words):
    result = check(model, new_coals(error), basis="ar")
    assert result.advice[0] == action and words in " ".join(result.verdict)


def test_errors_by_supplier_and_by_month_are_those_of_their_rows(tmp_path):
    table = new_coals(np.tile([0, 0.6, 0], 20))
    arguments = "check", "coal", save(tmp_path, table), "--basis", "ar"
    result, errors = hhv_json(*arguments), check("coal", table, basis="ar").errors
    assert [part["bias"] for part in result["by_source"]["parts"]] == pytest.approx(
        errors.reshape(20, 3).mean(0)
    )
    months = result["by_month"]["parts"]
    assert [part["name"] for part in months] == [f"2025-0{month}" for month in range(1, 7)]
    assert [part["rmse"] for part in months] == pytest.approx(np.sqrt((errors**2).reshape(6, 10).mean(1)))
    assert "Errors by month" in hhv(*arguments, "--report", tmp_path / "r.html").stdout
    assert "Control chart" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_replicates_are_no_more_evidence_of_a_bias_than_one_row(model):
    table = analysed_coals(12, seed=1)
    thrice = {name: np.repeat(values, 3) + np.tile([-0.01, 0, 0.01], 12) for name, values in table.items()}
    once = check(model, table, basis="ar").bias_interval
    assert check(model, thrice, basis="ar").bias_interval == pytest.approx(once, abs=1e-4)


def test_figures_and_limits_are_in_the_table_s_unit(model):
    table = new_coals()
    table = without(table, "HHV") | {"GCV (kcal/kg)": table["HHV"] / KCAL}
    result = check(model, table, basis="ar", max_rmse="60kcal/kg")
    assert f"RMSE is {result.rmse / KCAL:.1f} kcal/kg as received" in result.verdict[0]
    assert result.max_rmse == pytest.approx(60 * KCAL) and result.passed
    assert not check(model, table, basis="ar", max_rmse="20 cal/g").passed
    assert "kcal/kg" in train(table, "linear", basis="ar").verdict[0]
    for limit in ("60 bar", "0,3", "-1", "nan"):
        with pytest.raises(InputError, match="--max-rmse"):
            check(model, table, basis="ar", max_rmse=limit)


@pytest.mark.parametrize(("column", "value"), [("HHV", 45.0), ("C", np.nan), ("H", 99.0)])
def test_it_fails_when_much_of_the_table_was_left_out(model, column, value):
    table = analysed_coals(12, seed=1)
    table[column][:5] = value
    result = check(model, table, basis="ar", max_rmse=1)
    assert result.rmse < 1 and not result.passed and "5 of the 12 rows" in result.verdict[-1]


def test_samples_that_await_the_calorimeter_fail_nothing(model):
    table = analysed_coals(12, seed=1)
    table["HHV"][:5] = np.nan
    assert check(model, table, basis="ar", max_rmse=1).passed


def test_it_tells_the_model_s_own_rows_which_its_file_does_not_hold(model):
    own, new = analysed_coals(300), analysed_coals(300, seed=2)
    some = {name: values[40:10:-1] for name, values in own.items()}
    assert "These are the model's own training rows" in check(model, some, basis="ar").verdict[1]
    mixed = {name: np.append(values, new[name][:40]) for name, values in some.items()}
    assert 30 <= check(model, mixed, basis="ar").seen.sum() <= 33
    assert not check(model, new, basis="ar").seen.any()
    assert len(json.dumps(model.provenance["row_filter"])) < 2 * 300


@pytest.mark.parametrize(("power", "words"), [(1, "taken off twice"), (0.4, "explains")])
def test_an_error_that_follows_the_moisture_is_named_and_gets_no_offset(model, power, words):
    table = analysed_coals(40, seed=1)
    table["HHV"] *= (1 - table["moisture"] / 100) ** power
    result = check(model, table, basis="ar")
    assert result.offset is None and words in result.moisture_error
    said = " ".join(train(table, "linear", basis="ar").verdict)
    assert "follows the moisture" in said and "beats" not in said


def test_dry_values_beside_a_moist_analysis_are_stopped_and_would_be_named(model):
    table = analysed_coals(40, seed=1)
    dry = table["HHV"] / (1 - table["moisture"] / 100)
    with pytest.raises(InputError, match="'HHV' is dry"):
        check(model, table | {"HHV": dry}, basis="ar")
    assert "on the dry basis" in about_moisture(dry, table["HHV"], table["moisture"], 0.15)


def test_verify_gives_the_same_figure_on_the_table_s_basis(tmp_path):
    table = analysed_coals(20, seed=1)
    table = {name: np.append(values, [values.mean(), values.std()]) for name, values in table.items()}
    data = save(tmp_path, table)
    checked = check("coal-daf", data, basis="ar")
    verified = hhv_host.verify(
        "coal-daf", port="sim", board="native", vectors=5, data=data, basis="ar", max_rmse="5 kcal/kg"
    )
    assert (verified.lab.rows, verified.lab.basis) == (checked.rows, checked.basis) == (20, "ar")
    assert verified.lab.rmse == pytest.approx(checked.rmse, abs=0.005)
    assert "above the limit of 5 kcal/kg" in verified.failures[0]
