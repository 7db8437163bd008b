"""The estimators behind `biomass`, `biomass-proximate` and `solid-fuel`.

Flexible families learn the habits of the labs in one compilation, and do no better on the next. So these fit little,
and lean on correlations that were fitted to other samples, which pools more labs.
"""

import numpy as np
from scipy.special import expit

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.model.terms import HingeSum, Linear
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.chemistry.fuel_kinds import unlike
from hhv_trainer.families.base import TermRegressor, Terms
from hhv_trainer.families.blend import mean_of
from hhv_trainer.families.correlation import Published
from hhv_trainer.families.linear import robust_line
from hhv_trainer.families.network import TanhNetwork

ELEMENTS_AND_ASH = ("C", "H", "N", "O", "S", "ash")
PROXIMATE = ("ash", "VM", "FC")
# Above this much fixed carbon a fuel has been charred, and the carbon counts for more.
_CHARRED = 25.0
_MADE_UP_FUELS = 2500


class LineAndFriedl(TermRegressor):
    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        friedl = Published(("C", "H", "N"), "dry", "friedl").fit(x, y).terms_
        return mean_of([(robust_line(x, y),), friedl])


class BentLineAndParikh(TermRegressor):
    """Two parts of a line in ash and fixed carbon that bends where charring starts, and one of Parikh's formula."""

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        ash, _, fixed = x.T
        line = robust_line(np.column_stack([ash, fixed, np.maximum(fixed - _CHARRED, 0)]), y)
        straight = Linear(intercept=line.intercept, weights=np.insert(line.weights[:2], 1, 0))
        parikh = Published(PROXIMATE, "dry", "parikh").fit(x, y).terms_
        bend = HingeSum(
            intercept=0.0,
            weights=line.weights[2:] * 2 / 3,
            signs=np.array([[0, 0, 1]]),
            knots=np.array([[0, 0, _CHARRED]]),
        )
        return (*mean_of([(straight,), (straight,), parikh]), bend)


class BestWhereItIs(TermRegressor):
    """Channiwala-Parikh, which gives way smoothly to a line and Friedl's formula for wood and crops.

    A device has no term for such a blend, so a network learns it, on the measured fuels and on made-up ones that
    reach every composition.
    """

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        columns = dict(zip(ELEMENTS_AND_ASH, x.T, strict=True))
        # Elements that sum to 100 with no ash are on another basis than their heating value, as often as not.
        woody = ~unlike("biomass", columns, "dry") & (columns["ash"] > 0.15)
        line = robust_line(x[woody][:, [0, 1, 2, 5]], y[woody])
        taught = np.vstack([x, _made_up(x)])
        network = TanhNetwork(hidden=12, validation_share=0.0, algorithm="br", shortcut=True, restarts=1)
        return network.set_params(epochs=150).fit(taught, blend(taught, line)).terms_


def blend(x: Floats, wood_line: Linear) -> Floats:
    columns = dict(zip(ELEMENTS_AND_ASH, x.T, strict=True))
    general, friedl, for_coal = (
        CORRELATIONS[name].evaluate(columns, "dry")
        for name in ("channiwala-parikh", "friedl", "mason-gandhi")
    )
    carbon, hydrogen, _, oxygen, _, ash = x.T
    for_wood = 0.45 * wood_line.evaluate(x[:, [0, 1, 2, 5]]) + 0.35 * friedl + 0.2 * general
    # Wood and crops are rich in oxygen and poor in ash. Plastics, chars and coals lack the one, and sludges the other.
    woody = expit((oxygen - 0.5 * carbon) / 3) * expit((24 - ash) / 4)
    coaly = (
        expit((0.4 * carbon - oxygen) / 3) * expit((0.09 * carbon - hydrogen) / 0.5) * expit(hydrogen - 2.5)
    )
    return np.asarray(general + woody * (for_wood - general) + coaly * (for_coal - general) / 2)


def _made_up(x: Floats) -> Floats:
    """Mixtures of the measured fuels with each other, and with ash, plastic, char, protein and sulfur."""
    rng = np.random.default_rng(0)
    others = np.array(
        [
            [0, 0, 0, 0, 0, 100],
            [0, 0, 0, 0, 0, 100],
            [85.6, 14.4, 0, 0, 0, 0],
            [98, 1, 0, 1, 0, 0],
            [50, 7, 16, 25, 2, 0],
            [75, 4, 1, 2, 13, 5],
        ]
    )
    fuels = x[rng.integers(len(x), size=_MADE_UP_FUELS)]
    for added, most in (
        (np.vstack([others, others, x[:: len(x) // 6]]), (0.8, 0.8)),
        (others[:1], (0.4, 1.6)),
    ):
        share = 0.95 * rng.beta(*most, (_MADE_UP_FUELS, 1))
        fuels = (1 - share) * fuels + share * added[rng.integers(len(added), size=_MADE_UP_FUELS)]
    # Analyses close only roughly, and chlorine is not in them.
    return np.asarray(fuels * rng.normal(1, [0.03, 0.1, 0.1, 0.06, 0.1, 0.06], fuels.shape))
