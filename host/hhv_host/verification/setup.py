"""What stands between a device's arithmetic and the number that its user gets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hhv_codegen.model.model import Model
from hhv_host.client import Description, DeviceModel
from hhv_trainer.text.phrases import bound_text

# A meter keeps an offset in thousandths.
_OFFSET_STEP = 0.001


@dataclass(frozen=True, kw_only=True)
class Expected:
    """The setup that was approved. By default it is the model as it stands."""

    # None: whatever the meter has.
    offset: float | None = 0.0
    # None: the model's own.
    tolerance: float | None = None
    # The id of the model that a controller is to serve its PLC from. None: the one being verified.
    served_id: str | None = None
    # The program that the device must hold, as after an upload.
    program_id: str | None = None


AS_IT_STANDS = Expected()


def setup_failures(
    description: Description, held: DeviceModel, model: Model, bound: float, expected: Expected
) -> list[str]:
    found = (
        _wrong_program(held, expected.program_id),
        _wrong_offset(held, expected.offset),
        _wrong_process(description, expected.served_id or model.id),
        _too_loose(model, bound, expected.tolerance),
    )
    return [failure for failure in found if failure]


def _wrong_program(held: DeviceModel, program_id: str | None) -> str | None:
    if program_id in (None, held.program_id):
        return None
    return f"The upload did not take: the device runs program {held.program_id}, not {program_id}."


def _wrong_offset(held: DeviceModel, offset: float | None) -> str | None:
    if offset is None or abs(held.offset - offset) < 0.51 * _OFFSET_STEP:
        return None
    if not held.offset:
        return f"The device adds no offset to this model, where {offset:+g} is expected."
    return (
        f"The meter adds an offset of {held.notes['offset']} to what it shows, where "
        f"{f'{offset:+g}' if offset else 'none'} is expected. If it is approved, give --offset {held.offset:g}; "
        f"if not, run `hhv offset {held.name} --set {offset:g}`."
    )


def _wrong_process(description: Description, served_id: str) -> str | None:
    if description.served_id in (None, served_id):
        return None
    served = description.served
    problem = (
        f"another model, {served.name} (id {served.id})" if served else "no model, so the PLC gets no number"
    )
    cures = (
        f" To change that, write {held.index} to holding register 105, or flash with --serve {held.name}."
        for held in description.models
        if held.id == served_id
    )
    return f"The controller serves its PLC from {problem}.{next(cures, '')}"


def least_tolerance(model: Model, bounds: Sequence[float]) -> float:
    """The tolerance that these bounds just meet. Each output has its own share of it."""
    return max(bound / share for bound, share in zip(bounds, model.output_tolerances(1.0), strict=True))


def is_looser(bound: float, tolerance: float) -> bool:
    """A device reports its bound as a float32, rounded up."""
    return not np.float32(bound) <= np.nextafter(np.float32(tolerance), np.float32(np.inf))


def _too_loose(model: Model, bound: float, tolerance: float | None) -> str | None:
    allowed = tolerance or model.tolerance
    if not is_looser(bound, allowed):
        return None
    whose = "the" if tolerance else "the model's"
    scaled = ", scaled to the widest output," if model.output_count > 1 else ""
    return (
        f"The device's bound of {bound_text(bound)}{scaled} is looser than {whose} tolerance of "
        f"{allowed:g}. If that is approved, give --tolerance {bound_text(bound)}."
    )
