"""`hhv verify` passes a true device, and fails every other."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

import hhv_host
from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.errors import InputError
from hhv_host import Device
from hhv_host.build import build_firmware
from hhv_host.simulators.native_and_qemu import load
from hhv_host.virtual import start_board
from tests.support import ROOT, hhv, hhv_json, require
from tests.support.devices import linear_model, rebuilt, stand_in_port, stumps_model, with_flipped_bit
from tests.trainer.report.pages import Page


@pytest.fixture
def verify(model_file):
    def run(firmware, *options, status=0, model=None, as_json=True):
        with start_board(firmware.board.name, firmware) as board:
            arguments = ("verify", model_file(model or stumps_model()), "--port", board.port, *options)
            return hhv_json(*arguments, status=status) if as_json else hhv(*arguments, status=status).stdout

    return run


def with_changed_leaf(firmware, change):
    """Another leaf value under the same ids, with a self-test that agrees with it."""
    other = compile_model(stumps_model(change), "model_stumps", Options(board="native", self_test=True))
    return rebuilt(firmware, {"model_stumps.c": other.source, "model_stumps.h": other.header})


def from_another_release(firmware):
    registry = firmware.sources["hhv_registry.c"].replace(firmware.compiled[0].program_id, "0badc0de")
    return rebuilt(firmware, {"hhv_registry.c": registry})


def test_a_true_uno_passes(verify, uno):
    result = verify(uno)
    assert (result["passed"], result["bits_compared"], result["mismatches"]) == (True, True, 0)
    assert result["rows"] >= 200
    assert result["max_error"] <= result["bound"] <= 0.005
    assert 0 < result["microseconds"]["median"] < 1000


def test_another_model_fails_and_is_named(verify, native, models):
    other = stumps_model(0.001)
    result = verify(native, model=other, status=1)
    assert (result["passed"], result["rows"]) == (False, 0)
    assert re.search(
        f"another model: stumps .*{models['stumps'].id}.* not .*{other.id}", result["failures"][0]
    )


def test_one_changed_leaf_fails(verify, native):
    result = verify(with_changed_leaf(native, 0.25), status=1)
    assert result["device"]["self_test_passed"]
    assert 0 < result["mismatches"] < result["rows"]
    assert result["max_error"] == pytest.approx(0.25, abs=0.005)


@pytest.mark.parametrize("board", ["uno", "mega"])
def test_one_changed_bit_of_the_image_fails_the_self_test(verify, uno, models, tmp_path, board):
    """The bit is in the help text, which neither a prediction nor a model's own self-test would meet."""
    firmware = with_flipped_bit(build_firmware(models, board), tmp_path, lambda flash: flash.index(b"VALUE"))
    text = verify(firmware, "--vectors", 20, status=1, as_json=False)
    assert text.startswith("FAILED")
    assert "failed its self-test" in text


def test_a_changed_table_fails_the_self_test_where_there_is_no_image_check(verify, native):
    firmware = build_firmware({"stumps": stumps_model()}, "native", options=Options(optimize="size"))
    first_entry = r"(static const \w+ \w+\[\d+\][^=]*= \{\s*[^,]+)"
    source = re.sub(first_entry, r"\1 ^ 1", firmware.sources["model_stumps.c"], count=1)
    assert "self-test" in verify(rebuilt(firmware, {"model_stumps.c": source}), status=1)["failures"][0]


def test_a_last_bit_fails_although_it_is_within_the_bound(verify, native):
    nudge = "answer->value = hhv_float_from_bits(hhv_float_bits(answer->value) ^ (answer->status == 0));"
    source = native.sources["hhv_models.c"].replace("- start;", f"- start; {nudge}")
    [failure] = verify(rebuilt(native, {"hhv_models.c": source}), status=1)["failures"][:1]
    assert "differ from the twin's bits" in failure


def test_a_mute_port_fails_with_advice(model_file, impatient):
    with stand_in_port() as port:
        result = hhv_json("verify", model_file(stumps_model()), "--port", port, "--app", "serial", status=3)
    assert "Nothing answers" in result["error"]
    assert "passed" not in result


def test_a_program_that_its_recipe_does_not_make_fails_with_its_bits_compared(verify, native):
    result = verify(from_another_release(native), status=1)
    assert (result["passed"], result["bits_compared"]) == (False, True)
    assert "runs program 0badc0de" in result["failures"][0]


def test_floating_point_that_refuses_everything_fails(verify):
    model = linear_model()
    firmware = build_firmware({"plain": model}, "native", options=Options(backend="m2cgen"))
    source = firmware.sources["hhv_models.c"].replace("index >= HHV_MODEL_COUNT", "index < 255")
    result = verify(rebuilt(firmware, {"hhv_models.c": source}), model=model, status=1)
    assert "refused or accepted wrongly" in result["failures"][0]


def test_floating_point_is_called_measured(verify, native):
    model = linear_model()
    firmware = build_firmware({"plain": model}, "native", options=Options(backend="m2cgen"))
    assert "measured, not proven" in verify(firmware, model=model, as_json=False)


def test_export_options_need_not_be_repeated(verify, native):
    model = linear_model()
    firmware = build_firmware({"loose": model}, "native", options=Options(optimize="size", tolerance=0.5))
    assert verify(firmware, "--tolerance", 0.5, model=model)["bits_compared"]


def test_a_looser_tolerance_fails_unless_it_is_stated(verify, model_file):
    require("cc")
    firmware = build_firmware({"stumps": stumps_model(0.4)}, "native", options=Options(tolerance=3))
    loose = {"model": stumps_model(0.4)}
    [failure] = verify(firmware, status=1, **loose)["failures"]
    assert "looser than the model's tolerance of 0.005" in failure
    assert verify(firmware, "--tolerance", failure.split()[-1].rstrip("."), **loose)["passed"]
    assert not verify(firmware, "--tolerance", 0.006, status=1, **loose)["passed"]
    options = "--board", "native", "--port", "sim", "--tolerance", 3
    assert hhv_json("flash", model_file(stumps_model(0.4)), *options)["passed"]


def test_an_offset_fails_unless_just_that_one_is_stated():
    require("cc")
    with hhv_host.sim(["coal", "biomass"], board="native", app="handheld") as board:

        def failures(model, **stated):
            return hhv_host.verify(model, port=board.port, vectors=5, **stated).failures

        hhv_host.offset("coal", set=4.9, port=board.port)
        assert "offset of +4.900 MJ/kg ar" in failures("coal")[0]
        assert failures("coal", offset=4.899)
        assert failures("coal", offset=-4.9)
        assert failures("biomass", offset=4.9)
        assert failures("coal", offset=4.9) == failures("biomass") == []


def test_lab_values_are_reported_and_fail_only_with_a_limit(verify, native, tmp_path):
    data = tmp_path / "lab.csv"
    data.write_text("b,a,y\n20,50,24.7\n50,75,41.2\n20,500,30\n20,50,\n")
    result = verify(native, "--data", data, "--vectors", 10)
    assert (result["rows"], result["lab"]["rows"]) == (14, 2)
    assert (result["lab"]["bias"], result["lab"]["rmse"]) == pytest.approx((0.3, 0.3), abs=0.005)
    assert "refused 1 of the rows" in result["remarks"][0]
    assert "left out" in verify(native, "--data", data, "--max-rmse", 0.31, status=1)["failures"][0]
    data.write_text("b,a,y\n20,50,24.7\n50,75,41.2\n20,50,\n")
    assert verify(native, "--data", data, "--max-rmse", 0.31)["passed"]
    assert "above the limit" in verify(native, "--data", data, "--max-rmse", 0.29, status=1)["failures"][0]


def test_a_limit_is_never_met_for_want_of_lab_values(verify, native, tmp_path):
    data = tmp_path / "lab.csv"
    assert "needs --data" in verify(native, "--max-rmse", 1, status=2)["error"]
    data.write_text("a,b\n50,20\n")
    assert "needs lab values" in verify(native, "--data", data, "--max-rmse", 1, status=2)["error"]
    data.write_text("a,b,y\n500,20,25\n")
    assert not verify(native, "--data", data, "--max-rmse", 1, status=1)["passed"]


def test_the_report_gives_the_verdict_and_the_ids(verify, native, tmp_path):
    report = tmp_path / "sheet.html"
    verify(native, "--report", report)
    page = Page(report)
    assert (page.stamp, len(page.plot_text)) == ("Passed", 1)
    assert "exactly the expected bits" in page.lead
    assert page.text.count(stumps_model().id) == 2  # on the host and on the device

    verify(native, "--report", report, model=stumps_model(1), status=1)
    page = Page(report)
    assert (page.stamp, page.plot_text) == ("Failed", [])
    assert "another model" in page.text
    assert stumps_model(1).id in page.text

    verify(with_changed_leaf(native, 0.25), "--report", report, status=1)
    assert Page(report).stamp == "Failed"


def test_the_lab_figures_are_those_of_check_on_a_table_with_a_footer(tmp_path):
    require("cc")
    data, report = tmp_path / "lab.csv", tmp_path / "sheet.html"
    rows = (ROOT / "trainer/hhv_trainer/data/biomass.csv").read_text().splitlines()[1:30]
    sound = [",".join(row.split(",")[k] for k in (0, 1, 2, 4, 6)) for row in rows if row.count(",") == 6]
    footer = ["Mean,47,5.5,1,18.5", "SD,9.1,0.5,0.8,2.1", "no result,47,5.5,1,-999"]
    data.write_text("\n".join(["Sample,C,H,N,HHV", *sound, *footer]))
    options = "--basis", "dry", "--port", "sim", "--board", "native", "--report", report
    lab = hhv_json("verify", "biomass", "--data", data, *options)["lab"]
    checked = hhv_json("check", "biomass", data, "--basis", "dry")
    assert 20 < lab["rows"] == checked["rows"] <= len(sound) + 1
    assert lab["rmse"] == pytest.approx(checked["rmse"], abs=0.005)
    page = Page(report)
    assert "virtual board" in page.text
    assert "as unsound" in page.text
    assert len(page.plot_text) == 2


def test_json_has_the_keys_of_the_first_release_whatever_the_verdict(verify, native):
    keys = {
        *("passed", "failures", "remarks", "checked_at", "hhvkit", "port", "device", "name", "model_id"),
        *("unit", "basis", "proven", "bits_compared", "rows", "mismatches", "notes", "device_model_id"),
        *("program_id", "recipe", "bound", "max_error", "microseconds", "lab"),
    }
    assert set(verify(native, "--vectors", 5)) == keys
    assert set(verify(native, model=stumps_model(1), status=1)) == keys


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"report": "file/sheet.html"}, "Cannot write"),
        ({"vectors": 0}, "1 to 1,000,000"),
        ({"max_rmse": float("nan")}, "from 0 up"),
        ({"offset": float("nan")}, "at most 5"),
        ({"tolerance": float("inf")}, "positive number"),
        ({"parity": "mark"}, "none, even, odd"),
        ({"address": 248}, "1 to 247"),
    ],
)
def test_bad_arguments_are_refused_before_the_port_is_opened(tmp_path, monkeypatch, keywords, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        hhv_host.verify("coal", port=str(tmp_path / "absent"), **keywords)


def test_the_report_cannot_replace_the_model(model_file, tmp_path):
    model = model_file(stumps_model()).rename(tmp_path / "model.html")
    assert "is an input" in hhv("verify", model, "--port", "sim", "--report", model, status=2).stderr


def in_mid_run(monkeypatch, event):
    ask = Device.answers

    def answers(device, index, rows):
        for count, answer in enumerate(ask(device, index, rows)):
            if count == 50:
                event(device)
            yield answer

    monkeypatch.setattr(Device, "answers", answers)


@pytest.mark.parametrize(("interruption", "status"), [(KeyboardInterrupt, 1), (OSError, 3)])
def test_an_interrupted_run_never_passes(model_file, native, monkeypatch, tmp_path, interruption, status):
    def fail(data):
        raise interruption

    in_mid_run(monkeypatch, lambda device: setattr(device.link, "_write", fail))
    report = tmp_path / "sheet.html"
    with start_board("native", native) as board:
        result = hhv(
            "verify", model_file(stumps_model()), "--port", board.port, "--report", report, status=status
        )
    assert "pass" not in result.output.lower().replace(str(tmp_path).lower(), "")
    assert not report.exists()


def test_a_board_that_is_flashed_in_mid_run_gives_no_result(model_file, native, monkeypatch):
    renamed = build_firmware({"stumps": replace(stumps_model(), description="unapproved")}, "native")
    in_mid_run(monkeypatch, lambda device: load(renamed.image, "native", device.port))
    with start_board("native", native) as board:
        result = hhv_json("verify", model_file(stumps_model()), "--port", board.port, status=3)
    assert "changed during the run" in result["error"]


def test_an_xgboost_file_is_found_with_or_without_its_training_data(tmp_path, native):
    import pandas as pd
    import xgboost

    rows = pd.DataFrame(np.random.default_rng(0).uniform(0, 9, (80, 2)).round(2), columns=["p", "q"])
    saved, data = tmp_path / "pump.json", tmp_path / "rows.csv"
    xgboost.XGBRegressor(n_estimators=5, max_depth=3, n_jobs=1).fit(rows, rows.p * rows.q).save_model(saved)
    rows.to_csv(data, index=False)
    with start_board("native") as board:
        for ranges in ((), ("--data", data)):
            hhv("flash", saved, "--board", "native", "--port", board.port, *ranges)
            assert hhv_json("verify", saved, "--port", board.port, "--data", data)["bits_compared"]
        assert "--ranges" in hhv("verify", saved, "--port", board.port, status=1).stdout
        rows[:5].to_csv(tmp_path / "new.csv", index=False)
        options = "--ranges", data, "--data", tmp_path / "new.csv", "--vectors", 10
        assert hhv_json("verify", saved, "--port", board.port, *options)["rows"] == 15

        hhv("flash", saved, "--board", "native", "--port", board.port, "--data", data, "--output-unit", "kPa")
        command = "predict", saved, tmp_path / "new.csv", "--port", board.port, "--baud", 115_200
        assert "--ranges" in hhv(*command, status=3).stderr
        assert hhv_json(*command, "--ranges", data)["statuses"] == {"ok": 5}


def test_a_report_is_named_as_html_and_a_printed_bound_is_rounded_up(tmp_path):
    require("cc")
    options = "verify", "biomass", "--port", "sim", "--board", "native"
    assert "end its name in .html" in hhv(*options, "--report", tmp_path / "sheet.pdf", status=2).stderr
    printed = re.search(r"^bound +(\S+)", hhv(*options).stdout, re.MULTILINE)[1]
    assert 1 <= float(printed) / hhv_json(*options)["bound"] < 1.1
