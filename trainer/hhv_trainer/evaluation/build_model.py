"""From fitted terms and their data to a model that knows its ranges, its errors and its origin."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Input, Interval, Model, widened
from hhv_trainer.chemistry.fuel_kinds import RATIOS, kind_of
from hhv_trainer.chemistry.quantities import is_heating_value
from hhv_trainer.evaluation import seen_rows
from hhv_trainer.evaluation.conformal_interval import conformal_interval
from hhv_trainer.evaluation.training_limits import with_trained_limits
from hhv_trainer.families.base import Terms
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text.phrases import unit_and_basis
from hhv_trainer.xgboost_library import xgboost_version

HEATING_VALUE_TOLERANCE = 0.005
_NEARLY_ALL = 0.98


def build_model(
    terms: Terms,
    dataset: Dataset,
    *,
    errors: Floats,
    description: str = "",
    metrics: Mapping[str, Any] | None = None,
    provenance: Mapping[str, Any] | None = None,
) -> Model:
    """`errors` come from rows that played no part in fitting or choosing the terms."""
    ranges = [(float(column.min()), float(column.max())) for column in dataset.x.T]
    spread = float(np.ptp(dataset.y)) or 1.0
    return Model(
        target=dataset.target,
        inputs=tuple(
            Input(name=name, unit=unit, trained=trained, accepted=widened(trained, possible))
            for name, unit, trained, possible in zip(
                dataset.inputs, dataset.units, ranges, dataset.possible, strict=True
            )
        ),
        constraints=with_trained_limits(dataset.x, dataset.constraints),
        tolerance=HEATING_VALUE_TOLERANCE if is_heating_value(dataset.target) else spread / 5000,
        interval=conformal_interval(errors),
        fuel=_only_kind(dataset),
        description=description,
        metrics=dict(metrics or {}),
        provenance={
            # The name alone: a model file travels, and its maker's folders are nobody's business.
            "data": PurePath(dataset.source).name,
            "data_hash": dataset.digest,
            "input_means": dataset.x.mean(axis=0).tolist(),
            seen_rows.KEY: seen_rows.row_filter(dataset.x, dataset.y),
            **(provenance or {}),
            "versions": {
                **{name: version(name) for name in ("hhvkit", "numpy", "scipy", "scikit-learn")},
                "xgboost": xgboost_version(),
            },
        },
        terms=terms,
    )


def _only_kind(dataset: Dataset) -> str:
    kind = (
        kind_of(dataset.columns, dataset.target.basis, _NEARLY_ALL)
        if is_heating_value(dataset.target)
        else None
    )
    return kind if kind and kind in RATIOS else ""


def with_interval(model: Model, interval: Interval, x: Floats) -> Model:
    """The model with another interval, whose mean half-width over the rows `x` goes on its card."""
    model = replace(model, interval=interval)
    if not interval.terms:
        return model
    mean = float(model.half_width(x).mean())
    # One width for all is no longer what the model promises.
    verdict = [
        f"Expect {interval.level:.0%} of similar samples to be within their own intervals, "
        f"which are ±{mean:.3g} {unit_and_basis(model.target)} on average."
        if sentence.startswith("Expect")
        else sentence
        for sentence in model.metrics.get("verdict", ())
    ]
    return replace(model, metrics={**model.metrics, "mean_half_width": mean, "verdict": verdict})
