"""Tables that once gave a wrong number or a chain of refusals. They are made up."""

import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.ensemble import RandomForestRegressor

from hhv_codegen.importers import import_model
from hhv_codegen.model_file import save_model
from hhv_host.cli import main
from hhv_trainer import AmbiguousError, predict
from tests.trainer.tables.labs import boie, boie_model, coals, dried, grid, text, without

MOIST = coals()
DRY = dried(MOIST)
OPEN = {name: DRY[name] for name in ("moisture", *"CHNS", "ash")}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(boie_model("ar"), "boie.json")


def run(command):
    result = CliRunner().invoke(main, [*shlex.split(command)[1:], "--json"])
    return result.exit_code, json.loads(result.stdout)


def values(answer):
    return [row["hhv_pred"] for row in answer["predictions"]]


@pytest.mark.parametrize(
    ("title", "options"),
    [
        ("", "--basis ar"),
        ("Coal samples as received on 3 May", ""),
        ("All results on a dry basis", "--basis ar"),
        ("Ergebnisse im Anlieferungszustand", ""),
    ],
)
def test_a_dry_table_called_as_received_stops_with_the_command_that_works(title, options):
    Path("my lab.csv").write_text(text([[title], *grid(DRY)]))
    code, answer = run(f"hhv predict boie.json 'my lab.csv' --output-basis ar {options}")
    assert code == 2
    assert "but does as dry" in answer["error"]
    (choice,) = answer["choices"]
    assert choice["command"] in answer["error"]
    assert values(run(choice["command"])[1]) == pytest.approx(boie(MOIST), abs=1e-3)


def test_every_command_that_is_offered_works_and_python_has_the_same():
    Path("lab.csv").write_text(text(OPEN))
    offered = run("hhv predict boie.json lab.csv")[1]["choices"]
    with pytest.raises(AmbiguousError) as error:
        predict("boie.json", "lab.csv")
    assert len(offered) == len(error.value.choices) > 2
    assert {"basis": "dry"} in [choice.keywords for choice in error.value.choices]
    for command, choice in zip(offered, error.value.choices, strict=True):
        expected = predict("boie.json", "lab.csv", **choice.keywords).results()["hhv_pred"]
        assert values(run(command["command"])[1]) == [value if value > 0 else None for value in expected]


def test_an_option_does_not_silently_overrule_a_title():
    Path("lab.csv").write_text(text([["All results on a dry basis"], *grid(OPEN)]))
    code, answer = run("hhv predict boie.json lab.csv --basis ar --h-includes-moisture no")
    assert code == 2
    assert [run(choice["command"])[0] for choice in answer["choices"]] == [0, 0]


def test_a_terminal_is_asked_and_the_answer_serves_next_month():
    Path("may.csv").write_text(text(OPEN))
    ours, theirs = pty.openpty()
    command = "predict boie.json may.csv -o out.csv --save-profile lab.toml"
    offered = [choice["command"] for choice in run(f"hhv {command}")[1]["choices"]]
    number = 1 + next(at for at, line in enumerate(offered) if "--basis dry" in line)
    program = [sys.executable, "-c", "from hhv_host.cli import main; main()", *command.split()]
    with subprocess.Popen(program, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.write(ours, f"99\n{number}\n".encode())
        assert process.wait(timeout=300) == 0
    assert b"Which is it" in os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)

    Path("june.csv").write_text(text(OPEN))
    june = run("hhv predict boie.json june.csv --profile lab.toml")[1]
    assert values(june) == pytest.approx(boie(DRY), abs=1e-3)
    Path("july.csv").write_text(text(MOIST))
    code, july = run("hhv predict boie.json july.csv --profile lab.toml")
    assert code == 2
    assert values(run(july["choices"][0]["command"])[1]) == pytest.approx(boie(MOIST), abs=1e-3)


def test_a_profile_keeps_columns_and_replaces_no_other_file():
    table = without(DRY, "C") | {'Koolstof "A"': DRY["C"], "Note": DRY["N"]}
    columns = ['Koolstof "A"=C', "Note=ignore"]
    predict("boie.json", table, columns=columns, save_profile="lab.toml")
    assert predict("boie.json", without(table, "Note"), profile="lab.toml").value == pytest.approx(boie(DRY))
    Path("lab.csv").write_text(text(DRY))
    assert "is not an hhvkit profile" in run("hhv predict coal lab.csv --save-profile boie.json")[1]["error"]
    Path("bad.toml").write_text('bassis = "dry"')
    assert "bassis" in run("hhv predict coal lab.csv --profile bad.toml")[1]["error"]


def test_each_model_advised_for_air_dried_coal_with_no_total_moisture_answers():
    Path("lab.csv").write_text(
        'ID,Cad,Had,Nad,"St,ad",Oad,Mad,Aad,Vad,FCad\n'
        "K1,62.1,3.8,1.0,0.7,8.7,2.4,21.3,27.6,48.7\nK2,65.4,3.9,0.9,0.4,9.7,4.8,14.9,29.9,50.4\n"
    )
    code, answer = run("hhv predict coal lab.csv")
    assert code == 2
    assert "no column for the total moisture" in answer["error"]
    advised = answer["error"].partition("enough for the built-in ")[2].rstrip(".").split(" or ")
    assert "coal-daf" in advised
    for name in advised:
        rows = run(f"hhv predict {name} lab.csv")[1]["predictions"]
        assert [row["status"] for row in rows] == ["ok", "ok"]
        # Boie's formula, on the air-dried analyses.
        assert [row["hhv_pred"] for row in rows] == pytest.approx([25.42, 26.55], rel=0.05)


def test_text_in_a_cell_is_not_the_blank_that_an_imported_forest_was_fitted_on():
    x = np.random.default_rng(0).uniform(0, 9, (60, 2)).round(1)
    y = x.sum(axis=1)
    x[:10, 0] = np.nan
    forest = RandomForestRegressor(3, max_depth=3, random_state=0).fit(x, y)
    save_model(import_model(forest, x), "forest.json")
    Path("rows.csv").write_text("x0,x1\n2,3\n,3\nERR,3\nn.d.,3\n")
    rows = run("hhv predict forest.json rows.csv")[1]["predictions"]
    assert [row["status"] for row in rows] == ["ok", "ok", "missing_input", "missing_input"]
    answers = [next(value for name, value in row.items() if name.endswith("_pred")) for row in rows]
    assert answers[:2] == pytest.approx(forest.predict([[2, 3], [np.nan, 3]]), abs=1e-3)
    assert answers[2:] == [None, None]
