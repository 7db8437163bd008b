"""CatBoost's splits as truth tables.

CatBoost keeps only a hash of each category's text, and splits on statistics that it looks up by a hash of
several. The categories are found again by hashing whole numbers.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hhv_codegen.arrays import Bools
from hhv_codegen.errors import UnsupportedModelError
from hhv_codegen.importers.imported_terms import unsupported
from hhv_codegen.importers.set_splits import too_many_categories

_CANDIDATES = range(-1000, 100_000)
_MAX_COMBINATIONS = 2_000_000
_WORD = (1 << 64) - 1
_COMBINE = np.uint64(0x4906BA494954CB65)
# The empty places of a table of statistics have this key.
_NO_KEY = _WORD


@dataclass(frozen=True)
class Border:
    """State 1 is above the value."""

    input: int
    value: float
    nan_is_above: bool


@dataclass(frozen=True)
class Category:
    """A state for each value, and a last one for any other."""

    input: int
    values: tuple[int, ...]


Variable = Border | Category


@dataclass(frozen=True, eq=False)
class Test:
    variables: tuple[Variable, ...]
    # An axis for each variable, indexed by its state.
    outcomes: Bools

    def divide(self, states: Mapping[Variable, list[int]]) -> bool | tuple[Variable, list[int], list[int]]:
        """The outcome, if these states decide it, or else a variable's states in two parts."""
        first = self.variables[0]
        if len(self.variables) == 1 and isinstance(first, Border):
            return bool(states[first][0]) if first in states else (first, [0], [1])
        open_states = [
            states.get(v) or list(range(n)) for v, n in zip(self.variables, self.outcomes.shape, strict=True)
        ]
        outcomes = self.outcomes[np.ix_(*open_states)]
        for axis, (variable, own) in enumerate(zip(self.variables, open_states, strict=True)):
            rows = np.moveaxis(outcomes, axis, 0).reshape(len(own), -1)
            as_last = (rows == rows[-1]).all(axis=1)
            if not as_last.all():
                return variable, np.array(own)[~as_last].tolist(), np.array(own)[as_last].tolist()
        return bool(outcomes.flat[0])


def _city_hash(text: bytes) -> int:
    """The low 32 bits of CityHash64 1.0, signed, for a text of 1 to 8 bytes."""
    length = len(text)
    if length < 4:
        mixed = (text[0] + (text[length // 2] << 8)) * 0x9AE16A3B2F90404F ^ (
            length + (text[-1] << 2)
        ) * 0xC949D7C7509E6557
        mixed &= _WORD
        result = (mixed ^ mixed >> 47) * 0x9AE16A3B2F90404F
    else:
        result, tail = length + (int.from_bytes(text[:4], "little") << 3), int.from_bytes(text[-4:], "little")
        for _ in range(2):
            result = (result ^ tail) * 0x9DDFEA08EB382D69 & _WORD
            result ^= result >> 47
        result *= 0x9DDFEA08EB382D69
    return (result + (1 << 31)) % (1 << 32) - (1 << 31)


@cache
def _hashes() -> dict[int, int]:
    return {value: _city_hash(b"%d" % value) for value in _CANDIDATES}


def _words(values: Any) -> NDArray[np.uint64]:
    return np.array([_hashes()[value] for value in values], np.int64).view(np.uint64)


def _combined(key: Any, word: Any) -> NDArray[np.uint64]:
    return np.asarray(_COMBINE * (key + _COMBINE * word))


def _not_numbers() -> UnsupportedModelError:
    return unsupported(
        "a CatBoost model with categories that are text, or large numbers",
        f"they must be whole numbers from {_CANDIDATES[0]:,} to {_CANDIDATES[-1]:,}",
    )


class Splits:
    def __init__(self, document: dict[str, Any]) -> None:
        features = document["features_info"]
        self._numbers = {item["feature_index"]: item for item in features.get("float_features", ())}
        self._categorical = {item["feature_index"]: item for item in features.get("categorical_features", ())}
        self._statistics = features.get("ctrs", [])
        self._tables = document.get("ctr_data", {})
        # Splits are numbered through the borders, then the single categories, then the statistics' borders.
        before = sum(len(item.get("borders") or ()) for item in self._numbers.values())
        before += sum(len(item.get("values") or ()) for item in self._categorical.values())
        self._statistic_of = dict(
            enumerate((item for item in self._statistics for _ in item["borders"]), before)
        )

    def test(self, split: dict[str, Any]) -> Test:
        if split["split_type"] == "OnlineCtr":
            return self._on_statistic(self._statistic_of[split["split_index"]], split["border"])
        variable, bits = self._bits(split)
        return Test((variable,), bits.astype(bool))

    def _bits(self, split: dict[str, Any]) -> tuple[Variable, NDArray[np.uint64]]:
        """For a border or a single category: its variable, and 1 for each state that passes."""
        if "border" in split:
            item = self._numbers[split["float_feature_index"]]
            above = item.get("nan_value_treatment") == "AsTrue"
            border = Border(item["flat_feature_index"], float(np.float32(split["border"])), above)
            return border, np.arange(2, dtype=np.uint64)
        category = self._categories[split["cat_feature_index"]]
        return category, np.array([*(_hashes()[v] == split["value"] for v in category.values), 0], np.uint64)

    def _counts(self, statistic: dict[str, Any]) -> dict[int, list[float]]:
        table = self._tables[statistic["identifier"]]
        cells, stride = table["hash_map"], table["hash_stride"]
        counts = {int(cells[i]): cells[i + 1 : i + stride] for i in range(0, len(cells), stride)}
        counts.pop(_NO_KEY, None)
        return counts

    @cached_property
    def _categories(self) -> dict[int, Category]:
        value_of = {hashed: value for value, hashed in reversed(_hashes().items())}
        found: dict[int, set[int]] = {}
        for index, item in self._categorical.items():
            if not set(item.get("values") or ()) <= value_of.keys():
                raise _not_numbers()
            found[index] = {value_of[hashed] for hashed in item.get("values") or ()}
        # A table of one input lists its categories. One that is met only in combinations is sought there.
        unlisted = {index for index in found if not found[index]}
        for statistic in sorted(self._statistics, key=lambda item: len(item["elements"])):
            whole = [item["cat_feature_index"] for item in statistic["elements"] if _is_whole(item)]
            if not (sought := unlisted.intersection(whole)):
                continue
            bit_count = len(statistic["elements"]) - len(whole)
            room = _MAX_COMBINATIONS / math.prod(len(found[i]) or 1 for i in whole) / 2**bit_count
            tried = sorted(_CANDIDATES, key=abs)[: int(room ** (1 / len(sought)))]
            axes = [tried if index in sought else sorted(found[index]) for index in whole]
            keys = np.zeros((), np.uint64)
            for words in [*map(_words, axes), *[np.arange(2, dtype=np.uint64)] * bit_count]:
                keys = _combined(keys[..., None], words)
            hits = np.nonzero(np.isin(keys, np.array(list(self._counts(statistic)), np.uint64)))
            for index, values, places in zip(whole, axes, hits, strict=False):
                found[index] |= {values[place] for place in places.tolist()}
            unlisted -= sought
        return {
            i: Category(self._categorical[i]["flat_feature_index"], tuple(sorted(found[i]))) for i in found
        }

    def _on_statistic(self, statistic: dict[str, Any], border: float) -> Test:
        parts: list[tuple[Variable, NDArray[np.uint64]]] = []
        for element in statistic["elements"]:
            if _is_whole(element):
                category = self._categories[element["cat_feature_index"]]
                # No category hashes to a word whose halves disagree in sign.
                parts.append((category, np.append(_words(category.values), np.uint64(1 << 40))))
            else:
                parts.append(self._bits(element))
        sizes = {variable: len(words) for variable, words in parts}
        if math.prod(sizes.values()) > _MAX_COMBINATIONS:
            raise too_many_categories()
        keys = np.zeros(tuple(sizes.values()), np.uint64)
        for variable, words in parts:
            keys = _combined(keys, words.reshape([-1 if other == variable else 1 for other in sizes]))
        counts = self._counts(statistic)
        if not counts.keys() <= set(keys.ravel().tolist()):
            raise _not_numbers()
        passes = {
            key: self._value(statistic, own) > np.float32(border)
            for key, own in [*counts.items(), (None, None)]
        }
        outcomes = np.array([passes.get(key, passes[None]) for key in keys.ravel().tolist()])
        return Test(tuple(sizes), outcomes.reshape(keys.shape))

    def _value(self, statistic: dict[str, Any], counts: list[float] | None) -> np.float32:
        kind, target = statistic["ctr_type"], statistic["target_border_idx"]
        if kind in ("Counter", "FeatureFreq"):
            share = counts[0] if counts else 0, self._tables[statistic["identifier"]]["counter_denominator"]
        elif not counts:
            share = 0, 0
        elif kind in ("Borders", "Buckets"):
            share = sum(counts[target + 1 :]) if kind == "Borders" else counts[target], sum(counts)
        else:
            share = counts[0], counts[1]
        names = "prior_numerator", "prior_denomerator", "shift", "scale"
        part, whole, prior_part, prior_whole, shift, scale = np.array(
            [*share, *map(statistic.get, names)], np.float32
        )
        value: np.float32 = np.float32(((part + prior_part) / (whole + prior_whole) + shift) * scale)
        return value


def _is_whole(element: dict[str, Any]) -> bool:
    return bool(element["combination_element"] == "cat_feature_value")
