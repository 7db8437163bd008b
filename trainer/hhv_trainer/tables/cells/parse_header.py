"""What a column's header says: the quantity, its basis and its unit."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from hhv_codegen.errors import InputError
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import QUANTITIES
from hhv_trainer.chemistry.units import UNITS

# Of two columns for one quantity and basis, the lower precedence is read.
GIVEN, NAMED, ABBREVIATED = range(3)


@dataclass(frozen=True)
class Label:
    quantity: str | None = None
    basis: str | None = None
    unit: str | None = None
    includes_moisture: bool | None = None
    precedence: int = NAMED


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])")


# Dry comes last, because the other bases' names contain the word.
_BASIS_PATTERNS = {
    "daf": _words("(?:dry|moisture) (?:and )?ash free|d ?a ?f|maf|waf"),
    "ad": _words("air ?(?:dried|dry)(?! loss)|a ?d ?b?|as (?:determined|analy[sz]ed)"),
    "ar": _words("as ?(?:received|recvd|rec ?d?|fired|is)|a ?r ?b?|wet|w ?b|roh"),
    "dry": _words("(?:oven )?dry(?! loss)(?: matter)?|moisture free|d ?[bmw]|d|wf|mf"),
}
# In running text, only the longer forms can be trusted to mean a basis.
BASIS_PHRASE = re.compile(
    r"(?i)as.(?:received|determined)|air.dried|dry.{1,5}ash.free|\bdaf\b|(?:air.)?\b\w+ basis|basis\b.{1,16}"
)
_UNIT_PATTERNS = {name: _words(unit.pattern) for name, unit in UNITS.items()}
_MOISTURE_CLAUSE = _words("(?:(incl[a-z]*|with)|excl[a-z]*|without) (?:[ho] in )?(?:moisture|water)")
_METHOD = _words(r"(?:(?:astm|iso|en|din|bs) ?)+(?:[de] ?)?\d+(?: \d+)*")
_FILLER = _words(
    "basis|content|values?|measured|experimental|exp|lab|result|by|diff|difference|in|on|wt|w(?= "
    "%)|ma|mass|weight"
)
# Names that carry their own basis.
_IMPLIED = {
    **dict.fromkeys(("moisturetotal", "tm", "mt"), ("moisture", "ar")),
    **dict.fromkeys(("moistureanalysissample", "im"), ("moisture", "ad")),
    **{
        kind + noun: ("moisture", basis)
        for basis, kinds in {"ar": "total tot", "ad": "inherent inh residual res"}.items()
        for kind in kinds.split()
        for noun in ("moisture", "moist")
    },
    "gar": ("HHV", "ar"),
    "gad": ("HHV", "ad"),
}
_SUBSCRIPT = re.compile(r"^([A-Z]{1,3}|Ash|Qgr)(daf|ad|ar|db)\b")


def normalised(text: str) -> str:
    """Lower-case words with no accents, and only the punctuation that units need."""
    plain = unicodedata.normalize("NFKD", text).casefold().replace("−", "-").replace("%", " % ")
    plain = re.sub("[\u0300-\u036f]", "", plain)
    return " ".join(re.sub(r"[^\w%/°-]|_|-(?!1\b)", " ", plain).split())


def key(text: str) -> str:
    """What is left of a name without case, spaces and punctuation."""
    return re.sub(r"\W", "", normalised(text))


_ALIASES = {
    key(alias): (quantity.name, precedence)
    for quantity in QUANTITIES.values()
    for precedence, names in enumerate(quantity.aliases.split(";"), NAMED)
    for alias in names.split(",")
}


def _take_basis(text: str) -> tuple[set[str], str]:
    found = set()
    for basis, pattern in _BASIS_PATTERNS.items():
        text, count = pattern.subn(" ", text)
        if count:
            found.add(basis)
    return found, text


def basis_named(text: str) -> str | None:
    """The basis, where the text is nothing but a name for one."""
    bases, rest = _take_basis(normalised(text))
    return bases.pop() if len(bases) == 1 and not key(_FILLER.sub("", rest)) else None


def unit_named(text: str) -> str | None:
    """The unit, where the text is nothing but a name for one."""
    plain = normalised(text)
    for name, pattern in _UNIT_PATTERNS.items():
        rest, count = pattern.subn("", plain)
        if count and not key(_FILLER.sub("", rest)):
            return name
    return None


def mentions(text: str) -> Label:
    """The basis and unit that a header, or a heading over several, mentions among other words."""
    plain = _METHOD.sub(" ", normalised(text))
    units = (name for name, pattern in _UNIT_PATTERNS.items() if pattern.search(plain))
    bases = _take_basis(plain)[0]
    unit = next((name for name in units if UNITS[name].standard != "°C"), None)
    return Label(basis=bases.pop() if len(bases) == 1 else None, unit=unit)


def is_qualifier(text: str) -> bool:
    """Whether a cell only says more about the name above it, as those of a row of units do."""
    rest = _take_basis(_METHOD.sub(" ", normalised(text)))[1]
    return key(_FILLER.sub("", rest)) in ("", "gross", "net", "unit", "units") or unit_named(rest) is not None


def fits(unit: str, quantity: str) -> bool:
    return UNITS[unit].standard in (QUANTITIES[quantity].unit, f"wt{QUANTITIES[quantity].unit}")


def _named(text: str, unit: str | None) -> Label | None:
    if "%" in text or "°" in text:
        return None  # a sign that is not this quantity's unit, as in "CV %", "N°" and "°C"
    words = _FILLER.sub(" ", text).split()
    name = key(" ".join(words))
    if name in _IMPLIED:
        return Label(*_IMPLIED[name])
    if not name and unit and fits(unit, "HHV"):
        return Label("HHV", precedence=ABBREVIATED)
    if name in _ALIASES:
        quantity, precedence = _ALIASES[name]
        # V in ppm is vanadium.
        return (
            None if (precedence, unit) == (ABBREVIATED, "mg/kg") else Label(quantity, precedence=precedence)
        )
    for cut in range(1, len(words)):  # a name with its symbol, as in "Carbon (C)"
        first, second = (_ALIASES.get(key(" ".join(part))) for part in (words[:cut], words[cut:]))
        if first and second and first[0] == second[0]:
            return Label(first[0], precedence=min(first[1], second[1]))
    return None


@lru_cache(maxsize=4096)
def parse_header(header: str) -> Label:
    """A header is recognised only if every word of it is, so "Sulfate Sulfur" and "Net CV" are not."""
    if len(header) > 200:
        return Label()
    text = _METHOD.sub(" ", normalised(_SUBSCRIPT.sub(r"\1 \2", header.strip())))
    clause = _MOISTURE_CLAUSE.search(text)
    bases, text = _take_basis(_MOISTURE_CLAUSE.sub(" ", text))
    if len(bases) > 1:
        return Label()
    attempts = [
        (name, pattern.sub(" ", text)) for name, pattern in _UNIT_PATTERNS.items() if pattern.search(text)
    ]
    for unit, rest in (*attempts, (None, text)):
        label = _named(rest, unit)
        if label and label.quantity and (unit is None or fits(unit, label.quantity)):
            basis = label.basis or next(iter(bases), None)
            return replace(label, basis=basis, unit=unit, includes_moisture=clause and bool(clause[1]))
    return Label()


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
