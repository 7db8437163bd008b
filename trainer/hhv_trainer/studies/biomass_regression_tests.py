"""Least squares with significance, input selection, and the four tests of its assumptions."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import integrate, stats

from hhv_codegen.arrays import Floats

# The biomass paper's level for keeping an input.
SIGNIFICANCE = 0.01
# From this many rows the Durbin-Watson statistic is as good as normal.
_NORMAL_FROM_ROWS = 100


@dataclass(frozen=True)
class Test:
    statistic: float
    p: float


@dataclass(frozen=True)
class Regression:
    # The intercept comes first in each of these three.
    coefficients: Floats
    standard_errors: Floats
    p: Floats
    residuals: Floats
    # An orthonormal basis of the design's columns.
    basis: Floats

    @property
    def freedom(self) -> int:
        return len(self.residuals) - len(self.coefficients)

    def shapiro_wilk(self) -> Test:
        """Are the residuals normal?"""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*N > 5000")
            return Test(*map(float, stats.shapiro(self.residuals)))

    def breusch_pagan(self) -> Test:
        """Is their spread the same for all inputs? This is Koenker's studentised form."""
        squares = self.residuals**2 - np.mean(self.residuals**2)
        statistic = len(squares) * np.sum((self.basis.T @ squares) ** 2) / (squares @ squares)
        return Test(float(statistic), float(stats.chi2.sf(statistic, len(self.coefficients) - 1)))

    def durbin_watson(self) -> Test:
        """Does a residual resemble the one in the row before? The p-value is one-sided."""
        rows = len(self.residuals)
        statistic = float(np.sum(np.diff(self.residuals) ** 2) / (self.residuals @ self.residuals))
        if rows < _NORMAL_FROM_ROWS:
            steps = np.diff(np.eye(rows) - self.basis @ self.basis.T, axis=0)
            eigenvalues = np.linalg.eigvalsh(steps.T @ steps)[-self.freedom :]
            return Test(statistic, _chance_below_zero(eigenvalues - statistic))
        # The first two moments need only the traces of MA and (MA)², where A sums squared steps.
        steps = np.diff(self.basis, axis=0)
        inner = steps.T @ steps
        bends = np.diff(steps, axis=0, prepend=0, append=0)
        trace = 2 * (rows - 1) - np.trace(inner)
        square_trace = 2 * (3 * rows - 4) - 2 * np.sum(bends**2) + np.sum(inner**2)
        mean = trace / self.freedom
        variance = 2 * (square_trace - trace * mean) / (self.freedom * (self.freedom + 2))
        return Test(statistic, float(stats.norm.cdf(statistic, mean, np.sqrt(variance))))

    def bonferroni_outlier(self) -> tuple[Test, int]:
        """The largest studentised residual, its p-value allowing for the number of rows, and its index."""
        unexplained = 1 - (self.basis**2).sum(axis=1)
        # A row that alone decides a coefficient has no residual to judge.
        own = np.divide(self.residuals**2, unexplained, np.zeros(len(unexplained)), where=unexplained > 1e-10)
        worst = int(own.argmax())
        others = (self.residuals @ self.residuals - own[worst]) / (self.freedom - 1)
        statistic = np.sign(self.residuals[worst]) * np.sqrt(own[worst] / others)
        p = 2 * len(own) * stats.t.sf(abs(statistic), self.freedom - 1)
        return Test(float(statistic), min(float(p), 1.0)), worst


def regress(x: Floats, y: Floats) -> Regression:
    """The columns of `x` must be independent, and at least two fewer than the rows."""
    basis, triangle = np.linalg.qr(np.column_stack([np.ones(len(y)), x]))
    inverse = np.linalg.inv(triangle)
    coefficients = inverse @ (basis.T @ y)
    residuals = y - basis @ (basis.T @ y)
    freedom = len(y) - len(coefficients)
    errors = np.sqrt((inverse**2).sum(axis=1) * (residuals @ residuals) / freedom)
    return Regression(
        coefficients, errors, 2 * stats.t.sf(np.abs(coefficients / errors), freedom), residuals, basis
    )


def independent_columns(x: Floats) -> list[int]:
    """The columns that the ones before them do not determine, as they do oxygen by difference."""
    kept: list[int] = []
    for column in np.flatnonzero(np.ptp(x, axis=0) > 0):
        if np.var(regress_out(x[:, kept], x[:, column])) > 1e-3 * np.var(x[:, column]):
            kept.append(int(column))
    return kept


def regress_out(x: Floats, y: Floats) -> Floats:
    """What a line on `x` leaves of `y`."""
    design = np.column_stack([np.ones(len(y)), x])
    left: Floats = y - design @ np.linalg.lstsq(design, y)[0]
    return left


def significant_columns(x: Floats, y: Floats) -> list[int]:
    """Drop the least significant input until all are significant. The last one stays in any case."""
    kept = independent_columns(x)
    while len(kept) > 1 and (p := regress(x[:, kept], y).p[1:]).max() > SIGNIFICANCE:
        del kept[int(p.argmax())]
    return kept


def _chance_below_zero(weights: Floats) -> float:
    """P(Σ weights · χ²₁ < 0), by Imhof's integral (1961)."""

    def integrand(u: float) -> float:
        damping = np.exp(-np.log1p((weights * u) ** 2).sum() / 4)
        return float(np.sin(np.arctan(weights * u).sum() / 2) * damping / u)

    return float(np.clip(0.5 - integrate.quad(integrand, 0, np.inf, limit=200)[0] / np.pi, 0, 1))
