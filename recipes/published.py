"""The published correlations as models. Their coefficients are their authors', and their intervals are measured."""

from functools import partial
from pathlib import Path

from hhv_codegen.arrays import Floats, Ints
from hhv_trainer.chemistry.correlations import CORRELATIONS, Correlation
from hhv_trainer.families import Family
from hhv_trainer.families.base import TermRegressor, Terms
from hhv_trainer.tables.dataset import Dataset
from recipes.intervals import for_other_labs, in_every_rank
from recipes.measured_fuels import BIOMASS_CREDIT, COAL_CREDIT, mixed_fuels, read_coals
from recipes.ratio_formulas import MAX_GAP, RANGES, ratio_terms
from recipes.recipe import ANY_FUEL, Recipe

# These miss other fuels by 4 MJ/kg or more. The rest are measured on every kind.
_ONLY_FOR = {
    "majumder": "coal",
    "sheng-azevedo": "biomass",
    "nhuchhen-salam": "biomass",
    "nhuchhen-salam-nonlinear": "biomass",
}


class _Given(TermRegressor):
    def __init__(self, terms: Terms = ()) -> None:
        self.terms = terms

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        return self.terms


def _basis(correlation: Correlation) -> str:
    return "ar" if "moisture" in correlation.needs else "dry"


def _read(correlation: Correlation, folder: Path) -> Dataset:
    if _basis(correlation) == "ar":
        return read_coals(correlation.needs, "ar", folder)
    data = mixed_fuels(correlation.needs, _ONLY_FOR.get(correlation.name, ""), folder)
    for name, (low, high) in RANGES.get(correlation.name, {}).items():
        data = data.take((data.columns[name] >= low) & (data.columns[name] <= high))
    return data


def _estimator(correlation: Correlation, task: object) -> TermRegressor:
    term = correlation.term(correlation.needs, _basis(correlation))
    return _Given(ratio_terms(correlation) if term is None else (term,))


def _recipe(correlation: Correlation) -> Recipe:
    limits = ["Nothing was fitted: the rows give only its errors, its interval and its ranges."]
    if correlation.name in RANGES:
        limits.append(f"The formula divides by an input. The model follows it to within {MAX_GAP} MJ/kg.")
    return Recipe(
        f"{correlation.title}.",
        partial(_read, correlation),
        Family(
            correlation.name,
            "a published correlation with a measured interval",
            partial(_estimator, correlation),
            quick=True,
        ),
        COAL_CREDIT if _basis(correlation) == "ar" else f"{COAL_CREDIT}; {BIOMASS_CREDIT}",
        tuple(limits),
        fuel=_ONLY_FOR.get(correlation.name, ""),
        interval=in_every_rank if _basis(correlation) == "ar" else for_other_labs,
        accepted=ANY_FUEL | RANGES.get(correlation.name, {}),
    )


PUBLISHED = {name: _recipe(correlation) for name, correlation in CORRELATIONS.items()}
