"""Holding a model against new calorimeter results."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model, Range
from hhv_codegen.model.status import Status
from hhv_trainer.api.load import load
from hhv_trainer.api.predict import refusals
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import is_fuel_model
from hhv_trainer.evaluation.metrics import Metrics, score
from hhv_trainer.evaluation.verdict import about_worst_rows
from hhv_trainer.tables.checks import rows as row_checks
from hhv_trainer.tables.checks.faults import findings_of, statuses
from hhv_trainer.tables.checks.findings import Finding, summarise
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableOptions
from hhv_trainer.tables.read_samples import measured_variable, read_samples
from hhv_trainer.tables.result_columns import result_basis

_FEWEST_FOR_AN_OFFSET = 5
# An offset below this share of the scatter would take less than 2% off the RMSE.
_WORTHWHILE_OFFSET = 0.2
_CHANCE = 0.05
# Among fewer rows, one often holds half of the squared error by chance.
_FEWEST_FOR_A_WILD_ROW = 15


def _mean_interval(errors: Floats) -> Range:
    """Student's 95% interval for the mean."""
    if len(errors) < 2:
        return (-np.inf, np.inf)
    margin = special.stdtrit(len(errors) - 1, 1 - _CHANCE / 2) * errors.std(ddof=1) / np.sqrt(len(errors))
    return float(errors.mean() - margin), float(errors.mean() + margin)


@dataclass(frozen=True, eq=False)
class Check:
    """The rows that could be compared, on the table's `basis`. A bias is predicted less measured."""

    model: Model
    source: str
    unit: str
    basis: str
    row_numbers: Ints
    # The inputs, which are on the model's basis.
    x: Floats
    lab: Floats
    predicted: Floats
    status: Ints
    # Each row's value on `basis` over that on the model's.
    factor: Floats
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]
    max_rmse: float | None = None

    @cached_property
    def metrics(self) -> Metrics:
        return score(self.lab, self.predicted)

    @property
    def rows(self) -> int:
        return len(self.lab)

    @property
    def bias(self) -> float:
        return self.metrics.bias

    @property
    def rmse(self) -> float:
        return self.metrics.rmse

    @property
    def mae(self) -> float:
        return self.metrics.mae

    @property
    def passed(self) -> bool:
        return self.max_rmse is None or self.rmse <= self.max_rmse

    @property
    def bias_interval(self) -> Range:
        return _mean_interval(self.predicted - self.lab)

    @property
    def half_width(self) -> Floats:
        return self.factor * (self.model.interval.half_width if self.model.interval else np.nan)

    @property
    def low(self) -> Floats:
        return self.predicted - self.half_width

    @property
    def high(self) -> Floats:
        return self.predicted + self.half_width

    @property
    def coverage(self) -> float | None:
        """The share of the measured values that lie within their intervals."""
        return (
            float(np.mean(np.abs(self.predicted - self.lab) <= self.half_width))
            if self.model.interval
            else None
        )

    @property
    def expected_rmse(self) -> float | None:
        """The model's own test error, brought to these rows' basis."""
        rmse = self.model.metrics.get("rmse")
        return float(rmse * np.sqrt(np.mean(self.factor**2))) if rmse else None

    @cached_property
    def offset(self) -> float | None:
        """What to add to the model's answers, on its own basis; None unless the bias is real and matters."""
        shortfall = (self.lab - self.predicted) / self.factor
        low, high = _mean_interval(shortfall)
        matters = abs(shortfall.mean()) > max(_WORTHWHILE_OFFSET * shortfall.std(), self.model.tolerance)
        return (
            float(shortfall.mean())
            if self.rows >= _FEWEST_FOR_AN_OFFSET and matters and not low <= 0 <= high
            else None
        )

    @property
    def rmse_after_offset(self) -> float | None:
        return (
            None if self.offset is None else score(self.lab, self.predicted + self.offset * self.factor).rmse
        )

    @property
    def verdict(self) -> tuple[str, ...]:
        unit = self._unit_on(self.basis)
        expected = f"; its own test gave {self.expected_rmse:.3f}" if self.expected_rmse else ""
        sentences = [
            f"On {self.rows:,} row{'s' * (self.rows > 1)}, the model's RMSE is "
            f"{self.rmse:.3f}{unit}{expected}.",
            f"Its bias (predicted less measured) is {self.bias:+.3f}{unit}"
            + ", with a 95% interval of {:+.3f} to {:+.3f}".format(*self.bias_interval) * (self.rows > 1)
            + ".",
        ]
        if self.rows >= _FEWEST_FOR_A_WILD_ROW:
            sentences += about_worst_rows(self.predicted - self.lab, self.row_numbers, share=0.5)
        if self.model.interval and self.coverage is not None:
            level = self.model.interval.level
            too_few = special.bdtr(round(self.coverage * self.rows), self.rows, level) < _CHANCE
            judgement = ", too few for chance: do not rely on them for this fuel" * bool(
                too_few and self.coverage < level - 0.03
            )
            sentences.append(f"Its {level:.0%} intervals hold {self.coverage:.1%} of the results{judgement}.")
        if unlike := int((self.status == Status.OUTSIDE_TRAINING).sum()):
            sentences.append(f"Rows unlike its training data, which are counted with the rest: {unlike:,}.")
        if self.offset is not None:
            sentences.append(
                f"Suggested offset: {self.offset:+.3f}{self._unit_on(self.model.target.basis)}. "
                f"Added to each answer, it would make the RMSE {self.rmse_after_offset:.3f}{unit}."
            )
        elif self.rows < _FEWEST_FOR_AN_OFFSET:
            sentences.append(
                f"These are too few rows to suggest an offset, which takes {_FEWEST_FOR_AN_OFFSET}."
            )
        else:
            sentences.append("No offset is suggested: the bias is small beside the scatter.")
        if self.max_rmse is not None:
            sentences.append(
                f"{'Passed: the RMSE is within' if self.passed else 'Failed: the RMSE is above'} "
                f"{self.max_rmse:g}{unit}."
            )
        return tuple(sentences)

    def as_dict(self) -> dict[str, Any]:
        names = (
            "rows",
            "bias",
            "bias_interval",
            "rmse",
            "mae",
            "coverage",
            "expected_rmse",
            "offset",
            "rmse_after_offset",
            "unit",
            "basis",
            "passed",
            "verdict",
            "notes",
            "findings",
        )
        figures = {name: getattr(self, name) for name in names}
        return figures | {"offset_basis": self.model.target.basis, "model_id": self.model.id}

    def _unit_on(self, basis: str) -> str:
        return "".join(f" {word}" for word in (self.unit, BASES.get(basis, basis)) if word)


def check(
    model: Model | str | Path,
    data: TableData,
    options: TableOptions = NO_OPTIONS,
    *,
    max_rmse: float | None = None,
) -> Check:
    """Compare the model with the measured values in a file or a data frame."""
    model = model if isinstance(model, Model) else load(model)
    samples = read_samples(model, data, options)
    analyses, basis = samples.analyses, model.target.basis
    measured = samples.measured or measured_variable(analyses, model)
    if is_fuel_model(model):
        faults = row_checks.fuel_faults(analyses, samples.inputs, measured, basis)
    else:
        faults = [
            *row_checks.value_faults(analyses, samples.inputs, gaps_allowed=model.accepts_missing),
            *row_checks.value_faults(analyses, [measured]),
        ]
    status = model.status(samples.x)
    faults += refusals(model, samples.x, status)
    # Errors on several bases cannot be averaged, so a mixed table is compared on the model's.
    result, factor = result_basis(analyses, model, None), np.ones(len(status))
    if len(result.rows) == 1:
        (basis,), factor = result.rows, result.factor
        faults.append(result.fault())
    kept = statuses(faults, len(status)) == Status.OK
    findings = findings_of(faults, samples.row_numbers)
    if not kept.any():
        raise InputError(
            "\n".join([f"No row of {analyses.sheet.source} can be compared.", *summarise(findings, 3)[:4]])
        )
    return Check(
        model=model,
        source=analyses.sheet.source,
        unit=model.target.unit,
        basis=basis,
        row_numbers=samples.row_numbers[kept],
        x=samples.x[kept],
        lab=(measured.values * factor)[kept],
        predicted=model.reference(samples.x[kept]) * factor[kept],
        status=status[kept],
        factor=factor[kept],
        notes=tuple(samples.notes),
        findings=tuple(findings),
        max_rmse=max_rmse,
    )
