import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from hhv_codegen.atomic_write import replacing
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Classes, Link, Output
from hhv_codegen.model.terms import Linear
from hhv_codegen.model_file import load_model, save_model
from tests.codegen.drawn import KINDS, draw_model, draw_rows

# Written by the first release, with a term of every kind and synthetic parameters. It is never rewritten.
FORMAT_1 = Path(__file__).with_name("format-1.json")


def test_a_format_1_file_keeps_its_id_and_its_answers():
    model = load_model(FORMAT_1)
    assert model.id == "1b65eb422e6b10a5"
    # At (1, 2): 3.5 linear, 2 polynomial, 3 hinge, 1.5 network, 4 kernel, 7 tree and 5.25 model tree.
    assert model.predict([[1, 2]]) == pytest.approx([26.25])
    assert model.status([[1, 2], [4.5, 2], [6, 2], [4.9, 4.9], [np.nan, 2]]).tolist() == [0, 1, -2, -3, -1]
    assert (model.interval.half_width, model.target.basis, model.metrics) == (0.5, "dry", {"rmse": 0.25})


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_comes_back_exactly(kind, tmp_path):
    model = draw_model(kind, 1)
    save_model(model, tmp_path / "model.json")
    loaded, rows = load_model(tmp_path / "model.json"), draw_rows(model, 200)
    assert loaded.id == model.id
    np.testing.assert_array_equal(loaded.predict(rows), model.predict(rows))


def test_the_id_follows_the_content_and_not_its_spelling():
    model = load_model(FORMAT_1)
    assert replace(model, tolerance=1).id == replace(model, tolerance=np.float64(1)).id != model.id


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True).encode(),
    ],
)
def test_a_file_saved_again_by_an_editor_is_the_same_model(resave, tmp_path):
    (tmp_path / "model.json").write_bytes(resave(FORMAT_1.read_text()))
    assert load_model(tmp_path / "model.json").id == load_model(FORMAT_1).id


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: "", "not valid JSON"),
        (lambda text: "[1]", "not an hhvkit model file"),
        (lambda text: text.replace('"format": 1', '"format": 3'), "has format 3.*Upgrade"),
        (lambda text: text.replace('"half_width": 0.5', '"half_width": 0.4'), "does not match its id"),
        (lambda text: text.replace('"kind": "linear"', '"kind": "spline"'), "damaged.*spline"),
        (lambda text: text.replace('"roots": [0]', '"roots": "none"'), "damaged.*roots"),
        (lambda text: text.replace('"roots": [0]', '"roots": [1e99]'), "damaged"),
        (lambda text: text.replace('"roots": [0]', '"roots": [7]'), "do not form trees"),
        (lambda text: text.replace('"roots": [0]', '"roots": [[]]'), "1 by 0 roots"),
        (lambda text: text.replace('"roots": [0]', '"like": 99'), "like term 99"),
    ],
)
def test_a_damaged_or_newer_file_gets_one_message(damage, message, tmp_path):
    (tmp_path / "model.json").write_text(damage(FORMAT_1.read_text()))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.json")


def three_classes():
    """Class shares in the leaves of one set of trees."""
    trees = max((draw_model("forest", seed) for seed in (0, 4, 8)), key=lambda item: item.terms[0].value.size)
    (forest,) = trees.terms
    terms = tuple(replace(forest, value=np.roll(forest.value, k), sum=k) for k in range(3))
    outputs = tuple(Output(name=name, tolerance=trees.tolerance) for name in "abc")
    return replace(trees, terms=terms, outputs=outputs, classes=Classes(labels=("a", 2, 2.5)))


def test_what_several_sums_share_is_stored_once(tmp_path):
    model = three_classes()
    save_model(model, tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text().count('"threshold"') == 1
    loaded, rows = load_model(tmp_path / "model.json"), draw_rows(model, 200)
    assert (loaded.id, loaded.classes.labels) == (model.id, ("a", 2, 2.5))
    np.testing.assert_array_equal(loaded.predict(rows), model.predict(rows))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"terms": (Linear(intercept=0, weights=np.ones(1)),)}, "term 1 has 1 weights, and needs 2"),
        ({"terms": (Linear(intercept=0, weights=np.ones(2), sum=1),)}, "adds to sum 1"),
        ({"link": Link(function="softmax")}, "needs several sums"),
        ({"link": Link(function="exp")}, "no link can have an interval"),
        ({"classes": Classes(labels=(1, 2, 3))}, "1 sums for 3 classes"),
        ({"tolerance": 0}, "not a positive number"),
    ],
)
def test_pieces_that_do_not_fit_get_one_line_even_under_the_right_id(change, message, tmp_path):
    save_model(replace(load_model(FORMAT_1), **change), tmp_path / "model.json")
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.json")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half of the n")
        raise KeyboardInterrupt
    assert [(item.name, item.read_text()) for item in tmp_path.iterdir()] == [("model.json", "old")]


def test_a_folder_that_is_a_file_gets_one_message(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        save_model(load_model(FORMAT_1), tmp_path / "file" / "model.json")
