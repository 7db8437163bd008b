"""A model's card: what it takes, what it gives, how good it is and where it came from."""

from typing import Any

from hhv_codegen.model.model import Constraint, Model
from hhv_codegen.model.terms import LEAF, Forest, HingeSum, KernelSum, Linear, Network, Polynomial, Term
from hhv_trainer.text.phrases import aligned, span_text, target_label, unit_and_basis, weighted_sum


def describe_term(term: Term) -> str:
    match term:
        case Linear():
            return "a line"
        case Polynomial():
            return f"a polynomial of {len(term.weights)} terms"
        case HingeSum():
            return f"a sum of {len(term.weights)} hinge functions"
        case KernelSum():
            return f"a sum of {len(term.weights):,} Gaussian kernels"
        case Network():
            layers = [len(term.weights[0]), *map(len, term.biases), 1]
            return f"a {'-'.join(map(str, layers))} {term.activation} network"
        case Forest():
            count, depth = len(term.roots), sum(1 for _ in term.levels()) - 1
            leaves = int((term.feature == LEAF).sum())
            return f"{count:,} tree{'s' * (count != 1)} of depth {depth} or less ({leaves:,} leaves)"


def made_of(model: Model) -> str:
    return " plus ".join(map(describe_term, model.terms))


def card_data(model: Model) -> dict[str, Any]:
    """Everything in the model file but the terms' numbers."""
    content = model.to_builtins()
    return {"id": model.id, **content, "terms": [describe_term(term) for term in model.terms]}


def card_text(model: Model) -> str:
    metrics, provenance = model.metrics, model.provenance
    unit = unit_and_basis(model.target)
    facts = {
        "Model id": model.id,
        "Predicts": target_label(model.target),
        "Made of": made_of(model),
        "Equation": equation(model),
        "Interval": model.interval
        and f"{model.interval.level:.0%} within ±{model.interval.half_width:.3g} {unit}",
        "Device error": f"at most {model.tolerance:.3g} {model.target.unit} by default",
    }
    lines = [model.description, ""] if model.description else []
    lines += aligned([(label, text) for label, text in facts.items() if text])
    lines += ["", "Inputs"]
    lines += aligned(
        [
            ("name", "unit", "trained on", "accepted"),
            *(
                (item.name, item.unit, span_text(item.trained), span_text(item.accepted))
                for item in model.inputs
            ),
        ]
    )
    if model.constraints:
        lines += ["", "Inputs together"]
        lines += aligned(
            [
                ("sum", "trained on", "accepted"),
                *(
                    (_sum(model, item), span_text(item.trained), span_text(item.accepted))
                    for item in model.constraints
                ),
            ]
        )
    if accuracy := list(filter(None, [metrics.get("method"), *metrics.get("verdict", ())])):
        lines += ["", "Accuracy", *(f"  {sentence}" for sentence in accuracy)]
    if limits := provenance.get("limits"):
        lines += ["", "Limits", *(f"  {sentence}" for sentence in limits)]
    origin = [
        (key.replace("_", " "), _plain(value))
        for key, value in provenance.items()
        if key not in ("limits", "input_means") and value not in (None, {}, "")
    ]
    if origin:
        lines += ["", "Origin", *aligned(origin)]
    return "\n".join(lines)


def _plain(value: object) -> str:
    return (
        ", ".join(f"{key} {item}" for key, item in value.items()) if isinstance(value, dict) else str(value)
    )


def _sum(model: Model, constraint: Constraint) -> str:
    return weighted_sum(constraint.weights, model.input_names)


def equation(model: Model) -> str | None:
    """None unless the model is one line, or a polynomial as the correlations write them."""
    match model.terms:
        case (Linear() as line,):
            return weighted_sum([*line.weights, line.intercept], [*model.input_names, ""])
        case (Polynomial() as curve,) if not curve.centres.any():
            products = [
                " ".join(
                    name if power == 1 else f"{name}^{power}"
                    for name, power in zip(model.input_names, powers, strict=True)
                    if power
                )
                for powers in curve.powers
            ]
            return weighted_sum([*curve.weights, curve.intercept], [*products, ""])
    return None
