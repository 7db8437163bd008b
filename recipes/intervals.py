"""The intervals of the built-in models, from their errors on sources that were held out whole."""

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Interval
from hhv_codegen.model.terms import Network
from hhv_trainer.evaluation.conformal_interval import conformal_interval, interval_by_fuel, scaled_size
from hhv_trainer.evaluation.interval_shape import error_size
from hhv_trainer.tables.dataset import Dataset
from recipes.measured_fuels import GROUPS

_ROUNDS = 8
_PROMISED = 0.9
_IN_EVERY_RANK = 0.91
# A rank with fewer, such as anthracite, shapes the interval and does not set its scale.
_ENOUGH_COALS = 60
# The next compilation's labs may be worse than these, and US coals were measured better than most fuels are.
_MARGIN_FOR_OTHER_LABS = 1.1
_NARROWEST_FOR_OTHER_LABS = 1.2
_WIDEST_FOR_OTHER_LABS = 5.0
# These are few, and some may be among the fuels that the correlations were fitted to.
_RARE = ("char", "waste and sludge")
_MARGIN_FOR_RARE = 1.4


def for_other_labs(data: Dataset, errors: Floats) -> Interval:
    is_rare = np.isin(data.columns["group"], [GROUPS.index(group) for group in _RARE])
    interval = interval_by_fuel(
        data.x, errors * _MARGIN_FOR_OTHER_LABS * np.where(is_rare, _MARGIN_FOR_RARE, 1)
    )
    widest = max(_WIDEST_FOR_OTHER_LABS, _MARGIN_FOR_OTHER_LABS * float(np.quantile(np.abs(errors), 0.99)))
    terms = tuple(_at_most(term, widest) for term in interval.terms if isinstance(term, Network))
    return replace(interval, half_width=max(interval.half_width, _NARROWEST_FOR_OTHER_LABS), terms=terms)


def _at_most(width: Network, widest: float) -> Network:
    """Typing errors in the compilations make the ramps steep, and a real waste lies far along them."""
    return replace(
        width,
        weights=(*width.weights, -width.output_weights[:, None]),
        biases=(*width.biases, np.array([widest - width.intercept])),
        output_weights=np.array([-1.0]),
        intercept=widest,
    )


def in_every_rank(data: Dataset, errors: Floats, widest: float = np.inf) -> Interval:
    """The narrowest shape found that holds in each rank of coal, with a mean half-width of `widest` at most.

    The errors of a rank that is held too seldom count for more in the shape, round after round.
    """
    ranks, sizes = np.unique(data.columns["rank"], return_inverse=True)[1], np.abs(errors)
    counts = np.bincount(ranks)
    # The fewer coals a rank has, the less sure its figure is, and the less a margin for it costs.
    wanted = np.minimum(_IN_EVERY_RANK + 0.45 / np.sqrt(counts), 0.97)
    tried = []
    for power in (1.0, 1.5):
        emphasis = np.ones(len(counts))
        for _ in range(_ROUNDS):
            size = error_size(data.x, errors * emphasis[ranks], emphasis[ranks] ** 2, power)
            assert size is not None
            expected = size.evaluate(data.x)
            overall = conformal_interval(errors / expected).half_width
            by_rank = [
                np.quantile((sizes / expected)[ranks == k], wanted[k])
                for k in np.flatnonzero(counts >= _ENOUGH_COALS)
            ]
            width = max(overall, *by_rank) * expected.mean()
            factor = min(width, widest) / expected.mean()
            failing = np.sum(np.bincount(ranks, sizes <= factor * expected) / counts < _PROMISED)
            tried.append((failing, width, factor, size))
            held = np.bincount(ranks, sizes <= overall * expected) / counts
            emphasis *= np.exp(2 * np.clip(wanted - held, 0, 0.15))
    _, _, factor, size = min(tried, key=lambda item: item[:2])
    return scaled_size(size, factor, data.x)
