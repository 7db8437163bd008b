"""hhv train"""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hhv_trainer
from hhv_codegen.boards import BOARDS
from hhv_codegen.errors import InputError
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.force_option import force_option
from hhv_host.cli.shared.inputs_option import inputs_option
from hhv_host.cli.shared.table_options import BASIS, FILE, table_options
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import is_fuel_model
from hhv_trainer.families import FAMILIES
from hhv_trainer.text.model_card import made_of
from hhv_trainer.text.phrases import aligned, unit_and_basis
from hhv_trainer.text.progress import progress_bar

if TYPE_CHECKING:
    from hhv_trainer.evaluation.training import Training

_FAMILY_LIST = "\n".join(aligned([(family.name, family.title) for family in FAMILIES.values()]))


@command
@click.argument("data", type=FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, required=True, help="The model file to write.")
@click.option("--model", default="auto", metavar="FAMILY", help="See above. Default: auto.")
@click.option(
    "--from", "start", metavar="MODEL", help="The model to correct, or none. Default: the best built-in."
)
@inputs_option("Default: every part of the analysis that the table has.", "C,H,N,S")
@click.option("--target", metavar="COLUMN", help="Default: the higher heating value.")
@click.option(
    "--group",
    metavar="COLUMN",
    help="Test on mines or batches that the model has not seen. Default: a column such as Supplier; or none.",
)
@click.option("--model-basis", type=BASIS, help="Convert to this basis before fitting. Default: the table's.")
@click.option(
    "--board", type=click.Choice(list(BOARDS)), help="Fit this board's flash, beside any application."
)
@click.option(
    "--max-flash", type=click.IntRange(1), metavar="BYTES", help="Keep the model within this much flash."
)
@click.option("--seed", type=int, default=0, help="The same data, options and seed give the same model.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="A family's setting: hidden=5.")
@click.option("--full", is_flag=True, help="Search several times longer.")
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Worker processes. Default: one for each core."
)
@click.option("--dask", metavar="ADDRESS", help="Run the fits on the Dask cluster with this scheduler.")
@click.option("--report", type=FILE, help="Also write an HTML report.")
@force_option
@table_options
def train(output: Path, report: Path | None, settings: tuple[str, ...], **keywords: Any) -> Outcome:
    parsed = dict(map(_setting, settings))
    with progress_bar():
        result = hhv_trainer.train(output=output, report=report, settings=parsed, **keywords)
    return Outcome(_data(result, output, report), _text(result, output, report))


train.help = (
    "DATA is one or more CSV, TSV, xlsx, xls or ods files. "
    f"FAMILY is a correlation's name, or:\n\n\b\n{_FAMILY_LIST}"
)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _data(result: Training, output: Path, report: Path | None) -> dict[str, Any]:
    model = result.model
    return {
        **model.metrics,
        "model": output,
        "id": model.id,
        "family": result.family,
        "settings": result.estimator.settings_,
        "inputs": model.input_names,
        "unit": model.target.unit,
        "basis": model.target.basis,
        "interval": model.interval,
        "comparison": result.comparison,
        "start": result.estimator.settings_.get("start"),
        "built_in": result.built_in,
        "correlation": result.correlation,
        "flash_bytes": result.flash_bytes,
        "notes": result.dataset.notes,
        "findings": result.dataset.findings,
        "report": report,
    }


def _text(result: Training, output: Path, report: Path | None) -> str:
    model, lines = result.model, [""]
    shown = result.dataset.shown_unit
    if len(result.comparison) > 1:
        lines.append(
            f"Cross-validated RMSE ({unit_and_basis(shown.target(model.target))}), used only to choose:"
        )
        why = (
            "no other is clearly better"
            if result.family == "site"
            else "the smallest within noise of the best"
        )
        rows = [
            (
                item.family,
                shown.fixed(item.rmse) if shown.per_model_unit != 1 else f"{item.rmse:#.3g}",
                f"{item.parameters:,} numbers",
                f"chosen: {why}" if item.chosen else "",
            )
            for item in result.comparison
        ]
        lines += [*aligned(rows), ""]
    basis = f" ({BASES[model.target.basis]})" if is_fuel_model(model) else ""
    lines += [
        f"{model.description} It takes {', '.join(model.input_names)}{basis}, and is {made_of(model)}.",
        result.method,
    ]
    lines += ["", *result.verdict, ""]
    if result.flash_bytes is not None:
        lines.append(
            f"Optimised for size and with its self-test, it takes {result.flash_bytes:,} bytes of flash "
            f"on {result.board or 'AVR'}."
        )
    lines.append(f"Wrote {output} (model id {model.id})" + (f" and {report}." if report else "."))
    return "\n".join(lines)
