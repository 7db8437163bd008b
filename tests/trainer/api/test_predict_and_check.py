"""`hhv predict` and `hhv check`."""

import csv
import io
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from hhv_codegen.errors import InputError
from hhv_codegen.model_file import save_model
from hhv_trainer import check, predict
from hhv_trainer.tables.write_table import csv_text
from tests.support import ROOT, hhv, hhv_json, require
from tests.trainer.tables.labs import boie, boie_model, coals, dried, grid, save, text

TABLE = coals()
ADDED = ["hhv_pred", "hhv_low", "hhv_high", "basis", "unit", "status"]
EXAMPLE = ROOT / "examples" / "coal-synthetic.csv"


@pytest.fixture
def model(tmp_path):
    save_model(boie_model("daf"), tmp_path / "model.json")
    return tmp_path / "model.json"


def predicted(model, data, *options):
    return pd.read_csv(io.StringIO(hhv("predict", model, data, "--basis", "ar", *options).stdout))


def test_every_row_and_cell_is_kept_and_bad_rows_get_no_number(tmp_path, model):
    rows = [["007", *row, "a, b"] for row in grid(TABLE)]
    rows[0][0] = rows[0][-1] = "Note"
    rows[1][5], rows[2][5], rows[3][2], rows[4][1] = "n.d.", "2925.91", f"{TABLE['ash'][2] + 9:.2f}", "150"
    rows[5][5], rows[5][9] = f"{TABLE['C'][4] - 10:.2f}", f"{TABLE['S'][4] + 10:.2f}"
    facts = hhv_json("predict", model, save(tmp_path, rows), "--basis", "ar", "-o", tmp_path / "out.csv")
    written = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row[:12] for row in written] == rows
    assert written[0][12:] == ADDED
    assert [row[-1] for row in written[1:7]] == [
        "missing_input",
        "out_of_range",
        "inconsistent",
        "out_of_range",
        "outside_training",
        "ok",
    ]
    assert [row[12:15] for row in written[1:5]] == [["", "", ""]] * 4
    assert [float(row[12]) for row in written[6:]] == pytest.approx(boie(TABLE)[5:], abs=1e-4)
    assert facts["problems"][0] == {"row": 2, "reason": "no value for C ('n.d.')"}
    assert facts["problems"][3] == {"row": 5, "reason": "moisture of 150 wt% is impossible"}


def test_the_interval_is_converted_with_the_value(tmp_path, model):
    result = predicted(model, save(tmp_path, TABLE), "--output-basis", "dry", "--output-unit", "kcal/kg")
    dry = dried(TABLE)
    assert result["hhv_pred"].to_numpy() == pytest.approx(boie(dry) / 4.1868e-3, abs=0.02)
    assert (result["hhv_high"] - result["hhv_low"]).to_numpy() == pytest.approx(
        0.8 * (1 - dry["ash"] / 100) / 4.1868e-3, abs=0.02
    )
    assert (set(result["basis"]), set(result["unit"])) == ({"dry"}, {"kcal/kg"})


def test_net_value_rank_and_explanation(tmp_path, model):
    result = predicted(model, save(tmp_path, TABLE), "--net", "--rank", "--explain")
    dry, moisture = dried(TABLE), TABLE["moisture"]
    net = (boie(dry) - 0.2122 * dry["H"] - 0.0008 * (dry["O"] + dry["N"])) * (
        1 - moisture / 100
    ) - 0.02443 * moisture
    assert result["net_pred"].to_numpy() == pytest.approx(net, abs=1e-4)
    assert result["astm_rank"].str.contains("bituminous").all()
    assert result.filter(regex="baseline|effect_").sum(axis=1).to_numpy() == pytest.approx(
        boie(TABLE), abs=5e-4
    )


def test_the_output_can_be_predicted_again(tmp_path, model):
    first = tmp_path / "first.csv"
    hhv(
        "predict",
        model,
        save(tmp_path, TABLE),
        "--basis",
        "ar",
        "--output-basis",
        "dry",
        "--output-unit",
        "Btu/lb",
        "-o",
        first,
    )
    again = predicted(model, first)
    assert again["hhv_pred"].to_numpy() == pytest.approx(boie(TABLE), abs=1e-4)
    assert set(again["input_unit"]) == {"Btu/lb"}
    assert hhv_json("check", model, first, "--basis", "ar")["rmse"] < 1e-3


def test_no_input_is_overwritten(tmp_path, model):
    data = save(tmp_path, TABLE)
    (tmp_path / "link.csv").hardlink_to(data)
    for output in (data, tmp_path / "link.csv", model):
        assert "is an input" in hhv("predict", model, data, "--basis", "ar", "-o", output, status=2).stderr
    hhv("check", model, data, "--basis", "ar", "--report", data, status=2)
    (page := tmp_path / "link.html").hardlink_to(data)
    assert "is an input" in hhv("check", model, data, "--basis", "ar", "--report", page, status=2).stderr
    assert data.read_text() == text(TABLE)


def test_formulas_stay_text_in_csv():
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@x", " =1", "\t=1", "-", "-1.5", "-1,5", "a=b"]
    written = list(csv.reader(io.StringIO(csv_text({"=name": cells, "x": np.full(10, np.nan)}))))
    assert written[0] == ["'=name", "x"]
    assert written[1:] == [[f"'{cell}" if at < 6 else cell, ""] for at, cell in enumerate(cells)]


def test_text_stays_text_and_numbers_are_numbers_in_a_workbook(tmp_path, model):
    names = ["=1+1", "007", "1-2", "1E5", "12345678901234567", "Süd"] * 2
    hhv(
        "predict",
        model,
        save(tmp_path, {"Sample": names} | TABLE),
        "--basis",
        "ar",
        "-o",
        tmp_path / "out.xlsx",
    )
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows)[1:]
    assert [(row[0].value, row[0].data_type) for row in rows] == [(name, "s") for name in names]
    assert [row[5].value for row in rows] == TABLE["C"].tolist()
    assert [row[11].value for row in rows] == pytest.approx(boie(TABLE), abs=1e-4)


@pytest.mark.parametrize("named", [True, False])
def test_an_xgboost_model_of_something_else(tmp_path, named):
    from xgboost import XGBRegressor

    frame = pd.DataFrame(
        np.random.default_rng(0).uniform(-500, 500, (60, 3)).round(1), columns=["C", "V", "rpm"]
    )
    frame.loc[::7, "V"] = np.nan
    x = frame if named else frame.to_numpy()
    fitted = XGBRegressor(n_estimators=5, n_jobs=1).fit(x, frame["C"] + frame["V"].fillna(900))
    fitted.save_model(tmp_path / "xgb.json")
    frame[["rpm", "V", "C"]].assign(other=1).to_csv(tmp_path / "rows.csv", index=False)
    arguments = ["predict", tmp_path / "xgb.json", tmp_path / "rows.csv"]
    if not named:
        assert "--inputs" in hhv(*arguments, status=2).stderr
        arguments += ["--inputs", "C,V,rpm"]
    assert [row["hhv_pred"] for row in hhv_json(*arguments)["predictions"]] == pytest.approx(
        fitted.predict(x), abs=1e-3
    )
    assert "no model of heating values" in hhv(*arguments, "--net", status=2).stderr


def test_a_virtual_board_gives_the_same_table(tmp_path, model):
    require("avr-gcc", "avrdude")
    table = TABLE | {"C": np.where(np.arange(12) == 2, np.nan, TABLE["C"])}
    data = save(tmp_path, table)
    pd.testing.assert_frame_equal(predicted(model, data, "--port", "sim"), predicted(model, data), atol=0.006)


@pytest.mark.parametrize("name", ["coal", "coal-daf", "coal-proximate"])
def test_the_built_in_coal_models_read_the_example(name):
    result = predicted(name, EXAMPLE)
    assert result["hhv_pred"].to_numpy() == pytest.approx(result["GCV MJ/kg"], abs=2)


def test_predict_loads_no_training_library():
    script = (
        "import sys; from hhv_host.cli import main; "
        f"main(['predict', 'coal', {str(EXAMPLE)!r}, '--basis', 'ar'], standalone_mode=False); "
        "sys.exit(bool({'sklearn', 'scipy', 'xgboost', 'pandas', 'matplotlib'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_check_finds_a_bias_and_gives_the_offset_on_the_model_s_basis(tmp_path, model):
    table = coals(80, noise=0.1)
    table["HHV"] += 0.6 * (1 - (table["moisture"] + table["ash"]) / 100)
    errors = boie(table) - table["HHV"]
    data = save(tmp_path, table)
    result = hhv_json("check", model, data, "--basis", "ar")
    assert (result["basis"], result["offset_basis"], result["rows"]) == ("ar", "daf", 80)
    assert (result["bias"], result["rmse"]) == pytest.approx(
        (errors.mean(), np.sqrt(np.mean(errors**2))), abs=1e-4
    )
    assert result["offset"] == pytest.approx(0.6, abs=0.05)
    assert result["rmse_after_offset"] == pytest.approx(0.1, abs=0.03)
    assert result["coverage"] < 0.2
    printed = hhv(
        "check", model, data, "--basis", "ar", "--max-rmse", 0.3, "--report", tmp_path / "r.html", status=1
    ).stdout
    assert "too few for chance" in printed
    assert f"--set {result['offset']:.3f}" in printed
    assert "Suggested offset" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("rows", [1, 80])
def test_check_suggests_no_offset_without_cause(tmp_path, model, rows):
    result = hhv_json(
        "check", model, save(tmp_path, coals(rows, noise=0.1)), "--basis", "ar", "--max-rmse", 0.3
    )
    assert (result["offset"], result["passed"], result["rows"]) == (None, True, rows)


def test_check_counts_a_surprise_and_lists_what_it_cannot_compare(tmp_path, model):
    table = coals()
    table["HHV"][:3] = np.nan, 2500, table["HHV"][2] + 3
    result = hhv_json("check", model, save(tmp_path, table), "--basis", "ar")
    assert {item["row"]: item["left_out"] for item in result["findings"]} == {2: True, 3: True, 4: False}
    assert result["rmse"] == pytest.approx(3 / np.sqrt(10), abs=1e-3)


def test_a_model_of_another_target_takes_only_columns_on_its_basis(tmp_path):
    def table(columns, name):
        return save(
            tmp_path,
            {"C": columns["C"], "H": columns["H"], "NCV": 0.3 * columns["C"] + 3 * columns["H"]},
            name,
        )

    dry, moist, model = table(dried(TABLE), "dry.csv"), table(TABLE, "ar.csv"), tmp_path / "net.json"
    hhv("train", dry, "--basis", "dry", "--target", "NCV", "--model", "mlr", "-o", model)
    answers = hhv_json("predict", model, dry, "--basis", "dry")["predictions"]
    assert [row["hhv_pred"] for row in answers] == pytest.approx(pd.read_csv(dry)["NCV"], abs=1e-4)
    assert "'C' is as received" in hhv("predict", model, moist, "--basis", "ar", status=2).stderr
    assert "Give --basis" in hhv("predict", model, moist, status=2).stderr


def test_a_column_in_another_unit_does_not_stand_in_for_a_plain_input(tmp_path):
    model = tmp_path / "slag.json"
    data = save(tmp_path, {"S (ppm)": TABLE["S"] * 1e4, "Slag": 2 * TABLE["S"]})
    hhv("train", data, "--target", "Slag", "--model", "mlr", "-o", model)
    other = save(tmp_path, {"Sulphur": TABLE["S"]}, "other.csv")
    assert "'Sulphur' is in wt%" in hhv("predict", model, other, status=2).stderr


def test_check_says_when_one_row_makes_the_error(tmp_path, model):
    table = coals(20)
    table["HHV"] += np.where(np.arange(20) == 4, 3, 0.25)
    verdict = hhv_json("check", model, save(tmp_path, table), "--basis", "ar")["verdict"]
    assert "Much of the RMSE comes from the worst row (6); for the other 19 it is 0.25." in verdict


def test_the_card_of_a_curved_correlation_has_its_equation(tmp_path):
    hhv("train", ROOT / "examples" / "biomass-lab.csv", "--model", "friedl", "-o", tmp_path / "m.json")
    equation = "- 0.232 C - 2.23 H + 0.131 N + 0.00355 C^2 + 0.0512 C H + 20.6"
    assert equation in hhv("info", tmp_path / "m.json").stdout


def test_the_calls_write_their_files_and_refuse_a_bad_path_before_they_read(tmp_path, model):
    data, absent = save(tmp_path, TABLE), tmp_path / "absent.csv"
    result = predict(model, data, basis="ar", output=tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["hhv_pred"].to_numpy() == pytest.approx(result.value, abs=1e-4)
    checked = check(model, data, basis="ar", report=tmp_path / "check.html")
    assert f"RMSE is {checked.rmse:.3f}" in (tmp_path / "check.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="is an input"):
        predict(model, absent, output=model)
    with pytest.raises(InputError, match=r"Cannot write \.ods"):
        predict(model, absent, output=tmp_path / "out.ods")
    with pytest.raises(InputError, match="HTML"):
        check(model, absent, report=tmp_path / "check.pdf")
