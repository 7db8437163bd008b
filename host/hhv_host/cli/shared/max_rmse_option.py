"""The limit that `check` and `verify` hold the error against the lab to."""

import click

max_rmse_option = click.option(
    "--max-rmse",
    metavar="LIMIT",
    help="Fail if the RMSE on the table's basis is above this: 0.25 in the model's unit, or 60kcal/kg.",
)
