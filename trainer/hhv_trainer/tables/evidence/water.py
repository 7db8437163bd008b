"""Whether the hydrogen and oxygen of a moist analysis count those of its water."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_trainer.chemistry.bases import BASES, IN_WATER, MOIST_BASES
from hhv_trainer.chemistry.quantities import ULTIMATE
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.reading import Doubt, or_doubt
from hhv_trainer.tables.analysis.trace import Traced, consulting, joined, noted
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError
from hhv_trainer.tables.evidence.closure_tests import counts_moisture


def water_by_basis(analyses: Analyses) -> Mapping[str, Traced[Floats] | Doubt]:
    """For each moist basis that H or O is reported on. Neither is asked of `analyses` itself."""
    reported = [analyses.reading.reported[name] for name in IN_WATER]
    bases = {basis for by_basis in reported if not isinstance(by_basis, Doubt) for basis in by_basis}
    return MappingProxyType(
        {basis: or_doubt(_by_row, analyses, basis) for basis in MOIST_BASES if basis in bases}
    )


def _by_row(analyses: Analyses, basis: str) -> Traced[Floats]:
    sheet = analyses.sheet
    index = sheet.first_called("hincludesmoisture")
    if index is None:
        return _throughout(analyses, basis)
    answers = sheet.text(index).str.to_lowercase()
    counted = answers.replace_strict({"yes": 1.0, "no": 0.0}, default=np.nan).to_numpy()
    trace = consulting(index) | noted(
        f"Column {sheet.headers[index]!r} says whether H and O include the moisture."
    )
    if np.isnan(counted).any() and not isinstance(rest := or_doubt(_throughout, analyses, basis), Doubt):
        return Traced(np.where(np.isnan(counted), rest.value, counted), trace | rest.trace)
    return Traced(counted, trace)


def _throughout(analyses: Analyses, basis: str) -> Traced[Floats]:
    sheet, columns = analyses.sheet, analyses.columns
    indices = [index for name in IN_WATER for index in columns.holding(name)]
    labels = [columns.labels[index] for index in indices]
    stated = {label.includes_moisture for label in labels if label.basis in (basis, None)} - {None}
    answer = stated.pop() if len(stated) == 1 else columns.options.h_includes_moisture
    if answer is not None:
        note = f"H and O are taken to {'include' if answer else 'exclude'} the moisture."
        return Traced(np.full(len(sheet), float(answer)), noted(note))
    counted = _by_closure(analyses, basis)
    if counted is None:
        raise AmbiguousError(
            f"{sheet.source}: mass closure cannot tell whether column {sheet.headers[indices[0]]!r} "
            "includes what is in the moisture. Give --h-includes-moisture yes or no."
        )
    hydrogen = analyses.reading.by_basis("H").get(basis)
    told = counted.value[np.isfinite(hydrogen.value)] if hydrogen else counted.value
    including, excluding = (told == 1).sum(), (told == 0).sum()
    if including and excluding:
        verdict = (
            f"include the moisture in {including} rows, where it is taken out, and exclude it in {excluding}"
        )
    else:
        verdict = "include the moisture, which is taken out" if including else "exclude the moisture"
    note = f"Mass closure shows that H and O {BASES[basis]} {verdict}."
    return Traced(counted.value, counted.trace | noted(note))


def _by_closure(analyses: Analyses, basis: str) -> Traced[Floats] | None:
    found = {
        name: analyses.reading.by_basis(name).get(basis) if name in IN_WATER else analyses.find(name, basis)
        for name in (*ULTIMATE, "ash", "moisture")
    }
    unknown = np.full(len(analyses.sheet), np.nan)
    parts = {name: part.value if part else unknown for name, part in found.items()}
    moisture = parts.pop("moisture")
    # Biomass often has no sulfur reported, and a moisture this large tells the two apart without it.
    parts["S"] = np.where(np.isnan(parts["S"]) & (moisture > 10), 0.0, parts["S"])
    total = np.sum(list(parts.values()), axis=0)
    if not found["moisture"]:
        # With no moisture column, a sum well short of 100 still shows that the water is not in it.
        moisture = np.where(total < 99, 100 - total, np.nan)
    counted = counts_moisture(total, moisture)
    trace = joined(part.trace for part in found.values() if part).as_evidence()
    return None if counted is None else Traced(counted, trace)
