"""The words of vocabulary.toml, with the languages merged."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files

_LANGUAGES = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def words(kind: str) -> list[str]:
    return [word for language in _LANGUAGES.values() for word in _entries(language.get(kind, ""))]


def meanings(kind: str) -> Iterator[tuple[str, str, bool, str]]:
    """Each entry of "names" or "bases", with its meaning, whether it is a short form, and its language."""
    for name, language in _LANGUAGES.items():
        for meaning, text in language.get(kind, {}).items():
            for is_short, part in enumerate(text.split(";")):
                for entry in _entries(part):
                    yield entry, meaning, bool(is_short), name
