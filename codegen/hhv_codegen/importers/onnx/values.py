"""What a tensor of an ONNX graph holds, as a function of the model's inputs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hhv_codegen.arrays import Floats
from hhv_codegen.importers.imported_terms import ImportedTerms, networks
from hhv_codegen.importers.steps import Step, chained, selection
from hhv_codegen.model.terms import Activation


class NotSupportedError(Exception):
    """Says why. The graph's reader adds the operator's name."""


@dataclass(frozen=True, eq=False)
class Flow:
    """The inputs through each layer's step and activation, and then through `step`."""

    step: Step
    layers: tuple[tuple[Step, Activation], ...] = ()

    @property
    def width(self) -> int:
        return len(self.step.sources)

    def then(self, step: Step) -> "Flow":
        return replace(self, step=chained(self.step, step))

    def activated(self, activation: Activation) -> "Flow":
        return Flow(selection(self.width), (*self.layers, (self.step, activation)))

    def as_model(self) -> ImportedTerms:
        matrix, offsets = _affine(self.step)
        if not self.layers or self.layers[-1][1] != "logistic":
            return self._network()
        # A sigmoid that nothing mixes afterwards is a link.
        before = Flow(self.layers[-1][0], self.layers[:-1])
        if matrix.tolist() == [[-1, 1]] and offsets.tolist() == [1, 0]:
            return before._network().linked("logistic").classifying([0, 1])
        if np.array_equal(matrix != 0, np.eye(self.width)):
            return before._network().linked("logistic").scaled(matrix.diagonal(), offsets)
        return self._network()

    def _network(self) -> ImportedTerms:
        steps = [step for step, _ in self.layers] + [self.step]
        first = steps[0]
        # The first step is kept apart, since it may fill gaps.
        layers = [(np.eye(len(first.sources)), np.zeros(len(first.sources))), *map(_affine, steps[1:])]
        kinds = [activation for _, activation in self.layers]
        if len(set(kinds)) > 1:
            if "relu" in kinds:
                raise NotSupportedError("a network's hidden layers cannot mix Relu with Tanh or Sigmoid")
            for i in (i for i, kind in enumerate(kinds) if kind == "logistic"):
                # sigmoid(z) = (1 + tanh(z / 2)) / 2
                (weights, biases), (after, after_biases) = layers[i : i + 2]
                layers[i : i + 2] = (
                    (weights / 2, biases / 2),
                    (after / 2, after_biases + after.sum(axis=0) / 2),
                )
            kinds = ["tanh"]
        terms = networks(layers, kinds[0] if kinds else None)
        return ImportedTerms(
            terms, len(first.sources), "ONNX network" if kinds else "ONNX linear model"
        ).behind(first)


@dataclass(frozen=True, eq=False)
class Choice:
    """The label of the class with the largest score."""

    scores: ImportedTerms
    labels: tuple[Any, ...]


Value = NDArray[Any] | Flow | ImportedTerms | Choice


def as_model(value: Value) -> ImportedTerms:
    if isinstance(value, Flow):
        return value.as_model()
    if not isinstance(value, ImportedTerms):
        raise NotSupportedError("it is given a constant or a label, not scores")
    return value


def as_flow(value: Value) -> Flow:
    if not isinstance(value, Flow):
        raise NotSupportedError("it is supported only on the inputs and on dense layers")
    return value


def as_constant(value: Value) -> NDArray[Any]:
    if not isinstance(value, np.ndarray):
        raise NotSupportedError("its other inputs must be constants")
    return value


def _affine(step: Step) -> tuple[Floats, Floats]:
    assert step.affine is not None
    return step.affine
