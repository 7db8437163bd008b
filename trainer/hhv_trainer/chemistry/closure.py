"""Mass closure: the parts of an ultimate analysis sum to 100, and so do those of a proximate one."""

from collections.abc import Collection, Sequence

from hhv_codegen.model.model import Constraint
from hhv_trainer.chemistry.bases import inert_parts
from hhv_trainer.chemistry.quantities import PROXIMATE, ULTIMATE

# Wide enough for chlorine, for carbonates counted twice and for oxygen that was measured directly.
CLOSURE_TOLERANCE = 5.0


def analyses(basis: str) -> dict[str, tuple[str, ...]]:
    inert = inert_parts(basis)
    return {"ultimate analysis": ULTIMATE + inert, "proximate analysis": PROXIMATE + inert}


def closure_constraints(inputs: Sequence[str], basis: str) -> tuple[Constraint, ...]:
    """Limits on the sums of `inputs`: near 100 for a whole analysis, and not above it for part of one."""
    present = {name: {*parts} & {*inputs} for name, parts in analyses(basis).items()}
    constraints: list[Constraint] = []
    for name, parts in analyses(basis).items():
        summed = present[name]
        weights = tuple(float(item in summed) for item in inputs)
        implied = any(summed < other for other in present.values())
        if len(summed) > 1 and not implied and all(weights != earlier.weights for earlier in constraints):
            least = 100 - CLOSURE_TOLERANCE if len(summed) == len(parts) else 0.0
            constraints.append(
                Constraint(name=name, weights=weights, accepted=(least, 100 + CLOSURE_TOLERANCE))
            )
    return tuple(constraints)


def rest_of_analysis(name: str, available: Collection[str], basis: str) -> tuple[str, ...] | None:
    """The available parts that give `name` by difference from 100, if there are any."""
    for parts in analyses(basis).values():
        others = tuple(part for part in parts if part != name)
        if name in parts and all(part in available for part in others):
            return others
    return None
