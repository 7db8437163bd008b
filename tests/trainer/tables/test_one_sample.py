import pytest

from hhv_codegen.errors import InputError
from hhv_trainer import predict
from tests.trainer.tables.labs import boie, boie_model

FUEL = {"C": 69.7, "H": 4.52, "N": 1.2, "O": 12.0, "S": 0.8}


@pytest.mark.parametrize(
    "sample",
    [
        FUEL,
        "C=69.7,H=4.52,N=1.2,O=12,S=0.8",
        "C=69,7, H=4,52; N=1,2,O=12,S=0,8,",
        "Carbon (%, db)=69.7,H = 4.52,N=1.2%,O=12,S (mg/kg, dry)=8000",
    ],
)
def test_one_fuel_needs_no_file(sample):
    assert predict(boie_model("dry"), sample=sample, basis="dry").value == pytest.approx([boie(FUEL)])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "either a table or one fuel"),
        ({"data": FUEL, "sample": FUEL}, "either a table or one fuel"),
        ({"sample": "69.7,4.52"}, "should look like"),
        ({"sample": "C=69.7 H=4.52"}, "should look like"),
        ({"sample": "C=69.7,C=4.52"}, "C twice"),
    ],
)
def test_a_bad_sample(keywords, message):
    with pytest.raises(InputError, match=message):
        predict(boie_model("dry"), **keywords)
