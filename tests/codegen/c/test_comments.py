"""The comments of generated C, read back as formulas and held to the model."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

import hhv_trainer
from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.model.model import Constraint, Input, Model, Target
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import Linear
from tests.codegen.contract_checks import STRICT_C, files_of
from tests.codegen.drawn import KINDS, draw_model, draw_rows
from tests.support import ROOT, require
from tests.support.processors import Function, run

every_layout = pytest.mark.parametrize("optimize", ["speed", "size"])
_COMMENT = re.compile(r"/\*(.*?)\*/", re.DOTALL)
_NUMBER = r"-?[\d.]+(?:e[-+]\d+)?"


def released(name):
    return hhv_trainer.load(ROOT / "tests" / "releases" / "0.1.0" / "models" / f"{name}.json")


def comments_of(text):
    return [re.sub(r"\n *\* *", " ", found).strip() for found in _COMMENT.findall(text)]


def accepted_rows(model):
    rows = draw_rows(model, 2000)
    return rows[model.status(rows) >= 0]


def columns(model, rows):
    return dict(zip(model.input_names, rows.astype(float).T, strict=True))


@every_layout
@pytest.mark.parametrize("name", ["coal", "linear", "polynomial", "mars", "ann"])
def test_the_real_weights_add_up_to_the_model(name, optimize):
    model = hhv_trainer.load(name) if name == "coal" else released(name)
    # The half-width has weights of its own, which are no part of the answer.
    model = replace(model, interval=replace(model.interval, terms=()))
    source = compile_model(model, "m", Options(optimize=optimize)).source
    source = re.sub(r"/\* Step 3: check.*?/\* Step 4", "/*", source, flags=re.DOTALL)
    rows = accepted_rows(model)
    names = {**columns(model, rows), "tanh": np.tanh, "max": np.maximum, "layer0": {}}
    total = 0
    for text in comments_of(source):
        if text.startswith("layer0["):
            exec(text, names)
        elif (
            re.match(rf"constant {_NUMBER}$|{_NUMBER}( \* .*)?$", text)
            and text != f"{model.interval.half_width:.7g}"
        ):
            total += eval(text.removeprefix("constant "), names)
    np.testing.assert_allclose(total, model.reference(rows), atol=2e-4)


def test_a_forests_comments_run_as_the_forest():
    model = released("xgboost-small")
    compiled = compile_model(model, "m")
    body = compiled.source.split("INLINE uint32_t sum_trees0")[1].split("return sum;")[0]
    lines = ["total = " + re.search(r"uint32_t total = \S+ /\* (.*) \*/", compiled.source)[1], "if True:"]
    for line in body.splitlines()[2:]:
        indent, note = " " * (len(line) - len(line.lstrip())), "".join(comments_of(line))
        if "if (" in line or "else" in line:
            lines.append(indent + (f"if {note}:" if note else "else:"))
        elif note or line.strip() == ";":
            lines.append(f"{indent}total += {note or 0}")
    program = compile("\n".join(lines), "comments", "exec")
    rows = accepted_rows(model)[:300]
    for row, expected in zip(rows, compiled.twin.run(rows).value, strict=True):
        names = dict(zip(model.input_names, row, strict=True))
        exec(program, names)
        assert names["total"] == pytest.approx(expected, abs=1e-4)


def test_the_headers_rules_give_the_status():
    model = hhv_trainer.load("coal")
    header = compile_model(model, "coal").header
    random = np.random.default_rng(0)
    rows = random.uniform(*np.array([item.trained for item in model.inputs]).T, (100_000, 7)).astype(
        np.float32
    )
    names, status, clear = columns(model, rows), np.zeros(len(rows)), np.ones(len(rows), bool)
    for line in header.splitlines():
        if found := re.search(r" sum = (.*)", line):
            total = eval(found[1], names)
        elif found := re.search(r"COAL_STATUS_(\w+) unless (\S+) <= sum <= (\S+)", line):
            low, high = float(found[2]), float(found[3])
            status[((total < low) | (total > high)) & (status >= 0)] = Status[found[1]]
            clear &= np.minimum(abs(total - low), abs(total - high)) > 0.01
    assert set(status) == {0, 1, -3}
    np.testing.assert_array_equal(status[clear], model.status(rows)[clear])


@every_layout
@pytest.mark.parametrize("kind", KINDS)
def test_the_opening_comment_leads_to_the_steps(kind, optimize):
    source = compile_model(draw_model(kind, 1 + (optimize == "size")), "m", Options(optimize=optimize)).source
    opening, code = source.split("*/", 1)
    line = int(re.search(r"on line (\d+)", opening)[1])
    assert source.splitlines()[line - 1].startswith("static int8_t evaluate(")
    steps = re.findall(r"^ \* +(\d+)\. ", opening, re.MULTILINE)
    assert steps == re.findall(r"/\* Step (\d+)", code) == [str(n + 1) for n in range(len(steps))]


@every_layout
def test_a_users_text_stays_in_the_comments(optimize):
    model = draw_model("mixture", 1)
    texts = ["*/ int x; /*", "/", "*", "x[99] %s {0} \\1", "??/\n#error", "/ " * 90 + "*", "a*" * 90]
    plain = compile_model(model, "m", Options(optimize=optimize))
    for text in texts:
        awkward = replace(
            model,
            target=Target(name=text, unit=text),
            inputs=tuple(
                replace(item, name=text + " " * j, unit=text) for j, item in enumerate(model.inputs)
            ),
            constraints=tuple(replace(rule, name=text) for rule in model.constraints),
        )
        source = compile_model(awkward, "m", Options(optimize=optimize)).source
        assert _COMMENT.sub("", source).split() == _COMMENT.sub("", plain.source).split()
        assert not any("/*" in text or "??" in text or "\\" in text for text in _COMMENT.findall(source))


def test_status_names_of_two_models_and_the_firmware_live_together():
    require("cc")
    model = Model(
        target=Target(name="y"),
        inputs=(Input(name="a", accepted=(0, 10), trained=(1, 9)),),
        constraints=(Constraint(name="half", weights=(0.5,), accepted=(0, 4.8)),),
        tolerance=0.01,
        terms=(Linear(intercept=0.0, weights=np.ones(1)),),
    )
    files = files_of(compile_model(model, "hhv"), compile_model(model, "other"))
    files["hhv_status.h"] = (ROOT / "firmware" / "hhv_firmware" / "core" / "hhv_status.h").read_text()
    includes = "".join(f'#include "{name}"\n' for name in files if name.endswith(".h"))
    cases = "".join(
        f"case OTHER_STATUS_{name}: return HHV_STATUS_{name} == HHV_{name} ? HHV_{name} : 9;"
        for name in ("OK", "OUTSIDE_TRAINING", "MISSING_INPUT", "OUT_OF_RANGE", "INCONSISTENT")
    )
    body = f"switch (other_predict(x, out)) {{ {cases} default: return 9; }}"
    files["both.c"] = f"{includes}int both(const float *x, float *out) {{ {body} }}\n"
    rows = np.array([[5], [0.5], [np.nan], [11], [9.9]], np.float32)
    assert run(Function(files, "both", flags=STRICT_C), rows, "host").status.tolist() == [0, 1, -1, -2, -3]
