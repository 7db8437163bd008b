"""What the data checks saw, and how it is put to a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby


@dataclass(frozen=True)
class Finding:
    """Something that a data check saw. `row` counts as a spreadsheet does, and is None for a whole column."""

    row: int | None
    reason: str
    left_out: bool
    # What the table calls that row.
    sample: str = ""


def by_reason(findings: Sequence[Finding], left_out: bool) -> dict[str, list[int]]:
    """The rows left out, or else those kept. Thousands of rows often lack one and the same value."""
    rows: dict[str, list[int]] = {}
    for item in findings:
        if item.row is not None and item.left_out == left_out:
            rows.setdefault(item.reason, []).append(item.row)
    return rows


def row_ranges(rows: Sequence[int], limit: int | None = None) -> str:
    """Such as "2, 5-9", cut short after `limit` ranges."""
    runs = [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])]
    shown = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:limit])
    rest = sum(map(len, runs[limit:])) if limit else 0
    return f"{shown} and {rest:,} more" if rest else shown


def rows_named(findings: Sequence[Finding], reason: str, limit: int) -> str:
    """The rows with that reason and, if they are few, their samples: "4, 9 (S2, S7)"."""
    found = [item for item in findings if item.reason == reason]
    names = dict.fromkeys(
        item.sample[:40] for item in found if item.sample and repr(item.sample) not in reason
    )
    rows = row_ranges([item.row for item in found if item.row is not None], limit)
    return f"{rows} ({', '.join(names)})" if 0 < len(names) <= limit else rows


def _rows(count: int) -> str:
    return "row" if count == 1 else "rows"


def summarise(findings: Sequence[Finding], limit: int = 25) -> list[str]:
    """Lines for a terminal: what concerns whole columns, then up to `limit` reasons of each kind."""
    lines = [item.reason for item in findings if item.row is None]
    for left_out, heading in ((True, "Left out"), (False, "Kept, but worth a look")):
        if reasons := by_reason(findings, left_out):
            count = len({row for rows in reasons.values() for row in rows})
            lines.append(f"{heading}: {count:,} {_rows(count)}")
            # Where not all reasons can be shown, those that cost the most rows are.
            ranked = sorted(reasons, key=lambda reason: -len(reasons[reason])) if left_out else list(reasons)
            shown = set(ranked[:limit])
            lines += [
                f"  {_rows(len(rows))} {rows_named(findings, reason, 6)}: {reason}"
                for reason, rows in reasons.items()
                if reason in shown
            ]
            if len(reasons) > limit:
                lines.append("  ... --json and --report list them all")
    return lines
