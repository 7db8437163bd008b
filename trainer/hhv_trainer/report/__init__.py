"""One offline HTML file for a training run, a check, a verification or a study.

matplotlib loads only when a report is written. `command` is the words that repeat the run; by default, the
command line of this process.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hhv_codegen.arrays import Floats
    from hhv_trainer.api.check import Check
    from hhv_trainer.api.train import Training
    from hhv_trainer.studies.study import Study


def write_training_report(training: Training, path: str | Path, command: Sequence[str] = ()) -> None:
    from hhv_trainer.report import page
    from hhv_trainer.report.training import training_report

    page.write_report(training_report(training, command), path)


def write_check_report(check: Check, path: str | Path, command: Sequence[str] = ()) -> None:
    from hhv_trainer.report import page
    from hhv_trainer.report.checking import check_report

    page.write_report(check_report(check, command), path)


def write_verification_report(
    path: str | Path, record: Mapping[str, Any], rows: Mapping[str, Floats]
) -> None:
    """`record` is what `hhv verify --json` prints; `rows` holds the reference, device and lab values."""
    from hhv_trainer.report import page
    from hhv_trainer.report.verification import verification_report

    page.write_report(verification_report(record, rows), path)


def write_study_report(study: Study, path: str | Path, command: Sequence[str] = ()) -> None:
    from hhv_trainer.report import page
    from hhv_trainer.report.study import study_report

    page.write_report(study_report(study, command), path)
