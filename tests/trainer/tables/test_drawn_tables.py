"""Tables saved in drawn ways give the right number, a flag or a stop. HHV_TABLES sets how many are drawn."""

import os
from collections import Counter

import numpy as np

from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Input, Model, Target
from hhv_codegen.model.terms import Linear
from hhv_trainer import AmbiguousError
from hhv_trainer.tables.options import TableOptions
from hhv_trainer.tables.read_samples import read_samples
from tests.trainer.tables.drawn_tables import drawn, share

DRAWS = int(os.environ.get("HHV_TABLES", "200"))
# Rounding to one decimal in a sludge that is 80% water moves a result by this much.
TOLERANCE = 0.02


def linear(**weights):
    """A dry model that accepts anything, so that only the reader can flag a row."""
    inputs = tuple(Input(name=name, unit="wt%", accepted=(0, 100), trained=(0, 100)) for name in weights)
    term = Linear(intercept=0.0, weights=np.array(list(weights.values())))
    return Model(
        target=Target(name="HHV", unit="MJ/kg", basis="dry"), inputs=inputs, tolerance=0.01, terms=(term,)
    )


ULTIMATE, PROXIMATE = linear(C=0.33, H=0.7, N=0.05), linear(VM=0.17, FC=0.35)


def is_right(case, keywords):
    """Whether each row with no flag has the right result as received, and the right measured value."""
    model = ULTIMATE if "C" in case.facts["names"] else PROXIMATE
    options = TableOptions(**case.options | keywords)
    samples = read_samples(model, case.path, options, output_basis="ar")
    rows, factor = case.facts["rows"], samples.basis.factor.value
    answered, moist = samples.checked.usable[:rows], share(case.truth, "ar")
    truth = model.reference(np.column_stack([case.truth[name] for name in model.input_names]))
    pairs = [(model.reference(samples.x) * factor, truth * moist)]
    if samples.lab is not None:
        pairs.append((samples.lab * factor, case.truth["HHV"] * moist))
    errors = [np.abs(ours[:rows] / right - 1)[answered].max(initial=0) for ours, right in pairs]
    return max(errors) <= TOLERANCE, answered.all(), errors


def beyond_evidence(case, errors):
    """Why the file, as it is labelled, could as well be that of another fuel. The manual lists these."""
    facts, (in_result, *_) = case.facts, errors
    true, said = case.bases.get("ultimate"), facts["said"].get("ultimate")
    has_oxygen, is_slip = "O" in facts["names"], case.labels == "wrong"
    if in_result <= TOLERANCE:
        # The measured value alone is off, and by less than a formula can show.
        limit = 0.15 if has_oxygen else 0.45
        return "heat within a formula's error" if max(errors) < (limit if is_slip else 0.07) else None
    if not is_slip or not true or true == said:
        return None
    if not has_oxygen:
        return "no sum" if facts["slip"] == "ultimate" or "VM" not in facts["names"] else None
    # A dry analysis sums as a moist one with the water in H and O does.
    swaps_water = facts["water"] or said == "ar"
    return (
        "dry or with water"
        if swaps_water and ("VM" not in facts["names"] or facts["slip"] == "ultimate")
        else None
    )


def outcome(case):
    try:
        right, answered, errors = is_right(case, {})
    except AmbiguousError as error:
        # Each choice must work, and the truth should be among them.
        tried = [is_right(case, dict(choice.keywords))[0] for choice in error.choices]
        return "asked" if any(tried) else "stopped"
    except InputError:
        return "stopped"
    if not right:
        return beyond_evidence(case, errors) or "wrong"
    return "right" if answered else "flagged"


def test_a_deviation_of_zero_in_the_moisture_settles_nothing_about_the_water(tmp_path):
    assert outcome(drawn(75578, tmp_path)) in ("right", "asked")


def test_one_row_that_closes_by_chance_as_received_is_not_taken_so(tmp_path):
    assert outcome(drawn(110511, tmp_path)) in ("right", "asked")


def test_no_drawn_table_is_silently_wrong(tmp_path):
    counts, wrong = Counter(), []
    for seed in range(DRAWS):
        case = drawn(seed, tmp_path)
        counts[case.labels, result := outcome(case)] += 1
        if result == "wrong":
            wrong.append(seed)
    print(sorted(counts.items()), wrong)
    assert not wrong
    assert counts["right", "right"] >= 0.95 * sum(
        count for (labels, _), count in counts.items() if labels == "right"
    )
    assert counts["missing", "right"] > counts["missing", "asked"] > 0 < counts["wrong", "asked"]
