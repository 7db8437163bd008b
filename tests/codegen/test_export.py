"""From a fitted regressor to C that a compiler accepts and that gives the library's answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

import hhv_codegen
from hhv_codegen.errors import BudgetError, InputError
from tests.codegen.contract_checks import STRICT_C, WARNINGS, files_of, function_of
from tests.codegen.importers.samples import as_meant, beside_thresholds, table, with_gaps
from tests.support import require
from tests.support.processors import Function, run

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
every_layout = pytest.mark.parametrize("layout", ["speed", "size"])

# Each is fitted to a table with gaps if it is marked True.
ESTIMATORS = {
    "xgboost": (XGBRegressor(n_estimators=30, max_depth=4), True),
    "scaled xgboost": (make_pipeline(StandardScaler(), XGBRegressor(n_estimators=8)), False),
    "forest": (RandomForestRegressor(5, random_state=0), True),
    "histogram": (HistGradientBoostingRegressor(max_iter=15), True),
    "network": (
        make_pipeline(
            StandardScaler(), MLPRegressor(hidden_layer_sizes=(8, 4), solver="lbfgs", random_state=0)
        ),
        False,
    ),
    "svr": (make_pipeline(StandardScaler(), SVR(C=5)), False),
    "stiff svr": (make_pipeline(StandardScaler(), SVR(C=1000)), False),
    "linear": (LinearRegression(), False),
}


@every_layout
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_an_avr_gives_the_librarys_answer_in_the_flash_that_was_promised(kind, layout, tmp_path):
    require("avr-gcc")
    x, y = table()
    estimator, has_gaps = ESTIMATORS[kind]
    estimator.fit(with_gaps(x) if has_gaps else x, y)
    compiled = hhv_codegen.export(estimator, tmp_path, name="m", data=x, optimize=layout)
    rows = beside_thresholds(compiled.model, x, repeats=1)
    rows = np.vstack([rows, with_gaps(rows)]) if has_gaps else rows
    rows = rows[np.isfinite(compiled.model.predict(rows))]
    assert len(rows) >= len(x)

    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert written == files_of(compiled)
    result = run(function_of(compiled), rows, "atmega2560", ("-Os", *STRICT_C))
    assert np.abs(result.value - estimator.predict(as_meant(rows, x))).max() <= compiled.max_error + 3e-5
    assert compiled.max_error <= np.ptp(estimator.predict(x)) / 5000
    assert compiled.flash_bytes == pytest.approx(result.flash_bytes, rel=0.05)


@pytest.mark.parametrize("target", ["host", "atmega328p"])
@pytest.mark.parametrize("language", [STRICT_C, ("-xc++", "-std=c++11", *WARNINGS)], ids=["c", "c++"])
def test_models_with_awkward_names_link_into_one_program(target, language, tmp_path):
    require("avr-gcc")
    x, y = table()
    frame = pd.DataFrame(x, columns=["*/ int x; /*", "a b", "A-B", 'µ "??/ \\\n#error'])
    estimators = {
        "2nd model": RandomForestRegressor(2, max_depth=3),
        "int": LinearRegression(),
        "math": SVR(epsilon=4),
        "../Größe": RandomForestRegressor(2, max_depth=2),
    }
    compiled = [
        hhv_codegen.export(estimator.fit(frame, y), tmp_path, name=name, data=frame)
        for name, estimator in estimators.items()
    ]
    assert len(list(tmp_path.iterdir())) == 2 * len(compiled)
    includes = "".join(f'#include "{item.name}.h"\n' for item in compiled) * 2
    calls = "".join(f"status |= {item.name}_predict(x, &part); *out += part;" for item in compiled)
    start = '#ifdef __cplusplus\nextern "C"\n#endif\nint all(const float *x, float *out)'
    files = {
        **files_of(*compiled),
        "all.c": f"{includes}{start} {{ int status = 0; float part; {calls} return status; }}\n",
        "second.c": includes,
    }
    result = run(Function(files, "all", flags=language), x[:20], target)
    expected = sum(estimator.predict(frame[:20]) for estimator in estimators.values())
    np.testing.assert_allclose(result.value, expected, rtol=0, atol=sum(item.max_error for item in compiled))


def test_a_tolerance_that_cannot_be_kept_is_refused_and_nothing_is_written(tmp_path):
    x, y = table()
    estimator = LinearRegression().fit(x, y)
    with pytest.raises(BudgetError, match="1e-09"):
        hhv_codegen.export(estimator, tmp_path, data=x, tolerance=1e-9)
    for options in (
        {"tolerance": 0},
        {"tolerance": np.nan},
        {"optimize": "both"},
        {"board": "pdp11"},
        {"backend": ""},
    ):
        with pytest.raises(InputError):
            hhv_codegen.export(estimator, tmp_path, data=x, **options)
    assert not list(tmp_path.iterdir())


def test_an_earlier_export_is_replaced_but_a_users_file_is_not(tmp_path):
    x, y = table()
    hhv_codegen.export(LinearRegression().fit(x, y), tmp_path, data=x)
    again = hhv_codegen.export(LinearRegression().fit(x, -y), tmp_path, data=x)
    assert (tmp_path / "model.c").read_text() == again.source
    (tmp_path / "main.h").write_text("/* Mine. It calls hhvkit. */")
    with pytest.raises(InputError, match="not written by hhvkit"):
        hhv_codegen.export(again.model, tmp_path, name="main")
    assert (tmp_path / "main.h").read_text() == "/* Mine. It calls hhvkit. */" and not (
        tmp_path / "main.c"
    ).exists()


@pytest.mark.parametrize("kind", ["scaled xgboost", "svr"])
def test_it_works_after_emlearn_has_made_numpy_raise_on_underflow(kind, tmp_path):
    x, y = table()
    estimator = ESTIMATORS[kind][0].fit(x, y)
    expected = hhv_codegen.export(estimator, tmp_path, data=x)
    with np.errstate(all="raise"):
        compiled = hhv_codegen.export(estimator, tmp_path, data=x)
        assert (compiled.source, compiled.flash_bytes) == (expected.source, expected.flash_bytes)
