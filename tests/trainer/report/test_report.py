"""The HTML reports of train and check."""

import numpy as np
import pytest

from hhv_trainer.report import plots
from hhv_trainer.report.blocks import Bullets, Code, Facts, Report, Section, Table, cell_text
from hhv_trainer.report.page import write_report
from hhv_trainer.text.phrases import bound_text
from tests.support import ROOT, hhv, hhv_json
from tests.trainer.report.pages import Page
from tests.trainer.tables.labs import coals, save

HOSTILE = "<script>alert(1)</script> & \"$x^$\" '{{ 7 * 7 }}' 煤"


def test_the_users_text_stays_text_everywhere(tmp_path):
    blocks = [
        HOSTILE,
        Bullets([HOSTILE]),
        Facts({HOSTILE: HOSTILE}),
        Code(HOSTILE),
        Table([HOSTILE], [[HOSTILE]], HOSTILE),
        plots.bars({HOSTILE[:36] + "煤": 1.0}, HOSTILE[:36], HOSTILE),
    ]
    write_report(Report(HOSTILE, HOSTILE, [Section(HOSTILE, blocks)], [HOSTILE]), tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert page.text.count(HOSTILE) == 14
    assert HOSTILE[:36] + "煤" in page.plot_text[0]


@pytest.mark.parametrize(
    ("cell", "text"),
    [(None, "–"), (np.nan, "–"), (1234, "1,234"), (-0.25, "−0.250"), (0.00012, "1.20e−04"), ("a-b", "a-b")],
)
def test_cells(cell, text):
    assert cell_text(cell) == text


def test_training_and_check_reports_tell_what_the_commands_did(tmp_path):
    model, report = tmp_path / "model.json", tmp_path / "report.html"
    data = ROOT / "examples" / "biomass-lab.csv"
    trained = hhv_json("train", data, "-o", model, "--model", "mars", "--jobs", 1, "--report", report)
    page = Page(report)
    assert page.lead == trained["verdict"][0]
    assert page.headings[:2] == ["What was read", "Comparison"]
    assert {"The cost on a device", "How to repeat this run"} <= set(page.headings)
    assert page.row("mars")[2] == f"{trained['rmse']:.3f}"
    assert all(finding["reason"] in page.text for finding in trained["findings"])
    assert all("MJ/kg, dry" in text for text in page.plot_text)
    exported = hhv_json("export", model, "-o", tmp_path, "--optimize", "size")
    assert exported["max_error"] <= float(page.row("mars", last=True)[3]) <= 1.1 * exported["max_error"]

    new = ROOT / "examples" / "biomass-new.csv"
    checked = hhv_json("check", model, new, "--report", report, "--max-rmse", 0.01, status=1)
    page = Page(report)
    assert page.stamp == "Failed"
    assert page.row("These rows")[1:4] == [cell_text(checked[name]) for name in ("rmse", "mae", "bias")]


@pytest.mark.parametrize(("bound", "text"), [(0.003104, "0.0032"), (0.005, "0.005"), (1.01, "1.1")])
def test_a_bound_is_rounded_up(bound, text):
    assert bound_text(bound) == text


def test_every_row_left_out_is_listed_with_its_reason(tmp_path):
    table = coals(40, noise=0.1)
    table["C"][[*range(10), 20]] = np.nan
    table["H"][30] = 99
    hhv("check", "coal", save(tmp_path, table), "--basis", "ar", "--report", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert "Left out: no value for C ('nan') in 11 rows, which are 2-11, 22." in page.text
    assert page.row("32", last=True) == ["32", "H of 99 wt% is impossible"]


def test_intervals_that_differ_from_row_to_row_are_drawn():
    def drawn(bound):
        return plots.differences([1, 2, 3], [0.1, -0.2, 0.1], "x", "y", "", bound)

    assert len({repr(drawn(bound)) for bound in (None, 1.0, [1.0, 2.0, 1.0], [1.0, 1.0, 2.0])}) == 4
