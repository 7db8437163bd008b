"""No stage's answer depends on what was asked before."""

import dataclasses
import random
from contextlib import suppress

import numpy as np
import pytest

from hhv_codegen.errors import InputError
from hhv_trainer import TableOptions, check, predict, read_dataset
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.tables.analysis.variables import Selection, quantity_variable
from hhv_trainer.tables.checks.check_rows import check_rows
from hhv_trainer.tables.options import TableKeywords
from hhv_trainer.tables.read_samples import read_samples
from hhv_trainer.tables.stages import read_table
from tests.trainer.tables.labs import NAMES, boie_model, coals, dried, with_water, without

TABLE = coals()
AR = TableOptions(basis="ar")
ODD = np.arange(12) % 2 == 1
TABLES = {
    "water in H and O": with_water(TABLE),
    "oxygen by difference, water unknown": without(TABLE, "O"),
    "two moistures": TABLE
    | {"IM": np.where(ODD, 3.0, 150.0), "moisture": np.where(ODD, np.nan, TABLE["moisture"])},
    "a basis for each row": {name: np.where(ODD, dried(TABLE)[name], TABLE[name]) for name in TABLE}
    | {"Basis": np.where(ODD, "db", "ar")},
}


def carbon(analyses):
    return Selection(inputs=(quantity_variable(analyses, "C", "daf"),), basis="daf")


def answer(analyses, question):
    try:
        found = analyses.get(*question)
    except InputError as error:
        return str(error)
    return found.value.tobytes(), found.trace, analyses.reading.describe(found.trace)


def verdict(checked):
    return checked.status.tolist(), checked.findings, checked.trace


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_the_order_of_questions_does_not_matter(table):
    first = read_table(table, AR, carbon)
    questions = [(name, basis) for name in NAMES for basis in (*BASES, None)]
    # A copy has answered nothing yet.
    alone = {question: answer(dataclasses.replace(first.analyses), question) for question in questions}
    assert sum(not isinstance(found, str) for found in alone.values()) > 25
    for seed in range(5):
        analyses = dataclasses.replace(first.analyses)
        random.Random(seed).shuffle(questions)
        assert {question: answer(analyses, question) for question in questions} == alone
        assert verdict(check_rows(analyses, carbon(analyses))) == verdict(first)


def test_notes_do_not_grow_with_later_questions():
    samples = read_samples(boie_model("ar"), without(TABLE, "FC") | {"IM": np.full(12, 3.0)}, AR)
    before = samples.notes
    for name in NAMES:
        with suppress(InputError):
            samples.analyses.get(name, "ad")
    assert samples.notes == before


def test_what_a_stage_returns_cannot_be_changed():
    checked = read_table(TABLE, AR, carbon)
    analyses = checked.analyses
    for array in (
        checked.status,
        checked.selection.x,
        analyses.get("H", "dry").value,
        analyses.sheet.overlong,
    ):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    for mapping in (analyses.columns.labels, analyses.reading.numbers, analyses.reading.by_basis("C")):
        with pytest.raises(TypeError):
            mapping[0] = None


def test_the_user_s_arrays_and_the_results_stay_writable():
    table = coals()
    result, dataset = predict(boie_model("ar"), table, AR, net=True), read_dataset(table, AR)
    arrays = (*table.values(), result.value, result.status, result.extras["net_pred"], dataset.x, dataset.y)
    assert all(array.flags.writeable for array in arrays)


@pytest.mark.parametrize(
    "call",
    [
        lambda *options, **keywords: predict(boie_model("ar"), *options, **keywords).value,
        lambda *options, **keywords: check(boie_model("ar"), *options, **keywords).lab,
        lambda *options, **keywords: read_dataset(*options, **keywords).y,
    ],
    ids=["predict", "check", "read_dataset"],
)
def test_keywords_stand_for_the_options_and_win_over_them(call):
    table = without(TABLE, "C") | {"Kohle": TABLE["C"]}
    expected = pytest.approx(TABLE["HHV"], abs=1e-3)
    assert call(table, TableOptions(basis="ar", columns=("Kohle=C",))) == expected
    assert call(table, basis="ar", columns="Kohle=C") == expected
    assert call(table, TableOptions(basis="daf", columns=["Kohle=C"]), basis="ar") == expected
    with pytest.raises(TypeError, match="bassis"):
        call(table, bassis="ar")


def test_every_option_is_a_keyword():
    assert [*TableKeywords.__annotations__] == [field.name for field in dataclasses.fields(TableOptions)]
