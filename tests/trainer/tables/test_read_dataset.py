"""The data checks before training."""

import numpy as np
import pytest

from hhv_codegen.errors import InputError
from hhv_trainer import TableOptions, read_dataset
from hhv_trainer.embedded import biomass_dataset
from hhv_trainer.tables.checks.findings import Finding, summarise
from hhv_trainer.tables.rows.ties import link
from tests.support import measured
from tests.trainer.tables.labs import coals, dried, grid, save, without

AR = TableOptions(basis="ar")


def table_with(rows=60, **changes):
    """Each change is (index, value). Index 0 is a spreadsheet's row 2."""
    table = coals(rows, noise=0.15)
    for name, (index, value) in changes.items():
        table[name][index] = value
    return table


def reasons(dataset, left_out):
    return {item.row: item.reason for item in dataset.findings if item.row and item.left_out == left_out}


def about_columns(dataset):
    return " ".join(item.reason for item in dataset.findings if item.row is None)


def test_a_sound_table_has_no_findings():
    assert read_dataset(table_with(), AR).findings == ()


def test_impossible_rows_are_left_out_with_their_reasons():
    dataset = read_dataset(
        table_with(C=(0, 2925.91), S=(1, -0.2), ash=(2, 45.0), HHV=(3, 2.5), N=(4, np.nan)), AR
    )
    left_out = reasons(dataset, True)
    assert left_out.keys() == {2, 3, 4, 5, 6}
    assert left_out[2] == "C of 2925.91 wt% is impossible"
    assert left_out[3] == "S of -0.2 wt% is impossible"
    assert "ultimate analysis, as received, sums to 140.0" in left_out[4]
    assert left_out[5].startswith("HHV is 2.50 MJ/kg as received, where the composition gives")
    assert left_out[6] == "no value for N"
    assert dataset.row_numbers.tolist() == list(range(7, 62))


def test_surprising_rows_are_listed_and_stay():
    table = table_with()
    table["HHV"][0] += 3
    table["O"][1] += 3
    dataset = read_dataset(table, AR)
    assert len(dataset.y) == 60
    assert reasons(dataset, False).keys() == {2, 3}


def test_a_wrong_analysis_that_is_no_input_costs_no_row():
    table = table_with(VM=(0, 80.0))
    assert reasons(read_dataset(table, AR), True).keys() == {2}
    dataset = read_dataset(table, AR, inputs=["Carbon", "H"])
    assert (dataset.inputs, len(dataset.y), reasons(dataset, False).keys()) == (("C", "H"), 60, {2})


def test_an_analyser_export(tmp_path):
    header = ["No.", "Name", "C  [%]", "H  [%]", "N  [%]", "S  [%]", "HHV"]
    rows = [
        ["Blank", "0.02", "0.01", "-", "-", "-"],
        ["Sulfanilamide", "41.8", "4.68", "16.27", "18.62", "20.1"],
        ["Standard pellets", "50.1 %", "6.1 %", "0.2 %", "<0.01", "20.2"],
        ["Blanket peat", "55.0", "5.5", "1.4", "n.d.", "22.1"],
        ["SD-14", "47.0", "5.9", "0.6", "0.1", "18.6"],
        ["Straw", "45.0", "5.8", "-", "0.1", "18.0"],
        ["Mean", "49.0", "5.8", "0.7", "0.1", "19.7"],
    ]
    path = save(tmp_path, [header, *([at, *row] for at, row in enumerate(rows))])
    dataset = read_dataset(path, TableOptions(basis="dry"), inputs=["C", "H", "N", "S"])
    assert dataset.x.tolist() == [[50.1, 6.1, 0.2, 0.005], [47.0, 5.9, 0.6, 0.1]]
    left_out = reasons(dataset, True)
    assert (left_out[5], left_out[7]) == ("no value for S ('n.d.')", "no value for N ('-')")
    assert [row for row in left_out if "a blank, a standard or a summary" in left_out[row]] == [2, 3, 8]


def test_the_usgs_layout_and_its_qualifiers(tmp_path):
    titles = {"ash": "Standard Ash", "HHV": "Btu"}
    table = {}
    for name, values in coals().items():
        title = titles.get(name, name)
        table |= {title: values / (2.326e-3 if name == "HHV" else 1), f"{title} Q": [""] * 12}
    table["Btu Moist MMF"] = [""] * 12
    table["S Q"][:2] = "L", "B"
    dataset = read_dataset(save(tmp_path, table))
    assert dataset.target.basis == "ar"
    assert dataset.columns["S"][0] == table["S"][0] / 2
    assert reasons(dataset, True).keys() == {3}


def test_a_row_with_a_stray_separator_is_not_read_shifted(tmp_path):
    rows = grid(table_with())
    rows[3][7:8] = rows[3][7].split(".")
    assert reasons(read_dataset(save(tmp_path, rows), AR), True) == {
        4: "it has more cells than the header has names"
    }


def test_a_column_computed_from_the_target_is_named_and_is_never_an_input():
    table = table_with()
    table["Index"] = (table["HHV"] / (1 - (table["moisture"] + table["ash"]) / 100) * 430).round()
    table["Price"] = table["HHV"] * 3.1 + 2
    table["Depth"] = np.random.default_rng(1).uniform(10, 90, 60)
    assert (
        about_columns(read_dataset(table, AR))
        == "Computed from the target, and so no input: 'Index', 'Price'."
    )
    assert read_dataset(table, AR, inputs=["C", "Depth"]).units == ("wt%", "")
    for name in ("Index", "HHV"):
        with pytest.raises(InputError, match=f"'{name}' is the target or is computed from it"):
            read_dataset(table, AR, inputs=["C", name])


def test_a_column_that_copies_another_in_part():
    table = without(dried(table_with()), "O", "VM", "FC")
    table["S"][:10] = table["moisture"][:10]
    assert "'moisture' and 'S' are equal in rows 2 to 11" in about_columns(
        read_dataset(table, TableOptions(basis="dry"))
    )


def test_duplicates_samples_and_groups_stay_together():
    table = {name: values[[0, 1, 2, 3, 4, 5, 6, 0]] for name, values in coals().items()}
    table["Sample ID"] = ["a", "b", "B", "c", "d", "", "", "e"]
    dataset = read_dataset(table, AR)
    assert dataset.groups.tolist() == [0, 1, 1, 2, 3, 4, 5, 0]
    assert reasons(dataset, False) == {9: "a repeat of row 2, kept in that row's fold"}
    grouped = read_dataset(table | {"Mine": list("pqrrsttu")}, AR, group="mine")
    assert (grouped.groups.tolist(), grouped.group_names) == ([0, 1, 1, 1, 2, 3, 3, 0], tuple("pqst"))


def test_a_long_chain_of_ties_is_one_group():
    rows = np.arange(1000)
    assert not link([rows // 2 * 2, np.maximum((rows + 1) // 2 * 2 - 1, 0)]).any()


def test_default_inputs_skip_what_most_rows_lack():
    table = table_with(VM=(slice(30), np.nan), FC=(slice(30), np.nan))
    dataset = read_dataset(table, AR)
    assert (dataset.inputs, len(dataset.y)) == (("C", "H", "N", "O", "S", "ash", "moisture"), 60)
    assert read_dataset(table, AR, model_basis="daf").inputs == ("C", "H", "N", "O", "S")


def test_any_column_can_be_the_target():
    draw = np.random.default_rng(0)
    table = {
        "id": np.arange(30),
        "V": draw.uniform(200, 240, 30),
        "C": draw.uniform(-5, 0.5, 30),
        "Load (kPa)": draw.random(30),
    }
    dataset = read_dataset(table, target="Load (kPa)")
    assert (dataset.inputs, dataset.units, dataset.constraints) == (("V", "C"), ("", ""), ())
    assert (dataset.target.unit, len(dataset.y), dataset.possible[0]) == ("kPa", 30, (-np.inf, np.inf))
    assert dataset.y == pytest.approx(table["Load (kPa)"])


def test_methane_has_no_basis_and_each_isotherm_is_a_group():
    table = {
        "P (bar)": [10, 20, 10, 20],
        "T (K)": [300, 300, 310, 310],
        "Ash (ad)": [8] * 4,
        "Adsorbed (cm3/g)": [9, 14, 8, 13],
    }
    dataset = read_dataset(table)
    assert dataset.x == pytest.approx(np.array([[1, 26.85], [2, 26.85], [1, 36.85], [2, 36.85]]))
    assert (dataset.target.unit, dataset.target.basis, dataset.groups.tolist()) == ("m3/t", "", [0, 0, 1, 1])


def test_the_embedded_fuels():
    dataset = biomass_dataset()
    assert (len(dataset.y), len(reasons(dataset, True))) == (530, 6)
    assert dataset.columns["C"].max() < 97


def test_coalqual_as_it_comes():
    dataset = read_dataset(measured("coalqual-unfiltered.csv"))
    assert "'Btu_Moist_MMF', 'Moisture_Ash_Free_Btu'" in about_columns(dataset)
    impossible = [reason for reason in reasons(dataset, True).values() if not reason.startswith("no ")]
    assert "C of 2925.91 wt% is impossible" in impossible
    assert len(impossible) < 30 < 7700 < len(dataset.y)


def test_the_usgs_export_as_it_comes():
    dataset = read_dataset(measured("coalqual-export-sample.csv"))
    assert (dataset.target.basis, len(dataset.y), len(dataset.inputs)) == ("ar", 4, 9)


def test_a_proximate_analysis_on_another_basis_is_still_summed():
    table = coals(20)
    mixed = dried(table) | {name: 100 * table[name] / (table["VM"] + table["FC"]) for name in ("VM", "FC")}
    mixed["VM"][3] += 10
    dataset = read_dataset(mixed, TableOptions(basis="dry"))
    assert "VM" not in dataset.inputs
    assert reasons(dataset, False) == {5: "the proximate analysis, as written, sums to 110.0"}


def test_the_target_s_own_column_is_not_called_computed():
    table = coals(60, noise=0.15)
    heats = {"HHV (dry)": dried(table)["HHV"], "HHV (ar)": table["HHV"]}
    dataset = read_dataset(without(table, "HHV") | heats, AR)
    assert about_columns(dataset) == "Computed from the target, and so no input: 'HHV (dry)'."


def test_rows_with_one_reason_share_a_line_and_the_commonest_reasons_show():
    findings = [Finding(row, f"typing error {row}", True) for row in (2, 3)]
    findings += [Finding(row, "no value for C", True) for row in (4, 5, 6, *range(10, 30, 2))]
    assert summarise(findings, limit=2) == [
        "Left out: 15 rows",
        "  row 2: typing error 2",
        "  rows 4-6, 10, 12, 14, 16, 18 and 5 more: no value for C",
        "  ... --json and --report list them all",
    ]


def test_only_heating_values_take_a_model_basis():
    with pytest.raises(InputError, match="--model-basis"):
        read_dataset(coals(), AR, target="VM", model_basis="daf")


@pytest.mark.parametrize("absent", [("O", "moisture"), ("O", "moisture", "ash", "VM", "FC")])
def test_typing_errors_are_caught_in_a_moist_analysis_without_its_moisture(absent):
    table = without(table_with(HHV=(3, 2.5), C=(9, 6.35)), *absent)
    dataset = read_dataset(table, TableOptions(basis="ar", h_includes_moisture=False))
    assert set(reasons(dataset, left_out=True)) == {5, 11}
    assert not reasons(dataset, left_out=False)


def test_a_typing_error_is_caught_in_a_row_that_lacks_what_the_estimate_needs():
    dataset = read_dataset(table_with(HHV=(3, 2.5), N=(3, np.nan)), AR, inputs=["C", "H"])
    assert "where the composition gives 2" in reasons(dataset, left_out=True)[5]


def test_a_check_that_cannot_run_says_so():
    notes = read_dataset(without(table_with(), *"CHNOS", "VM", "FC"), AR).notes
    assert any("could not be checked" in note for note in notes)
    assert not any("could not be checked" in note for note in read_dataset(table_with(), AR).notes)


def test_columns_with_unknown_names_are_listed_until_they_are_settled():
    table = table_with()
    table |= {"Wet loss": table.pop("moisture"), "Lab No.": np.arange(60)}
    assert read_dataset(table, AR).notes[-1].startswith("Not read: 'Wet loss'.")
    for meaning in ("moisture:ar", "ignore"):
        options = TableOptions(basis="ar", columns=(f"Wet loss={meaning}",))
        assert "Not read" not in " ".join(read_dataset(table, options).notes)


@pytest.mark.parametrize("header", ["Tot. Moist. %", "Total Moist. %", "Tot. Moisture"])
def test_the_total_moisture_abbreviated(header):
    table = table_with()
    table[header] = table.pop("moisture")
    assert "moisture" in read_dataset(table, AR).inputs


def test_oxygen_that_lacks_one_part_to_follow_by_difference_names_that_part():
    options = TableOptions(basis="ar", h_includes_moisture=False)
    with pytest.raises(InputError, match="no column for moisture, nor for oxygen"):
        read_dataset(without(table_with(), "O", "moisture"), options, inputs=["C", "O"])
