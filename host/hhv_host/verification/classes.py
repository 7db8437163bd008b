"""Holding the classes that a device gives to the twin's, and to the model's own."""

import numpy as np

from hhv_codegen.arrays import Bools, Singles
from hhv_codegen.integer.program import Program
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_host.wire.ask_rows import Polled


def wrong_classes(model: Model, twin: Program | None, x: Singles, polled: Polled) -> Bools:
    """A device may differ from the model only where it says that the best two are too close to tell."""
    if model.classes is None:
        return np.zeros(len(x), bool)
    status, code = polled.classes
    certain = (status >= Status.OK) & (status != Status.TOO_CLOSE)
    wrong: Bools = certain & (code != _own_codes(model, x))
    if twin:
        expected = twin.classify(x)
        wrong |= (status != expected.status) | ((status >= Status.OK) & (code != expected.label))
    return wrong


def class_failure(model: Model, x: Singles, polled: Polled, wrong: Bools) -> str:
    assert model.classes
    first = int(np.argmax(wrong))
    names = dict(zip(model.classes.codes, model.classes.names, strict=True))
    inputs = " ".join(f"{name}={value!s}" for name, value in zip(model.input_names, x[first], strict=True))
    given, own = polled.classes.label[first], _own_codes(model, x[first : first + 1])[0]
    return (
        f"{wrong.sum():,} of {len(x):,} answers have the wrong class, or the wrong status for it. For {inputs}, "
        f"the device gives {names.get(given, 'no class')} with status {polled.classes.status[first]}, "
        f"and the model {names.get(own, 'no class')}."
    )


def _own_codes(model: Model, x: Singles) -> np.ndarray:
    assert model.classes
    return np.array([*model.classes.codes, model.classes.no_code])[model.classify(x)]
