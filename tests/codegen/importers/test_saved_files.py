"""A library's file gives the model that its object does, and works as MODEL for every command."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from click.testing import CliRunner
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping
from sklearn.cross_decomposition import PLSRegression
from xgboost import XGBClassifier, XGBRegressor

import hhv_host
import hhv_trainer
from hhv_codegen.errors import InputError, ToolError
from hhv_codegen.importers import import_model
from hhv_host.cli import main
from tests.codegen.importers.samples import assert_gives, counts, table, targets, to_onnx

pytestmark = pytest.mark.filterwarnings("ignore")
CAT = {"iterations": 4, "depth": 2, "verbose": 0, "allow_writing_files": False}
SAVED = {
    "model.txt": (LGBMClassifier(n_estimators=3, verbose=-1), lambda m, path: m.booster_.save_model(path)),
    "model.cbm": (CatBoostClassifier(**CAT), lambda m, path: m.save_model(str(path))),
    "model.json": (CatBoostClassifier(**CAT), lambda m, path: m.save_model(str(path), format="json")),
    "model.ubj": (XGBClassifier(n_estimators=3), lambda m, path: m.save_model(path)),
}


def saved(name, folder):
    x, y = table()
    frame = pd.DataFrame(x, columns=["carbon", "sulfur", "cold", "step"])
    frame.to_csv(folder / "rows.csv", index=False)
    estimator, save = SAVED[name]
    save(estimator.fit(frame, targets(y)["three"]), folder / name)
    return estimator, frame, folder / name


@pytest.mark.parametrize("name", SAVED)
def test_a_classifiers_file_is_exported_described_and_used(name, tmp_path):
    estimator, frame, path = saved(name, tmp_path)
    assert import_model(path, frame).id == import_model(estimator, frame).id
    model = hhv_host.export(path, tmp_path / "c", data=tmp_path / "rows.csv").compiled.model
    assert_gives(model, frame, estimator.predict_proba(frame), estimator.predict(frame))
    assert "carbon" in str(hhv_trainer.info(path))
    results = hhv_trainer.predict(path, tmp_path / "rows.csv").results()
    assert [int(label) for label in results["class"]] == np.ravel(estimator.predict(frame)).tolist()
    np.testing.assert_allclose(results["2_pred"], estimator.predict_proba(frame)[:, 2], atol=1e-6)
    with pytest.raises(InputError, match="is a classifier"):
        hhv_trainer.check(path, tmp_path / "rows.csv")


@pytest.mark.parametrize("name", ["model.txt", "model.cbm"])
def test_a_file_cut_short_is_named_for_what_it_is(name, tmp_path):
    path = saved(name, tmp_path)[2]
    content = path.read_bytes()
    for length in range(20, content.find(b"end of trees") % len(content), 311):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"is a (LightGBM|CatBoost) model that is cut short"):
            import_model(path)


def test_only_binary_files_need_their_library(tmp_path, monkeypatch):
    paths = {name: saved(name, tmp_path)[2] for name in SAVED}
    for library in ("lightgbm", "catboost", "xgboost"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ToolError, match="pip install catboost"):
        import_model(paths.pop("model.cbm"))
    assert all(import_model(path).classes for path in paths.values())


def test_lightgbm_stops_where_its_own_predict_does(tmp_path):
    x, y = table()
    estimator = LGBMRegressor(learning_rate=0.9, min_child_samples=2, verbose=-1)
    estimator.fit(x[:80], y[:80], eval_set=[(x[80:], y[80:])], callbacks=[early_stopping(5, verbose=False)])
    estimator.booster_.save_model(path := tmp_path / "model.txt")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    for source in (estimator, estimator.booster_, path):
        assert_gives(import_model(source, x), x, estimator.predict(x))


def test_several_outputs_take_a_unit_each_and_are_predicted_without_ranges(tmp_path):
    x, y = table()
    estimator = PLSRegression(2).fit(x, targets(y)["several"])
    (path := tmp_path / "pls.onnx").write_bytes(to_onnx(estimator, x[:1]).SerializeToString())
    frame = pd.DataFrame(x, columns=list("abcd"))
    compiled = hhv_host.export(path, tmp_path / "c", data=frame, output_unit="MJ/kg,%,kW").compiled
    assert [item.unit for item in compiled.model.outputs] == ["MJ/kg", "%", "kW"] and "kW" in compiled.header
    results = hhv_trainer.predict(path, frame).results()
    np.testing.assert_allclose([results[f"y{k}_pred"] for k in range(3)], estimator.predict(x).T, atol=1e-4)


def test_the_command_line_takes_a_sentinel_and_a_unit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, y = counts(500)
    x[::9, 1] = -999
    (estimator := XGBRegressor(n_estimators=9, missing=-999).fit(x, y)).save_model("m.json")
    pd.DataFrame(x, columns=list("abc")).to_csv("rows.csv", index=False)
    export = ["export", "m.json", "--data", "rows.csv", "-o", "c", "--output-unit", "kW"]
    predict = ["predict", "m.json", "rows.csv", "-o", "out.csv"]
    for command in (export, predict):
        stopped = CliRunner().invoke(main, command)
        assert stopped.exit_code == 2 and "--missing -999" in stopped.output
        assert CliRunner().invoke(main, [*command, "--missing", "-999"]).exit_code == 0
    assert '#define M_UNIT "kW"' in Path("c/m.h").read_text()
    np.testing.assert_allclose(pd.read_csv("out.csv")["hhv_pred"], estimator.predict(x), rtol=1e-5)


OLD = Path(__file__).parent / "from_0_1_0"


@pytest.mark.parametrize(("case", "expected"), json.loads((OLD / "ids.json").read_text()).items())
def test_a_file_and_its_table_give_the_id_that_release_0_1_0_gave(case, expected):
    """Commit ba44721 printed these ids, which its devices report. The models and rows are synthetic."""
    name, _, data = case.partition(" ")
    assert hhv_trainer.load(OLD / name, data=OLD / data if data else None).id == expected
