"""An ONNX file gives what ONNX Runtime gives."""

import numpy as np
import onnxmltools
import onnxruntime
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from onnx import TensorProto, helper, numpy_helper
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import ensemble, linear_model, svm
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from hhv_codegen.errors import InputError, UnsupportedModelError
from hhv_codegen.importers import import_model
from tests.codegen.importers.samples import (
    assert_gives,
    beside_thresholds,
    table,
    targets,
    to_onnx,
    with_gaps,
)

pytestmark = pytest.mark.filterwarnings("ignore")
MLP = {"hidden_layer_sizes": (6, 4), "max_iter": 30, "solver": "lbfgs", "alpha": 1, "random_state": 0}
KINDS = {
    "forest": (
        make_pipeline(StandardScaler(), ensemble.RandomForestRegressor(3, max_depth=4)),
        "number several",
    ),
    "forest classes": (ensemble.RandomForestClassifier(5, max_depth=4), "two words"),
    "booster": (make_pipeline(MinMaxScaler(), ensemble.GradientBoostingRegressor(n_estimators=5)), "number"),
    "booster classes": (ensemble.GradientBoostingClassifier(n_estimators=4), "codes three"),
    "xgboost": (XGBRegressor(n_estimators=4), "number"),
    "xgboost classes": (XGBClassifier(n_estimators=4), "two three"),
    "lightgbm": (LGBMRegressor(n_estimators=4, verbose=-1), "number"),
    "lightgbm gamma": (LGBMRegressor(n_estimators=4, objective="gamma", verbose=-1), "number"),
    "lightgbm classes": (LGBMClassifier(n_estimators=4, verbose=-1), "two three"),
    "line": (make_pipeline(SimpleImputer(), RobustScaler(), linear_model.Ridge()), "number several"),
    "poisson": (make_pipeline(StandardScaler(), linear_model.PoissonRegressor()), "number"),
    "logistic": (make_pipeline(StandardScaler(), linear_model.LogisticRegression()), "codes words"),
    "liblinear": (svm.LinearSVC(), "two three"),
    "pls": (PLSRegression(2), "several"),
    "pca": (make_pipeline(SelectKBest(f_regression, k=3), PCA(2), linear_model.Ridge()), "number"),
    "network": (make_pipeline(StandardScaler(), MLPRegressor(**MLP)), "number"),
    "network classes": (
        make_pipeline(StandardScaler(), MLPClassifier(activation="logistic", **MLP)),
        "codes words",
    ),
}


def assert_as_runtime(graph, x, tmp_path, feed=None, whole=False):
    (path := tmp_path / "model.onnx").write_bytes(graph.SerializeToString())
    model = import_model(path, x)
    rows = beside_thresholds(model, np.asarray(x), repeats=1)
    rows = (rows.round() if whole else rows)[model.status(rows) >= 0]
    if model.accepts_missing or all(item.fill is not None for item in model.inputs):
        rows = np.vstack([rows, with_gaps(rows)])
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    *labels, scores = session.run(None, feed(rows) if feed else {session.get_inputs()[0].name: rows})
    if isinstance(scores, list):
        scores = [[row[label] for label in model.classes.labels] for row in scores]
    assert_gives(model, rows, scores, *labels)
    return model


@pytest.mark.parametrize(
    ("name", "target"), [(name, t) for name, (_, kinds) in KINDS.items() for t in kinds.split()]
)
def test_what_the_converters_write(name, target, tmp_path):
    x, y = table()
    x = x.astype(np.float32)
    estimator = KINDS[name][0].fit(x, targets(y)[target])
    convert = {"xgboost": onnxmltools.convert_xgboost, "lightgbm": onnxmltools.convert_lightgbm}.get(
        name.split()[0]
    )
    graph = (
        convert(estimator, initial_types=[("x", FloatTensorType([None, 4]))])
        if convert
        else to_onnx(estimator, x[:1])
    )
    assert_as_runtime(graph, x, tmp_path)


def test_a_column_for_each_input_gives_the_names(tmp_path):
    x, y = table()
    frame = pd.DataFrame(x.astype(np.float32), columns=list("abcd"))
    steps = make_column_transformer((StandardScaler(), ["c", "a"]), remainder="passthrough")
    graph = to_onnx(make_pipeline(steps, ensemble.ExtraTreesRegressor(2)).fit(frame, y), frame[:1])
    model = assert_as_runtime(
        graph, frame, tmp_path, lambda rows: dict(zip("abcd", rows.T[:, :, None], strict=True))
    )
    assert model.input_names == tuple("abcd")


def graph_of(nodes, constants=(), versions=(("", 17), ("ai.onnx.ml", 5))):
    ends = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, size])
        for name, size in (("x", 4), ("y", None))
    ]
    graph = helper.make_graph(nodes, "synthetic", ends[:1], ends[1:], constants)
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid(*item) for item in versions], ir_version=10
    )


def chain(*layers):
    """Each layer is an operator, its constants or their shapes, and its attributes."""
    random, nodes, constants = np.random.default_rng(0), [], []
    for number, (operator, *others) in enumerate(layers):
        attributes = others.pop() if others and isinstance(others[-1], dict) else {}
        names = [f"constant {number} {i}" for i in range(len(others))]
        arrays = [
            random.normal(0, 0.7, item) if isinstance(item, tuple) else np.array(item) for item in others
        ]
        constants += map(numpy_helper.from_array, (array.astype(np.float32) for array in arrays), names)
        last = "y" if number == len(layers) - 1 else f"value {number}"
        nodes.append(
            helper.make_node(
                operator, [f"value {number - 1}" if number else "x", *names], [last], **attributes
            )
        )
    return graph_of(nodes, constants)


NORMALISED = ("Sub", [[77, 0.5, -22, 0]]), ("Div", [10, 0.2, 10, 2])
TORCH = {"transB": 1}
NETWORKS = {
    "keras": [("MatMul", (4, 5)), ("Add", (5,)), ("Relu",), ("MatMul", (5, 1)), ("Add", (1,))],
    "keras, two classes": [("MatMul", (4, 5)), ("Tanh",), ("MatMul", (5, 1)), ("Add", (1,)), ("Sigmoid",)],
    "keras, three classes": [("MatMul", (4, 5)), ("Relu",), ("MatMul", (5, 3)), ("Softmax",)],
    "pytorch": [
        ("Flatten",),
        ("Gemm", (5, 4), (5,), TORCH),
        ("BatchNormalization", (5,), (5,), (5,), [1, 2, 3, 4, 5]),
        ("Relu",),
        ("Dropout",),
        ("Gemm", (2, 5), (2,), TORCH | {"alpha": 0.5, "beta": 2.0}),
    ],
    "mixed": [
        ("Gemm", (4, 5), (5,)),
        ("Sigmoid",),
        ("Gemm", (5, 3), (3,)),
        ("Tanh",),
        ("Gemm", (3, 1), (1,)),
    ],
    "ends in relu": [("MatMul", (4, 5)), ("Relu",), ("MatMul", (5, 2)), ("Relu",), ("Mul", [30.0])],
    "scaled sigmoid": [("MatMul", (4, 2)), ("Sigmoid",), ("Mul", [30, -2]), ("Add", [5.0])],
    "exp": [("MatMul", (4, 1)), ("Exp",), ("Sub", [1.0])],
}


@pytest.mark.parametrize("name", NETWORKS)
def test_dense_networks_in_the_operators_that_keras_and_pytorch_use(name, tmp_path):
    assert_as_runtime(chain(*NORMALISED, *NETWORKS[name]), table()[0], tmp_path)


@pytest.mark.parametrize("nan_is_true", [0, 1])
@pytest.mark.parametrize("mode", range(7))
def test_every_kind_of_split(mode, nan_is_true, tmp_path):
    def floats(*values):
        return numpy_helper.from_array(np.array(values, np.float32))

    node = helper.make_node(
        "TreeEnsemble",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=1,
        tree_roots=[0],
        nodes_modes=numpy_helper.from_array(np.array([mode, 0], np.uint8)),
        nodes_featureids=[3, 0],
        nodes_splits=floats(1, 70.3),
        nodes_missing_value_tracks_true=[nan_is_true, 0],
        nodes_truenodeids=[1, 0],
        nodes_trueleafs=[0, 1],
        nodes_falsenodeids=[2, 1],
        nodes_falseleafs=[1, 1],
        leaf_targetids=[0, 0, 0],
        leaf_weights=floats(1, 2, 4),
        **({"membership_values": floats(-2, 1, 3, np.nan)} if mode == 6 else {}),
    )
    # The runtime drops a value's fraction before it looks in a set, which the standard does not.
    assert_as_runtime(graph_of([node]), table()[0], tmp_path, whole=mode == 6)


@pytest.mark.parametrize(
    ("message", "layers"),
    [
        ("operators Gelu, LeakyRelu", [("LeakyRelu",), ("Gelu",)]),
        ("operator Softmax.*axis 0", [("Softmax", {"axis": 0})]),
        ("operator Add.*shape", [("Add", (4, 1))]),
        ("mix Relu", [("Relu",), ("MatMul", (4, 4)), ("Tanh",), ("MatMul", (4, 1))]),
    ],
)
def test_any_other_operator_or_use_is_refused_by_name(message, layers):
    with pytest.raises(UnsupportedModelError, match=message):
        import_model(chain(*layers), table()[0])


def test_a_file_cut_short(tmp_path):
    content = chain(*NETWORKS["keras"]).SerializeToString()
    for length in range(3, len(content) - 30, 17):
        (tmp_path / "cut").write_bytes(content[:length])
        with pytest.raises(InputError, match="ONNX model"):
            import_model(tmp_path / "cut", table()[0])
