"""Measuring one case on one target, and checking every answer on the way."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Memory

from benchmarks.generated_c.cases import CASES, load_table
from benchmarks.generated_c.peers import int16_peers_of, peers_of, with_range_checks
from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.compiler.choose_layout import Compiled, Options, compile_model
from hhv_codegen.importers import import_model
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import Forest
from tests.support.processors import PROCESSORS, Function, Run, run

_TIMED_ROWS = 254
# A peer that is usually further from the model than this share of the output's range was set up wrongly.
# Some rows are further: in 64-bit doubles, m2cgen takes the wrong branch for an input on a threshold.
_PEER_MEDIAN_ERROR = 0.01


@dataclass(frozen=True)
class Figures:
    cost: float
    flash: int
    ram: int
    stack: int | None
    error: float


@dataclass(frozen=True)
class Comparison:
    speed: Figures
    size: Figures
    bound: float
    has_trees: bool
    # m2cgen as it comes, except where there is an FPU that only its float version would use.
    peers: dict[str, Figures]
    float_peers: dict[str, Figures]
    # Where there is an FPU: the peers behind our range checks.
    checked_peers: dict[str, Figures]
    # On AVR, for a case with a "budget" aim: the export that may take a fifth of the peer's flash.
    budgeted: Figures | None
    # From integer inputs: the speed layout's `NAME_predict_fixed`.
    fixed: Figures | None


def _errors(result: Run, reference: Floats | Ints) -> Floats:
    """A reference of integers holds classes."""
    return np.abs((result.label if reference.dtype.kind == "i" else result.value) - reference).astype(float)


def _figures(result: Run, reference: Floats | Ints) -> Figures:
    error = float(_errors(result, reference).max())
    return Figures(float(result.cost.mean()), result.flash_bytes, result.ram_bytes, result.stack_bytes, error)


def _fit(case_name: str, x: Floats, y: Floats) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return CASES[case_name].make(float(y.mean())).fit(x, y)


def _function(compiled: Compiled, call: str) -> Function:
    model = compiled.model
    return Function(
        {f"{compiled.name}.c": compiled.source, f"{compiled.name}.h": compiled.header},
        f"{compiled.name}_{call}",
        output_count=model.output_count,
        classifies=call == "classify",
        input_type="float32" if model.input_type.is_float else model.input_type.name,
    )


def _run_fixed(compiled: Compiled, rows: Singles, target: str) -> Figures:
    assert compiled.twin is not None
    result = run(_function(compiled, "predict_fixed"), rows, target)
    integers = result.value.view(np.int32)
    if not np.array_equal(integers, compiled.twin.run_fixed(rows).value):
        raise AssertionError(f"{compiled.name}_predict_fixed on {target} differs from its twin")
    real = np.ldexp(integers, -np.array(compiled.twin.fixed.scales))
    return _figures(replace(result, value=real), compiled.model.reference(rows))


def _run_ours(
    compiled: Compiled, rows: Singles, target: str, listings: Path | None, classifies: bool
) -> Figures:
    model, function = compiled.model, _function(compiled, "classify" if classifies else "predict")
    result = run(function, rows, target, profile=listings is not None)
    figures = _figures(result, model.classify(rows) if classifies else model.reference(rows))
    if listings and result.listing:
        compiled.write(listings)
        (listings / f"{compiled.name}.{target}.txt").write_text(result.listing)
    assert compiled.twin is not None
    if classifies:
        wrong = (result.label != model.classify(rows)) & (result.status != Status.TOO_CLOSE)
        if wrong.any() or not np.array_equal([result.status, result.label], compiled.twin.classify(rows)):
            raise AssertionError(f"{compiled.name} on {target} gives a wrong class")
        return figures
    if result.value.tobytes() != compiled.twin.run(rows).value.tobytes():
        raise AssertionError(f"{compiled.name} on {target} differs from its twin")
    if not figures.error <= compiled.max_error:
        raise AssertionError(
            f"{compiled.name} errs by {figures.error}, beyond its bound {compiled.max_error}"
        )
    return figures


def measure_case(
    name: str, targets: list[str], data: Path | None, cache: Path | None, listings: Path | None
) -> dict[str, Comparison]:
    memory = Memory(cache, verbose=0)
    case = CASES[name]
    x, y = load_table(case.table, data)
    estimator = memory.cache(_fit)(name, x, y)
    model = import_model(estimator, x)
    rows = model.rows(x[:_TIMED_ROWS])
    reference = model.classify(rows) if case.classifies else model.reference(rows)
    speed, size = (
        compile_model(
            model,
            f"{name}_{layout}",
            Options(optimize=layout, tolerance=case.tolerance, input_type=case.input_type),
        )
        for layout in ("speed", "size")
    )

    def run_peers(peers: dict[str, Function], target: str) -> dict[str, Figures]:
        results = {peer: memory.cache(run)(function, rows, target) for peer, function in peers.items()}
        for peer, result in results.items():
            if not np.median(_errors(result, reference)) <= _PEER_MEDIAN_ERROR * np.ptp(reference):
                raise AssertionError(f"{peer} on {target} does not compute the model {name}")
        return {peer: _figures(result, reference) for peer, result in results.items()}

    from_counts = case.input_type != "float"
    stock, in_float = (
        int16_peers_of(estimator)
        if from_counts
        else memory.cache(peers_of)(estimator, changed, case.classifies)
        for changed in (False, True)
    )
    checked = {peer: with_range_checks(code, speed.model) for peer, code in in_float.items()}
    comparisons = {}
    for target in targets:
        peers = run_peers(in_float if target == "cortex-m4f" else stock, target)
        changed = {peer: code for peer, code in in_float.items() if code != stock[peer]}
        already_float = PROCESSORS[target].is_avr or target == "cortex-m4f"
        budgeted = None
        if "budget" in case.aims and PROCESSORS[target].is_avr:
            budget = min(peer.flash for peer in peers.values()) // 5
            options = Options(max_flash=budget, tolerance=case.tolerance)
            compiled = compile_model(model, f"{name}_budget", options)
            budgeted = _run_ours(compiled, rows, target, listings, case.classifies)
        comparisons[target] = Comparison(
            budgeted=budgeted,
            has_trees=any(isinstance(term, Forest) for term in model.terms),
            speed=_run_ours(speed, rows, target, listings, case.classifies),
            size=_run_ours(size, rows, target, listings, case.classifies),
            bound=max(speed.max_error, size.max_error),
            peers=peers,
            float_peers=peers if already_float else peers | run_peers(changed, target),
            checked_peers=run_peers(checked, target) if target == "cortex-m4f" else {},
            fixed=_run_fixed(speed, rows, target) if from_counts else None,
        )
    return comparisons
