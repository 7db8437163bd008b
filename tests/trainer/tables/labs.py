"""Synthetic coals and models whose answers are known, for the tests of tables."""

import csv
import io

import numpy as np

from hhv_codegen.model.model import Input, Interval, Model, Target
from hhv_trainer.chemistry.closure import closure_constraints
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.chemistry.quantities import possible_range

NAMES = ("moisture", "ash", "VM", "FC", "C", "H", "N", "O", "S", "HHV")
INPUTS = {
    "ar": ("C", "H", "N", "O", "S", "ash", "moisture"),
    "dry": ("C", "H", "N", "O", "S"),
    "daf": ("C", "H", "N", "S"),
}


def boie(columns):
    return (
        0.3516 * columns["C"]
        + 1.16225 * columns["H"]
        - 0.1109 * columns["O"]
        + 0.0628 * columns["N"]
        + 0.10465 * columns["S"]
    )


def coals(rows=12, noise=0.0, seed=0):
    """As received, to two decimals, with H and O free of moisture and a heating value by Boie's formula."""
    draw = np.random.default_rng(seed)
    table = {"moisture": draw.uniform(5, 25, rows).round(2), "ash": draw.uniform(4, 15, rows).round(2)}
    combustible = 100 - table["moisture"] - table["ash"]
    for name, low, high in (("VM", 30, 45), ("C", 72, 82), ("H", 4.5, 5.5), ("N", 1, 2), ("S", 0.5, 3)):
        table[name] = (draw.uniform(low, high, rows) * combustible / 100).round(2)
    table["FC"] = (combustible - table["VM"]).round(2)
    table["O"] = (combustible - sum(table[name] for name in "CHNS")).round(2)
    table["HHV"] = (boie(table) + draw.normal(0, noise, rows)).round(3)
    return {name: table[name] for name in NAMES}


def dried(table):
    share = 1 - table["moisture"] / 100
    return {name: values if name == "moisture" else values / share for name, values in table.items()}


def with_water(table):
    return table | {
        "H": table["H"] + 0.1119 * table["moisture"],
        "O": table["O"] + 0.8881 * table["moisture"],
    }


def without(table, *names):
    return {name: values for name, values in table.items() if name not in names}


def boie_model(basis):
    inputs = INPUTS[basis]
    return Model(
        target=Target(name="HHV", unit="MJ/kg", basis=basis),
        inputs=tuple(
            Input(
                name=name, unit="wt%", accepted=possible_range(name), trained=(0, 10 if name == "S" else 95)
            )
            for name in inputs
        ),
        constraints=closure_constraints(inputs, basis),
        tolerance=0.005,
        interval=Interval(level=0.95, half_width=0.4),
        metrics={"rmse": 0.2},
        terms=(CORRELATIONS["boie"].term(inputs, basis),),
    )


def grid(table):
    """The header and the rows, as lists of text."""
    return [list(table), *([str(cell) for cell in row] for row in zip(*table.values(), strict=True))]


def text(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows(
        grid(rows) if isinstance(rows, dict) else rows
    )
    return buffer.getvalue()


def save(folder, content, name="lab.csv"):
    path = folder / name
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else text(content)).encode()
    path.write_bytes(content)
    return path


def analysed_coals(count, seed=0):
    """Synthetic coals of every rank up to bituminous, as received, with noise of 0.15 MJ/kg in the heating value."""
    rng = np.random.default_rng(seed)
    return _coals_of(rng.uniform(0, 1, (6, count)), rng.normal(0, 0.15, count))


def delivered_coals(suppliers, each, seed=0):
    """Deliveries that are alike within a supplier, whose heating values have a bias of that supplier's own."""
    rng = np.random.default_rng(seed)
    traits = np.repeat(rng.uniform(0, 1, (6, suppliers)), each, axis=1) + rng.normal(
        0, 0.03, (6, suppliers * each)
    )
    errors = np.repeat(rng.normal(0, 0.25, suppliers), each) + rng.normal(0, 0.05, suppliers * each)
    return {"Supplier": [f"mine {row // each}" for row in range(len(errors))]} | _coals_of(traits, errors)


def _coals_of(traits, errors):
    rank, ash, sulfur, hydrogen, nitrogen, wetness = traits
    moisture, ash = 22 - 19 * rank + 3 * wetness, 4 + 16 * ash
    pure = {
        "H": 4.8 + 0.7 * hydrogen,
        "N": 1.1 + 0.6 * nitrogen,
        "O": 18 - 12 * rank,
        "S": 0.5 + 2.5 * sulfur,
    }
    volatile = 46 - 12 * rank + 3 * hydrogen
    pure = {"C": 100 - sum(pure.values()), **pure, "VM": volatile, "FC": 100 - volatile}
    table = {name: values * (100 - moisture - ash) / 100 for name, values in pure.items()}
    table = {name: values.round(2) for name, values in (table | {"ash": ash, "moisture": moisture}).items()}
    return table | {"HHV": (CORRELATIONS["mason-gandhi"].evaluate(table, "ar") + errors).round(3)}
