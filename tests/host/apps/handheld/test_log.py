"""Adding readings to a log that a spreadsheet has saved again."""

import pytest

from hhv_codegen.errors import InputError
from hhv_host.apps.handheld.log import COLUMNS, extend_log_file, log_csv


def reading(number):
    return dict.fromkeys(COLUMNS) | {"number": number, "basis": "ar", "C": 69.7, "H": 5.0, "hhv_pred": 28.125}


ONE, TWO = log_csv([reading(1)]), log_csv([reading(1), reading(2)])
STYLES = {
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": lambda text: text.replace(",", "\t").encode(),
    "semicolons": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "quoted commas": lambda text: (
        text.replace("69.7", '"69,7"').replace("5.0", '"5,0"').replace("28.125", '"28,125"').encode()
    ),
}


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_log_goes_on_in_its_own_style(tmp_path, style):
    (path := tmp_path / "log.csv").write_bytes(style(ONE))
    assert extend_log_file(path, [reading(1), reading(2)]) == 1
    assert path.read_bytes() == style(TWO)


@pytest.mark.parametrize(
    "content",
    [
        ONE.replace("69.7", "69.70").replace("5.0", "5").encode(),
        ONE.rstrip().encode(),
        f"{ONE}\n  \n".encode(),
        f"{ONE.replace('status', 'status,Note').rstrip()},Süd\n".encode("cp1252"),
        f"{ONE.replace('status', 'status,Note').rstrip()},Кузбасс\n".encode("cp1251"),
    ],
    ids=["other digits", "no last line end", "blank lines", "cp1252", "cp1251"],
)
def test_every_byte_is_kept_and_no_reading_is_added_twice(tmp_path, content):
    (path := tmp_path / "log.csv").write_bytes(content)
    assert extend_log_file(path, [reading(1)]) == 0
    assert path.read_bytes() == content
    assert [extend_log_file(path, [reading(1), reading(2)]) for _ in range(2)] == [1, 0]
    assert path.read_bytes().startswith(content)


def test_a_log_in_utf_16_is_left_alone(tmp_path):
    (path := tmp_path / "log.csv").write_bytes(ONE.encode("utf-16"))
    with pytest.raises(InputError, match="must be CSV"):
        extend_log_file(path, [reading(2)])
    assert path.read_bytes() == ONE.encode("utf-16")
