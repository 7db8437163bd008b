"""The model families that the studies add."""

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import LEAF
from hhv_trainer.families.papers import m5, random_forest
from hhv_trainer.families.papers.grid_search import GridBoosting, GridNetwork, GridSvm
from hhv_trainer.families.papers.least_squares import LeastSquares
from hhv_trainer.families.papers.mars import Mars, hinge_names
from hhv_trainer.families.papers.random_forest import TunedRandomForest
from tests.trainer.reference import cases


def test_mars_finds_a_knot_and_ignores_an_idle_input():
    x = np.random.default_rng(0).uniform(0, 10, (400, 2))
    (term,) = Mars().fit(x, 2 + 3 * np.maximum(x[:, 1] - 4, 0) - np.maximum(4 - x[:, 1], 0)).terms_
    assert not term.signs[:, 0].any()
    np.testing.assert_allclose(term.knots[:, 1], 4, atol=0.15)
    np.testing.assert_allclose(term.weights, [-1, 3], atol=0.1)
    assert [name[:3] for name in hinge_names(term, "ab")] == [f"h({term.knots[0, 1]}"[:3], "h(b"]


def test_mars_uses_an_input_with_two_values():
    x = np.repeat([[0.0], [1.0]], 30, axis=0)
    np.testing.assert_allclose(Mars().fit(x, 5 + 2 * x[:, 0]).predict([[0], [1]]), [5, 7])


@pytest.mark.parametrize(
    "estimator", [Mars(), m5.ModelTree(), LeastSquares(), GridSvm(1.0, 0.1, 0.1)], ids=repr
)
@pytest.mark.parametrize("rows", [2, 5, 60])
def test_flat_and_repeated_columns_do_no_harm(estimator, rows):
    varying = np.random.default_rng(1).uniform(1, 2, rows)
    x = np.column_stack([varying, np.full(rows, 0.1), varying, 100 - varying])
    np.testing.assert_allclose(estimator.fit(x, np.full(rows, 7.0)).predict(x), 7)
    errors = estimator.fit(x, 3 * varying).predict(x) - 3 * varying
    assert errors.std() <= (0.15 if rows == 60 else 1.001) * np.std(3 * varying)


def test_m5_leaves_hold_the_papers_smoothing():
    x, y = cases.pieces()
    x = x.astype(np.float32).astype(float)

    def smoothed(node, row):
        own = node.line[0] + node.line[1:] @ row
        if not node.children:
            return own
        child = node.children[int(row[node.feature] > node.threshold)]
        return (child.rows * smoothed(child, row) + 15 * own) / (child.rows + 15)

    root = m5._grow(x, y, 0.05 * y.std())
    assert root.children[0].children
    np.testing.assert_allclose(m5.ModelTree().fit(x, y).predict(x), [smoothed(root, row) for row in x])


def test_m5_prunes_a_plane_to_one_leaf():
    rng = np.random.default_rng(2)
    x = rng.uniform(size=(300, 2))
    (tree,) = m5.ModelTree().fit(x, x @ [2, -1]).terms_
    assert tree.feature.tolist() == [LEAF]
    np.testing.assert_allclose(tree.slopes[0], [2, -1], atol=1e-5)


@pytest.mark.parametrize(("node_size", "trees"), [(1, 10), (4, 25), (10, 40)])
def test_one_full_forest_gives_the_errors_of_every_smaller_one(node_size, trees):
    rng = np.random.default_rng(3)
    # With one input no split is chosen at random or by a tie, so the forests are the very same.
    x, y = rng.uniform(size=(90, 1)), rng.normal(size=90)
    table = random_forest._error_table(x[:60], y[:60], x[60:], y[60:], 1, 0)
    forest = RandomForestRegressor(trees, min_samples_split=node_size + 1, random_state=0).fit(x[:60], y[:60])
    assert table[node_size - 1, trees - 1] == pytest.approx(np.sum((forest.predict(x[60:]) - y[60:]) ** 2))


def test_a_random_forest_shrinks_until_it_fits():
    x, y = cases.pieces()
    estimator = TunedRandomForest(2, 2, 30, fits=lambda terms: len(terms[0].feature) < 400).fit(x, y)
    assert 100 < len(estimator.terms_[0].feature) < 400


def test_the_svm_equals_scikit_learns_on_scaled_data():
    x, y = (values[:150].astype(np.float32).astype(float) for values in cases.pieces())
    scaled = make_pipeline(StandardScaler(), SVR(C=3, epsilon=0.1, gamma=0.3))
    expected = TransformedTargetRegressor(scaled, transformer=StandardScaler()).fit(x, y).predict(x)
    np.testing.assert_allclose(GridSvm(3, 0.1, 0.3).fit(x, y).predict(x), expected, atol=0.01)


def test_the_whole_boosting_grid_is_the_papers():
    grid = GridBoosting(full=True)._grid()
    assert list(grid["depth"]) == [2, 3, 4, 5, 6, 7]
    np.testing.assert_allclose(grid["shrinkage"], np.linspace(0.005, 0.105, 11))
    assert list(grid["trees"]) == [500 * step for step in range(1, 11)]


def test_a_staged_score_is_the_score_of_that_many_trees():
    x, y = (values[:120] for values in cases.pieces())
    kept, held = np.arange(90), np.arange(90, 120)
    estimator = GridBoosting(depth=3, shrinkage=0.1)
    best = estimator.tune(x, y, np.arange(120), [(kept, held)]).best
    assert best.settings["trees"] < 2000
    errors = estimator.tuned().fit(x[kept], y[kept]).predict(x[held]) - y[held]
    assert best.rmse == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)


@pytest.mark.parametrize("rows", [200, 2000])
def test_the_monotone_model_never_falls_even_where_the_data_do(rows):
    rng = np.random.default_rng(4)
    x = rng.uniform(0, 6, (rows, 2))
    sweeps = np.column_stack([np.repeat(rng.uniform(0, 6, 20), 100), np.tile(np.linspace(-1, 7, 100), 20)])

    def steepest_fall(rising):
        estimator = GridBoosting(4, 0.1, 60, rising).fit(x, x[:, 0] + x[:, 1] / 2 + np.sin(2 * x[:, 1]))
        return np.diff(estimator.predict(sweeps).reshape(20, 100)).min()

    assert steepest_fall(None) < -0.05
    assert steepest_fall(1) > -1e-9


@pytest.mark.parametrize(
    "estimator",
    [
        GridBoosting(depth=2.5),
        GridBoosting(shrinkage=-1),
        GridNetwork(hidden=0),
        GridSvm(cost="high"),
        TunedRandomForest(mtry=4),
        TunedRandomForest(trees=2.5),
        Mars(max_terms=0),
    ],
    ids=repr,
)
def test_a_bad_setting_is_named(estimator):
    with pytest.raises(InputError, match=repr(estimator).split("(")[1].split("=")[0]):
        estimator.fit(*cases.pieces())
