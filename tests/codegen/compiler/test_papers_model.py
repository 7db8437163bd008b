"""The coal paper's 864 trees, which take half a megabyte through m2cgen, on the virtual boards."""

import pandas as pd
import pytest
from xgboost import XGBRegressor

from hhv_host.virtual import start_board
from tests.support import hhv_json, measured, require
from tests.support.papers import COAL_BOOSTING, COAL_FILE


@pytest.mark.parametrize(("board", "tolerance"), [("uno", 0.1), ("mega", 0.01)])
def test_it_fits_and_verifies(board, tolerance, tmp_path):
    require("avr-gcc", "avrdude")
    data, path = measured(COAL_FILE), tmp_path / "paper.json"
    table = pd.read_csv(data)
    regressor = XGBRegressor(n_estimators=864, max_depth=5, n_jobs=1, **COAL_BOOSTING)
    regressor.fit(table[list("CHNS")], table["HHV"]).save_model(path)
    with start_board(board) as running:
        options = "--board", board, "--optimize", "size", "--tolerance", tolerance
        assert hhv_json("flash", path, "--port", running.port, *options)["passed"]
        options = "--data", data, "--vectors", 200, "--tolerance", tolerance
        result = hhv_json("verify", path, "--port", running.port, *options)
    assert result["passed"] and result["mismatches"] == 0 and 0 < result["max_error"] <= tolerance
    assert result["rows"] >= 200 + len(table)
