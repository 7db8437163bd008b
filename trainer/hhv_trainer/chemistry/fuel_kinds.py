"""Telling coal, and wood and crops, from other fuels, by ratios that are the same on every basis.

The limits are model-written. They take in 99% of the US coals, and leave out peat, sludge, plastics and most chars.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_codegen.model.model import Constraint
from hhv_trainer.chemistry.closure import rest_of_analysis

# What `--fuel` takes, and what each is called in a sentence.
FUELS = {"coal": "coal", "biomass": "wood or crops", "other": "waste, sludge, char, peat or a mixture"}
# A table is of one kind if this share of its rows is. A few typing errors must not change its model.
_MOST = 0.9


@dataclass(frozen=True)
class Ratio:
    part: str
    whole: tuple[str, ...]
    low: float = 0.0
    high: float = np.inf

    @property
    def name(self) -> str:
        return f"{self.part}/{self.whole[0] if len(self.whole) == 1 else '(' + ' + '.join(self.whole) + ')'}"

    def of(self, columns: Mapping[str, Floats]) -> Floats | None:
        """NaN in a row that lacks a value. A part of zero usually means that it was not reported."""
        if not {self.part, *self.whole} <= columns.keys():
            return None
        part, whole = columns[self.part], np.sum([columns[name] for name in self.whole], axis=0)
        with np.errstate(all="ignore"):
            ratio: Floats = np.where(part > 0, part / whole, np.nan)
        return ratio

    def excludes(self, values: Floats) -> Bools:
        return (values < self.low) | (values > self.high)


_COMBUSTIBLE = ("VM", "FC")
RATIOS = {
    "coal": (
        Ratio("VM", _COMBUSTIBLE, 0.04, 0.63),
        Ratio("O", ("C",), high=0.48),
        Ratio("H", ("C",), 0.02, 0.095),
        Ratio("N", ("C",), 0.006, 0.05),
    ),
    "biomass": (
        Ratio("VM", _COMBUSTIBLE, 0.64, 0.97),
        Ratio("O", ("C",), 0.57, 1.4),
        Ratio("H", ("C",), 0.08, 0.17),
        Ratio("N", ("C",), high=0.11),
        Ratio("ash", ("C",), high=0.8),
        Ratio("ash", _COMBUSTIBLE, high=0.38),
    ),
}


def with_differences(columns: Mapping[str, Floats], basis: str) -> dict[str, Floats]:
    """The columns, with oxygen and fixed carbon by difference where they are lacking, as labs take them."""
    complete = dict(columns)
    for name in ("O", "FC"):
        if name not in columns and (rest := rest_of_analysis(name, columns, basis)):
            complete[name] = 100 - np.sum([columns[part] for part in rest], axis=0)
    return complete


def tests_of(fuel: str, columns: Mapping[str, Floats], basis: str) -> list[tuple[Ratio, Floats]]:
    """The ratios that the columns give, with their values."""
    complete = with_differences(columns, basis)
    return [(ratio, values) for ratio in RATIOS.get(fuel, ()) if (values := ratio.of(complete)) is not None]


def unlike(fuel: str, columns: Mapping[str, Floats], basis: str) -> Bools:
    """The rows that some ratio shows not to be of this kind."""
    rows = np.zeros(len(next(iter(columns.values()), ())), bool)
    for ratio, values in tests_of(fuel, columns, basis):
        rows |= ratio.excludes(values)
    return rows


def kind_of(columns: Mapping[str, Floats], basis: str, share: float = _MOST) -> str | None:
    """The kind that `share` of the rows are, or else "other". None where the columns cannot tell."""
    told = False
    for fuel in RATIOS:
        known = np.any([np.isfinite(values) for _, values in tests_of(fuel, columns, basis)], axis=0)
        if known.any():
            told = True
            if np.mean(~unlike(fuel, columns, basis)[known]) >= share:
                return fuel
    return "other" if told else None


def kind_constraints(fuel: str, inputs: Sequence[str], basis: str) -> tuple[Constraint, ...]:
    """The limits that a model's own inputs can show, as weighted sums, which a device can check."""
    constraints = []
    for ratio in RATIOS.get(fuel, ()):
        sums = [_as_sum(name, inputs, basis) for name in (ratio.part, *ratio.whole)]
        known = [item for item in sums if item is not None]
        if len(known) < len(sums):
            continue
        for limit, sign, word in ((ratio.low, -1, "least"), (ratio.high, 1, "most")):
            if 0 < limit < np.inf:
                *weights, constant = (sign * (known[0] - limit * np.sum(known[1:], axis=0))).round(9) + 0.0
                # No input is above 100 wt%, so the lower end never binds.
                lowest = 100 * float(np.minimum(weights, 0).sum())
                constraints.append(
                    Constraint(
                        name=f"{ratio.name} at {word} {limit:g}",
                        weights=tuple(map(float, weights)),
                        trained=(round(lowest, 6), 0.0 - float(constant)),
                    )
                )
    return tuple(constraints)


def _as_sum(name: str, inputs: Collection[str], basis: str) -> Floats | None:
    """A quantity as weights on the inputs, and then a constant."""
    if name in inputs:
        return np.array([*(item == name for item in inputs), 0], float)
    rest = rest_of_analysis(name, inputs, basis)
    return None if rest is None else np.array([*(-(item in rest) for item in inputs), 100], float)
