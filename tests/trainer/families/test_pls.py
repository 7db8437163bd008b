"""Partial least squares, on synthetic spectra."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

import hhv_trainer
from hhv_trainer.families.pls import PartialLeastSquares


def spectra(rows, seed):
    """Three overlapping bands at 48 wavelengths, with noise. The answer follows the bands' heights."""
    random = np.random.default_rng(seed)
    heights = random.uniform(1, 2, (rows, 3))
    bands = np.exp(-(((np.arange(48) - np.array([[14], [24], [33]])) / 9) ** 2))
    x = heights @ bands + random.normal(0, 0.01, (rows, 48))
    return x.astype(np.float32).astype(float), heights @ [4, -3, 2] + 10 + random.normal(0, 0.1, rows)


@pytest.mark.parametrize("components", [1, 4])
def test_it_is_scikit_learns(components):
    x, y = spectra(40, 0)
    expected = PLSRegression(components).fit(x, y).predict(x)
    np.testing.assert_allclose(PartialLeastSquares(components).fit(x, y).predict(x), expected, rtol=1e-9)


@pytest.mark.parametrize("family", ["pls", "auto"])
def test_a_wide_table_gets_few_components_and_predicts_new_rows(family):
    x, y = spectra(28, 0)
    frame = pd.DataFrame(x, columns=[f"nm{1100 + 10 * j}" for j in range(48)])
    model = hhv_trainer.train(
        frame.assign(fat=y), target="fat", inputs=list(frame), model=family, jobs=1
    ).model
    assert "partial least squares" in model.description.lower()
    new_x, new_y = spectra(200, 1)
    assert np.std(model.reference(new_x) - new_y) < 0.14
    assert PartialLeastSquares().fit(x, y).settings_ == {"components": 3}
