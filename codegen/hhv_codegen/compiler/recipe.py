"""The recipe: the few characters from which a host makes a device's program again."""

import math
import re
from dataclasses import dataclass
from typing import Self

from msgspec.structs import replace

from hhv_codegen.errors import DeviceError, HhvError
from hhv_codegen.integer.layouts import LAYOUTS, Layout
from hhv_codegen.integer.lower import REVISION, REVISIONS, lower
from hhv_codegen.integer.program import Program
from hhv_codegen.model.model import Model

FLOATING_POINT = "m2cgen"

_RECIPE = re.compile(
    r"(?P<layout>[a-z]+),(?P<tolerance>\d+(\.\d+)?(e[-+]\d+)?)(,(?P<leaf_scale>-?\d{1,3}))?(,r(?P<revision>\d+))?"
)


class TwinError(DeviceError):
    """A device's program is not one that this release makes. `twin` is what its recipe gives, if anything."""

    def __init__(self, message: str, twin: Program | None = None) -> None:
        super().__init__(message)
        self.twin = twin


@dataclass(frozen=True)
class Recipe:
    """As text, such as `size,0.005,10,r2`, it takes at most the 24 characters of a Modbus card."""

    layout: Layout
    tolerance: float
    # Repeats the outcome of the search for the coarsest leaves. None without trees, or before that search.
    leaf_scale: int | None = None
    # None from release 0.1.0, which has the arithmetic of revision 1 and ids that hash its C text.
    revision: int | None = REVISION

    def __str__(self) -> str:
        fields = [self.layout.name, f"{self.tolerance:g}"]
        if self.leaf_scale is not None:
            fields.append(str(self.leaf_scale))
        if self.revision is not None:
            fields.append(f"r{self.revision}")
        return ",".join(fields)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None unless this release can follow the recipe."""
        found = _RECIPE.fullmatch(text)
        if not found or found["layout"] not in LAYOUTS:
            return None
        tolerance = float(found["tolerance"])
        leaf_scale = int(found["leaf_scale"]) if found["leaf_scale"] else None
        revision = int(found["revision"]) if found["revision"] else None
        if revision not in (None, *REVISIONS) or not 0 < tolerance < math.inf:
            return None
        return cls(LAYOUTS[found["layout"]], tolerance, leaf_scale, revision)

    def lower(self, model: Model) -> Program:
        if self.revision is None:
            model = replace(model, inputs=tuple(replace(item, complete=False) for item in model.inputs))
        return lower(model, self.layout, self.tolerance, self.leaf_scale, self.revision or 1)


def twin_for(model: Model, recipe: str, program_id: str) -> Program | None:
    """The program that a device reports. Floating-point code alone has none: all else is a `TwinError`."""
    if recipe == FLOATING_POINT:
        return None
    parsed = Recipe.parse(recipe)
    if parsed is None:
        raise TwinError(
            f"This hhvkit does not know the device's recipe {recipe!r}, so it cannot check the device's bits. "
            "Upgrade hhvkit, or load the device again with `hhv flash`."
        )
    try:
        twin = parsed.lower(model)
    except HhvError as error:
        raise TwinError(f"The device's recipe {recipe!r} makes no program of this model. {error}") from error
    same_id = parsed.revision is None or twin.id == program_id
    if not same_id or twin.leaf_scale != parsed.leaf_scale:
        raise TwinError(
            f"The device runs program {program_id}, but its model and its recipe {recipe!r} make program "
            f"{twin.id}. Load it again with `hhv flash`.",
            twin,
        )
    return twin
