"""The methane study's plots."""

from collections.abc import Mapping

import numpy as np

from hhv_trainer.evaluation.metrics import score
from hhv_trainer.report import plots
from hhv_trainer.report.blocks import Block, Section
from hhv_trainer.studies.biomass_regression_tests import regress_out
from hhv_trainer.studies.dependence import response, spread_of
from hhv_trainer.studies.methane_isotherms import Isotherm, isotherms_of
from hhv_trainer.studies.study import Entry, varying_columns
from hhv_trainer.text.phrases import target_label

_PRESSURE = "Pressure (MPa)"
_MAX_SAMPLES_SHOWN = 6


def figures(
    entries: Mapping[str, Entry], isotherms: list[Isotherm], importance: dict[str, float]
) -> list[Section]:
    boosted = entries["gbdt"]
    names = (boosted.fitted.inputs[column] for column in varying_columns(boosted.fitted))
    properties = [name for name in names if name != "pressure"]
    influence: list[Block] = [
        plots.bars(
            importance, "Share of the fall in squared error", "The impurity importance of each input to gbdt."
        )
    ]
    return [
        Section(
            "Predicted isotherms over measured ones",
            [_predicted_isotherms(boosted, entries["gbdt-monotone"])],
        ),
        Section("Capacity against each input", _capacities(isotherms, properties)),
        Section("What gbdt relies on", influence + _sweeps(boosted, properties)),
    ]


def _predicted_isotherms(boosted: Entry, monotone: Entry) -> Block:
    data = boosted.tested
    isotherms = isotherms_of(data)
    # The paper shows the samples with the least and the most ash and fixed carbon.
    extremes = [
        int(data.groups[pick(data.columns[name])])
        for name in ("ash", "FC")
        if name in data.inputs
        for pick in (np.argmin, np.argmax)
    ]
    panels = []
    for group in list(dict.fromkeys(extremes + [isotherm.group for isotherm in isotherms]))[
        :_MAX_SAMPLES_SHOWN
    ]:
        own = [isotherm for isotherm in isotherms if isotherm.group == group]
        own = [own[place] for place in sorted({0, len(own) // 2, len(own) - 1})]
        differing = [
            name
            for name in data.inputs
            if name != "pressure" and len({f"{item.value(name):.3g}" for item in own}) > 1
        ]
        series = []
        for colour, isotherm in enumerate(own):
            label = ", ".join(f"{isotherm.value(name):.3g}" for name in differing)
            series += [
                plots.Series(isotherm.pressures, data.y[isotherm.rows], label, "dots", colour),
                plots.Series(isotherm.pressures, boosted.predicted[isotherm.rows], "", "line", colour),
                plots.Series(isotherm.pressures, monotone.predicted[isotherm.rows], "", "dashes", colour),
            ]
        traits = [f"{name} {own[0].value(name):.3g}%" for name in ("ash", "FC") if name in data.inputs]
        title = "\n".join([own[0].sample[:32] or own[0].place, ", ".join(traits)]).strip()
        legend = ", ".join(data.label(name) for name in differing)
        panels.append(plots.Panel(_PRESSURE, target_label(data.target), series, title, legend))
    caption = "Samples that the models had not seen, with up to three isotherms of each. "
    caption += "Dots are the table's values, lines are gbdt, and dashes are gbdt-monotone."
    return plots.panels(panels, caption)


def _capacities(isotherms: list[Isotherm], properties: list[str]) -> list[Block]:
    data = isotherms[0].data
    fits = [(isotherm, fit) for isotherm in isotherms if (fit := isotherm.langmuir(data.y))]
    if len(fits) < 3 or not properties:
        return []
    volumes = np.array([fit.volume for _, fit in fits])
    panels = []
    for name in properties:
        values = np.array([isotherm.value(name) for isotherm, _ in fits])
        line = volumes - regress_out(values[:, None], volumes)
        ends = [values.argmin(), values.argmax()]
        series = [plots.Series(values, volumes, mark="dots"), plots.Series(values[ends], line[ends])]
        label = f"Langmuir volume ({data.target.unit})"
        panels.append(plots.Panel(data.label(name), label, series, f"R² = {score(volumes, line).r2:.2f}"))
    return [
        plots.panels(
            panels, "Each dot is one isotherm's Langmuir volume. The line is fitted by least squares."
        )
    ]


def _sweeps(boosted: Entry, properties: list[str]) -> list[Block]:
    pressures = spread_of(boosted, "pressure", 8)
    panels = [
        plots.Panel(
            _PRESSURE,
            target_label(boosted.fitted.target),
            [
                plots.Series(
                    pressures, response(boosted, {"pressure": pressures, name: value}), f"{value:.3g}"
                )
                for value in spread_of(boosted, name, 4, margin=5)
            ],
            boosted.fitted.label(name),
        )
        for name in properties
    ]
    caption = "The isotherm by gbdt at four values of one input, with the others at their means."
    return [plots.panels(panels, caption)] if panels else []
