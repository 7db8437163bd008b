"""What every built-in model gets beside its terms: an interval by fuel, the limits of its kind, and its credit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Constraint, Interval, Model, Range
from hhv_trainer import train
from hhv_trainer.chemistry.fuel_kinds import kind_constraints
from hhv_trainer.evaluation.build_model import with_interval
from hhv_trainer.families import Family
from hhv_trainer.tables.dataset import Dataset
from recipes.intervals import for_other_labs

# Dry wt%, from polythene to a sludge's char.
ANY_FUEL: dict[str, Range] = {
    "C": (0.0, 100.0),
    "H": (0.0, 16.0),
    "N": (0.0, 18.0),
    "O": (0.0, 75.0),
    "S": (0.0, 25.0),
    "ash": (0.0, 95.0),
    "VM": (0.0, 100.0),
    "FC": (0.0, 100.0),
}
# Chlorine is no input, and a waste may hold this much. A table's own check counts it, and is the stricter.
_MOST_CHLORINE = 15.0


@dataclass(frozen=True)
class Recipe:
    description: str
    read: Callable[[Path], Dataset]
    family: Family
    credit: str
    limits: tuple[str, ...]
    # The one kind of fuel that it knows, if it does not know all.
    fuel: str = ""
    # In place of the ranges that the data gives.
    accepted: Mapping[str, Range] = field(default_factory=dict)
    constraints: tuple[Constraint, ...] = ()
    interval: Callable[[Dataset, Floats], Interval] = for_other_labs

    def make(self, folder: Path) -> Model:
        return self.fit(self.read(folder))

    def fit(self, data: Dataset) -> Model:
        training = train(data, self.family)
        model, tested = training.model, data.take(training.test_rows)
        errors = training.test_predictions - tested.y
        of_its_kind = kind_constraints(self.fuel, model.input_names, model.target.basis)
        return replace(
            with_interval(model, self.interval(tested, errors), tested.x),
            inputs=tuple(
                replace(item, accepted=self.accepted.get(item.name, item.accepted)) for item in model.inputs
            ),
            constraints=(*map(self._with_room, model.constraints), *of_its_kind, *self.constraints),
            fuel=self.fuel,
            description=f"{self.description} {model.description}",
            provenance={**model.provenance, "credit": self.credit, "limits": self.limits},
        )

    def _with_room(self, constraint: Constraint) -> Constraint:
        """Oxygen by difference makes the data's sums exact, which those of other labs need not be."""
        if self.fuel == "coal" or not constraint.accepted or not constraint.accepted[0]:
            return constraint
        lowest = 100 - _MOST_CHLORINE if constraint.name == "ultimate analysis" else constraint.accepted[0]
        return replace(constraint, trained=constraint.accepted, accepted=(lowest, constraint.accepted[1]))
