"""Checks of single rows: what is missing or physically impossible, and what is merely surprising."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_codegen.model.status import Status
from hhv_trainer.chemistry import closure
from hhv_trainer.chemistry.bases import BASES, inert_parts
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.chemistry.quantities import COMPOSITION, ULTIMATE
from hhv_trainer.tables.analysis.match_columns import column_for
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.variables import Variable
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.checks.faults import Fault, statuses

_SURPRISING_CLOSURE = 1.5
# In MJ/kg: several times the worst error of Channiwala and Parikh's formula on sound analyses.
_IMPOSSIBLE_HEAT = 7.0
_SURPRISING_HEAT = 1.0
_ESTIMATORS = ("channiwala-parikh", "sheng-azevedo", "F8", "friedl", "F7", "parikh")

_SAMPLE_COLUMNS = (
    *(noun + ending for noun in ("sample", "lab") for ending in ("id", "no", "number", "code")),
    *("samplename", "sample", "id", "probe", "name", "coal"),
)
_NOT_A_SAMPLE = (
    r"(?i)^(?:blank|std|standard|crm|run.?in|bypass)[\W_\d]*$"
    r"|^(?:mean|average|avg|median|min|minimum|max|maximum|total|sum|sd|st(?:andar)?d.? ?dev(?:iation)?)\W*$"
    r"|benzoic|sul(?:f|ph)anil|acetanilide|\bbbot\b|\bedta\b|cystine|methionine|atropine"
)


def sample_column(sheet: Sheet) -> int | None:
    return column_for(sheet, *_SAMPLE_COLUMNS)


def non_samples(sheet: Sheet) -> Fault:
    """An analyser's blanks and standards, and a spreadsheet's rows of means."""
    # An analyser numbers its runs in one column and names them in another.
    names = sheet.text(0)
    for index in {column_for(sheet, name) for name in _SAMPLE_COLUMNS} - {None}:
        cells = sheet.text(index or 0)
        names = cells.zip_with(cells.str.contains(_NOT_A_SAMPLE), names)
    rows = names.str.contains(_NOT_A_SAMPLE).to_numpy()
    return Fault(rows, lambda row: f"{names[row]!r} is a blank, a standard or a summary", Status.NO_RESULT)


def value_faults(
    analyses: Analyses, variables: Sequence[Variable], gaps_allowed: bool = False
) -> Iterator[Fault]:
    sheet = analyses.sheet
    yield Fault(sheet.overlong, lambda _: "it has more cells than the header has names", Status.INCONSISTENT)
    incomplete = np.any([np.isnan(item.values) for item in variables], axis=0)
    for name, values in analyses.converters.items():
        yield _outside(
            Variable(name, "wt%", np.where(incomplete, values, np.nan), [], is_quantity=True), closed=False
        )
    for item in variables:
        yield _outside(item, closed=item.name != "HHV")
    for item in variables:
        yield gaps(analyses, item, gaps_allowed)


def _outside(item: Variable, closed: bool) -> Fault:
    low, high = item.possible
    rows = (item.values < low) | (item.values > high)
    if not closed and item.is_quantity:
        rows |= item.values == (low if item.name == "HHV" else high)
    return Fault(
        rows,
        lambda row: f"{item.name} of {item.values[row]:g} {item.unit} is impossible",
        Status.OUT_OF_RANGE,
    )


def gaps(analyses: Analyses, item: Variable, blanks_allowed: bool) -> Fault:
    sheet = analyses.sheet

    def reason(row: int) -> str:
        texts = [sheet.cell(index, row) for index in item.columns]
        unconverted = [name for name, values in analyses.converters.items() if np.isnan(values[row])]
        if item.is_quantity and any(
            np.isfinite(analyses.reported.values(index)[row]) for index in item.columns
        ):
            return f"no {' or '.join(unconverted) or 'basis, moisture or ash'} to convert {item.name} with"
        return f"no value for {item.name}" + "".join(f" ({text[:40]!r})" for text in texts[:1] if text)

    rows = np.isnan(item.values)
    if blanks_allowed:
        # A mistyped number is not a missing one.
        rows = rows & sheet.text(item.columns[0]).str.contains(r"\d|(?i)inf").to_numpy()
    return Fault(rows, reason, Status.MISSING_INPUT)


def composition(analyses: Analyses, basis: str, names: Sequence[str] = COMPOSITION) -> dict[str, Floats]:
    """Those parts of the analyses that the table gives on `basis`."""
    absent = {"ash", "moisture"} - {*inert_parts(basis)}
    found = {name: analyses.find(name, basis) for name in names if name not in absent}
    return {name: values for name, values in found.items() if values is not None}


def closure_faults(
    analyses: Analyses, inputs: Sequence[str], basis: str, list_unused: bool
) -> Iterator[Fault]:
    """An analysis that cannot be right rules a row out only if the inputs come from it."""
    for title, parts in closure.analyses(basis).items():
        used = bool({*parts} & {*inputs} - {"ash", "moisture"})
        if (used or list_unused) and (columns := composition(analyses, basis, parts)):
            yield from _closure_faults(f"the {title}, {BASES[basis]},", columns, len(parts), used)
    if list_unused and analyses.find("VM", basis) is None:
        # Being on another basis than the one given does not excuse it from summing to 100.
        with suppress(AmbiguousError):
            if columns := analyses.reported.proximate_as_written():
                yield from _closure_faults(
                    "the proximate analysis, as written,", columns, len(columns), False
                )
    for constraint in closure.closure_constraints(inputs, basis):
        # The model will hold the inputs to these limits, whatever the other columns say.
        summed = [name for name, weight in zip(inputs, constraint.weights, strict=True) if weight]
        yield next(_closure_faults(" + ".join(summed), composition(analyses, basis, summed), 0, True))


def _closure_faults(title: str, columns: Mapping[str, Floats], whole: int, used: bool) -> Iterator[Fault]:
    total, count = np.zeros(1), np.zeros(1, int)
    for values in columns.values():
        total, count = total + np.nan_to_num(values), count + np.isfinite(values)
    miss = np.where(count == whole, np.abs(total - 100), total - 100) * (count > 0)

    def reason(row: int) -> str:
        return f"{title} sums to {total[row]:.1f}"

    # The margin covers a device's float32 sum of the same numbers.
    impossible = used & (miss > closure.CLOSURE_TOLERANCE - 1e-3)
    yield Fault(impossible, reason, Status.INCONSISTENT)
    yield Fault(~impossible & (miss > _SURPRISING_CLOSURE), reason)


def heat_faults(analyses: Analyses, hhv: Floats, basis: str, usable: Bools) -> Iterator[Fault]:
    """Heating values that the composition does not allow, or makes unlikely."""
    columns = composition(analyses, basis)
    estimator = next((name for name in _ESTIMATORS if CORRELATIONS[name].applies(columns, basis)), None)
    # This is so nearly in proportion to the carbon that it serves on any basis, with no moisture to convert by.
    by_carbon = CORRELATIONS["F7"].formula(columns.get("C", np.full(len(hhv), np.nan)))
    estimate = CORRELATIONS[estimator].evaluate(columns, basis) if estimator else by_carbon
    shown = np.where(np.isnan(estimate), by_carbon, estimate)

    def reason(row: int) -> str:
        return f"HHV is {hhv[row]:.2f} MJ/kg {BASES[basis]}, where the composition gives {shown[row]:.2f}"

    compared = usable & np.isfinite(hhv + estimate)
    if compared.any():
        _require_like_size(analyses, hhv, estimate, compared, basis)
    if "C" in columns and "H" in columns:
        least, most = _heat_limits(columns)
        beyond = (hhv < least - _IMPOSSIBLE_HEAT) | (hhv > most + _IMPOSSIBLE_HEAT)
        yield Fault(usable & np.isfinite(columns["C"] + columns["H"]) & beyond, reason, Status.INCONSISTENT)
    if not compared.any():
        if usable.any() and not np.isfinite(by_carbon).any():
            analyses.reported.note(
                "The heating values could not be checked for typing errors, which takes the carbon or a "
                "whole proximate analysis."
            )
        return
    excess = hhv - estimate - np.median((hhv - estimate)[compared])
    spread = 1.4826 * np.median(np.abs(excess[compared]))
    yield Fault(compared & (np.abs(excess) > max(5 * spread, _SURPRISING_HEAT)), reason)
    ratio = np.median((hhv / estimate)[compared])
    if abs(ratio - 1) > 0.08 and estimator == _ESTIMATORS[0] and compared.sum() >= 5:
        analyses.reported.note(
            f"The heating values are typically {abs(ratio - 1):.0%} "
            f"{'above' if ratio > 1 else 'below'} what the composition gives. Check that they are "
            "gross values, and on the basis that they were read on."
        )


def _heat_limits(columns: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """The estimate if all that is unreported were oxygen, and if it were all inert."""
    known = {name: np.nan_to_num(columns.get(name, 0 * columns["C"])) for name in (*ULTIMATE, "ash")}
    unreported = 100 - np.sum(list(known.values()), axis=0) - np.nan_to_num(columns.get("moisture", 0.0))
    oxygen = columns.get("O", np.nan * unreported)
    formula = CORRELATIONS[_ESTIMATORS[0]].formula
    return formula(**known | {"O": np.where(np.isnan(oxygen), unreported, oxygen)}), formula(**known)


def _require_like_size(analyses: Analyses, hhv: Floats, estimate: Floats, rows: Bools, basis: str) -> None:
    """A whole column that is out by a large factor is in another unit."""
    ratio = float(np.median(hhv[rows]) / np.median(estimate[rows]))
    if rows.sum() >= 3 and not 0.6 < ratio < 1.7:
        header = analyses.sheet.headers[analyses.reported.columns_of("HHV")[0]]
        raise AmbiguousError(
            f"{analyses.sheet.source}: column {header!r}, read as {np.median(hhv[rows]):.2f} MJ/kg "
            f"{BASES[basis]} in a typical row, is {ratio:.2f} times what the composition gives. Its "
            "unit or basis must be "
            f"another: give --column '{header}=hhv:BASIS:UNIT'."
        )


def fuel_faults(analyses: Analyses, inputs: Sequence[Variable], hhv: Variable, basis: str) -> list[Fault]:
    """Every check of rows that have a measured heating value."""
    names = [item.name for item in inputs if item.is_quantity]
    faults = [
        non_samples(analyses.sheet),
        *value_faults(analyses, [*inputs, hhv]),
        *closure_faults(analyses, names, basis, list_unused=True),
    ]
    usable = statuses(faults, len(analyses.sheet)) == Status.OK
    return [*faults, *heat_faults(analyses, hhv.values, basis, usable)]
