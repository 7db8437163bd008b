"""From a lab's table to a checked `Dataset`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Unpack

import numpy as np
import polars as pl

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Target
from hhv_codegen.model.status import Status
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import COMPOSITION, is_fuel_model
from hhv_trainer.tables.cells.parse_header import parse_header, parse_mapping
from hhv_trainer.tables.cells.sheet import listed
from hhv_trainer.tables.checks.check_rows import CheckedRows, check_rows
from hhv_trainer.tables.checks.column_faults import copies
from hhv_trainer.tables.checks.findings import Finding, summarise
from hhv_trainer.tables.checks.row_faults import heat_unit, moisture_of
from hhv_trainer.tables.choose_columns import TrainingColumns, choose_columns
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.options import TableData, TableKeywords, TableOptions, require_choice
from hhv_trainer.tables.rows.descriptions import columns_for, filled_names, row_labels, sample_column
from hhv_trainer.tables.rows.groups import NO_GROUP, Evidence, Groups, Names, group_rows
from hhv_trainer.tables.rows.ties import first_alike
from hhv_trainer.tables.stages import read_table
from hhv_trainer.tables.start import Start

_MAX_LISTED = 8

_TrainingRows = CheckedRows[TrainingColumns]


def read_dataset(
    data: TableData | Sequence[TableData],
    options: TableOptions | None = None,
    *,
    inputs: Sequence[str] | None = None,
    target: str | None = None,
    group: str | None = None,
    model_basis: str | None = None,
    start: Start | None = None,
    **table: Unpack[TableKeywords],
) -> Dataset:
    """Read and check a table, or a list of them. `basis` describes it, and `model_basis` converts it.

    The rows are read as a `start` needs them: on its basis and with its inputs.
    """
    if start:
        inputs, target, model_basis = _as_start_needs(start, inputs, target, model_basis)
    require_choice("model's basis", model_basis, BASES)
    options = TableOptions.of(options, **table)
    select = partial(choose_columns, target_name=target, group=group)
    wanted = [*(inputs or ()), *(name for name in (target, group) if name and name != NO_GROUP)]
    tables = [
        read_table(
            item, options, partial(select, input_names=inputs, model_basis=model_basis), wanted, target
        )
        for item in each_table(data)
    ]

    def narrowed(checked: _TrainingRows, names: Sequence[str] | None, basis: str | None) -> _TrainingRows:
        chosen = checked.selection
        if basis == chosen.basis and (names is None or list(names) == _input_names(checked)):
            return checked
        again = select(checked.analyses, input_names=names, model_basis=basis)
        reasons = chosen.reasons | again.reasons if basis == chosen.basis else again.reasons
        return check_rows(checked.analyses, replace(again, reasons=reasons))

    basis = tables[0].selection.basis
    if len(tables) > 1:
        tables = [narrowed(checked, inputs, basis) for checked in tables]
        tables = [narrowed(checked, inputs or _shared_inputs(tables), basis) for checked in tables]
    for checked in tables:
        _require_mostly_possible(checked)

    if start and not inputs:
        names = list(dict.fromkeys([*_shared_inputs(tables), *start.model.input_names]))
        tables = [narrowed(checked, names, basis) for checked in tables]
    return _joined(tables, group, start and replace(start, keeps_inputs=bool(inputs)))


def _as_start_needs(
    start: Start, inputs: Sequence[str] | None, target: str | None, model_basis: str | None
) -> tuple[Sequence[str] | None, str | None, str | None]:
    model = start.model
    if not is_fuel_model(model):
        return inputs or model.input_names, target or model.target.name, model_basis
    if model_basis not in (None, model.target.basis):
        raise InputError(
            f"{start.name} is {BASES[model.target.basis]}, and so is any model that starts from it."
        )
    return inputs, target, model.target.basis


def each_table(data: TableData | Sequence[TableData]) -> list[TableData]:
    if not isinstance(data, list | tuple):
        return [data]  # type: ignore[list-item]
    if not data:
        raise InputError("The list of tables is empty.")
    return list(data)


def _input_names(checked: _TrainingRows) -> list[str]:
    return [item.name for item in checked.selection.inputs]


def _shared_inputs(tables: Sequence[_TrainingRows]) -> list[str]:
    """A part that only some of the tables have is no input."""
    offered = [_input_names(checked) for checked in tables]
    if shared := [name for name in offered[0] if all(name in names for names in offered)]:
        return shared
    held = (f"{one.analyses.sheet.source} has {', '.join(_input_names(one))}" for one in tables)
    raise InputError(f"The tables have no input in common: {'; '.join(held)}.")


def _joined(tables: Sequence[_TrainingRows], group: str | None, start: Start | None) -> Dataset:
    first, several = tables[0].selection, len(tables) > 1
    for checked in tables[1:]:
        for ours, theirs in zip(first.variables, checked.selection.variables, strict=True):
            if ours.unit != theirs.unit:
                raise InputError(
                    f"{ours.name} is in {ours.unit or 'no stated unit'} in {tables[0].analyses.sheet.source}, "
                    f"and in {theirs.unit or 'no stated unit'} in {checked.analyses.sheet.source}."
                )

    def stacked(parts: Sequence[Floats | None]) -> Floats:
        return np.concatenate(
            [
                np.full(checked.usable.sum(), np.nan) if part is None else part[checked.usable]
                for checked, part in zip(tables, parts, strict=True)
            ]
        )

    quantities = [_quantities(checked) for checked in tables]
    names = dict.fromkeys(name for found in quantities for name in found)
    x = stacked([checked.selection.x for checked in tables])
    y = stacked([checked.selection.measured.values for checked in tables])
    row_numbers = np.concatenate([one.analyses.sheet.row_numbers[one.usable] for one in tables])
    labels = [label for one in tables for label in row_labels(one.analyses.sheet, one.usable, several)]
    groups = _groups(tables, x, y, by_source=group != NO_GROUP)
    return Dataset(
        source=", ".join(checked.analyses.sheet.source for checked in tables),
        target=Target(
            name=first.measured.name, unit=first.measured.unit, basis=first.basis or first.stated_basis
        ),
        y=y,
        columns={name: stacked([found.get(name) for found in quantities]) for name in names},
        inputs=tuple(item.name for item in first.inputs),
        x=x,
        groups=groups.numbers,
        row_numbers=row_numbers,
        notes=(*(note for checked in tables for note in _notes(checked)), *groups.notes),
        findings=(
            *(item for checked in tables for item in _findings(checked, several)),
            *_repeats(first_alike(np.column_stack([x, y])), tables),
        ),
        other_units={item.name: item.unit for item in first.inputs if not item.is_quantity},
        grouped_by=groups.header,
        group_names=groups.names,
        labels=np.array(labels, object),
        moisture=stacked([moisture_of(one.analyses) for one in tables]) if first.basis else None,
        table_unit=heat_unit(tables[0].analyses) if first.basis else None,
        start=start,
    )


def _quantities(checked: _TrainingRows) -> dict[str, Floats]:
    chosen = checked.selection
    columns = checked.analyses.composition(chosen.basis).value if chosen.basis else {}
    return columns | {item.name: item.values for item in chosen.inputs}


def _findings(checked: _TrainingRows, with_file: bool) -> Iterator[Finding]:
    of_columns = (Finding(None, reason, False) for reason in _column_findings(checked))
    for item in (*of_columns, *checked.findings):
        yield replace(item, reason=f"{checked.analyses.sheet.source}: {item.reason}") if with_file else item


def _notes(checked: _TrainingRows) -> Iterator[str]:
    sheet, chosen = checked.analyses.sheet, checked.selection
    yield f"{sheet.source}: {checked.usable.sum():,} of {len(sheet):,} rows can be used."
    if plain := [repr(sheet.headers[item.columns[0]]) for item in chosen.variables if not item.is_quantity]:
        yield f"Read {', '.join(plain)} as they stand."
    yield from checked.analyses.reading.describe(checked.trace)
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
    known |= {*columns_for("source", sheet), *columns_for("date", sheet)}
    headers = [sheet.headers[index] for index in chosen.numeric if index not in known]
    return [repr(header[:40]) for header in headers if not parse_header(header).quantity]


def _repeats(original: Ints, tables: Sequence[_TrainingRows]) -> Iterator[Finding]:
    numbers = np.concatenate([one.analyses.sheet.row_numbers[one.usable] for one in tables])
    table_of = np.repeat(np.arange(len(tables)), [one.usable.sum() for one in tables])
    files = [one.analyses.sheet.source for one in tables]
    for row in np.flatnonzero(original != np.arange(len(original))):
        here, there = (
            (f"{files[table_of[row]]}: ", f" of {files[table_of[original[row]]]}") if files[1:] else ("", "")
        )
        reason = f"{here}a repeat of row {numbers[original[row]]}{there}, kept in that row's fold"
        yield Finding(int(numbers[row]), reason, False)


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


def _groups(tables: Sequence[_TrainingRows], x: Floats, y: Floats, by_source: bool) -> Groups:
    sheets, first = [checked.analyses.sheet for checked in tables], tables[0].selection

    def names(columns: Sequence[int | None]) -> Names | None:
        """One column of each table, under the first header that it has."""
        headers, parts = [], []
        for checked, sheet, index in zip(tables, sheets, columns, strict=True):
            cells = pl.Series([""] * len(sheet)) if index is None else filled_names(sheet, index)
            parts.append(cells.filter(checked.usable))
            headers += [] if index is None else [sheet.headers[index]]
        return Names(headers[0], pl.concat(parts)) if headers else None

    unused = [
        [
            at
            for at in columns_for("source", sheet)
            if all(at not in v.columns for v in one.selection.variables)
        ]
        for one, sheet in zip(tables, sheets, strict=True)
    ]
    inputs = _input_names(tables[0])
    is_isotherm = first.measured.name == "adsorption" and len(inputs) > 1 and "pressure" in inputs
    return group_rows(
        Evidence(
            x=x,
            y=y,
            is_fuel=bool(first.basis),
            samples=names([sample_column(sheet) for sheet in sheets]),
            asked=names([checked.selection.group_column for checked in tables]),
            sources=tuple(filter(None, map(names, zip_longest(*unused)))) if by_source else None,
            along=inputs.index("pressure") if is_isotherm else None,
        )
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
