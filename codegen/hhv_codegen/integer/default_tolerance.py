"""The tolerance of a model that states none: a small share of what each output spans."""

import math

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import FLOAT32_MAX, Floats, Singles
from hhv_codegen.errors import UnsupportedModelError
from hhv_codegen.integer.gather import sum_spans
from hhv_codegen.model.model import Model

_SHARE_OF_OUTPUT_RANGE = 1 / 5000
# Two to four float32 steps of the largest output, of which rounding the result takes half a step.
_FLOAT32_FLOOR = 2.0**-22
# Of the most that a link can give. Finer than this, a link's sum needs all of its 32 bits.
_LINK_FLOOR = 2.0**-15


@np.errstate(all="ignore")
def with_default_tolerance(model: Model, accepted_rows: Singles, training_rows: Singles | None) -> Model:
    """`accepted_rows` are spread over all that the model accepts."""
    everywhere = model.reference(accepted_rows).reshape(len(accepted_rows), -1)
    seen = everywhere
    if training_rows is not None:
        seen = model.reference(training_rows).reshape(len(training_rows), -1)
    tolerances = [
        _two_digits(_tolerance(model, k, everywhere[:, k], seen[:, k])) for k in range(model.output_count)
    ]
    outputs = tuple(
        replace(item, tolerance=own) for item, own in zip(model.outputs, tolerances, strict=False)
    )
    return replace(model, tolerance=max(tolerances), outputs=outputs)


def _tolerance(model: Model, output: int, everywhere: Floats, seen: Floats) -> float:
    link = model.link
    if model.classes and link.function != "identity":
        return _SHARE_OF_OUTPUT_RANGE
    seen = seen[np.isfinite(seen)]
    largest = float(np.abs(np.concatenate([everywhere, seen])).max())
    reach = abs(link.gain(output))
    if link.function == "exp":
        reach *= float(np.exp(sum_spans(model)[output, 1]))
    if not max(largest, reach) < FLOAT32_MAX:
        raise UnsupportedModelError(
            f"Cannot export {model.description}: its predictions are too large for a float."
        )
    floor = (largest or 1.0) * _FLOAT32_FLOOR
    # Rows that all give one answer say nothing of the output's range.
    spread = float(np.ptp(seen if len(seen) and np.ptp(seen) > floor else everywhere))
    tolerance = spread * _SHARE_OF_OUTPUT_RANGE
    if link.function != "identity":
        # After exp the error is in proportion to the output, so the smallest outputs keep as many digits.
        tolerance = min(max(tolerance, reach * _LINK_FLOOR), reach * _SHARE_OF_OUTPUT_RANGE)
        floor = 4 * (reach + abs(link.offset(output))) * _FLOAT32_FLOOR
    return max(tolerance, floor)


def _two_digits(tolerance: float) -> float:
    """They read well in a header, and do not depend on the order in which a machine summed."""
    exponent = math.floor(math.log10(tolerance)) - 1
    return float(f"{math.floor(tolerance / 10.0**exponent)}e{exponent}")
