"""From a verdict to each column's basis and unit with its reason, or else to a question with its choices."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hhv_trainer.chemistry.bases import BASES, MOIST_BASES
from hhv_trainer.tables.analysis.reading import Doubt
from hhv_trainer.tables.analysis.trace import NO_TRACE, Trace, Traced, consulting, noted
from hhv_trainer.tables.cells.sheet import listed
from hhv_trainer.tables.evidence.misses import UNLIKE_SIZE
from hhv_trainer.tables.evidence.plausible_sizes import FRACTION, PERCENT
from hhv_trainer.tables.evidence.rivals import rivals
from hhv_trainer.tables.evidence.unknowns import Candidate, Exhibit, Unknown
from hhv_trainer.tables.evidence.weigh import Verdict, changes
from hhv_trainer.tables.questions import Choice

Decision = Traced[str] | Doubt

_WORDS = {
    **BASES,
    PERCENT: "in per cent",
    FRACTION: "in fractions of one",
    "yes": "given with the moisture in it",
    "no": "given without the moisture",
}
_SPEAKERS = {
    "--column": "--column",
    "header": "the header",
    "row": "the column of bases",
    "title": "the title",
}
_OPTIONS = {"basis": "--basis", "unit": "--unit", "water": "--h-includes-moisture"}
_SUMMED = {
    "proximate": ("VM", "FC", "ash", "moisture:ar", "moisture:ad"),
    "ultimate": ("C", "H", "N", "O", "S", "Cl", "ash", "moisture:ar", "moisture:ad"),
}


def decisions(verdict: Verdict) -> dict[Unknown, Decision]:
    sources = {source for candidate in verdict.fitting for source, _, _ in changes(candidate)}
    # That values are of the size of MJ/kg was only our own guess.
    contradiction = _contradiction(verdict) if sources - {"size"} else None
    found: dict[Unknown, Decision] = {}
    for unknown in verdict.exhibit.unknowns:
        values = verdict.values(unknown)
        if contradiction and (len(values) > 1 or unknown.defies(values[0])):
            found[unknown] = contradiction
        elif len(values) > 1:
            found[unknown] = _open_question(verdict, unknown)
        elif _may_be_fraction(verdict, unknown) and (others := verdict.with_value(unknown, FRACTION)):
            either = [{**verdict.fitting[0], unknown: unit} for unit in (PERCENT, FRACTION)]
            found[unknown] = doubt = _open_question(replace(verdict, fitting=[*either]), unknown)
            # The labels that a fraction would refute wait for the answer too.
            found |= {
                item: replace(doubt, is_contradiction=item.source == "row")
                for item in verdict.exhibit.basis_of.values()
                if isinstance(found[item], Traced) and any(item.defies(other[item]) for other in others)
            }
        else:
            found[unknown] = Traced(values[0], _reason(verdict, unknown, values[0]))
    heat, unit = verdict.misses.heat(verdict.fitting[0]), verdict.exhibit.unit_of.get("HHV")
    if unit and isinstance(found[unit], Traced) and heat.rows >= 3 and heat.size > UNLIKE_SIZE:
        header = verdict.exhibit.columns.sheet.headers[unit.columns[0]]
        found[unit] = Doubt(
            f"{verdict.exhibit.columns.sheet.source}: column {header!r} is {math.exp(heat.size):.1f} times more or "
            "less than what the composition gives, and no unit or basis explains that. Check that it holds the "
            "gross heating value, and that each name stands over its own column."
        )
    return found


def _may_be_fraction(verdict: Verdict, unknown: Unknown) -> bool:
    """Any label of a basis fits if the moisture or the ash is next to nothing, so only a sum can show that it is."""
    exhibit, taken = verdict.exhibit, verdict.fitting[0]
    bases = {"moisture": MOIST_BASES, "ash": (*MOIST_BASES, "dry")}.get(unknown.subject)
    column = exhibit.written[unknown.columns[0]]
    if not bases or column.unit or taken[unknown] != PERCENT or FRACTION not in unknown.likely:
        return False
    size = np.nanmedian(column.bare[exhibit.rows])
    # An ultimate analysis also closes with the water in H and O.
    sums = _whole_sums(verdict, with_ultimate=unknown.subject == "ash")
    return not any(basis in bases and size > max(0.25, 3 * miss) for _, basis, miss in sums)


def _whole_sums(verdict: Verdict, with_ultimate: bool = True) -> Iterator[tuple[str, str, float]]:
    """Each whole analysis, its basis, and how far it is from 100."""
    taken, basis_of = verdict.fitting[0], verdict.exhibit.basis_of
    for name, lead in [("proximate", "VM"), *[("ultimate", "C")] * with_ultimate]:
        if (miss := getattr(verdict.misses, name)(taken)).is_whole:
            yield name, taken[basis_of[lead]], miss.size


def second_thoughts(verdict: Verdict) -> dict[Unknown, Doubt]:
    """Questions about a reading that fits, where another would make a much likelier fuel."""
    exhibit, taken = verdict.exhibit, verdict.fitting[0]
    if verdict.failed or not (found := rivals(exhibit, verdict.misses, taken)):
        return {}
    unknown, choices = found[0].unknown, []
    doubted: set[Unknown] = set()
    for rival in found:
        wanted = {item: value for item, value in rival.candidate.items() if value != taken[item]}
        doubted |= {*wanted}
        choices.append(Choice(_statement(exhibit, wanted), keywords_for(exhibit, wanted, rival.candidate)))
    if any(len(verdict.values(item)) > 1 for item in doubted):
        return {}  # it is asked anyway
    confirmed = _confirming(exhibit, {item: taken[item] for item in doubted})
    doubt = Doubt(
        f"{exhibit.columns.sheet.source}: column {_named(exhibit, unknown.columns[:1])} is taken to be "
        f"{BASES[taken[unknown]]}. {found[0].reason} if it is {BASES[found[0].candidate[unknown]]}.",
        (*choices, Choice(f"{_statement(exhibit, {unknown: taken[unknown]})} all the same", confirmed)),
        is_contradiction=True,
    )
    return dict.fromkeys(doubted, doubt)


def _confirming(exhibit: Exhibit, bases: Candidate) -> dict[str, Any]:
    return exhibit.columns.remapped(
        {at: {"basis": basis} for item, basis in bases.items() for at in item.columns}
    )


def other_moisture(verdict: Verdict) -> dict[int, Doubt]:
    """A plain moisture beside an air-dried analysis is taken as its own, unless the sum then fails."""
    exhibit = verdict.exhibit
    index = exhibit.witnesses.get("moisture:ad")
    if index is None or exhibit.columns.labels[index].basis:
        return {}
    sums = [(miss, name) for name, basis, miss in _whole_sums(verdict) if basis == "ad"]
    if not sums or min(sums)[0] <= 1.5:
        return {}
    (miss, name), header = min(sums), exhibit.columns.sheet.headers[index]
    choices = (
        Choice(f"{header!r} is {words}", exhibit.columns.remapped({index: {"basis": basis}}))
        for basis, words in (("ar", "the total moisture"), ("ad", "that of the air-dried sample"))
    )
    message = (
        f"{exhibit.columns.sheet.source}: with column {header!r}, the air-dried {name} analysis misses 100 by "
        f"{miss:.1f}, so that may be the total moisture and not the air-dried sample's."
    )
    return {index: Doubt(message, tuple(choices), is_contradiction=True)}


def _named(exhibit: Exhibit, columns: Iterable[int]) -> str:
    return listed([repr(exhibit.columns.sheet.headers[index]) for index in sorted({*columns})], 12)


def _statement(exhibit: Exhibit, values: Candidate) -> str:
    """Such as "'C', 'H' are dry and 'Ash' is as received"."""
    groups: dict[str, list[int]] = {}
    for unknown, value in values.items():
        groups.setdefault(_WORDS.get(value, f"in {value}"), []).extend(unknown.columns)
    return ", and ".join(
        f"{_named(exhibit, columns)} {'is' if len(columns) == 1 else 'are'} {words}"
        for words, columns in groups.items()
    )


def _closed(verdict: Verdict, unknown: Unknown) -> list[str]:
    """The analyses that this is a part of, and that sum to 100."""
    witnesses = verdict.exhibit.witnesses
    return [
        name
        for name, parts in _SUMMED.items()
        if any(witnesses.get(part) in unknown.columns for part in parts)
        and (miss := getattr(verdict.misses, name)(verdict.fitting[0])).is_whole
        and miss.size <= 1.5
    ]


def _reason(verdict: Verdict, unknown: Unknown, value: str) -> Trace:
    exhibit, closed = verdict.exhibit, _closed(verdict, unknown)
    summed = [
        exhibit.witnesses[part] for name in closed[:1] for part in _SUMMED[name] if part in exhibit.witnesses
    ]
    if value in (unknown.claimed, PERCENT):
        return NO_TRACE
    if unknown.subject == "HHV" and verdict.misses.heat(verdict.fitting[0]).rows:
        why = "that agrees with the composition"
        summed = [
            index for name, index in exhibit.witnesses.items() if name in _SUMMED["ultimate"] + ("VM", "FC")
        ]
    elif value == FRACTION:
        why = "as per cent the values would be too small"
    elif closed:
        why = f"the {closed[0]} analysis then sums to 100"
    else:
        why = "no other reading fits the rest of the table"
    sentence = f"{_statement(exhibit, {unknown: value})}, because {why}."
    return consulting(*summed) | noted(sentence)


def keywords_for(exhibit: Exhibit, wanted: Candidate, candidate: Candidate) -> dict[str, Any]:
    """Options that give the `wanted` unknowns their values, by the shortest way that suits the `candidate`."""
    keywords: dict[str, Any] = {}
    details: dict[int, dict[str, str]] = {}
    unlabelled = {
        value
        for item, value in candidate.items()
        if item.kind == "basis"
        and item.source in (None, "option", "title")
        and len(item.values) > 1
        and (item.subject != "ash" or "daf" not in wanted.values())
    }
    for unknown, value in wanted.items():
        is_loose = unknown.source in (None, "option", "title", "size")
        if unknown.kind == "water":
            keywords["h_includes_moisture"] = value == "yes"
        elif (
            unknown.kind == "basis"
            and is_loose
            and unlabelled == {value}
            and _may_set_basis(exhibit, unknown)
        ):
            keywords["basis"] = value
        elif unknown.kind == "unit" and is_loose and exhibit.columns.holding("HHV") == unknown.columns:
            keywords["unit"] = value
        else:
            for index in unknown.columns:
                details.setdefault(index, {})[unknown.kind] = value
    return keywords | (exhibit.columns.remapped(details) if details else {})


def _may_set_basis(exhibit: Exhibit, unknown: Unknown) -> bool:
    """The ash is left open by --basis daf, which must then stay."""
    return unknown.source is not None or not any(
        item.source in ("option", "title") for item in exhibit.basis_of.values()
    )


def _open_question(verdict: Verdict, unknown: Unknown) -> Doubt:
    exhibit, choices = verdict.exhibit, []
    for value in verdict.values(unknown):
        fitting = [item for item in verdict.fitting if item[unknown] == value]
        options = [keywords_for(exhibit, {unknown: value}, item) for item in fitting]
        keywords = min(options, key=lambda option: "columns" in option)
        others = (rival for item in fitting for rival in rivals(exhibit, verdict.misses, item))
        if "basis" in keywords and any(rival.unknown is unknown for rival in others):
            keywords |= _confirming(exhibit, {unknown: value})  # so that it is not asked again
        meaning = _statement(exhibit, {unknown: value})
        is_all = "basis" in keywords and all(item.source != "--column" for item in exhibit.basis_of.values())
        choices.append(Choice(f"the table is {BASES[value]}" if is_all else meaning, keywords))
    header = exhibit.columns.sheet.headers[unknown.columns[0]]
    option = _OPTIONS[unknown.kind] if unknown.kind == "basis" or unknown.subject == "HHV" else "--column"
    words = " or ".join(_WORDS.get(value, f"in {value}") for value in verdict.values(unknown))
    return Doubt(
        f"{exhibit.columns.sheet.source}: column {header!r} does not state its {unknown.kind}, and its numbers "
        f"could be {words}. Give {option}.",
        tuple(choices),
    )


def _contradiction(verdict: Verdict) -> Doubt:
    exhibit, choices = verdict.exhibit, []
    changed = [
        {item: value for item, value in candidate.items() if item.defies(value)}
        for candidate in verdict.fitting
    ]
    for wanted, candidate in sorted(
        zip(changed, verdict.fitting, strict=True), key=lambda pair: -len(pair[0])
    ):
        choice = Choice(_statement(exhibit, wanted), keywords_for(exhibit, wanted, candidate))
        if choice not in choices:
            choices.append(choice)
    if verdict.failed == "ultimate" and "O" in exhibit.witnesses and "daf" in changed[0].values():
        ignored = exhibit.columns.remapped({exhibit.witnesses["O"]: {"quantity": "ignore"}})
        choices.append(Choice("the oxygen was taken by difference with the ash left in it", ignored))
    unknown, value = next(
        (item, value)
        for wanted in sorted(changed, key=len)
        for item, value in wanted.items()
        if item.source not in (None, "size")
    )
    speaker = _SPEAKERS.get(unknown.source or "", _OPTIONS[unknown.kind])
    said, shown = (_WORDS.get(item or "", f"in {item}") for item in (unknown.claimed, value))
    evidence = {
        "size": "No fuel has such a heating value",
        "heat": "The heating values do not then agree with the composition",
        "carbon": "No fuel has so little carbon for its other parts",
    }.get(verdict.failed or "")
    if evidence is None and unknown.kind == "basis":
        evidence = (
            f"The {verdict.failed} analysis does not sum to 100 as {unknown.claimed}, but does as {value}"
        )
        evidence += "" if shown == value else f" ({shown})"
    return Doubt(
        f"{exhibit.columns.sheet.source}: {speaker} says that {_named(exhibit, unknown.columns[:1])} is {said}. "
        f"{evidence or 'The ultimate analysis does not then sum to 100'}.",
        tuple(choices),
        is_contradiction=True,
    )
