"""`hhv predict`"""

from typing import Any

import click
import polars as pl

import hhv_host
from hhv_host.cli.shared.command import Outcome, command, say
from hhv_host.cli.shared.force_option import force_option
from hhv_host.cli.shared.import_options import import_options, ranges_option
from hhv_host.cli.shared.port_option import port_option
from hhv_host.cli.shared.table_options import BASIS, ENERGY_UNIT, table_options
from hhv_trainer.built_in import built_in_name
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.fuel_kinds import FUELS
from hhv_trainer.tables.write_table import csv_text

_PROBLEMS_SHOWN = 10
_PROBLEMS_IN_JSON = 1000


@command
@click.argument("model")
@click.argument("data", required=False)
@click.option("--sample", metavar="C=69.7,H=4.52,...", help="One fuel's analysis, in the place of DATA.")
@click.option("--fuel", type=click.Choice(list(FUELS)), help="For the MODEL auto: the kind of fuel.")
@click.option(
    "-o", "--output", metavar="FILE", help="A .csv, .tsv or .xlsx file. Without it, CSV is printed."
)
@click.option("--output-basis", type=BASIS, help="The results' basis, if not the table's.")
@click.option("--output-unit", type=ENERGY_UNIT, help="The results' unit, if not MJ/kg.")
@click.option("--net", is_flag=True, help="Add the net heating value.")
@click.option("--rank", is_flag=True, help="Add each coal's ASTM rank.")
@click.option("--explain", is_flag=True, help="Add each input's effect on the result.")
@port_option("this computer works out the results")
@click.option("--baud", type=int, help="For --port. Default: 115200, or 19200 for Modbus.")
@ranges_option
@force_option
@import_options
@table_options
def predict(output: str | None, as_json: bool, **keywords: Any) -> Outcome:
    """Every row and column of DATA is kept. A row that cannot be used gets a status and no number.

    The MODEL auto is the best built-in for the table's columns and its kind of fuel.
    """
    result = hhv_host.predict(output=output, **keywords)

    counts, notes, problems = result.counts(), result.notes, result.problems(_PROBLEMS_IN_JSON)
    lines = [*notes, *(f"row {row}: {reason}" for row, reason in problems[:_PROBLEMS_SHOWN])]
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append("...")
    for line in lines:
        say(line)
    bases = " or ".join(BASES.get(basis, basis) for basis in result.basis.rows)
    units = f" Results are in {result.unit} {bases}".rstrip() + "." if result.unit else ""
    summary = f"Rows: {', '.join(f'{count:,} {label}' for label, count in counts.items())}.{units}"
    facts = {
        "rows": len(result.status),
        "statuses": counts,
        "unit": result.unit,
        "basis": " ".join(result.basis.rows),
        "model": built_in_name(result.model.id) if as_json else None,
        "model_id": result.model.id if as_json else None,
        "output": output,
        "notes": notes,
        "problems": [{"row": row, "reason": reason} for row, reason in problems],
    }
    if output:
        return Outcome(facts, f"{summary} Wrote {output}.")
    say(summary)
    if as_json:
        records = pl.DataFrame({"row": result.samples.row_numbers} | result.results()).to_dicts()
        return Outcome(facts | {"predictions": records}, "")
    return Outcome(facts, csv_text(result.table()).removesuffix("\n"))
