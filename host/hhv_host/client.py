"""What the host needs from a device, whichever protocol it speaks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, get_args

from hhv_codegen.arrays import Singles
from hhv_codegen.errors import InputError

Parity = Literal["none", "even", "odd"]
PARITIES = get_args(Parity)
# What firmware of the user's own calls its board and its application.
OWN = "own"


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
    # Empty for a model that gives one number.
    outputs: tuple[str, ...] = ()
    # A classifier's class names, by the codes that the device gives for them.
    classes: Mapping[int, str] = field(default_factory=dict)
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
    # Whether its answers say how long they took.
    has_clock: bool = True
    # The id of the model that a controller serves its PLC from, or zeros. None for other devices.
    served_id: str | None = None

    @property
    def served(self) -> DeviceModel | None:
        return next((held for held in self.models if held.id == self.served_id), None)


class Answer(NamedTuple):
    """One prediction. The floats are the device's float32 values, exactly."""

    status: int
    # A tuple for several outputs, which have no interval.
    value: float | tuple[float, ...]
    low: float
    high: float
    microseconds: int
    class_status: int = 0
    class_code: int = 0


class Client(Protocol):
    """An open connection. It does its own retrying, and raises `DeviceError` when it gives up."""

    def describe(self) -> Description:
        """Ask the device afresh."""

    def answers(self, index: int, rows: Singles) -> Iterator[Answer]:
        """The answers of model `index` to these very rows, with no site offset and no effect on a process."""

    def close(self) -> None: ...


class VirtualBoard(Protocol):
    """A running simulator."""

    port: str

    def ask(self, line: str) -> str:
        """Run one control command, such as "reset", and return its answer."""

    def wait(self) -> None:
        """Return only if the simulator dies."""

    def close(self) -> None: ...
