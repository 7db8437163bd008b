"""A user's settings for a family's estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hhv_codegen.errors import InputError
from hhv_trainer.families import Family
from hhv_trainer.families.base import TermRegressor

# Estimators' parameters that come from the data or from other options.
_NOT_SETTINGS = {"basis", "fits", "full", "name", "on_line", "random_state", "rising", "space", "start"}
_KINDS: dict[type, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
    str: ((str,), "a word"),
}


def apply_settings(settings: Mapping[str, Any], estimator: TermRegressor, family: Family) -> None:
    """A setting keeps its type, and one that is None takes a number."""
    current = {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if isinstance(value, int | float | str | None) and name not in _NOT_SETTINGS
    }
    for name, value in settings.items():
        if name not in current:
            known = f"Its settings are {', '.join(current)}." if current else "It has no settings."
            raise InputError(f"The family {family.name} has no setting {name!r}. {known}")
        kinds, wanted = _KINDS.get(type(current[name]), _KINDS[float])
        if type(value) not in kinds or (isinstance(value, float) and not np.isfinite(value)):
            raise InputError(f"The setting {name} takes {wanted}, not {value!r}.")
    estimator.set_params(**settings)
