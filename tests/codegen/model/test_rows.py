"""Arrays, data frames and mappings as a model's rows."""

import numpy as np
import pandas as pd
import pytest

from hhv_codegen.errors import InputError
from hhv_codegen.model.rows import as_rows


@pytest.mark.parametrize(
    "data",
    [
        [1, 2],
        np.array([[1.0, 2.0]]),
        pd.DataFrame([[1, 2]]),
        pd.DataFrame({"note": ["text"], "b": [2], "a": [1]}),
        {"b": [2], "a": [1]},
        {"b": 2, "a": 1},
        pd.Series({"b": 2, "a": 1}),
        pd.Series([1, 2]),
    ],
)
def test_names_are_matched_and_numbers_go_by_position(data):
    rows = as_rows(data, ["a", "b"])
    assert rows.dtype == np.float32 and rows.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"a": [1], "c": [2]}), "no column 'b'"),
        (pd.DataFrame([[1, 2, 3]], columns=["a", "b", "a"]), "more than one column 'a'"),
        ({"a": [1], "b": ["two"]}, "table of numbers"),
        ([[1, 2], [3]], "table of numbers"),
        ([[1, 2, 3]], "rows of 2 inputs"),
    ],
)
def test_anything_else_gets_a_message(data, message):
    with pytest.raises(InputError, match=message):
        as_rows(data, ["a", "b"])
