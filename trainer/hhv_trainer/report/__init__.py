"""One offline HTML file for a training run, a check or a study.

matplotlib loads only when a report is written.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from hhv_codegen.errors import InputError

if TYPE_CHECKING:
    from hhv_trainer.evaluation.check_result import Check
    from hhv_trainer.evaluation.training import Training


def require_report_path(path: str | Path, *inputs: object) -> None:
    """Refuse, before any work is done, a report that could not be written or would replace an input."""
    from hhv_trainer.tables.write_table import require_writable

    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"A report is HTML, so end its name in .html, unlike {path}. A browser can print it to PDF."
        )
    require_writable(path, *inputs)


def write_training_report(training: Training, path: str | Path) -> None:
    from hhv_trainer.report import page
    from hhv_trainer.report.training import training_report

    page.write_report(training_report(training), path)


def write_check_report(check: Check, path: str | Path) -> None:
    from hhv_trainer.report import page
    from hhv_trainer.report.checking import check_report

    page.write_report(check_report(check), path)
