"""The word lists of `words.toml`."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any


def words_of(text: str) -> list[str]:
    """Without case, accents and punctuation."""
    letters = re.sub("[\u0300-\u0303\u0305-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.findall(r"(?:[^\W_]|\u0304)+", letters)


def spelling(text: str) -> str:
    return "".join(words_of(text))


@cache
def _document() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def listed_as(section: str, name: str) -> tuple[str, ...]:
    return tuple(map(spelling, _document()[section][name].split(",")))


@cache
def month_beginnings() -> dict[str, int]:
    lists = enumerate(_document()["dates"]["months"], 1)
    return {spelling(word): number for number, words in lists for word in words.split(",")}
