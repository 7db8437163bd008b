"""Models with several outputs or with classes, on a device and through the commands."""

import re

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.cross_decomposition import PLSRegression

import hhv_codegen
import hhv_host
from hhv_codegen.compiler.choose_layout import Options
from hhv_codegen.compiler.probe_vectors import probe_vectors, spread_vectors
from hhv_codegen.model.model import Output
from hhv_codegen.model.terms import Linear
from hhv_codegen.model_file import save_model
from hhv_host.build import build_firmware
from hhv_host.verification.compare import verify_device
from hhv_host.virtual import start_board
from tests.codegen.drawn_outputs import draw_wide_model
from tests.host.test_own_board import served
from tests.support import hhv, hhv_json, require
from tests.support.devices import AVR_TOOLS, rebuilt, stumps_model

MODELS = {
    "outputs": draw_wide_model("logistic-link", 1),
    "named": draw_wide_model("one-against-rest", 2),
    "signed": draw_wide_model("decision", 4),
    "growth": draw_wide_model("exp", 0),
    "stumps": stumps_model(),
}


@pytest.fixture(scope="module")
def firmware():
    require("cc")
    return build_firmware(MODELS, "native")


@pytest.fixture(scope="module")
def port(firmware):
    with start_board("native", firmware) as board:
        yield board.port


def test_each_kind_verifies_beside_the_others_and_gives_the_twins_bits(firmware, port):
    with hhv_host.Device(port) as device:
        assert device.description.protocol == 2
        for compiled in firmware.compiled:
            model, x = compiled.model, probe_vectors(compiled.model, 20)
            assert verify_device(device, model, vectors=100).failures == []
            assert device.predict(x, model).value.tobytes() == compiled.twin.run(x).value.tobytes()
            if model.classes:
                assert np.array_equal(device.classify(x, model), compiled.twin.classify(x))
        assert device.description.models[2].classes == {-1: "-1", 1: "1"}


def test_each_output_is_held_to_its_own_tolerance():
    require("cc")
    stumps = stumps_model(0.4)
    model = replace(
        stumps,
        outputs=(Output(name="wide", tolerance=100.0), Output(name="fine", tolerance=0.005)),
        tolerance=100.0,
        interval=None,
        terms=(Linear(intercept=0.0, weights=np.zeros(2)), replace(stumps.terms[0], sum=1)),
    )
    loose = build_firmware({"both": model}, "native", options=Options(optimize="size", tolerance=60_000))
    assert 0.005 < loose.compiled[0].twin.max_errors[1] <= loose.compiled[0].max_error < 100
    with start_board("native", loose) as board, hhv_host.Device(board.port) as device:
        [failure] = verify_device(device, model, vectors=5).failures
    assert "looser than the model's tolerance" in failure


def test_an_image_of_single_outputs_stays_at_protocol_1(native):
    with start_board("native", native) as board, hhv_host.Device(board.port) as device:
        assert device.description.protocol == 1


def test_a_typed_prediction_names_the_class_and_each_output(port):
    model = MODELS["named"]
    [row] = spread_vectors(model, 1)
    with hhv_host.Device(port) as device:
        said = device.command(f"predict named {' '.join(map(str, row))}")
    assert said.startswith(f"class {model.classes.names[model.classify(row)[0]]}, {model.output_names[0]} = ")
    values = [float(value) for value in re.findall(r"= ([\d.]+)", said)]
    assert values == pytest.approx(model.predict(row)[0], abs=2 * model.tolerance)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("(int16_t)(code ^ 1);", "wrong class"),
        ("(int16_t)code; ((uint8_t *)&answer->values[2])[0] ^= 1;", "twin's bits"),
    ],
)
def test_a_wrong_class_or_one_bit_of_the_last_output_fails(firmware, model_file, fault, words):
    source = firmware.sources["hhv_models.c"].replace("(int16_t)code;", fault)
    with start_board("native", rebuilt(firmware, {"hhv_models.c": source})) as board:
        result = hhv_json("verify", model_file(MODELS["named"]), "--port", board.port, status=1)
    assert words in result["failures"][0] and result["mismatches"] > 0


def test_the_sheet_has_each_output_and_the_classes(port, model_file, tmp_path):
    model = MODELS["named"]
    said = hhv("verify", model_file(model), "--port", port, "--report", tmp_path / "sheet.html").stdout
    sheet = (tmp_path / "sheet.html").read_text()
    assert "Classes compared" in sheet and sheet.count("<figure>") == model.output_count
    assert all(name in said for name in model.output_names)


def test_a_library_with_the_link_carries_them_too(model_file, tmp_path):
    require("cc")
    model = MODELS["named"]
    [row] = spread_vectors(model, 1)
    hhv("export", model_file(model), "--library", "--link", "-o", tmp_path)
    said = served(tmp_path, f"predict {' '.join(map(str, row))}\n".encode())
    assert f"class {model.classes.names[model.classify(row)[0]]}, " in said


def on_an_uno(model, table, library_values, *options):
    """It flashes and verifies, and `predict` gives the library's values here and there. Returns both tables."""
    require(*AVR_TOOLS)
    with start_board("uno") as board:
        assert hhv_json("flash", model, "--board", "uno", "--port", board.port, *options)["passed"]
        result = hhv_json("verify", model, "--port", board.port, "--vectors", 60)
        hhv("predict", model, table, "--port", board.port, "-o", "out.csv")
    assert result["passed"] and result["bits_compared"] and result["device"]["protocol"] == 2
    there = pd.read_csv("out.csv")
    hhv("predict", model, table, "-o", "out.csv")
    here = pd.read_csv("out.csv")
    bounds = [item["bound"] for item in result["outputs"]]
    np.testing.assert_allclose(here.filter(like="_pred")[:-1], library_values, rtol=1e-5, atol=1e-5)
    assert (abs(there.filter(like="_pred") - here.filter(like="_pred"))[:-1] <= bounds).all(axis=None)
    for found in (here, there):
        assert (
            found["status"].iloc[-1] == "missing_input" and found.filter(like="_pred").iloc[-1].isna().all()
        )
    for command in (("check", model, table), ("predict", model, table, "--explain")):
        assert "gives one number" in hhv(*command, status=2).stderr
    for app in ("handheld", "modbus"):
        assert "--app serial" in hhv("build", model, "--board", "native", "--app", app, status=2).stderr
    return here, there


def with_a_bad_row(frame):
    pd.concat([frame, frame[:1].astype(object).assign(**{frame.columns[0]: "ERR"})]).to_csv(
        "rows.csv", index=False
    )
    return "rows.csv"


def test_a_three_class_lightgbm_file_on_an_uno(tmp_path, monkeypatch):
    import lightgbm

    monkeypatch.chdir(tmp_path)
    x = pd.DataFrame(np.random.default_rng(0).uniform(0, 9, (400, 4)).round(2), columns=list("pqrt"))
    kinds = np.digitize(x.p + 0.5 * x.q - 0.2 * x.r, [4, 8])
    fitted = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=8, n_jobs=1, verbose=-1).fit(x, kinds)
    fitted.booster_.save_model("belt.txt")
    for found in on_an_uno("belt.txt", with_a_bad_row(x[:12]), fitted.predict_proba(x[:12])):
        assert found["class"][:-1].tolist() == fitted.predict(x[:12]).tolist()
        assert pd.isna(found["class"].iloc[-1])
    assert re.search(r"Classes +0, 1, 2", hhv("info", "belt.txt").stdout)


def test_a_three_output_pls_model_of_64_inputs_on_an_uno(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    causes = random.uniform(0, 1, (200, 3))
    spectra = causes @ random.uniform(0, 1, (3, 64)) + random.normal(0, 0.01, (200, 64))
    x = pd.DataFrame(spectra.round(4), columns=[f"nm{1100 + 20 * band}" for band in range(64)])
    fitted = PLSRegression(4).fit(x, causes * [40, 10, 8] + [5, 1, 14])
    save_model(hhv_codegen.export(fitted, "c", data=x).model, "nir.json")
    on_an_uno("nir.json", with_a_bad_row(x[:5]), fitted.predict(x[:5]))
    assert "for each of 3 outputs" in hhv("info", "nir.json").stdout
