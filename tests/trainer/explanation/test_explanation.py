"""Contributions, for any model."""

import numpy as np
import pytest

from hhv_codegen.importers import import_model
from hhv_codegen.model.model import Input, Model, Target
from hhv_trainer.explanation import explain
from hhv_trainer.explanation.shapley import coalition_values, shapley_values
from tests.trainer.reference import cases


def model_of(terms, inputs=5, **fields):
    described = tuple(Input(name=f"x{j}", accepted=(-9, 9), trained=(-2, 4)) for j in range(inputs))
    return Model(target=Target(name="y"), inputs=described, tolerance=0.01, terms=tuple(terms), **fields)


@pytest.mark.parametrize("inputs", [1, 5, 20])
def test_contributions_add_up_to_the_answer(inputs):
    terms, rows, _ = cases.explained(inputs)
    model = model_of(terms.values(), inputs)
    result = explain(model, rows)
    assert ("sampled" in result.note) == (inputs == 20)
    np.testing.assert_allclose(
        result.baseline + result.contributions.sum(axis=1), model.predict(rows), rtol=1e-7
    )


def test_a_line_is_explained_from_the_training_means():
    terms, rows, _ = cases.explained()
    means = [0.5, 1.0, 0.0, -1.0, 2.0]
    result = explain(model_of([terms["linear"]], provenance={"input_means": means}), rows)
    np.testing.assert_allclose(result.contributions, terms["linear"].weights * (rows - means))
    assert "mean of the training data" in result.note


def test_an_unusable_row_has_no_contributions():
    terms, rows, _ = cases.explained()
    rows[0, 0], rows[1, 2] = np.nan, 1e30
    model = model_of(terms.values())
    assert np.isnan(explain(model, rows).contributions).all(axis=1).tolist() == [True, True, False, False]
    assert np.isnan(explain(model, rows[:2]).contributions).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_forest_walk_equals_the_definition_on_ties_and_missing_values(seed):
    random = np.random.RandomState(seed)
    forest = cases.random_forest(random, inputs=4, trees=6, depth=8)
    x = random.choice([*np.arange(-9, 10) / 8, np.nan, np.nan, np.nan], (41, 4))
    np.testing.assert_allclose(
        shapley_values([forest], x[1:], x[:1]), coalition_values(forest, x[1:], x[0]), atol=1e-12
    )


def test_sampled_orders_come_near_the_exact_values():
    terms, rows, background = cases.explained(14)
    exact = shapley_values([terms["forest"]], rows, background[:1])
    sampled = coalition_values(terms["forest"], rows, background[0])
    assert np.abs(sampled - exact).max() < 0.1 * np.abs(exact).max()


def test_an_imported_forest_with_no_ranges_is_explained_from_its_splits():
    model = import_model(cases.HERE / "biomass-trees.json")
    rows = [[48, 6, 0.5, 0.1], [np.nan, 5, 1, 0]]
    result = explain(model, rows)
    np.testing.assert_allclose(result.baseline + result.contributions.sum(axis=1), model.predict(rows))
    assert 35 < result.typical[0] < 65
    assert "does not record its training data" in result.note
