"""Every estimator against scikit-learn's own checks of its conventions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from hhv_trainer.families import auto
from hhv_trainer.families.base import TermRegressor
from hhv_trainer.families.blend import Blend
from hhv_trainer.families.boosting import BoostedTrees, TunedBoosting
from hhv_trainer.families.correlation import Published
from hhv_trainer.families.linear import RobustLinear, RobustQuadratic
from hhv_trainer.families.network import TanhNetwork
from hhv_trainer.families.papers.grid_search import GridBoosting, GridNetwork, GridSvm, GridTuned
from hhv_trainer.families.papers.least_squares import LeastSquares
from hhv_trainer.families.papers.m5 import ModelTree
from hhv_trainer.families.papers.mars import Mars
from hhv_trainer.families.papers.random_forest import TunedRandomForest
from hhv_trainer.families.pls import PartialLeastSquares
from hhv_trainer.families.site import Site

# The checks fit each some eighty times, so the searches are cut short.
ESTIMATORS = [
    auto.Auto(),
    Blend((RobustLinear(), BoostedTrees(trees=5))),
    BoostedTrees(trees=10),
    GridBoosting(depth=2, shrinkage=0.3, trees=20),
    GridNetwork(hidden=2),
    GridSvm(cost=10.0, epsilon=0.1, gamma=0.1),
    LeastSquares(),
    Mars(),
    ModelTree(),
    PartialLeastSquares(),
    # The checks' arrays have no names and any width.
    Published({"C": 0}),
    RobustLinear(),
    RobustQuadratic(),
    TanhNetwork(hidden=2, restarts=1, epochs=20),
    TunedBoosting(min_trees=10, max_trees=20, candidates=5, folds=2),
    TunedRandomForest(node_size=3, mtry=1, trees=10),
]


def descendants(kind):
    return {found for child in kind.__subclasses__() for found in (child, *descendants(child))}


def test_no_estimator_is_left_out():
    ours = {kind for kind in descendants(TermRegressor) if kind.__module__.startswith("hhv_trainer")}
    # A site model takes only the inputs of its start, and the checks' arrays have any width.
    assert {type(estimator) for estimator in ESTIMATORS} == ours - {GridTuned, Site}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_scikit_learns_checks(estimator, monkeypatch):
    monkeypatch.setattr(auto, "_FAMILIES", {"linear": 0, "polynomial": 20})
    monkeypatch.setattr(auto, "_XGBOOST_ROWS", np.inf)
    check_estimator(estimator)


def test_a_blend_needs_no_parameters():
    x = np.random.default_rng(0).uniform(size=(40, 2))
    y = 3 * x[:, 0] + x[:, 1]
    assert Blend().fit(x, y).score(x, y) > 0.99


def test_a_correlation_finds_its_columns_by_name_or_position_and_never_guesses():
    frame = pd.DataFrame({"S": [1.0, 2.0], "depth": [300.0, 9.0], "O": [8.0, 16.0], "H": 5.0, "C": 80.0})
    dulong = 0.3383 * frame.C + 1.443 * (frame.H - frame.O / 8) + 0.0942 * frame.S
    names, positions = ("C", "H", "O", "S"), {"C": 4, "H": 3, "O": 2, "S": 0}
    for inputs, x in ((names, frame), (positions, frame.to_numpy()), (names, frame[[*names]].to_numpy())):
        assert Published(inputs, name="dulong").fit(x, dulong).predict(x) == pytest.approx(dulong)
    with pytest.raises(ValueError, match="names 4 columns, and X has 5"):
        Published(names).fit(frame.to_numpy(), dulong)
    with pytest.raises(ValueError, match="a column of its own"):
        Published(positions).fit(frame.to_numpy()[:, :4], dulong)
