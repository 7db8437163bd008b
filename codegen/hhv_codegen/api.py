"""`hhv_codegen.export`: from a fitted model to C files in one call."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hhv_codegen.arduino_library import library_files
from hhv_codegen.atomic_write import write_texts
from hhv_codegen.boards import find_board
from hhv_codegen.c.seal import not_an_export, sealed
from hhv_codegen.compiler.choose_layout import Compiled, Options, compile_model
from hhv_codegen.errors import InputError
from hhv_codegen.fixed_point.input_types import InputTypeName
from hhv_codegen.importers.own_answers import OwnAnswers
from hhv_codegen.importers.to_model import import_with_answers
from hhv_codegen.model.model import Model
from hhv_codegen.output_paths import require_output


@np.errstate(all="ignore")
def export(
    estimator: Any,
    directory: str | Path,
    name: str = "model",
    *,
    data: Any = None,
    optimize: Literal["speed", "size"] | None = None,
    tolerance: float | None = None,
    board: str | None = None,
    max_flash: int | None = None,
    backend: Literal["integer", "m2cgen"] = "integer",
    input_type: InputTypeName = "float",
    library: bool = False,
    missing: float | None = None,
    trees: Literal["best", "all"] | None = None,
    output_unit: str | None = None,
    force: bool = False,
) -> Compiled:
    """Write `name`.c and `name`.h into `directory`, and return what was made.

    estimator: a fitted estimator, pipeline or booster, a `Model`, or a saved model's path.
    data: the training inputs, which give each input's range. Only a forest can do without them.
        The C is held to the estimator's own predictions on these rows.
    optimize: branching code or packed tables. By default, the fastest that fits.
    board: leaves room for a small program on this board. `max_flash` sets a budget of your own, in bytes.
    tolerance: the largest error allowed. By default, the model's own, or 1/5000 of its output range.
    input_type: "uint8", "int16", "uint16" or "int32" makes the C take an array of those, and adds
        `name`_predict_fixed, which uses no float. The data must be whole numbers of that type.
    library: write an Arduino and PlatformIO library, with an example and a self-test.
    missing: a number that stands for a missing input, such as -999. NaN says that none does.
    trees: of a saved XGBoost model that stopped early, those up to its "best" iteration, or "all".
    output_unit: the unit that the header gives for the answer.
    force: replace files that are read-only, edited, or not an earlier export's.

    The result's `max_error` is the proven bound, and `flash_bytes` the size. Raises `HhvError` otherwise.
    """
    options = Options(
        board, optimize, tolerance, backend, self_test=library, max_flash=max_flash, input_type=input_type
    )
    model, own = import_with_answers(
        estimator, data, missing=missing, trees=trees, output_unit=output_unit, input_type=input_type
    )
    compiled = compile_export(model, name, options)
    if own:
        compiled = _held_to(own, compiled, tolerance or model.tolerance)
    write_export(compiled, Path(directory), library, force=force)
    return compiled


def _held_to(own: OwnAnswers, compiled: Compiled, tolerance: float) -> Compiled:
    model, link, twin = compiled.model, compiled.model.link, compiled.twin
    reference = model.reference(own.singles)
    values = twin.run(own.singles).value if twin else reference
    bounds = twin.bounds(reference) if twin else compiled.max_error
    if model.is_plain and own.past(values, bounds).any():
        # The proof is for float32 inputs. Where the data has more digits, the stated bound makes room for them.
        wider = float(f"{1.001 * (compiled.max_error + own.input_rounding()):.4g}")
        if wider <= tolerance:
            compiled, bounds = replace(compiled, max_error=wider), wider
    elif own.past(values, bounds).any():
        # These bounds are stated as proven, for float32 inputs, so only the tolerance can make room.
        slope = np.abs(reference - (link.offsets or 0) if link.function == "exp" else link.gains or 1)
        bounds = np.fmin(bounds + slope * own.input_rounding(), model.output_tolerances(tolerance))
    own.hold(values, bounds)
    return compiled


def compile_export(model: Model, name: str, options: Options) -> Compiled:
    # The room of the serial firmware is also enough for a small sketch.
    reserved = find_board(options.board).firmware_bytes("serial") if options.board else 0
    return compile_model(model, name, options, reserved)


def write_export(
    compiled: Compiled,
    directory: Path,
    library: bool = False,
    extra_sources: Mapping[str, str] | None = None,
    *,
    sketches: Mapping[str, str] | None = None,
    force: bool = False,
) -> list[Path]:
    """Replace an earlier export's files, unless they were edited. Returns the paths written."""
    if directory.suffix in (".c", ".h") and not directory.is_dir():
        raise InputError(
            f"An export is written to a folder, so {directory} will not do. --name names the files."
        )
    sources = {f"{compiled.name}.c": compiled.source, f"{compiled.name}.h": compiled.header}
    extra_sources = {
        name: f"/* Part of a library generated by hhvkit. */\n{text}"
        for name, text in (extra_sources or {}).items()
    }
    if any(name in extra_sources for name in sources):
        raise InputError(f"The library has a file called {compiled.name}.c already. Choose another name.")
    files = library_files(compiled, {**sources, **extra_sources}, sketches or {}) if library else sources
    texts = {directory / name: sealed(text) for name, text in files.items()}
    for path in texts:
        require_output(path, not_an_export, force=force)
    write_texts(texts)
    return list(texts)
