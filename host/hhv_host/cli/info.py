"""hhv info"""

import click

import hhv_trainer
from hhv_host.cli.shared.command import Outcome, command


@command
@click.argument("model")
def info(model: str) -> Outcome:
    """MODEL is a model file, a model saved by XGBoost, or one of the built-in models:
    coal, coal-daf, coal-proximate and biomass.
    """
    card = hhv_trainer.info(model)
    return Outcome(card.as_dict(), str(card))
