"""What a user can say about a table that the table itself does not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypedDict, Unpack

from hhv_codegen.errors import InputError
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.units import ENERGY_UNITS


class Frame(Protocol):
    """A pandas or polars data frame."""

    @property
    def columns(self) -> Any: ...

    def __getitem__(self, name: Any, /) -> Any: ...


TableData = str | Path | Frame | Mapping[str, Any]


class TableKeywords(TypedDict, total=False):
    """The fields of `TableOptions`, which every call that reads a table also takes as keywords."""

    basis: str | None
    columns: Sequence[str]
    h_includes_moisture: bool | None
    sheet: str | None
    unit: str | None
    fractions: bool
    decimal: str | None
    encoding: str | None
    profile: str | Path | None
    save_profile: str | Path | None


@dataclass(frozen=True)
class TableOptions:
    """A column's own label wins over `basis`, `unit` and `fractions`; `columns` wins over the label."""

    basis: str | None = None
    # Each is HEADER=QUANTITY[:BASIS][:UNIT], or HEADER=ignore.
    columns: Sequence[str] = ()
    h_includes_moisture: bool | None = None
    sheet: str | None = None
    # Of the heating values.
    unit: str | None = None
    # The composition is in parts of one, as in a spreadsheet's cells formatted as percentages.
    fractions: bool = False
    decimal: str | None = None
    encoding: str | None = None
    # A TOML file that gives those of the above that are not given here, and one to keep them all in.
    profile: str | Path | None = None
    save_profile: str | Path | None = None

    def __post_init__(self) -> None:
        require_choice("basis", self.basis, BASES)
        require_choice("unit", self.unit, ENERGY_UNITS)
        require_choice("decimal mark", self.decimal, DECIMAL_MARKS)
        columns = (self.columns,) if isinstance(self.columns, str) else tuple(self.columns)
        object.__setattr__(self, "columns", columns)

    @classmethod
    def of(
        cls, options: "TableOptions | None" = None, /, **keywords: Unpack[TableKeywords]
    ) -> "TableOptions":
        """The options, with each keyword in the place of the field of its name."""
        return replace(options or cls(), **keywords)


DECIMAL_MARKS = {"point": ".", "comma": ","}


def require_choice(what: str, value: str | None, choices: Mapping[str, object]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"The {what} must be one of {', '.join(choices)}, not {value!r}.")


NO_OPTIONS = TableOptions()
