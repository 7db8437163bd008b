"""Rows that are no samples: means and deviations, named or not, and an analyser's blanks and standards."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from hhv_codegen.arrays import Bools, Floats
from hhv_codegen.model.status import Status
from hhv_trainer.tables.cells.parse_numbers import parse_column
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.checks.faults import Fault
from hhv_trainer.tables.questions import AmbiguousError
from hhv_trainer.tables.rows.descriptions import columns_for, sample_columns
from hhv_trainer.tables.rows.words import listed_as, words_of

_BLANK_OR_STANDARD = (
    r"(?i)^(?:blank|std|standard|crm|run.?in|bypass)[\W_\d]*$"
    r"|benzoic|sul(?:f|ph)anil|acetanilide|\bbbot\b|\bedta\b|cystine|methionine|atropine"
)
# What may stand beside a summary's name, as in "Weighted mean of all samples (n = 12)".
_BESIDE = {"n", "of", "all", "samples", "value", "values", "weighted", "monthly", "annual", "arithmetic"}
# These summarise whatever they qualify, as in "Mine A average" or "Mean 2024".
_SURELY = {"mean", "average", "avg", "stdev", "subtotal", "mittelwert", "moyenne", "promedio", "平均值"}
_MAX_NAMES_READ = 20_000
# Summaries are sought in every row of a table up to this long, and otherwise at its ends and in unnamed rows.
_MAX_ROWS_TRIED = 1_500
_END_ROWS = 8
_LONGEST_BLOCK = 120
# How likely it may be that any sample of a table is taken for a summary.
_CHANCE = 0.01


def non_samples(sheet: Sheet, columns: Sequence[int], is_fuel: bool) -> Iterator[Fault]:
    """`columns` hold the numbers in use."""
    naming = sample_columns(sheet)
    names, named = sheet.text(0), np.zeros(len(sheet), bool)
    for index in dict.fromkeys([0, *naming, *columns_for("source", sheet), *columns_for("date", sheet)]):
        cells = sheet.text(index)
        if (found := _named_as_summary(cells, is_fuel)).any():
            names, named = cells.zip_with(found, names), named | found.to_numpy()
    yield Fault(named, lambda row: f"{names[row]!r} is a blank, a standard or a summary", Status.NO_RESULT)

    unnamed = numbered = np.zeros(len(sheet), bool)
    if labels := naming or ([0] if 0 not in columns else []):
        unnamed = (sheet.text(labels[0]) == "").to_numpy()
        numbered = sheet.text(labels[0]).str.contains(r"\d").to_numpy()
    as_written = []
    for index in columns:
        with suppress(AmbiguousError):  # the other columns are evidence enough
            as_written.append(parse_column(sheet, index).values)
    figures = _summaries(np.column_stack(as_written), named, unnamed, numbered) if len(as_written) > 1 else {}
    yield Fault(
        np.isin(np.arange(len(sheet)), list(figures)),
        lambda row: f"it holds the {figures[row]} of other rows",
        Status.NO_RESULT,
    )


def _named_as_summary(cells: pl.Series, is_fuel: bool) -> pl.Series:
    summaries = listed_as("rows", "summary")

    def is_summary(name: str) -> bool:
        words = words_of(name)
        core = [word for word in words if word not in _BESIDE and not (word.isdigit() and "n" in words)]
        several = bool(core) and all(word in summaries for word in core)
        # "Average refuse" is a fuel.
        of_something = bool(words) and words[0] in _SURELY and ("of" in words or words[-1].isdigit())
        qualified = of_something or not _SURELY.isdisjoint(words[-1:])
        return "".join(core) in summaries or several or (is_fuel and qualified)

    worded = cells.filter(cells.str.contains(r"^\W*[^\W\d]|[^\W\d]{3}")).unique(maintain_order=True)
    if len(worded) > _MAX_NAMES_READ:
        worded = worded.filter(~worded.str.contains(r"\d$")).tail(_MAX_NAMES_READ)
    found = cells.is_in(pl.Series(list(filter(is_summary, worded)), dtype=pl.String).implode())
    if is_fuel:
        return found | cells.str.contains(_BLANK_OR_STANDARD)
    # In a table of anything else, a word that recurs is a category, as a load of "max" is.
    return found & cells.is_unique()


def _summaries(numbers: Floats, named: Bools, unnamed: Bools, numbered: Bools) -> dict[int, str]:
    """The rows that equal a statistic of the table or of the rows just above them, with its name."""
    count = len(numbers)
    if count < 6:
        return {}
    ends = [*range(max(count - _END_ROWS, 0), count), *range(min(_END_ROWS // 2, count))]
    inner = np.arange(count) if count <= _MAX_ROWS_TRIED else np.flatnonzero(unnamed)[:_MAX_ROWS_TRIED]
    found: dict[int, str] = {}
    is_sample = ~named
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)  # a column may be empty
        rounding = _rounding(numbers)
        for row in inner[inner >= 2].tolist():
            start = max(0, row - _LONGEST_BLOCK)
            above = numbers[start:row][is_sample[start:row]][::-1]
            tried = 1 if unnamed[row] else len(inner)
            if is_sample[row] and (name := _of_block(numbers[row], rounding[row], above, tried)):
                found[row], is_sample[row] = name, False
        # The samples end at an unknown row, and may start after a few rows of summaries.
        bodies = [(0, count - cut) for cut in range(1, _END_ROWS + 1)]
        for start, stop in bodies + [(cut, count) for cut in range(1, _END_ROWS // 2 + 1)]:
            body = numbers[start:stop][is_sample[start:stop]]
            if len(body) < 5:
                continue
            outside = [row for row in dict.fromkeys(ends) if not start <= row < stop and is_sample[row]]
            statistics = _statistics(body[:: len(body) // 200_000 + 1]) if outside else {}
            for row in outside:
                if (np.abs(body - numbers[row]) <= 2 * rounding[row]).all(axis=1).any():
                    continue  # a replicate of the richest sample holds the highest values too
                # A sample with its own number may well be near the mean, and be the last before the summaries.
                beside_one = not numbered[row] and not is_sample[max(row - 1, 0) : row + 2].all()
                suspect = row >= stop and (beside_one or bool(unnamed[row] and unnamed.mean() < 0.25))
                if name := _of_table(numbers[row], rounding[row], statistics, suspect):
                    found[row], is_sample[row] = name, False
    return found


def _rounding(numbers: Floats) -> Floats:
    """Half of the last digit that each row gives, which for a 5.50 among values such as 5.47 is 0.005."""
    step = np.full(numbers.shape, 1e-6)
    for decimals in range(5, -1, -1):
        step[np.abs(numbers.round(decimals) - numbers) < 1e-9] = 10.0**-decimals
    usual = np.median(step, axis=0)
    coarse_row = np.mean(step > usual, axis=1, keepdims=True) > 0.6
    finest = np.maximum(usual, np.where(np.isfinite(numbers), step, np.inf).min(axis=1, keepdims=True))
    return np.asarray(np.where(coarse_row, step, np.minimum(step, finest)) * 0.501)


def _of_block(row: Floats, rounding: Floats, above: Floats, rows_tried: int) -> str | None:
    """`above` starts with the nearest row. Each of its beginnings is a block that the row might summarise."""
    given = np.isfinite(row)
    if given.sum() < 3 or len(above) < 2:
        return None
    row, rounding, above = row[given], rounding[given], above[:, given]
    counts = np.cumsum(np.isfinite(above), axis=0)
    mean = np.nancumsum(above, axis=0) / counts
    deviation = np.sqrt(np.maximum(np.nancumsum(above**2, axis=0) - counts * mean**2, 0) / (counts - 1))
    chance = np.prod(np.minimum(rounding / deviation, 1), axis=1)
    if ((chance * rows_tried < _CHANCE / 10) & (np.abs(mean - row) <= rounding).all(axis=1)).any():
        return "means"
    far_off = (np.abs(mean - row) > 3 * deviation + rounding).any(axis=1)
    is_deviation = far_off & (chance < _CHANCE) & (np.abs(deviation - row) <= rounding).all(axis=1)
    return "standard deviations" if is_deviation.any() else None


def _statistics(body: Floats) -> dict[str, Floats]:
    return {
        "means": np.nanmean(body, axis=0),
        "standard deviations": np.nanstd(body, axis=0, ddof=1),
        "medians": (np.nanmedian if np.isnan(body).any() else np.median)(body, axis=0),
        "lowest values": np.nanmin(body, axis=0),
        "highest values": np.nanmax(body, axis=0),
        "sums": np.nansum(body, axis=0),
    }


def _of_table(row: Floats, rounding: Floats, statistics: dict[str, Floats], suspect: bool) -> str | None:
    """A `suspect` row may be a summary that was typed in, or made before the last rows were added."""
    given = np.isfinite(row)
    if given.sum() < 2:
        return None
    mean, deviation = statistics["means"], statistics["standard deviations"]
    unlikely = np.prod(np.minimum(rounding / deviation, 1)[given]) * _END_ROWS < _CHANCE
    for name, values in statistics.items():
        if (unlikely or suspect) and (np.abs(values - row) <= rounding)[given].all():
            return name
    if suspect and (np.abs(mean - row) <= 0.15 * deviation + rounding)[given].all():
        return "means"
    far_off = np.sum(np.abs(mean - row) > 3 * deviation) >= 2
    if far_off and (np.abs(deviation - row) <= 0.25 * deviation + rounding)[given].all():
        return "standard deviations"
    return None
