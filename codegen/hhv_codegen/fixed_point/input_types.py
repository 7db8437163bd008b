"""The C type of a model's inputs, and the keys by which the C compares them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from hhv_codegen.arrays import FLOAT32_MAX, Bools, Floats, Ints, Singles
from hhv_codegen.c_literals import int32_literal
from hhv_codegen.errors import InputError
from hhv_codegen.fixed_point.float_bits import SIGNIFICAND_BITS, order_keys

InputTypeName = Literal["float", "uint8", "int16", "uint16", "int32"]

# Models and their libraries hold thresholds as float32, which tells no larger whole number from the next.
_LARGEST_WHOLE = (1 << SIGNIFICAND_BITS) - 1


@dataclass(frozen=True)
class InputType:
    name: str
    # The inputs that any model may accept.
    low: float
    high: float
    # Set where some number marks a missing input. The C then works on a copy: each input's bits as a float32.
    widened: bool = False

    @property
    def is_float(self) -> bool:
        return self.name == "float"

    @property
    def is_integer(self) -> bool:
        """Whether the C compares and converts the integers themselves."""
        return not (self.is_float or self.widened)

    @property
    def public_type(self) -> str:
        """What the caller passes."""
        return "float" if self.is_float else f"{self.name}_t"

    @property
    def c_type(self) -> str:
        """What the C works on."""
        return "uint32_t" if self.widened else self.public_type

    @property
    def key_type(self) -> str:
        return self.c_type if self.is_integer else "int32_t"

    @property
    def key_bytes(self) -> int:
        return np.dtype(self.name).itemsize if self.is_integer else 4

    @property
    def lowest_key(self) -> int:
        """Of `key_type`. A key less this is unsigned."""
        return int(np.iinfo(self.key_type.removesuffix("_t")).min)

    @property
    def highest_key(self) -> int:
        return self.lowest_key + (1 << 8 * self.key_bytes) - 1

    def keys(self, values: ArrayLike) -> Ints:
        """`x <= value` is `key(x) <= keys(value)`."""
        return np.floor(np.asarray(values, float)).astype(np.int64) if self.is_integer else order_keys(values)

    def literal(self, key: int) -> str:
        if not self.is_integer:
            return int32_literal(key)
        return f"{key}u" if self.name == "uint16" else str(key)

    def holds(self, values: Floats | Singles) -> Bools:
        """Of an integer type."""
        return np.asarray((values == np.floor(values)) & (values >= self.low) & (values <= self.high))

    def require(self, input_name: str, values: Floats) -> None:
        """Refuse data for an input unless it is all of this type."""
        if not self.is_float and len(others := values[~self.holds(values)]):
            found = "a gap" if np.isnan(others[0]) else f"the value {others[0]:.10g}"
            cure = (
                "Name a number for gaps with --missing"
                if np.isnan(others[0])
                else "Fit the model to such numbers"
            )
            raise InputError(
                f"The data for {input_name!r} has {found}, but {self.name} inputs are whole numbers from "
                f"{self.low:,} to {self.high:,}. {cure}, or choose another --input-type."
            )


FLOAT = InputType("float", -FLOAT32_MAX, FLOAT32_MAX)
INPUT_TYPES = {
    item.name: item
    for item in (
        FLOAT,
        InputType("uint8", 0, 255),
        InputType("int16", -32768, 32767),
        InputType("uint16", 0, 65535),
        InputType("int32", -_LARGEST_WHOLE, _LARGEST_WHOLE),
    )
}


def find_input_type(name: str) -> InputType:
    if not isinstance(name, str) or name not in INPUT_TYPES:
        raise InputError(f"input_type is one of {', '.join(map(repr, INPUT_TYPES))}, not {name!r}.")
    return INPUT_TYPES[name]
