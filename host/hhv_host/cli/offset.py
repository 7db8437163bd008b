from dataclasses import asdict
from typing import Any

import click

import hhv_host
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.port_option import port_option


@command
@click.argument("model", required=False)
@click.option("--set", type=float, help="The new offset, in MJ/kg on the model's basis. 0 clears it.")
@port_option()
def offset(**keywords: Any) -> Outcome:
    """The meter adds the offset, which `hhv check` suggests, to what it shows and stores for MODEL.

    MODEL is a model file or a built-in name, which is matched by its id, or else the name that the meter shows.
    """
    offsets = hhv_host.offset(**keywords)
    lines = [
        f"{each.model} ({each.model_id}): {each.offset:+.3f} {each.unit} {each.basis}" for each in offsets
    ]
    return Outcome({"offsets": [asdict(each) for each in offsets]}, "\n".join(lines))
