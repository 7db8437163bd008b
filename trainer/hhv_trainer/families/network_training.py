"""Three ways to train a small network. Each yields the weights after every epoch, until it converges."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_trainer.families.huber import huber_weights

_FIRST_DAMPING, _MIN_DAMPING, _MAX_DAMPING = 1e-2, 1e-12, 1e10
_CONVERGED = 1e-6


class LeastSquaresProblem(Protocol):
    def errors(self, weights: Floats) -> Floats: ...

    def jacobian(self, weights: Floats) -> Floats: ...


def _damped_step(
    problem: LeastSquaresProblem, weights: Floats, row_weights: Floats, decay: Floats, damping: float
) -> tuple[Floats, Floats, float, float]:
    """One Marquardt step on Σ row_weights · error² + Σ decay · weight².

    Returns the new weights, the Gauss-Newton Hessian, the next damping, and the share by which the cost fell.
    """
    errors, jacobian = problem.errors(weights), problem.jacobian(weights)
    scaled = jacobian * np.sqrt(row_weights)[:, None]
    hessian = scaled.T @ scaled + np.diag(decay)
    gradient = (row_weights * errors) @ jacobian + decay * weights
    cost = row_weights @ errors**2 + decay @ weights**2
    while damping < _MAX_DAMPING:
        trial = weights - np.linalg.solve(hessian + damping * np.eye(len(weights)), gradient)
        trial_cost = row_weights @ problem.errors(trial) ** 2 + decay @ trial**2
        if trial_cost < cost:
            return trial, hessian, max(damping / 5, _MIN_DAMPING * len(errors)), 1 - trial_cost / cost
        damping *= 4
    return weights, hessian, damping, 0.0


def levenberg_marquardt(problem: LeastSquaresProblem, weights: Floats) -> Iterator[Floats]:
    rows = len(problem.errors(weights))
    damping, gain = _FIRST_DAMPING * rows, 1.0
    while gain > _CONVERGED:
        weights, _, damping, gain = _damped_step(problem, weights, np.ones(rows), 0 * weights, damping)
        yield weights


def bayesian_regularisation(
    problem: LeastSquaresProblem, weights: Floats, decayed: Bools, robust: bool, widest_prior: float
) -> Iterator[Floats]:
    """Levenberg-Marquardt with weight decay, set after each step to maximise MacKay's evidence.

    The decay is the noise's variance over the weights' prior variance, whose root is at most `widest_prior`.
    """
    rows = len(problem.errors(weights))
    row_weights = np.ones(rows)
    damping, strength, gain = _FIRST_DAMPING * rows, 0.01, 1.0
    while gain > _CONVERGED:
        decay = np.where(decayed, strength, 1e-4 * rows)
        weights, hessian, damping, gain = _damped_step(problem, weights, row_weights, decay, damping)
        errors = problem.errors(weights)
        if robust:
            row_weights = huber_weights(errors)
        # How far the data, and not the decay, determine each weight: from 0 to 1.
        determined = 1 - decay * np.diag(np.linalg.inv(hessian))
        noise = row_weights @ errors**2 / max(rows - determined.sum(), 1.0)
        wanted = noise * determined[decayed].sum() / (weights[decayed] @ weights[decayed] + 1e-12)
        # A sudden rise, on the evidence of weights that have not settled, would flatten the network for good.
        strength = float(min(max(wanted, noise / widest_prior**2, 1e-6), 1.3 * strength))
        yield weights


def scaled_conjugate_gradient(problem: LeastSquaresProblem, weights: Floats) -> Iterator[Floats]:
    """Møller's method (Neural Networks 6, 1993): conjugate directions, with no line search."""

    def cost_at(point: Floats) -> float:
        return float(np.mean(problem.errors(point) ** 2)) / 2

    def gradient_at(point: Floats) -> Floats:
        errors = problem.errors(point)
        return np.asarray(errors @ problem.jacobian(point) / len(errors))

    cost, gradient = cost_at(weights), gradient_at(weights)
    direction, scale, steps = -gradient, 1e-6, 0
    while gradient @ gradient > 1e-16 and scale < _MAX_DAMPING:
        if direction @ gradient >= 0:
            direction = -gradient
        length, slope = direction @ direction, direction @ gradient
        nudge = 5e-5 / np.sqrt(length)
        curvature = direction @ (gradient_at(weights + nudge * direction) - gradient) / nudge
        if curvature + scale * length <= 0:
            scale = float(-2 * curvature / length)
        step = -slope / (curvature + scale * length)
        trial = weights + step * direction
        trial_cost = cost_at(trial)
        agreement = 2 * (trial_cost - cost) / (step * slope)
        scale = scale * 4 if agreement < 0.25 else max(scale / 2, 1e-15) if agreement > 0.75 else scale
        if agreement > 0:
            weights, cost, previous, gradient = trial, trial_cost, gradient, gradient_at(trial)
            steps += 1
            carry = (previous - gradient) @ gradient / slope if steps % len(weights) else 0.0
            direction = carry * direction - gradient
            yield weights
