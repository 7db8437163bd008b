"""What the host needs from a device, whichever protocol it speaks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, get_args

from hhv_codegen.arrays import Singles
from hhv_codegen.errors import InputError

Parity = Literal["none", "even", "odd"]
PARITIES = get_args(Parity)


@dataclass(frozen=True)
class LineSettings:
    """The user's choices for the serial line. None stands for the protocol's default."""

    baud: int | None = None
    parity: Parity | None = None
    unit: int | None = None

    def __post_init__(self) -> None:
        if self.baud is not None and self.baud < 1:
            raise InputError(f"A baud rate is a positive number, not {self.baud}.")
        if self.parity not in (None, *PARITIES):
            raise InputError(f"The parity is one of {', '.join(PARITIES)}, not {self.parity!r}.")
        if self.unit is not None and not 1 <= self.unit <= 247:
            raise InputError(f"A Modbus unit address is 1 to 247, not {self.unit}.")


@dataclass(frozen=True, kw_only=True)
class DeviceModel:
    """A model as the device describes it. A protocol may leave the names and the units empty."""

    index: int
    id: str
    program_id: str
    recipe: str
    max_error: float
    proven: bool
    name: str = ""
    unit: str = ""
    basis: str = ""
    inputs: tuple[str, ...] = ()
    # What the application adds, such as a meter's site offset.
    notes: Mapping[str, str] = field(default_factory=dict)

    @property
    def offset(self) -> float:
        """What a meter adds to this model's answers before it shows them."""
        return float(self.notes.get("offset", "0").split()[0])


@dataclass(frozen=True, kw_only=True)
class Description:
    protocol: int
    app: str
    self_test_passed: bool
    models: tuple[DeviceModel, ...]
    board: str = ""
    release: str = ""
    # The id of the model that a controller serves its PLC from, or zeros. None for other devices.
    served_id: str | None = None

    @property
    def served(self) -> DeviceModel | None:
        return next((held for held in self.models if held.id == self.served_id), None)


class Answer(NamedTuple):
    """One prediction. The floats are the device's float32 values, exactly."""

    status: int
    value: float
    low: float
    high: float
    microseconds: int


class Client(Protocol):
    """An open connection. It does its own retrying, and raises `DeviceError` when it gives up."""

    def describe(self) -> Description:
        """Ask the device afresh."""

    def answer(self, index: int, row: Singles) -> Answer:
        """The answer of model `index` to this very row, with no site offset and no effect on a process."""

    def close(self) -> None: ...


class VirtualBoard(Protocol):
    """A running simulator."""

    port: str

    def ask(self, line: str) -> str:
        """Run one control command, such as "reset", and return its answer."""

    def wait(self) -> None:
        """Return only if the simulator dies."""

    def close(self) -> None: ...
