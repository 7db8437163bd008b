"""Trees as nested `if` statements."""

from collections.abc import Callable, Iterable, Iterator

from hhv_codegen.model.terms import LEAF, Forest

_INDENT = "  "
# No jump in a statement of fewer branches comes near an AVR's 4 KB limit for a short one.
_BRANCHES_WITHOUT_LEEWAY, _BRANCHES_BETWEEN_LEEWAY = 64, 16


def with_leeway(lines: Iterable[str]) -> Iterator[str]:
    """The lines, with LEEWAY (see the runtime) spread through each long `if` statement."""
    branches = 0
    for line in lines:
        yield line
        if line.startswith("if"):
            branches = 0
        elif line.endswith("} else {"):
            branches += 1
            if branches >= _BRANCHES_WITHOUT_LEEWAY and branches % _BRANCHES_BETWEEN_LEEWAY == 0:
                yield line.removesuffix("} else {") + _INDENT + "LEEWAY();"


def nested_ifs(
    forest: Forest,
    groups: list[list[int]],
    goes_left: Callable[[int], str],
    statement: Callable[[list[int]], str],
    between: str = "",
) -> Iterator[list[str]]:
    """The lines of each group of roots, given the C for a split's condition and for some leaves.

    Trees of a group share an `if` for as long as their conditions are the same, and then have `between` them.
    """
    feature, left, right = forest.feature.tolist(), forest.left.tolist(), forest.right.tolist()

    def steps(depth: int, nodes: list[int]) -> Iterator[tuple[int, list[int] | str]]:
        by_condition: dict[str, list[int]] = {}
        for node in nodes:
            by_condition.setdefault("" if feature[node] == LEAF else goes_left(node), []).append(node)
        for number, (condition, alike) in enumerate(by_condition.items()):
            if number:
                yield depth, between
            if not condition:
                yield depth, statement(alike)
                continue
            yield depth, f"if ({condition}) {{"
            yield depth + 1, [left[node] for node in alike]
            yield depth, "} else {"
            yield depth + 1, [right[node] for node in alike]
            yield depth, "}"

    for roots in groups:
        lines = []
        # A stack, since a tree can be deeper than Python lets a function recurse.
        pending: list[tuple[int, list[int] | str]] = [(0, roots)]
        while pending:
            depth, item = pending.pop()
            if isinstance(item, str):
                lines.append(_INDENT * depth + item)
            else:
                pending += reversed(list(steps(depth, item)))
        yield list(with_leeway(lines))
