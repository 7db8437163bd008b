"""The mean of families whose errors differ: curves are smooth but swing at the edges, and trees step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.model.affine_folding import fold_output
from hhv_codegen.model.model import Target
from hhv_codegen.model.terms import Linear
from hhv_trainer.families import find_family
from hhv_trainer.families.base import Fits, Task, TermRegressor, Terms

# Trees come last, to take the flash that the others leave.
MEMBERS = ("polynomial", "linear-ann", "linear-boost")


def mean_of(members: Sequence[Terms]) -> Terms:
    """With all the members' lines added into one."""
    terms = [fold_output(term, 1 / len(members)) for member in members for term in member]
    lines = [term for term in terms if isinstance(term, Linear)]
    if len(lines) < 2:
        return tuple(terms)
    line = Linear(
        intercept=sum(term.intercept for term in lines), weights=np.sum([term.weights for term in lines], 0)
    )
    return (line, *(term for term in terms if not isinstance(term, Linear)))


@dataclass(frozen=True)
class _FitsBeside:
    fits: Fits
    others: tuple[Terms, ...]

    def __call__(self, terms: Terms) -> bool:
        return self.fits(mean_of([*self.others, terms]))


class Blend(TermRegressor):
    """The mean of `members`, which by default are those of the family `blend`."""

    def __init__(self, members: tuple[TermRegressor, ...] = ()) -> None:
        self.members = members

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        self.members_: list[TermRegressor] = []
        members = self.members or _members(Task((), Target(name="y"), len(y)))
        for member in map(clone, members):
            if getattr(member, "fits", None):
                member.fits = _FitsBeside(member.fits, tuple(other.terms_ for other in self.members_))
            self.members_.append(member.fit(x, y, groups))
            for name, value in member.settings_.items():
                self.settings_[name] = (
                    f"{self.settings_[name]} and {value}" if name in self.settings_ else value
                )
            self.search_ = member.search_ or self.search_
        return mean_of([member.terms_ for member in self.members_])


def _members(task: Task) -> tuple[TermRegressor, ...]:
    return tuple(find_family(name).make(task) for name in MEMBERS)


def blend(task: Task) -> TermRegressor:
    return Blend(_members(task))
