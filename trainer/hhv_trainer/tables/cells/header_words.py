"""The words in a header, a heading or a title: plain spellings, and the bases and units that they name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from hhv_trainer.chemistry import vocabulary
from hhv_trainer.chemistry.units import UNITS

_HAN = "[\u4e00-\u9fff]"


@lru_cache(maxsize=8192)
def normalised(text: str) -> str:
    """Lower-case words with no accents, and only the punctuation that units need."""
    plain = unicodedata.normalize("NFKD", text).casefold().replace("−", "-").replace("%", " % ")
    plain = re.sub("[\u0300-\u036f]", "", plain)
    # Chinese has no spaces, so each character stands as a word.
    plain = re.sub(_HAN, r" \g<0> ", plain)
    return " ".join(re.sub(r"[^\w%/°-]|_|-(?!1\b)", " ", plain).split())


@lru_cache(maxsize=8192)
def key(text: str) -> str:
    """What is left of a name without case, spaces and punctuation."""
    return re.sub(r"\W", "", normalised(text))


def whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])")


def _any_of(patterns: Iterable[str]) -> str:
    spaced = (re.sub(f"(?<={_HAN})(?={_HAN})", " ", pattern) for pattern in patterns)
    return "|".join(sorted(spaced, key=len, reverse=True))


def word_list(*kinds: str) -> re.Pattern[str]:
    return whole_words(_any_of(word for kind in kinds for word in vocabulary.words(kind)))


def _basis_patterns(with_short: bool, but: str = "") -> dict[str, re.Pattern[str]]:
    entries = [
        (basis, pattern)
        for pattern, basis, is_short, language in vocabulary.meanings("bases")
        if (with_short or not is_short) and language != but
    ]
    # Dry comes last, because the other bases' names contain the word.
    return {
        basis: whole_words(_any_of(pattern for meaning, pattern in entries if meaning == basis))
        for basis in ("daf", "ad", "ar", "dry")
    }


_BASES, _SURE_BASES = _basis_patterns(with_short=True), _basis_patterns(with_short=False)
_FOREIGN_PHRASES = _basis_patterns(with_short=False, but="english")
_ENGLISH_PHRASE = re.compile(
    r"(?i)as.(?:received|determined)|air.dried|dry.{1,5}ash.free|\bdaf\b|(?:air.)?\b\w+ basis|basis\b.{1,16}"
)
UNIT_PATTERNS = {name: whole_words(unit.pattern) for name, unit in UNITS.items()}
METHOD = whole_words(
    r"(?:(?:astm|iso|en|din|bs|une|nf|nbr|abnt|sni|gost|gb(?:/t)?|is|cen/ts) ?)+(?:[de] ?)?"
    r"\d+(?: (?:part )?\d+|-\d+)*"
)
FILLER = whole_words(_any_of([*vocabulary.words("filler"), "w(?= %)"]))
ANALYSIS_WORDS = {"ultimate": word_list("ultimate"), "proximate": word_list("proximate")}


def take_bases(text: str, patterns: dict[str, re.Pattern[str]] = _BASES) -> tuple[set[str], str]:
    """The bases that normalised text names, and the rest of it."""
    found = set()
    for basis, pattern in patterns.items():
        text, count = pattern.subn(" ", text)
        if count:
            found.add(basis)
    return found, text


def basis_named(text: str) -> str | None:
    """The basis, where the text is nothing but a name for one."""
    bases, rest = take_bases(normalised(text))
    return bases.pop() if len(bases) == 1 and not key(FILLER.sub("", rest)) else None


def basis_mentioned(text: str) -> str | None:
    """The one basis that a header or a heading names among other words."""
    plain = METHOD.sub(" ", normalised(text))
    is_about_analyses = "%" in plain or any(words.search(plain) for words in ANALYSIS_WORDS.values())
    bases = take_bases(plain, _BASES if is_about_analyses else _SURE_BASES)[0]
    return bases.pop() if len(bases) == 1 else basis_named(text)


def basis_phrases(text: str) -> dict[str, str]:
    """The bases that running text names, each with its words. Only the longer forms can be trusted there."""
    english = ((basis_mentioned(phrase), phrase.strip()) for phrase in _ENGLISH_PHRASE.findall(text)[::-1])
    foreign = dict.fromkeys(take_bases(normalised(text), _FOREIGN_PHRASES)[0], text.strip()[:80])
    return foreign | {basis: phrase for basis, phrase in english if basis}


def unit_named(text: str) -> str | None:
    """The unit, where the text is nothing but a name for one."""
    plain = normalised(text)
    for name, pattern in UNIT_PATTERNS.items():
        rest, count = pattern.subn("", plain)
        if count and not key(FILLER.sub("", rest)):
            return name
    return None


def is_qualifier(text: str) -> bool:
    """Whether a cell only says more about the name above it, as those of a row of units do."""
    rest = take_bases(METHOD.sub(" ", normalised(text)))[1]
    return key(FILLER.sub("", rest)) in ("", "gross", "net", "unit", "units") or unit_named(rest) is not None
