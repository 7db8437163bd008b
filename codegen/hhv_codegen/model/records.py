"""What a model says of its inputs and its answer."""

from msgspec import Struct

from hhv_codegen.model.terms import Term

Range = tuple[float, float]


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Defaults stay out of the file, so a field added later leaves the ids of older models as they are."""


class Input(Record, frozen=True, kw_only=True):
    name: str
    unit: str = ""
    accepted: Range
    trained: Range | None = None
    # Stands in for NaN, as a float32, before anything else is done.
    fill: float | None = None
    # Values that count as NaN, such as -999.
    missing: Range | None = None
    # The training data had no gap here, so one that is accepted is unusual. It has no part in the model's id,
    # since the same estimator and rows must give the id that devices of release 0.1.0 report.
    complete: bool = False


class Constraint(Record, frozen=True, kw_only=True):
    """Limits on Σ weights[j] · x[j]: unusable outside `accepted`, and unlike the training data outside `trained`."""

    name: str
    weights: tuple[float, ...]
    accepted: Range | None = None
    trained: Range | None = None


class Target(Record, frozen=True, kw_only=True):
    name: str
    unit: str = ""
    basis: str = ""


class Output(Record, frozen=True, kw_only=True):
    """One of several. The tolerances keep their proportions when the model's is changed."""

    name: str
    unit: str = ""
    tolerance: float = 1.0


class Interval(Record, frozen=True, kw_only=True):
    """The prediction ± max(`half_width`, the sum of `terms`) holds the true value with probability `level`."""

    level: float
    half_width: float
    terms: tuple[Term, ...] = ()
