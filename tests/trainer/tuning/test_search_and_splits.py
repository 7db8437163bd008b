import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from hhv_codegen.errors import InputError
from hhv_trainer.evaluation.conformal_interval import conformal_interval
from hhv_trainer.evaluation.metrics import score
from hhv_trainer.text import progress
from hhv_trainer.tuning.compare_errors import rmse_gap
from hhv_trainer.tuning.differential_evolution import Span, evolve
from hhv_trainer.tuning.folds import folds, hold_out, split_by_shares


@given(st.lists(st.integers(1, 60), min_size=2, max_size=40), st.integers(2, 10), st.integers(0, 99))
def test_folds_hold_each_row_out_once_and_keep_groups_whole(sizes, count, seed):
    groups = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)) * 7, sizes))
    splits = folds(groups, count, seed)
    assert len(splits) == min(count, len(sizes))
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(len(groups)))
    for kept, held in splits:
        assert len(held) and len(kept) + len(held) == len(groups)
        assert not set(groups[kept]) & set(groups[held])


def test_shares_are_kept_and_the_seed_matters():
    rows = np.arange(200)
    assert [len(part) for part in split_by_shares(rows, (0.6, 0.2, 0.2), 0)] == [120, 40, 40]
    assert (
        list(hold_out(rows, 0.2, 1)[1]) == list(hold_out(rows, 0.2, 1)[1]) != list(hold_out(rows, 0.2, 2)[1])
    )
    with pytest.raises(InputError, match="1 independent"):
        hold_out(np.zeros(9, int), 0.2, 0)


def test_metrics_agree_with_scikit_learn():
    measured, errors = np.random.default_rng(0).normal([[20], [0.5]], 1, (2, 50))
    predicted = measured + errors
    found = score(measured, predicted)
    assert found.rmse == pytest.approx(reference.root_mean_squared_error(measured, predicted))
    assert found.mae == pytest.approx(reference.mean_absolute_error(measured, predicted))
    assert found.mape == pytest.approx(100 * reference.mean_absolute_percentage_error(measured, predicted))
    assert found.r2 == pytest.approx(reference.r2_score(measured, predicted))
    assert found.bias == pytest.approx(errors.mean())
    assert score(np.ones(3), np.zeros(3)).as_dict()["r2"] is None


def test_the_search_finds_a_minimum_and_skips_hopeless_folds():
    fits, stages = [], []

    def fold_errors(settings, fold):
        fits.append(fold)
        return 1 + np.log10(settings["rate"] / 0.03) ** 2 + (settings["depth"] - 7) ** 2 + np.array([2, 0, 1])

    space = {"rate": Span(0.001, 1, log=True), "depth": Span(1, 10, integer=True)}
    with progress.listening(lambda *stage: stages.append(stage)):
        found = evolve(fold_errors, space, fold_count=10, rows=10, candidates=150, seed=0)
    assert found.best.settings == {"rate": pytest.approx(0.03, rel=0.3), "depth": 7}
    assert found.best.size_index == 1
    assert min(trial.rmse for trial in found.trials) == found.best.rmse == pytest.approx(1, abs=0.01)
    assert len(found.trials) == 150 and len(fits) < 150 * 10 / 2
    assert stages[-1] == ("Tuning", 10, 10)


def test_a_lucky_first_fold_does_not_win():
    def fold_errors(settings, fold):
        return np.array([1 + settings["p"] * (-0.05 if fold < 2 else 1)])

    found = evolve(fold_errors, {"p": Span(0, 1)}, fold_count=10, rows=10, candidates=100, seed=0)
    assert found.best.complete and found.best.settings["p"] < 0.1


@pytest.mark.parametrize(("count", "rank"), [(19, 19), (39, 38), (99, 95), (100, 96)])
def test_the_interval_takes_the_conformal_rank(count, rank):
    assert conformal_interval(-np.arange(1.0, count + 1)).half_width == rank


@pytest.mark.parametrize("count", [5, 19, 200])
def test_the_interval_covers_new_errors(count):
    draws = np.random.default_rng(0).normal(size=(1000, count + 50))
    covered = [np.abs(draw[count:]) <= conformal_interval(draw[:count]).half_width for draw in draws]
    assert 0.94 < np.mean(covered) < 0.965


def test_repeating_a_sample_makes_a_comparison_no_surer():
    errors, other = np.random.default_rng(0).normal(size=(2, 40))
    once = rmse_gap(errors, other, np.arange(40))
    assert rmse_gap(*(np.repeat(v, 5) for v in (errors, other, np.arange(40)))) == pytest.approx(once)
    assert once[1] == pytest.approx(1 / np.sqrt(40), rel=0.3)
