"""How a model did on new calorimeter results."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.model.model import Model, Range
from hhv_codegen.model.status import Status
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.evaluation.metrics import Metrics, score
from hhv_trainer.evaluation.verdict import about_worst_rows
from hhv_trainer.tables.checks.findings import Finding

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
        rows, interval = "1 row", ""
        if self.rows > 1:
            low, high = self.bias_interval
            rows, interval = f"{self.rows:,} rows", f", with a 95% interval of {low:+.3f} to {high:+.3f}"
        sentences = [
            f"On {rows}, the model's RMSE is {self.rmse:.3f}{unit}{expected}.",
            f"Its bias (predicted less measured) is {self.bias:+.3f}{unit}{interval}.",
        ]
        if self.rows >= _FEWEST_FOR_A_WILD_ROW:
            sentences += about_worst_rows(self.predicted - self.lab, self.row_numbers, share=0.5)
        if self.model.interval and self.coverage is not None:
            level = self.model.interval.level
            too_few = special.bdtr(round(self.coverage * self.rows), self.rows, level) < _CHANCE
            unreliable = too_few and self.coverage < level - 0.03
            judgement = ", too few for chance: do not rely on them for this fuel" if unreliable else ""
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
