"""One fuel, typed instead of saved in a file."""

import re
from collections.abc import Mapping

from hhv_codegen.errors import InputError
from hhv_trainer.tables.options import TableData

Sample = str | Mapping[str, float | str]

# A comma ends a value only where a name follows, so that 69,7 and "C (%, db)" stay whole.
_PAIR = re.compile(r"\s*([^=]+?)\s*=\s*([^=]*?)\s*(?:[,;]\s*(?=[^\d\s][^=]*=)|[,;]?\s*$)")


def table_or_sample(data: TableData | None, sample: Sample | None) -> TableData:
    """A sample is a table of one row, so its names may carry a basis and a unit as headers do."""
    if data is not None and sample is None:
        return data
    if data is not None or sample is None:
        raise InputError("Give either a table or one fuel, as in --sample C=69.7,H=4.52,N=1.2.")
    pairs = _pairs(sample) if isinstance(sample, str) else list(sample.items())
    names = [name for name, _ in pairs]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--sample gives {repeated[0]} twice.")
    return {name: [value] for name, value in pairs}


def _pairs(text: str) -> list[tuple[str, float | str]]:
    pairs: list[tuple[str, float | str]] = []
    position = 0
    while not pairs or position < len(text):
        pair = _PAIR.match(text, position)
        if pair is None:
            raise InputError(f"--sample {text[:200]!r} should look like C=69.7,H=4.52,N=1.2.")
        pairs.append((pair[1], pair[2]))
        position = pair.end()
    return pairs
