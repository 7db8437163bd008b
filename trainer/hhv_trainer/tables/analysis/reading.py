"""How a table is read: each column's unit and basis and the water in H and O, with the reasons."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from hhv_codegen.arrays import Bools, Floats
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.tables.analysis.trace import Trace, Traced
from hhv_trainer.tables.labels import LabelledColumns
from hhv_trainer.tables.questions import AmbiguousError, Choice

Answer = TypeVar("Answer")
Arguments = ParamSpec("Arguments")

# One quantity on each basis that the table reports it on, with NaN in the rows that do not report it so.
ByBasis = Mapping[str, Traced[Floats]]
# The rows on each basis. It is empty unless the table gives each row's.
RowBases = Traced[Mapping[str, Bools]]


@dataclass(frozen=True)
class Doubt:
    """What the evidence left open. It stops only the work that needs the answer."""

    message: str
    choices: tuple[Choice, ...] = ()
    is_contradiction: bool = False


def or_doubt(
    decide: Callable[Arguments, Answer], *args: Arguments.args, **keywords: Arguments.kwargs
) -> Answer | Doubt:
    try:
        return decide(*args, **keywords)
    except AmbiguousError as error:
        return Doubt(error.problem, error.choices, error.is_contradiction)


def settled(answer: Answer | Doubt) -> Answer:
    if isinstance(answer, Doubt):
        raise AmbiguousError(answer.message, answer.choices, answer.is_contradiction)
    return answer


@dataclass(frozen=True, eq=False)
class ColumnValues:
    # In the quantity's own unit.
    values: Traced[Floats]
    # As the table has it, in words for the user.
    unit: str
    below_limit: int


@dataclass(frozen=True, eq=False)
class TableReading:
    columns: LabelledColumns
    # For each labelled column.
    numbers: Mapping[int, ColumnValues | Doubt]
    # The basis of columns that state none: the user's word, or else the file's.
    default_basis: Traced[str | None]
    row_bases: RowBases | Doubt
    # For the moisture, and each quantity that changes with the basis.
    reported: Mapping[str, ByBasis | Doubt]
    # The proximate analysis that states no basis, with those of its parts that make it sum to 100.
    proximate_as_written: Mapping[str, Traced[Floats]]
    # For each moist basis and row: 1 if H and O count the moisture, 0 if not, and NaN if that is unknown.
    water: Mapping[str, Traced[Floats] | Doubt]

    def by_basis(self, quantity: str) -> ByBasis:
        return settled(self.reported.get(quantity, {}))

    def describe(self, trace: Trace) -> list[str]:
        """What was read for a result with this trace, in sentences."""
        groups: dict[str, list[str]] = {}
        halved = []
        for index in sorted({index for index, _ in trace.read}):
            name, header = self.columns.labels[index].quantity, self.columns.sheet.headers[index]
            column = settled(self.numbers[index])
            bases = " and ".join(words for basis, words in BASES.items() if (index, basis) in trace.read)
            how = ", ".join(filter(None, [column.unit, bases]))
            groups.setdefault(how, []).append(header if header == name else f"{name} from {header!r}")
            if column.below_limit:
                halved.append(f"{column.below_limit} in {header!r}")
        sentences = [f"Read {', '.join(columns)} ({how})." for how, columns in groups.items()]
        others = sorted(trace.consulted - {index for index, _ in trace.read})
        if others and groups:
            headers = ", ".join(repr(self.columns.sheet.headers[index]) for index in others)
            sentences.append(f"These columns had a part too, as in a sum or a basis: {headers}.")
        if halved:
            sentences.append(f"Values below a detection limit count as half of it: {', '.join(halved)}.")
        return [*sentences, *trace.notes]
