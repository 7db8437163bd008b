"""Which rows stay in one fold, on synthetic coals."""

import numpy as np
import pytest

from hhv_trainer import check, read_dataset, train
from tests.trainer.tables.labs import analysed_coals, delivered_coals


def replicated(count=30, scatter=0.05):
    rng = np.random.default_rng(1)
    return {
        name: (np.repeat(values, 3) + rng.normal(0, scatter * values.std(), 3 * count)).round(3)
        for name, values in analysed_coals(count).items()
    }


@pytest.mark.parametrize(
    "forms",
    [
        ("S{}a", "S{}b", "S{}c"),
        ("S{}-1", "S{}-2", "S{}-3"),
        ("{}.1", "{}.2", "{}.3"),
        ("S{}", "S{} dup", "S{} rep 3"),
        ("Lot {} (A)", "Lot {} (B)", "Lot {} (C)"),
        ("24-{:03}/I", "24-{:03}/II", "24-{:03}/III"),
        ("S{}_r1", "S{}_r2", "S{}_r3"),
        ("S{}", "", ""),
        ("S{}", '"', "ditto"),
    ],
)
def test_replicates_are_told_by_their_names_where_their_numbers_are_too_far_apart(forms):
    names = [form.format(sample + 1) for sample in range(30) for form in forms]
    table = {
        name: values for name, values in replicated(scatter=0.25).items() if name in ("C", "H", "N", "HHV")
    }
    data = read_dataset({"Sample": names} | table, basis="ar", h_includes_moisture=False, group="none")
    assert data.groups.tolist() == np.repeat(range(30), 3).tolist()


@pytest.mark.parametrize("form", ["S{}", "Coal-{}", "2024-{:02}"])
def test_a_numbered_series_is_no_sample(form):
    table = {"Sample": [form.format(row) for row in range(60)]} | analysed_coals(60)
    assert read_dataset(table, basis="ar").groups.tolist() == list(range(60))


def test_replicates_with_no_names_are_told_by_their_numbers_in_any_order():
    order = np.random.default_rng(0).permutation(90)
    groups = read_dataset({name: values[order] for name, values in replicated().items()}, basis="ar").groups
    assert len(set(zip(groups, order // 3, strict=True))) == 30 and groups.max() >= 28


@pytest.mark.parametrize(
    "header",
    [
        "Supplier",
        "Name of mine",
        "Lieferant",
        "Fournisseur",
        "Proveedor",
        "Fornecedor",
        "供应商名称",
        "Nama Pemasok",
    ],
)
def test_a_source_groups_the_test_unless_that_is_turned_off(header):
    table = analysed_coals(40) | {header: list("abcde") * 8}
    data = read_dataset(table, basis="ar")
    assert (data.grouped_by, data.group_names) == (header, tuple("abcde"))
    assert any(f"The test is by {header!r}" in note for note in data.notes)
    assert read_dataset(table, basis="ar", group="none").groups.max() == 39


def test_two_suppliers_are_too_few_to_test_by_and_it_says_so():
    data = read_dataset(analysed_coals(40) | {"Supplier": ["a", "b"] * 20}, basis="ar")
    assert data.groups.max() == 39 and "hold for these alone" in data.notes[-1]


@pytest.mark.parametrize("start", [None, "none"])
@pytest.mark.parametrize("named", [True, False])
def test_the_error_claimed_from_a_few_suppliers_holds_for_new_ones(named, start):
    table, new = delivered_coals(9, 14), delivered_coals(60, 1, seed=1)
    if not named:
        del table["Supplier"]
    result = train(table, basis="ar", start=start, jobs=1)
    assert result.dataset.groups.max() in (7, 8) and result.family in (
        "site",
        "linear",
        "polynomial",
        "correlation",
    )
    assert check(result.model, new, basis="ar").rmse < 1.5 * result.metrics.rmse
