"""The M5 model tree (Quinlan 1992; Wang and Witten 1997): split, prune, then smooth."""

from dataclasses import dataclass, field

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.model.terms import LEAF, Forest, floor_to_float32
from hhv_trainer.families.base import Task, TermRegressor, Terms

_MIN_ROWS_TO_SPLIT = 4
# A node whose deviation is below this share of the whole table's is not split.
_SETTLED = 0.05
# Each side of a split keeps at least this share of the rows, which also bounds the depth.
_MIN_SHARE = 0.2
_SMOOTHING = 15


@dataclass
class _Node:
    rows: int
    # The intercept, then a slope for each input.
    line: Floats
    squared_error: float
    parameters: int
    # The inputs tested at or below this node before pruning: the only ones that its line may use.
    tested: frozenset[int] = frozenset()
    feature: int = LEAF
    threshold: float = 0.0
    children: list["_Node"] = field(default_factory=list)

    @property
    def expected_error(self) -> float:
        """The training error, inflated for the number of parameters that were fitted to reach it."""
        spare = self.rows - self.parameters
        inflation = (self.rows + 2 * self.parameters) / spare if spare > 0 else 10.0
        return inflation * float(np.sqrt(self.squared_error / self.rows))


class ModelTree(TermRegressor):
    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        tree = _flatten(_grow(x, y, _SETTLED * float(y.std())))
        self.settings_ = {"leaves": int(np.sum(tree.feature == LEAF))}
        return (tree,)


def model_tree(task: Task) -> TermRegressor:
    return ModelTree()


def _grow(x: Floats, y: Floats, settled: float) -> _Node:
    """The pruned subtree for these rows."""
    split = _best_split(x, y) if len(y) >= _MIN_ROWS_TO_SPLIT and y.std() > settled else None
    if split is None:
        return _leaf(x, y, frozenset())
    feature, threshold = split
    goes_left = x[:, feature] <= threshold
    left, right = (_grow(x[side], y[side], settled) for side in (goes_left, ~goes_left))
    leaf = _leaf(x, y, left.tested | right.tested | {feature})
    subtree = _Node(
        rows=len(y),
        line=leaf.line,
        squared_error=left.squared_error + right.squared_error,
        parameters=left.parameters + right.parameters + 1,
        tested=leaf.tested,
        feature=feature,
        threshold=threshold,
        children=[left, right],
    )
    return leaf if leaf.expected_error <= max(subtree.expected_error, 1e-4 * settled) else subtree


def _best_split(x: Floats, y: Floats) -> tuple[int, float] | None:
    """The split that most reduces the standard deviation of the target."""
    rows = len(y)
    order = np.argsort(x, axis=0, kind="stable")
    values, targets = np.take_along_axis(x, order, axis=0), (y - y.mean())[order]
    sums, squares = np.cumsum(targets, axis=0), np.cumsum(targets**2, axis=0)
    left = np.arange(1, rows)[:, None]

    def weighted_deviation(count: Ints, total: Floats, square: Floats) -> Floats:
        return np.sqrt(np.maximum(count * square - total**2, 0.0))

    remaining = weighted_deviation(left, sums[:-1], squares[:-1]) + weighted_deviation(
        rows - left, sums[-1] - sums[:-1], squares[-1] - squares[:-1]
    )
    allowed = (values[:-1] < values[1:]) & (np.minimum(left, rows - left) >= max(2, int(_MIN_SHARE * rows)))
    if not allowed.any():
        return None
    place, feature = np.unravel_index(np.where(allowed, remaining, np.inf).argmin(), allowed.shape)
    midway = values[place : place + 2, feature].mean(keepdims=True)
    return int(feature), float(floor_to_float32(midway)[0])


def _leaf(x: Floats, y: Floats, tested: frozenset[int]) -> _Node:
    """A line on the tested inputs, less those that do not pay for their parameter (Mallows's criterion)."""
    rows = len(y)
    means, spreads, target = x.mean(axis=0), x.std(axis=0), y - y.mean()
    kept = sorted(tested)
    slopes, error, noise = np.zeros(0), float(target @ target), None
    while kept:
        scaled = (x[:, kept] - means[kept]) / spreads[kept]
        inverse = np.linalg.inv(scaled.T @ scaled + 1e-8 * rows * np.eye(len(kept)))
        weights = inverse @ (scaled.T @ target)
        left_over = float(np.sum((target - scaled @ weights) ** 2))
        harm = weights**2 / np.diag(inverse)
        # Slopes that cancel each other, as on an analysis that sums to 100, would not extrapolate.
        unstable = np.abs(weights).max() > 1.5 * y.std() or len(kept) >= rows - 1
        if not unstable:
            noise = left_over / (rows - len(kept) - 1) if noise is None else noise
            if harm.min() >= 2 * noise:
                slopes, error = weights / spreads[kept], left_over
                break
        del kept[int(harm.argmin())]
    line = np.zeros(1 + x.shape[1])
    line[1:][kept] = slopes
    line[0] = y.mean() - means @ line[1:]
    return _Node(rows, line, error, len(kept) + 1, tested)


def _flatten(root: _Node) -> Forest:
    """Smoothing blends a leaf's line with each ancestor's, and a blend of lines is one line."""
    # Each node comes with the sum of its ancestors' blended lines, and the weight that they leave to it.
    queue = [(root, np.zeros_like(root.line), 1.0)]
    first_child, lines = [], []
    for node, inherited, weight in queue:
        first_child.append(len(queue) if node.children else LEAF)
        lines.append(np.zeros_like(inherited) if node.children else inherited + weight * node.line)
        for child in node.children:
            own = child.rows / (child.rows + _SMOOTHING)
            queue.append((child, inherited + weight * (1 - own) * node.line, weight * own))
    left, table = np.array(first_child), np.array(lines)
    return Forest(
        intercept=0.0,
        roots=np.zeros(1, np.int64),
        feature=np.array([node.feature for node, _, _ in queue]),
        threshold=np.array([node.threshold for node, _, _ in queue]),
        left=left,
        right=np.where(left == LEAF, LEAF, left + 1),
        missing_left=np.zeros(len(queue), bool),
        value=table[:, 0],
        slopes=table[:, 1:],
    )
