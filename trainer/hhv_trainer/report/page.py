"""A report as one HTML file that needs no network and no script."""

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import jinja2

from hhv_codegen.atomic_write import write_text
from hhv_trainer.report.blocks import Report, cell_text


def render(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hhv_trainer.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(cell=cell_text, kind=lambda block: type(block).__name__)
    # A short name is not broken at its hyphens.
    environment.tests["word"] = lambda cell: isinstance(cell, str) and len(cell) < 30 and " " not in cell
    return environment.get_template("report.html").render(
        report=report, version=version("hhvkit"), written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    )


def write_report(report: Report, path: str | Path) -> None:
    write_text(path, render(report))
