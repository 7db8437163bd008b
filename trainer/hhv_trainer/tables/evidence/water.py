"""Whether the hydrogen and oxygen of a moist analysis count those of its water."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_trainer.chemistry.bases import BASES, IN_WATER, MOIST_BASES
from hhv_trainer.chemistry.closure import CLOSURE_TOLERANCE
from hhv_trainer.chemistry.quantities import ULTIMATE
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.reading import Doubt, or_doubt
from hhv_trainer.tables.analysis.trace import Traced, consulting, joined, noted
from hhv_trainer.tables.evidence.misses import MAX_HYDROGEN, can_lose_water
from hhv_trainer.tables.questions import AmbiguousError, Choice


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
    choices = {
        answer: Choice(f"H and O {words} the moisture", {"h_includes_moisture": answer})
        for answer, words in ((False, "exclude"), (True, "include"))
    }
    shown = _by_hydrogen(analyses, basis)
    if answer is not None and shown and shown.value != answer and _by_closure(analyses, basis) is None:
        raise AmbiguousError(
            f"{sheet.source}: column {sheet.headers[indices[0]]!r} is said to {'include' if answer else 'exclude'} "
            f"the moisture, but no fuel has so {'little' if answer else 'much'} hydrogen.",
            [choices[shown.value]],
            is_contradiction=True,
        )
    if answer is not None:
        note = f"H and O are taken to {'include' if answer else 'exclude'} the moisture."
        return Traced(np.full(len(sheet), float(answer)), noted(note))
    counted = _by_closure(analyses, basis)
    if counted is None and shown:
        note = f"H and O {'include' if shown.value else 'exclude'} the moisture: otherwise no fuel has such hydrogen."
        return Traced(np.full(len(sheet), float(shown.value)), shown.trace | noted(note))
    if counted is None:
        raise AmbiguousError(
            f"{sheet.source}: mass closure cannot tell whether column {sheet.headers[indices[0]]!r} "
            "includes what is in the moisture. Give --h-includes-moisture yes or no.",
            list(choices.values()),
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


def _by_hydrogen(analyses: Analyses, basis: str) -> Traced[bool] | None:
    """In a wet fuel, the wrong answer leaves more hydrogen than polyethylene has, or less than a coal."""
    hydrogen = analyses.reading.by_basis("H").get(basis)
    carbon, moisture = analyses.find("C", basis), analyses.find("moisture", basis)
    if not (hydrogen and carbon and moisture):
        return None
    known = np.isfinite(hydrogen.value + carbon.value + moisture.value)
    too_much = (hydrogen.value > MAX_HYDROGEN * carbon.value)[known].sum()
    too_little = (~can_lose_water(carbon.value, hydrogen.value, moisture.value))[known].sum()
    if max(too_much, too_little) <= known.sum() / 4 or min(too_much, too_little) > known.sum() / 20:
        return None
    return Traced(bool(too_much > too_little), joined([carbon.trace, moisture.trace]).as_evidence())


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
    chlorine = analyses.find("Cl", basis)
    if chlorine:
        total = total + np.where(
            total + np.nan_to_num(chlorine.value) < 100.5, np.nan_to_num(chlorine.value), 0
        )
    counted = _counts_moisture(total, moisture)
    if counted is None:
        return None
    trace = joined(part.trace for part in (*found.values(), chlorine) if part)
    proximate = analyses.composition(basis, ("VM", "FC", "ash")) if counted.any() else Traced({})
    if len(proximate.value) == 3:
        # A dry row among moist ones sums as one with the water in H and O does, but its proximate analysis tells.
        is_dry = (np.abs(sum(proximate.value.values()) - 100) < 0.5) & (moisture > 1.5)
        counted, trace = np.where(is_dry, np.nan, counted), trace | proximate.trace
    return Traced(counted, trace.as_evidence())


def _counts_moisture(total: Floats, moisture: Floats) -> Floats | None:
    """For each row, 1 if H and O count the moisture, 0 if not, and NaN if unknown; None if no row tells.

    `total` is C + H + N + O + S + ash, which is 100 if they do and 100 less the moisture if not.
    """
    miss_with, miss_without = np.abs(total - 100), np.abs(total + moisture - 100)
    miss = np.minimum(miss_with, miss_without)
    counted = miss_with < miss_without
    tells = miss < np.minimum(moisture / 3, CLOSURE_TOLERANCE)
    if not tells.any():
        # Rows that are dry, or impossible either way, come out the same whatever the answer.
        immaterial = (moisture < 0.05) | (miss > CLOSURE_TOLERANCE)
        return np.zeros(len(total)) if immaterial.any() and (immaterial | np.isnan(moisture)).all() else None
    share = counted[tells].mean()
    if 0.1 < share < 0.9:
        return np.where(np.isnan(miss), np.nan, counted)
    # Against a clear majority, a typing error is likelier than another convention unless the sum is exact.
    beyond_doubt = (miss < 0.15) & (moisture > 3)
    return np.where(beyond_doubt, counted, share > 0.5).astype(np.float64)
