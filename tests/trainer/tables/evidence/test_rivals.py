"""Made-up tables whose labels break no rule outright, and which once gave a wrong number with no word."""

import numpy as np
import pytest

from hhv_trainer import AmbiguousError, TableOptions
from hhv_trainer.tables.analysis.variables import Selection, quantity_variable
from hhv_trainer.tables.stages import read_table
from tests.trainer.tables.labs import coals, dried, save

# Each has the quantity that is asked for dry, its true values, and some words of the question.
ASKED = {
    "air-dried called dry, in sums that are otherwise exact": (
        "IM,Ash (db),VM (db),FC (db)\n1.25,19.33,6.51,72.91\n1.05,18.61,7.23,73.11\n2.6,17.9,7.2,72.3",
        ("FC", [73.83, 73.89, 74.23], "does not sum to 100 as dry"),
    ),
    "the same in an ultimate analysis of two rows": (
        "IM,Ash (ad),C (db),H (db),N (db),O (db),S (db)\n1.81,29.46,56.26,3.82,1.31,5.57,1.79\n"
        "2.56,24.18,60.03,3.82,1.17,6.73,1.51",
        ("C", [57.3, 61.61], "does not sum to 100 as dry"),
    ),
    "a heating value that is too low in the wet row only": (
        "Moisture,Ash (ar),VM (ar),FC (ar),GCV (db)\n40.82,21.83,32,5.35,8.25\n8,33.84,50.01,8.15,14.57",
        ("HHV", [13.94, 15.84], "agree much better with the composition if it is as received"),
    ),
    "a heating value that follows the moisture within a formula's error": (
        "Moisture,C (db),H (db),O (db),Ash (db),GCV (db)\n"
        + "".join(f"{water},80,5,5,10,{33.4 * (1 - water / 100):.2f}\n" for water in (1, 2, 3, 5, 7, 9)),
        ("HHV", [33.4] * 6, "agree much better"),
    ),
    "too little carbon for any plant, with no sum": (
        "Moisture,Ash (db),C (db),H (db),N (db)\n20,2,39.2,4.7,0.2",
        ("C", [49], "much more like a fuel's if it is as received"),
    ),
    "a dry straw that would be a char with its water taken out": (
        "Moisture,Ash (ar),C (ar),H (ar),N (ar),O (ar),S (ar)\n17,8,45,5.5,0.8,40.6,0.1",
        ("C", [45], "much more like a fuel's if it is dry"),
    ),
    "a carbon that follows the ash": (
        "Ash (db),C (db),H (db),N (db)\n"
        + "".join(f"{ash},55,7,1\n" for ash in (3, 6, 9, 12, 15, 18, 21, 24)),
        ("C", 55 * (1 - np.arange(3, 25, 3) / 100), "much more alike if it is dry ash-free"),
    ),
    "a moisture so small that any label fits": (
        "TM,Ash (ar),VM (ar),FC (ar)\n0.07,11.9,5.1,83",
        ("moisture", [7], "in per cent or in fractions"),
    ),
    "wood from the oven, or half water": (
        "Moisture,C (ar),H (ar),N (ar)\n0.5,49.75,5.97,0.2",
        ("C", [50], "in per cent or in fractions"),
    ),
    "an ash that leaves no room for the carbon, unless that is dry ash-free": (
        "Moisture,Ash (db),C (db),H (db),N (db),O (db),S (db)\n7,0.2229,79.9,4.95,1.3,10.73,3.12",
        ("C", [62.09], "in per cent or in fractions"),
    ),
    "the same with a column of bases": (
        "Basis,Moisture,Ash,C,H,N,O,S\ndb,7,0.2229,79.9,4.95,1.3,10.73,3.12",
        ("C", [62.09], "in per cent or in fractions"),
    ),
    "an ash so small that any basis fits": (
        "Moisture,Ash,VM,FC,C,H,N,O,S\n0.0319,0.1895,4.78,95.22,91.13,2.61,0.97,4.81,0.48",
        ("C", [73.86], "does not state its"),
    ),
}


def dry(name, data, **keywords):
    def select(analyses):
        return Selection(inputs=(quantity_variable(analyses, name, "dry"),))

    return read_table(data, TableOptions(**keywords), select).selection.x[:, 0]


def answers(name, data, words):
    with pytest.raises(AmbiguousError, match=words) as error:
        dry(name, data)
    return [dry(name, data, **choice.keywords) for choice in error.value.choices]


@pytest.mark.parametrize(("content", "expected"), ASKED.values(), ids=ASKED)
def test_it_is_asked_and_a_choice_gives_the_truth(tmp_path, content, expected):
    name, truth, words = expected
    assert any(
        np.allclose(values, truth, atol=0.02) for values in answers(name, save(tmp_path, content), words)
    )


def test_a_label_that_is_only_unlikely_can_be_confirmed():
    assert answers("C", {"Moisture": 20, "Ash (db)": 2, "C (db)": 39.2}, "more like a fuel")[-1] == [39.2]


def test_hydrogen_that_holds_the_water_is_no_sign_of_a_plastic(tmp_path):
    path = save(tmp_path, "TM,Ash,C,H,N,O,S,GCV\n0.2996,0.0923,38.86,8.79,0.91,42.07,0.13,4596")
    assert dry("C", path, basis="ar") == pytest.approx([38.86 / 0.7004])


def test_coals_that_have_less_carbon_and_heat_the_wetter_they_are_raise_no_question():
    water = np.linspace(2, 14, 30)
    carbon, heat = 0.9 * 86 * (1 - water / 100), 0.9 * 36 * (1 - water / 100)
    shared = {"Moisture": water, "Ash (db)": np.full(30, 10)}
    assert dry("C", shared | {"C (db)": carbon}) == pytest.approx(carbon)
    proximate = {"VM (db)": 28 + water, "FC (db)": 62 - water, "GCV (db)": heat}
    assert dry("HHV", shared | proximate) == pytest.approx(heat)


def test_a_small_ash_that_cannot_be_a_fraction_raises_no_question():
    sample = {"Moisture": 54.6, "Ash": 0.2, "C": 23.6, "H": 2.7, "N": 0.1, "O": 18.8, "S": 0}
    assert dry("ash", sample, basis="ar") == pytest.approx([0.2 / 0.454])


def test_a_total_moisture_beside_an_air_dried_analysis_is_not_taken_for_its_own():
    table = dried(coals())
    air_dried = {f"{name} (ad)": table[name] * 0.97 for name in ("ash", "VM", "FC")}
    assert dry("VM", air_dried | {"Moisture": np.full(12, 3)}) == pytest.approx(table["VM"])
    with pytest.raises(AmbiguousError, match=r"misses 100 by 4\.0, so that may be the total moisture"):
        dry("VM", air_dried | {"Moisture": np.full(12, 7)})
