"""Turning a chain of doubts into one question, each of whose choices has been tried to the end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Generic

import numpy as np

from hhv_codegen.errors import InputError
from hhv_trainer.tables.analysis.trace import noted
from hhv_trainer.tables.checks.check_rows import CheckedRows, Selected
from hhv_trainer.tables.options import TableOptions
from hhv_trainer.tables.questions import AmbiguousError, Choice, ask

_MAX_TRIED = 48
_DEEPEST = 6
# Readings whose inputs and results are all this close give the same answer, to within a calorimeter's noise.
_SAME = 0.004


@dataclass(frozen=True, eq=False)
class _Trial(Generic[Selected]):
    meanings: tuple[str, ...]
    options: TableOptions
    outcome: CheckedRows[Selected] | InputError


def settle(
    attempt: Callable[[TableOptions], CheckedRows[Selected]], options: TableOptions
) -> tuple[CheckedRows[Selected], TableOptions]:
    """The table, and the options with the user's answers added."""
    try:
        return attempt(options), options
    except AmbiguousError as error:
        question = AmbiguousError(error.problem, error.choices, error.is_contradiction)
    trials = list(islice(_trials(attempt, options, question, ()), _MAX_TRIED))
    read = [(trial, trial.outcome) for trial in trials if isinstance(trial.outcome, CheckedRows)]
    working = [(trial, rows) for trial, rows in read if rows.usable.any()] or read
    if not working:
        obstacles = [f"Even if {' and '.join(trial.meanings)}: {trial.outcome}" for trial in trials[:1]]
        raise AmbiguousError(" ".join([question.problem, *obstacles]))
    first = working[0][1]
    is_whole = 1 < len(working) == len(trials) < _MAX_TRIED
    if is_whole and not question.is_contradiction and all(_same(first, rows) for _, rows in working):
        note = f"It is taken that {' and '.join(working[0][0].meanings)}. The other readings give the same result."
        return replace(first, trace=first.trace | noted(note)), options

    distinct: list[tuple[_Trial[Selected], CheckedRows[Selected]]] = []
    for trial, rows in working:
        if not any(_same(rows, other) and trial.meanings[0] == kept.meanings[0] for kept, other in distinct):
            distinct.append((trial, rows))
    choices = [Choice(", and ".join(trial.meanings), _added(options, trial.options)) for trial, _ in distinct]
    unworkable = [
        trial for trial in trials if trial.meanings[0] not in {kept.meanings[0] for kept, _ in working}
    ]
    problem = question.problem
    if unworkable:
        reasons = " or ".join(dict.fromkeys(trial.meanings[0] for trial in unworkable))
        problem += f" Its columns allow no result if {reasons}."
    trial, rows = distinct[choices.index(ask(AmbiguousError(problem, choices)))]
    return rows, trial.options


def _trials(
    attempt: Callable[[TableOptions], CheckedRows[Selected]],
    options: TableOptions,
    question: AmbiguousError,
    meanings: tuple[str, ...],
) -> Iterator[_Trial[Selected]]:
    for choice in question.choices:
        chosen, said = replace(options, **choice.keywords), (*meanings, choice.meaning)
        try:
            outcome: CheckedRows[Selected] | InputError = attempt(chosen)
        except InputError as error:
            outcome = error
        if (
            isinstance(outcome, AmbiguousError)
            and outcome.choices
            and chosen != options
            and len(said) < _DEEPEST
        ):
            yield from _trials(attempt, chosen, outcome, said)
        else:
            yield _Trial(said, chosen, outcome)


def _added(before: TableOptions, after: TableOptions) -> dict[str, object]:
    names = [field.name for field in fields(TableOptions)]
    return {name: getattr(after, name) for name in names if getattr(after, name) != getattr(before, name)}


def _same(one: CheckedRows[Selected], other: CheckedRows[Selected]) -> bool:
    def results(rows: CheckedRows[Selected]) -> list[np.ndarray]:
        chosen = rows.selection
        factor = chosen.result_factor.value if chosen.result_factor else np.ones(len(rows.status))
        return [factor, *(item.values for item in chosen.variables)]

    def outline(rows: CheckedRows[Selected]) -> object:
        chosen = rows.selection
        return (
            chosen.basis,
            chosen.result_bases,
            [item.name for item in chosen.variables],
            rows.status.tobytes(),
        )

    return outline(one) == outline(other) and all(
        np.allclose(ours, theirs, rtol=_SAME, atol=0, equal_nan=True)
        for ours, theirs in zip(results(one), results(other), strict=True)
    )
