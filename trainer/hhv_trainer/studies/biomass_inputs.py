"""The biomass paper's two ways to choose inputs, each with its equation and its evidence."""

import re
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import HingeSum
from hhv_trainer.families.base import TermRegressor
from hhv_trainer.families.papers.mars import hinge_names
from hhv_trainer.report import plots
from hhv_trainer.report.blocks import Block, Cell, Code, Section, Table
from hhv_trainer.studies.biomass_regression_tests import (
    SIGNIFICANCE,
    independent_columns,
    regress,
    significant_columns,
)
from hhv_trainer.studies.study import Entry
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text.phrases import target_label, unit_and_basis, weighted_sum

_DOUBT = 0.05
_BY_REGRESSION, _BY_MARS = "Inputs chosen by linear regression", "Inputs chosen by MARS"


def regression_inputs(data: Dataset) -> tuple[str, ...]:
    if not (columns := significant_columns(data.x, data.y)):
        raise InputError(f"None of {', '.join(data.inputs)} varies enough to predict from.")
    return tuple(data.inputs[column] for column in columns)


def _hinges(mars: TermRegressor) -> HingeSum:
    (term,) = mars.terms_
    assert isinstance(term, HingeSum)
    return term


def mars_inputs(data: Dataset, mars: TermRegressor) -> tuple[str, ...]:
    return tuple(data.inputs[column] for column in np.flatnonzero(_hinges(mars).signs.any(axis=0)))


def _equation(data: Dataset, weights: Iterable[float], names: Iterable[str]) -> str:
    """The intercept is the first of the weights."""
    words = f"{target_label(data.target)} = {weighted_sum(weights, ['', *names])}".split()
    return " ".join(words).replace("= - ", "= -")


def _p_text(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else f"{p:.4f}"


def describe_regression(data: Dataset, line: Entry) -> tuple[dict[str, Any], Section]:
    columns, chosen = independent_columns(data.x), line.fitted.inputs
    whole, final = regress(data.x[:, columns], data.y), regress(line.fitted.x, data.y)
    equation = _equation(data, final.coefficients, chosen)
    names = [data.inputs[column] for column in columns]
    candidates: list[list[Cell]] = [
        [name, coefficient, error, _p_text(p), "yes" if name in chosen else "no"]
        for name, coefficient, error, p in zip(
            names, whole.coefficients[1:], whole.standard_errors[1:], whole.p[1:], strict=True
        )
    ]
    candidates += [
        [name, None, None, None, "no: adds nothing to the others"]
        for name in data.inputs
        if name not in names
    ]
    outlier, worst = final.bonferroni_outlier()
    row = int(data.row_numbers[worst])
    tests = {
        "Shapiro-Wilk": (final.shapiro_wilk(), "the residuals are not normal"),
        "Breusch-Pagan": (final.breusch_pagan(), "their spread changes with the inputs"),
        "Durbin-Watson": (final.durbin_watson(), "neighbouring rows err alike"),
        "Bonferroni outlier": (outlier, f"row {row} is an outlier"),
    }
    findings: list[list[Cell]] = [
        [name, test.statistic, _p_text(test.p), fault if test.p < _DOUBT else "nothing found"]
        for name, (test, fault) in tests.items()
    ]
    blocks: list[Block] = [
        f"The least significant input is dropped until all have p ≤ {SIGNIFICANCE} or one is left. "
        f"That leaves {', '.join(chosen)}.",
        Code(equation),
        Table(["Input", "Coefficient", "Standard error", "p", "Kept"], candidates, "With all inputs in."),
        Table(["Test", "Statistic", "p", f"At p < {_DOUBT}"], findings, "The equation's residuals."),
    ]
    if any(test.p < _DOUBT for test, _ in tests.values()):
        blocks.append(
            "The inputs' p-values assume that these tests find nothing, so take them as a guide only."
        )
    results = {
        "inputs": chosen,
        "equation": equation,
        "coefficients": dict(zip(["intercept", *chosen], final.coefficients.tolist(), strict=True)),
        "p": dict(zip(names, whole.p[1:].tolist(), strict=True)),
        "tests": {name: asdict(test) for name, (test, _) in tests.items()},
        "outlier_row": row,
    }
    return results, Section(_BY_REGRESSION, blocks)


def describe_mars(mars: Entry) -> tuple[dict[str, Any], Section]:
    data, term, gcv = mars.fitted, _hinges(mars.estimator), mars.estimator.gcv_
    chosen = mars_inputs(data, mars.estimator)
    equation = _equation(data, [term.intercept, *term.weights], hinge_names(term, data.inputs))
    outcome = f"They use {', '.join(chosen)}." if chosen else "No input helps, so the regression's are used."
    text = (
        f"The forward pass found {len(gcv)} terms, and the backward pass kept the {len(term.weights) + 1} "
        f"with the least generalised cross-validation error. {outcome} Below, h(z) is max(0, z)."
    )
    lines = re.sub(r" (?=[-+] [\d.e+-]* ?h\()", "\n    ", equation)
    results = {"inputs": chosen, "equation": equation, "gcv": float(gcv.min())}
    return results, Section(_BY_MARS, [text, Code(lines)])


def figures(line: Entry, mars: Entry) -> list[Section]:
    unit, gcv = unit_and_basis(line.fitted.target), mars.estimator.gcv_
    fitted = line.estimator.predict(line.fitted.x)
    scores = [plots.Series(np.arange(1, len(gcv) + 1), np.sqrt(gcv))]
    scores.append(plots.Series([gcv.argmin() + 1], [np.sqrt(gcv.min())], "kept", "dots"))
    residuals = plots.differences(
        fitted,
        line.fitted.y - fitted,
        f"Fitted {target_label(line.fitted.target)}",
        f"Residual ({unit})",
        "The regression's residuals, which the four tests examine.",
    )
    backward_pass = plots.panels(
        [plots.Panel("Terms", f"Square root of GCV ({unit})", scores, whole_x=True)],
        "The backward pass of MARS: generalised cross-validation (GCV) for each number of terms.",
    )
    return [Section(_BY_REGRESSION, [residuals]), Section(_BY_MARS, [backward_pass])]
