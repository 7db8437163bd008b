"""Saying in plain words how good a model is, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Target
from hhv_trainer.chemistry.correlations import applicable
from hhv_trainer.chemistry.quantities import is_heating_value
from hhv_trainer.evaluation.conformal_interval import MIN_ERRORS, conformal_interval
from hhv_trainer.evaluation.metrics import score
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text.phrases import unit_and_basis
from hhv_trainer.text.shown_unit import ShownUnit
from hhv_trainer.tuning.compare_errors import rmse_gap

_ENOUGH_ROWS = 30
_ENOUGH_GROUPS = 5


@dataclass(frozen=True)
class Rival:
    """The published correlation that did best on the test rows, from the model's own inputs."""

    name: str
    rows: int
    rmse: float
    model_rmse: float
    # The model is not ahead by two standard errors.
    as_good: bool


def best_correlation(tested: Dataset, predicted: Floats) -> Rival | None:
    if not is_heating_value(tested.target):
        return None
    columns = dict(zip(tested.inputs, tested.x.T, strict=True))
    basis = tested.target.basis
    errors = {item.title: item.evaluate(columns, basis) - tested.y for item in applicable(columns, basis)}
    complete = [name for name in errors if np.isfinite(errors[name]).all()]
    if not complete:
        return None
    name = min(complete, key=lambda name: errors[name] @ errors[name])
    gap, standard_error = rmse_gap(errors[name], predicted - tested.y, tested.groups)
    own = score(tested.y, predicted).rmse
    return Rival(name, len(tested.y), own + gap, own, gap <= 2 * standard_error + 1e-6)


def rmse_range(tested: Dataset, predicted: Floats) -> tuple[float, float]:
    """Where 90% of the RMSEs fall when the test groups are drawn again with replacement."""
    labels = np.unique(tested.groups, return_inverse=True)[1]
    sums, sizes = np.bincount(labels, (predicted - tested.y) ** 2), np.bincount(labels)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(1000))
    low, high = np.sqrt(np.quantile([sums[draw].sum() / sizes[draw].sum() for draw in draws], [0.05, 0.95]))
    return float(low), float(high)


def verdict(target: Target, tested: Dataset, predicted: Floats, rival: Rival | None) -> tuple[str, ...]:
    unit = unit_and_basis(target)
    metrics = score(tested.y, predicted)
    groups = len(np.unique(tested.groups))
    too_few = metrics.rows < _ENOUGH_ROWS or groups < _ENOUGH_GROUPS
    likely = "" if too_few else " (likely {:.3g} to {:.3g})".format(*rmse_range(tested, predicted))
    sentences = [
        f"On {metrics.rows:,} rows that it had not seen, the RMSE was {metrics.rmse:.3g}{likely} "
        f"and the MAE {metrics.mae:.3g} {unit}."
    ]
    interval = conformal_interval(predicted - tested.y)
    sentences.append(
        f"Expect the prediction for {interval.level:.0%} of similar samples to be right "
        f"within ±{interval.half_width:.3g} {unit}."
    )
    if too_few:
        counted = f"{metrics.rows} test rows" + (f" in {groups} groups" if groups < metrics.rows else "")
        sentences.append(f"With {counted}, there are too few to tell how good the model really is.")
    if metrics.rows < MIN_ERRORS:
        sentences.append(f"Below {MIN_ERRORS} test rows the interval assumes normally distributed errors.")
    if not metrics.r2 > 0.1:
        sentences.append("The model does little or no better than the mean of the measured values.")
    if not too_few:
        sentences += about_worst_rows(predicted - tested.y, tested.row_labels, tested.shown_unit)
    if rival:
        sentences.append(_about(rival))
    return tuple(sentences)


def about_worst_rows(
    errors: Floats, labels: Sequence[str], unit: ShownUnit, share: float = 1 / 3
) -> list[str]:
    """A sentence if the worst hundredth of the rows holds over `share` of the squared error."""
    worst_first = np.argsort(-np.abs(errors))
    squares = errors[worst_first] ** 2
    wild = max(1, len(errors) // 100)
    if squares[:wild].sum() <= share * squares.sum():
        return []
    worst = ", ".join(labels[row] for row in worst_first[: min(wild, 5)])
    if wild > 5:
        worst += ", ..."
    return [
        f"Much of the RMSE comes from the worst {f'{wild} rows' if wild > 1 else 'row'} ({worst}); "
        f"for the other {len(errors) - wild:,} it is {unit.rounded(np.sqrt(squares[wild:].mean()))}."
    ]


def _about(rival: Rival) -> str:
    figures = f"RMSE {rival.rmse:.3g} against the model's {rival.model_rmse:.3g}"
    if not rival.as_good:
        return f"The model beats the best published correlation, {rival.name} ({figures})."
    if rival.rmse <= rival.model_rmse * 1.001:
        return f"The published correlation {rival.name} does as well as the model or better ({figures})."
    return (
        f"The published correlation {rival.name} does as well as the model, as far as these rows can tell "
        f"({figures})."
    )
