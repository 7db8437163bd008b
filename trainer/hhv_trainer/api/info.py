"""`info`: a model's card."""

from hhv_trainer.api.load import ModelArgument, load
from hhv_trainer.text.model_card import ModelCard


def info(model: ModelArgument) -> ModelCard:
    """The card of whatever `load` opens. `print` shows it."""
    return ModelCard(load(model))
