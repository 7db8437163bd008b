"""The Langmuir fit and the synthetic isotherms."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from hhv_codegen.errors import InputError
from hhv_trainer.studies.langmuir import fit_langmuir
from hhv_trainer.studies.methane_isotherms import isotherms_of
from hhv_trainer.studies.methane_synthetic import TABLE_1, synthetic_isotherms
from hhv_trainer.tables.read_dataset import read_dataset

PRESSURES = np.linspace(0, 8, 9)


def test_the_langmuir_fit_equals_scipys_least_squares():
    amounts = 24.25 * PRESSURES / (2.03 + PRESSURES) + np.random.default_rng(0).normal(0, 0.3, 9)
    fit = fit_langmuir(PRESSURES, amounts)
    expected, _ = curve_fit(lambda p, volume, half: volume * p / (half + p), PRESSURES, amounts)
    np.testing.assert_allclose([fit.volume, fit.pressure], expected, rtol=1e-5)
    np.testing.assert_allclose([fit.volume, fit.pressure], [24.25, 2.03], rtol=0.1)


@pytest.mark.parametrize(
    ("pressures", "amounts", "message"),
    [
        (PRESSURES, 2 * PRESSURES, "level off"),
        (PRESSURES[1:], np.full(8, 5.0), "level off"),
        (PRESSURES, -PRESSURES / (1 + PRESSURES), "level off"),
        ([0, 1, 2, 2], [0, 1, 2, 2], "three or more"),
        ([1, 2, 3], [1, 2, np.nan], "finite"),
        ([1, 2, 3], [1, 2], "each pressure"),
    ],
)
def test_a_curve_with_no_langmuir_constants_is_refused(pressures, amounts, message):
    with pytest.raises(InputError, match=message):
        fit_langmuir(pressures, amounts)


def test_synthetic_isotherms_follow_the_papers_table():
    table = synthetic_isotherms()
    assert len(table["pressure"]) == 1320
    fits = list(map(fit_langmuir, table["pressure"].reshape(-1, 8), table["adsorption"].reshape(-1, 8)))
    table |= {
        f"langmuir_{name}": np.array([getattr(fit, name) for fit in fits]) for name in ("volume", "pressure")
    }
    for name, (low, mean, high) in TABLE_1.items():
        assert 0.95 * low <= table[name].min() < table[name].max() <= 1.05 * high, name
        assert table[name].mean() == pytest.approx(mean, abs=0.05 * (high - low)), name


def test_a_wandering_bath_is_one_isotherm_and_another_bath_is_another():
    rng = np.random.default_rng(0)
    pressure = np.tile(PRESSURES[:0:-1], 4)
    table = {
        "sample": np.repeat(["a", "b"], 16),
        "temperature": (np.repeat([30, 40, 30, 35], 8) + rng.uniform(-0.3, 0.3, 32)).round(1),
        "pressure": pressure,
        "adsorption": 20 * pressure / (2 + pressure) + rng.normal(0, 0.1, 32),
    }
    isotherms = isotherms_of(read_dataset(table, target="adsorption"))
    assert [(item.sample, round(item.value("temperature"))) for item in isotherms] == [
        ("a", 30),
        ("a", 40),
        ("b", 30),
        ("b", 35),
    ]
    assert all(item.pressures.tolist() == PRESSURES[1:].tolist() for item in isotherms)
