"""What a table leaves open: the choices, and who is asked to make one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from hhv_codegen.errors import InputError


@dataclass(frozen=True)
class Choice:
    """One way to read a table. Its keywords take the place of those of the same names in the call."""

    meaning: str
    keywords: Mapping[str, Any]


class AmbiguousError(InputError):
    """The table could mean several things, or contradicts what was said of it. Each choice settles it."""

    def __init__(self, problem: str, choices: Sequence[Choice] = (), is_contradiction: bool = False) -> None:
        super().__init__(problem, tuple(choices), is_contradiction)
        self.problem, self.choices, self.is_contradiction = problem, tuple(choices), is_contradiction

    def __str__(self) -> str:
        return self.text(lambda keywords: ", ".join(f"{name}={value!r}" for name, value in keywords.items()))

    def text(self, spell: Callable[[Mapping[str, Any]], str]) -> str:
        """The message, with each choice's keywords as `spell` writes them."""
        lines = (f"If {choice.meaning}:\n  {spell(choice.keywords)}" for choice in self.choices)
        return "\n".join([self.problem, *lines])


# It returns None where the user will not choose.
Asker = Callable[[AmbiguousError], Choice | None]

_asker: ContextVar[Asker | None] = ContextVar("asker", default=None)


@contextmanager
def asking(asker: Asker | None) -> Iterator[None]:
    token = _asker.set(asker)
    try:
        yield
    finally:
        _asker.reset(token)


def ask(question: AmbiguousError) -> Choice:
    """The user's choice, if there is anyone to ask. Otherwise the question is raised."""
    asker = _asker.get()
    choice = asker(question) if asker and question.choices else None
    if choice is None:
        raise question
    return choice
