"""Holding an import to the answers of the user's own object, which are the truth."""

import sys
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hhv_codegen.arrays import Bools, Floats, Ints, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.importers import statsmodels_models
from hhv_codegen.importers.choose_reader import library_of
from hhv_codegen.importers.imported_terms import name_of, unsupported
from hhv_codegen.importers.training_rows import TrainingRows, labels_of
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import Forest, KernelSum

_HALF_STEP = 2.0**-24


@dataclass(frozen=True, eq=False)
class OwnAnswers:
    """For those rows that the model accepts."""

    owner: str
    model: Model
    # What to call the rows in a message, and their positions there.
    origin: str
    positions: Ints
    singles: Singles
    exact: Floats
    # A column for each output. None where the object gives no such values.
    outputs: Floats | None
    labels: NDArray[Any] | None
    # Whether the library computed in float32.
    is_single: bool

    def hold(self, values: Floats | Singles, bounds: Floats | float) -> None:
        """Refuse the model if any of `values`, its answers to `singles`, is past its bound."""
        if (past := self.past(values, bounds)).any():
            assert self.outputs is not None
            differences = np.abs(np.asarray(values, np.float64).reshape(self.outputs.shape) - self.outputs)
            row, column = np.unravel_index(np.where(past, differences, -1).argmax(), past.shape)
            bound = np.broadcast_to(_columns(bounds), past.shape)[row, column]
            raise unsupported(
                f"this {self.owner}",
                f"its own predictions differ from the export's by more than the bound of {bound:.3g} on "
                f"{past.any(axis=1).sum()} of {len(past)} {self.origin}, and by {differences[row, column]:.3g} "
                f"at row {self.positions[row]}, counting from 0{self._cause()}",
            )
        if self.labels is not None and self.model.classes:
            ours = np.array(self.model.classes.labels, object)[self.model.classify(self.singles)]
            differs = (ours != self.labels.astype(object)) & (ours.astype(str) != self.labels.astype(str))
            if wrong := int((differs & self._clear_winner()).sum()):
                raise unsupported(
                    f"this {self.owner}",
                    f"its own class is not the one of the largest score on {wrong} of {len(ours)} {self.origin}",
                )

    def past(self, values: Floats | Singles, bounds: Floats | float) -> Bools:
        if self.outputs is None:
            return np.zeros((len(self.singles), 1), bool)
        if np.size(values) != self.outputs.size:
            raise unsupported(
                f"this {self.owner}", "its own predictions have another shape than its parameters give"
            )
        differences = np.abs(np.asarray(values, np.float64).reshape(self.outputs.shape) - self.outputs)
        past: Bools = ~(differences <= _columns(bounds))
        return past & ~(differences <= _columns(bounds) + self._library_rounding()) if past.any() else past

    def input_rounding(self) -> float:
        """The most that rounding the rows to float32 moves a sum, branches apart."""
        rounded = self.model.filled_rows(self.singles).astype(np.float64)
        exact = np.where(rounded == self.singles, self.exact, rounded)
        return float(
            np.abs(self._smooth_sums(exact, rounded) - self._smooth_sums(rounded, rounded)).max(initial=0)
        )

    def _smooth_sums(self, x: Floats, branching_on: Floats) -> Floats:
        sums = np.zeros((len(x), self.model.sum_count))
        for term in self.model.terms:
            if not isinstance(term, Forest):
                sums[:, term.sum] += term.evaluate(x)
            elif term.slopes is not None:
                sums[:, term.sum] += (term.slopes[term.leaves(branching_on)].sum(axis=1) * x).sum(axis=1)
        return sums

    def _library_rounding(self) -> Floats:
        """What the library's own float32 arithmetic may lose: half a step for each tree, and some for each product."""
        assert self.outputs is not None
        if not self.is_single:
            return 1e-9 * np.abs(self.outputs)
        x = self.model.filled_rows(self.singles[:200]).astype(np.float64)
        nudges = 1 + 1e-6 * np.random.default_rng(0).choice([-1, 1], (4, *x.shape))
        unmoved = self._smooth_sums(x, x)
        products = (
            np.max([np.abs(self._smooth_sums(x * nudge, x) - unmoved) for nudge in nudges], axis=(0, 1))
            / 1e-6
        )
        trees, weights = np.zeros((2, self.model.sum_count))
        for term in self.model.terms:
            trees[term.sum] += len(getattr(term, "roots", ()))
            weights[term.sum] += np.abs(term.weights).sum() if isinstance(term, KernelSum) else 0
        largest = np.abs(self.model.sums(self.singles)).max(axis=0)
        lost = _HALF_STEP * ((trees + 4) * largest + 8 * (products + weights))
        link = self.model.link
        if link.function == "identity":
            return np.asarray(lost + np.zeros_like(self.outputs))
        reach = (
            np.abs(self.outputs) + np.abs(link.offsets or 0)
            if link.function == "exp"
            else np.abs(link.gains or 1)
        )
        return np.asarray((lost.max() + 4 * _HALF_STEP) * reach)

    def _clear_winner(self) -> Bools:
        sums = self.model.sums(self.singles)
        if sums.shape[1] == 1 or (self.model.classes and self.model.classes.votes):
            lead = np.abs(sums).min(axis=1)
        else:
            lead = np.diff(np.sort(sums, axis=1))[:, -1]
        return np.asarray(lead > 1e-3 * np.abs(sums).max())

    def _cause(self) -> str:
        for name, singles, exact in zip(self.model.input_names, self.singles.T, self.exact.T, strict=True):
            if (
                np.nanmax(np.abs(singles - exact), initial=0)
                > 1e-5 * (np.fmax.reduce(exact) - np.fmin.reduce(exact))
                > 0
            ):
                return (
                    f". The C takes float32, which has too few digits for {name}: subtract a constant from it, "
                    "and fit the model again"
                )
        return ""


def _columns(bounds: Floats | float) -> Floats:
    return np.reshape(bounds, (-1, 1)) if np.ndim(bounds) < 2 else np.asarray(bounds)


def answers_to_data(
    estimator: Any, model: Model, rows: TrainingRows, data: Any, missing: float | None
) -> OwnAnswers:
    """The object is given `data` as it is, but for columns that are no inputs and rows that the model refuses."""
    from sklearn.utils import _safe_indexing

    table, gap = data, np.float32(np.nan if missing is None else missing)
    if not np.isnan(gap) or not hasattr(data, "shape"):
        table = _table(estimator, rows, np.where(rows.singles == gap, np.nan, rows.exact))
    elif hasattr(data, "columns") and list(data.columns) != (labels := labels_of(data, rows.names)):
        table = data[labels]
    positions = np.flatnonzero(model.status(rows.singles) >= Status.OK)
    if len(positions) < len(rows.singles):
        table = _safe_indexing(table, positions)
    try:
        return _ask(estimator, model, "rows of the data", positions, rows.exact[positions], table)
    except Exception as error:
        raise InputError(f"This {name_of(estimator)}'s own predict fails on the data: {error}") from error


def answers_to_probes(estimator: Any, model: Model, rows: TrainingRows, probes: Singles) -> OwnAnswers | None:
    """None if the object will not answer for such rows."""
    probes = probes[model.status(probes) >= Status.OK]
    exact = rows.stands_for(probes)
    try:
        table = _table(estimator, rows, exact)
        return _ask(estimator, model, "rows drawn from its range", np.arange(len(exact)), exact, table)
    except Exception:
        return None


def _table(estimator: Any, rows: TrainingRows, values: Floats) -> Any:
    columns: dict[str, NDArray[Any]] = {
        name: values[:, j].astype(rows.types[j]) for j, name in enumerate(rows.names)
    }
    wants_names = hasattr(estimator, "feature_names_in_") and library_of(estimator) == "sklearn"
    frames = sys.modules.get("pandas") or sys.modules.get("polars")
    return frames.DataFrame(columns) if wants_names and frames else np.column_stack(list(columns.values()))


def _ask(estimator: Any, model: Model, origin: str, positions: Ints, exact: Floats, table: Any) -> OwnAnswers:
    outputs, labels = None, None
    if len(exact):
        with warnings.catch_warnings(action="ignore"):
            outputs, labels = _outputs_and_labels(estimator, model, exact, table)
    is_single = outputs is not None and np.asarray(outputs).dtype == np.float32
    if outputs is not None:
        outputs = np.asarray(outputs, np.float64).reshape(len(exact), -1)
        if model.has_complement and outputs.shape[1] == 1:
            outputs = np.hstack([1 - outputs, outputs])
    singles = exact.astype(np.float32)
    # A member or a step may compute in float32 though the answer is not.
    is_single = (
        is_single or "XGBoost" in model.description or bool((singles == exact)[~np.isnan(exact)].all())
    )
    labels = np.ravel(labels) if labels is not None and np.size(labels) == len(exact) else None
    return OwnAnswers(
        name_of(estimator), model, origin, positions, singles, exact, outputs, labels, is_single
    )


def _outputs_and_labels(estimator: Any, model: Model, exact: Floats, table: Any) -> tuple[Any, Any]:
    library = library_of(estimator)
    if library == "statsmodels":
        return statsmodels_models.predict(estimator, exact), None
    if library == "xgboost" and not hasattr(estimator, "fit"):
        matrix = sys.modules["xgboost"].DMatrix(table, enable_categorical=True)
        answer = estimator.predict(matrix, validate_features=False)
        return (None, answer) if model.sum_count > 1 and answer.ndim == 1 else (answer, None)
    if name_of(estimator) == "CatBoost":
        kind = (
            "Probability"
            if model.classes
            else "Exponent"
            if model.link.function == "exp"
            else "RawFormulaVal"
        )
        return estimator.predict(table, prediction_type=kind), None
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(table), estimator.predict(table) if model.classes else None
    if not model.classes or not hasattr(estimator, "decision_function"):
        return estimator.predict(table), None
    if not model.classes.votes:
        return estimator.decision_function(table), estimator.predict(table)
    # By default an SVC's decision values are its votes, not the scores of its pairs.
    shapes = [
        value for key, value in estimator.get_params().items() if key.endswith("decision_function_shape")
    ]
    by_pairs = shapes == ["ovo"] and not hasattr(estimator, "best_estimator_")
    return estimator.decision_function(table) if by_pairs else None, estimator.predict(table)
