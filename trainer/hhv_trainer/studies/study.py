"""What the three studies share: the plan, the tested models, their comparison and the verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_codegen.model_file import not_a_model_file, save_model
from hhv_codegen.output_paths import require_output
from hhv_trainer.evaluation.build_model import build_model
from hhv_trainer.evaluation.metrics import Metrics, score
from hhv_trainer.evaluation.verdict import verdict
from hhv_trainer.families import find_family
from hhv_trainer.families.base import Task, TermRegressor
from hhv_trainer.report.blocks import Cell, Section, Table
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.options import TableData, TableOptions
from hhv_trainer.tables.read_dataset import read_dataset
from hhv_trainer.tables.rows.groups import NO_GROUP
from hhv_trainer.text.phrases import unit_and_basis
from hhv_trainer.tuning.compare_errors import rmse_gap
from hhv_trainer.tuning.differential_evolution import SearchResult

SYNTHETIC_WARNING = "The data are synthetic: these figures show the procedure, and say nothing of real coal."
_MAX_NAMED = 6


@dataclass(frozen=True)
class StudyPlan:
    source: TableData | None
    options: TableOptions
    inputs: Sequence[str] | None
    target: str | None
    group: str | None
    seed: int
    full: bool

    def read(self, inputs: Sequence[str] | None, target: str, model_basis: str | None = None) -> Dataset:
        assert self.source is not None
        data = read_dataset(
            self.source,
            self.options,
            inputs=inputs,
            target=self.target or (None if target == "HHV" else target),
            # The papers split their rows at random, and so does a study unless it is told otherwise.
            group=self.group or NO_GROUP,
            model_basis=model_basis,
        )
        if data.target.name != target:
            raise InputError(
                f"This study predicts {target}, not {data.target.name}. "
                f"If that column holds it, say so with --column '{self.target}={target}'."
            )
        return data

    def estimator(self, family: str, data: Dataset) -> TermRegressor:
        return find_family(family).make(Task(data.inputs, data.target, len(data.y), self.seed, self.full))


def fit(estimator: TermRegressor, data: Dataset) -> TermRegressor:
    return estimator.fit(data.x, data.y, data.groups)


@dataclass(frozen=True, eq=False)
class Entry:
    """One model of a study: `estimator` was fitted to `fitted`, and `predicted` is for rows kept from it."""

    # The name that `hhv train --model` takes.
    family: str
    estimator: TermRegressor
    fitted: Dataset
    tested: Dataset
    predicted: Floats
    search: SearchResult | None = None
    # The paper's other figures, such as those on all rows, by the name of the rows.
    also: Mapping[str, Metrics] = field(default_factory=dict)

    @cached_property
    def metrics(self) -> Metrics:
        return score(self.tested.y, self.predicted)

    @property
    def errors(self) -> Floats:
        return self.predicted - self.tested.y


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    title: str
    dataset: Dataset
    plan: StudyPlan
    entries: Mapping[str, Entry]
    # The entry that the paper recommends.
    favourite: str
    # How the held-out figures were made, in a sentence.
    method: str
    # Each column of the comparison, by its heading, as a field of `Metrics`.
    columns: Mapping[str, str]
    # The procedure's other results: as plain values, as text, and as plots that are drawn on demand.
    results: Mapping[str, Any]
    steps: Sequence[Section]
    draw: Callable[[], Sequence[Section]]
    synthetic: bool = False

    @property
    def best(self) -> str:
        return min(self.entries, key=lambda name: self.entries[name].metrics.rmse)

    @cached_property
    def verdict(self) -> tuple[str, ...]:
        best, unit = self.entries[self.best], unit_and_basis(self.dataset.target)
        level = [name for name in self.entries if name != self.best and not self._is_behind(name)]
        sentences = [
            f"The best of {len(self.entries)} models was {self.best}: {find_family(best.family).title}."
        ]
        if self.synthetic:
            sentences.append(SYNTHETIC_WARNING)
        sentences += verdict(best.tested, best.predicted)
        if level:
            named = ", ".join(level) if len(level) <= _MAX_NAMED else f"{len(level)} of the others"
            sentences.append(f"These rows cannot tell it apart from {named}.")
        if self.favourite != self.best:
            standing = "within noise of the best" if self.favourite in level else "clearly behind"
            rmse = self.entries[self.favourite].metrics.rmse
            sentences.append(f"The paper's choice, {self.favourite}, is {standing}: RMSE {rmse:.3g} {unit}.")
        return tuple(sentences)

    def _is_behind(self, name: str) -> bool:
        best = self.entries[self.best]
        gap, standard_error = rmse_gap(self.entries[name].errors, best.errors, best.tested.groups)
        freedom = max(len(np.unique(best.tested.groups)) - 1, 1)
        return bool(gap > stats.t.ppf(0.975, freedom) * standard_error + 1e-9)

    def comparison(self) -> Table:
        headers = ["Model", *self.columns]
        rows: list[list[Cell]] = [
            [name, *figures_of(entry.metrics, self.columns)] for name, entry in self.entries.items()
        ]
        inputs = [", ".join(entry.fitted.inputs) for entry in self.entries.values()]
        if len(set(inputs)) > 1:
            headers.insert(1, "Inputs")
            for row, names in zip(rows, inputs, strict=True):
                row.insert(1, names)
        caption = f"Errors on rows that the models had not seen ({unit_and_basis(self.dataset.target)})."
        return Table(headers, rows, caption, list(self.entries).index(self.best))

    def model(self, name: str) -> Model:
        """The entry as a finished model, whose interval comes from its held-out errors."""
        if name not in self.entries:
            raise InputError(f"The study has no model {name!r}. It has {', '.join(self.entries)}.")
        entry = self.entries[name]
        title, rows = find_family(entry.family).title, len(entry.fitted.y)
        sentences = verdict(entry.tested, entry.predicted)
        kind = "synthetic rows" if self.synthetic else "rows"
        return build_model(
            entry.estimator.terms_,
            entry.fitted,
            errors=entry.errors,
            description=f"The {self.name} study on {rows:,} {kind}: {title}.",
            metrics={
                **entry.metrics.as_dict(),
                "rows": rows,
                "test_rows": entry.metrics.rows,
                "method": self.method,
                "verdict": [SYNTHETIC_WARNING, *sentences] if self.synthetic else list(sentences),
            },
            provenance={
                "study": self.name,
                "family": entry.family,
                "settings": entry.estimator.settings_,
                "seed": self.plan.seed,
            },
        )

    def model_paths(self, folder: str | Path) -> dict[str, Path]:
        return {name: Path(folder, f"{self.name}-{name}.json") for name in self.entries}

    def save(self, folder: str | Path, *, force: bool = False) -> dict[str, Path]:
        """Write every model, as STUDY-NAME.json."""
        paths = self.model_paths(folder)
        for path in paths.values():
            require_output(path, not_a_model_file, force=force)
        for name, path in paths.items():
            save_model(self.model(name), path, force=force)
        return paths

    def as_dict(self) -> dict[str, Any]:
        models = {
            name: {
                **entry.metrics.as_dict(),
                "family": entry.family,
                "inputs": entry.fitted.inputs,
                "settings": entry.estimator.settings_,
                **{rows: metrics.as_dict() for rows, metrics in entry.also.items()},
            }
            for name, entry in self.entries.items()
        }
        return {
            "study": self.name,
            "data": self.dataset.source,
            "synthetic": self.synthetic,
            "rows": len(self.dataset.y),
            "unit": self.dataset.target.unit,
            "basis": self.dataset.target.basis,
            "notes": self.dataset.notes,
            "findings": [asdict(finding) for finding in self.dataset.findings],
            "seed": self.plan.seed,
            "full": self.plan.full,
            "method": self.method,
            "verdict": self.verdict,
            "best": self.best,
            "models": models,
            **self.results,
        }


def figures_of(metrics: Metrics, columns: Mapping[str, str]) -> list[Cell]:
    return [getattr(metrics, name) for name in columns.values()]


def varying_columns(data: Dataset) -> list[int]:
    return [int(column) for column in np.flatnonzero(np.ptp(data.x, axis=0) > 0)]
