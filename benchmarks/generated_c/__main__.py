"""python -m benchmarks.generated_c --data FOLDER"""

from pathlib import Path

import click
from joblib import Parallel, delayed

from benchmarks.generated_c.cases import CASES
from benchmarks.generated_c.measure import Comparison, measure_case
from benchmarks.generated_c.tables import markdown, with_tables
from hhv_codegen.atomic_write import write_text
from hhv_codegen.errors import HhvError
from tests.support.papers import COAL_FILE
from tests.support.processors import RUNNABLE

_PUBLISHED_TARGETS = "atmega2560", "rv32imc", "cortex-m0", "cortex-m4f"
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.option(
    "--data", type=_FOLDER, help=f"The folder with {COAL_FILE}. Without it, the coal models are left out."
)
@click.option("--case", "-c", "cases", multiple=True, type=click.Choice(list(CASES)), help="Default: all.")
@click.option(
    "--target",
    "-t",
    "targets",
    multiple=True,
    type=click.Choice([name for name in RUNNABLE if name not in ("host", "xtensa")]),
    default=_PUBLISHED_TARGETS,
)
@click.option("--cache", type=_FOLDER, help="For tuning: keep fitted models and the peers' results here.")
@click.option(
    "--listings", type=_FOLDER, help="Write our C here, and its AVR disassembly with cycles by line."
)
@click.option("--jobs", default=1, help="Cases to measure at once. The figures do not depend on it.")
@click.option(
    "--write",
    "page",
    type=click.Path(exists=True, path_type=Path),
    help="Rewrite these cases' rows in this page.",
)
def main(
    data: Path | None,
    cases: tuple[str, ...],
    targets: tuple[str, ...],
    cache: Path | None,
    listings: Path | None,
    jobs: int,
    page: Path | None,
) -> None:
    """Measure generated C beside m2cgen and emlearn, and print the tables."""
    if page and cache:
        raise click.UsageError("--write measures the peers in the same run, so leave out --cache.")
    names = cases or [name for name, case in CASES.items() if data or not case.table.startswith("coal")]
    if any(CASES[name].table.startswith("coal") for name in names) and not (
        data and (data / COAL_FILE).is_file()
    ):
        raise click.UsageError(f"The coal models need --data, a folder with {COAL_FILE}.")

    results: dict[str, dict[str, Comparison]] = {}
    work = (delayed(measure_case)(name, list(targets), data, cache, listings) for name in names)
    try:
        for name, comparisons in zip(names, Parallel(jobs, return_as="generator")(work), strict=True):
            click.echo(f"measured {name}", err=True)
            results[name] = comparisons
    except HhvError as error:
        raise click.ClickException(f"{names[len(results)]}: {error}") from error
    tables = markdown(results, targets)
    click.echo(tables)
    if page:
        write_text(page, with_tables(page.read_text(encoding="utf-8"), tables))


if __name__ == "__main__":
    main()
