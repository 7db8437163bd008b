import numpy as np
import pandas as pd
import pytest

from hhv_codegen.errors import InputError
from hhv_trainer import TableOptions, check, predict, read_dataset
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.cells.sheet import read_sheet
from hhv_trainer.tables.evidence.choose_reading import choose_reading
from hhv_trainer.tables.labels import label_columns
from tests.support import measured
from tests.trainer.tables.labs import boie, boie_model, coals, dried, grid, save, with_water, without

TABLE = coals()
AR = TableOptions(basis="ar")


def analyses(source, **options):
    options = TableOptions(**options)
    return Analyses(choose_reading(label_columns(read_sheet(source, options), options)))


@pytest.mark.parametrize(
    ("basis", "expected"),
    [
        ("ar", [46.86, 3.46, 13.27, 0.69, 0.57]),
        ("dry", [66.02, 4.87, 18.70, 0.97, 0.80]),
        ("daf", [72.26, 5.33, 20.47, 1.06, 0.88]),
    ],
)
def test_a_worked_example_of_astm_d3180(basis, expected):
    sample = {
        "C": 60.08,
        "H": 5.44,
        "O": 25.01,
        "N": 0.88,
        "S": 0.73,
        "ash": 7.86,
        "moisture": 9.0,
        "ADL": 22,
    }
    table = analyses(sample, basis="ad")
    assert [table.get(name, basis).value[0] for name in "CHONS"] == pytest.approx(expected, abs=0.006)
    assert table.get("moisture", "ar").value == pytest.approx([29.02])


SUFFIXES = {"ar": "ar", "ad": "ad", "dry": "db", "daf": "daf"}
# Half of the last digit printed.
CSIRO_ROUNDING = {
    "C": 0.05,
    "H": 0.005,
    "N": 0.005,
    "S": 0.005,
    "O": 0.05,
    "VM": 0.05,
    "FC": 0.05,
    "CV MJ/kg": 0.005,
    "CV kcal/kg": 0.5,
}


@pytest.mark.parametrize(
    ("source", "target"), [(one, other) for one in SUFFIXES for other in SUFFIXES if one != other]
)
def test_the_four_bases_of_csiro_convert_into_each_other(source, target):
    frame = pd.read_csv(measured("csiro-biomass.csv"))
    ash = 0.05 / (100 - frame["Ash db"])
    relative = {
        "ar": 0.05 / (100 - frame["Moist ar"]),
        "ad": 0.05 / (100 - frame["Moist ad"]),
        "dry": 0,
        "daf": ash,
    }
    excesses = []
    for column, rounding in CSIRO_ROUNDING.items():
        table = analyses(
            frame[["Moist ar", "Moist ad", "Ash db", f"{column} {SUFFIXES[source]}"]],
            h_includes_moisture=False,
        )
        converted = table.get("HHV" if "CV" in column else column, target).value / (
            4.1868e-3 if "kcal" in column else 1
        )
        printed = frame[f"{column} {SUFFIXES[target]}"]
        factor = table.factor(source, target).value
        allowed = rounding * (1 + factor) + printed * (relative[source] + relative[target])
        excesses.append((np.abs(converted - printed) / allowed).dropna())
    excess = pd.concat(excesses)
    # The file has a few samples in whole numbers, and a few whose own bases contradict each other.
    assert len(excess) > 850
    assert (excess <= 1.001).mean() > 0.95
    assert excess.median() < 0.3


@pytest.mark.parametrize("model_basis", ["ar", "dry", "daf"])
@pytest.mark.parametrize(
    ("basis", "table"), [("ar", TABLE), ("ar", with_water(TABLE)), ("dry", dried(TABLE))]
)
def test_any_model_answers_on_the_table_s_basis(model_basis, basis, table):
    result = predict(boie_model(model_basis), table, TableOptions(basis=basis))
    assert result.value == pytest.approx(boie(TABLE if basis == "ar" else table), abs=1e-4)
    assert set(result.basis.by_row()) == {basis}


def test_closure_tells_whether_h_and_o_include_the_moisture_and_says_so():
    for table, verdict in ((TABLE, "exclude"), (with_water(TABLE), "include")):
        dataset = read_dataset(table, AR)
        assert dataset.columns["H"] == pytest.approx(TABLE["H"])
        assert dataset.columns["O"] == pytest.approx(TABLE["O"])
        assert any(f"Mass closure shows that H and O as received {verdict}" in note for note in dataset.notes)


@pytest.mark.parametrize("including", [1, 6])
def test_both_conventions_in_one_sheet(including):
    table = {
        name: np.where(np.arange(12) < including, with_water(TABLE)[name], TABLE[name]) for name in TABLE
    }
    assert read_dataset(table, AR).columns["H"] == pytest.approx(TABLE["H"])


def test_without_oxygen_closure_cannot_tell():
    table = without(with_water(TABLE), "O")
    with pytest.raises(InputError, match=r"column 'H'.*--h-includes-moisture"):
        predict(boie_model("ar"), table, AR)
    told = predict(boie_model("ar"), table, TableOptions(basis="ar", h_includes_moisture=True))
    assert told.value == pytest.approx(boie(TABLE), abs=1e-4)
    labelled = without(table, "H") | {"H (incl. moisture)": table["H"]}
    assert predict(boie_model("ar"), labelled, AR).value == pytest.approx(told.value)


def test_a_certificate_with_a_basis_for_each_column():
    dry = dried(TABLE)
    air = 1 - 3 / 100
    table = {
        "TM": TABLE["moisture"],
        "IM": np.full(12, 3.0),
        "Ash (adb)": dry["ash"] * air,
        "CV": dry["HHV"] * air / 4.1868e-3,
    }
    table |= {f"{name} daf": dry[name] / (1 - dry["ash"] / 100) for name in "CHNOS"}
    dataset = read_dataset(table, TableOptions(basis="ar", columns=("CV=hhv:ad:kcal/kg",)))
    assert dataset.y == pytest.approx(TABLE["HHV"])
    for name in ("C", "H", "ash", "moisture"):
        assert dataset.columns[name] == pytest.approx(TABLE[name])


@pytest.mark.parametrize("header", ["Basis", "Reported as"])
def test_a_basis_for_each_row(header):
    odd = np.arange(12) % 2 == 1
    table = {name: np.where(odd, dried(TABLE)[name], TABLE[name]) for name in TABLE}
    result = predict(boie_model("daf"), table | {header: np.where(odd, "db", "As received")}, AR)
    assert result.value == pytest.approx(boie(table), abs=1e-4)
    assert result.basis.by_row().to_list() == ["ar", "dry"] * 6


def test_a_basis_for_each_section(tmp_path):
    header, *moist = grid(TABLE)
    path = save(tmp_path, [header, ["As received"], *moist[:6], ["Dry basis"], *grid(dried(TABLE))[7:]])
    assert read_dataset(path, AR).y == pytest.approx(TABLE["HHV"])


@pytest.mark.parametrize(
    ("model_basis", "table", "basis", "message"),
    [
        ("ar", without(TABLE, "O"), None, r"'C' does not state its basis.*Give --basis"),
        ("dry", TABLE, "dry", "does not sum to 100 as dry, but does as ar"),
        ("daf", dried(TABLE), "daf", "does not sum to 100 as daf"),
        ("ar", TABLE, "ad", "no column for the total moisture"),
        ("ar", without(dried(TABLE), "moisture"), "dry", "total moisture.*built-in coal-daf"),
        ("daf", without(dried(TABLE), "ash"), "dry", "no column for ash"),
        ("ar", without(TABLE, "C"), "ar", "no column for carbon.*built-in coal-proximate"),
        (
            "ar",
            without(TABLE, "moisture") | {"Moisture db": TABLE["moisture"]},
            "ar",
            "moisture on a dry basis",
        ),
    ],
)
def test_what_the_columns_do_not_allow_is_named(model_basis, table, basis, message):
    with pytest.raises(InputError, match=message):
        predict(boie_model(model_basis), table, TableOptions(basis=basis))


def test_dry_analyses_called_as_received_are_not_mistaken_for_ones_that_include_water():
    with pytest.raises(InputError, match="does not sum to 100 as ar, but does as dry"):
        predict(boie_model("ar"), dried(TABLE), AR)


def test_a_meter_s_log_gives_each_row_s_basis_and_convention():
    kinds = np.arange(12) % 3
    forms = (TABLE, with_water(TABLE), dried(TABLE))
    log = {
        "basis": np.choose(kinds, ["ar", "ar", "dry"]),
        "h_includes_moisture": np.choose(kinds, ["no", "yes", "no"]),
    }
    log |= {
        name: np.choose(kinds, [form[name] for form in forms]) for name in ("C", "H", "N", "S", "ash", "HHV")
    }
    log |= {
        "O": [""] * 12,
        "moisture_ad": [""] * 12,
        "moisture_ar": TABLE["moisture"],
        "hhv_pred": np.ones(12),
    }
    result = check(boie_model("ar"), log, AR)
    assert (result.rows, result.basis) == (12, "ar")
    assert result.rmse < 1e-3


def test_a_gap_in_the_only_row_is_a_status():
    row = {name: values[:1] for name, values in TABLE.items()} | {"S": ["n.d."]}
    assert predict(boie_model("ar"), row, AR).problems(1) == [(2, "no value for S ('n.d.')")]
