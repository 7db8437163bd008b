"""From a model's answers back to the table: its basis, and the net value and rank that follow."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from hhv_codegen.arrays import Bools, Floats
from hhv_codegen.model.model import Model
from hhv_trainer.chemistry.bases import BASES, MOIST_BASES
from hhv_trainer.chemistry.net_value import TYPICAL_COAL_SHARE, estimated_elements, net_dry, net_moist
from hhv_trainer.chemistry.quantities import QUANTITIES, is_fuel_model
from hhv_trainer.chemistry.rank import astm_rank
from hhv_trainer.tables.analysis.on_any_basis import Analyses, MissingColumnError
from hhv_trainer.tables.analysis.reading import settled
from hhv_trainer.tables.analysis.trace import NO_TRACE, Traced, joined, noted


@dataclass(frozen=True, eq=False)
class ResultBasis:
    # The rows that are answered on each basis.
    rows: Mapping[str, Bools]
    # Each row's value on its own basis over that on the model's, or NaN.
    factor: Traced[Floats]

    def by_row(self) -> pl.Series:
        position = np.select(list(self.rows.values()), list(range(len(self.rows))), default=len(self.rows))
        return pl.Series([*self.rows, ""]).gather(position)


@contextmanager
def _needed_for(purpose: str) -> Iterator[None]:
    try:
        yield
    except MissingColumnError as error:
        raise MissingColumnError(f"{purpose} needs another column: {error}") from error


def one_basis(analyses: Analyses, model: Model, basis: str) -> ResultBasis:
    everywhere = np.ones(len(analyses.sheet), bool)
    return ResultBasis({basis: everywhere}, analyses.factor(model.target.basis, basis))


def result_basis(analyses: Analyses, model: Model, asked: str | None) -> ResultBasis:
    """The basis asked for, or else each row's own, the one stated for all, or that of the inputs."""
    own = model.target.basis
    if not is_fuel_model(model):
        return one_basis(analyses, model, own)
    if asked:
        with _needed_for(f"A result {BASES[asked]}"):
            return one_basis(analyses, model, asked)
    if (by_row := settled(analyses.reading.row_bases)).value:
        factor, trace = np.full(len(analyses.sheet), np.nan), by_row.trace
        for basis, rows in by_row.value.items():
            with suppress(MissingColumnError):  # such rows are left without a factor
                part = analyses.factor(own, basis)
                factor, trace = np.where(rows, part.value, factor), trace | part.trace
        return ResultBasis(by_row.value, Traced(factor, trace))

    stated, of_inputs = analyses.reading.default_basis, _basis_of_inputs(analyses, model)
    basis, trace = stated.value or of_inputs, stated.trace
    try:
        result = one_basis(analyses, model, basis)
    except MissingColumnError:
        result = one_basis(analyses, model, of_inputs)
        trace |= noted(f"The columns allow no result {BASES[basis]}, so it is on their own basis.")
    return ResultBasis(result.rows, Traced(result.factor.value, trace | result.factor.trace))


def _basis_of_inputs(analyses: Analyses, model: Model) -> str:
    own = model.target.basis
    scaling = [
        name
        for name in model.input_names
        if name in QUANTITIES and QUANTITIES[name].scales and analyses.columns.has(name)
    ]
    reported = analyses.reading.by_basis(scaling[0]) if scaling else {}
    return next((basis for basis in (own, "dry", *BASES) if basis in reported), own)


def net_values(
    analyses: Analyses, gross: Floats, basis: ResultBasis, fuel: str
) -> tuple[Traced[Floats], Bools]:
    """At constant pressure, in MJ/kg and on the basis of `gross`, and the rows whose hydrogen is an estimate."""
    net, estimated, trace = np.full(len(gross), np.nan), np.zeros(len(gross), bool), NO_TRACE
    with _needed_for("The net value"):
        for name, rows in basis.rows.items():
            # Every term is in proportion to the dry matter, so the dry formula holds on any basis.
            elements, guessed = _elements(analyses, name, fuel)
            values = net_dry(gross, elements.value[0], elements.value[1], np.zeros(1))
            trace |= elements.trace
            if name in MOIST_BASES:
                share = analyses.share(name)
                values = net_moist(values / share.value, analyses.get("moisture", name).value)
                trace |= share.trace
            net, estimated = np.where(rows, values, net), np.where(rows, guessed, estimated)
    estimated &= np.isfinite(net)
    trace |= noted("net_pred is the net value at constant pressure, on the same basis and in the same unit.")
    if estimated.any():
        trace |= noted(
            "Where net_hydrogen says so, the hydrogen is estimated from the proximate analysis, "
            "which adds about 0.1 MJ/kg to the net value's error."
        )
    return Traced(net, trace), estimated


def _given(analyses: Analyses, name: str, basis: str) -> Traced[Floats]:
    with suppress(MissingColumnError):
        return analyses.get(name, basis)
    return Traced(np.full(len(analyses.sheet), np.nan))


def _elements(analyses: Analyses, basis: str, fuel: str) -> tuple[Traced[Floats], Bools]:
    """Hydrogen, and oxygen plus nitrogen: as measured, or else estimated. Then where the hydrogen is estimated."""
    hydrogen, oxygen, nitrogen = parts = [_given(analyses, name, basis) for name in ("H", "O", "N")]
    measured = np.array([hydrogen.value, oxygen.value + nitrogen.value])
    elements, trace = measured, joined(part.trace for part in parts)
    if np.isnan(measured).any():
        estimate = _estimate(analyses, basis, fuel)
        elements, trace = np.where(np.isnan(measured), estimate.value, measured), trace | estimate.trace
    if np.isnan(elements).any(axis=0).all():
        for name in ("H", "O", "N"):
            analyses.get(name, basis)  # names the column that is lacking
    return Traced(elements, trace), np.isnan(hydrogen.value)


def _estimate(analyses: Analyses, basis: str, fuel: str) -> Traced[Floats]:
    volatile, fixed = (_given(analyses, name, basis) for name in ("VM", "FC"))
    combustible, trace = volatile.value + fixed.value, volatile.trace | fixed.trace
    with np.errstate(all="ignore"):
        share = volatile.value / combustible
    if fuel == "coal" and np.isnan(share).any():
        # All coals but anthracite have much the same hydrogen, once the ash and the moisture are taken off.
        with suppress(MissingColumnError):
            factor = analyses.factor("daf", basis)
            combustible = np.where(np.isnan(share), 100 * factor.value, combustible)
            share, trace = np.nan_to_num(share, nan=TYPICAL_COAL_SHARE), trace | factor.trace
    return Traced(np.array(estimated_elements(combustible, share)), trace)


def ranks(analyses: Analyses, predicted: Floats, model_basis: str) -> Traced[pl.Series]:
    """The apparent rank, which takes the moisture as received for the coal's own."""
    with _needed_for("The rank"):
        hhv = analyses.convert(Traced(predicted), model_basis, "ar")
        parts = [hhv, *(analyses.get(name, "ar") for name in ("FC", "ash", "S", "moisture"))]
    names = pl.Series(astm_rank(*(part.value for part in parts)).tolist(), dtype=pl.String)
    note = "astm_rank comes from the predicted value, and takes all the moisture as inherent."
    return Traced(names, joined(part.trace for part in parts) | noted(note))
