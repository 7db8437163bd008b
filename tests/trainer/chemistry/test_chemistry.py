import numpy as np
import pytest

from hhv_codegen.model.terms import Linear, Polynomial
from hhv_trainer.chemistry.bases import total_moisture
from hhv_trainer.chemistry.closure import closure_constraints
from hhv_trainer.chemistry.correlations import CORRELATIONS, applicable
from hhv_trainer.chemistry.net_value import net_dry, net_moist
from hhv_trainer.chemistry.rank import astm_rank, parr
from tests.trainer.tables.labs import INPUTS, coals, dried, without

COAL = {
    name: np.array([value])
    for name, value in {"C": 71.6, "H": 5.4, "O": 9.3, "N": 1.6, "S": 1.6, "ash": 10.5}.items()
}


def test_net_value_of_a_worked_example():
    dry = net_dry(30.4039, 5.4, 9.3, 1.6)
    assert dry == pytest.approx(29.2493, abs=5e-5)
    assert net_moist(dry, 10.0) == pytest.approx(26.0801, abs=5e-5)


def test_total_moisture_from_air_dry_loss():
    assert total_moisture(22.0, 9.0) == pytest.approx(29.02)


@pytest.mark.parametrize(
    ("moisture", "ash", "volatiles", "dry_sulfur", "btu", "free_of_minerals", "rank"),
    [
        (1.65, 9.10, 37.20, 2.19, 13404, (59.2, 14942), "high-volatile A bituminous"),
        (28.09, 6.31, 32.17, 0.63, 8426, (51.4, 9042), "subbituminous C"),
        (32.24, 6.59, 30.45, 0.80, 7454, (50.8, 8022), "lignite A"),
    ],
)
def test_rank_of_the_argonne_coals(moisture, ash, volatiles, dry_sulfur, btu, free_of_minerals, rank):
    analysis = np.array(
        [[btu * 2.326e-3, 100 - moisture - ash - volatiles, ash, dry_sulfur * (1 - moisture / 100), moisture]]
    ).T
    assert np.ravel(parr(*analysis)) == pytest.approx(free_of_minerals, rel=1e-3)
    assert astm_rank(*analysis).tolist() == [rank]


def test_fixed_carbon_decides_the_high_ranks_and_a_gap_gives_none():
    zeros = np.zeros(4)
    ranks = astm_rank(zeros + 34, np.array([92, 91.9, 69, np.nan]), zeros, zeros, zeros)
    assert ranks.tolist() == ["anthracite", "semianthracite", "medium-volatile bituminous", ""]


@pytest.mark.parametrize(
    ("name", "value"),
    [("dulong", 30.4877), ("channiwala-parikh", 30.3118), ("friedl", 30.1517), ("F1", 30.1439)],
)
def test_correlations_against_arithmetic_done_apart(name, value):
    assert CORRELATIONS[name].evaluate(COAL, "dry") == pytest.approx([value], abs=1e-4)


@pytest.mark.parametrize("correlation", applicable(COAL, "dry"), ids=lambda item: item.name)
def test_every_ultimate_correlation_is_plausible(correlation):
    assert correlation.evaluate(COAL, "dry") == pytest.approx(
        [30.2], rel=0.17 if correlation.name == "sheng-azevedo" else 0.1
    )


def test_majumders_formula_holds_only_on_a_moist_basis():
    columns = {
        name: np.array([value]) for name, value in {"VM": 30, "FC": 50, "ash": 12, "moisture": 8}.items()
    }
    assert CORRELATIONS["majumder"].evaluate(columns, "ar") == pytest.approx([17.5 + 9.9 - 0.36 - 0.88])
    assert not CORRELATIONS["majumder"].applies(columns, "dry")


@pytest.mark.parametrize("correlation", applicable([*COAL, "VM", "FC"], "dry"), ids=lambda item: item.name)
def test_a_moist_value_is_the_dry_one_diluted(correlation):
    table = coals()
    dry = correlation.evaluate(without(dried(table), "moisture"), "dry")
    assert correlation.evaluate(table, "ar") == pytest.approx(dry * (1 - table["moisture"] / 100))


@pytest.mark.parametrize("basis", INPUTS)
def test_a_term_gives_what_its_formula_gives(basis):
    table = coals(seed=3)
    columns = {name: table[name] for name in INPUTS[basis]}
    terms = {item: item.term(INPUTS[basis], basis) for item in applicable(columns, basis)}
    assert isinstance(terms[CORRELATIONS["channiwala-parikh"]], Linear)
    # On a moist basis, a quadratic becomes a ratio.
    assert isinstance(terms[CORRELATIONS["friedl"]], type(None) if basis == "ar" else Polynomial)
    for item, term in terms.items():
        if term:
            assert term.evaluate(np.column_stack([*columns.values()])) == pytest.approx(
                item.evaluate(columns, basis), abs=1e-6
            )


def test_division_by_no_ash_is_no_value():
    columns = {"VM": np.array([80.0]), "FC": np.array([20.0]), "ash": np.array([0.0])}
    assert np.isnan(CORRELATIONS["nhuchhen-salam"].evaluate(columns, "dry")).all()


@pytest.mark.parametrize(
    ("inputs", "basis", "expected"),
    [
        ("C H N O S ash moisture", "ar", [((1, 1, 1, 1, 1, 1, 1), (95, 105))]),
        ("C H N S", "daf", [((1, 1, 1, 1), (0, 105))]),
        ("VM FC ash S", "dry", [((0, 0, 1, 1), (0, 105)), ((1, 1, 1, 0), (95, 105))]),
        ("ash moisture", "ar", [((1, 1), (0, 105))]),
        ("C", "dry", []),
    ],
)
def test_closure_constraints(inputs, basis, expected):
    assert [(item.weights, item.accepted) for item in closure_constraints(inputs.split(), basis)] == expected
