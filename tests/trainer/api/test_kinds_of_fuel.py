"""Fuels that a model does not know, the choice of a built-in, and the net value without hydrogen. All are made up."""

import numpy as np
import polars as pl
import pytest

import hhv_trainer
from hhv_codegen.errors import InputError
from hhv_codegen.model.status import Status
from hhv_trainer.built_in import ranked_for
from tests.support import hhv, hhv_json

ULTIMATE = "C H N S O ash"
PLANTS = [(9.5, 19, 55, 16.5), (40, 1, 48, 11), (48, 2, 43, 7), (10, 38, 46, 6)]
PEATS = [(53.8, 5.8, 1.6, 0.2, 34.4, 4.2), (55.1, 5.6, 2.1, 0.3, 31.3, 5.6)]
WASTES = [(58, 8.6, 0.7, 0.2, 18.5, 13), (23.4, 3, 0.6, 0.2, 26.3, 46.4), (66, 11.3, 0.3, 0.1, 13, 8)]
CHARS = [(78, 3.2, 0.2, 0.02, 15.6, 3), (87, 0.5, 1.1, 0.6, 0.8, 10)]
WOOD = [(49.5, 6, 0.2, 0.02, 43.3, 1)]
COAL = {"C": 63.7, "H": 4.4, "N": 1.3, "O": 7.9, "S": 1.6, "ash": 11.1, "moisture": 10, "VM": 33, "FC": 45.9}


def table(names, rows):
    return pl.DataFrame(np.array(rows, float), schema=names.split(), orient="row")


def coal(names):
    return {name: [COAL[name]] for name in names.split()}


@pytest.mark.parametrize(
    ("name", "data", "basis"),
    [
        ("coal-proximate", table("moisture ash VM FC", PLANTS), "ar"),
        ("coal-proximate-dry", table("moisture ash VM FC", PLANTS), "ar"),
        ("coal-daf", table(ULTIMATE, PEATS + CHARS + WASTES), "dry"),
        ("coal-moisture-ash", table("moisture ash", [row[:2] for row in PLANTS[1:3]]), "ar"),
        ("biomass", table(ULTIMATE, WASTES + CHARS), "dry"),
        ("biomass-proximate", coal("moisture ash VM FC"), "ar"),
    ],
)
def test_a_fuel_of_another_kind_is_never_ok_even_on_a_device(name, data, basis):
    result = hhv_trainer.predict(name, data, basis=basis)
    assert (result.status != Status.OK).all() and (result.model.status(result.samples.x) != Status.OK).all()


@pytest.mark.parametrize(
    ("name", "data", "basis", "ratio"),
    [
        ("coal-moisture-ash", table("moisture ash VM FC", PLANTS[:1]), "ar", "VM/(VM + FC)"),
        ("biomass", table(ULTIMATE, [(47, 6.4, 0.6, 0.2, 20.8, 25)]), "dry", "O/C"),
    ],
)
def test_columns_that_are_no_inputs_flag_it_too(name, data, basis, ratio):
    result = hhv_trainer.predict(name, data, basis=basis)
    assert result.model.status(result.samples.x) == Status.OK
    assert result.status == Status.OUTSIDE_TRAINING and ratio in " ".join(result.notes)


def test_chlorine_counts_in_the_sum():
    data = table(f"{ULTIMATE} Cl", [(47, 6.4, 0.6, 0.2, 24.3, 15, 6.5)])
    for name in ("biomass", "solid-fuel"):
        assert hhv_trainer.predict(name, data, basis="dry").status >= Status.OK


def test_solid_fuel_answers_for_them_all():
    result = hhv_trainer.predict("solid-fuel", table(ULTIMATE, WASTES[:2] + PEATS[:1] + WOOD), basis="dry")
    assert (result.status == Status.OK).all()
    assert result.value[:2] == pytest.approx([28.2, 8.0], abs=0.25)
    assert result.low[2] < 22.0 < result.high[2]


@pytest.mark.parametrize(
    ("data", "basis", "fuel", "best"),
    [
        (coal("C H N O S ash moisture VM FC"), "ar", None, "coal"),
        (coal("C H N O S ash moisture"), "ad", None, "coal-daf"),
        (coal("ash moisture VM"), "ar", None, "coal-proximate"),
        (coal("ash moisture VM FC"), "ad", None, "coal-proximate-dry"),
        (coal("ash moisture"), "ar", "coal", "coal-moisture-ash"),
        (coal("C H N O S ash moisture"), "ar", "other", "solid-fuel"),
        (table(ULTIMATE, PEATS), "dry", None, "solid-fuel"),
        (table(ULTIMATE, WOOD).select("C", "H", "N"), "dry", None, "biomass"),
        (table("moisture ash VM FC", PLANTS[:3]), "ar", None, "biomass-proximate"),
        (table("moisture ash VM FC", PLANTS), "ar", None, "parikh"),
    ],
)
def test_auto_takes_the_best_built_in_and_says_which(data, basis, fuel, best):
    result = hhv_trainer.predict("auto", data, basis=basis, fuel=fuel)
    assert result.model.id == hhv_trainer.load(best).id and f"The model is {best}," in " ".join(result.notes)
    ranked = ranked_for({name: np.array(data[name]) for name in pl.DataFrame(data).columns}, basis, fuel)
    assert next(iter(ranked), None) == best


def test_auto_passes_over_a_model_whose_inputs_few_rows_have():
    data = pl.DataFrame([COAL] + [{name: COAL[name] for name in ("ash", "moisture", "VM", "FC")}] * 3)
    assert hhv_trainer.predict("auto", data, basis="ar").counts() == {"ok": 4}


def test_auto_does_not_guess_the_fuel_from_ash_and_moisture():
    sample = ("--sample", "ash=11,moisture=10", "--basis", "ar")
    assert "--fuel" in hhv("predict", "auto", *sample, status=2).stderr
    assert hhv_json("predict", "auto", *sample, "--fuel", "coal")["model"] == "coal-moisture-ash"
    assert "solid-fuel takes" in hhv("predict", "auto", *sample, "--fuel", "biomass", status=2).stderr


@pytest.mark.parametrize(
    ("name", "columns"), [("coal-proximate", "ash moisture VM FC"), ("coal-moisture-ash", "ash moisture")]
)
def test_the_net_value_takes_an_estimate_of_hydrogen_and_marks_it(name, columns):
    partly = pl.DataFrame([COAL, {item: COAL[item] for item in columns.split()}])
    result = hhv_trainer.predict(name, partly, basis="ar", net=True)
    assert result.extras["net_hydrogen"].to_list() == ["measured", "estimated"]
    measured, estimated = result.value - result.extras["net_pred"]
    assert measured == pytest.approx(0.2122 * 4.4 + 0.0008 * 9.2 + 0.2443)
    assert estimated == pytest.approx(measured, abs=0.1) and "estimated" in " ".join(result.notes)


def test_the_net_value_is_refused_where_nothing_shows_the_hydrogen():
    with pytest.raises(InputError, match="hydrogen"):
        hhv_trainer.predict("F7", {"C": [50.0]}, basis="dry", net=True)


@pytest.mark.parametrize("family", ["boie", "correlation"])
def test_a_trained_correlation_asks_only_for_what_it_uses(family):
    rng = np.random.default_rng(0)
    c, h, n, s, ash, vm = rng.uniform([44, 5, 0.2, 0, 1, 72], [52, 6.5, 2, 0.3, 8, 80], (14, 6)).T
    o = 100 - c - h - n - s - ash
    heat = 0.3516 * c + 1.16225 * h - 0.1109 * o + 0.0628 * n + 0.10465 * s
    data = {"C": c, "H": h, "N": n, "S": s, "O": o, "ash": ash, "VM": vm, "FC": 100 - vm - ash, "HHV": heat}
    model = hhv_trainer.train(data, family, basis="dry").model
    new = table(ULTIMATE, [(47.1, 5.7, 0.6, 0.1, 40.5, 6)])
    for each in (model, "boie"):
        assert hhv_trainer.predict(each, new, basis="dry").value == pytest.approx([18.74], abs=0.005)
