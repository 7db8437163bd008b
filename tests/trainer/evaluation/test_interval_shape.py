"""Intervals that depend on the fuel, on synthetic errors."""

import numpy as np

import hhv_trainer
from hhv_trainer.evaluation.conformal_interval import interval_by_fuel


def draw(rng, count):
    carbon, hydrogen = rng.normal([48, 6], [3, 0.4], (count, 2)).T
    noise = rng.normal(0, np.where(carbon > 50, 0.8, 0.2))
    return {"C": carbon, "H": hydrogen, "HHV": 0.35 * carbon + 0.4 * hydrogen + noise}


def test_a_trained_model_holds_its_hard_fuels_and_its_easy_ones_alike():
    rng = np.random.default_rng(0)
    model, new = hhv_trainer.train(draw(rng, 600), "linear", basis="dry").model, draw(rng, 5000)
    x = np.column_stack([new["C"], new["H"]])
    held = np.abs(model.reference(x) - new["HHV"]) <= model.half_width(x)
    assert held[new["C"] > 50].mean() > 0.9 and 0.9 < held[new["C"] < 50].mean() < 0.99


def test_even_errors_give_an_interval_that_holds_and_grows_where_the_data_is_thin():
    rng = np.random.default_rng(1)
    shares = []
    for _ in range(30):
        x, errors = rng.normal(size=(1080, 3)), rng.normal(size=1080)
        (width,) = interval_by_fuel(x[:80], errors[:80]).terms
        shares.append(np.mean(np.abs(errors[80:]) <= width.evaluate(x[80:])))
        assert (width.evaluate(6 * np.eye(3)) > 1.1 * width.evaluate(np.zeros((1, 3)))).all()
    assert 0.94 < np.mean(shares) < 0.975


def test_few_rows_get_one_width():
    rng = np.random.default_rng(2)
    assert not interval_by_fuel(rng.normal(size=(30, 3)), rng.normal(size=30)).terms
