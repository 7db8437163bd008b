"""The numeric contract for inputs of an integer type, and `NAME_predict_fixed`."""

import functools
import os
import re
import subprocess
from dataclasses import replace as changed

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

import hhv_codegen
from hhv_codegen.compiler.integer_inputs import with_input_type
from hhv_codegen.errors import InputError
from hhv_codegen.fixed_point.input_types import INPUT_TYPES
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import Forest
from tests.codegen import drawn, drawn_outputs
from tests.codegen.contract_checks import SANITIZERS, STRICT_C, assert_twins_bits, function_of, in_layout
from tests.support import hhv, hhv_json, require
from tests.support.processors import run

SEEDS = int(os.environ.get("HHV_SEEDS", "1"))
RANGES = {
    "uint8": [(0, 255), (3, 200), (0, 1), (100, 103), (20, 255)],
    "int16": [(-32768, 32767), (0, 1023), (-900, -20), (-1, 1), (30000, 32700), (-2000, 2000)],
    "uint16": [(0, 65535), (0, 4095), (40000, 65000), (7, 9), (100, 50000)],
    "int32": [(-(2**23), 2**23), (0, 2**24 - 1), (101_300, 101_400), (-70000, 5), (0, 1023)],
}
KINDS = [*drawn.KINDS, *drawn_outputs.WIDE_KINDS]
LAYOUTS = "speed", "size", "speed", "mixed", "dense"
TARGETS = "host", "atmega2560", "cortex-m4f"


def drawn_case(kind, seed):
    """The type and the layout rotate with the kind and the seed."""
    place = KINDS.index(kind) + seed
    name = list(RANGES)[place % len(RANGES)]
    with pytest.MonkeyPatch.context() as patch:
        for module in (drawn, drawn_outputs):
            # The wide kinds leave out the last two ranges.
            patch.setattr(module, "TRAINING_RANGES", np.array(RANGES[name] * 2, float))
        model = (drawn.draw_model if kind in drawn.KINDS else drawn_outputs.draw_wide_model)(kind, seed)
    restricted = with_input_type(model, INPUT_TYPES[name])
    return model, in_layout(restricted, LAYOUTS[place % len(LAYOUTS)], 3 * model.tolerance, self_test=True)


def whole_rows(model, name, count=1500):
    """Rows beside every threshold and limit, and at the ends of the type."""
    random, limits = np.random.default_rng(0), np.iinfo(name)
    with np.errstate(all="ignore"):
        rows = np.rint(np.nan_to_num(drawn.draw_rows(model, count).astype(float)))
    rows[: count // 4] += random.integers(-1, 2, rows[: count // 4].shape)
    return np.clip(rows, limits.min, limits.max).astype(name)


def fixed_of(compiled):
    return changed(function_of(compiled), symbol=f"{compiled.name}_predict_fixed")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(2 * SEEDS))
def test_integers_get_the_models_answers_and_the_twins_bits(kind, seed):
    model, compiled = drawn_case(kind, seed)
    twin, rows = compiled.twin, whole_rows(model, compiled.model.input_type.name)
    answers, fixed = twin.run(rows), twin.run_fixed(rows)
    usable = answers.status >= Status.OK
    assert usable.mean() > 0.2 and compiled.model.id == model.id
    within = (np.abs(rows.astype(float)) < 2**24).all(axis=1)
    assert (answers.status[~within] < 0).all()
    if not model.constraints:
        np.testing.assert_array_equal(answers.status[within], model.status(rows[within]))
    reference = model.reference(rows[usable])
    assert (np.abs(answers.value[usable] - reference) <= twin.bounds(reference)).all()
    real = np.ldexp(fixed.value[usable].astype(float), -np.array(twin.fixed.scales))
    assert (np.abs(real - reference) <= twin.fixed.max_errors).all()

    target = TARGETS[(KINDS.index(kind) // 2 + seed) % len(TARGETS)]
    flags = ("-O1", *STRICT_C, *SANITIZERS) if target == "host" else ("-Os", *STRICT_C)
    if seed % 2:
        assert_twins_bits(compiled, rows[:500], target, *flags, with_interval=True)
    found = run(fixed_of(compiled), rows[:500], target, flags)
    np.testing.assert_array_equal(found.status, fixed.status[:500])
    np.testing.assert_array_equal(found.value.view(np.int32), fixed.value[:500])


def test_a_byte_reaches_the_top_of_a_24_bit_word_on_avr():
    model, compiled = drawn_case("mixture", 2)
    assert compiled.twin.inputs.width.bits == 24 and 16 in compiled.twin.inputs.shifts
    rows = whole_rows(model, "uint8", 100)
    found = run(fixed_of(compiled), rows, "atmega2560")
    np.testing.assert_array_equal(found.value.view(np.int32), compiled.twin.run_fixed(rows).value)


@pytest.mark.parametrize(("kind", "seed"), [("mixture", 1), ("exp", 2), ("two-classes", 0), ("interval", 1)])
def test_the_fixed_function_links_no_float(kind, seed, tmp_path):
    """Neither a routine, nor a value in what the compiler makes of each function that is linked."""
    require("avr-gcc", "avr-nm")
    _, compiled = drawn_case(kind, seed)
    source, _ = compiled.write(tmp_path)
    link = "-O0", "-nostartfiles", "-ffunction-sections", "-Wl,--gc-sections", "-Wl,-e,drawn_predict_fixed"
    subprocess.run(
        ["avr-gcc", "-mmcu=atmega2560", *link, "-fdump-tree-optimized=steps", source, "-o", "fixed.elf"],
        cwd=tmp_path,
        check=True,
    )
    names = subprocess.check_output(["avr-nm", "fixed.elf"], cwd=tmp_path, text=True)
    linked = set(re.findall(r" [Tt] (\w+)", names))
    assert not [name for name in linked if re.search(r"sf\d|[sd]isf|sf[sd]i|^__fp_", name)]
    bodies = dict(re.findall(r";; Function (\w+) (.*?\n}\n)", (tmp_path / "steps").read_text(), re.DOTALL))
    with_floats = {name for name, body in bodies.items() if re.search(r"\b(float|double|float_bits)\b", body)}
    assert "drawn_predict" in with_floats and "drawn_predict_fixed" in linked
    assert not with_floats & linked


@functools.cache
def counts():
    random = np.random.default_rng(0)
    x = random.integers(-300, 1024, (300, 3)).astype(np.int16)
    return x, 0.02 * x[:, 0] + np.sin(x[:, 1] / 200) + random.normal(0, 0.1, 300)


def with_marks():
    x, y = counts()
    marked = np.where(np.random.default_rng(1).random(x.shape) < 0.1, -999, x).astype(np.int16)
    return XGBRegressor(n_estimators=5, max_depth=3, missing=-999, n_jobs=1).fit(marked, y), marked


@pytest.mark.parametrize(
    "fit",
    [
        lambda x, y: (make_pipeline(StandardScaler(), RandomForestRegressor(3, random_state=0)).fit(x, y), x),
        lambda x, y: (XGBRegressor(n_estimators=5, n_jobs=1).fit(x, y), x),
        lambda x, y: (RandomForestClassifier(3, random_state=0).fit(x, y > 7), x),
        lambda x, y: (LinearRegression().fit(x, y), x),
        lambda x, y: with_marks(),
    ],
)
def test_the_c_follows_the_users_object_on_new_integers(fit, tmp_path):
    estimator, x = fit(*counts())
    compiled = hhv_codegen.export(estimator, tmp_path, data=x, input_type="int16")
    rows = np.vstack([x, x + 1, x - 1, np.random.default_rng(2).integers(-300, 1024, (3000, 3), np.int16)])
    own = getattr(estimator, "predict_proba", estimator.predict)(rows)
    scale = int(re.search(r"#define MODEL_SCALE INT32_C\((\d+)\)", compiled.header)[1])
    found = run(fixed_of(compiled), rows, "host", STRICT_C)
    assert (found.status >= Status.OK).all()
    assert np.abs(found.value.view(np.int32) / scale - own).max() <= compiled.max_error + 1e-5
    assert_twins_bits(compiled, rows[-300:], "atmega2560")


@pytest.mark.parametrize(
    ("name", "value", "found"),
    [
        ("int16", 0.5, "0.5"),
        ("uint8", 256, "256"),
        ("uint16", -1, "-1"),
        ("int32", 2**24 + 1, "16777217"),
        ("int16", np.nan, "a gap"),
    ],
)
def test_data_of_another_type_is_refused(name, value, found, tmp_path):
    x = np.column_stack([np.arange(50.0), np.arange(50.0) % 7])
    x[20, 1] = value
    estimator = XGBRegressor(n_estimators=2, n_jobs=1).fit(x, x[:, 0])
    with pytest.raises(InputError, match=f"'x1' has (the value )?{found}, but {name} inputs"):
        hhv_codegen.export(estimator, tmp_path, data=x, input_type=name)
    assert not list(tmp_path.iterdir())


def test_a_split_that_the_type_cannot_pass_is_left_out():
    model = drawn.draw_model("forest", 2)
    (forest,) = model.terms
    assert isinstance(forest, Forest)
    model = replace(model, terms=(replace(forest, threshold=np.full_like(forest.threshold, 255)),))
    compiled = in_layout(with_input_type(model, INPUT_TYPES["uint8"]), "speed", model.tolerance)
    assert not compiled.twin.parts and "OUTSIDE_TRAINING;" not in compiled.source
    assert_twins_bits(compiled, whole_rows(model, "uint8", 20), "host")


def test_the_command_writes_a_library_whose_self_test_passes(tmp_path, monkeypatch):

    monkeypatch.chdir(tmp_path)
    x, y = counts()
    XGBRegressor(n_estimators=3, max_depth=3, n_jobs=1).fit(x, y).save_model("m.json")
    np.savetxt("x.csv", x, "%d", ",", header="a,b,c", comments="")
    np.savetxt("half.csv", np.vstack([x, [0.5, 1, 1]]), "%g", ",", header="a,b,c", comments="")

    export = "export", "-o", "out", "--input-type", "int16"
    assert "has the value 0.5" in hhv(*export, "m.json", "--data", "half.csv", status=2).output
    assert "cannot go with --link" in hhv(*export, "m.json", "--link", status=2).output
    assert "whole numbers" in hhv(*export, "coal", status=2).output
    assert "floating point" in hhv(*export, "m.json", "--backend", "m2cgen", status=2).output
    assert hhv_json(*export, "m.json", "--data", "x.csv", "--library")["input_type"] == "int16"
    (tmp_path / "Arduino.h").write_text(
        "#include <iostream>\n#define F(text) text\n"
        "struct { void begin(long) {} template <class T> void print(T text, int = 0) { std::cout << text; }\n"
        'void println(const char *text = "") { print(text); } void println(int) {} } Serial;\n'
        "void setup();\nint main() { setup(); }\n"
    )
    sketch = "out/examples/m_example/m_example.ino"
    subprocess.run(
        [
            "g++",
            "-std=c++11",
            "-Wconversion",
            "-Werror",
            "-I.",
            "-Iout/src",
            "-x",
            "c++",
            sketch,
            "out/src/m.c",
        ],
        check=True,
    )
    assert re.match(r"The self-test passed.y = \d", subprocess.check_output("./a.out", text=True))
