"""statsmodels' results give what their own `predict` does."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from hhv_codegen.errors import UnsupportedModelError
from hhv_codegen.importers import import_model
from tests.codegen.importers.samples import assert_gives, table

pytestmark = pytest.mark.filterwarnings("ignore")
links = sm.families.links
FITS = {
    "ols": lambda y, x: sm.OLS(y, x).fit(),
    "regularised": lambda y, x: sm.OLS(y, x).fit_regularized(alpha=0.1, L1_wt=0.2),
    "wls": lambda y, x: sm.WLS(y, x, weights=np.arange(len(y))).fit(),
    "gls": lambda y, x: sm.GLS(y, x, sigma=np.eye(len(y)) + 1).fit(),
    "glsar": lambda y, x: sm.GLSAR(y, x, rho=2).iterative_fit(maxiter=2),
    "quantile": lambda y, x: sm.QuantReg(y, x).fit(),
    "robust": lambda y, x: sm.RLM(y, x).fit(),
    "gaussian": lambda y, x: sm.GLM(y, x).fit(),
    "gamma": lambda y, x: sm.GLM(y, x, family=sm.families.Gamma(links.Log())).fit(),
    "binomial": lambda y, x: sm.GLM(1.0 * (y > 24), x, family=sm.families.Binomial()).fit(),
    "logit": lambda y, x: sm.Logit(1.0 * (y > 24), x).fit(disp=0),
    "poisson": lambda y, x: sm.Poisson(y.round(), x).fit(disp=0),
    "negative binomial": lambda y, x: sm.NegativeBinomial((y**2 / 30).round(), x).fit(disp=0),
}


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize("constant", ["first", "last", None])
def test_the_column_of_ones_is_no_input(kind, constant):
    x, y = table()
    design = sm.add_constant(x, prepend=constant == "first") if constant else x
    results = FITS[kind](y, design)
    model = import_model(results, x)
    assert model.id == import_model(results, design).id
    assert_gives(model, x, results.predict(design))


def test_names_come_from_a_frame_or_a_formula():
    x, y = table()
    frame = pd.DataFrame(x, columns=list("abcd")).assign(y=y)
    for results, rows in [
        (smf.ols("y ~ c + a", frame).fit(), frame),
        (sm.OLS(y, design := sm.add_constant(frame[["c", "a"]])).fit(), design),
    ]:
        model = import_model(results, rows)
        assert model.input_names == ("c", "a")
        assert_gives(model, frame, results.predict(rows))


def test_what_is_not_supported_is_named():
    x, y = table()
    frame = pd.DataFrame(x, columns=list("abcd")).assign(y=y)
    for message, results in {
        "InversePower": sm.GLM(y, x, family=sm.families.Gamma()).fit(),
        "Probit": sm.Probit(y > 24, x).fit(disp=0),
        "exposure": sm.GLM(y, x, family=sm.families.Poisson(), exposure=x[:, 0]).fit(),
        r"np.log\(a\)": smf.ols("y ~ np.log(a)", frame).fit(),
        "its fit method": sm.OLS(y, x),
    }.items():
        with pytest.raises(UnsupportedModelError, match=message):
            import_model(results, x)
