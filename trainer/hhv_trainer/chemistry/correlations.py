"""Published formulas for the higher heating value, in MJ/kg from dry wt%."""

# ruff: noqa: E741 (O is oxygen)

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import Linear, Polynomial
from hhv_trainer.chemistry.bases import MOIST_BASES, dry_share
from hhv_trainer.chemistry.closure import rest_of_analysis
from hhv_trainer.chemistry.units import ENERGY_UNITS


@dataclass(frozen=True)
class Correlation:
    name: str
    title: str
    # Its parameters are named after the quantities that it needs.
    formula: Callable[..., Floats]

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.formula).parameters)

    def applies(self, names: Collection[str], basis: str) -> bool:
        """Whether these quantities give all that the formula needs, directly or by difference."""
        if basis in MOIST_BASES and "moisture" not in names:
            return False
        if "moisture" in self.needs and basis not in MOIST_BASES:
            return False
        return all(
            need in names or (need, basis) == ("ash", "daf") or rest_of_analysis(need, names, basis)
            for need in self.needs
        )

    def evaluate(self, columns: Mapping[str, Floats], basis: str) -> Floats:
        """MJ/kg on the columns' basis. A dry ash-free analysis counts as a dry fuel with no ash."""
        if not self.applies(columns, basis):
            raise InputError(f"{self.title} needs {', '.join(self.needs)}.")
        share = dry_share(basis, columns["moisture"]) if basis in MOIST_BASES else 1.0

        def dry(name: str) -> Floats:
            if (name, basis) == ("ash", "daf"):
                return np.zeros(1)
            if name in columns:
                return columns[name] / share
            rest = [columns[part] for part in rest_of_analysis(name, columns, basis) or ()]
            return np.asarray((100 - np.sum(rest, axis=0)) / share)

        with np.errstate(all="ignore"):
            values = self.formula(*map(dry, self.needs)) * share
        return np.where(np.isfinite(values), values, np.nan)

    def term(self, inputs: Sequence[str], basis: str) -> Linear | Polynomial | None:
        """The formula as a term over `inputs`, or None where it is no polynomial of degree two in them."""
        if not self.applies(inputs, basis):
            return None
        # Interpolation recovers the coefficients, with the change of basis and any difference folded in.
        width = len(inputs)
        x = np.random.default_rng(0).uniform(1, 12, ((width + 2) ** 2, width))
        y = self.evaluate(dict(zip(inputs, x.T, strict=True)), basis)
        products = [
            item for degree in (0, 1, 2) for item in combinations_with_replacement(range(width), degree)
        ]
        powers = np.array([[item.count(j) for j in range(width)] for item in products])
        design = (x[:, None, :] ** powers).prod(axis=2)
        weights = np.linalg.lstsq(design, y)[0]
        if not np.abs(design @ weights - y).max() < 1e-9:
            return None
        weights = weights.round(11) + 0.0
        if not weights[width + 1 :].any():
            return Linear(intercept=float(weights[0]), weights=weights[1 : width + 1])
        used = np.flatnonzero(weights[1:]) + 1
        return Polynomial(
            intercept=float(weights[0]), weights=weights[used], powers=powers[used], centres=np.zeros(width)
        )


def _combustibles(C: Floats, H: Floats, O: Floats, S: Floats) -> Floats:
    return C / 3 + H - (O - S) / 8


def _grummel_davies(C: Floats, H: Floats, O: Floats, S: Floats) -> Floats:
    return (0.9875 + 0.0152 * H) * _combustibles(C, H, O, S)


def _nhuchhen_salam_nonlinear(VM: Floats, FC: Floats, ash: Floats) -> Floats:
    x, y = VM / FC, ash / VM
    in_y = -11.2277 * y + 4.4953 * y**2 - 0.7223 * y**3 + 0.0383 * y**4
    return 20.7999 - 0.3214 * x + 0.0051 * x**2 + in_y + 0.0076 * FC / ash


_ROWS: tuple[tuple[str, str, Callable[..., Floats]], ...] = (
    ("dulong", "Dulong", lambda C, H, O, S: 0.3383 * C + 1.443 * (H - O / 8) + 0.0942 * S),
    ("boie", "Boie", lambda C, H, N, O, S: 0.3516 * C + 1.16225 * H - 0.1109 * O + 0.0628 * N + 0.10465 * S),
    (
        "channiwala-parikh",
        "Channiwala-Parikh",
        lambda C, H, N, O, S, ash: (
            0.3491 * C + 1.1783 * H + 0.1005 * S - 0.1034 * O - 0.0151 * N - 0.0211 * ash
        ),
    ),
    ("parikh", "Parikh 2005", lambda VM, FC, ash: 0.3536 * FC + 0.1559 * VM - 0.0078 * ash),
    # Published as received. It has no constant, so it keeps its form with every part taken per dry mass.
    (
        "majumder",
        "Majumder 2008",
        lambda VM, FC, ash, moisture: 0.35 * FC + 0.33 * VM - 0.03 * ash - 0.11 * moisture,
    ),
    (
        "sheng-azevedo",
        "Sheng-Azevedo",
        lambda C, H, ash: -1.3675 + 0.3137 * C + 0.7009 * H + 0.0318 * (100 - C - H - ash),
    ),
    ("mott-spooner", "Mott-Spooner", lambda C, H, O, S: 0.3361 * C + 1.419 * H - 0.1453 * O + 0.0942 * S),
    (
        "mott-spooner-high-oxygen",
        "Mott-Spooner for oxygen over 15%",
        lambda C, H, O, S, ash: (
            0.3361 * C + 1.419 * H - (0.1532 - 0.0007 * O / (1 - ash / 100)) * O + 0.0942 * S
        ),
    ),
    ("strache-lant", "Strache-Lant", lambda C, H, O, S: 0.3406 * C + 1.4324 * H - 0.1532 * O + 0.1047 * S),
    ("dhuart", "D'Huart", lambda C, H, O, S: 0.3391 * C + 1.4337 * H + 0.0931 * S - 0.1273 * O),
    ("gumz", "Gumz", lambda C, H, N, O, S: 0.3403 * C + 1.2432 * H + 0.0628 * N + 0.1909 * S - 0.0984 * O),
    ("grummel-davies", "Grummel-Davies", _grummel_davies),
    ("schuster", "Schuster", lambda C, H, O, S: (1.0632 + 0.001486 * O) * _combustibles(C, H, O, S)),
    (
        "mason-gandhi",
        "Mason-Gandhi",
        lambda C, H, N, O, S, ash: (
            ENERGY_UNITS["Btu/lb"] * (146.58 * C + 568.78 * H + 29.4 * S - 6.58 * ash - 51.53 * (O + N))
        ),
    ),
    (
        "friedl",
        "Friedl",
        lambda C, H, N: (3.55 * C**2 - 232 * C - 2230 * H + 51.2 * C * H + 131 * N + 20600) / 1000,
    ),
    (
        "nhuchhen-salam",
        "Nhuchhen-Salam, linear",
        lambda VM, FC, ash: 19.2880 - 0.2135 * VM / FC + 0.0234 * FC / ash - 1.9584 * ash / VM,
    ),
    ("nhuchhen-salam-nonlinear", "Nhuchhen-Salam, non-linear", _nhuchhen_salam_nonlinear),
    # The coal paper's Table 6. As printed, F1 and F3 miss by 10 MJ/kg or more, so these two are restored.
    ("F1", "F1 (corrected)", lambda C, H, O, S: 1.065 * _combustibles(C, H, O, S)),
    ("F2", "F2", lambda C, H, N, O, S: 0.3403 * C + 1.2432 * H - 0.0628 * N + 0.1909 * S - 0.0984 * O),
    ("F3", "F3 (corrected)", _grummel_davies),
    ("F4", "F4", lambda C, H, O, S: 0.3391 * C + 1.4357 * H + 0.0931 * S - 0.1237 * O),
    ("F5", "F5", lambda C, H, O, S: 0.3360 * C + 1.4180 * H + 0.0941 * S - 0.1530 * O + 0.00072 * O**2),
    ("F6", "F6", lambda C, H, O, S: 0.3360 * C + 1.4180 * H + 0.0941 * S - 0.1450 * O),
    ("F7", "F7", lambda C: 0.3850 * C - 0.1100),
    ("F8", "F8", lambda C, H, N, S: 0.4310 * C + 0.367 * H + 0.6450 * N + 0.2830 * S - 4.5420),
)

CORRELATIONS = {row[0]: Correlation(*row) for row in _ROWS}


def applicable(names: Collection[str], basis: str) -> list[Correlation]:
    return [item for item in CORRELATIONS.values() if item.applies(names, basis)]
