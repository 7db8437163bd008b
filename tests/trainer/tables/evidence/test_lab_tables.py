"""Made-up tables as labs write them, each with what a person would read in it."""

import numpy as np
import pytest

from hhv_trainer import AmbiguousError, TableOptions, predict, read_dataset
from hhv_trainer.tables.analysis.variables import Selection
from hhv_trainer.tables.cells.parse_header import parse_header
from hhv_trainer.tables.read_numbers import read_numbers
from hhv_trainer.tables.stages import read_table
from tests.support import measured
from tests.trainer.tables.labs import boie, boie_model, coals, dried, save, without

CASES = {
    "two columns of bases": (
        "Sample,Moisture basis,Moisture,Ultimate basis,C,H,N,O,S,Ash\na,wb,30,db,50.3,6.1,0.2,42.6,0,0.8\n"
        "b,db,25,db,50,6,0.4,42.3,0,1.3",
        {("C", "ar"): [35.21, 40]},
    ),
    "only moisture and ash as fractions": (
        "Total moisture %,Ash % (db),C % (db),H % (db)\n0.412,0.011,48.6,6.26\n0.55,0.03,51,5.9",
        {("moisture", "ar"): [41.2, 55], ("ash", "dry"): [1.1, 3]},
    ),
    "a coke that is really that dry": (
        "Moisture (ar),Ash (db),C (db),H (db)\n0.5,11,86,0.4",
        {("moisture", "ar"): [0.5], ("H", "dry"): [0.4]},
    ),
    "total solids": (
        "TS (%),C,H,N,O,Ash\n22.4,31.2,4.6,4.4,20.8,39\n4.1,33,4.9,5,21.1,36",
        {("moisture", "ar"): [77.6, 95.9]},
    ),
    "total sulfur": ("TM (arb),IM (adb),Ash (adb),TS (adb)\n30,14,5,0.24", {("S", "ad"): [0.24]}),
    "mixed bases": (
        "Moisture,Ash,Volatiles,Fixed carbon,C,H,N,O\n10,9,66,15,48,6,0.8,45.2",
        {("C", "dry"): [43.2]},
    ),
    "duplicates": (
        "C 1 (db),C 2 (db),H 1 (db),H 2 (db)\n49.1,49.3,6,6.2\n47.1,,5.8,5.8\n47.1,74.1,5.8,5.8",
        {("C", "dry"): [49.2, 47.1, np.nan], ("H", "dry"): [6.1, 5.8, 5.8]},
    ),
    "dry matter": ("Dry matter (%),C (% db),H (% db)\n58,50,6", {("C", "ar"): [29]}),
    "German dry matter": (
        "Probe;TM (%);Asche (% TM);Kohlenstoff (% TM)\nx;58,0;1,4;50,0",
        {("C", "ar"): [29]},
    ),
    "a temperature and a place": (
        "Moisture at Rotterdam (ar),Ash content at 550°C (dry),Carbon (daf)\n10,5,50",
        {("C", "ar"): [42.75]},
    ),
    "Std.Ash": ("Moisture,Std.Ash,VM,FC\n6,12,35,47", {("ash", "ar"): [12]}),
    "Chinese symbols": (
        'Mt,Mad,Ad,Vdaf,Cd,Hd,"St,d","Qgr,d","Qnet,ar"\n10,2,20,36,64,4,0.7,25.7,22',
        {("VM", "dry"): [28.8], ("C", "ar"): [57.6], ("HHV", "dry"): [25.7]},
    ),
    "Chinese": (
        "编号,全水分Mt(%),空干基水分Mad(%),灰分Aad(%),高位发热量Qgr.ad(MJ/kg)\nA1,10,4,24,24".encode("gbk"),
        {("ash", "dry"): [25], ("HHV", "ar"): [22.5]},
    ),
    "equilibrated": (
        "TM (%),Eq. Moisture (%),Eq. Ash (%),Eq. GCV (kcal/kg)\n12,6,47,3720",
        {("ash", "ar"): [44]},
    ),
    "Spanish": (
        "Humedad total (%);Cenizas (% b.s.);Hidrógeno (% b.s.)\n20,0;0,4;6,0".encode("cp1252"),
        {("H", "ar"): [4.8]},
    ),
    "chlorine": (
        "C,H,N,S,O,Cl,Ash\n47,6.4,0.6,0.2,24.3,6.5,15",
        {("C", "dry"): [47]},
    ),
    "no units for heat": (
        "TM (arb),IM (adb),Ash (adb),VM (adb),FC (adb),GCV (adb),NAR\n34.8,14.2,5.1,41.6,39.1,5520,3820",
        {("HHV", "ad"): [23.111]},
    ),
    "too much hydrogen for a dry one": ("Moisture,C (ar),H (ar)\n40,30,8.076", {("H", "dry"): [6]}),
}


@pytest.mark.parametrize(("content", "expected"), CASES.values(), ids=CASES)
def test_read_with_no_option(tmp_path, content, expected):
    analyses = read_table(save(tmp_path, content), TableOptions(), lambda _: Selection(inputs=())).analyses
    for (name, basis), values in expected.items():
        assert analyses.get(name, basis).value == pytest.approx(values, abs=0.002, nan_ok=True)


@pytest.mark.parametrize(
    "header",
    [
        *(
            "PCI",
            "Heizwert",
            "Qnet,ar",
            "Qb,ad",
            "低位发热量",
            "发热量",
            "Nilai kalor bersih",
            "NAR (kcal/kg)",
            "UHV",
        ),
        *(
            "Ash fusion temperature",
            "Ash 1200°C",
            "Ash SiO2",
            "SO3 in ash",
            "Carbon in ash",
            "Fly ash",
            "C (at%)",
        ),
        *("HHV by Dulong", "GCV at 12% moisture", "CV at constant pressure", "Ash std", "O2 at stack", "Air"),
        *("A1", "Sample N", "Coal (Mt)", "Dry weight", "Moisture (surface)", "C:N"),
    ],
)
def test_lookalikes_in_other_languages_and_with_extra_words(header):
    assert parse_header(header).quantity is None


def test_a_row_of_totals_is_no_training_row_of_an_imported_model(tmp_path):
    assert read_numbers(save(tmp_path, "Run,a,b\nx,1,2\ny,3,4\nTotal,4,6"))["a"].tolist() == [1, 3]


def test_chlorine_counts_in_the_sum():
    sample = {"C": 47, "H": 6.4, "N": 0.6, "S": 0.2, "O": 24.3, "Cl": 6.5, "Ash": 15}
    result = predict(boie_model("dry"), sample=sample, basis="dry")
    assert result.counts() == {"ok": 1}
    assert any("'Cl'" in note for note in result.notes)


def test_a_moisture_that_could_be_either_is_asked_about_only_if_it_matters():
    sample = {"Moisture %": 0.5, "C (db)": 50, "H (db)": 6, "N (db)": 0.2}
    assert predict("biomass", sample=sample).counts() == {"ok": 1}
    with pytest.raises(AmbiguousError, match="in per cent or in fractions") as error:
        predict("biomass", sample=sample, output_basis="ar")
    barely, half = (
        predict("biomass", sample=sample, output_basis="ar", **choice.keywords).value
        for choice in error.value.choices
    )
    assert half / barely == pytest.approx([50 / 99.5])


def test_some_rows_with_too_little_oxygen_for_their_water_show_that_all_are_dry():
    table = without(dried(coals()), "VM", "FC") | {"moisture": np.where(np.arange(12) < 2, 25.0, 5.0)}
    with pytest.raises(AmbiguousError, match="but does as dry"):
        predict(boie_model("ar"), table, basis="ar")


def test_a_dry_row_among_moist_ones_is_not_taken_for_one_with_water():
    moist = coals()
    table = {name: np.where(np.arange(12) == 4, dried(moist)[name], moist[name]) for name in moist}
    result = predict(boie_model("ar"), table)
    assert np.delete(result.value, 4) == pytest.approx(np.delete(boie(moist), 4), abs=1e-3)
    assert np.isnan(result.value[4])


@pytest.mark.parametrize(
    ("name", "basis"),
    [
        ("coalqual.csv", "ar"),
        ("coalqual-unfiltered.csv", "ar"),
        ("coal-daf-254.csv", "daf"),
        ("biomass-proximate.csv", "dry"),
    ],
)
def test_real_tables_need_no_option(name, basis):
    alone, told = read_dataset(measured(name)), read_dataset(measured(name), basis=basis)
    assert alone.target.basis == basis
    assert np.array_equal(alone.x, told.x)
    assert np.array_equal(alone.y, told.y)
