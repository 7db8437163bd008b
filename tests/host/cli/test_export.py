"""`hhv export` on a model saved by XGBoost."""

import pandas as pd
import pytest
from xgboost import XGBRegressor

from hhv_codegen.importers import import_model
from hhv_codegen.model_file import save_model
from tests.codegen.importers.samples import table
from tests.support import hhv, hhv_json

NAMES = ["load", "slip", "inlet", "gear"]


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """Also puts its table, and models of it saved with and without names, in the current folder."""
    monkeypatch.chdir(tmp_path)
    x, y = table()
    frame = pd.DataFrame(x, columns=NAMES).assign(power=y + 100)
    frame.to_csv("pump.csv", index=False)
    XGBRegressor(n_estimators=10).fit(frame[NAMES], y).save_model("named.ubj")
    XGBRegressor(n_estimators=10).fit(x, y).save_model("unnamed.json")
    return frame


def export(model, *options, status=0):
    return hhv_json("export", model, "-o", "out", *options, status=status)


def test_it_writes_two_files_and_reports_the_bound(frame, tmp_path):
    result = export("named.ubj", "--name", "Pump 2", "--tolerance", "0.01", "--optimize", "size")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["pump_2.c", "pump_2.h"]
    assert 0 < result["max_error"] <= 0.01 and result["proven"] and result["flash_bytes"] > 500
    assert "PUMP_2_IN_SLIP" in (tmp_path / "out" / "pump_2.h").read_text()
    assert "measured, not proven" in hhv("export", "named.ubj", "-o", "out", "--backend", "m2cgen").stdout


def test_a_budget_is_kept_and_a_board_keeps_room_for_a_program(frame):
    fast = export("named.ubj")["flash_bytes"]
    assert export("named.ubj", "--max-flash", fast - 1)["flash_bytes"] < fast
    assert "and may take 200. " in export("named.ubj", "--max-flash", 200, status=2)["error"]
    XGBRegressor(n_estimators=300, max_depth=6).fit(frame[NAMES], frame["power"]).save_model("large.ubj")
    error = export("large.ubj", "--board", "uno", "--optimize", "speed", status=2)["error"]
    assert "has 25,256 free beside 7,000 of firmware" in error


def test_data_is_matched_by_name(frame):
    frame[frame.columns[::-1]].to_csv("reversed.csv", index=False, sep=";", decimal=",")
    frame.drop(columns="slip").to_csv("short.csv", index=False)
    expected = import_model("named.ubj", frame).id
    assert export("named.ubj", "--data", "pump.csv")["model_id"] == expected
    assert export("named.ubj", "--data", "reversed.csv")["model_id"] == expected
    assert "slip" in export("named.ubj", "--data", "short.csv", status=2)["error"]


@pytest.mark.parametrize("model", ["named.ubj", "unnamed.json"])
@pytest.mark.parametrize("cell", ["(3.2)", "3.2-"])
def test_a_number_that_cannot_be_read_does_not_narrow_a_range(frame, model, cell):
    frame = frame.astype(object)
    frame.loc[1, "slip"] = cell
    frame.to_csv("odd.csv", index=False)
    assert f"row 3: no value for slip ('{cell}')" in export(model, "--data", "odd.csv", status=2)["error"]


def test_a_model_without_names_takes_them_from_the_data_or_the_user(frame):
    frame[["power", *NAMES]].to_csv("target_first.csv", index=False)
    frame.assign(power=frame["gear"]).to_csv("ambiguous.csv", index=False)
    assert export("unnamed.json")["inputs"] == ["x0", "x1", "x2", "x3"]
    assert export("unnamed.json", "--data", "pump.csv")["inputs"] == NAMES
    assert export("unnamed.json", "--data", "target_first.csv")["inputs"] == NAMES
    assert "--inputs" in export("unnamed.json", "--data", "ambiguous.csv", status=2)["error"]
    assert export("unnamed.json", "--data", "ambiguous.csv", "--inputs", ", ".join(NAMES))["inputs"] == NAMES


def test_a_model_file_exports_as_the_model_that_it_holds(frame):
    save_model(import_model("named.ubj", frame), "pump.json")
    assert export("pump.json")["program_id"] == export("named.ubj", "--data", "pump.csv")["program_id"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.json", "There is no file absent.json"),
        ("peat", "coal-daf"),
        ("pump.csv", "is not a model saved by hhvkit, XGBoost"),
        ("named.ubj --data absent.csv", "absent.csv"),
        ("named.ubj -o pump.c", "to a folder"),
        ("named.ubj --tolerance -1", "positive number"),
        ("named.ubj --tolerance nan", "positive number"),
        ("named.ubj --tolerance 1e-12", "1e-12"),
        ("named.ubj --inputs slip,load,inlet,gear", "names its own inputs"),
        ("unnamed.json --inputs a,b,c", "4 different names"),
        ("unnamed.json --inputs a,b,c,c", "4 different names"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(frame, arguments, message, tmp_path):
    assert message in export(*arguments.split(), status=2)["error"]
    assert not (tmp_path / "out").exists()
