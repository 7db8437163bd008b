"""The report of `hhv study`."""

from dataclasses import replace
from itertools import starmap

from hhv_trainer.families import find_family
from hhv_trainer.report import plots, sections
from hhv_trainer.report.blocks import Block, Figure, Report, Section, Table
from hhv_trainer.report.device_cost import device_cost
from hhv_trainer.studies.study import Study
from hhv_trainer.text.model_card import equation, settings_text
from hhv_trainer.text.phrases import target_label

_PANELS_TO_A_FIGURE = 9


def study_report(study: Study) -> Report:
    entries, target = study.entries, study.dataset.target
    read, appendix = sections.dataset_read(study.dataset)
    pairs = [(name, (entry.tested.y, entry.predicted)) for name, entry in entries.items()]
    count = -(-len(pairs) // _PANELS_TO_A_FIGURE)
    per_figure = 3 * -(-len(pairs) // (3 * count))
    parity = [
        plots.parities(
            dict(pairs[start : start + per_figure]),
            target_label(target),
            "Rows that the models had not seen. On the line, prediction and table agree.",
        )
        for start in range(0, len(pairs), per_figure)
    ]
    models = {name: study.model(name) for name in entries}
    methods = [
        [
            name,
            find_family(entry.family).title,
            equation(models[name]) or settings_text(entry.estimator.settings_),
            entry.family,
        ]
        for name, entry in entries.items()
    ]
    searches = sections.search_progress({name: entry.search for name, entry in entries.items()}, target)
    body = [
        Section("Comparison", [study.method, study.comparison()]),
        Section(
            "The models",
            [
                Table(
                    ["Model", "Method", "Equation or settings", "Family"],
                    methods,
                    "To train one on its own, give its family to hhv train --model.",
                )
            ],
        ),
        Section("Measured against predicted", parity),
        *study.steps,
        *study.draw(),
        Section("The search's progress", searches),
        device_cost(models),
    ]
    # A step's plots join its text.
    merged: dict[str, list[Block]] = {}
    for section in body:
        merged.setdefault(section.title, []).extend(
            map(_marked_synthetic, section.blocks) if study.synthetic else section.blocks
        )
    verdict, *details = study.verdict
    return Report(
        title=f"{study.title} (synthetic data)" if study.synthetic else study.title,
        verdict=verdict,
        details=details,
        sections=[
            read,
            *starmap(Section, merged.items()),
            sections.repeat_fit(study.plan.seed),
            appendix,
        ],
    )


def _marked_synthetic(block: Block) -> Block:
    """A table or plot may be copied out on its own, so each carries the label."""
    if isinstance(block, Figure | Table):
        return replace(block, caption=f"Synthetic data. {block.caption}".strip())
    return block
