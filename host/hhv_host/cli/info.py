"""hhv info"""

import click

import hhv_trainer
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.import_options import trees_option
from hhv_trainer.api.load import Trees


@command
@click.argument("model")
@trees_option
def info(model: str, trees: Trees | None) -> Outcome:
    """MODEL is a model file, another library's saved model, a correlation such as boie, or a built-in model:
    coal, coal-daf, coal-proximate, coal-proximate-dry, coal-moisture-ash, solid-fuel, biomass or biomass-proximate.
    """
    card = hhv_trainer.info(model, trees=trees)
    return Outcome(card.as_dict(), str(card))
