"""The model that training starts from and is compared with, and its answers for a table's quantities."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Model
from hhv_trainer.built_in import load_built_in, ranked_for
from hhv_trainer.chemistry.bases import MOIST_BASES, dry_share
from hhv_trainer.chemistry.fuel_kinds import kind_of, with_differences

# Where the analysis cannot tell the fuel, a coal model must be within this many times its own test error.
_PLAUSIBLE = 2.0


@dataclass(frozen=True, eq=False)
class Start:
    name: str
    model: Model
    # The user chose the inputs, so a correction of this model keeps them all.
    keeps_inputs: bool = False


def answers_of(model: Model, columns: Mapping[str, Floats], basis: str) -> Floats:
    """A heating value model's answers on the columns' basis, whichever its own is."""
    columns, factor = with_differences(columns, basis), np.ones(1)
    if (own := model.target.basis) != basis:
        moist = dry_share(basis, columns["moisture"]) if basis in MOIST_BASES else 1.0
        dry_ash = columns["ash"] / moist if "ash" in columns else np.nan
        factor = dry_share(basis, columns.get("moisture", np.nan), dry_ash) / dry_share(
            own, columns.get("moisture", np.nan), dry_ash
        )
    return factor * model.reference(np.column_stack([columns[name] / factor for name in model.input_names]))


def starts_for(
    columns: Mapping[str, Floats], basis: str, measured: Floats, evidence: Mapping[str, Floats]
) -> list[Start]:
    """The built-ins and correlations that `columns` can feed, the best first.

    `evidence` is all that the table has on that basis, which may tell the fuel where the inputs cannot.
    """
    fuel = kind_of(evidence, basis)
    found = [Start(name, load_built_in(name)) for name in ranked_for(columns, basis, fuel or "coal")]

    def plausible(start: Start) -> bool:
        misses = np.abs(answers_of(start.model, columns, basis) - measured)
        known = misses[np.isfinite(misses)]
        return bool(len(known) and np.median(known) < _PLAUSIBLE * start.model.metrics["rmse"])

    return found if fuel else list(filter(plausible, found))
