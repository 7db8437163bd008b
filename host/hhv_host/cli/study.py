"""hhv study"""

from pathlib import Path
from typing import Any

import click

from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.force_option import force_option
from hhv_host.cli.shared.inputs_option import inputs_option
from hhv_host.cli.shared.table_options import FILE, table_options
from hhv_trainer.report.blocks import Section
from hhv_trainer.report.text import as_text
from hhv_trainer.studies import STUDIES, run_study
from hhv_trainer.text.progress import progress_bar


@command
@click.argument("name", type=click.Choice(STUDIES))
@click.argument("data", type=FILE, required=False)
@click.option("--report", type=FILE, help="Also write an HTML report, with the plots.")
@click.option(
    "--save", type=click.Path(file_okay=False, path_type=Path), help="Write every model into this folder."
)
@click.option(
    "--full", is_flag=True, help="Spend the paper's whole search, which takes several times longer."
)
@inputs_option("Default: those of the paper's inputs that the table has.", "C,H,N,S")
@click.option("--target", metavar="COLUMN", help="Default: the heating value, or the adsorbed amount.")
@click.option(
    "--group", metavar="COLUMN", help="Keep the rows of one mine or sample on one side of each split."
)
@click.option("--seed", type=int, default=0, help="The same data, options and seed give the same results.")
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Worker processes. Default: one for each core."
)
@force_option
@table_options
def study(report: Path | None, save: Path | None, **keywords: Any) -> Outcome:
    """\b
    coal     DE-tuned XGBoost against a random forest, M5, a line and eight correlations.
    biomass  Inputs chosen by regression and by MARS, then networks of 2 to 10 neurons.
    methane  Adsorption isotherms by boosted trees, a network and a support vector machine.

    Without DATA, the biomass study uses the embedded fuels and the methane study synthetic isotherms.
    """
    with progress_bar():
        result = run_study(report=report, save=save, **keywords)

    sections = [
        Section(f"What was read from {result.dataset.source}", result.dataset.describe()),
        *result.steps,
        Section("Comparison", [result.method, result.comparison()]),
        Section("Verdict", result.verdict),
    ]
    text = f"{result.title}\n{as_text(sections)}"
    saved = result.model_paths(save) if save else {}
    written = [f"{len(saved)} models in {save}"] if save else []
    if report:
        written.append(str(report))
    if written:
        text += f"\n\nWrote {' and '.join(written)}."
    return Outcome({**result.as_dict(), "saved": saved, "report": report}, text)
