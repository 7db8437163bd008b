"""A model's card: what it takes, what it gives, how good it is and where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hhv_codegen.model.model import TABLE_INPUTS, Model
from hhv_codegen.model.terms import LEAF, Forest, HingeSum, KernelSum, Linear, Network, Polynomial, Term
from hhv_trainer.chemistry.fuel_kinds import FUELS
from hhv_trainer.text.phrases import aligned, count_of, span_text, target_label, unit_and_basis, weighted_sum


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
            return f"{count_of(count, 'tree')} of depth {depth} or less ({leaves:,} leaves)"


def made_of(model: Model) -> str:
    sums = [
        " plus ".join(describe_term(term) for term in model.terms if term.sum == number)
        for number in range(model.sum_count)
    ]
    if len(set(sums)) > 1:
        text = "; ".join(f"{words} for {name}" for name, words in zip(model.output_names, sums, strict=True))
    else:
        text = f"{sums[0]} for each of {len(sums)} outputs" if len(sums) > 1 else sums[0]
    link = model.link.function.replace("_", " ")
    return text if link == "identity" else f"{text}, then the {link} link"


@dataclass(frozen=True)
class ModelCard:
    """What `hhv info` prints and a report shows. A table's first row holds its headers."""

    model: Model

    @property
    def facts(self) -> dict[str, str]:
        model, interval = self.model, self.model.interval
        facts = {"Model id": model.id, "Predicts": target_label(model.target), "Made of": made_of(model)}
        if model.outputs:
            facts["Predicts"] = ", ".join(f"{item.name} {item.unit}".strip() for item in model.outputs)
        if model.classes:
            facts["Classes"] = ", ".join(model.classes.names)
        if line := equation(model):
            facts["Equation"] = line
        if settings := model.provenance.get("settings"):
            facts["Settings"] = _plain(settings)
        if interval:
            unit = unit_and_basis(model.target)
            width = f"±{interval.half_width:.3g}"
            if interval.terms:
                mean = model.metrics.get("mean_half_width")
                width = f"each fuel's own: {width} at the least" + (
                    f" and ±{mean:.3g} on average" if mean else ""
                )
            facts["Interval"] = f"{interval.level:.0%} within {width} {unit}"
        if model.fuel:
            facts["Knows"] = f"only {FUELS.get(model.fuel, model.fuel)}; another fuel is flagged"
        facts["Device error"] = f"at most {model.tolerance:.3g} {model.target.unit} by default"
        if model.outputs:
            each = (f"{limit:.3g}" for limit in model.output_tolerances(model.tolerance))
            facts["Device error"] = f"at most {', '.join(each)} by default"
        return facts

    @property
    def tables(self) -> dict[str, list[tuple[str, ...]]]:
        """The ranges of each input and, if the model has any, of sums of them."""
        inputs: list[tuple[str, ...]] = [("Name", "Unit", "Trained on", "Accepted")]
        for item in self.model.inputs:
            inputs.append((item.name, item.unit, span_text(item.trained), span_text(item.accepted)))
        if not self.model.constraints:
            return {"Inputs": inputs}
        sums: list[tuple[str, ...]] = [("Sum", "Trained on", "Accepted")]
        for rule in self.model.constraints:
            formula = weighted_sum(rule.weights, self.model.input_names)
            sums.append((formula, span_text(rule.trained), span_text(rule.accepted)))
        return {"Inputs": inputs, "Inputs together": sums}

    @property
    def accuracy(self) -> list[str]:
        metrics = self.model.metrics
        return list(filter(None, [metrics.get("method"), *metrics.get("verdict", ())]))

    @property
    def limits(self) -> list[str]:
        return list(self.model.provenance.get("limits") or ())

    @property
    def origin(self) -> dict[str, str]:
        return {
            key.replace("_", " "): _plain(value)
            for key, value in self.model.provenance.items()
            if key not in ("limits", "settings", "input_means", "row_filter", TABLE_INPUTS)
            and value not in (None, {}, "")
        }

    def as_dict(self) -> dict[str, Any]:
        """Everything in the model file but the terms' numbers."""
        terms = [describe_term(term) for term in self.model.terms]
        return {"id": self.model.id, **self.model.to_builtins(), "terms": terms}

    def __str__(self) -> str:
        parts = {
            **{title: aligned(rows) for title, rows in self.tables.items()},
            "Accuracy": [f"  {sentence}" for sentence in self.accuracy],
            "Limits": [f"  {sentence}" for sentence in self.limits],
            "Origin": aligned(list(self.origin.items())),
        }
        lines = [self.model.description, ""] if self.model.description else []
        lines += aligned(list(self.facts.items()))
        for title, body in parts.items():
            if body:
                lines += ["", title, *body]
        return "\n".join(lines)


def settings_text(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())


def _plain(value: object) -> str:
    return settings_text(value) if isinstance(value, dict) else str(value)


def equation(model: Model) -> str | None:
    """None unless the model is one line, or a polynomial as the correlations write them."""
    match model.terms if model.is_plain else ():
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
