"""The report of `hhv train`."""

import numpy as np

from hhv_trainer.evaluation.training import Training
from hhv_trainer.explanation import explain
from hhv_trainer.report import plots, sections
from hhv_trainer.report.blocks import Block, Cell, Report, Section, Table
from hhv_trainer.report.device_cost import device_cost
from hhv_trainer.text.phrases import target_label, unit_and_basis

_EXPLAINED_ROWS = 400


def training_report(training: Training) -> Report:
    model, data = training.model, training.dataset
    read, appendix = sections.dataset_read(data)
    tested = data.take(training.test_rows)
    shown, predicted = data.shown_unit, training.test_predictions
    errors = sections.errors_in_detail(
        model.target, shown, tested.row_labels, tested.y, predicted, model.half_width(tested.x)
    )
    label, scale = target_label(shown.target(model.target)), shown.per_model_unit
    verdict, *details = training.verdict
    return Report(
        title=f"Training report: {label}",
        verdict=verdict,
        details=details,
        figure=plots.parity(tested.y * scale, predicted * scale, label, "Each dot is an unseen row."),
        sections=[
            read,
            Section("Comparison", _comparison(training)),
            sections.model_card(model),
            Section("Errors on unseen rows", errors),
            Section("What the model relies on", _influence(training)),
            Section(
                "The search's progress",
                sections.search_progress({training.family: training.search}, model.target),
            ),
            device_cost({training.family: model}),
            sections.repeat_fit(training.seed),
            appendix,
        ],
    )


def _comparison(training: Training) -> list[Block]:
    shown, metrics = training.dataset.shown_unit, training.metrics
    unit, scale = unit_and_basis(shown.target(training.model.target)), shown.per_model_unit
    rows: list[list[Cell]] = [
        [
            training.family,
            metrics.rows,
            metrics.rmse * scale,
            metrics.mae * scale,
            metrics.bias * scale,
            metrics.r2,
        ]
    ]
    if rival := training.built_in:
        rows.append([f"{rival.name}, the built-in", rival.rows, rival.rmse * scale, None, None, None])
    if rival := training.correlation:
        rows.append(
            [
                f"{rival.name}, the best correlation on these rows",
                rival.rows,
                rival.rmse * scale,
                None,
                None,
                None,
            ]
        )
    caption = f"Errors on unseen rows ({unit})."
    blocks: list[Block] = [
        training.method,
        Table(["Model", "Rows", "RMSE", "MAE", "Bias", "R²"], rows, caption, 0),
    ]
    if len(candidates := training.comparison) > 1:
        families: list[list[Cell]] = [
            [
                item.family,
                item.title,
                item.rmse * scale,
                item.parameters,
                "yes" if item.within_noise else "no",
            ]
            for item in candidates
        ]
        rule = "The smallest family within noise of the best was chosen."
        if training.family == "site":
            rule = "No other family was clearly better than the site model."
        names = [item.family for item in candidates]
        blocks.append(
            Table(
                ["Family", "Method", "RMSE", "Numbers stored", "Within noise"],
                families,
                f"{rule} These cross-validated errors "
                f"({unit}) made the choice, so they flatter it."
                + (" Each fold picks its own correlation." if "correlation" in names else ""),
                [item.chosen for item in candidates].index(True),
            )
        )
    return blocks


def _influence(training: Training) -> list[Block]:
    model = training.model
    x = np.random.default_rng(0).permutation(training.dataset.x)[:_EXPLAINED_ROWS]
    explanation = explain(model, x)
    label = f"Contribution to {target_label(model.target)}"
    caption = f"Each dot is one of {len(x)} training rows. {explanation.note}"
    return [plots.beeswarm(model.input_names, x, explanation.contributions, label, caption)]
