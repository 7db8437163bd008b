"""Whether so many measured rows were left out that the figures of the rest prove nothing."""

import numpy as np

from hhv_codegen.model.status import Status
from hhv_trainer.tables.read_samples import Samples

_MAX_SHARE = 0.2


def too_many_left_out(samples: Samples, has_limit: bool) -> str | None:
    """A clause, if so. Summaries and samples that have no lab value yet were never there to compare.

    A sample whose analysis has a gap is no sign of a fault, and so counts only against a limit.
    """
    if samples.lab is None:
        return None
    measured = np.isfinite(samples.lab) & (samples.checked.status != Status.NO_RESULT)
    if not has_limit:
        measured &= samples.checked.status != Status.MISSING_INPUT
    lost, total = int(np.sum(measured & ~samples.counted)), int(measured.sum())
    if lost <= _MAX_SHARE * total:
        return None
    return f"{lost:,} of the {total:,} rows with a lab value had to be left out, so the rest prove little"
