"""Net heating value at constant pressure, by the formula of ISO 18125 and ISO 1928. Values are in MJ/kg."""

from typing import TypeVar

import numpy as np

from hhv_codegen.arrays import Floats

Values = TypeVar("Values", float, Floats)

# At each share of volatile matter in the combustible matter, the wt% of that matter that is hydrogen, and that is
# oxygen or nitrogen. recipes/hydrogen.py fits them.
VOLATILE_SHARES = (0.05, 0.15, 0.3, 0.42, 0.5, 0.62, 0.8, 0.95)
ELEMENTS_BY_SHARE = (
    (1.89, 4.41, 5.24, 5.51, 5.31, 5.27, 5.94, 6.89),
    (3.38, 4.23, 6.1, 12.17, 17.11, 25.07, 46.4, 33.67),
)
# The median of the US coals.
TYPICAL_COAL_SHARE = 0.42


def net_dry(gross_dry: Values, hydrogen: Values, oxygen: Values, nitrogen: Values) -> Values:
    """The elements are in wt% of the dry fuel."""
    return gross_dry - 0.2122 * hydrogen - 0.0008 * (oxygen + nitrogen)


def net_moist(net_dry: Values, moisture: Values) -> Values:
    """The moisture both dilutes the fuel and takes heat to evaporate."""
    return net_dry * (1 - moisture / 100) - 0.02443 * moisture


def estimated_elements(combustible: Floats, volatile_share: Floats | float) -> tuple[Floats, Floats]:
    """Hydrogen, and oxygen plus nitrogen, in wt% on the basis of `combustible`, which is VM + FC."""
    hydrogen, others = (np.interp(volatile_share, VOLATILE_SHARES, row) for row in ELEMENTS_BY_SHARE)
    return hydrogen * combustible / 100, others * combustible / 100
