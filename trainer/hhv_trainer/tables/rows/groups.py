"""Which rows must stay on one side of every split, so that a test does not flatter."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hhv_codegen.arrays import Floats, Ints
from hhv_trainer.tables.rows import replicates
from hhv_trainer.tables.rows.clusters import clusters
from hhv_trainer.tables.rows.ties import first_alike, first_named_alike, link

# The value of `group` that turns off the test by source.
NO_GROUP = "none"
MIN_GROUPS = 3
# With the largest source held out, this many rows must remain to fit.
_MIN_REST = 6


@dataclass(frozen=True, eq=False)
class Names:
    """A column that names each row's sample or source."""

    header: str
    cells: pl.Series


@dataclass(frozen=True, eq=False)
class Groups:
    numbers: Ints
    # The header of the column that put rows together, and what it calls each group.
    header: str | None
    names: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence:
    x: Floats
    y: Floats
    is_fuel: bool
    samples: Names | None
    # The column that the user named.
    asked: Names | None
    # The columns that may group the test unasked; None where the user has turned that off.
    sources: tuple[Names, ...] | None
    # The input that changes along a curve whose points are one sample, such as an isotherm's pressure.
    along: int | None = None


def group_rows(rows: Evidence) -> Groups:
    numbers = np.column_stack([rows.x, rows.y])
    ties, naming = [first_alike(numbers)], []
    notes: list[str] = []
    if rows.asked:
        ties.append(first_named_alike(rows.asked.cells))
        naming.append(rows.asked)
    if rows.samples and _names_samples(tie := first_named_alike(rows.samples.cells), rows.is_fuel):
        ties.append(tie)
        naming.append(rows.samples)
    if rows.along is not None and not naming:
        ties.append(first_alike(np.delete(rows.x, rows.along, axis=1)))

    def adopt(tie: Ints) -> bool:
        """Whether a tie that was only inferred joins any rows, and leaves enough to test on."""
        before, after = link(ties), link([*ties, tie])
        if adopted := bool(after.max() < before.max() and _testable(after)):
            ties.append(tie)
        return adopted

    told_by = []
    if rows.samples and adopt(replicates.by_name(rows.samples.cells, numbers)):
        told_by.append("names")
    if rows.along is None and adopt(replicates.by_numbers(numbers)):
        told_by.append("nearly equal numbers")
    by_sample = link(ties)
    if not rows.asked and rows.sources is not None:
        source, notes = _choose_source(rows.sources, by_sample)
        if source:
            ties.append(first_named_alike(source.cells))
            naming.insert(0, source)
        elif rows.is_fuel and (found := clusters(rows.x)) is not None and adopt(first_alike(found[:, None])):
            notes.append(
                f"The rows fall into {link(ties).max() + 1} tight clusters, as those of a few suppliers do, so "
                f"the test is on clusters that the model has not seen. --group {NO_GROUP} turns that off."
            )

    groups = link(ties)
    first_rows = np.unique(groups, return_index=True)[1]
    header = None
    if naming and len(np.unique(first_named_alike(naming[0].cells))) < len(groups):
        header = naming[0].header
        notes.insert(
            0, f"Rows with the same {header!r} stay in one fold, which makes {len(first_rows):,} groups."
        )
    if told_by:
        count = int(np.sum(np.bincount(by_sample)[by_sample] > 1))
        notes.insert(
            0, f"{count:,} rows are replicates by their {' or '.join(told_by)}, and stay in one fold."
        )
    names = tuple(naming[0].cells.gather(first_rows)) if naming else ()
    return Groups(groups, header, names, tuple(notes))


def _names_samples(tie: Ints, is_fuel: bool) -> bool:
    """A few names over many rows say what kind of fuel each is, not which sample."""
    return bool(tie.any()) and not (is_fuel and len(np.unique(tie)) < min(5, len(tie) / 5))


def _testable(groups: Ints) -> bool:
    sizes = np.bincount(groups)
    return len(sizes) >= MIN_GROUPS and len(groups) - int(sizes.max()) >= max(_MIN_REST, len(groups) / 20)


def _choose_source(sources: tuple[Names, ...], by_sample: Ints) -> tuple[Names | None, list[str]]:
    """The first column that joins rows and leaves enough to test on, and what to tell the user."""
    notes: list[str] = []
    for source in sources:
        tie = first_named_alike(source.cells)
        groups = link([first_alike(by_sample[:, None]), tie])
        if groups.max() == by_sample.max():
            continue
        if _testable(groups):
            return source, [
                f"The test is by {source.header!r}, so its errors are those to expect from a new one. "
                f"--group {NO_GROUP} tests on new samples from the same ones."
            ]
        if tie.any() and not notes:
            notes.append(
                f"Too few rows differ in {source.header!r} to test on one that the model has not seen, so the "
                "errors hold for these alone."
            )
    return None, notes
