"""Holding a device to a model: its id, the twin's bits, the reference's bound and the lab's values."""

from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints, Singles
from hhv_codegen.compiler.probe_vectors import probe_vectors
from hhv_codegen.compiler.recipe import TwinError, twin_for
from hhv_codegen.errors import InputError
from hhv_codegen.integer.program import Answers
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_host.client import Client, Description, DeviceModel
from hhv_host.wire.ask_rows import holdings, poll
from hhv_trainer.evaluation.metrics import score

# About half a minute at 115200 baud.
MOST_DEFAULT_VECTORS = 5000
# Another release may round a sum of inputs differently, by up to this share of its accepted range.
_CONSTRAINT_SLACK = 1e-3


@dataclass(frozen=True)
class UserRows:
    """Rows of the user's own, on the model's basis, with their lab values where there are any."""

    x: Floats
    lab: Floats | None = None
    file: str = ""
    max_rmse: float | None = None

    def __post_init__(self) -> None:
        if self.max_rmse is not None and (self.lab is None or np.isnan(self.lab).all()):
            raise InputError(
                f"--max-rmse needs lab values, and {self.file or 'the data'} has none. If its heating values "
                "have a name of their own, give --column 'NAME=hhv'."
            )


@dataclass(frozen=True)
class Verification:
    # The result as plain data: what `hhv verify --json` prints, and what the report is made from.
    record: dict[str, Any]
    # "reference", "device" and "lab" for each vector, with NaN where there is none.
    rows: dict[str, Floats]

    @property
    def passed(self) -> bool:
        return not self.record["failures"]


def choose_vectors(model: Model, count: int | None) -> tuple[Singles, int]:
    """`count` probes, or by default all within reason; and how many there were to choose from."""
    probes = probe_vectors(model, count or 200)
    keep = count or MOST_DEFAULT_VECTORS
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
    program_id: str | None = None,
) -> Verification:
    """`program_id`, where given, is the program that the device must hold, as after an upload.

    A run that cannot be finished raises an error, so a result always covers every vector.
    """
    description = client.describe()
    record = _blank_record(description, model, name, port)
    failures = record["failures"]
    if not description.self_test_passed:
        failures.append(
            "The device failed its self-test: its flash is damaged. Load it again with `hhv flash`."
        )
    held = next((item for item in description.models if item.id == model.id), None)
    if held is None:
        failures.append(
            f"The device holds another model: {holdings(description)}, not {name} (id {model.id})."
        )
        return Verification(record, {key: np.empty(0) for key in ("reference", "device", "lab")})
    if program_id not in (None, held.program_id):
        failures.append(
            f"The upload did not take: the device runs program {held.program_id}, not {program_id}."
        )

    try:
        twin = twin_for(model, held.recipe, held.program_id)
    except TwinError as error:
        failures.append(str(error))
        twin = error.twin
    probes, available = choose_vectors(model, vectors)
    x = np.concatenate([probes, model.rows(user_rows.x)]) if user_rows else probes
    answers, microseconds = poll(client, held, x)
    bound = twin.max_error if twin else held.max_error
    reference = model.reference(x)
    errors = np.where(answers.status >= Status.OK, np.abs(answers.value - reference), 0)
    beyond_bound = ~(errors <= bound)
    unlike = _unlike_twin(twin.run(x), answers) if twin else _wrongly_refused_or_accepted(model, x, answers)
    if unlike.any():
        what = "differ from the twin's bits" if twin else "are refused or accepted wrongly"
        failures.append(_failure(model, x, answers, unlike, what))
    if beyond_bound.any():
        failures.append(
            _failure(model, x, answers, beyond_bound, f"are more than {bound:.3g} from the reference")
        )

    lab = np.full(len(x), np.nan)
    if user_rows and user_rows.lab is not None:
        lab[len(probes) :] = user_rows.lab
        _compare_with_lab(record, lab, answers.value, user_rows)
    record["remarks"] += _remarks(model, held, bound)
    if vectors is None and available > len(probes):
        record["remarks"].append(f"These are {len(probes):,} of {available:,} probes; --vectors sends more.")
    record |= {
        "passed": not failures,
        "device_model_id": held.id,
        "program_id": held.program_id,
        "recipe": held.recipe,
        "bound": bound,
        "proven": held.proven,
        "bits_compared": twin is not None,
        "rows": len(x),
        "mismatches": int((unlike | beyond_bound).sum()),
        "max_error": float(errors.max()),
        "microseconds": _timing(microseconds[answers.status >= Status.OK]),
        "notes": dict(held.notes),
    }
    shown = np.where(model.status(x) >= Status.OK, reference, np.nan)
    return Verification(record, {"reference": shown, "device": answers.value.astype(np.float64), "lab": lab})


def _blank_record(description: Description, model: Model, name: str, port: str) -> dict[str, Any]:
    facts = ("board", "app", "release", "protocol", "self_test_passed")
    unknown = ("device_model_id", "program_id", "recipe", "bound", "max_error", "microseconds", "lab")
    return {
        "passed": False,
        "failures": [],
        "remarks": [],
        "checked_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "hhvkit": version("hhvkit"),
        "port": port,
        "device": {fact: getattr(description, fact) for fact in facts},
        "name": name,
        "model_id": model.id,
        "unit": model.target.unit,
        "basis": model.target.basis,
        "proven": False,
        "bits_compared": False,
        "rows": 0,
        "mismatches": 0,
        "notes": {},
        **dict.fromkeys(unknown),
    }


def _unlike_twin(expected: Answers, answers: Answers) -> Bools:
    unlike: Bools = expected.status != answers.status
    for field in ("value", "low", "high"):
        unlike |= getattr(expected, field).view(np.uint32) != getattr(answers, field).view(np.uint32)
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
    return wrong | (refused & ~np.isnan(answers.value))


def _failure(model: Model, x: Singles, answers: Answers, wrong: Bools, what: str) -> str:
    first = int(np.argmax(wrong))
    inputs = " ".join(f"{name}={value!s}" for name, value in zip(model.input_names, x[first], strict=True))
    device = _answer_text(model, answers.value[first], answers.status[first])
    expected = _answer_text(model, model.predict(x[first])[0], model.status(x[first])[0])
    return (
        f"{wrong.sum():,} of {len(x):,} answers {what}. "
        f"For {inputs}, the device gives {device} and the model {expected}."
    )


def _answer_text(model: Model, value: float, status: int) -> str:
    label = next((known.label for known in Status if known == status), f"status {status}")
    if status < Status.OK:
        return label
    return " ".join(filter(None, (f"{value:.7g}", model.target.unit, model.target.basis, f"({label})")))


def _compare_with_lab(record: dict[str, Any], lab: Floats, device: Singles, user_rows: UserRows) -> None:
    usable = np.isfinite(lab) & np.isfinite(device)
    if refused := int(np.isfinite(lab).sum() - usable.sum()):
        record["remarks"].append(f"The device refused {refused:,} of the rows that have a lab value.")
    limit = user_rows.max_rmse
    if not usable.any():
        if limit is not None:
            record["failures"].append("No row with a lab value got an answer, so --max-rmse is not met.")
        return
    metrics = score(lab[usable], device[usable].astype(np.float64))
    record["lab"] = {name: getattr(metrics, name) for name in ("rows", "bias", "rmse", "mae")}
    record["lab"] |= {"max_rmse": limit, "file": user_rows.file}
    if limit is not None and not metrics.rmse <= limit:
        unit = f"{record['unit']} {record['basis']}".strip()
        record["failures"].append(
            f"The RMSE against the lab is {metrics.rmse:.4g} {unit}, above the limit of {limit:g}."
        )


def _remarks(model: Model, held: DeviceModel, bound: float) -> list[str]:
    remarks = []
    if not held.proven:
        remarks.append(
            "The device runs floating point: its error is measured, not proven, and bits were not compared."
        )
    if np.float32(bound) > np.nextafter(np.float32(model.tolerance), np.float32(np.inf)):
        remarks.append(f"The device's bound is looser than the model's tolerance of {model.tolerance:g}.")
    return remarks


def _timing(microseconds: Ints) -> dict[str, float] | None:
    if not len(microseconds):
        return None
    return {"median": float(np.median(microseconds)), "max": float(microseconds.max())}
