"""Each study from the command line, with its searches cut short, down to a virtual board."""

import numpy as np
import pytest

from hhv_codegen.model_file import load_model
from hhv_trainer.families import find_family
from hhv_trainer.families.papers import random_forest
from hhv_trainer.families.papers.grid_search import GridBoosting, GridNetwork, GridSvm
from hhv_trainer.studies import biomass, coal, run_study
from hhv_trainer.studies.methane_synthetic import synthetic_isotherms
from hhv_trainer.tables.write_table import write_table
from tests.support import hhv, hhv_json, measured, require
from tests.trainer.report.pages import Page


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(coal, "_QUICK_CANDIDATES", (5, 5))
    monkeypatch.setattr(random_forest, "_MAX_TREES", 20)
    monkeypatch.setattr(biomass, "_HIDDEN", range(2, 4))
    monkeypatch.setattr(GridBoosting, "COARSE", {"depth": [2, 3], "shrinkage": [0.2], "trees": [20, 60]})
    monkeypatch.setattr(GridNetwork, "COARSE", {"hidden": [2, 3]})
    monkeypatch.setattr(GridSvm, "COARSE", {"cost": [10.0], "epsilon": [0.1], "gamma": [0.01, 0.1]})


def synthetic_fuels(rows, seed=0):
    """Dry ash-free analyses whose heating value rests on C and H alone."""
    rng = np.random.default_rng(seed)
    table = {"C": rng.uniform(68, 88, rows), "H": rng.uniform(4, 6, rows)}
    table |= {"N": rng.uniform(1, 2, rows), "S": rng.uniform(0.3, 2, rows)}
    table["O"] = 100 - sum(table.values())
    table["HHV"] = 0.46 * table["C"] + 1.4 * table["H"] - 11.5 + rng.normal(0, 0.2, rows)
    return {name: values.round(3) for name, values in table.items()}


def run_with_files(tmp_path, *arguments):
    """The result and the page, once it is certain that they agree and that every model was saved."""
    report = tmp_path / "report.html"
    result = hhv_json("study", *arguments, "--jobs", 1, "--report", report, "--save", tmp_path / "models")
    page = Page(report)
    assert page.lead == result["verdict"][0]
    assert page.headings[:2] == ["What was read", "Comparison"]
    assert {"The search's progress", "The cost on a device", "How to repeat this run"} <= set(page.headings)
    for name, figures in result["models"].items():
        assert f"{figures['rmse']:.3f}" in page.row(name)
        assert find_family(figures["family"])
        model = load_model(result["saved"][name])
        assert (model.metrics["rmse"], list(model.input_names)) == (figures["rmse"], figures["inputs"])
    return result, page


def assert_verified(result, names):
    require("cc")
    for name in names:
        record = hhv_json(
            "verify", result["saved"][name], "--port", "sim", "--board", "native", "--vectors", 300
        )
        assert (record["passed"], record["bits_compared"], record["mismatches"]) == (True, True, 0), name


def test_the_coal_study(tmp_path):
    write_table(tmp_path / "coal.csv", synthetic_fuels(60))
    result, page = run_with_files(tmp_path, "coal", tmp_path / "coal.csv", "--basis", "daf")
    models = result["models"]
    assert list(models) == ["xgboost", "random-forest", "m5", "mlr", *(f"F{n}" for n in range(1, 9))]
    assert result["oxygen_dropped"]
    assert models["xgboost"]["inputs"] == ["C", "H", "N", "S"]
    assert {figures["rows"] for figures in models.values()} == {12}
    assert 0.1 < models["mlr"]["rmse"] < 0.3 < models["random-forest"]["rmse"] < 1.5
    assert list(result["mean_absolute_shap"])[:2] == ["C", "H"]
    assert "First- and second-order dependence" in page.headings
    assert_verified(result, ["xgboost", "random-forest", "m5", "mlr", "F3"])


@pytest.mark.parametrize(("ash", "basis"), [(True, "daf"), (False, "dry")])
def test_dry_coals_become_ash_free_where_their_ash_is_known(ash, basis):
    organic = np.linspace(0.8, 0.95, 20)
    table = {name: values * organic for name, values in synthetic_fuels(20).items()}
    study = run_study("coal", table | ({"ash": 100 - 100 * organic} if ash else {}), basis="dry", jobs=1)
    assert study.dataset.target.basis == basis
    assert ("studied as it is" in study.dataset.notes[-1]) != ash
    np.testing.assert_allclose(study.dataset.y, table["HHV"] / (organic if ash else 1), rtol=1e-5)


def test_the_biomass_study(tmp_path):
    write_table(tmp_path / "fuels.csv", synthetic_fuels(40))
    result, page = run_with_files(tmp_path, "biomass", tmp_path / "fuels.csv", "--basis", "daf")
    regression = result["regression"]
    assert regression["inputs"] == ["C", "H"]
    assert regression["coefficients"]["C"] == pytest.approx(0.46, abs=0.02)
    assert regression["equation"] in page.text
    assert {"C", "H"} <= set(result["mars"]["inputs"])
    network = result["models"]["ann-3-9-1"]
    assert network["settings"]["layers"] == "3-9-1"
    assert network["all_rows"]["rmse"] < network["rmse"]
    assert_verified(result, ["mars", "ann-3-9-1", "ann-br-2-8-1", "ann-scg-mars-inputs"])


def test_the_biomass_study_finds_nothing_in_noise():
    table = synthetic_fuels(24)
    table["HHV"] = np.random.default_rng(1).normal(32, 1, 24)
    table["C"] = 78 + table["C"] / 100
    del table["O"]
    study = run_study("biomass", table, basis="daf", jobs=1)
    assert max(entry.metrics.r2 for entry in study.entries.values()) < 0.15
    assert max(entry.also["all_rows"].r2 for entry in study.entries.values()) > 0.15


def test_the_methane_study_on_synthetic_isotherms_says_so_everywhere(tmp_path):
    result, page = run_with_files(tmp_path, "methane")
    assert result["synthetic"]
    assert all(caption.startswith("Synthetic data.") for caption in page.captions)
    assert all("synthetic" in load_model(path).description for path in result["saved"].values())
    boosted = result["models"]["gbdt"]
    assert [boosted["training"]["rows"], boosted["validation"]["rows"], boosted["rows"]] == [792, 264, 264]
    assert boosted["r2"] > 0.85
    assert next(iter(result["importance"])) == "pressure"
    assert len(result["scenarios"]) == 12
    assert result["scenarios"]["12"]["rmse"] == boosted["rmse"]
    assert result["falling_isotherms"]["gbdt-monotone"] == 0
    # Whole isotherms only: none was cut by the split.
    assert [len(isotherm["rows"]) for isotherm in result["langmuir"]] == [8] * 33
    assert_verified(result, result["models"])


def test_only_the_scenarios_whose_columns_exist_are_run():
    table = synthetic_isotherms(samples=12)
    for name in "sample", "vitrinite", "moisture":
        del table[name]
    study = run_study("methane", table, jobs=1)
    assert list(study.results["scenarios"]) == ["1", "2", "5", "8"]
    assert all(len(isotherm["rows"]) == 8 for isotherm in study.results["langmuir"])


@pytest.mark.parametrize(
    ("family", "setting"),
    [
        ("mlr", None),
        ("mars", "max_terms=9"),
        ("m5", None),
        ("random-forest", "mtry=2"),
        ("gbdt", "depth=4"),
        ("gbdt-monotone", "trees=30"),
        ("ann-grid", "hidden=4"),
        ("svm", "cost=3"),
    ],
)
def test_each_family_trains_on_its_own(tmp_path, family, setting):
    write_table(tmp_path / "isotherms.csv", synthetic_isotherms(samples=60))
    arguments = tmp_path / "isotherms.csv", "-o", tmp_path / "m.json", "--target", "adsorption", "--jobs", 1
    result = hhv_json("train", *arguments, "--model", family, *(["--set", setting] if setting else []))
    assert result["r2"] > 0.5
    if setting and family != "mars":
        name, value = setting.split("=")
        assert result["settings"][name] == int(value)


def test_a_few_measured_coals_are_left_out_in_turn():
    text = hhv("study", "methane", measured("methane-isotherms.csv"), "--jobs", 1).stdout
    assert "With only 3 coals, each was left out in turn" in text
    assert "too few to tell" in text
    assert "synthetic" not in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["coal"], "needs a table"),
        (["biomass", "--basis", "dry"], "name its file"),
        (["biomass", "--seed", "-1"], "seed"),
        (["biomass", "TABLE", "--basis", "daf", "--target", "S"], "predicts HHV"),
        (["methane", "TABLE"], "adsor"),
        (["methane", "--inputs", "ash,FC"], "pressures"),
        (["coal", "TABLE", "--basis", "daf", "--report", "TABLE"], "fuels.csv"),
        (["coal", "TABLE", "--basis", "daf", "--report", "LINK"], "is an input"),
    ],
)
def test_what_cannot_be_studied_is_refused(tmp_path, arguments, message):
    path = tmp_path / "fuels.csv"
    write_table(path, synthetic_fuels(20))
    before = path.read_bytes()
    files = {"TABLE": path, "LINK": tmp_path / "link.html"}
    files["LINK"].hardlink_to(path)
    result = hhv("study", *(files.get(word, word) for word in arguments), status=2)
    assert message in result.stderr
    assert path.read_bytes() == before
