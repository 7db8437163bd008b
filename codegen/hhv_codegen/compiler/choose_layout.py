"""Compiling models to C within a tolerance and a board's flash."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context
from typing import Literal

from hhv_codegen.boards import BOARDS, Board, find_board
from hhv_codegen.c.emit import MAX_NEAR_MODELS, Code
from hhv_codegen.c_literals import identifier
from hhv_codegen.compiler.compiled import Compiled
from hhv_codegen.compiler.integer_inputs import with_input_type
from hhv_codegen.compiler.recipe import FLOATING_POINT, Recipe
from hhv_codegen.compiler.spend_flash import fastest_within, is_faster
from hhv_codegen.errors import BudgetError, InputError
from hhv_codegen.fixed_point.input_types import InputTypeName, find_input_type
from hhv_codegen.integer.layouts import DENSE, LAYOUTS, MIXED, SIZE, SPEED, Layout
from hhv_codegen.integer.lower import ToleranceError
from hhv_codegen.integer.trees.base import Walk
from hhv_codegen.integer.trees.round_leaves import MAX_BITS_PROVED, is_provable
from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import Forest, sharing

__all__ = ["Compiled", "Options", "compile_model", "compile_models"]

# With no board and no --optimize, larger forests become tables: compilers take minutes over that much code.
_MAX_NODES_AS_CODE = 40_000
# An estimate this far from the budget settles the question without running a compiler.
_ESTIMATE_MARGIN = 1.4
# For a 32-bit core the estimate errs high, by up to this factor.
_WIDE_ESTIMATE_MARGIN = 5
# Speed is bought with no more of a board's free flash than this, since another toolchain may need a little more.
_BOARD_SHARE = 0.95
# A forest of so many nodes is refused at once, if even its floor is this many times the budget.
_HUGE_NODES, _HOPELESS = 100_000, 2


@dataclass(frozen=True)
class Options:
    board: str | None = None
    # None: the fastest layout that fits the board.
    optimize: Literal["speed", "size"] | None = None
    # None: the model's own.
    tolerance: float | None = None
    backend: Literal["integer", "m2cgen"] = "integer"
    self_test: bool = False
    # The user's own budget, in place of what the board has free.
    max_flash: int | None = None
    input_type: InputTypeName = "float"


def compile_model(
    model: Model, name: str, options: Options | None = None, reserved_flash: int = 0
) -> Compiled:
    return compile_models({name: model}, options, reserved_flash)[0]


def compile_models(
    models: Mapping[str, Model],
    options: Options | None = None,
    reserved_flash: int = 0,
    overflowed: Sequence[Compiled] = (),
) -> list[Compiled]:
    """The models as C, to fit the board together beside `reserved_flash` bytes of other code.

    `overflowed` is an earlier result that turned out too large, so this one is smaller.
    """
    options = _checked(options or Options())
    names = [identifier(name) for name in models]
    if len(set(names)) < len(names):
        raise InputError(f"The models' names are not all different in C: {', '.join(names)}. Rename one.")
    typed = [with_input_type(model, find_input_type(options.input_type)) for model in models.values()]
    ladders = [_ladder(model, name, options) for model, name in zip(typed, names, strict=True)]
    if len(ladders) > MAX_NEAR_MODELS:
        ladders = [
            (replace(step, code=replace(step.code, crowded=True)) for step in steps) for steps in ladders
        ]
    if options.board is None and options.max_flash is None:
        return [next(ladder) for ladder in ladders]

    board = find_board(options.board or "mega")
    free = (
        min(options.max_flash, board.flash_bytes) if options.max_flash else board.flash_bytes - reserved_flash
    )
    for model, name in zip(typed, names, strict=True):
        if (least := _least_bytes(model, name, options)) > _HOPELESS * max(free, 0):
            cure = "raise --max-flash" if free == options.max_flash else "use a board with more"
            raise BudgetError(
                f"{name} needs at least {least:,} bytes of flash, and {_room(options, board, max(free, 0))}. "
                f"To fit, {cure}, or use a far looser --tolerance, or train a smaller model."
            )
    chosen = [next(ladder) for ladder in ladders]
    ceiling = sum(item.estimated_bytes for item in overflowed) or math.inf
    while sum(item.estimated_bytes for item in chosen) >= ceiling or not _fits(chosen, free):
        # The largest model takes the next step down, and none goes to the slow last one before all have to.
        for k in sorted(
            range(len(chosen)), key=lambda k: (chosen[k].layout == SIZE.name, -chosen[k].estimated_bytes)
        ):
            if smaller := next(
                (step for step in ladders[k] if step.estimated_bytes < chosen[k].estimated_bytes), None
            ):
                chosen[k] = smaller
                break
        else:
            if _fits(chosen, free):
                cure = "leave out --optimize speed" if options.optimize == "speed" else "use a larger board"
                raise BudgetError(
                    f"With this toolchain the firmware overflows the {board.name}'s {board.flash_bytes:,} bytes "
                    f"of flash. To fit, {cure}, or use fewer or smaller models."
                )
            raise BudgetError(_too_large(chosen, options, board, max(free, 0)))
    if options.optimize is None and not overflowed:
        _spend_the_rest(chosen, options, free if options.max_flash else int(_BOARD_SHARE * free))
    if options.board:
        for item in chosen:
            _check_ram(item, board)
    return chosen


def _least_bytes(model: Model, name: str, options: Options) -> int:
    """A quick floor for a huge forest, which would take long to write out in each layout. For other models, 0."""
    forests = _forests(model)
    if options.backend == "m2cgen" or sum(len(forest.feature) for forest in forests) < _HUGE_NODES:
        return 0
    tolerance = options.tolerance or model.tolerance
    if model.sum_count == 1 and any(map(is_provable, forests)):
        tolerance *= 2**MAX_BITS_PROVED
    with suppress(ToleranceError):
        program = _integer(model, name, options, MIXED, tolerance).twin
        return sum(part.least_bytes for part in program.parts if isinstance(part, Walk)) if program else 0
    return 0


def _forests(model: Model) -> list[Forest]:
    """Those with constant leaves, and each once however many sums share it."""
    terms = [model.terms[first] for first, *_ in sharing(model.terms)]
    return [term for term in terms if isinstance(term, Forest) and term.slopes is None]


def _spend_the_rest(chosen: list[Compiled], options: Options, free: int) -> None:
    for k, item in enumerate(chosen):
        has_trees = item.twin and any(isinstance(part, Walk) for part in item.twin.parts)
        if not has_trees or item.layout not in (MIXED.name, SIZE.name):
            continue
        layout = SIZE if item.layout == MIXED.name else MIXED
        with suppress(ToleranceError):
            other = _integer(
                item.model, item.name, options, layout, options.tolerance or item.model.tolerance
            )
            other = replace(other, code=replace(other.code, crowded=item.code.crowded))
            budget = free - sum(rest.flash_bytes for rest in chosen if rest is not item)
            if layout is MIXED:
                chosen[k] = fastest_within(budget, other, item)
            elif not is_faster(item, other) and other.flash_bytes <= item.flash_bytes:
                chosen[k] = other


def _checked(options: Options) -> Options:
    if options.tolerance is not None and not 1e-30 <= options.tolerance <= 1e30:
        raise InputError(
            f"The tolerance must be a positive number from 1e-30 to 1e30, not {options.tolerance:g}."
        )
    if options.max_flash is not None and options.max_flash < 1:
        raise InputError(f"The flash budget must be a positive number of bytes, not {options.max_flash}.")
    if options.optimize not in (None, "speed", "size"):
        raise InputError(f"optimize is 'speed' or 'size', not {options.optimize!r}.")
    if options.backend not in ("integer", "m2cgen"):
        raise InputError(f"backend is 'integer' or 'm2cgen', not {options.backend!r}.")
    if options.backend == "m2cgen" and not find_input_type(options.input_type).is_float:
        raise InputError("The m2cgen backend computes in floating point: leave it out, or --input-type.")
    if options.backend == "m2cgen" and (options.optimize or options.tolerance):
        raise InputError(
            "The m2cgen backend has one layout and proves no bound: leave out --optimize and --tolerance."
        )
    return options


def _ladder(model: Model, name: str, options: Options) -> Iterator[Compiled]:
    """The model in each layout that the options allow, from the fastest down."""
    if options.backend == "m2cgen":
        yield _plain(model, name, options)
        return
    tolerance = options.tolerance or model.tolerance
    for layout in _layouts(model, options):
        try:
            yield _integer(model, name, options, layout, tolerance)
        except ToleranceError as error:
            raise BudgetError(f"{error} {_attainable(model, layout, tolerance)}") from error


def _layouts(model: Model, options: Options) -> list[Layout]:
    nodes = sum(len(forest.feature) for forest in _forests(model))
    if options.optimize == "speed":
        return [SPEED]
    small = [SIZE, DENSE] if nodes else [SIZE]
    if options.optimize == "size" or (options.board is None and nodes > _MAX_NODES_AS_CODE):
        return small
    return [SPEED, MIXED, *small] if nodes else [SPEED, *small]


def _integer(model: Model, name: str, options: Options, layout: Layout, tolerance: float) -> Compiled:
    # Three digits, so that the recipe holds the very number that was used.
    tolerance = float(Context(prec=3, rounding=ROUND_FLOOR).create_decimal(repr(float(tolerance))))
    program = Recipe(layout, tolerance).lower(model)
    recipe = str(Recipe(layout, tolerance, program.leaf_scale))
    board = find_board(options.board or "mega")
    return Compiled(name, Code(model, program), board, program.max_error, recipe, options.self_test)


def _plain(model: Model, name: str, options: Options) -> Compiled:
    from hhv_codegen.c.m2cgen_backend import plain_function

    code = Code(model, None, plain_function(model, "score"))
    return Compiled(
        name, code, find_board(options.board or "mega"), model.tolerance, FLOATING_POINT, options.self_test
    )


def _fits(chosen: list[Compiled], free: int) -> bool:
    estimate = sum(item.estimated_bytes for item in chosen)
    margin = _ESTIMATE_MARGIN if chosen[0].board.architecture == "avr" else _WIDE_ESTIMATE_MARGIN
    if not free / _ESTIMATE_MARGIN < estimate < free * margin:
        return estimate < free
    return sum(item.flash_bytes for item in chosen) <= free


def _check_ram(item: Compiled, board: Board) -> None:
    needed = item.stack_bytes + 4 * (len(item.model.inputs) + len(item.model.outputs))
    if needed > board.ram_bytes:
        larger = next((other.name for other in BOARDS.values() if other.ram_bytes >= 1.5 * needed), "native")
        raise BudgetError(
            f"{item.name} needs {needed:,} bytes of RAM, and the {board.name} has {board.ram_bytes:,}. "
            f"To fit, use --board {larger}, or train a model with fewer inputs or neurons."
        )


def _round_tolerances(above: float, count: int) -> Iterator[float]:
    """1, 2, 5, 10, 20 and so on."""
    decade = math.floor(math.log10(above))
    steps = (
        float(f"{digit}e{exponent}") for exponent in range(decade, decade + count) for digit in (1, 2, 5)
    )
    return (step for step in steps if step > above)


def _attainable(model: Model, layout: Layout, tolerance: float) -> str:
    for looser in _round_tolerances(tolerance, 60):
        with suppress(ToleranceError):
            Recipe(layout, looser).lower(model)
            return f"--tolerance {looser:g} would do."
    return "Narrow the inputs' ranges, or use --backend m2cgen."


def _room(options: Options, board: Board, free: int) -> str:
    if free == options.max_flash:
        return f"may take {free:,}"
    reserved = board.flash_bytes - free
    beside = f" beside {reserved:,} of firmware" if reserved else ""
    return f"the {board.name} has {free:,} free{beside}"


def _too_large(chosen: list[Compiled], options: Options, board: Board, free: int) -> str:
    needed, reserved = sum(item.flash_bytes for item in chosen), board.flash_bytes - free
    own_budget = free == options.max_flash
    subject = f"{' and '.join(item.name for item in chosen)} {'needs' if len(chosen) == 1 else 'need'}"
    cures = []
    if options.backend == "m2cgen":
        cures.append("leave out --backend m2cgen, for far smaller code")
    elif options.optimize == "speed":
        cures.append("leave out --optimize speed, for smaller code")
    elif looser := _tolerance_that_fits(chosen, options, free):
        cures.append(f"use --tolerance {looser:g}")
    larger = next(
        (
            other
            for other in BOARDS.values()
            if other.flash_bytes - reserved >= needed and other.flash_bytes > board.flash_bytes
        ),
        None,
    )
    if larger and not own_budget and not board.is_core:
        cures.append(f"use --board {larger.name}")
    cures.append("train a smaller model")
    problem = f"{subject} {needed:,} bytes of flash, and {_room(options, board, free)}."
    return f"{problem} To fit, {', or '.join(cures)}."


def _tolerance_that_fits(chosen: list[Compiled], options: Options, free: int) -> float | None:
    """Within a thousand times the present one. Only the quick proof is tried, so a finer one may do too."""
    layouts = [replace(LAYOUTS[item.layout], proof_effort=SIZE.proof_effort) for item in chosen]
    present = max(options.tolerance or item.model.tolerance for item in chosen)

    def fits(tolerance: float) -> bool:
        return _fits(
            [
                _integer(item.model, item.name, options, layout, tolerance)
                for item, layout in zip(chosen, layouts, strict=True)
            ],
            free,
        )

    candidates = list(_round_tolerances(present, 4))
    return candidates[place] if (place := bisect_left(candidates, True, key=fits)) < len(candidates) else None
