"""Sections as text for a terminal."""

import textwrap
from collections.abc import Sequence

from hhv_trainer.report.blocks import Code, Section, Table, cell_text
from hhv_trainer.text.phrases import aligned


def as_text(sections: Sequence[Section]) -> str:
    """Paragraphs, code and tables. A terminal has no use for the other blocks."""
    lines = []
    for section in sections:
        lines += ["", section.title]
        for block in section.blocks:
            if isinstance(block, str):
                lines.append(f"  {block}")
            elif isinstance(block, Code):
                lines.append(textwrap.indent(block.text, "    "))
            elif isinstance(block, Table):
                lines.append("")
                if block.caption:
                    lines.append(f"  {block.caption}")
                lines += _table(block)
    return "\n".join(lines)


def _table(table: Table) -> list[str]:
    columns = [list(map(cell_text, column)) for column in zip(table.headers, *table.rows, strict=True)]
    flush = [
        [cell.rjust(max(map(len, column))) for cell in column] if numeric else column
        for column, numeric in zip(columns, table.numeric, strict=True)
    ]
    return aligned(list(zip(*flush, strict=True)))
