"""hhv info"""

import click

from hhv_host.cli.shared.command import Outcome, command
from hhv_trainer.api.load import load
from hhv_trainer.text.model_card import card_data, card_text


@command
@click.argument("model")
def info(model: str) -> Outcome:
    """MODEL is a model file, a model saved by XGBoost, or one of the built-in models:
    coal, coal-daf, coal-proximate and biomass.
    """
    opened = load(model)
    return Outcome(card_data(opened), card_text(opened))
