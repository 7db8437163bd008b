"""Each family on synthetic rows whose truth is known."""

import numpy as np
import pytest
import xgboost
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from hhv_codegen.errors import BudgetError
from hhv_codegen.model.model import Target
from hhv_codegen.model.terms import LEAF
from hhv_trainer.evaluation.metrics import score
from hhv_trainer.families import FAMILIES, find_family
from hhv_trainer.families.base import Task
from hhv_trainer.families.boosting import BoostedTrees, TunedBoosting
from hhv_trainer.families.linear import RobustLinear, RobustQuadratic
from hhv_trainer.families.network import TanhNetwork, _Problem


def rows(truth, count=200, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (count, 3))
    return x * [10, 1, 0.1] + [70, 5, 1], truth(*x.T) + rng.normal(0, noise, count)


def straight(a, b, c):
    return 30 + 3 * a + b - c


def curved(a, b, c):
    return 30 + 2 * np.sin(1.5 * a) + b * c


def error_on_new_rows(estimator, truth):
    x, y = rows(truth, 1000, noise=0, seed=99)
    return score(y, estimator.predict(x)).rmse


def make(name, **task):
    return find_family(name).make(Task(("a", "b", "c"), Target(name="y"), 200, **task))


@pytest.mark.parametrize("name", sorted(FAMILIES.keys() - {"correlation", "gbdt-monotone", "site"}))
def test_every_row_of_the_table_makes_an_estimator_that_clones(name):
    assert type(clone(make(name))) is type(make(name))


def test_exact_data_gives_the_exact_line():
    (line,) = RobustLinear().fit(*rows(straight, noise=0)).terms_
    assert line.weights == pytest.approx([0.3, 1, -10], rel=1e-5)


@pytest.mark.parametrize("name", ["linear", "polynomial", "linear-ann"])
def test_mistyped_results_do_not_bend_a_robust_fit(name):
    x, y = rows(straight)
    y[:4] += 25
    assert error_on_new_rows(make(name).fit(x, y), straight) < 0.06


def test_rounding_in_a_closed_analysis_earns_no_weight():
    rng = np.random.default_rng(0)
    parts = rng.dirichlet([40, 5, 10], 200) * 100
    y = parts @ [0.35, 1.2, -0.1] + rng.normal(0, 0.3, 200)
    fitted = RobustLinear().fit(parts.round(2), y)
    # An analysis that sums to 100.3 is the same fuel.
    assert np.abs(fitted.predict(parts + 0.1) - fitted.predict(parts)).max() < 0.15


def test_the_quadratic_finds_a_product():
    def truth(a, b, c):
        return a * b + c**2

    assert error_on_new_rows(RobustQuadratic().fit(*rows(truth)), truth) < 0.05


@pytest.mark.parametrize("name", ["linear", "polynomial", "ann", "ann-br", "ann-scg", "linear-ann"])
def test_a_constant_column_does_no_harm(name):
    x, y = rows(straight)
    x = np.column_stack([x, np.full(len(x), 0.3)])
    assert score(y, make(name).fit(x, y).predict(x)).rmse < 0.3


@pytest.mark.parametrize("name", ["ann", "ann-br", "ann-scg"])
def test_each_algorithm_learns_a_curve(name):
    assert error_on_new_rows(RobustLinear().fit(*rows(curved)), curved) > 1
    assert error_on_new_rows(make(name).fit(*rows(curved)), curved) < 0.25


@pytest.mark.parametrize("direct", [1, 4])
def test_the_jacobian_is_the_derivative(direct):
    rng = np.random.default_rng(0)
    problem = _Problem(rng.normal(size=(7, 4)), rng.normal(size=7), 2, direct)
    weights = rng.normal(size=10 + direct)
    steps = 1e-6 * np.eye(len(weights))
    slopes = [(problem.errors(weights + step) - problem.errors(weights - step)) / 2e-6 for step in steps]
    assert problem.jacobian(weights) == pytest.approx(np.transpose(slopes), abs=1e-7)


def test_the_validation_stop_keeps_the_best_epoch():
    x, y = rows(curved, 80, noise=1)
    groups = np.arange(80) // 4
    network = TanhNetwork().fit(x, y, groups)
    held, validation = network.validation_rows_, network.history_[:, 1]
    assert len(validation) == network.best_epoch_ + network.patience
    assert score(y[held], network.predict(x[held])).mse == pytest.approx(validation.min())
    assert not set(groups[held]) & set(np.delete(groups, held))


def test_bayesian_regularisation_does_not_fit_noise():
    x, y = rows(straight, 40, noise=1)
    unchecked = TanhNetwork(validation_share=0, restarts=1).fit(x, y)
    regularised = make("ann-br").fit(x, y)
    assert error_on_new_rows(regularised, straight) < error_on_new_rows(unchecked, straight) / 2


def test_estimators_work_in_scikit_learn():
    assert cross_val_score(make("linear-ann"), *rows(straight), cv=3).min() > 0.99


def test_boosted_trees_are_xgboosts_own():
    x, y = rows(curved)
    settings = {"learning_rate": 0.1, "max_depth": 4, "subsample": 0.7}
    theirs = xgboost.XGBRegressor(n_estimators=40, n_jobs=1, random_state=3, **settings).fit(x, y)
    ours = BoostedTrees(40, settings, random_state=3).fit(x, y)
    assert ours.predict(x) == pytest.approx(theirs.predict(x), abs=1e-4)


def test_the_default_search_keeps_to_the_papers_ranges():
    fitted = make("xgboost").set_params(candidates=5, folds=2).fit(*rows(curved, 60))
    assert 100 <= fitted.settings_["trees"] <= 1000
    for trial in fitted.search_.trials:
        assert 0.01 <= trial.settings["learning_rate"] <= 0.3
        assert trial.settings["max_depth"] in range(3, 11)
        assert 0.5 <= min(trial.settings["subsample"], trial.settings["colsample_bytree"]) <= 1


def test_a_flash_limit_shapes_the_search():
    def fits(terms):
        return np.sum(terms[-1].feature == LEAF) <= 60

    gains = []
    for seed in range(3):
        unaware = TunedBoosting(candidates=20, folds=3, random_state=seed).fit(*rows(curved))
        search = clone(unaware).set_params(fits=fits).fit(*rows(curved))
        assert fits(search.terms_)
        cut_short = unaware.tuned().set_params(fits=fits).fit(*rows(curved))
        gains.append(error_on_new_rows(cut_short, curved) - error_on_new_rows(search, curved))
    assert np.mean(gains) > 0
    with pytest.raises(BudgetError, match="one tree"):
        TunedBoosting(max_trees=5, fits=lambda terms: False).fit(*rows(curved))


def test_auto_takes_a_line_for_a_line():
    auto = make("auto").fit(*rows(straight, 100))
    assert auto.family_ == "linear"
    assert {"polynomial", "ann-br", "linear-boost", "blend", "xgboost"} < {c.family for c in auto.comparison_}


def test_auto_takes_a_curve_for_a_curve():
    assert error_on_new_rows(make("auto").fit(*rows(curved, 150)), curved) < 0.25


def test_auto_leaves_out_what_does_not_fit():
    auto = make("auto", fits=lambda terms: len(terms) == 1 and hasattr(terms[0], "powers"))
    assert [item.family for item in auto.fit(*rows(curved, 60)).comparison_] == ["polynomial"]
