"""From a lab's table to a checked `Dataset`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Target
from hhv_codegen.model.status import Status
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import COMPOSITION
from hhv_trainer.tables.cells.parse_header import parse_header, parse_mapping
from hhv_trainer.tables.cells.sheet import listed
from hhv_trainer.tables.checks.check_rows import CheckedRows
from hhv_trainer.tables.checks.column_faults import copies
from hhv_trainer.tables.checks.findings import Finding, summarise
from hhv_trainer.tables.checks.row_faults import sample_column
from hhv_trainer.tables.choose_columns import TrainingColumns, choose_columns
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.fold_groups import first_alike, first_named_alike, link
from hhv_trainer.tables.options import TableData, TableKeywords, TableOptions, require_choice
from hhv_trainer.tables.stages import read_table

_MAX_LISTED = 8

_TrainingRows = CheckedRows[TrainingColumns]


@dataclass(frozen=True, eq=False)
class _Groups:
    numbers: Ints
    # The header of the column that put rows together, and what it calls each group.
    header: str | None = None
    names: tuple[str, ...] = ()


def read_dataset(
    data: TableData,
    options: TableOptions | None = None,
    *,
    inputs: Sequence[str] | None = None,
    target: str | None = None,
    group: str | None = None,
    model_basis: str | None = None,
    **table: Unpack[TableKeywords],
) -> Dataset:
    """Read and check a table. `basis` describes it, and `model_basis` converts it to another."""
    require_choice("model's basis", model_basis, BASES)
    select = partial(
        choose_columns, input_names=inputs, target_name=target, group=group, model_basis=model_basis
    )
    wanted = [*(inputs or ()), *filter(None, (target, group))]
    checked = read_table(data, TableOptions.of(options, **table), select, wanted, target)
    _require_mostly_possible(checked)

    sheet, chosen, kept = checked.analyses.sheet, checked.selection, checked.usable
    columns = checked.analyses.composition(chosen.basis).value if chosen.basis else {}
    columns |= {item.name: item.values for item in chosen.inputs}
    x, y, row_numbers = chosen.x[kept], chosen.measured.values[kept], sheet.row_numbers[kept]
    original = first_alike(np.column_stack([x, y]))
    groups = _groups(checked, x, original)
    return Dataset(
        source=sheet.source,
        target=Target(
            name=chosen.measured.name, unit=chosen.measured.unit, basis=chosen.basis or chosen.stated_basis
        ),
        y=y,
        columns={name: values[kept] for name, values in columns.items()},
        inputs=tuple(item.name for item in chosen.inputs),
        x=x,
        groups=groups.numbers,
        row_numbers=row_numbers,
        notes=tuple(_notes(checked, groups)),
        findings=(
            *(Finding(None, reason, False) for reason in _column_findings(checked)),
            *checked.findings,
            *_repeats(original, row_numbers),
        ),
        other_units={item.name: item.unit for item in chosen.inputs if not item.is_quantity},
        grouped_by=groups.header,
        group_names=groups.names,
    )


def _notes(checked: _TrainingRows, groups: _Groups) -> Iterator[str]:
    sheet, chosen = checked.analyses.sheet, checked.selection
    yield f"{sheet.source}: {checked.usable.sum():,} of {len(sheet):,} rows can be used."
    if plain := [repr(sheet.headers[item.columns[0]]) for item in chosen.variables if not item.is_quantity]:
        yield f"Read {', '.join(plain)} as they stand."
    yield from checked.analyses.reading.describe(checked.trace)
    if groups.header:
        count = groups.numbers.max() + 1
        yield f"Rows with the same {groups.header!r} stay in one fold, which makes {count:,} groups."
    if chosen.basis and (unknown := _unknown_columns(checked)):
        yield (
            f"Not read: {listed(unknown, _MAX_LISTED)}. "
            "For a part of the analysis, give --column 'NAME=QUANTITY'."
        )


def _unknown_columns(checked: _TrainingRows) -> list[str]:
    """One of them may be a part of the analysis under a name of the lab's own."""
    sheet, chosen = checked.analyses.sheet, checked.selection
    named = {sheet.require(parse_mapping(mapping)[0]) for mapping in checked.analyses.columns.options.columns}
    read = {index for item in chosen.inputs for index in item.columns}
    known = {*named, *read, *chosen.computed, chosen.group_column, sample_column(sheet)}
    headers = [sheet.headers[index] for index in chosen.numeric if index not in known]
    return [repr(header[:40]) for header in headers if not parse_header(header).quantity]


def _repeats(original: Ints, row_numbers: Ints) -> Iterator[Finding]:
    for row in np.flatnonzero(original != np.arange(len(original))):
        reason = f"a repeat of row {row_numbers[original[row]]}, kept in that row's fold"
        yield Finding(int(row_numbers[row]), reason, False)


def _require_mostly_possible(checked: _TrainingRows) -> None:
    """Where most rows are impossible, the rest are unlikely to have been read rightly."""
    impossible = np.isin(checked.status, (Status.OUT_OF_RANGE, Status.INCONSISTENT)).sum()
    if impossible > checked.usable.sum():
        problem = "are impossible. Check the basis, the units, and that each name stands over its own column"
    elif not checked.usable.any():
        problem = "lack a value, and none can be used"
    else:
        return
    examples = summarise([item for item in checked.findings if item.left_out], 3)[1:4]
    raise InputError("\n".join([f"Most rows of {checked.analyses.sheet.source} {problem}.", *examples]))


def _groups(checked: _TrainingRows, x: Floats, original: Ints) -> _Groups:
    sheet, chosen, ties, naming = checked.analyses.sheet, checked.selection, [original], []
    named_by = [index for index in (chosen.group_column, sample_column(sheet)) if index is not None]
    if chosen.measured.name == "adsorption" and len(chosen.inputs) > 1 and not named_by:
        # The points of one isotherm differ only in pressure.
        ties.append(first_alike(x[:, [item.name != "pressure" for item in chosen.inputs]]))
    for index in named_by:
        names = sheet.text(index).filter(checked.usable)
        tie = first_named_alike(names)
        # A few names over many rows say what kind of fuel each is, not which sample.
        is_kind = chosen.basis and len(np.unique(tie)) < min(5, len(tie) / 5)
        if index == chosen.group_column or (tie.any() and not is_kind):
            ties.append(tie)
            naming.append((sheet.headers[index], names))
    numbers = link(ties)
    if not naming:
        return _Groups(numbers)
    header, names = naming[0]
    first_rows = np.unique(numbers, return_index=True)[1]
    return _Groups(
        numbers, header if len(first_rows) < len(numbers) else None, tuple(names.gather(first_rows))
    )


def _column_findings(checked: _TrainingRows) -> Iterator[str]:
    sheet, labels, chosen = checked.analyses.sheet, checked.analyses.columns.labels, checked.selection
    inputs = {index for item in chosen.inputs for index in item.columns}
    quantity_of = {index: label.quantity for index, label in labels.items()}
    relevant = {index: values for index, values in chosen.numeric.items() if index in {*inputs, *labels}}
    for one, other, rows in copies(relevant):
        if quantity_of.get(one, one) != quantity_of.get(other, other):
            first, last = sheet.row_numbers[rows[[0, -1]]]
            yield (
                f"Columns {sheet.headers[one]!r} and {sheet.headers[other]!r} are equal in rows "
                f"{first} to {last}, "
                "so one is probably a copy of the other."
            )
    if chosen.computed:
        headers = ", ".join(repr(sheet.headers[index]) for index in chosen.computed)
        yield f"Computed from the target, and so no input: {headers}."
    for item in chosen.inputs:
        zeros = int((item.values == 0).sum())
        if item.is_quantity and chosen.basis and item.name in COMPOSITION and zeros > max(2, len(sheet) / 20):
            yield (
                f"{item.name} is exactly 0 in {zeros:,} rows. Where that means not reported, leave the "
                "cell empty."
            )
