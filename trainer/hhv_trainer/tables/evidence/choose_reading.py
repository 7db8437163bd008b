"""The one place where a table's labels meet its numbers. Later stages only apply what is chosen here."""

from dataclasses import replace
from types import MappingProxyType

from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.reading import TableReading, or_doubt
from hhv_trainer.tables.evidence.bases import BasisEvidence, stated_basis
from hhv_trainer.tables.evidence.row_bases import bases_by_row
from hhv_trainer.tables.evidence.units import in_own_unit
from hhv_trainer.tables.evidence.water import water_by_basis
from hhv_trainer.tables.labels import LabelledColumns


def choose_reading(columns: LabelledColumns) -> TableReading:
    """Units, then bases, then the water in H and O. What stays open becomes a `Doubt`, and is not raised."""
    numbers = MappingProxyType({index: or_doubt(in_own_unit, columns, index) for index in columns.labels})
    default_basis = stated_basis(columns)
    row_bases = or_doubt(bases_by_row, columns, default_basis)
    evidence = BasisEvidence(columns, numbers, default_basis, row_bases)
    reading = TableReading(
        columns,
        numbers,
        default_basis,
        row_bases,
        reported=evidence.reported(),
        proximate_as_written=evidence.proximate_as_written(),
        water=MappingProxyType({}),
    )
    # The sums that tell about the water need the other parts of the analysis on the basis of H and O.
    return replace(reading, water=water_by_basis(Analyses(reading)))
