"""Readings that would make a much likelier fuel of a table whose labels break no rule. The user is asked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_trainer.chemistry.bases import MOIST_BASES
from hhv_trainer.tables.evidence.misses import Misses
from hhv_trainer.tables.evidence.unknowns import Candidate, Exhibit, Unknown

# The logarithm of the odds for a rival at which it is worth a question.
_WORTH_ASKING = 4.0
# Readings closer than this share in every row are not told apart.
_ALIKE = 0.02
# Dry ash-free. Cellulose has 44.4% of carbon, and peat under 62%.
_PLANT_CARBON = (44.0, 62.0)


@dataclass(frozen=True, eq=False)
class Rival:
    candidate: Candidate
    # The basis that is in question.
    unknown: Unknown
    reason: str


def rivals(exhibit: Exhibit, misses: Misses, taken: Candidate) -> list[Rival]:
    """Such evidence is no proof, so a basis given with --column is not questioned."""
    tests: list[tuple[str, Callable[[Misses, Candidate, Candidate], str | None]]]
    tests = [("C", _by_composition), ("HHV", _by_heat)]
    for name, test in tests:
        unknown = exhibit.basis_of.get(name)
        if not unknown or unknown.source == "--column":
            continue
        with np.errstate(all="ignore"):
            found = [
                Rival(other, unknown, reason)
                for other in _others(exhibit, taken, unknown)
                if _closes_as_well(misses, taken, other) and (reason := test(misses, taken, other))
            ]
        if found:
            # What is said of a whole table is likelier to be wrong throughout than in one analysis.
            is_own = unknown.source in ("header", "row")
            return [item for item in found if is_own or not _is_part(item, found, taken)]
    return []


def _is_part(rival: Rival, found: list[Rival], taken: Candidate) -> bool:
    slip = rival.candidate.items() - taken.items()
    return any(slip < other.candidate.items() - taken.items() for other in found)


def _others(exhibit: Exhibit, taken: Candidate, unknown: Unknown) -> Iterator[Candidate]:
    """One slip: in this label alone, or in all that say the same."""
    alike = [item for item in exhibit.unknowns if item.kind == "basis" and taken[item] == taken[unknown]]
    slips = [[unknown], alike] if unknown.subject != "HHV" and len(alike) > 1 else [[unknown]]
    for basis in unknown.values:
        for slip in slips:
            if basis != taken[unknown] and all(basis in item.values for item in slip):
                yield {**taken, **dict.fromkeys(slip, basis)}


def _closes_as_well(misses: Misses, taken: Candidate, other: Candidate) -> bool:
    return all(
        test(other).size <= test(taken).size + 0.3 and test(other).is_whole >= test(taken).is_whole
        for test in (misses.proximate, misses.ultimate, misses.carbon)
    )


def _middle(values: Floats) -> float:
    """The mean without the outer tenths, where typing errors are."""
    cut = (len(values) + 5) // 10
    return float(np.sort(values)[cut : len(values) - cut].mean())


def _spread(values: Floats) -> float:
    return _middle(np.abs(values - _middle(values)))


def _odds_of_spread(ours: Floats, theirs: Floats, noise: float) -> float:
    """On a wrong basis, values scatter with the moisture or the ash. A long table proves no small difference."""
    ratio = np.hypot(_spread(ours), noise) / np.hypot(_spread(theirs), noise)
    return float(min(len(ours) - 1, 12) * np.log(ratio))


def _by_heat(misses: Misses, taken: Candidate, other: Candidate) -> str | None:
    ours, theirs = misses.heat_ratios(taken), misses.heat_ratios(other)
    if ours is None or theirs is None:
        return None
    known = np.isfinite(ours + theirs).all(axis=0)
    if not known.any() or np.abs(ours - theirs)[:, known].max() < _ALIKE:
        return None
    ours, theirs = ours[:, known], theirs[:, known]
    outside, outside_too = (np.maximum(np.maximum(-low, high), 0) for low, high in (ours, theirs))
    spreads = _odds_of_spread(ours.mean(axis=0), theirs.mean(axis=0), 0.004)
    if misses.heat(taken).is_sharp:
        # A formula errs for a kind of fuel, and again for each sample.
        variance = 0.025**2 * (1 + 1 / known.sum())
        offsets = (_middle(outside) ** 2 - _middle(outside_too) ** 2) / (2 * variance)
        is_likelier = bool(spreads + offsets > _WORTH_ASKING)
    else:
        # Among coals the heat falls with the moisture by nature, which only their carbon accounts for.
        is_wide = _spread(ours.mean(axis=0)) > 0.025 and not misses.is_proximate_of_coal(taken)
        is_scattered = is_wide and spreads > _WORTH_ASKING
        is_outside = np.mean(outside > 0.04) >= 0.2 and spreads > -1
        is_likelier = bool((is_scattered or is_outside) and np.mean(outside_too > 0.03) <= 0.1)
    return "The heating values agree much better with the composition" if is_likelier else None


def _by_composition(misses: Misses, taken: Candidate, other: Candidate) -> str | None:
    ours, theirs = misses.pure_fuel(taken), misses.pure_fuel(other)
    if ours is None or theirs is None or misses.heat(other).size > misses.heat(taken).size + 0.03:
        return None
    known = np.isfinite(ours[0] + theirs[0])
    if not known.any() or np.abs(ours[0] / theirs[0] - 1)[known].max() < _ALIKE:
        return None
    ours, theirs = ours[:, known], theirs[:, known]
    if _unusual(*theirs).mean() > 0.1:
        return None
    if _unusual(*ours).mean() >= 0.3:
        return "The carbon and hydrogen are much more like a fuel's"
    # Coals have less carbon the wetter they are, which a moist basis would seem to explain.
    is_moist = any(other[item] != taken[item] and other[item] in MOIST_BASES for item in taken)
    is_telling = not is_moist or _middle(theirs[0]) < _PLANT_CARBON[1]
    if is_telling and _odds_of_spread(np.log(ours[0]), np.log(theirs[0]), 0.005) > _WORTH_ASKING:
        return "The samples' dry ash-free carbon is much more alike"
    return None


def _unusual(carbon: Floats, hydrogen: Floats, water: Floats) -> Bools:
    """Dry ash-free: less carbon than a plant, more than graphite, or a lignite's with an anthracite's hydrogen."""
    # Water taken out of a fuel that had none leaves what looks like a char.
    is_charred = (water > 0) & (hydrogen < np.interp(carbon, (62, 68, 84, 88), (5.4, 4.2, 4, 0)))
    is_lean = (carbon < 75) & (hydrogen < 4)
    return np.asarray((carbon < _PLANT_CARBON[0] - 1) | (carbon > 100) | is_lean | is_charred)
