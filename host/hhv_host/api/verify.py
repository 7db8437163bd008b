"""The call behind `hhv verify`."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_host.apps.handheld.offsets import check_offset
from hhv_host.client import LineSettings, Parity
from hhv_host.connect import SIMULATED, connect
from hhv_host.model_argument import IMPORTED_ID_ADVICE, is_foreign_file, meant_by, model_name
from hhv_host.verification.compare import UserRows, verify_device
from hhv_host.verification.record import Verification
from hhv_host.verification.setup import Expected
from hhv_host.wire.serial_ports import find_port
from hhv_trainer.api.load import ModelArgument, Trees, load
from hhv_trainer.built_in import former_note
from hhv_trainer.checking.rmse_limit import RmseLimit, split_limit
from hhv_trainer.one_number import gives_one_number, require_one_number
from hhv_trainer.report import require_report_path
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableKeywords, TableOptions
from hhv_trainer.text.progress import tell

MAX_VECTORS = 1_000_000
_MAX_TOLERANCE = 1e30


def verify(
    model: ModelArgument,
    *,
    port: str | None = None,
    data: TableData | None = None,
    max_rmse: float | str | None = None,
    offset: float = 0.0,
    tolerance: float | None = None,
    report: str | Path | None = None,
    force: bool = False,
    vectors: int | None = None,
    app: str | None = None,
    board: str | None = None,
    ranges: TableData | None = None,
    inputs: Sequence[str] = (),
    missing: float | None = None,
    trees: Trees | None = None,
    output_unit: str | None = None,
    baud: int | None = None,
    parity: Parity | None = None,
    address: int | None = None,
    **table: Unpack[TableKeywords],
) -> Verification:
    """Hold a device to a model. A device that fails raises nothing: read `passed` and `failures`.

    data: rows of your own to send. Their lab values fail a device only with `max_rmse`, as `check` takes it.
    offset, tolerance: the meter's site offset and the looser tolerance that were approved, if any.
    report: an HTML file for the sign-off sheet.
    board: for the port "sim". By default, the smallest that holds the model.
    ranges: for another library's file, the `data` that it was flashed with. Repeat its `inputs`, `missing`,
        `trees` and `output_unit` too.
    """
    options, line = TableOptions.of(**table), LineSettings(baud, parity, address)
    _check_limits(vectors, max_rmse, has_data=data is not None)
    expected = _expected(offset, tolerance)
    if report:
        require_report_path(report, model, data, ranges, sign_off=True, force=force)
    opener = partial(load, model, inputs=inputs, missing=missing, trees=trees, output_unit=output_unit)
    candidates = _candidates(opener, data, ranges, options)
    user_rows = None if data is None else _read_rows(candidates[0], data, options, max_rmse)
    name, port = model_name(model), find_port(port)
    with connect(port, {name: candidates[0]}, app, line, board) as client:
        ids = {held.id for held in client.describe().models}
        if (older := meant_by(model, ids)) is not model:
            candidates = [load(older)]
            user_rows = None if data is None else _read_rows(candidates[0], data, options, max_rmse)
        held = next((candidate for candidate in candidates if candidate.id in ids), candidates[0])
        result = verify_device(
            client, held, name=name, port=port, vectors=vectors, user_rows=user_rows, expected=expected
        )
    if result.device_model_id is None and is_foreign_file(model):
        result = result.with_remark(IMPORTED_ID_ADVICE)
    if note := former_note(held.id):
        result = result.with_remark(note)
    if port == SIMULATED:
        result = result.with_remark("This was a virtual board, loaded with the model for this command.")
    if report:
        from hhv_host.verification.report import write_verification_report  # matplotlib is slow to load

        write_verification_report(result, report)
    return result


def _check_limits(vectors: int | None, max_rmse: float | str | None, has_data: bool) -> None:
    if vectors is not None and not 1 <= vectors <= MAX_VECTORS:
        raise InputError(f"--vectors is 1 to {MAX_VECTORS:,}, not {vectors}.")
    if max_rmse is not None:
        split_limit(max_rmse)
    if max_rmse is not None and not has_data:
        raise InputError("--max-rmse needs --data, a table with lab values.")


def _expected(offset: float, tolerance: float | None) -> Expected:
    check_offset(offset)
    if tolerance is not None and not 0 < tolerance <= _MAX_TOLERANCE:
        raise InputError(f"--tolerance is a positive number up to {_MAX_TOLERANCE:g}, not {tolerance:g}.")
    return Expected(offset=offset, tolerance=tolerance)


def _candidates(
    opener: Callable[..., Model],
    data: TableData | None,
    ranges: TableData | None,
    options: TableOptions,
) -> list[Model]:
    """Another library's file takes its ranges, and so its id, from the table that it was flashed with, if any."""
    # The options describe `data`, and `ranges` only where that is the one table.
    if data is None or ranges is not None:
        return [opener(data=ranges, options=options if data is None else NO_OPTIONS)]
    candidates = []
    for keywords in ({"data": data, "options": options}, {}):
        with contextlib.suppress(InputError):
            candidates.append(opener(**keywords))
    return candidates or [opener(data=data, options=options)]


def _read_rows(
    model: Model, data: TableData, options: TableOptions, max_rmse: float | str | None
) -> UserRows:
    from hhv_trainer.checking.left_out import too_many_left_out
    from hhv_trainer.tables.checks.row_faults import shown_unit
    from hhv_trainer.tables.read_samples import read_samples  # polars is slow to load

    limit = None if max_rmse is None else RmseLimit.of(max_rmse, model.target.unit)
    if limit:
        require_one_number(model, "--max-rmse")
    samples = read_samples(model, data, options, lab="if present" if gives_one_number(model) else "ignored")
    for note in samples.notes:
        tell(note)
    file = str(data) if isinstance(data, str | Path) else ""
    return UserRows(
        samples.x,
        samples.lab,
        samples.counted,
        file,
        limit,
        basis=next(iter(samples.basis.rows)),
        shown=shown_unit(samples.analyses, model),
        factor=samples.basis.factor.value,
        too_many_left_out=too_many_left_out(samples, bool(limit)),
    )
