"""TS is the total sulfur at a coal lab, and the total solids at a sewage works."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_trainer.chemistry.quantities import ULTIMATE
from hhv_trainer.tables.analysis.reading import Doubt, or_doubt
from hhv_trainer.tables.cells.parse_header import Label, parse_header
from hhv_trainer.tables.cells.parse_numbers import parse_column
from hhv_trainer.tables.labels import LabelledColumns, symbol_of


def with_total_solids(columns: LabelledColumns, rows: Ints) -> LabelledColumns:
    """The same labels, but for a column TS whose numbers are no sulfur's. That one gives the moisture."""
    sheet, labels = columns.sheet, dict(columns.labels)
    for index, header in enumerate(sheet.headers):
        own = parse_header(header)
        is_open = own.quantity == "S" and own.basis in (None, "ar") and symbol_of(header) == "ts"
        if not is_open or labels.get(index, own).quantity != "S" or columns.is_mapped(index):
            continue
        few = sheet.only(rows)
        parts = {name: columns.holding(name)[0] for name in (*ULTIMATE, "ash") if columns.has(name)}
        parsed = {
            name: or_doubt(parse_column, few, at, (0, 100)) for name, at in (parts | {"TS": index}).items()
        }
        values = {
            name: column.values
            for name, column in parsed.items()
            if not isinstance(column, Doubt) and np.isfinite(column.values).any()
        }
        if "TS" in values and _is_total_solids(values):
            labels.pop(index, None)
            if not columns.has("moisture"):
                labels[index] = Label("moisture", "ar", own.unit, is_dry_matter=True)
    return replace(columns, labels=MappingProxyType(dict(sorted(labels.items()))))


def _is_total_solids(values: Mapping[str, Floats]) -> bool:
    solids = values["TS"]
    if np.nanmedian(solids) > 10:
        return True
    if {*"CHNO", "ash"} <= {*values}:
        rest = 100 - np.sum([values[name] for name in (*"CHNO", "ash")], axis=0)
        if np.isfinite(rest + solids).any():
            without, with_it = np.nanmedian(np.abs(rest)), np.nanmedian(np.abs(rest - solids))
            if min(without, with_it) < 1.5 < abs(without - with_it):
                return bool(without < with_it)
    # Only a sludge has so much nitrogen, and it has less sulfur than this.
    return bool(np.nanmedian(solids) > 2.5 and "N" in values and np.nanmedian(values["N"]) > 2.5)
