import numpy as np
import pytest

from hhv_codegen.errors import InputError
from hhv_trainer import TableOptions, check, predict
from hhv_trainer.tables.analysis.reading import Doubt
from hhv_trainer.tables.cells.sheet import read_sheet
from hhv_trainer.tables.evidence.choose_reading import choose_reading
from hhv_trainer.tables.labels import label_columns
from hhv_trainer.tables.read_samples import read_samples
from tests.trainer.tables.labs import boie, boie_model, coals, grid, save, with_water

TABLE = coals()


def reading_of(data, **keywords):
    options = TableOptions(**keywords)
    return choose_reading(label_columns(read_sheet(data, options), options))


def test_the_reading_holds_each_choice_with_its_reason(tmp_path):
    reading = reading_of(save(tmp_path, [["Results, as received"], *grid(with_water(TABLE))]))
    (basis, carbon), water = *reading.by_basis("C").items(), reading.water["ar"]
    assert (basis, carbon.trace.notes) == ("ar", ("The title gives the basis: 'as received'.",))
    assert water.value.all()
    assert water.trace.notes[-1].startswith("Mass closure shows that H and O as received include")
    assert {reading.columns.sheet.headers[index] for index in water.trace.columns} == {
        *"CHNOS",
        "VM",
        "FC",
        "ash",
        "moisture",
    }


def test_a_doubt_stops_only_the_work_that_needs_the_column():
    table = TABLE | {"HHV": TABLE["HHV"] * 100}
    assert isinstance(reading_of(table, basis="ar").reported["HHV"], Doubt)
    assert predict(boie_model("ar"), table, basis="ar").value == pytest.approx(boie(TABLE), abs=1e-4)
    with pytest.raises(InputError, match="--unit"):
        check(boie_model("ar"), table, basis="ar")


def test_every_column_that_had_a_part_can_be_named():
    table = TABLE | {"Reported as": np.where(np.arange(12) % 2, "ar", "ad"), "Truck": np.arange(12)}
    samples = read_samples(boie_model("daf"), table, lab="ignored")
    headers, trace = samples.analyses.sheet.headers, samples.checked.trace
    read = {headers[index] for index, _ in trace.read}
    assert read == {*"CHNS", "ash", "moisture"}
    assert {headers[index] for index in trace.columns} - read == {"O", "Reported as"}
