"""The sections that several reports share."""

import platform
import shlex
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Model, Target
from hhv_trainer.report import plots
from hhv_trainer.report.blocks import Block, Bullets, Cell, Code, Facts, Section, Table
from hhv_trainer.tables.checks.findings import Finding, by_reason, row_ranges, rows_named
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text.model_card import ModelCard
from hhv_trainer.text.phrases import target_label, unit_and_basis
from hhv_trainer.text.shown_unit import ShownUnit
from hhv_trainer.tuning.differential_evolution import SearchResult
from hhv_trainer.xgboost_library import xgboost_version

_WORST_ROWS = 8
_MAX_ROWS_IN_A_CELL = 6
# A longer list would stand between the verdict and the comparison, so it goes to an appendix.
_MAX_FINDINGS_IN_FRONT = 8


def what_was_read(
    facts: Mapping[str, Cell], notes: Sequence[str], findings: Sequence[Finding]
) -> list[Section]:
    """The section itself, and one for the report's end where the list of rows is too long to stand here."""
    left_out, kept = by_reason(findings, left_out=True), by_reason(findings, left_out=False)
    tables = [*_listed("Left out", left_out, findings), *_listed("Surprising, but kept", kept, findings)]
    counts = {"Rows left out": sum(map(len, left_out.values()))}
    about_columns = [item.reason for item in findings if item.row is None]
    summary: list[Block] = [Facts({**facts, **counts}), Bullets([*notes, *about_columns])]
    if len(findings) - len(about_columns) <= _MAX_FINDINGS_IN_FRONT:
        return [Section("What was read", summary + tables), Section("", [])]
    summary.append("The appendix lists the rows that were left out or are surprising, each with its reason.")
    return [Section("What was read", summary), Section("Appendix: rows left out or surprising", tables)]


def _listed(heading: str, reasons: Mapping[str, list[int]], findings: Sequence[Finding]) -> list[Block]:
    """A table, and then a paragraph for each reason whose rows would swamp it."""
    alike: dict[str, list[Finding]] = {}
    for item in findings:
        alike.setdefault(item.reason, []).append(item)
    few = [
        [rows_named(alike[why], why, _MAX_ROWS_IN_A_CELL), why]
        for why, rows in reasons.items()
        if len(rows) <= _MAX_ROWS_IN_A_CELL
    ]
    many = [
        f"{heading}: {why} in {len(rows):,} rows, which are {row_ranges(rows)}."
        for why, rows in reasons.items()
        if len(rows) > _MAX_ROWS_IN_A_CELL
    ]
    return [Table(["Rows", "Why"], few, heading), *many] if few else [*many]


def dataset_read(data: Dataset) -> list[Section]:
    facts: dict[str, Cell] = {"Data": data.source, "Data hash": data.digest[:16], "Rows used": len(data.y)}
    if (groups := len(np.unique(data.groups))) < len(data.y):
        facts["Groups that no split divides"] = groups
    return what_was_read(facts, data.notes, data.findings)


def model_card(model: Model) -> Section:
    """Without the accuracy and the origin, which a report tells of the run in hand."""
    card = ModelCard(model)
    blocks: list[Block] = [model.description] if model.description else []
    blocks.append(Facts(card.facts))
    blocks += [Table(headers, rows, title) for title, (headers, *rows) in card.tables.items()]
    blocks.append("Outside a trained range an answer is flagged; outside an accepted one there is none.")
    return Section("The model", blocks + list(card.limits))


def errors_in_detail(
    target: Target,
    shown: ShownUnit,
    labels: Sequence[str],
    measured: Floats,
    predicted: Floats,
    half_widths: Floats,
) -> list[Block]:
    """The values are in the model's unit, and are shown in the table's."""
    target, scale = shown.target(target), shown.per_model_unit
    measured, predicted = measured * scale, predicted * scale
    label, unit, errors = target_label(target), unit_and_basis(target), predicted - measured
    band = " The band is each row's interval." if np.isfinite(half_widths).any() else ""
    worst = [
        [labels[row], measured[row], predicted[row], errors[row]]
        for row in np.argsort(-np.abs(errors))[:_WORST_ROWS]
    ]
    return [
        plots.differences(
            predicted,
            errors,
            f"Predicted {label}",
            f"Predicted − measured ({unit})",
            f"Each row's error.{band}",
            half_widths * scale,
        ),
        Table(["Row", "Measured", "Predicted", "Error"], worst, f"The largest errors ({unit})."),
    ]


def search_progress(searches: Mapping[str, SearchResult | None], target: Target) -> list[Block]:
    panels = []
    for name, search in searches.items():
        if search is not None:
            errors = np.array([trial.rmse for trial in search.trials])
            best = np.fmin.accumulate([trial.rmse if trial.complete else np.nan for trial in search.trials])
            numbers = np.arange(1, len(errors) + 1)
            # A hopeless candidate would flatten the rest of the plot.
            shown = errors <= max(2 * best[-1], np.median(errors))
            series = [
                plots.Series(numbers[shown], errors[shown], "candidate", "dots", colour=5),
                plots.Series(numbers, best, "best so far", colour=1),
            ]
            panels.append(
                plots.Panel("Candidate", f"RMSE ({unit_and_basis(target)})", series, name, whole_x=True)
            )
    caption = (
        "The validation error of the settings tried, without the far worse ones. "
        "These errors chose the settings, so they flatter them."
    )
    return [plots.panels(panels, caption)] if panels else []


def repeat(facts: Mapping[str, Cell], libraries: Mapping[str, str] | None = None) -> Section:
    words = [Path(sys.argv[0]).name, *sys.argv[1:]]
    versions = {"hhvkit": version("hhvkit"), "numpy": np.__version__, **(libraries or {})}
    software = [f"{name} {number}" for name, number in versions.items()]
    software.append(f"Python {platform.python_version()} on {platform.system()}")
    return Section(
        "How to repeat this run", [Code(shlex.join(words)), Facts({**facts, "Software": ", ".join(software)})]
    )


def repeat_fit(seed: int) -> Section:
    libraries = {name: version(name) for name in ("scipy", "scikit-learn")} | {"xgboost": xgboost_version()}
    return repeat({"Seed": str(seed)}, libraries)
