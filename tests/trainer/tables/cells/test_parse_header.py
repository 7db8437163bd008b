import pytest

from hhv_codegen.errors import InputError
from hhv_trainer.tables.cells.parse_header import parse_header, parse_mapping


@pytest.mark.parametrize(
    ("header", "quantity", "basis", "unit"),
    [
        ("Carbon", "C", None, None),
        ("C %", "C", None, "wt%"),
        ("C  [%]", "C", None, "wt%"),
        ("%C", "C", None, "wt%"),
        ("C [wt%, db]", "C", "dry", "wt%"),
        ("Carbon (C), wt.% d.a.f.", "C", "daf", "wt%"),
        ("Carbon (% w/w, dry basis)", "C", "dry", "wt%"),
        ("Cdaf", "C", "daf", None),
        ("carbon_pct_ar", "C", "ar", "wt%"),
        ("Hydrogen ASTM D5373\n(as determined)", "H", "ad", None),
        ("Oxygen (by difference)", "O", None, None),
        ("Sulphur", "S", None, None),
        ("Total Sulfur mg/kg dry", "S", "dry", "mg/kg"),
        ("Ash content (air-dried)", "ash", "ad", None),
        ("FixedCarbon", "FC", None, None),
        ("Volatile_Matter", "VM", None, None),
        ("Matières volatiles", "VM", None, None),
        ("Total moisture", "moisture", "ar", None),
        ("Inherent Moisture %", "moisture", "ad", "wt%"),
        ("Mad", "moisture", "ad", None),
        ("Air Dry Loss", "air_dry_loss", None, None),
        ("GCV", "HHV", None, None),
        ("Btu", "HHV", None, "Btu/lb"),
        ("Gross Calorific Value (kcal/kg, ADB)", "HHV", "ad", "kcal/kg"),
        ("Higher heating value, MJ kg⁻¹", "HHV", None, "MJ/kg"),
        ("hhv_kj_per_kg", "HHV", None, "kJ/kg"),
        ("Qgr,ad J/g", "HHV", "ad", "kJ/kg"),
        ("temperature_c", "temperature", None, "°C"),
        ("adsorbed_m3_t", "adsorption", None, "m3/t"),
    ],
)
def test_names_as_labs_write_them(header, quantity, basis, unit):
    label = parse_header(header)
    assert (label.quantity, label.basis, label.unit) == (quantity, basis, unit)


@pytest.mark.parametrize(
    "header",
    [
        *(
            "Net CV",
            "CV (net) MJ/kg",
            "LHV MJ/kg",
            "NCV",
            "Lower heating value",
            "HHV (MJ/m3)",
            "HHV calculated",
        ),
        *(
            "hhv_pred",
            "CV %",
            "C/N",
            "H/C",
            "Organic Sulfur",
            "Ash Fluid",
            "Moisture Q",
            "VM Dry MMF",
            "V (ppm)",
        ),
        *("C mol%", "Cd", "SD", "Mass", "Dry weight", "No.", "N°", "°C", "C (ar, db)", ""),
    ],
)
def test_lookalikes_are_not_read(header):
    assert parse_header(header).quantity is None


def test_a_mapping():
    header, label = parse_mapping("Q=1 col=hhv:ad:kcal/kg")
    assert (header, label.quantity, label.basis, label.unit) == ("Q=1 col", "HHV", "ad", "kcal/kg")


@pytest.mark.parametrize(
    ("mapping", "message"),
    [("CV", "should look like"), ("CV=heat", "not 'ignore' or one of"), ("X=C:kcal/kg", "neither a basis")],
)
def test_a_bad_mapping(mapping, message):
    with pytest.raises(InputError, match=message):
        parse_mapping(mapping)


@pytest.mark.parametrize(
    ("header", "quantity", "replicate"),
    [
        ("Kohlenstoff 1. Best. Ma.-% TS", "C", "1"),
        ("C (2. Bestimmung)", "C", "2"),
        ("Carbono (réplica 2)", "C", "2"),
        ("Karbon ulangan 1 (%)", "C", "1"),
        ("Abu duplo", "ash", "2"),
        ("GCV_1st", "HHV", "1"),
        ("C-1", "C", "1"),
        ("Ash run2", "ash", "2"),
        ("Oa (wt.%)", "O", None),
        ("Ashᵇ (db)", "ash", None),
        ("Brennwert Ho,v (wf) kJ/kg", "HHV", None),
        ("Ca", None, None),
        ("Test 1", None, None),
    ],
)
def test_the_number_of_a_determination_and_the_letter_of_a_footnote(header, quantity, replicate):
    label = parse_header(header)
    assert (label.quantity, label.replicate) == (quantity, replicate)
