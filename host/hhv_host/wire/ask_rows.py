"""Asking a device for many answers, whichever protocol it speaks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hhv_codegen.arrays import Ints, Singles
from hhv_codegen.errors import DeviceError
from hhv_codegen.integer.program import Answers, Labels
from hhv_codegen.model.model import Model
from hhv_host.client import OWN, Client, Description, DeviceModel
from hhv_trainer.built_in import former_note
from hhv_trainer.text import progress


def list_models(description: Description) -> str:
    return ", ".join(f"{held.name or 'a model'} (id {held.id})" for held in description.models)


def tell_of_older_built_ins(models: Iterable[DeviceModel]) -> None:
    for note in filter(None, (former_note(held.id) for held in models)):
        progress.tell(note)


def find_model(description: Description, model: Model | str | None) -> DeviceModel:
    """The device's model with this id or name, or its only one."""
    if model is None:
        found, wanted = description.models, "just one model; name the one to use"
        found = found if len(found) == 1 else ()
    elif isinstance(model, Model):
        found = tuple(held for held in description.models if held.id == model.id)
        cure = "" if description.app == OWN else "; `hhv flash` loads it"
        wanted = f"this model (id {model.id}){cure}"
    else:
        found, wanted = tuple(held for held in description.models if held.name == model), f"a model {model!r}"
    if not found:
        raise DeviceError(f"The device holds {list_models(description)}, not {wanted}.")
    return found[0]


class Polled(NamedTuple):
    answers: Answers
    # How long each took on the device.
    microseconds: Ints
    # Only from a classifier.
    classes: Labels


def poll(client: Client, held: DeviceModel, rows: Singles) -> Polled:
    shape = (len(rows), len(held.outputs)) if len(held.outputs) > 1 else (len(rows),)
    floats, whole = np.empty((3, *shape), np.float32), np.empty((4, len(rows)), np.int64)
    for done, answer in enumerate(client.answers(held.index, rows)):
        floats[0, done], floats[1, done], floats[2, done] = answer.value, answer.low, answer.high
        whole[:, done] = answer.status, answer.microseconds, answer.class_status, answer.class_code
        progress.report(f"Asking {held.name or 'the device'}", done + 1, len(rows))
    # A board that was swapped or flashed in the meantime would have answered from another model.
    now = {(model.index, model.id, model.program_id) for model in client.describe().models}
    if (held.index, held.id, held.program_id) not in now:
        raise DeviceError("The device's firmware changed during the run. Run the command again.")
    return Polled(Answers(whole[0], *floats), whole[1], Labels(whole[2], whole[3]))
