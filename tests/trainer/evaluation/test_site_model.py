"""Default training from a start, on synthetic coals."""

import numpy as np
import pytest

import hhv_trainer
from hhv_codegen.compiler.choose_layout import compile_model
from hhv_codegen.compiler.probe_vectors import probe_vectors
from hhv_codegen.errors import InputError
from hhv_codegen.model.status import Status
from hhv_trainer import check, load, predict
from tests.support import hhv, hhv_json
from tests.trainer.tables.labs import analysed_coals, dried, save, without

COAL = load("coal")


def site(count, seed=0, correction=lambda table: 0.0):
    """Its heating values are the built-in's, with a correction and noise of 0.15 MJ/kg."""
    table = analysed_coals(count, seed)
    x = np.column_stack([table[name] for name in COAL.input_names])
    noise = np.random.default_rng(seed).normal(0, 0.15, count)
    return table | {"HHV": (COAL.reference(x) + correction(table) + noise).round(3)}


def train(table, *family, **options):
    return hhv_trainer.train(table, *family, **{"basis": "ar", "jobs": 1, **options})


def test_with_few_rows_it_stays_near_its_start_and_accepts_what_that_accepts():
    table = site(15)
    table["HHV"][3] += 2.5
    result = train(table)
    model = result.model
    assert (result.family, model.input_names, result.built_in.name) == ("site", COAL.input_names, "coal")
    assert "built-in coal does as well" in " ".join(result.verdict)
    assert check(model, site(200, 1), basis="ar").rmse < 0.19
    probes = probe_vectors(COAL, 500)
    assert (model.status(probes)[COAL.status(probes) >= Status.OK] >= Status.OK).all()
    assert np.mean(predict(model, site(200, 1), basis="ar").status == Status.OK) > 0.9
    compiled, x = compile_model(model, "m"), model.rows(result.dataset.x)
    assert compiled.twin.run(x).value == pytest.approx(model.reference(x), abs=model.tolerance)


def test_a_fuel_far_from_the_site_s_is_answered_and_flagged():
    anthracite = [[85.0, 2.0, 0.9, 1.5, 0.6, 7.0, 3.0]]
    table = site(200)
    wet = {name: values[np.argsort(table["C"])[:15]] for name, values in table.items()}
    assert (COAL.status(anthracite)[0], train(wet).model.status(anthracite)[0]) == (
        Status.OK,
        Status.OUTSIDE_TRAINING,
    )


@pytest.mark.parametrize(
    ("count", "correction"),
    [(12, lambda table: -1.5), (28, lambda table: 0.1 * table["ash"] - 0.5 * table["S"])],
)
def test_it_learns_a_difference_that_the_rows_show_clearly(count, correction):
    result = train(site(count, 0, correction))
    found = check(result.model, site(300, 1, correction), basis="ar")
    assert found.rmse < 0.21 and found.coverage > 0.9 and not result.built_in.as_good


def test_with_many_rows_it_is_free():
    def bend(table):
        return 0.02 * (table["ash"] - 12) ** 2

    result = train(site(39, 0, bend), inputs=COAL.input_names)
    assert result.family != "site" and check(result.model, site(300, 1, bend), basis="ar").rmse < 0.35
    for ours, theirs in zip(result.model.inputs, COAL.inputs, strict=True):
        assert ours.accepted[0] <= theirs.accepted[0] and ours.accepted[1] >= theirs.accepted[1]


def test_the_start_suits_the_table():
    table = site(15)
    proximate = {name: table[name] for name in ("moisture", "ash", "VM", "FC", "HHV")}
    assert train(proximate).dataset.start.name == "coal-proximate"
    dry = without(dried(table), "moisture")
    assert train(dry, basis="dry").dataset.start.name == "coal-daf"
    assert train(dry, basis="dry", model_basis="dry").model.target.basis == "dry"
    chosen = train(table, inputs=["S", "moisture", "ash"]).model
    assert chosen.input_names == ("S", "moisture", "ash") and "coal-moisture-ash" in chosen.description
    assert train(table, inputs=["S", "N"]).dataset.start is None
    assert train(table, target="ash", inputs=["C", "moisture"]).dataset.start is None


@pytest.mark.parametrize(
    ("basis", "names", "start"),
    [
        ("dry", ("C", "H", "N", "O", "S", "ash", "VM", "FC"), "coal-daf"),
        ("dry", ("ash", "VM"), "coal-proximate-dry"),
        ("ad", ("ash", "moisture", "VM", "FC"), "coal-proximate-dry"),
        ("ar", ("C", "H", "N", "S", "ash", "moisture"), "coal"),
    ],
)
def test_it_takes_the_columns_that_it_was_trained_on_and_stays_on_their_basis(basis, names, start):
    table = site(15)
    table = dried(table) | {"moisture": table["moisture"]} if basis == "dry" else table
    result = train({name: table[name] for name in (*names, "moisture", "HHV")}, basis=basis)
    model, columns = result.model, {name: table[name] for name in names}
    assert (model.target.basis, result.dataset.start.name) == (basis, start)
    answers = model.predict(columns)
    assert answers == pytest.approx(predict(model, columns, basis=basis).value, abs=1e-4)
    assert answers == pytest.approx(model.predict(np.column_stack(list(columns.values()))))
    assert np.std(answers - table["HHV"]) < (0.3 if "C" in names else result.built_in.rmse)


def test_a_correlation_that_suits_the_rows_far_better_is_the_start():
    table = without(dried(site(14)), "moisture")
    table["HHV"] = load("dulong").reference(table).round(2)
    model = train(table, basis="dry").model
    assert "dulong" in model.description and model.predict(table) == pytest.approx(table["HHV"], abs=0.01)
    assert "coal-daf" in train(table, basis="dry", start="coal-daf").model.description


def test_the_interval_is_at_most_twice_what_the_site_s_errors_ask():
    table = site(20)
    table["HHV"] = 30 - 0.3 * table["ash"] - 0.3 * table["moisture"] + np.resize([0.05, -0.05], 20)
    result = train(table, inputs=["ash", "moisture"])
    assert np.median(result.model.half_width(table)) < 7 * result.metrics.rmse


def test_from_names_the_start_or_none(tmp_path):
    data, first, second = save(tmp_path, site(15)), tmp_path / "first.json", tmp_path / "second.json"
    command = "train", data, "--basis", "ar", "--jobs", 1, "-o"
    alone = hhv_json(*command, first, "--from", "none")
    assert alone["start"] is None and alone["built_in"]["name"] == "coal"
    again = hhv(*command, second, "--from", first).stdout
    assert "first.json was itself trained on 15" in again and "built-in coal" in again
    daf = hhv_json(*command, second, "--from", "coal-daf", "--board", "uno")
    assert (daf["basis"], daf["inputs"]) == ("daf", ["C", "H", "N", "S"]) and daf["flash_bytes"] < 7168
    assert "starts from nothing" in hhv(*command, second, "--from", "coal", "--model", "ann", status=2).stderr
    assert "takes" in hhv(*command, second, "--from", "coal", "--inputs", "C,S", status=2).stderr


@pytest.mark.parametrize(
    ("family", "settings"), [("mars", {}), ("m5", {}), ("svm", {"cost": 1.0, "gamma": 0.1, "epsilon": 0.1})]
)
def test_any_kind_of_model_can_be_a_start_whatever_the_order_of_the_inputs(family, settings):
    start = train(site(60), family, inputs=["C", "ash", "moisture"], settings=settings).model
    table = site(15, 1)
    ours = [
        train(table, start=start, inputs=names).model
        for names in (["C", "ash", "moisture"], ["moisture", "C", "ash"])
    ]
    one, other = (predict(model, table, basis="ar").value for model in ours)
    assert one == pytest.approx(other, abs=1e-4)


def test_a_limit_on_flash_that_the_start_breaks_leaves_the_other_families():
    whole = train(site(15), board="uno").flash_bytes
    assert train(site(15), max_flash=whole - 200).family in ("linear", "correlation")


def test_several_files_train_as_one_table_does(tmp_path):
    table = {"Supplier": list("abcd") * 5} | site(20)
    first, second = (
        {name: values[rows] for name, values in table.items()} for rows in (slice(12), slice(12, 20))
    )
    second = without(second, "HHV", "VM", "FC") | {"GCV (kJ/kg)": second["HHV"] * 1000}
    second["H"] = np.append(99, second["H"][1:])
    files = save(tmp_path, first, "a.csv"), save(tmp_path, second, "b.csv")
    joined = hhv_json("train", *files, "--basis", "ar", "-o", tmp_path / "m.json")
    whole = train({name: np.delete(values, 12) for name, values in table.items()})
    assert (joined["rows"], joined["rmse"]) == (19, pytest.approx(whole.metrics.rmse))
    assert "b.csv: H of 99" in joined["findings"][0]["reason"]
    hhv("train", *files, "--basis", "ar", "-o", files[1], status=2)
    with pytest.raises(InputError, match="no input in common"):
        train([{"a": [1, 2], "y": [1, 3]}, {"b": [1, 2], "y": [1, 3]}], target="y", basis=None)


def test_saving_a_support_vector_machine_says_that_it_holds_training_rows(tmp_path):
    settings = "--set", "cost=1", "--set", "gamma=0.1", "--set", "epsilon=0.1", "--jobs", 1
    said = hhv(
        "train",
        save(tmp_path, site(30)),
        "--basis",
        "ar",
        "--model",
        "svm",
        *settings,
        "-o",
        tmp_path / "m.json",
    )
    assert (
        f"holds the inputs of {len(load(tmp_path / 'm.json').terms[0].centres)} training rows" in said.stderr
    )


def test_the_winner_of_a_comparison_on_some_rows_is_fitted_to_all(monkeypatch):
    monkeypatch.setattr("hhv_trainer.families.auto._MANY_ROWS", 30)
    monkeypatch.setattr("hhv_trainer.families.auto._COMPARED_ROWS", 20)
    table = site(60)
    compared, alone = (
        predict(train(table, name).model, table, basis="ar").value for name in ("auto", "site")
    )
    assert compared == pytest.approx(alone)


def test_a_support_vector_machine_of_many_rows_is_refused_at_once():
    with pytest.raises(InputError, match="svm takes up to 8,000 rows"):
        train({"a": np.arange(8_001.0), "y": np.arange(8_001.0) % 7}, "svm", target="y", basis=None)
