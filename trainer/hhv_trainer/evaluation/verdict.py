"""Saying in plain words how good a model is, and how sure that is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_trainer.built_in import is_built_in, load_built_in
from hhv_trainer.chemistry.correlations import CORRELATIONS, applicable
from hhv_trainer.chemistry.quantities import is_heating_value
from hhv_trainer.evaluation.conformal_interval import LEVEL, MIN_ERRORS, conformal_interval
from hhv_trainer.evaluation.metrics import score
from hhv_trainer.evaluation.moisture_error import about_moisture
from hhv_trainer.evaluation.seen_rows import seen_rows
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.start import Start, answers_of, starts_for
from hhv_trainer.text.phrases import unit_and_basis
from hhv_trainer.text.shown_unit import ShownUnit
from hhv_trainer.tuning.compare_errors import rmse_gap

_ENOUGH_ROWS = 30
_ENOUGH_GROUPS = 5


@dataclass(frozen=True)
class Rival:
    """Another model's error on the test rows, from the model's own inputs."""

    name: str
    rows: int
    rmse: float
    model_rmse: float
    # The model is not ahead by two standard errors.
    as_good: bool
    # How many of the rows it was trained on.
    seen: int = 0


@dataclass(frozen=True)
class Rivals:
    start: Rival | None
    built_in: Rival | None
    # The published one that did best on these rows.
    correlation: Rival | None

    @staticmethod
    def of(tested: Dataset, predicted: Floats) -> "Rivals":
        return Rivals(*(find(tested, predicted) for find in (own_start, best_built_in, best_correlation)))


_NO_RIVALS = Rivals(None, None, None)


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
    return _rival(name, errors[name], tested, predicted)


def best_built_in(tested: Dataset, predicted: Floats) -> Rival | None:
    """The built-in that `predict auto` would take."""
    if not is_heating_value(tested.target):
        return None
    columns, basis = dict(zip(tested.inputs, tested.x.T, strict=True)), tested.target.basis
    name = tested.start and tested.start.name
    starts = [Start(name, load_built_in(name))] if name and is_built_in(name) else []
    for start in starts or starts_for(columns, basis, tested.y, tested.columns):
        errors = answers_of(start.model, columns, basis) - tested.y
        if np.isfinite(errors).all():
            return replace(_rival(start.name, errors, tested, predicted), seen=_seen_by(start, tested))
    return None


def own_start(tested: Dataset, predicted: Floats) -> Rival | None:
    """A start that is a model of the user's own."""
    if tested.start is None or is_built_in(tested.start.name):
        return None
    model = tested.start.model
    errors = model.reference(tested.with_inputs(model.input_names).x) - tested.y
    return replace(_rival(tested.start.name, errors, tested, predicted), seen=_seen_by(tested.start, tested))


def _seen_by(start: Start, tested: Dataset) -> int:
    names = start.model.input_names
    if start.model.target != tested.target or not {*names} <= {*tested.inputs}:
        return 0
    return int(seen_rows(start.model, tested.with_inputs(names).x, tested.y).sum())


def _rival(name: str, errors: Floats, tested: Dataset, predicted: Floats) -> Rival:
    gap, standard_error = rmse_gap(errors, predicted - tested.y, tested.groups)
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


def verdict(
    tested: Dataset, predicted: Floats, half_widths: Floats | None = None, rivals: Rivals = _NO_RIVALS
) -> tuple[str, ...]:
    """`half_widths` are those of the model's interval for these rows, by default the conformal one."""
    if half_widths is None:
        half_widths = np.array([conformal_interval(predicted - tested.y).half_width])
    unit, figure = unit_and_basis(tested.shown_unit.target(tested.target)), tested.shown_unit.rounded
    metrics = score(tested.y, predicted)
    groups = len(np.unique(tested.groups))
    too_few = metrics.rows < _ENOUGH_ROWS or groups < _ENOUGH_GROUPS
    likely = "" if too_few else " (likely {} to {})".format(*map(figure, rmse_range(tested, predicted)))
    width = f"±{figure(float(half_widths.mean()))} {unit}"
    sentences = [
        f"On {metrics.rows:,} rows that it had not seen, the RMSE was {figure(metrics.rmse)}{likely} "
        f"and the MAE {figure(metrics.mae)} {unit}.",
        f"Expect {LEVEL:.0%} of similar samples to be within their own intervals, which are {width} on average."
        if np.ptp(half_widths)
        else f"Expect the prediction for {LEVEL:.0%} of similar samples to be right within {width}.",
    ]
    if too_few:
        counted = f"{metrics.rows} test rows" + (f" in {groups} groups" if groups < metrics.rows else "")
        sentences.append(f"With {counted}, there are too few to tell how good the model really is.")
    if metrics.rows < MIN_ERRORS:
        sentences.append(f"Below {MIN_ERRORS} test rows the interval assumes normally distributed errors.")
    if not metrics.r2 > 0.1:
        sentences.append("The model does little or no better than the mean of the measured values.")
    if not too_few:
        sentences += about_worst_rows(predicted - tested.y, tested.row_labels, tested.shown_unit)
    if problem := _about_moisture(tested):
        # A model that has learnt the table's mistake beats every other, and is no better for it.
        return (*sentences, problem, "If the table is at fault, this model has learnt its error.")
    others = (("its start", rivals.start), ("the built-in", rivals.built_in))
    for kind, rival in others:
        if rival and not (
            rivals.correlation
            and rival.name in CORRELATIONS
            and CORRELATIONS[rival.name].title == rivals.correlation.name
        ):
            sentences += _about(rival, f"{kind} {rival.name}", f"{kind} {rival.name}", tested)
    if rival := rivals.correlation:
        sentences += _about(
            rival,
            f"the best published correlation, {rival.name}",
            f"the published correlation {rival.name}",
            tested,
        )
    return tuple(sentences)


def _about_moisture(tested: Dataset) -> str | None:
    """Of the heating values against the best built-in, which knows what the whole analysis should give."""
    if tested.moisture is None or not is_heating_value(tested.target):
        return None
    columns, basis = tested.columns, tested.target.basis
    for start in starts_for(columns, basis, tested.y, columns):
        answers = answers_of(start.model, columns, basis)
        if (known := np.isfinite(answers)).mean() > 0.5:
            return about_moisture(
                tested.y[known], answers[known], tested.moisture[known], start.model.metrics["rmse"]
            )
    return None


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


def _about(rival: Rival, beaten: str, matched: str, tested: Dataset) -> Iterator[str]:
    """`beaten` and `matched` name the rival in each case."""
    figure, subject = tested.shown_unit.rounded, matched[0].upper() + matched[1:]
    figures = f"RMSE {figure(rival.rmse)} against the model's {figure(rival.model_rmse)}"
    if not rival.as_good:
        yield f"The model beats {beaten} ({figures})."
    elif rival.rmse <= rival.model_rmse * 1.001:
        yield f"{subject} does as well as the model or better ({figures})."
    else:
        yield f"{subject} does as well as the model, as far as these rows can tell ({figures})."
    if rival.seen:
        whose = "its figure, and that of any model that starts from it"
        yield f"{rival.name} was itself trained on {rival.seen:,} of these rows, which flatters {whose}."
