"""Checks of single rows: what is missing or physically impossible, and what is merely surprising."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_trainer.chemistry import closure
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.chemistry.quantities import ULTIMATE, is_fuel_model
from hhv_trainer.chemistry.units import ENERGY_UNITS
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.reading import ColumnValues, settled
from hhv_trainer.tables.analysis.trace import Traced, joined, noted
from hhv_trainer.tables.analysis.variables import Selection, Variable
from hhv_trainer.tables.checks.faults import Fault
from hhv_trainer.text.shown_unit import ShownUnit

_SURPRISING_CLOSURE = 1.5
# In wt%.
_SURELY_MOIST = 4.0
# In MJ/kg: several times the worst error of Channiwala and Parikh's formula on sound analyses.
_IMPOSSIBLE_HEAT = 7.0
_SURPRISING_HEAT = 1.0
_ESTIMATORS = ("channiwala-parikh", "sheng-azevedo", "F8", "friedl", "F7", "parikh")


def value_faults(analyses: Analyses, selection: Selection) -> Iterator[Fault]:
    sheet, variables = analyses.sheet, selection.variables
    yield Fault(sheet.overlong, lambda _: "it has more cells than the header has names", Status.INCONSISTENT)
    for name, basis in _converters(*variables):
        # An impossible moisture or ash leaves a gap in what it converts, and is the better reason to give.
        incomplete = np.any([np.isnan(item.values) for item in variables], axis=0)
        values = np.where(incomplete, analyses.get(name, basis).value, np.nan)
        yield _outside(Variable(name, "wt%", values, (), is_quantity=True), closed=False)
    for item in variables:
        yield _outside(item, closed=item.name != "HHV")
    moist = [selection.basis] if any(item.name == "moisture" for item in variables) else []
    for basis in dict.fromkeys(filter(None, [*moist, *_moist_converters(selection)])):
        if found := analyses.find("moisture", basis):
            yield _stray_fractions(analyses, found.value)
    for item in variables:
        yield _gaps(analyses, item, selection.blanks_allowed and item is not selection.measured)


def _converters(*variables: Variable) -> list[tuple[str, str]]:
    """The moistures first, since the dry ash is itself converted with one."""
    return sorted(joined(item.trace for item in variables).converters, reverse=True)


def _moist_converters(selection: Selection) -> list[str]:
    traces = [item.trace for item in (*selection.variables, selection.result_factor) if item]
    return [basis for name, basis in sorted(joined(traces).converters) if name == "moisture"]


def _stray_fractions(analyses: Analyses, moisture: Floats) -> Fault:
    """A moisture of 0.42 among fuels of 35 to 45% is likelier a fraction than a fuel that is nearly dry."""
    others, rows = moisture[moisture >= 1], np.zeros(len(moisture), bool)
    if len(others) > 1 and others.min() > _SURELY_MOIST:
        rows = (moisture < 1) & (100 * moisture > others.min() / 2) & (100 * moisture < 1.5 * others.max())
        for index in analyses.columns.holding("moisture") if rows.any() else ():
            rows &= ~analyses.sheet.text(index).str.contains("%").to_numpy()

    def reason(row: int) -> str:
        value = moisture[row]
        return f"a moisture of {value:g} looks like a fraction among per cents: write {100 * value:g}% or {value:g}%"

    return Fault(rows, reason, Status.INCONSISTENT)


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


def _gaps(analyses: Analyses, item: Variable, blanks_allowed: bool) -> Fault:
    sheet = analyses.sheet

    def reason(row: int) -> str:
        texts = [sheet.cell(index, row) for index in item.columns]
        numbers = analyses.reading.numbers
        if item.is_quantity and any(
            np.isfinite(settled(numbers[at]).values.value[row]) for at in item.columns
        ):
            lacking = [
                name for name, basis in _converters(item) if np.isnan(analyses.get(name, basis).value[row])
            ]
            wanted = " or ".join(dict.fromkeys(lacking)) or "basis, moisture or ash"
            return f"no {wanted} to convert {item.name} with"
        return f"no value for {item.name}" + "".join(f" ({text[:40]!r})" for text in texts[:1] if text)

    rows = np.isnan(item.values)
    if blanks_allowed:
        # Only what pandas too reads as NaN is the blank that such a model was fitted on. ERR is not.
        is_blank = sheet.text(item.columns[0]).str.contains(r"(?i)^(?:|nan|#?n/a|na|<na>|null|none)$")
        rows = rows & ~is_blank.to_numpy()
    return Fault(rows, reason, Status.MISSING_INPUT)


def closure_faults(
    analyses: Analyses, inputs: Sequence[str], basis: str, list_unused: bool
) -> Iterator[Fault]:
    """An analysis that cannot be right rules a row out only if the inputs come from it."""
    for title, parts in closure.analyses(basis).items():
        used = bool({*parts} & {*inputs} - {"ash", "moisture"})
        if (used or list_unused) and (columns := analyses.composition(basis, parts)).value:
            if "O" in columns.value and (chlorine := analyses.find("Cl", basis)):
                columns = _with_chlorine(columns, chlorine)
            yield from _closure_faults(f"the {title}, {BASES[basis]},", columns, len(parts), used)
    written = analyses.reading.proximate_as_written
    if list_unused and written and analyses.find("VM", basis) is None:
        # Being on another basis than the one given does not excuse it from summing to 100.
        columns = Traced(
            {name: part.value for name, part in written.items()},
            joined(part.trace for part in written.values()),
        )
        yield from _closure_faults("the proximate analysis, as written,", columns, len(written), False)
    for constraint in closure.closure_constraints(inputs, basis):
        # The model will hold the inputs to these limits, whatever the other columns say.
        summed = tuple(name for name, weight in zip(inputs, constraint.weights, strict=True) if weight)
        yield next(_closure_faults(" + ".join(summed), analyses.composition(basis, summed), 0, True))


def _with_chlorine(columns: Traced[dict[str, Floats]], chlorine: Traced[Floats]) -> Traced[dict[str, Floats]]:
    """It counts in the sum, unless an oxygen by difference already holds it."""
    added, rest = np.nan_to_num(chlorine.value), 100 - np.nansum(list(columns.value.values()), axis=0)
    oxygen = columns.value["O"] + np.where(rest > added / 2, added, 0)
    return Traced(columns.value | {"O": oxygen}, columns.trace | chlorine.trace)


def _closure_faults(
    title: str, columns: Traced[Mapping[str, Floats]], whole: int, used: bool
) -> Iterator[Fault]:
    total, count = np.zeros(1), np.zeros(1, int)
    for values in columns.value.values():
        total, count = total + np.nan_to_num(values), count + np.isfinite(values)
    miss = np.where(count == whole, np.abs(total - 100), total - 100) * (count > 0)

    def reason(row: int) -> str:
        return f"{title} sums to {total[row]:.1f}"

    # The margin covers a device's float32 sum of the same numbers.
    impossible = used & (miss > closure.CLOSURE_TOLERANCE - 1e-3)
    yield Fault(impossible, reason, Status.INCONSISTENT, columns.trace)
    yield Fault(~impossible & (miss > _SURPRISING_CLOSURE), reason)


def heat_unit(analyses: Analyses) -> str | None:
    """The unit that the table gives its heating values in."""
    columns = (analyses.reading.numbers[index] for index in analyses.columns.holding("HHV"))
    units = (column.unit for column in columns if isinstance(column, ColumnValues))
    return next((unit for unit in units if unit in ENERGY_UNITS), None)


def shown_unit(analyses: Analyses, model: Model) -> ShownUnit:
    return ShownUnit.of(model.target.unit, heat_unit(analyses) if is_fuel_model(model) else None)


def moisture_of(analyses: Analyses) -> Floats | None:
    """The total moisture, or else that of the air-dried sample."""
    found = analyses.find("moisture", "ar") or analyses.find("moisture", "ad")
    return found.value if found else None


def heat_faults(analyses: Analyses, hhv: Floats, basis: str, usable: Bools) -> Iterator[Fault]:
    """Heating values that the composition does not allow, or makes unlikely."""
    composition = analyses.composition(basis)
    columns, trace = composition.value, composition.trace
    estimator = next((name for name in _ESTIMATORS if CORRELATIONS[name].applies(columns, basis)), None)
    # This is so nearly in proportion to the carbon that it serves on any basis, with no moisture to convert by.
    by_carbon = CORRELATIONS["F7"].formula(columns.get("C", np.full(len(hhv), np.nan)))
    estimate = CORRELATIONS[estimator].evaluate(columns, basis) if estimator else by_carbon
    shown = np.where(np.isnan(estimate), by_carbon, estimate)

    def reason(row: int, shown: Floats = shown) -> str:
        unit = ShownUnit.of("MJ/kg", heat_unit(analyses))
        decimals = 2 if unit.per_model_unit < 10 else 0
        stated, given = (f"{values[row] * unit.per_model_unit:.{decimals}f}" for values in (hhv, shown))
        return f"HHV is {stated}{unit.on(basis)}, where the composition gives {given}"

    compared = usable & np.isfinite(hhv + estimate)
    if "C" in columns and "H" in columns:
        lowest, highest = _heat_limits(columns)
        beyond = (hhv < lowest - _IMPOSSIBLE_HEAT) | (hhv > highest + _IMPOSSIBLE_HEAT)
        nearest = partial(reason, shown=np.clip(hhv, lowest, highest))
        yield Fault(usable & np.isfinite(columns["C"] + columns["H"]) & beyond, nearest, Status.INCONSISTENT)
    surprising = np.zeros(len(hhv), bool)
    if compared.any():
        excess = hhv - estimate - np.median((hhv - estimate)[compared])
        spread = 1.4826 * np.median(np.abs(excess[compared]))
        surprising = compared & (np.abs(excess) > max(5 * spread, _SURPRISING_HEAT))
        ratio = np.median((hhv / estimate)[compared])
        if abs(ratio - 1) > 0.08 and estimator == _ESTIMATORS[0] and compared.sum() >= 5:
            trace |= noted(
                f"The heating values are typically {abs(ratio - 1):.0%} "
                f"{'above' if ratio > 1 else 'below'} what the composition gives. Check that they are "
                "gross values, and on the basis that they were read on."
            )
    elif usable.any() and not np.isfinite(by_carbon).any():
        trace |= noted(
            "The heating values could not be checked for typing errors, which takes the carbon or a "
            "whole proximate analysis."
        )
    yield Fault(surprising, reason, trace=trace)


def _heat_limits(columns: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """The estimate if all that is unreported were oxygen, and if it were all inert."""
    known = {name: np.nan_to_num(columns.get(name, 0 * columns["C"])) for name in (*ULTIMATE, "ash")}
    unreported = 100 - np.sum(list(known.values()), axis=0) - np.nan_to_num(columns.get("moisture", 0.0))
    oxygen = columns.get("O", np.nan * unreported)
    formula = CORRELATIONS[_ESTIMATORS[0]].formula
    return formula(**known | {"O": np.where(np.isnan(oxygen), unreported, oxygen)}), formula(**known)


def refusals(model: Model, x: Floats, status: Ints) -> list[Fault]:
    """The rows that the model itself, or a device that runs it, gave no answer for."""

    def reason(row: int) -> str:
        for item, value in zip(model.inputs, x[row], strict=True):
            low, high = item.accepted
            if value < low or value > high:
                stated = " ".join(filter(None, [f"{value:g}", item.unit, BASES.get(model.target.basis)]))
                return f"{item.name} is {stated}, and the model accepts {low:.4g} to {high:.4g}"
        return Status(status[row]).meaning

    return [
        Fault(status == code, reason, code) for code in Status if code < Status.OK and (status == code).any()
    ]


def unconverted_results(factor: Floats) -> Fault:
    return Fault(
        np.isnan(factor),
        lambda _: "no basis, moisture or ash to convert the result with",
        Status.MISSING_INPUT,
    )
