"""How a model did on new calorimeter results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.model.model import Model, Range
from hhv_codegen.model.status import Status
from hhv_trainer.checking.breakdown import Breakdown, break_down, sample_means
from hhv_trainer.checking.control_chart import ControlChart
from hhv_trainer.checking.rmse_limit import RmseLimit
from hhv_trainer.evaluation.metrics import Metrics, score
from hhv_trainer.evaluation.moisture_error import about_moisture
from hhv_trainer.evaluation.verdict import about_worst_rows
from hhv_trainer.tables.cells.sheet import listed
from hhv_trainer.tables.checks.findings import Finding
from hhv_trainer.text.phrases import count_of
from hhv_trainer.text.shown_unit import ShownUnit

_FEWEST_FOR_AN_OFFSET = 5
# An offset below this share of the scatter would take less than 2% off the RMSE.
_WORTHWHILE_OFFSET = 0.2
_CHANCE = 0.05
# Among fewer rows, one often holds half of the squared error by chance.
_FEWEST_FOR_A_WILD_ROW = 15
# A scatter this many times the model's own test error, or this share of unlike fuels, calls for a new model.
_WORSE = 1.3
_MANY_UNLIKE = 0.25

# "check the table" where the rows cannot tell which of the others is right.
Action = Literal["leave", "offset", "train again", "check the table"]
_ACTIONS: dict[Action, str] = {
    "leave": "Leave the model as it is",
    "offset": "Offset the model",
    "train again": "Train again, with these rows added",
    "check the table": "Check the table first",
}
_KEYS = (
    *(
        "rows",
        "bias",
        "bias_interval",
        "rmse",
        "mae",
        "coverage",
        "expected_rmse",
        "offset",
        "rmse_after_offset",
    ),
    *("by_source", "by_month", "unit", "basis", "passed", "verdict", "notes", "findings"),
)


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
    # How a message names each row, and the unit that it gives figures in.
    labels: list[str]
    shown: ShownUnit
    # The rows that the model was trained on.
    seen: Bools
    # Replicates share a number.
    samples: Ints
    moisture: Floats | None = None
    # The header of the column that names each row's source, and its names.
    sources: tuple[str, list[str]] | None = None
    days: NDArray[np.datetime64] | None = None
    too_many_left_out: str | None = None
    limit: RmseLimit | None = None

    @property
    def errors(self) -> Floats:
        return self.predicted - self.lab

    @property
    def max_rmse(self) -> float | None:
        return self.limit.value if self.limit else None

    @cached_property
    def metrics(self) -> Metrics:
        return score(self.lab, self.predicted)

    @property
    def rows(self) -> int:
        return len(self.lab)

    @property
    def sample_count(self) -> int:
        return len(np.unique(self.samples))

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
        return not self.too_many_left_out and (self.max_rmse is None or self.rmse <= self.max_rmse)

    @property
    def bias_interval(self) -> Range:
        return _mean_interval(sample_means(self.errors, self.samples))

    @cached_property
    def half_width(self) -> Floats:
        return self.factor * self.model.half_width(self.x)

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
    def sigma(self) -> Floats | None:
        """The standard deviation that the model claims for each row's error."""
        if self.model.interval:
            return np.asarray(self.half_width / special.ndtri((1 + self.model.interval.level) / 2))
        return None if self.expected_rmse is None else np.full(self.rows, self.expected_rmse)

    @cached_property
    def moisture_error(self) -> str | None:
        # An offset on the model's basis shrinks with the moisture on the table's, and is no such error.
        usual = float(self.model.metrics.get("rmse") or 0)
        return about_moisture(self.lab / self.factor, self.predicted / self.factor, self.moisture, usual)

    @cached_property
    def by_source(self) -> Breakdown | None:
        return break_down(*self.sources, self.errors, self.samples) if self.sources else None

    @cached_property
    def by_month(self) -> Breakdown | None:
        if self.days is None:
            return None
        months = np.where(np.isnat(self.days), "", np.datetime_as_string(self.days, "M"))
        return break_down("month", months.tolist(), self.errors, self.samples)

    @property
    def breakdowns(self) -> list[Breakdown]:
        return [item for item in (self.by_source, self.by_month) if item]

    @cached_property
    def chart(self) -> ControlChart:
        """A model that states no error is held to these rows' own, from the ranges of successive ones."""
        order = np.arange(self.rows) if self.days is None else np.argsort(self.days, kind="stable")
        errors = self.errors[order]
        own = np.abs(np.diff(errors)).mean() / 1.128 if self.rows > 1 else np.nan
        return ControlChart(
            order, errors, np.full(self.rows, own) if self.sigma is None else self.sigma[order]
        )

    @cached_property
    def offset(self) -> float | None:
        """What to add to the model's answers, on its own basis; None unless the bias is real and matters."""
        if self.moisture_error or self.too_many_left_out:
            return None
        shortfall = sample_means(-self.errors / self.factor, self.samples)
        low, high = _mean_interval(shortfall)
        matters = abs(shortfall.mean()) > max(_WORTHWHILE_OFFSET * shortfall.std(), self.model.tolerance)
        return (
            float(shortfall.mean())
            if len(shortfall) >= _FEWEST_FOR_AN_OFFSET and matters and not low <= 0 <= high
            else None
        )

    @property
    def rmse_after_offset(self) -> float | None:
        return (
            None if self.offset is None else score(self.lab, self.predicted + self.offset * self.factor).rmse
        )

    @cached_property
    def advice(self) -> tuple[Action, str]:
        """What to do with the model, and why."""
        if self.too_many_left_out or self.moisture_error:
            return "check the table", "as it stands, it cannot judge the model"
        if 2 * self.seen.sum() > self.rows:
            return "check the table", "only samples that the model has not seen can judge it"
        if self.sample_count < _FEWEST_FOR_AN_OFFSET:
            return "leave", "these are too few samples to change it on"
        for item in self.breakdowns:
            if item.differs:
                return "train again", f"its bias differs by {item.by}, which one offset cannot mend"
        if self._drifts():
            return "train again", "its bias has shifted between the earlier rows and the later ones"
        if np.mean(self.status == Status.OUTSIDE_TRAINING) > _MANY_UNLIKE:
            return "train again", "many of these fuels are unlike its training data"
        left = self.errors + (self.offset or 0.0) * self.factor
        if self.sigma is not None and self.sigma.all():
            # One wild row is a reason to measure again, not to train again.
            claimed = np.maximum(self.sigma, self.expected_rmse or 0)
            squares = np.sort(sample_means((left / claimed) ** 2, self.samples))[
                : -max(1, self.sample_count // 100)
            ]
            if squares.mean() > _WORSE**2 and special.chdtrc(len(squares), squares.sum()) < _CHANCE:
                return "train again", "even with no bias, its errors are well above those of its own test"
        if self.max_rmse is not None and np.sqrt(np.mean(left**2)) > self.max_rmse:
            return "train again", "no offset would bring its RMSE within the limit"
        if self.offset is not None:
            return "offset", "its bias is real and steady, and its scatter is as expected"
        return "leave", "these rows show no fault that an offset or new training would mend"

    def _drifts(self) -> bool:
        """Without dates, the table's order may be that of anything."""
        if self.days is None:
            return False
        halves = ["earlier" if 2 * row < self.rows else "later" for row in range(self.rows)]
        found = break_down("time", halves, self.chart.errors, self.samples[self.chart.order])
        return bool(found and found.differs)

    @property
    def verdict(self) -> tuple[str, ...]:
        action, reason = self.advice
        return (
            *self._figures(),
            *self._patterns(),
            *self._about_offset(),
            f"{_ACTIONS[action]}: {reason}.",
            *self._outcome(),
        )

    def _figures(self) -> Iterator[str]:
        unit, figure = self.shown.on(self.basis), self.shown.fixed
        expected = f"; its own test gave {figure(self.expected_rmse)}" if self.expected_rmse else ""
        yield f"On {count_of(self.rows, 'row')}, the model's RMSE is {figure(self.rmse)}{unit}{expected}."
        if self.seen.any():
            whose = f"the model's own training rows, from {self.model.provenance.get('data') or 'its table'}"
            if self.seen.all():
                yield f"These are {whose}, so the figures flatter it."
            else:
                others = figure(score(self.lab[~self.seen], self.predicted[~self.seen]).rmse)
                yield f"Of these, {self.seen.sum():,} are {whose}, which flatter it. For the others it is {others}."
        low, high = (figure(end, "+") for end in self.bias_interval)
        interval = f", with a 95% interval of {low} to {high}" if self.sample_count > 1 else ""
        yield f"Its bias (predicted less measured) is {figure(self.bias, '+')}{unit}{interval}."
        if self.rows >= _FEWEST_FOR_A_WILD_ROW:
            yield from about_worst_rows(self.errors, self.labels, self.shown, share=0.5)
        if self.model.interval and self.coverage is not None:
            level = self.model.interval.level
            too_few = (
                special.bdtr(round(self.coverage * self.sample_count), self.sample_count, level) < _CHANCE
            )
            unreliable = too_few and self.coverage < level - 0.03
            judgement = ", too few for chance: do not rely on them for this fuel" if unreliable else ""
            yield f"Its {level:.0%} intervals hold {self.coverage:.1%} of the results{judgement}."
        if unlike := int((self.status == Status.OUTSIDE_TRAINING).sum()):
            yield f"Rows unlike its training data, which are counted with the rest: {unlike:,}."

    def _patterns(self) -> Iterator[str]:
        if self.moisture_error:
            yield self.moisture_error
        for item in self.breakdowns:
            if item.differs:
                low, high = (f"{self.shown.fixed(part.bias, '+')} for {part.name}" for part in item.extremes)
                yield f"By {item.by}, the bias runs from {low} to {high}."
        if beyond := [self.labels[row] for row in self.chart.order[self.chart.beyond_limits]]:
            yield f"Outside the control limits: {count_of(len(beyond), 'row')} ({listed(beyond, 5)})."

    def _about_offset(self) -> Iterator[str]:
        if self.offset is not None and self.rmse_after_offset is not None:
            yield (
                f"{'Suggested' if self.advice[0] == 'offset' else 'The best single'} offset: "
                f"{self.shown.fixed(self.offset, '+')}{self.shown.on(self.model.target.basis)}. Added to each "
                f"answer, it would make the RMSE {self.shown.fixed(self.rmse_after_offset)}{self.shown.on(self.basis)}."
            )
        elif self.moisture_error or self.too_many_left_out:
            yield "No offset is suggested: it would only hide the fault."
        elif self.sample_count < _FEWEST_FOR_AN_OFFSET:
            yield f"These are too few samples to suggest an offset, which takes {_FEWEST_FOR_AN_OFFSET}."
        else:
            yield "No offset is suggested: the bias is small beside the scatter."

    def _outcome(self) -> Iterator[str]:
        if self.too_many_left_out:
            yield f"Failed: {self.too_many_left_out}."
        elif self.limit:
            outcome = "Passed: the RMSE is within" if self.passed else "Failed: the RMSE is above"
            yield f"{outcome} {self.limit.text(self.basis)}."

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _KEYS} | {
            "advice": self.advice[0],
            "training_rows": int(self.seen.sum()),
            "beyond_limits": self.row_numbers[self.chart.order[self.chart.beyond_limits]].tolist(),
            "table_unit": self.shown.name,
            "offset_basis": self.model.target.basis,
            "model_id": self.model.id,
        }
