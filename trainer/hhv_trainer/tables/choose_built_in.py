"""Which built-in model suits a table's columns and its kind of fuel."""

from contextlib import suppress

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_trainer.built_in import BEST_FIRST, load_built_in
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.fuel_kinds import FUELS, kind_of
from hhv_trainer.tables.analysis.on_any_basis import Analyses, MissingColumnError
from hhv_trainer.tables.analysis.trace import Trace, Traced, noted
from hhv_trainer.tables.checks.other_fuels import compositions

# A better model is passed over if it would answer less than this share of the rows that another would.
_ENOUGH_ROWS = 0.9


def choose_built_in(analyses: Analyses, fuel: str | None) -> tuple[str, Trace]:
    """The name of the best built-in or correlation for the table, and a sentence that says so."""
    told, fuel = bool(fuel), fuel or _kind(analyses)
    answered = {name: _complete_rows(analyses, name) for name in BEST_FIRST[fuel]}
    if not (most := max(answered.values())):
        takes = "; ".join(_takes(name) for name in BEST_FIRST[fuel])
        raise InputError(
            f"{analyses.sheet.source} has too few columns for any built-in model of {FUELS[fuel]}: {takes}. "
            f"{analyses.sheet.listing()}"
        )
    name = next(name for name, count in answered.items() if count >= _ENOUGH_ROWS * most)
    how = "" if told else " The analyses show that kind of fuel; --fuel names another."
    return name, noted(
        f"The model is {name}, the best built-in for these columns and for {FUELS[fuel]}.{how}"
    )


def _kind(analyses: Analyses) -> str:
    def read(name: str, basis: str) -> Traced[Floats] | None:
        """Unlike `find`, it lets a doubt about a column reach the user."""
        with suppress(MissingColumnError):
            return analyses.get(name, basis)
        return None

    kinds = {kind_of(parts, basis) for basis, parts in compositions(analyses, read).items()} - {None}
    if not kinds:
        raise InputError(
            f"The columns of {analyses.sheet.source} cannot show what kind of fuel it holds. "
            f"Give --fuel {'|'.join(FUELS)}. {analyses.sheet.listing()}"
        )
    return str(kinds.pop()) if len(kinds) == 1 else "other"


def _complete_rows(analyses: Analyses, name: str) -> int:
    model = load_built_in(name)
    try:
        columns = [analyses.get(item, model.target.basis).value for item in model.input_names]
    except MissingColumnError:
        return 0
    return int(np.isfinite(np.array(columns)).all(axis=0).sum())


def _takes(name: str) -> str:
    model = load_built_in(name)
    return f"{name} takes {', '.join(model.input_names)} ({BASES[model.target.basis]})"
