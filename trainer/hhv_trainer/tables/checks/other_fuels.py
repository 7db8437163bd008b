"""Rows that are of another kind of fuel than a model knows, by every column that the table has."""

from collections.abc import Callable

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.fuel_kinds import FUELS, tests_of, unlike
from hhv_trainer.chemistry.quantities import PROXIMATE, ULTIMATE
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.trace import NO_TRACE, Traced, noted
from hhv_trainer.tables.checks.findings import row_ranges

_Reader = Callable[[str, str], Traced[Floats] | None]


def compositions(analyses: Analyses, read: _Reader) -> dict[str, dict[str, Floats]]:
    """The table's parts by basis: one basis if that gives them all, as it nearly always does."""
    held = [name for name in (*ULTIMATE, *PROXIMATE, "ash", "moisture") if analyses.columns.has(name)]
    unread, found = {*held} - {"moisture"}, {}
    for basis in dict.fromkeys(("dry", *BASES)):
        parts = {name: part.value for name in held if (part := read(name, basis))}
        if basis == "daf":
            parts.pop("ash", None)
        if unread & parts.keys():
            found[basis] = parts
            unread -= parts.keys()
        if not unread:
            break
    return found


def of_another_kind(analyses: Analyses, fuel: str, answered: Bools) -> Traced[Bools]:
    """Those of the `answered` rows that some column shows not to be `fuel`."""
    rows, reason = np.zeros(len(analyses.sheet), bool), ""
    for basis, parts in compositions(analyses, analyses.find).items():
        rows |= unlike(fuel, parts, basis) & answered
        for ratio, values in tests_of(fuel, parts, basis):
            if not reason and (shown := np.flatnonzero(ratio.excludes(values) & answered)).size:
                value, number = values[shown[0]], analyses.sheet.row_numbers[shown[0]]
                limit = f"at least {ratio.low:g}" if value < ratio.low else f"at most {ratio.high:g}"
                reason = f"In row {number} {ratio.name} is {value:.3g}, and should be {limit}."
    if not reason:
        return Traced(rows, NO_TRACE)
    numbers = row_ranges(analyses.sheet.row_numbers[rows].tolist(), 6)
    advice = "For a table of such fuels, the model `auto` takes a built-in that suits them."
    return Traced(
        rows,
        noted(f"The model knows only {FUELS[fuel]}, so these rows are flagged: {numbers}. {reason} {advice}"),
    )
