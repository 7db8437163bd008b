"""`hhv train` and `hhv_trainer.train`, on synthetic coals."""

import re

import numpy as np
import pytest

import hhv_trainer
from hhv_codegen.boards import APP_BYTES, BOARDS
from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.errors import InputError, ToolError
from hhv_codegen.model.status import Status
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.families import Family
from hhv_trainer.families.base import TermRegressor
from hhv_trainer.families.linear import robust_line
from hhv_trainer.tables.write_table import write_table
from tests.support import hhv, hhv_json

QUICK_SEARCH = {"candidates": 10, "folds": 3, "max_trees": 30}


def coals(count=120, seed=0, offset=0.0):
    """Dry ash-free, with Boie's heating value plus noise of 0.2 MJ/kg."""
    rng = np.random.default_rng(seed)
    rank = rng.uniform(0, 1, count)
    table = {
        "H": rng.uniform(4.3, 5.8, count),
        "N": rng.uniform(0.8, 2, count),
        "O": 20 - 17 * rank + rng.normal(0, 0.5, count),
        "S": rng.uniform(0.3, 3, count),
    }
    table = {name: values.round(2) for name, values in {"C": 100 - sum(table.values()), **table}.items()}
    table["HHV"] = (CORRELATIONS["boie"].evaluate(table, "daf") + offset + rng.normal(0, 0.2, count)).round(3)
    return {**table, "mine": [f"mine {row % 12}" for row in range(count)]}


def train(table, family="linear", **options):
    return hhv_trainer.train(table, family, **{"basis": "daf", "jobs": 1, **options})


def inputs_of(model, table):
    return np.column_stack([table[name] for name in model.input_names])


@pytest.fixture
def table_file(tmp_path):
    write_table(tmp_path / "lab.csv", coals(36, offset=0.5))
    return tmp_path / "lab.csv"


def test_the_default_command_writes_a_model_and_a_report(table_file, tmp_path):
    model_file, report = tmp_path / "lab.json", tmp_path / "lab.html"
    result = hhv_json(
        "train", table_file, "--basis", "daf", "-o", model_file, "--report", report, "--jobs", 1
    )
    assert result["rows"] == result["test_rows"] == 36
    assert 0.15 < result["rmse"] < 0.3 and result["mae"] < result["rmse"] and result["r2"] > 0.98
    assert (result["unit"], result["basis"]) == ("MJ/kg", "daf")
    assert [item["family"] for item in result["comparison"] if item["chosen"]] == [result["family"]]
    assert hhv_json("info", model_file)["id"] == result["id"] == hhv_trainer.load(model_file).id
    assert result["id"] in report.read_text(encoding="utf-8")
    assert str(tmp_path) not in model_file.read_text(encoding="utf-8")


def test_the_text_and_the_card_give_unit_basis_and_errors(table_file, tmp_path):
    model_file = tmp_path / "lab.json"
    printed = hhv("train", table_file, "--basis", "daf", "-o", model_file, "--model", "linear").stdout
    card = hhv("info", model_file).stdout
    for text in (printed, card):
        assert "MJ/kg, dry ash-free" in text and "RMSE" in text and "95%" in text
    assert "Equation" in card


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "forest"], "no model family 'forest'"),
        (["--model", "ann", "--set", "neurons=3"], "Its settings are .*hidden"),
        (["--model", "ann", "--set", "hidden=many"], "a whole number"),
        (["--model", "ann", "--set", "hidden=0"], "at least 1"),
        (["--model", "ann", "--set", "hidden"], "NAME=VALUE"),
        (["--model", "xgboost", "--set", "max_depth=2.5"], "whole number"),
        (["--model", "parikh"], "parikh cannot be made a model"),
        (["--seed", "-1"], "seed"),
        (["--model", "ann", "--max-flash", "50"], "may take 50"),
    ],
)
def test_bad_options_get_one_message_and_no_file(table_file, tmp_path, options, message):
    output = tmp_path / "lab.json"
    result = hhv("train", table_file, "--basis", "daf", "-o", output, "--jobs", 1, *options, status=2)
    assert re.search(message, result.stderr)
    assert not output.exists()


def test_the_table_is_never_overwritten(table_file, tmp_path):
    before = table_file.read_bytes()
    hhv("train", table_file, "--basis", "daf", "-o", table_file, status=2)
    hhv("train", table_file, "--basis", "daf", "-o", tmp_path / "m.json", "--report", table_file, status=2)
    # Only a name that a report may have reaches the guards.
    page, both = tmp_path / "table.html", tmp_path / "both.html"
    page.hardlink_to(table_file)
    command = "train", table_file, "--basis", "daf", "-o"
    assert "is an input" in hhv(*command, tmp_path / "m.json", "--report", page, status=2).stderr
    assert "cannot both be" in hhv(*command, both, "--report", both, status=2).stderr
    hhv("train", table_file, "--basis", "daf", "-o", tmp_path / "m", "--report", tmp_path / "m", status=2)
    assert "not a folder" in hhv("train", table_file, "-o", table_file / "m.json", status=2).stderr
    assert table_file.read_bytes() == before


class Memory(TermRegressor):
    """Notes which rows each fit saw, and which it was asked about."""

    seen = []  # noqa: RUF012

    def _fit(self, x, y, groups):
        self.rows_ = set(map(tuple, x))
        return (robust_line(x, y),)

    def predict(self, X):
        self.seen.append((self.rows_, set(map(tuple, np.float32(X).astype(float)))))
        return super().predict(X)


@pytest.mark.parametrize(("costly", "tested"), [(False, 120), (True, 30)])
def test_reported_errors_come_from_rows_and_groups_that_no_fit_saw(costly, tested):
    Memory.seen.clear()
    result = train(coals(), Family("memory", "memory", lambda task: Memory(), costly), group="mine")
    data = result.dataset
    group_of = dict(zip(map(tuple, np.float32(data.x).astype(float)), data.groups, strict=True))
    assert sum(len(asked) for _, asked in Memory.seen) == result.metrics.rows == tested
    for fitted, asked in Memory.seen:
        assert not {group_of[row] for row in fitted} & {group_of[row] for row in asked}
    assert len(result.estimator.rows_) == 120


def test_intervals_cover_new_fuels():
    model, new = train(coals(400)).model, coals(4000, seed=1)
    covered = np.abs(model.reference(inputs_of(model, new)) - new["HHV"]) <= model.half_width(
        inputs_of(model, new)
    )
    assert 0.92 < covered.mean() < 0.98


def test_training_rows_are_fine_and_few_new_ones_are_flagged():
    table, new = coals(250), coals(1000, seed=1)
    model = train(table).model
    assert (model.status(inputs_of(model, table)) == Status.OK).all()
    assert np.mean(model.status(inputs_of(model, new)) == Status.OK) > 0.92


def test_a_fuel_within_every_range_can_be_unlike_the_training_data():
    table = coals(250)
    table["N"] = (0.6 * table["H"] - 1.7 + np.random.default_rng(0).normal(0, 0.04, 250)).round(2)
    model = train(table, inputs=["C", "H", "N", "S"]).model
    usual, odd = [80, 5.6, 1.65, 1.5], [80, 5.6, 1.0, 1.5]
    assert all(
        item.trained[0] < value < item.trained[1] for item, value in zip(model.inputs, odd, strict=True)
    )
    expected = [Status.OK, Status.OUTSIDE_TRAINING]
    assert list(model.status([usual, odd])) == expected
    assert list(compile_model(model, "m").twin.run(model.rows([usual, odd])).status) == expected


def test_the_verdict_says_whether_a_correlation_does_as_well():
    assert "correlation Boie does as well" in " ".join(train(coals()).verdict)
    biased = train(coals(offset=1.5))
    assert not biased.correlation.as_good and "beats" in " ".join(biased.verdict)


def test_a_correlation_is_a_model():
    table = coals()
    model = train(table, "F3").model
    assert model.predict(inputs_of(model, table)) == pytest.approx(CORRELATIONS["F3"].evaluate(table, "daf"))


def test_few_rows_are_said_to_be_too_few():
    assert "too few" in " ".join(train(coals(14), "auto").verdict)
    assert "too few" not in " ".join(train(coals(60)).verdict)
    with pytest.raises(InputError, match="6 usable rows"):
        train(coals(6))
    with pytest.raises(InputError, match="2 groups by 'mine'"):
        train({**coals(), "mine": ["north", "south"] * 60}, group="mine")


def test_a_board_limits_the_model():
    settings = {"candidates": 5, "folds": 2, "min_trees": 400, "max_trees": 400}
    table = coals(400)
    reserved = max(APP_BYTES.values())
    free = train(table, "xgboost", settings=settings)
    room = BOARDS["uno"].flash_bytes - reserved
    assert compile_model(free.model, "m", Options(optimize="size")).estimated_bytes > 1.2 * room
    limited = train(table, "xgboost", settings=settings, board="uno")
    assert compile_model(limited.model, "m", Options("uno", "size"), reserved).flash_bytes <= room
    assert limited.metrics.rmse < 1.5 * free.metrics.rmse


def test_the_seed_alone_decides_the_model():
    def model_id(**options):
        return train(coals(), "xgboost", settings=QUICK_SEARCH, **options).model.id

    assert model_id() == model_id(jobs=2) != model_id(seed=1)


def test_a_dask_cluster_gives_the_same_model():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        for family in ("xgboost", "linear-boost"):
            there = train(coals(), family, settings=QUICK_SEARCH, jobs=None, dask=cluster.scheduler_address)
            assert there.model.id == train(coals(), family, settings=QUICK_SEARCH).model.id
        ran = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(ran.values()) > 5


def test_a_cluster_with_no_workers_is_refused():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        pytest.raises(ToolError, match="no workers"),
    ):
        train(coals(), dask=cluster.scheduler_address)
