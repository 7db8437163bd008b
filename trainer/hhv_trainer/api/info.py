"""`info`: a model's card."""

from hhv_trainer.api.load import ModelArgument, Trees, load_to_predict
from hhv_trainer.text.model_card import ModelCard


def info(model: ModelArgument, *, trees: Trees | None = None) -> ModelCard:
    """The card of whatever `load` opens. `print` shows it."""
    return ModelCard(load_to_predict(model, trees=trees))
