"""One offline HTML file for a training run, a check or a study.

matplotlib loads only when a report is written.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hhv_codegen.errors import InputError
from hhv_codegen.output_paths import require_output

if TYPE_CHECKING:
    from hhv_trainer.checking.result import Check
    from hhv_trainer.evaluation.training import Training


def require_report_path(
    path: str | Path, *inputs: object, sign_off: bool = False, force: bool = False
) -> None:
    """Refuse, before any work is done, a report that could not be written or would replace something else."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"A report is HTML, so end its name in .html, unlike {path}. A browser can print it to PDF."
        )
    require_output(path, partial(_not_a_report, sign_off=sign_off), *inputs, force=force)


def _not_a_report(path: Path, sign_off: bool) -> str | None:
    """A device's sign-off sheet is a record, and a kind of its own."""
    content = path.read_bytes()
    if b'<p class="quiet">Written by hhvkit ' not in content:
        return "is not one of hhvkit's reports"
    if (b"<title>Device verification: " in content) != sign_off:
        return f"is {'not ' if sign_off else ''}a sign-off sheet"
    return None


def write_training_report(training: Training, path: str | Path) -> None:
    from hhv_trainer.report import page
    from hhv_trainer.report.training import training_report

    page.write_report(training_report(training), path)


def write_check_report(check: Check, path: str | Path) -> None:
    from hhv_trainer.report import page
    from hhv_trainer.report.checking import check_report

    page.write_report(check_report(check), path)
