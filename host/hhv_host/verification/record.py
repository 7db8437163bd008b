"""The result of holding a device to a model."""

from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, Self

import numpy as np

from hhv_codegen.arrays import Floats


@dataclass(frozen=True)
class DeviceFacts:
    board: str
    app: str
    release: str
    protocol: int
    self_test_passed: bool


@dataclass(frozen=True)
class Timing:
    median: float
    max: float


@dataclass(frozen=True)
class LabErrors:
    rows: int
    bias: float
    rmse: float
    mae: float
    max_rmse: float | None
    file: str
    # The figures are in the model's unit and on this basis, which is the table's.
    basis: str
    table_unit: str


@dataclass(frozen=True)
class OutputErrors:
    name: str
    unit: str
    bound: float
    max_error: float


@dataclass(frozen=True)
class Points:
    """The values for each vector, with NaN where there is none. Several outputs are columns."""

    reference: Floats
    device: Floats
    lab: Floats


@dataclass(frozen=True, kw_only=True)
class Verification:
    """The fields are the keys of `hhv verify --json`, but for `points` and any empty `outputs` or `classes`."""

    failures: list[str]
    remarks: list[str] = field(default_factory=list)
    checked_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    hhvkit: str = field(default_factory=lambda: version("hhvkit"))
    port: str
    device: DeviceFacts
    name: str
    model_id: str
    unit: str
    basis: str

    # The rest keep these values when the device does not hold the model.
    device_model_id: str | None = None
    program_id: str | None = None
    recipe: str | None = None
    bound: float | None = None
    proven: bool = False
    bits_compared: bool = False
    rows: int = 0
    mismatches: int = 0
    max_error: float | None = None
    # For several outputs, `bound` and `max_error` are the largest of these.
    outputs: list[OutputErrors] = field(default_factory=list)
    # A classifier's. Each vector's class was compared too.
    classes: list[str] = field(default_factory=list)
    microseconds: Timing | None = None
    lab: LabErrors | None = None
    # What the application adds, such as a meter's site offset.
    notes: dict[str, str] = field(default_factory=dict)
    points: Points = field(default=Points(np.empty(0), np.empty(0), np.empty(0)), repr=False, compare=False)

    @property
    def passed(self) -> bool:
        return self.rows > 0 and not self.failures

    def with_remark(self, remark: str) -> Self:
        return replace(self, remarks=[*self.remarks, remark])

    def summary(self) -> dict[str, Any]:
        """As plain data."""
        plain = asdict(self)
        for key in ("points", *(key for key in ("outputs", "classes") if not plain[key])):
            del plain[key]
        return {"passed": self.passed, **plain}
