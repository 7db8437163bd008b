"""Synthetic models with links, several outputs, classes, filled inputs, or an interval that varies."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import FLOAT32_MAX
from hhv_codegen.importers.join_trees import pull_back
from hhv_codegen.integer.default_tolerance import with_default_tolerance
from hhv_codegen.model.affine_folding import fold_inputs, fold_output
from hhv_codegen.model.model import Classes, Input, Interval, Link, Model, Output, Target, widened
from hhv_codegen.model.shapes import first_fault
from hhv_codegen.model.terms import Forest, Network
from tests.codegen.drawn import (
    TRAINING_RANGES,
    draw_rows,
    forest,
    hinge_sum,
    kernel_sum,
    linear,
    model_tree,
    network,
    polynomial,
)

LABELS = [(0, 1, 2, 3, 4), ("coal", "wood", "*/ peat", "names", "褐炭"), (-1, 1, 7, -300, 9.0)]


class Kind(NamedTuple):
    link: str = "identity"
    # Terms that each sum draws for itself, and terms whose trees, layers or centres all sums share.
    own: tuple = ()
    shared: tuple = ()
    sums: tuple = (1,)
    classes: str = ""
    interval: tuple = ()
    gaps: bool = False


WIDE_KINDS = {
    "exp": Kind("exp", (linear, forest), sums=(1, 1, 2)),
    "logistic-link": Kind("logistic", (forest,), (network("tanh"),), sums=(1, 3)),
    "outputs": Kind(own=(linear, model_tree), shared=(network("relu"), kernel_sum, forest), sums=(2, 3)),
    "two-classes": Kind("logistic", (forest,), classes="largest", gaps=True),
    "decision": Kind(own=(polynomial, kernel_sum), classes="largest"),
    "boosted-classes": Kind("softmax", (forest,), sums=(3, 2, 5), classes="largest"),
    "class-shares": Kind(shared=(forest,), sums=(3, 2, 5), classes="largest"),
    "one-against-rest": Kind("normalised_logistic", (linear,), sums=(3, 4), classes="largest", gaps=True),
    "votes": Kind(shared=(kernel_sum,), sums=(3, 6), classes="votes"),
    "interval": Kind(own=(linear, forest), interval=(network("relu"), hinge_sum, forest), gaps=True),
}


def with_other_weights(term, random, pure):
    if isinstance(term, Forest):
        shares = random.choice([0.0, 0.0, 1.0, 1.0 if pure else random.random()], len(term.value))
        return replace(term, value=shares * (term.left < 0))
    name = "output_weights" if isinstance(term, Network) else "weights"
    size = len(getattr(term, name))
    return replace(term, **{name: random.normal(size=size) * (random.random(size) < 0.8)})


def draw_wide_model(name, seed):
    kind, random = WIDE_KINDS[name], np.random.default_rng([seed, *name.encode()])
    count, sums = random.choice([1, 2, 3, 4, 7]), kind.sums[seed % len(kind.sums)]
    low, high = TRAINING_RANGES[random.integers(len(TRAINING_RANGES) - 2, size=count)].T
    gains, offsets = 2 / (high - low), -(low + high) / (high - low)

    def placed(term, gain, offset=0.0):
        term = fold_output(fold_inputs(term, gains, offsets), gain, offset)
        return pull_back(term, lambda x: gains * x + offsets, count) if isinstance(term, Forest) else term

    shared, terms = [draw(random, count) for draw in kind.shared], []
    for number in range(sums):
        # Outputs of a regressor may be of any size. What goes through a link or is compared stays near 1.
        free = kind.link == "identity" and not kind.classes
        scale = random.choice([1e-9, 1, 30, 1e7] if free else [0.3, 1] if kind.link == "exp" else [0.3, 1, 4])
        own = [draw(random, count) for draw in kind.own] + [
            with_other_weights(t, random, seed % 3 == 0) for t in shared
        ]
        terms += [replace(placed(t, scale, scale * random.normal() / 4), sum=number) for t in own]

    only_trees = all(isinstance(term, Forest) and term.slopes is None for term in terms)
    inputs = []
    for j, trained in enumerate(zip(low.tolist(), high.tolist(), strict=True)):
        accepted = (-FLOAT32_MAX, FLOAT32_MAX) if only_trees else widened(trained)
        item = Input(name=f"x{j}", accepted=accepted, trained=trained, complete=bool(random.random() < 0.5))
        if kind.gaps and seed % 3 != 2:
            missing = [None, (-999.0, -999.0), (-1e-35, 1e-35)][random.integers(3)]
            item = replace(item, fill=random.uniform(*trained) if j != 1 else None, missing=missing)
        inputs.append(item)

    link, classes, interval = Link(function=kind.link), None, None
    if kind.classes:
        class_count = {3: 3, 6: 4}[sums] if kind.classes == "votes" else max(sums, 2)
        classes = Classes(labels=LABELS[(seed // 2) % 3][:class_count], votes=kind.classes == "votes")
    elif kind.link != "identity" and seed % 4:
        link_gains = random.choice([1e-6, 1, -2.5, 4e4], sums)
        link_offsets = link_gains * random.choice([0, -1, 1e-4, 30], sums)
        link = replace(link, gains=tuple(link_gains.tolist()), offsets=tuple(link_offsets.tolist()))
    if kind.interval:
        size = scale * random.choice([0.2, 50])
        widths = tuple(placed(draw(random, count), size, size / 4) for draw in kind.interval[: 1 + seed % 3])
        interval = Interval(level=0.9, half_width=size / 3, terms=widths)
    output_count = 2 if classes and sums == 1 and kind.link == "logistic" else sums
    model = Model(
        target=Target(name="y"),
        inputs=tuple(inputs),
        outputs=tuple(Output(name=f"y{k}") for k in range(output_count)) * (output_count > 1),
        link=link,
        classes=classes,
        interval=interval,
        tolerance=1.0,
        accepts_missing=only_trees,
        description=name,
        terms=tuple(terms),
    )
    assert first_fault(model) is None
    rows = draw_rows(model, 600)
    return with_default_tolerance(model, rows[model.status(rows) >= 0], None)
