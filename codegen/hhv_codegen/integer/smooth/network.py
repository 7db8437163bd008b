"""Dense networks of any depth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, bank_ranges, banks
from hhv_codegen.fixed_point.formulas import indexed
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.weighted_sums import (
    Dense,
    finest_scales,
    lower_dense,
    lower_shares,
    roundest_scales,
)
from hhv_codegen.fixed_point.words import Signals, affine_span, shifted
from hhv_codegen.integer.smooth.curve_tables import TANH_GAP, Curve, fit_curve
from hhv_codegen.integer.smooth.network_bound import Stage, error_span
from hhv_codegen.integer.smooth.part_spec import PartSpec
from hhv_codegen.model.terms import ACTIVATIONS, Network

# Beyond these, a loop over a table is nearly as fast as straight-line code, and far smaller.
_MAX_UNROLLED_WEIGHTS = 48
_MAX_UNROLLED_INPUTS = 4
# In bits. A finer curve is wasted on weights of 16 bits.
_FINEST_SHORT_PRECISION = 16
# A proof that misses its allowance by no more than this factor is tried again, with more pieces.
_NEAR_MISS = 1.3
_PROOF_EFFORTS = 1, 12


@dataclass(frozen=True, eq=False)
class Layer:
    dense: Dense
    # For tanh: how far right each neuron's sum moves to become a position on the curve. Negative is left.
    shifts: Ints
    # Limits on what the code adds to each sum, beyond its own error, and to each activation.
    before: Floats
    after: Floats
    # For ReLU: how far right every sum moves to become a word.
    drop: int = 0

    @property
    def banks(self) -> list[Ints]:
        rows = self.dense.rows
        if self.shifts.any():
            rows = np.column_stack([rows, self.shifts % 256])
        return banks(rows, self.dense.element_bytes)


@dataclass(frozen=True, eq=False)
class NetworkSum:
    template: ClassVar[str] = "network"
    label: str
    sums: tuple[int, ...]
    layers: list[Layer]
    # None for ReLU.
    curve: Curve | None
    # A row for each of the sums.
    output: Dense

    @property
    def shifts(self) -> Ints:
        return np.concatenate([np.zeros(1, np.int64), *(layer.shifts for layer in self.layers)])

    @property
    def errors(self) -> Floats:
        return self.output.error

    def neuron(self, depth: int, k: int) -> str:
        """Its formula in real values. Logistic neurons have been rewritten as tanh."""
        total = self.layers[depth].dense.formula(k, self.names_into(depth))
        return f"layer{depth}[{k}] = tanh({total})" if self.curve else f"layer{depth}[{k}] = max(0, {total})"

    def names_into(self, depth: int) -> list[str]:
        dense = self.layers[depth].dense if depth < len(self.layers) else self.output
        return indexed(f"layer{depth - 1}" if depth else "x", dense.weights.shape[1])

    def output_notes(self, row: int) -> list[str]:
        return self.output.notes(row, self.names_into(len(self.layers)))

    @property
    def tables(self) -> list[ConstantArray]:
        tables = [self.curve.table(f"{self.label}_curve")] if self.curve else []
        if not self.output.unrolled:
            for depth, layer in enumerate(self.layers):
                shift = ", then its shift" if layer.shifts.any() else ""
                purpose = f"For each neuron: its bias and weights{shift}."
                for n, (rows, neurons) in enumerate(zip(layer.banks, bank_ranges(layer.banks), strict=True)):
                    notes = map(partial(self.neuron, depth), neurons)
                    tables.append(layer.dense.table(f"{self.label}_layer{depth}_{n}", purpose, rows, notes))
            tables += [
                self.output.row_table(
                    f"{self.label}_output{row or ''}",
                    "The output's bias and weights.",
                    row,
                    self.output_notes(row),
                )
                for row in range(len(self.sums))
            ]
        return tables

    @property
    def stack_bytes(self) -> int:
        return sum(len(layer.shifts) for layer in self.layers) * self.output.width.bits // 8

    @property
    def code_bytes(self) -> float:
        if not self.output.unrolled:
            return 30 + 30 * len(self.sums) + 130 * len(self.layers) + 200 * bool(self.curve)
        products = self.output.products + sum(layer.dense.products for layer in self.layers)
        return {16: 40, 24: 90, 32: 50}[self.output.width.bits] * products + 40 * sum(
            len(layer.shifts) for layer in self.layers
        )

    @property
    def summary(self) -> str:
        sizes = [len(self.names_into(depth)) for depth in range(len(self.layers) + 1)]
        return f"a {'-'.join(map(str, sizes))}-{len(self.sums)} network of {'tanh' if self.curve else 'ReLU'} neurons"

    @property
    def numbers(self) -> Numbers:
        layers = tuple((layer.dense.numbers, layer.shifts) for layer in self.layers)
        # Revision 1 knows only the drop that fills a word, and leaves it out.
        drops = [layer.drop for layer in self.layers if not self.curve]
        drops = drops if set(drops) != {self.output.width.spare - 1} else []
        return "network", layers, self.curve.numbers if self.curve else None, self.output.numbers, *drops

    def run(self, x: Singles, words: Ints) -> Ints:
        width = self.output.width
        for layer in self.layers:
            sums = layer.dense.run(words)
            if self.curve is None:
                words = shifted(np.maximum(sums, 0), -layer.drop)
                continue
            position = shifted(np.abs(sums), np.minimum(-layer.shifts, 31))
            on_curve = position < self.curve.end
            gap = self.curve.run(position * on_curve) * on_curve
            words = np.where(sums < 0, gap, width.largest - gap)
        return self.output.run(words)


def network_span(network: Network, low: Floats, high: Floats) -> tuple[float, float]:
    for weights, biases in zip(network.weights, network.biases, strict=True):
        low, high = map(ACTIVATIONS[network.activation], affine_span(weights, biases, low, high))
    low, high = affine_span(network.output_weights, network.intercept, low, high)
    return float(low), float(high)


def lower_network(networks: Sequence[Network], spec: PartSpec) -> NetworkSum:
    """One for each sum, with the same hidden layers.

    The error allowed to each activation is halved until every output is within its allowance.
    """
    networks = [_as_tanh(item) if item.activation == "logistic" else item for item in networks]
    few = sum(weights.size for weights in networks[0].weights) <= _MAX_UNROLLED_WEIGHTS
    unrolled = spec.unrolled and few and len(spec.inputs.low) <= _MAX_UNROLLED_INPUTS
    for short in spec.short_choices(unrolled, [*networks[0].weights, networks[0].output_weights]):
        finest = _FINEST_SHORT_PRECISION if short else spec.inputs.width.bits
        for precision_bits in range(6, finest + 1):
            part = _lower(networks, spec, 2.0**-precision_bits, unrolled, short)
            if (part.errors <= spec.allowances).all():
                return part
            if part.curve is None:
                break
    return part


def _as_tanh(network: Network) -> Network:
    """The same function, since logistic(z) = (1 + tanh(z / 2)) / 2."""
    later = list(zip(network.weights, network.biases, strict=True))[1:]
    return replace(
        network,
        activation="tanh",
        weights=(network.weights[0] / 2, *(weights / 4 for weights, _ in later)),
        biases=(network.biases[0] / 2, *(biases / 2 + weights.sum(axis=0) / 4 for weights, biases in later)),
        output_weights=network.output_weights / 2,
        intercept=network.intercept + network.output_weights.sum() / 2,
    )


def _lower(
    networks: Sequence[Network], spec: PartSpec, precision: float, unrolled: bool, short: bool
) -> NetworkSum:
    network, signals = networks[0], spec.inputs.signals
    output_weights = np.column_stack([item.output_weights for item in networks])
    curve = None
    if network.activation == "tanh":
        end = math.log(2 / precision) / 2
        curve = fit_curve(
            TANH_GAP, end, precision, signals.width, straight_segments=800 if spec.unrolled else 0
        )

    # How much each neuron can move an output, in proportion to what that is allowed.
    influences = [(np.abs(output_weights) * (spec.allowances[0] / spec.allowances)).max(axis=1)]
    for weights in reversed(network.weights[1:]):
        influences.insert(0, np.abs(weights) @ influences[0])

    layers = []
    for weights, biases, influence in zip(network.weights, network.biases, influences, strict=True):
        if curve is None:
            layer, signals = _relu_layer(weights, biases, signals, unrolled, short)
        else:
            wanted = precision * influence.mean() / np.maximum(influence, 1e-300)
            layer, signals = _tanh_layer(weights, biases, signals, unrolled, short, curve, wanted)
        layers.append(layer)
    intercepts = np.array([item.intercept for item in networks])
    output = lower_shares(output_weights, intercepts, signals, spec.units, unrolled, short)
    if spec.revision >= 2 and layers:
        # No proof takes away what the last activations and the output's own sum lose.
        least = output.noise + layers[-1].after @ np.abs(output_weights)
        if (least <= spec.allowances).all():
            stages = [Stage(layer.dense, layer.before, layer.after) for layer in layers]
            for effort in _PROOF_EFFORTS:
                span = error_span(network.activation, spec.inputs.signals, stages, output, effort)
                proven = output.centred(*span, spec.units)
                if not 1 < (proven.error / spec.allowances).max() <= _NEAR_MISS:
                    break
            output = proven
    return NetworkSum(spec.label, spec.sums, layers, curve, output)


def _relu_layer(
    weights: Floats, biases: Floats, signals: Signals, unrolled: bool, short: bool
) -> tuple[Layer, Signals]:
    width, zeros = signals.width, np.zeros(len(biases), np.int64)
    scales = finest_scales(weights, biases, signals, short)
    if short:
        scales = roundest_scales(weights, signals, scales)
    dense = lower_dense(weights, biases, signals, scales, unrolled, short)
    highest = signals.middle @ weights + biases + signals.radius @ np.abs(weights) + dense.own_error
    drop = width.spare - 1
    if short:
        # These sums are far from filling 32 bits.
        drop = min(max(math.frexp((highest * scales).max() + 1)[1] - width.bits, 0), drop)
    step = 2.0**drop / scales
    high = np.clip(np.ceil(highest / step), 0, width.largest).astype(np.int64)
    layer = Layer(dense, zeros, 0 * step, step / 2, drop)
    return layer, Signals(width, step / 2, step, zeros, high, dense.error + step / 2)


def _tanh_layer(
    weights: Floats,
    biases: Floats,
    signals: Signals,
    unrolled: bool,
    short: bool,
    curve: Curve,
    wanted: Floats,
) -> tuple[Layer, Signals]:
    width = signals.width
    position_scale = 2.0 ** (curve.step_bits + curve.fraction_bits)
    max_shifts = np.clip(
        np.floor(np.log2(finest_scales(weights, biases, signals, short) / position_scale)), -127, 24
    ).astype(np.int64)
    # Shifting is slow on AVR, so a neuron takes no more of it than its precision needs.
    shifts = np.minimum(max_shifts, 0)
    while True:
        dense = lower_dense(weights, biases, signals, np.ldexp(position_scale, shifts), unrolled, short)
        coarse = (dense.own_error > wanted) & (shifts < max_shifts)
        if not coarse.any():
            break
        shifts = shifts + coarse
    beyond = TANH_GAP.function(np.array(len(curve.coefficients) / 2**curve.step_bits))
    step = np.full(len(biases), 1 / width.half)
    activation = max(curve.error, float(beyond)) + step / 2
    # tanh's slope is at most 1, so an error in its argument does not grow.
    error = np.minimum(dense.error + (shifts > 0) / position_scale + activation, 2.0)
    zeros = np.zeros_like(shifts)
    return Layer(dense, shifts, (shifts > 0) / position_scale, activation), Signals(
        width, step / 2 - 1, step, zeros, zeros + width.largest, error
    )
