"""Synthetic tables whose columns are the awkward kinds: large, small, negative and around zero."""

import numpy as np
from sklearn import linear_model

from hhv_codegen.model.terms import Forest


def table(rows=200, seed=0):
    random = np.random.default_rng(seed)
    x = np.column_stack(
        [
            random.uniform(60, 95, rows).round(1),
            random.uniform(0.1, 0.9, rows).round(2),
            random.uniform(-40, -5, rows),
            random.integers(-3, 4, rows),
        ]
    )
    y = 0.3 * x[:, 0] + 4 * np.sin(6 * x[:, 1]) + 0.05 * x[:, 2] * x[:, 3] + 2 * (x[:, 3] < 0)
    return x, y + random.normal(0, 0.2, rows)


def with_gaps(x, seed=1):
    return np.where(np.random.default_rng(seed).random(x.shape) < 0.15, np.nan, x).astype(x.dtype)


def beside_thresholds(model, x, repeats=3):
    """The rows of `x`, and others with one input on a threshold or up to two float32 steps from it."""
    random = np.random.default_rng(2)
    blocks = [x.astype(np.float32)]
    for forest in (term for term in model.terms if isinstance(term, Forest)):
        for j in range(x.shape[1]):
            on = np.unique(forest.threshold[forest.feature == j]).astype(np.float32)
            on = on[np.abs(on) < 1e30]
            up, down = np.nextafter(on, np.float32(np.inf)), np.nextafter(on, np.float32(-np.inf))
            values = np.tile(np.concatenate([down, on, up, np.nextafter(up, up + 1), [-0.0]]), repeats)
            rows = blocks[0][random.integers(len(x), size=len(values))]
            rows[:, j] = values
            blocks.append(rows)
    return np.vstack(blocks)


def counts(rows=2000, seed=0):
    """Three whole ADC counts, and a quantity that depends on them."""
    random = np.random.default_rng(seed)
    x = random.integers([300, 280, 180], [701, 411, 671], (rows, 3))
    return x, 0.2 * x[:, 0] + 30 * np.sin(x[:, 1] / 15) + x[:, 2] ** 2 / 3000 + random.normal(0, 3, rows)


def targets(y):
    """One target of each kind, made from `y`."""
    share = (y - y.min() + 1) / (np.ptp(y) + 2)
    third = np.digitize(y, np.quantile(y, [0.3, 0.7]))
    return {
        "number": y,
        "share": share,
        "several": np.column_stack([y, 100 * np.sin(y / 3), share]),
        "positives": np.column_stack([y, share]),
        "two": (third > 0).astype(int),
        "three": third,
        "words": np.array(["peat", "coal", "wood"])[third],
        "codes": np.array([40, -3])[third % 2],
    }


def assert_gives(model, rows, expected, labels=None):
    """The model accepts nearly all of `rows`, and there gives the library's values and classes."""
    accepted = model.status(rows) >= 0
    assert accepted.mean() > 0.9
    if expected is not None:
        expected = np.asarray(expected, np.float64)[accepted]
        values = model.reference(rows)[accepted]
        np.testing.assert_allclose(values, expected.reshape(values.shape), rtol=0, atol=model.tolerance / 5)
    if labels is not None:
        # Where classes tie, the library's own rounding decides.
        sums = np.sort(model.sums(rows))
        clear = accepted & ((np.abs(sums[:, 0]) if sums.shape[1] == 1 else sums[:, -1] - sums[:, -2]) > 1e-6)
        assert clear.mean() > 0.7
        assert (
            np.array(model.classes.labels)[model.classify(rows)][clear].tolist()
            == np.ravel(labels)[clear].tolist()
        )


def as_meant(rows, data):
    """In float64, what each value's float32 stands for: the value in `data`, or else its shortest decimal."""
    meant = rows.astype(np.float32).astype(str).astype(np.float64)
    for j, column in enumerate(data.T):
        known = dict(zip(column.astype(np.float32), column, strict=True))
        meant[:, j] = [known.get(np.float32(value), value) for value in meant[:, j]]
    return meant


def to_onnx(estimator, row):
    # skl2onnx 1.20 imports two classes that scikit-learn 1.10 no longer has.
    for name in ("PassiveAggressiveClassifier", "PassiveAggressiveRegressor"):
        if not hasattr(linear_model, name):
            setattr(linear_model, name, type(name, (), {}))
    import skl2onnx

    return skl2onnx.to_onnx(estimator, row)
