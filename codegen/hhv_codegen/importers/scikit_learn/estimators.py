"""Which reader each of scikit-learn's classes has."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.scikit_learn import kernels, smooth, trees, wrappers
from hhv_codegen.importers.scikit_learn.wrappers import Reader

_MODELS: dict[str, Reader] = {
    "BaseDecisionTree": trees.read_averaged,
    "ForestRegressor": trees.read_averaged,
    "ForestClassifier": trees.read_averaged,
    "BaseHistGradientBoosting": trees.read_histogram_booster,
    "BaseMultilayerPerceptron": smooth.read_network,
    "BaseLibSVM": kernels.read_support_vectors,
    "KernelRidge": kernels.read_kernel_ridge,
    "LinearClassifierMixin": smooth.read_linear_classifier,
    "LinearModel": smooth.read_linear,
    "BaseSGDRegressor": smooth.read_linear,
    "_GeneralizedLinearRegressor": smooth.read_linear,
    "_PLS": smooth.read_partial_least_squares,
    "IsotonicRegression": smooth.read_isotonic,
    "DummyRegressor": smooth.read_constant,
}
_WRAPPERS: dict[str, Callable[[Any, Reader], ImportedTerms]] = {
    "Pipeline": wrappers.read_pipeline,
    "TransformedTargetRegressor": wrappers.read_transformed_target,
    "BaseGradientBoosting": wrappers.read_gradient_booster,
    "_BaseVoting": wrappers.read_vote,
    "BaggingRegressor": wrappers.read_bagging,
    "BaggingClassifier": wrappers.read_bagging,
    "MultiOutputRegressor": wrappers.read_each_output,
    "OneVsRestClassifier": wrappers.read_each_output,
    "BaseSearchCV": wrappers.read_search,
    "RFE": wrappers.read_elimination,
    "RANSACRegressor": lambda wrapper, read: read(wrapper.estimator_),
}


def read_estimator(estimator: Any, read: Reader) -> ImportedTerms | None:
    """None for a class that has no reader. `read` reads a member, of whatever library."""
    for kind in (kind.__name__ for kind in type(estimator).__mro__):
        if kind in _MODELS or kind in _WRAPPERS:
            imported = _MODELS[kind](estimator) if kind in _MODELS else _WRAPPERS[kind](estimator, read)
            names = tuple(map(str, getattr(estimator, "feature_names_in_", ())))
            return replace(imported, input_names=names or imported.input_names)
    return None
