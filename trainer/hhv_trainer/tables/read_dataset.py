"""From a lab's table to a checked `Dataset`."""

from collections.abc import Iterator, Sequence

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Target
from hhv_codegen.model.status import Status
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import COMPOSITION
from hhv_trainer.tables import fold_groups as groups
from hhv_trainer.tables.cells.parse_header import parse_header, parse_mapping
from hhv_trainer.tables.cells.sheet import read_sheet
from hhv_trainer.tables.checks import columns as column_checks
from hhv_trainer.tables.checks import rows as row_checks
from hhv_trainer.tables.checks.faults import Fault, findings_of, statuses
from hhv_trainer.tables.checks.findings import Finding, summarise
from hhv_trainer.tables.choose_columns import Choice, choose
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableOptions, require_choice

_MOST_LISTED = 8


def read_dataset(
    source: TableData,
    options: TableOptions = NO_OPTIONS,
    *,
    inputs: Sequence[str] | None = None,
    target: str | None = None,
    group: str | None = None,
    model_basis: str | None = None,
) -> Dataset:
    """Read and check a table. `options.basis` describes it, and `model_basis` converts it to another."""
    require_choice("model's basis", model_basis, BASES)
    sheet = read_sheet(source, options, [*(inputs or ()), *filter(None, (target, group))])
    group_column = sheet.require(group) if group else None
    choice = choose(sheet, options, inputs, target, model_basis, group_column)
    analyses, basis = choice.analyses, choice.basis
    if basis:
        faults = row_checks.fuel_faults(analyses, choice.inputs, choice.target, basis)
    else:
        faults = list(row_checks.value_faults(analyses, [*choice.inputs, choice.target]))
    kept = statuses(faults, len(sheet)) == Status.OK
    findings = findings_of(faults, sheet.row_numbers)

    _require_mostly_possible(sheet.source, faults, kept, findings)

    columns = row_checks.composition(analyses, basis) if basis else {}
    columns = {
        name: values[kept]
        for name, values in (columns | {item.name: item.values for item in choice.inputs}).items()
    }
    x, y = np.column_stack([columns[item.name] for item in choice.inputs]), choice.target.values[kept]
    row_numbers = sheet.row_numbers[kept]
    original = groups.first_alike(np.column_stack([x, y]))
    findings += [
        Finding(
            int(row_numbers[row]),
            f"a repeat of row {row_numbers[original[row]]}, kept in that row's fold",
            False,
        )
        for row in np.flatnonzero(original != np.arange(len(y)))
    ]
    numbers, grouped_by, group_names = _groups(choice, kept, x, original, group_column)
    quantities = [item.name for item in (*choice.inputs, choice.target) if item.is_quantity]
    plain = [item for item in (*choice.inputs, choice.target) if not item.is_quantity]
    notes = [
        f"{sheet.source}: {len(y):,} of {len(sheet):,} rows can be used.",
        *[f"Read {', '.join(repr(sheet.headers[item.columns[0]]) for item in plain)} as they stand."]
        * bool(plain),
        *analyses.reported.describe([*quantities, *analyses.converters]),
        *(_unknown_columns(choice, group_column) if basis else ()),
    ]
    return Dataset(
        source=sheet.source,
        target=Target(name=choice.target.name, unit=choice.target.unit, basis=basis or choice.stated_basis),
        y=y,
        columns=columns,
        inputs=tuple(item.name for item in choice.inputs),
        x=x,
        groups=numbers,
        row_numbers=row_numbers,
        notes=tuple(notes),
        findings=(*(Finding(None, reason, False) for reason in _column_findings(choice)), *findings),
        other_units={item.name: item.unit for item in choice.inputs if not item.is_quantity},
        grouped_by=grouped_by,
        group_names=group_names,
    )


def _unknown_columns(choice: Choice, group_column: int | None) -> Iterator[str]:
    """One of them may be a part of the analysis under a name of the lab's own."""
    sheet, reported = choice.analyses.sheet, choice.analyses.reported
    named = {sheet.require(parse_mapping(mapping)[0]) for mapping in reported.options.columns}
    read = {index for item in choice.inputs for index in item.columns}
    known = {*named, *read, *choice.computed, group_column, row_checks.sample_column(sheet)}
    headers = [sheet.headers[index] for index in choice.numeric if index not in known]
    if unknown := [repr(header[:40]) for header in headers if not parse_header(header).quantity]:
        listed = ", ".join(unknown[:_MOST_LISTED]) + ", ..." * (len(unknown) > _MOST_LISTED)
        yield f"Not read: {listed}. For a part of the analysis, give --column 'NAME=QUANTITY'."


def _require_mostly_possible(source: str, faults: list[Fault], kept: Bools, findings: list[Finding]) -> None:
    """Where most rows are impossible, the rest are unlikely to have been read rightly."""
    status = statuses(faults, len(kept))
    impossible = np.isin(status, (Status.OUT_OF_RANGE, Status.INCONSISTENT)).sum()
    if impossible > kept.sum():
        problem = "are impossible. Check the basis, the units, and that each name stands over its own column"
    elif not kept.any():
        problem = "lack a value, and none can be used"
    else:
        return
    examples = summarise([item for item in findings if item.left_out], 3)[1:4]
    raise InputError("\n".join([f"Most rows of {source} {problem}.", *examples]))


def _groups(
    choice: Choice, kept: Bools, x: Floats, original: Ints, group_column: int | None
) -> tuple[Ints, str | None, tuple[str, ...]]:
    sheet, ties, naming = choice.analyses.sheet, [original], []
    sample_column = row_checks.sample_column(sheet)
    if (
        choice.target.name == "adsorption"
        and len(choice.inputs) > 1
        and group_column is sample_column is None
    ):
        # The points of one isotherm differ only in pressure.
        ties.append(groups.first_alike(x[:, [item.name != "pressure" for item in choice.inputs]]))
    for index in (group_column, sample_column):
        if index is None:
            continue
        names = sheet.text(index).filter(kept)
        tie = groups.first_named_alike(names)
        # A few names over many rows say what kind of fuel each is, not which sample.
        is_kind = choice.basis and len(np.unique(tie)) < min(5, len(tie) / 5)
        if index == group_column or (tie.any() and not is_kind):
            ties.append(tie)
            naming.append((sheet.headers[index], names))
    numbers = groups.link(ties)
    if not naming:
        return numbers, None, ()
    header, names = naming[0]
    count = numbers.max() + 1
    if count < len(numbers):
        choice.analyses.reported.note(
            f"Rows with the same {header!r} stay in one fold, which makes {count:,} groups."
        )
    first_rows = np.unique(numbers, return_index=True)[1]
    return numbers, header if count < len(numbers) else None, tuple(names.gather(first_rows))


def _column_findings(choice: Choice) -> Iterator[str]:
    sheet, labels = choice.analyses.sheet, choice.analyses.reported.labels
    inputs = {index for item in choice.inputs for index in item.columns}
    quantity_of = {index: label.quantity for index, label in labels.items()}
    relevant = {index: values for index, values in choice.numeric.items() if index in {*inputs, *labels}}
    for one, other, rows in column_checks.copies(relevant):
        if quantity_of.get(one, one) != quantity_of.get(other, other):
            first, last = sheet.row_numbers[rows[[0, -1]]]
            yield (
                f"Columns {sheet.headers[one]!r} and {sheet.headers[other]!r} are equal in rows "
                f"{first} to {last}, "
                "so one is probably a copy of the other."
            )
    if choice.computed:
        headers = ", ".join(repr(sheet.headers[index]) for index in choice.computed)
        yield f"Computed from the target, and so no input: {headers}."
    for item in choice.inputs:
        zeros = int((item.values == 0).sum())
        if item.is_quantity and choice.basis and item.name in COMPOSITION and zeros > max(2, len(sheet) / 20):
            yield (
                f"{item.name} is exactly 0 in {zeros:,} rows. Where that means not reported, leave the "
                "cell empty."
            )
