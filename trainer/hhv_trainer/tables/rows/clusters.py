"""Sources that a table does not name, but that show in its numbers."""

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_trainer.tables.rows.replicates import standardised

_MIN_CLUSTERS, _MAX_CLUSTERS = 3, 30
_MIN_CLUSTER_ROWS = 6
_CLUSTERED_ROWS = 800
# Rousseeuw's silhouette. One cloud of measured fuels scores up to about 0.5.
_CLEAR_SILHOUETTE = 0.6


def clusters(x: Floats) -> Ints | None:
    """Each row's cluster, if the rows fall into tight, separate ones, as the deliveries of a few mines do."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import cdist

    z = standardised(x)
    if len(z) < _MIN_CLUSTERS * _MIN_CLUSTER_ROWS or z.shape[1] < 2:
        return None
    drawn = z[np.random.default_rng(0).permutation(len(z))[:_CLUSTERED_ROWS]]
    tree, distances, rows = linkage(drawn, "ward"), cdist(drawn, drawn), np.arange(len(drawn))
    best, centres = _CLEAR_SILHOUETTE, None
    for count in range(_MIN_CLUSTERS, min(_MAX_CLUSTERS, len(drawn) // _MIN_CLUSTER_ROWS) + 1):
        label = fcluster(tree, count, "maxclust") - 1
        member = np.eye(label.max() + 1)[label]
        sizes, totals = member.sum(axis=0), distances @ member
        inside = totals[rows, label] / np.maximum(sizes[label] - 1, 1)
        outside = np.where(member > 0, np.inf, totals / sizes).min(axis=1)
        silhouette = np.mean(1 - np.minimum(inside / outside, 1))
        # A crowd with a few odd rows beside it also scores well.
        balanced = sizes.max() <= len(drawn) / 2 and np.sum(sizes >= _MIN_CLUSTER_ROWS) >= _MIN_CLUSTERS
        if silhouette > best and balanced:
            best, centres = silhouette, member.T @ drawn / sizes[:, None]
    return None if centres is None else np.asarray(cdist(z, centres).argmin(axis=1))
