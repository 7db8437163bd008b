"""Every command and public Python function on a small and a large synthetic input.

Training, the studies, exporting and predicting a large table have benchmarks of their own.
"""

import os
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import hhv_codegen
import hhv_trainer
from benchmarks.process import hhv_cost
from benchmarks.synthetic import boosted_trees, coals
from hhv_host import Device
from hhv_host.build import build_firmware
from hhv_host.virtual import start_board
from hhv_trainer.explanation import explain

SMALL, LARGE = 20, 100_000
TABLES = f"{SMALL} and {LARGE:,} rows"
MODELS = "10 and 500 trees"
AS_RECEIVED = hhv_trainer.TableOptions(basis="ar")

Row = tuple[str, str, list[float]]


def commands(folder: Path) -> Iterator[Row]:
    def timed(line: str, sizes: str = "", *variants: object) -> Row:
        lines = [line.format(variant).split() for variant in variants or [""]]
        seconds = [hhv_cost(*words, folder=folder).seconds for words in lines]
        return f"`hhv {line.format('…')}`", sizes, seconds

    tables, models = ("small.csv", "large.csv"), ("small.json", "large.json")
    yield timed("--help")
    yield timed("demo", "an empty build cache")
    yield timed("doctor", "its first run, then its second", "", "")
    yield timed("info {}", MODELS, *models)
    yield timed("predict coal {} --basis ar --net --rank", TABLES, *tables)
    yield timed("predict coal {} --basis ar --explain", TABLES, *tables)
    yield timed("predict coal {} --basis ar -o out.xlsx", TABLES, *tables)
    yield timed("predict coal {} --basis ar", f"xlsx, {TABLES}", "small.xlsx", "large.xlsx")
    yield timed("check coal {} --basis ar", TABLES, *tables)
    yield timed("check coal {} --basis ar --report r.html", TABLES, *tables)
    yield timed("train {} --basis ar --model linear -o m.json", TABLES, *tables)
    yield timed("export {} -o c --library", MODELS, *models)
    yield timed("build {} --board mega", MODELS, *models)
    yield timed("flash {} --board nano --port sim", "a first model, then another", "coal", "coal-daf")
    yield timed("verify {} --port sim", MODELS, *models)
    with start_board("uno", build_firmware({"coal": hhv_trainer.load("coal")}, "uno", "handheld")) as board:
        for name in ("log", "offset"):
            yield f"`hhv {name}`", "", [hhv_cost(name, "--port", board.port).seconds]


def functions(folder: Path) -> Iterator[Row]:
    def timed(name: str, sizes: str, call: Callable[..., object], *variants: object) -> Row:
        return (
            f"`{name}`",
            sizes,
            [min(timeit.repeat(partial(call, v), number=1, repeat=2)) for v in variants],
        )

    coal, frames = hhv_trainer.load("coal"), (coals(SMALL), coals(LARGE))
    rows = [hhv_trainer.read_dataset(frame, AS_RECEIVED, inputs=coal.input_names).x for frame in frames]
    yield timed("load", "", hhv_trainer.load, "coal")
    yield timed("model.predict", TABLES, coal.predict, *rows)
    yield timed("predict", TABLES, partial(hhv_trainer.predict, coal, options=AS_RECEIVED), *frames)
    yield timed("check", TABLES, partial(hhv_trainer.check, coal, options=AS_RECEIVED), *frames)
    yield timed("read_dataset", TABLES, partial(hhv_trainer.read_dataset, options=AS_RECEIVED), *frames)
    yield timed("explain", TABLES, partial(explain, coal), *rows)
    export = partial(hhv_codegen.export, directory=folder / "c")
    yield timed("export", MODELS, export, folder / "small.json", folder / "large.json")
    with start_board("uno", build_firmware({"coal": coal}, "uno")) as board, Device(board.port) as device:
        yield timed("Device.predict", f"{SMALL} and 1,000 rows", device.predict, rows[0], rows[1][:1000])


def main() -> None:
    print("| | inputs | small, s | large, s |\n|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["HHV_CACHE"] = str(folder / "cache")
        for name, rows, trees in (("small", SMALL, 10), ("large", LARGE, 500)):
            table = coals(rows)
            table.to_csv(folder / f"{name}.csv", index=False)
            table.to_excel(folder / f"{name}.xlsx", index=False)
            boosted_trees(trees, 4, 8).save_model(folder / f"{name}.json")
        for timings in (commands, functions):
            for name, sizes, seconds in timings(folder):
                cells = [f"{value:.2g}" if value < 10 else f"{value:.0f}" for value in seconds]
                print(f"| {name} | {sizes} | {' | '.join([*cells, ''][:2])} |", flush=True)


if __name__ == "__main__":
    main()
