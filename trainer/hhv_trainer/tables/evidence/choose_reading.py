"""The one place where a table's labels meet its numbers. Later stages only apply what is chosen here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np

from hhv_codegen.arrays import Ints
from hhv_codegen.model.status import Status
from hhv_trainer.chemistry.bases import BASES, MOIST_BASES
from hhv_trainer.chemistry.quantities import QUANTITIES
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.reading import ColumnValues, Doubt, RowBases, TableReading, or_doubt
from hhv_trainer.tables.cells.parse_header import GIVEN
from hhv_trainer.tables.checks.summary_rows import non_samples
from hhv_trainer.tables.evidence.bases import ColumnBases, Title, stated_basis, title_of
from hhv_trainer.tables.evidence.decisions import Decision, decisions, other_moisture, second_thoughts
from hhv_trainer.tables.evidence.row_bases import bases_by_row
from hhv_trainer.tables.evidence.total_solids import with_total_solids
from hhv_trainer.tables.evidence.units import WrittenColumn, as_written
from hhv_trainer.tables.evidence.unknowns import Claim, exhibit, plain_moisture_bases
from hhv_trainer.tables.evidence.water import water_by_basis
from hhv_trainer.tables.evidence.weigh import weigh
from hhv_trainer.tables.labels import LabelledColumns
from hhv_trainer.tables.questions import Choice

_ROWS_ENOUGH = 500

# By the kind of unknown and the column.
Decided = dict[tuple[str, int], Decision]


def choose_reading(columns: LabelledColumns) -> TableReading:
    """Units, bases and the water in H and O. What stays open becomes a `Doubt`, and is not raised."""
    rows = _rows_to_weigh(columns)
    columns = with_total_solids(columns, rows)
    parsed = {index: or_doubt(as_written, columns, index) for index in columns.labels}
    written = {index: column for index, column in parsed.items() if not isinstance(column, Doubt)}
    title = title_of(columns)
    default = stated_basis(columns, title)
    by_row = or_doubt(bases_by_row, columns, default)
    table = _Table(columns, written, {} if isinstance(by_row, Doubt) else by_row, rows)
    said: Claim | None = (
        (default.value, "option" if columns.options.basis else "title") if default.value else None
    )
    decided = table.decide(said)
    if title and title.basis != default.value:
        decided |= _against_title(table, title, decided)

    numbers: dict[int, ColumnValues | Doubt] = {}
    for index, column in parsed.items():
        water = decided.get(("water", index))
        unit = water if isinstance(water, Doubt) else decided.get(("unit", index))
        if isinstance(column, Doubt):
            numbers[index] = column
        elif isinstance(unit, Doubt):
            numbers[index] = unit
        else:
            numbers[index] = column.read_in(unit.value, unit.trace) if unit else column.read_in(column.unit)
    chosen = {index: decision for (kind, index), decision in decided.items() if kind == "basis"}
    moistures = plain_moisture_bases(columns, table.claims(said, {}))
    bases = ColumnBases(columns, numbers, default, by_row, chosen, moistures)
    reading = TableReading(
        columns,
        MappingProxyType(numbers),
        default,
        bases.of_rows(),
        reported=bases.reported(),
        proximate_as_written=bases.proximate_as_written(),
        water=MappingProxyType({}),
    )
    # The sums that tell about the water need the other parts of the analysis on the basis of H and O.
    return replace(reading, water=water_by_basis(Analyses(reading)))


def _rows_to_weigh(columns: LabelledColumns) -> Ints:
    """Samples from all through the table. Its rows of totals and deviations obey no rule."""
    sheet = columns.sheet
    rows = np.linspace(0, len(sheet) - 1, min(len(sheet), _ROWS_ENOUGH)).round().astype(np.int64)
    if len(rows) < 2 or not columns.labels:
        return rows
    faults = non_samples(sheet.only(rows), (), is_fuel=True)
    is_sample = ~np.any([fault.rows for fault in faults if fault.status < Status.OK], axis=0)
    return rows[is_sample] if is_sample.any() else rows


@dataclass(frozen=True, eq=False)
class _Table:
    columns: LabelledColumns
    written: Mapping[int, WrittenColumn]
    by_row: Mapping[int, RowBases]
    rows: Ints

    def claims(self, default: Claim | None, of_rows: Mapping[int, str]) -> dict[int, Claim]:
        """What is said of each column's basis: by its header, or else its rows, the user or the title."""
        claims: dict[int, Claim] = {}
        for index, label in self.columns.labels.items():
            scales = QUANTITIES[label.quantity or ""].scales
            if label.basis:
                claims[index] = label.basis, "--column" if label.precedence == GIVEN else "header"
            elif index in of_rows:
                claims[index] = of_rows[index] if scales or of_rows[index] in MOIST_BASES else "ar", "row"
            elif default and scales:
                claims[index] = default
            if label.quantity == "ash" and claims.get(index, ("",))[0] == "daf":
                del claims[index]
        return claims

    def _sections(self) -> Iterator[tuple[dict[int, str], Ints]]:
        """The rows that share their bases, the largest set first. A few rows alone may be typing errors."""
        by_row = {
            index: bases.value for index, bases in self.by_row.items() if not self.columns.labels[index].basis
        }
        if not by_row:
            yield {}, self.rows
            return
        codes = np.full((len(self.rows), len(by_row)), -1)
        for at, bases in enumerate(by_row.values()):
            for basis, rows in bases.items():
                codes[rows[self.rows], at] = [*BASES].index(basis)
        kinds, counts = np.unique(codes, axis=0, return_counts=True)
        for place, kind in enumerate(np.argsort(-counts, kind="stable")):
            if not place or counts[kind] >= min(3, len(self.rows) / 3):
                named = {
                    index: [*BASES][code]
                    for index, code in zip(by_row, kinds[kind], strict=True)
                    if code >= 0
                }
                yield named, self.rows[(codes == kinds[kind]).all(axis=1)]

    def _heating_values(self) -> list[tuple[int, ...]]:
        """Each is weighed alone, but for the determinations of one value. One with no basis comes first."""
        groups: dict[object, list[int]] = {}
        labels = self.columns.labels
        for index in sorted(
            {*self.columns.holding("HHV")} & {*self.written}, key=lambda at: (bool(labels[at].basis), at)
        ):
            label = labels[index]
            groups.setdefault((label.basis, label.unit) if label.replicate else index, []).append(index)
        return [tuple(indices) for indices in groups.values()] or [()]

    def decide(self, default: Claim | None) -> Decided:
        decided: Decided = {}
        sections = list(self._sections())
        for section, (of_rows, rows) in enumerate(sections):
            claims = self.claims(default, of_rows)
            for place, heat in enumerate(self._heating_values()):
                verdict = weigh(exhibit(self.columns, self.written, rows, claims, heat))
                found = decisions(verdict)
                # Their answers are given for whole columns, which would not suit rows on several bases.
                if len(rows) == len(self.rows):
                    found |= second_thoughts(verdict)
                    decided |= {("basis", index): doubt for index, doubt in other_moisture(verdict).items()}
                for unknown, decision in found.items():
                    is_row_doubt = unknown.source == "row" and isinstance(decision, Doubt)
                    if isinstance(decision, Doubt) and is_row_doubt and len(sections) > 1:
                        first = self.columns.sheet.row_numbers[rows[0]]
                        decision = Doubt(
                            f"{decision.message} Correct the basis of row {first} and those like it.",
                            (),
                            True,
                        )
                    if (not place or unknown.subject == "HHV") and (not section or is_row_doubt):
                        decided |= {(unknown.kind, index): decision for index in unknown.columns}
        return decided


def _against_title(table: _Table, title: Title, decided: Decided) -> Decided:
    """Doubts that come of a title which is not taken at its word: a vague one, or one that --basis overrules."""
    columns, given = table.columns, table.columns.options.basis
    by_title = table.decide((title.basis, "title"))
    refuted: Decided = {
        (kind, index): decision
        for (kind, index), decision in by_title.items()
        if kind == "basis" and isinstance(decision, Doubt) and decision.is_contradiction
    }
    if not given:
        return refuted
    indices = [index for index, claim in table.claims((given, "option"), {}).items() if claim[1] == "option"]
    indices = [index for index in indices if index not in table.by_row]
    if (
        refuted
        or title.is_vague
        or any(isinstance(decided.get(("basis", index)), Doubt) for index in indices)
    ):
        return {}
    doubt = Doubt(
        f"{columns.sheet.source}: --basis says {BASES[given]}, the title says {title.words!r}, and the numbers "
        "cannot tell which is right.",
        (
            Choice(f"the table is {BASES[title.basis]}", {"basis": title.basis}),
            Choice(
                f"the table is {BASES[given]}", columns.remapped({at: {"basis": given} for at in indices})
            ),
        ),
        is_contradiction=True,
    )
    return {("basis", index): doubt for index in indices}
