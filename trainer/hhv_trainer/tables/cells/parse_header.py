"""What a column's header says: the quantity, its basis and its unit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from hhv_codegen.errors import InputError
from hhv_trainer.chemistry import vocabulary
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import QUANTITIES
from hhv_trainer.chemistry.units import UNITS
from hhv_trainer.tables.cells.header_words import (
    FILLER,
    METHOD,
    UNIT_PATTERNS,
    basis_mentioned,
    basis_named,
    normalised,
    take_bases,
    unit_named,
    whole_words,
    word_list,
)
from hhv_trainer.tables.cells.header_words import key as key

# Of two columns for one quantity and basis, the lower precedence is read.
GIVEN, NAMED, ABBREVIATED, WITH_EXTRA_WORDS = range(4)


@dataclass(frozen=True)
class Label:
    quantity: str | None = None
    basis: str | None = None
    unit: str | None = None
    includes_moisture: bool | None = None
    precedence: int = NAMED
    # Which of several determinations it is, as in "C 2".
    replicate: str | None = None
    # At 60% humidity and 40 °C, which the Indian standard reports in the place of air-dried.
    equilibrated: bool = False
    # A moisture that is written as the dry matter.
    is_dry_matter: bool = False
    language: str = "english"


_MOISTURE_CLAUSE = whole_words("(?:(incl[a-z]*|with)|excl[a-z]*|without) (?:[ho] in )?(?:moisture|water)")
# As the Chinese standard writes them. Cd and Nd are metals, unless the other columns say otherwise.
_SUBSCRIPT = re.compile(
    r"(?<![A-Za-z])([A-Z]{1,3}|Ash|Qgr|St|Cl)(daf|ad|ar|db|(?<=[HOVr])d|(?<=FC)d)(?![A-Za-z])"
)
_DRY_ASH = re.compile(r"(^|[\u4e00-\u9fff][\s(\uff08]*)Ad(?![A-Za-z])")
_EQUILIBRATED = whole_words(r"(?:at )?60 % rh(?: (?:and )?40 ?°? ?c)?|eq|eqb|equil|equilibrated|equilibrium")
_OVEN = whole_words(r"(?:(?:at|bei|a|pada) )?(?:10[357]|110|[5-9]\d[05]) ?(?:(?:°|deg|o) ?)?c|550|815|° ?c")
_REPLICATE = re.compile(
    r"(?:(?<=[a-z]{2})|(?<=^[chnos])|[ -])([1-9]|(?<= )(?:i{1,3}|[ab]))(?: basis| content)?$"
)
_DETERMINATION = "|".join(sorted(vocabulary.words("determinations"), key=len, reverse=True))
# "run 2", "2nd run" and "2. Bestimmung".
_NUMBERED = re.compile(
    rf" (?:(?:{_DETERMINATION}) ?)?([1-9]|i{{1,3}}|[ab])(?:(?<=\d)(?:st|nd|rd|o|a))?(?: (?:{_DETERMINATION}))?(?= |$)"
)
_INDONESIAN_NUMBERS = {"simplo": "1", "duplo": "2", "triplo": "3"}
# The letter of a paper's footnote, raised or not. After C, N or S it could make another element.
_FOOTNOTE = re.compile(r"[ᵃᵇᶜᵉ]|\b(O|Oxygen|Ash|Moisture|VM|FC|HHV|GCV)[abc]\b")
_INSTRUMENT = whole_words(r"(?:chns?|tga|tgm|ac|sc|parr |ika c ?)\d{3,4}")
_EXTRA, _LEAD_IN, _OTHER_THINGS = word_list("extra"), word_list("lead_ins"), word_list("other_things")


def _bare(text: str) -> str:
    return key(FILLER.sub(" ", text))


def _known_names() -> dict[str, Label]:
    names: dict[str, Label] = {}
    for name, meaning, is_short, language in vocabulary.meanings("names"):
        quantity, _, basis = meaning.partition(":")
        label = Label(
            quantity, basis or None, precedence=ABBREVIATED if is_short else NAMED, language=language
        )
        # Without "kadar", the Indonesian for water would be the English for air.
        for spelling in {key(name), _bare(normalised(name))} - {"", "air", "airtotal", "totalair"}:
            names.setdefault(spelling, label)
    return names


_NAMES = _known_names()


def mentions(text: str) -> Label:
    """The basis and unit that a header, or a heading over several, mentions among other words."""
    plain = METHOD.sub(" ", normalised(text))
    units = (name for name, pattern in UNIT_PATTERNS.items() if pattern.search(plain))
    unit = next((name for name in units if UNITS[name].standard != "°C"), None)
    return Label(basis=basis_mentioned(text), unit=unit)


def fits(unit: str, quantity: str) -> bool:
    return UNITS[unit].standard in (QUANTITIES[quantity].unit, f"wt{QUANTITIES[quantity].unit}")


def _named(text: str, unit: str | None) -> Label | None:
    if re.search(r"[%°]|\w ?/ ?\w", text.replace("w/w", "")):
        return None  # a sign that is not this quantity's unit, as in "CV %", "N°" and "C/N"
    if not _bare(text) and unit and fits(unit, "HHV"):
        return Label("HHV", precedence=ABBREVIATED)
    if label := _look_up(text):
        # V in ppm is vanadium.
        return None if (label.precedence, unit) == (ABBREVIATED, "mg/kg") else label
    words = text.split()
    for cut in range(1, len(words)):  # a name with its symbol, as in "Carbon (C)"
        first, second = (_look_up(" ".join(part)) for part in (words[:cut], words[cut:]))
        if first and second and first.quantity == "dry_matter" and words[cut:] in (["ts"], ["tm"]):
            return first
        if (
            first
            and second
            and first.quantity == second.quantity
            and len({first.basis, second.basis, None}) < 3
        ):
            precedence = min(first.precedence, second.precedence)
            return replace(first, basis=first.basis or second.basis, precedence=precedence)
    return None


def _look_up(text: str) -> Label | None:
    return _NAMES.get(key(text)) or _NAMES.get(_bare(" ".join(text.split())))


def _shortened(text: str) -> Iterator[str]:
    """The text without a method, a temperature or a place."""
    words = _INSTRUMENT.sub(" ", _OVEN.sub(" ", text)).split()
    text = _NUMBERED.sub(r" \1", " ".join(_INDONESIAN_NUMBERS.get(word, word) for word in words))
    yield text
    plain = " ".join(_EXTRA.sub(" ", re.sub(r"\b(lab\w*) [a-z]$", r"\1", text)).split())
    yield plain
    lead_in = _LEAD_IN.search(plain)
    if lead_in and not _OTHER_THINGS.search(rest := plain[lead_in.end() :]):
        is_place = re.fullmatch(r"(?: [a-z]+){1,4}(?: \d)?", rest) and not any(map(_look_up, rest.split()))
        # "C at" with nothing after it is in atoms per cent.
        if is_place or (not rest and not text.endswith(lead_in[0])):
            yield plain[: lead_in.start()]


def _with_extra_words(text: str, unit: str | None) -> Label | None:
    for short in _shortened(text):
        mark = _REPLICATE.search(short)
        for name, replicate in [(short, None), *([(short[: mark.start()], mark[1])] if mark else [])]:
            label = _named(name, unit) if _bare(name) else None
            if label and label.quantity and is_fuel_quantity(label.quantity):
                # Beside other words, a letter such as A or M could be anything, as could "Sample N" and "Coal (Mt)".
                is_letter = label.precedence == ABBREVIATED and len(key(name)) < 2
                is_vague = is_letter or (
                    len(_bare(name)) < 3 and name.isascii() and not key(text).startswith(_bare(name))
                )
                return None if is_vague else replace(label, precedence=WITH_EXTRA_WORDS, replicate=replicate)
    return None


def is_fuel_quantity(name: str) -> bool:
    return QUANTITIES[name].scales or name in ("moisture", "dry_matter")


def _with_unit(text: str, basis: str | None) -> Label | None:
    attempts = [
        (name, pattern.sub(" ", text)) for name, pattern in UNIT_PATTERNS.items() if pattern.search(text)
    ]
    for read in (_named, _with_extra_words):
        for unit, rest in (*attempts, (None, text)):
            label = read(rest, unit)
            if label and label.quantity and (unit is None or fits(unit, label.quantity)):
                return replace(label, basis=label.basis or basis, unit=unit)
    return None


def _with_basis(text: str) -> Label | None:
    # "Dry matter" and "% TS" are quantities, though after another name they would be its basis.
    words = text.split()
    for cut in range(min(len(words), 4), 0, -1):
        name = _named(" ".join(words[:cut]).replace("%", ""), None)
        if name and (name.quantity == "dry_matter" or words[:cut] in (["%", "ts"], ["%", "tm"])):
            bases, rest = take_bases(" ".join(words[cut:]))
            label = _with_unit(f"{' '.join(words[:cut])} {rest}", next(iter(bases - {"dry"}), None))
            if label:
                return label
    bases, rest = take_bases(text)
    return None if len(bases) > 1 else _with_unit(rest, next(iter(bases), None))


@lru_cache(maxsize=4096)
def parse_header(header: str) -> Label:
    """A header is recognised only if every word of it is, so "Sulfate Sulfur" and "Net CV" are not."""
    if len(header) > 200 or not any(map(str.isalpha, header)):
        return Label()
    spelled_out = _SUBSCRIPT.sub(r"\1 \2", _DRY_ASH.sub(r"\1ash dry", _FOOTNOTE.sub(r"\1", header.strip())))
    text = METHOD.sub(" ", normalised(spelled_out))
    clause = _MOISTURE_CLAUSE.search(text)
    text = _MOISTURE_CLAUSE.sub(" ", text)
    label = _with_basis(text)
    if not label and _EQUILIBRATED.search(text):
        label = _equilibrated(_with_basis(_EQUILIBRATED.sub(" ", text)))
    return replace(label, includes_moisture=clause and bool(clause[1])) if label else Label()


def _equilibrated(label: Label | None) -> Label | None:
    if not label or not label.quantity or label.basis:
        return None
    if label.quantity == "moisture":
        return replace(label, quantity="equilibrium_moisture")
    return replace(label, basis="ad", equilibrated=True) if QUANTITIES[label.quantity].scales else None


def parse_mapping(mapping: str) -> tuple[str, Label]:
    """The header and label of one --column option."""
    header, equals, meaning = mapping.rpartition("=")
    name, *details = (part.strip() for part in meaning.split(":"))
    if not equals or not header.strip():
        raise InputError(f"--column {mapping!r} should look like 'HEADER=QUANTITY[:BASIS][:UNIT]'.")
    if name.lower() == "ignore":
        return header.strip(), Label(precedence=GIVEN)
    label = replace(parse_header(name), precedence=GIVEN)
    if not label.quantity:
        raise InputError(f"--column {mapping!r}: {name!r} is not 'ignore' or one of {', '.join(QUANTITIES)}.")
    units = [unit for unit in UNITS if fits(unit, label.quantity)]
    for detail in filter(None, details):
        if basis := basis_named(detail):
            label = replace(label, basis=basis)
        elif (unit := unit_named(detail)) in units:
            label = replace(label, unit=unit)
        else:
            raise InputError(
                f"--column {mapping!r}: {detail!r} is neither a basis ({', '.join(BASES)}) "
                f"nor a unit of that quantity ({', '.join(units)})."
            )
    return header.strip(), label
