"""Weighing every candidate reading against the evidence: those that fit, and whether they defy what was said."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from hhv_trainer.chemistry.bases import MOIST_BASES
from hhv_trainer.chemistry.closure import CLOSURE_TOLERANCE
from hhv_trainer.tables.evidence.misses import Miss, Misses
from hhv_trainer.tables.evidence.unknowns import Candidate, Exhibit, Unknown

Test = Callable[[Candidate], Miss]

# Per cent. A sum closes within the first, and noise may take it as far as the second.
_CLOSES, _NOISY = 0.5, 1.5
# An oxygen that brings a sum this close was taken by difference.
_EXACT = 0.15
# A heating value agrees with the composition within this share.
_AGREES = 0.06


@dataclass(frozen=True, eq=False)
class Verdict:
    exhibit: Exhibit
    misses: Misses
    fitting: list[Candidate]
    # The name of the test that the labels fail. The candidates are then those that change the fewest.
    failed: str | None = None

    def values(self, unknown: Unknown) -> list[str]:
        return list(dict.fromkeys(candidate[unknown] for candidate in self.fitting))

    def with_value(self, unknown: Unknown, value: str) -> list[Candidate]:
        """The readings that the sums allow with that value, and that change the fewest labels."""
        sums = (self.misses.proximate, self.misses.ultimate, self.misses.carbon)
        whole = [test for test in sums if test(self.fitting[0]).is_whole]
        allowed = [
            item
            for item in _candidates(self.exhibit, as_said=False)
            if item[unknown] == value
            and all(test(item).size <= _NOISY for test in sums)
            and all(test(item).is_whole for test in whole)
        ]
        fewest = min((len(changes(item)) for item in allowed), default=0)
        return [item for item in allowed if len(changes(item)) == fewest]


def weigh(exhibit: Exhibit) -> Verdict:
    """A label stands unless it clearly fails a test that another reading passes. A typing error passes none."""
    misses = Misses(exhibit)
    candidates, failed = _candidates(exhibit, as_said=True), None
    tests = {name: getattr(misses, name) for name in ("proximate", "ultimate", "carbon", "heat")}
    impossible = [item for item in exhibit.unknowns if item.claimed not in (*item.values, None)]
    if impossible or not any(not changes(item) and _passes(misses, item) for item in candidates):
        fitting = _candidates(exhibit, as_said=False)
        failed = "size" if impossible else None
        for name, test in tests.items():
            fitting = _not_refuted(exhibit, fitting, test, name)
            if not failed and all(map(changes, fitting)):
                failed = name
        fewest = min(len(changes(candidate)) for candidate in fitting)
        candidates = [candidate for candidate in fitting if len(changes(candidate)) == fewest]
    if len(candidates) > 1:
        candidates = _likeliest(exhibit, misses, _closest(exhibit, misses, candidates))
    return Verdict(exhibit, misses, candidates, failed)


def changes(candidate: Candidate) -> set[tuple[str | None, str, str]]:
    """One slip, such as a wrong --basis, counts once however many columns it touches. So does an unlikely size."""
    return {
        (item.source or "size", item.claimed or item.subject, value)
        for item, value in candidate.items()
        if item.defies(value)
    }


def _candidates(exhibit: Exhibit, as_said: bool) -> list[Candidate]:
    def values(item: Unknown) -> tuple[str, ...]:
        return (item.claimed,) if as_said and item.claimed else item.values

    choices = [values(item) for item in exhibit.unknowns]
    if math.prod(map(len, choices)) > 5000:
        # Many columns that could be fractions: their sizes decide, where they can.
        choices = [item.likely or values(item) for item in exhibit.unknowns]
    return [dict(zip(exhibit.unknowns, chosen, strict=True)) for chosen in product(*choices)]


def _passes(misses: Misses, candidate: Candidate) -> bool:
    sums = (misses.proximate, misses.ultimate, misses.carbon)
    return all(test(candidate).size <= _CLOSES for test in sums) and misses.heat(candidate).size <= _AGREES


def _best(candidates: list[Candidate], test: Test) -> Miss | None:
    return min(
        (miss for miss in map(test, candidates) if miss.is_whole), key=lambda miss: miss.size, default=None
    )


def _is_moist_beside_dry_ash(exhibit: Exhibit, candidate: Candidate) -> bool:
    ultimate, ash = exhibit.basis_of.get("C"), exhibit.basis_of.get("ash")
    return bool(ultimate and ash and candidate[ultimate] in MOIST_BASES and candidate[ash] == "dry")


def _best_sum(exhibit: Exhibit, candidates: list[Candidate], test: Test) -> Miss | None:
    """In a row or two, an odd mix of bases may close by chance, and says nothing of the table's precision."""
    usual = _best([item for item in candidates if not _is_moist_beside_dry_ash(exhibit, item)], test)
    return usual if usual and usual.rows < 3 and usual.size <= _NOISY else _best(candidates, test)


def _heat_margin(best: Miss) -> float:
    """A formula errs by a few per cent for a kind of fuel, and by more for one sample."""
    return best.size + (max(0.06, 0.04 + 0.06 / math.sqrt(best.rows)) if best.is_sharp else 0.06)


def _sum_margin(best: Miss, name: str) -> float:
    """A table is held to its own precision. Fixed carbon is a difference, but one oxygen may be out by chance."""
    if name == "proximate" or (name == "ultimate" and (best.rows >= 3 or best.size <= _EXACT)):
        return _CLOSES + 2 * best.size
    return max(_NOISY, 1 + 2 * best.size)


def _not_refuted(exhibit: Exhibit, candidates: list[Candidate], test: Test, name: str) -> list[Candidate]:
    is_heat = name == "heat"
    fewest = min(len(changes(item)) for item in candidates)
    is_sharp = any(test(item).is_sharp for item in candidates if len(changes(item)) == fewest)
    # A reading does not fit better for being held to a looser test.
    held_alike = [item for item in candidates if test(item).is_sharp or not is_sharp]
    best = _best_sum(exhibit, held_alike, test) if name == "ultimate" else _best(held_alike, test)
    if best is None or best.size > (_AGREES if is_heat else _NOISY):
        return candidates
    limit = _heat_margin(best) if is_heat else _sum_margin(best, name)
    within = [item for item in candidates if test(item).size <= limit]
    # What cannot be tested is no reason to overrule anyone.
    return [item for item in within if test(item).is_whole or len(changes(item)) == fewest]


def _prefer(candidates: list[Candidate], is_good: Callable[[Candidate], bool]) -> list[Candidate]:
    return [item for item in candidates if is_good(item)] or candidates


def _closest(exhibit: Exhibit, misses: Misses, candidates: list[Candidate]) -> list[Candidate]:
    for test in (misses.proximate, misses.ultimate):
        candidates = _closing(exhibit, candidates, test)
    candidates = _prefer(candidates, lambda item: misses.carbon(item).size <= _NOISY)
    candidates = _prefer(candidates, lambda item: all(item[at] in at.likely for at in item if at.likely))
    for unknown in exhibit.unknowns:
        candidates = _prefer(candidates, lambda item, at=unknown: item[at] in at.likely)  # type: ignore[misc]
    best = _best(candidates, misses.heat)
    limit = _heat_margin(best) if best and best.size < 0.15 else 0.25
    candidates = _prefer(candidates, lambda item: misses.heat(item).size <= limit)
    if best and best.is_sharp and best.size < 0.04 and not _has_moisture(exhibit):
        candidates = _prefer(candidates, lambda item: misses.heat(item).is_whole)
    return candidates


def _has_moisture(exhibit: Exhibit) -> bool:
    return any(name.startswith("moisture") for name in exhibit.witnesses)


def _closing(exhibit: Exhibit, candidates: list[Candidate], test: Test) -> list[Candidate]:
    best = _best_sum(exhibit, candidates, test)
    if best is None or best.size > _NOISY:
        return _prefer(candidates, lambda item: test(item).size <= CLOSURE_TOLERANCE)
    # The last term allows for rounding.
    limit = 3 * best.size + 0.1 + 0.3 / math.sqrt(best.rows)
    # With no ash column, a sum of 99 may be dry ash-free, or dry with 1% of ash.
    is_telling = best.size <= 0.25 or "ash" in exhibit.witnesses
    return [
        item for item in candidates if test(item).size <= limit and (test(item).is_whole or not is_telling)
    ]


def _likeliest(exhibit: Exhibit, misses: Misses, candidates: list[Candidate]) -> list[Candidate]:
    """Among readings that the numbers cannot tell apart, drop those that no lab would write."""
    basis_of = exhibit.basis_of
    ash, heat, ultimate = (basis_of.get(name) for name in ("ash", "HHV", "C"))
    proximate = basis_of.get("VM") or basis_of.get("FC")
    for analysis, test in ((proximate, misses.proximate), (ultimate, misses.ultimate)):
        if analysis and ash and all(test(item).is_whole and test(item).size <= _NOISY for item in candidates):
            candidates = _beside_its_ash(candidates, analysis, ash)
    if ultimate and ash and all(misses.ultimate(item).is_whole for item in candidates):
        # A lab that counts the water in H and O does not report the ash dry.
        candidates = _prefer(candidates, lambda item: not _is_moist_beside_dry_ash(exhibit, item))
    analyses = [item for item in (ultimate, proximate) if item]
    if not heat or not analyses:
        return candidates
    lead = analyses[0]
    if all(misses.heat(item).is_sharp for item in candidates):
        candidates = _prefer(candidates, lambda item: item[heat] != "daf" or item[lead] == "daf")
    if (heat.claimed, heat.source) != (lead.claimed, lead.source):
        return candidates

    def leaves_its_analysis(item: Candidate) -> bool:
        """A heating value that is labelled as the analyses are, or not at all, is on their basis if it can be."""
        alike = {**item, heat: item[lead]}
        if item == alike or alike not in candidates:
            return False
        if heat.claimed:
            return True
        # Where it could as well have been converted, the composition must bear that out.
        is_unchecked = _has_moisture(exhibit) and not misses.heat(item).is_sharp
        is_worse = misses.heat(alike).size > misses.heat(item).size + 0.015 and misses.heat(item).is_whole
        return len({item[at] for at in analyses}) == 1 and not is_unchecked and not is_worse

    return _prefer(candidates, lambda item: not leaves_its_analysis(item))


def _beside_its_ash(candidates: list[Candidate], analysis: Unknown, ash: Unknown) -> list[Candidate]:
    """If a sum closes either way, there is too little ash to matter. It is then on the analysis's own basis."""

    def units(item: Candidate) -> tuple[str, ...]:
        return tuple(value for unknown, value in item.items() if unknown.kind == "unit")

    # Not so an ash that is only little if it is in per cent.
    with_ash = {units(item) for item in candidates if item[analysis] != "daf"}
    candidates = [item for item in candidates if item[analysis] != "daf" or units(item) not in with_ash]
    # The ash follows the analysis. An analysis does not follow its ash, since labs do mix the two.
    return [
        item
        for item in candidates
        if item[ash] == item[analysis] or {**item, ash: item[analysis]} not in candidates
    ]
