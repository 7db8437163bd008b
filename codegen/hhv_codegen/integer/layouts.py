"""The ways of laying a model out in C, from the fastest to the smallest."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Layout:
    name: str
    summary: str
    # Straight-line code for range checks, rank searches and arithmetic, or else loops over tables.
    unrolled: bool
    trees: Literal["branches", "nodes", "bits"]
    # How many grid cells the search for a tighter bound on the trees' rounding may visit.
    proof_effort: int


SPEED = Layout("speed", "straight-line and branching code", True, "branches", 0)
MIXED = Layout(
    "mixed", "branching code for the trees that fit, and tables for the rest", False, "branches", 0
)
SIZE = Layout("size", "packed tables", False, "nodes", 60_000_000)
DENSE = Layout("dense", "bit-packed tables", False, "bits", 6_000_000_000)

LAYOUTS = {layout.name: layout for layout in (SPEED, MIXED, SIZE, DENSE)}
