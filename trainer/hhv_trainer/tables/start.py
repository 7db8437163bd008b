"""The model that training starts from and is compared with, and its answers for a table's quantities."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Input, Model
from hhv_codegen.model.terms import Linear
from hhv_trainer.built_in import load_built_in, ranked_for
from hhv_trainer.chemistry.bases import MOIST_BASES, dry_share
from hhv_trainer.chemistry.fuel_kinds import kind_constraints, kind_of, with_differences
from hhv_trainer.chemistry.quantities import QUANTITIES, possible_range

# Where the analysis cannot tell the fuel, a coal model must be within this many times its own test error.
_PLAUSIBLE = 2.0
# A start on another basis is followed at so many fuels, scattered by so many wt% about the table's.
_FOLLOWED_ROWS, _SCATTER = 2000, 0.5
# Of an ash or a moisture that only converts the start's inputs.
_INERT_RANGE = (0.0, 50.0)


@dataclass(frozen=True, eq=False)
class Start:
    name: str
    model: Model
    # The user chose the inputs, so a correction of this model keeps them all.
    keeps_inputs: bool = False
    # The user named it, so no correlation takes its place.
    is_named: bool = False


def _with_ash(columns: Mapping[str, Floats], basis: str) -> dict[str, Floats]:
    """A dry ash-free analysis is the dry one of a fuel with no ash."""
    none = {"ash": np.zeros(len(next(iter(columns.values()), ())))} if basis == "daf" else {}
    return {**none, **columns}


def answers_of(model: Model, columns: Mapping[str, Floats], basis: str) -> Floats:
    """A heating value model's answers on the columns' basis, whichever its own is."""
    rows, factor = _own_rows(model, columns, basis)
    return factor * model.reference(rows)


def _own_rows(model: Model, columns: Mapping[str, Floats], basis: str) -> tuple[Floats, Floats]:
    """The model's inputs on its own basis, and the factor that takes a value from there to the columns'."""
    columns, factor = _with_ash(with_differences(columns, basis), basis), np.ones(1)
    if (own := model.target.basis) != basis:
        moist = dry_share(basis, columns["moisture"]) if basis in MOIST_BASES else 1.0
        dry_ash = columns["ash"] / moist if "ash" in columns else np.nan
        factor = dry_share(basis, columns.get("moisture", np.nan), dry_ash) / dry_share(
            own, columns.get("moisture", np.nan), dry_ash
        )
    return np.column_stack([columns[name] / factor for name in model.input_names]), factor


def starts_for(
    columns: Mapping[str, Floats], basis: str, measured: Floats, evidence: Mapping[str, Floats]
) -> list[Start]:
    """The built-ins and correlations that `columns` can feed, the best first.

    `evidence` is all that the table has on that basis, which may tell the fuel where the inputs cannot.
    """
    fuel = kind_of(evidence, basis)
    names = ranked_for(_with_ash(columns, basis), basis, fuel or "coal")
    found = [Start(name, load_built_in(name)) for name in names]

    def plausible(start: Start) -> bool:
        misses = np.abs(answers_of(start.model, columns, basis) - measured)
        known = misses[np.isfinite(misses)]
        return bool(len(known) and np.median(known) < _PLAUSIBLE * start.model.metrics["rmse"])

    return found if fuel else list(filter(plausible, found))


def on_columns(start: Start, columns: Mapping[str, Floats], basis: str) -> Start:
    """The start as a model of these very columns, on their basis.

    If it would need them converted, it is replaced by the line that follows it among fuels like these.
    """
    model = start.model
    if model.target.basis == basis and {*model.input_names} <= columns.keys():
        return start
    answers = answers_of(model, columns, basis)
    names = [
        name
        for name, values in columns.items()
        if not np.array_equal(answers_of(model, {**columns, name: values + _SCATTER}, basis), answers, True)
    ]
    x, rng = np.column_stack([columns[name] for name in names]), np.random.default_rng(0)
    near = np.abs(rng.normal(rng.choice(x, _FOLLOWED_ROWS), _SCATTER))
    followed = answers_of(model, dict(zip(names, near.T, strict=True)), basis)
    known = np.isfinite(followed)
    line = np.linalg.lstsq(np.column_stack([np.ones(len(near)), near])[known], followed[known])[0]

    rows, factors = _own_rows(model, columns, basis)
    factor = float(np.nanmedian(factors))
    ranges = {item.name: factor * np.array(item.trained or item.accepted) for item in model.inputs}

    def as_input(name: str) -> Input:
        accepted = possible_range(name)
        low, high = np.clip(ranges.get(name, _INERT_RANGE), *accepted).tolist()
        return Input(name=name, unit=QUANTITIES[name].unit, trained=(low, high), accepted=accepted)

    width = float(np.nanmedian(factors * model.half_width(rows)))
    moved = msgspec.structs.replace(
        model,
        target=msgspec.structs.replace(model.target, basis=basis),
        inputs=tuple(map(as_input, names)),
        constraints=kind_constraints(model.fuel, names, basis),
        interval=model.interval and msgspec.structs.replace(model.interval, half_width=width, terms=()),
        terms=(Linear(intercept=float(line[0]), weights=line[1:]),),
    )
    return replace(start, model=moved)
