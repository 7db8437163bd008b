import pytest

from hhv_codegen.model.status import Status
from hhv_trainer import predict


@pytest.mark.parametrize(
    ("cell", "basis", "status"),
    [
        ("0.42", "ar", Status.INCONSISTENT),
        ("0.42", "dry", Status.OK),
        ("0.42%", "ar", Status.OK),
        ("0.05", "ar", Status.OK),
    ],
)
def test_one_moisture_that_is_a_fraction_gives_no_number(cell, basis, status):
    parts = {"C (db)": [49.0] * 4, "H (db)": [6.0] * 4, "N (db)": [0.4] * 4}
    result = predict("biomass", {"Moisture (ar)": ["35", cell, "41", "45"], **parts}, output_basis=basis)
    assert list(result.status) == [Status.OK, status, Status.OK, Status.OK]
