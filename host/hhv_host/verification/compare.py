"""Holding a device to a model: its id, the twin's bits, the reference's bound and the lab's values."""

from dataclasses import dataclass, replace

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints, Singles
from hhv_codegen.compiler.probe_vectors import probe_vectors
from hhv_codegen.compiler.recipe import TwinError, twin_for
from hhv_codegen.errors import InputError
from hhv_codegen.integer.program import Answers
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_host.client import OWN, Client, Description, DeviceModel
from hhv_host.verification.classes import class_failure, wrong_classes
from hhv_host.verification.record import DeviceFacts, LabErrors, OutputErrors, Points, Timing, Verification
from hhv_host.verification.setup import AS_IT_STANDS, Expected, is_looser, least_tolerance, setup_failures
from hhv_host.wire.ask_rows import list_models, poll
from hhv_trainer.checking.rmse_limit import RmseLimit
from hhv_trainer.evaluation.metrics import score
from hhv_trainer.text.shown_unit import ShownUnit

# About half a minute at 115200 baud.
MAX_DEFAULT_VECTORS = 5000
# Another release may round a sum of inputs differently, by up to this share of its accepted range.
_CONSTRAINT_SLACK = 1e-3


@dataclass(frozen=True)
class UserRows:
    """Rows of the user's own, on the model's basis, with their lab values where there are any."""

    x: Floats
    lab: Floats | None
    # The rows that count in a statistic, as they do for `check`.
    counted: Bools
    file: str
    limit: RmseLimit | None
    # The table's basis and unit, in which errors are given, and each row's value on that basis over the model's.
    basis: str
    shown: ShownUnit
    factor: Floats
    too_many_left_out: str | None

    def __post_init__(self) -> None:
        if self.limit and (self.lab is None or np.isnan(self.lab).all()):
            raise InputError(
                f"--max-rmse needs lab values, and {self.file or 'the data'} has none. If its heating values "
                "have a name of their own, give --column 'NAME=hhv'."
            )


def choose_vectors(model: Model, count: int | None) -> tuple[Singles, int]:
    """`count` probes, or by default all within reason; and how many there were to choose from."""
    probes = probe_vectors(model, count or 200)
    keep = count or MAX_DEFAULT_VECTORS
    if len(probes) <= keep:
        return probes, len(probes)
    order = np.random.default_rng(0).permutation(len(probes))
    _, one_of_each_status = np.unique(model.status(probes[order]), return_index=True)
    order = np.concatenate([order[one_of_each_status], np.delete(order, one_of_each_status)])
    return probes[np.sort(order[:keep])], len(probes)


def verify_device(
    client: Client,
    model: Model,
    *,
    name: str = "the model",
    port: str = "",
    vectors: int | None = None,
    user_rows: UserRows | None = None,
    expected: Expected = AS_IT_STANDS,
) -> Verification:
    """A run that cannot be finished raises an error, so a result always covers every vector."""
    description = client.describe()
    failures = []
    if not description.self_test_passed:
        failures.append(
            "The device failed its self-test: its flash is damaged. Load it again with `hhv flash`."
        )
    held = next((item for item in description.models if item.id == model.id), None)
    if held is None:
        failures.append(
            f"The device holds another model: {list_models(description)}, not {name} (id {model.id})."
        )
        return _identified(description, model, name, port, failures)

    try:
        twin = twin_for(model, held.recipe, held.program_id)
    except TwinError as error:
        failures.append(str(error))
        twin = error.twin
    probes, available = choose_vectors(model, vectors)
    x = np.concatenate([probes, model.rows(user_rows.x)]) if user_rows else probes
    polled = poll(client, held, x)
    answers = polled.answers
    bound = twin.max_error if twin else held.max_error
    loosest = least_tolerance(model, twin.max_errors) if twin else bound
    failures += setup_failures(description, held, model, loosest, expected)
    reference = model.reference(x)
    errors = np.where(answers.status >= Status.OK, np.abs(answers.value - reference).T, 0).T
    bounds = twin.bounds(np.where(np.isfinite(reference), reference, 0)) if twin else bound
    beyond_bound = _in_any_output(~(errors <= bounds))
    misclassed = wrong_classes(model, twin, x, polled)
    if misclassed.any():
        failures.append(class_failure(model, x, polled, misclassed))
    unlike = _unlike_twin(twin.run(x), answers) if twin else _wrongly_refused_or_accepted(model, x, answers)
    if unlike.any():
        what = "differ from the twin's bits" if twin else "are refused or accepted wrongly"
        failures.append(_failure(model, x, answers, unlike, what))
    if beyond_bound.any():
        how_far = f"more than {bound:.3g}" if model.is_plain else "more than their bounds"
        failures.append(_failure(model, x, answers, beyond_bound, f"are {how_far} from the reference"))

    remarks = _remarks(model, held, loosest)
    if vectors is None and available > len(probes):
        remarks.append(f"These are {len(probes):,} of {available:,} probes; --vectors sends more.")
    points = Points(
        reference=np.where(model.status(x) >= Status.OK, reference.T, np.nan).T,
        device=answers.value.astype(np.float64),
        lab=np.full(len(x), np.nan),
    )
    result = replace(
        _identified(description, model, name, port, failures),
        remarks=remarks,
        device_model_id=held.id,
        program_id=held.program_id,
        recipe=held.recipe,
        bound=bound,
        proven=held.proven,
        bits_compared=twin is not None,
        rows=len(x),
        mismatches=int((unlike | beyond_bound | misclassed).sum()),
        max_error=float(errors.max()),
        outputs=_output_errors(model, errors, twin.max_errors if twin else (bound,) * model.output_count),
        classes=list(model.classes.names) if model.classes else [],
        microseconds=_timing(polled.microseconds[(answers.status >= Status.OK) & description.has_clock]),
        notes=dict(held.notes),
        points=points,
    )
    return _with_lab(result, user_rows) if user_rows else result


def _identified(
    description: Description, model: Model, name: str, port: str, failures: list[str]
) -> Verification:
    if description.app == OWN:
        cure = "again from `hhv export --link`"
        failures = [failure.replace("again with `hhv flash`", cure) for failure in failures]
    device = DeviceFacts(
        description.board,
        description.app,
        description.release,
        description.protocol,
        description.self_test_passed,
    )
    return Verification(
        failures=failures,
        port=port,
        device=device,
        name=name,
        model_id=model.id,
        unit=model.target.unit,
        basis=model.target.basis,
    )


def _in_any_output(found: Bools) -> Bools:
    return np.asarray(found.reshape(len(found), -1).any(axis=1))


def _output_errors(model: Model, errors: Floats, bounds: tuple[float, ...]) -> list[OutputErrors]:
    return [
        OutputErrors(item.name, item.unit, bounds[column], float(errors[:, column].max()))
        for column, item in enumerate(model.outputs)
    ]


def _unlike_twin(expected: Answers, answers: Answers) -> Bools:
    unlike: Bools = expected.status != answers.status
    for field in ("value", "low", "high"):
        ours, theirs = (getattr(side, field).view(np.uint32) for side in (expected, answers))
        unlike |= _in_any_output(ours != theirs)
    return unlike


def _wrongly_refused_or_accepted(model: Model, x: Singles, answers: Answers) -> Bools:
    expected = model.status(x)
    refused = answers.status < Status.OK
    wrong: Bools = refused != (expected < Status.OK)
    about_a_sum = np.minimum(expected, answers.status) == Status.INCONSISTENT
    for constraint in model.constraints:
        if constraint.accepted:
            low, high = constraint.accepted
            with np.errstate(invalid="ignore"):
                sums = x @ np.array(constraint.weights)
                distance = np.minimum(np.abs(sums - low), np.abs(sums - high))
            wrong &= ~(about_a_sum & (distance <= _CONSTRAINT_SLACK * (high - low)))
    return wrong | (refused & _in_any_output(~np.isnan(answers.value)))


def _failure(model: Model, x: Singles, answers: Answers, wrong: Bools, what: str) -> str:
    first = int(np.argmax(wrong))
    inputs = " ".join(f"{name}={value!s}" for name, value in zip(model.input_names, x[first], strict=True))
    device = _answer_text(model, answers.value[first], answers.status[first])
    expected = _answer_text(model, model.predict(x[first])[0], model.status(x[first])[0])
    return (
        f"{wrong.sum():,} of {len(x):,} answers {what}. "
        f"For {inputs}, the device gives {device} and the model {expected}."
    )


def _answer_text(model: Model, value: Floats, status: int) -> str:
    label = next((known.label for known in Status if known == status), f"status {status}")
    if status < Status.OK:
        return label
    numbers = ", ".join(f"{item:.7g}" for item in np.atleast_1d(value))
    return " ".join(filter(None, (numbers, model.target.unit, model.target.basis, f"({label})")))


def _with_lab(result: Verification, user_rows: UserRows) -> Verification:
    """The user's rows are the last of the vectors."""
    if user_rows.lab is None:
        return result
    probes, limit = result.rows - len(user_rows.lab), user_rows.limit
    lab, device = user_rows.lab, result.points.device[probes:]
    measured, answered = np.isfinite(lab), np.isfinite(device)
    usable = user_rows.counted & answered
    remarks, failures, errors = [], [], None
    if refused := int((measured & ~answered).sum()):
        remarks.append(f"The device refused {refused:,} of the rows that have a lab value.")
    if unsound := int((measured & answered & ~usable).sum()):
        remarks.append(f"The lab figures leave out {unsound:,} of the rows as unsound. `hhv check` says why.")
    if usable.any():
        metrics = score((lab * user_rows.factor)[usable], (device * user_rows.factor)[usable])
        basis, shown, max_rmse = user_rows.basis, user_rows.shown, limit.value if limit else None
        errors = LabErrors(
            metrics.rows, metrics.bias, metrics.rmse, metrics.mae, max_rmse, user_rows.file, basis, shown.name
        )
        if limit and user_rows.too_many_left_out:
            failures.append(f"--max-rmse is not met: {user_rows.too_many_left_out}.")
        elif limit and not errors.rmse <= limit.value:
            rmse = f"{limit.unit.fixed(errors.rmse)}{limit.unit.on(basis)}"
            failures.append(f"The RMSE against the lab is {rmse}, above the limit of {limit.text(basis)}.")
    elif limit is not None:
        failures.append("No sound row with a lab value got an answer, so --max-rmse is not met.")
    plotted = np.concatenate([result.points.lab[:probes], np.where(usable, lab, np.nan)])
    return replace(
        result,
        failures=[*result.failures, *failures],
        remarks=[*remarks, *result.remarks],
        lab=errors,
        points=replace(result.points, lab=plotted),
    )


def _remarks(model: Model, held: DeviceModel, bound: float) -> list[str]:
    remarks = []
    if not held.proven:
        remarks.append(
            "The device runs floating point: its error is measured, not proven, and bits were not compared."
        )
    if is_looser(bound, model.tolerance):
        remarks.append(f"The device's bound is looser than the model's tolerance of {model.tolerance:g}.")
    if held.offset:
        remarks.append(
            f"The meter shows each answer of {held.name} with an offset of {held.notes['offset']}."
        )
    return remarks


def _timing(microseconds: Ints) -> Timing | None:
    if not len(microseconds):
        return None
    return Timing(float(np.median(microseconds)), float(microseconds.max()))
