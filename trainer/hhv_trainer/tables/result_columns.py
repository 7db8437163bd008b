"""From a model's answers back to the table: its basis, and the net value and rank that follow."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import polars as pl

from hhv_codegen.arrays import Bools, Floats
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_trainer.chemistry.bases import BASES, MOIST_BASES
from hhv_trainer.chemistry.net_value import net_dry, net_moist
from hhv_trainer.chemistry.quantities import QUANTITIES, is_fuel_model
from hhv_trainer.chemistry.rank import astm_rank
from hhv_trainer.tables.analysis.on_any_basis import Analyses, MissingColumnError
from hhv_trainer.tables.checks.faults import Fault


@dataclass(frozen=True, eq=False)
class ResultBasis:
    # The rows that are answered on each basis.
    rows: dict[str, Bools]
    # Each row's value on its own basis over that on the model's, or NaN.
    factor: Floats

    def by_row(self) -> pl.Series:
        position = np.select(list(self.rows.values()), list(range(len(self.rows))), default=len(self.rows))
        return pl.Series([*self.rows, ""]).gather(position)

    def fault(self) -> Fault:
        return Fault(
            np.isnan(self.factor),
            lambda _: "no basis, moisture or ash to convert the result with",
            Status.MISSING_INPUT,
        )


@contextmanager
def _needed_for(purpose: str) -> Iterator[None]:
    try:
        yield
    except MissingColumnError as error:
        raise MissingColumnError(f"{purpose} needs another column: {error}") from error


def result_basis(analyses: Analyses, model: Model, asked: str | None) -> ResultBasis:
    """The basis asked for, or else each row's own, the one stated for all, or that of the inputs."""
    own, ones = model.target.basis, np.ones(len(analyses.sheet))
    if not is_fuel_model(model):
        return ResultBasis({own: ones > 0}, ones)
    if asked:
        with _needed_for(f"A result {BASES[asked]}"):
            return ResultBasis({asked: ones > 0}, analyses.convert(ones, own, asked))

    reported = analyses.reported
    scaling = [
        name
        for name in model.input_names
        if name in QUANTITIES and QUANTITIES[name].scales and analyses.has(name)
    ]
    of_inputs = list(reported.by_basis(scaling[0])) if scaling else [own]
    fallback = next(basis for basis in (own, "dry", *BASES) if basis in of_inputs or not of_inputs)
    rows = reported.row_bases or {reported.default_basis or fallback: ones > 0}
    factor = ones * np.nan
    for basis, where in rows.items():
        try:
            factor = np.where(where, analyses.convert(ones, own, basis), factor)
        except MissingColumnError:
            if not reported.row_bases:
                reported.note(f"The columns allow no result {BASES[basis]}, so it is on their own basis.")
                return ResultBasis({fallback: where}, analyses.convert(ones, own, fallback))
    return ResultBasis(rows, factor)


def net_values(analyses: Analyses, gross: Floats, basis: ResultBasis) -> Floats:
    """At constant pressure, in MJ/kg and on the basis of `gross`."""
    net = np.full(len(gross), np.nan)
    with _needed_for("The net value"):
        for name, rows in basis.rows.items():
            # Every term is in proportion to the dry matter, so the dry formula holds on any basis.
            values = net_dry(gross, analyses.get("H", name), analyses.get("O", name), analyses.get("N", name))
            if name in MOIST_BASES:
                values = net_moist(values / analyses.share(name), analyses.get("moisture", name))
            net = np.where(rows, values, net)
    analyses.reported.note(
        "net_pred is the net value at constant pressure, on the same basis and in the same unit."
    )
    return net


def ranks(analyses: Analyses, predicted: Floats, model_basis: str) -> pl.Series:
    """The apparent rank, which takes the moisture as received for the coal's own."""
    with _needed_for("The rank"):
        hhv = analyses.convert(predicted, model_basis, "ar")
        parts = [analyses.get(name, "ar") for name in ("FC", "ash", "S", "moisture")]
    analyses.reported.note(
        "astm_rank comes from the predicted value, and takes all the moisture as inherent."
    )
    return pl.Series(astm_rank(hhv, *parts).tolist(), dtype=pl.String)
