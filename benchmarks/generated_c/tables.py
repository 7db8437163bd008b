"""The results as Markdown tables, with every missed aim marked."""

import re
from collections.abc import Iterable, Mapping

from benchmarks.generated_c.cases import CASES
from benchmarks.generated_c.measure import Comparison, Figures
from tests.support.processors import PROCESSORS

Results = Mapping[str, Mapping[str, Comparison]]

_SECTION = re.compile(r"(?<=<!-- measured -->\n).*(?=<!-- /measured -->)", re.DOTALL)


def _table(title: str, headers: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headers, ["---"] + ["--:"] * (len(headers) - 1), *rows]
    if len(lines) == 2:
        return ""
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _label(name: str) -> str:
    kind, _, detail = CASES[name].table.partition(" ")
    data = {
        "coal": "",
        "diabetes": " (diabetes, 10 inputs)",
        "wine": " (wine, 13 inputs, 3 classes)",
        "thirds": f" (synthetic, {detail} inputs, 3 classes)",
        "counts": f" (synthetic, {detail} int16 inputs)",
        "synthetic": f" (synthetic, {detail} inputs)",
    }
    return CASES[name].title + data[kind]


def _best(peers: Mapping[str, Figures], figure: str) -> tuple[float, str]:
    value, peer = min((getattr(figures, figure), peer) for peer, figures in peers.items())
    return value, f"{value:,.0f} {peer}"


def _factor(peer: float, ours: float, aim: float | None = None) -> str:
    """Rounded down, so that a near miss never reads as the aim."""
    steps = 10 if peer >= ours else 100
    text = f"{int(steps * peer / ours) / steps}×"
    if aim is None:
        return text
    return f"{text} (aim {aim:g})" if peer / ours >= aim else f"{text} (**misses** {aim:g})"


def _avr_tables(target: str, results: Results) -> list[str]:
    speed, size, budgeted, exactness = [], [], [], []
    for name, by_target in results.items():
        label, aims, found = _label(name), CASES[name].aims, by_target[target]
        cycles, cycles_text = _best(found.peers, "cost")
        flash, flash_text = _best(found.peers, "flash")
        fast, small = found.speed, found.size
        gain = _factor(cycles, fast.cost, aims.get("avr"))
        speed.append([label, cycles_text, f"{fast.cost:,.0f}", gain, f"{fast.flash:,}"])
        gain = _factor(flash, small.flash, aims.get("flash"))
        least = 1.2 if found.has_trees else 1
        pace = f"{small.cost:,.0f}: {_factor(cycles, small.cost, None if least * small.cost <= cycles else least)}"
        if both := found.budgeted:
            gains = _factor(flash, both.flash, 5), _factor(cycles, both.cost, aims["budget"])
            budgeted.append([label, f"{both.flash:,}", gains[0], f"{both.cost:,.0f}", gains[1]])
        size.append([label, flash_text, f"{small.flash:,}", gain, pace])
        ram = [(item.ram + (item.stack or 0)) for item in (fast, small, *found.peers.values())]
        errors = found.bound, max(fast.error, small.error), min(item.error for item in found.peers.values())
        texts = ("" if CASES[name].classifies else f"{error:.2g}" for error in errors)
        exactness.append([label, *texts, *map(str, (*ram[:2], min(ram[2:])))])
    chip = PROCESSORS[target].title
    return [
        _table(f"{chip}: the speed layout", ["model", "peer, cycles", "cycles", "fewer by", "flash"], speed),
        _table(f"{chip}: the size layout", ["model", "peer, flash", "flash", "less by", "cycles"], size),
        _table(
            f"{chip}: `--max-flash` at a fifth of the peer's",
            ["model", "flash", "less by", "cycles", "fewer by"],
            budgeted,
        ),
        _table(
            f"{chip}: error and RAM",
            ["model", "bound", "error seen", "peer's error", "RAM, speed", "RAM, size", "peer's RAM"],
            exactness,
        ),
    ]


def _instruction_table(target: str, results: Results) -> str:
    has_fpu = target == "cortex-m4f"
    rows = []
    for name, by_target in results.items():
        found = by_target[target]
        peer, peer_text = _best(found.peers, "cost")
        gain = _factor(peer, found.speed.cost, CASES[name].aims.get(target))
        against_float = _factor(_best(found.float_peers, "cost")[0], found.speed.cost)
        rows.append([_label(name), peer_text, f"{found.speed.cost:,.0f}", gain, against_float][: 5 - has_fpu])
    headers = [
        "model",
        "peer, in float" if has_fpu else "peer",
        "instructions",
        "fewer by",
        "if peer in float",
    ]
    return _table(f"{PROCESSORS[target].title}: the speed layout", headers[: 5 - has_fpu], rows)


def _checked_table(target: str, results: Results) -> str:
    rows = []
    for name, by_target in results.items():
        found = by_target[target]
        peer, peer_text = _best(found.checked_peers, "cost")
        rows.append([_label(name), peer_text, f"{found.speed.cost:,.0f}", _factor(peer, found.speed.cost, 1)])
    title = f"{PROCESSORS[target].title}: beside a peer with our range checks"
    return _table(title, ["model", "peer", "instructions", "fewer by"], rows)


def _counts_table(target: str, results: Results) -> str:
    rows, is_avr = [], PROCESSORS[target].is_avr
    for name, by_target in results.items():
        found, case = by_target[target], CASES[name]
        assert found.fixed is not None
        peer, peer_text = _best(found.peers, "cost")
        aim, fixed = case.aims.get("avr" if is_avr else target), f"{found.fixed.cost:,.0f}"
        if is_avr and case.fixed_cycles:
            fixed += (
                f" ({'aim' if found.fixed.cost <= case.fixed_cycles else '**misses**'} {case.fixed_cycles})"
            )
        gains = _factor(peer, found.speed.cost, aim), _factor(peer, found.fixed.cost, aim)
        rows.append([_label(name), peer_text, f"{found.speed.cost:,.0f}", gains[0], fixed, gains[1]])
    headers = ["model", "peer", "`predict`", "fewer by", "`predict_fixed`", "fewer by"]
    return _table(f"{PROCESSORS[target].title}: from int16, in the speed layout", headers, rows)


def markdown(results: Results, targets: Iterable[str]) -> str:
    floats = {name: found for name, found in results.items() if CASES[name].input_type == "float"}
    counts = {name: found for name, found in results.items() if name not in floats}
    tables = []
    for target in targets:
        if floats:
            is_avr = PROCESSORS[target].is_avr
            tables += _avr_tables(target, floats) if is_avr else [_instruction_table(target, floats)]
        if counts:
            tables.append(_counts_table(target, counts))
        if target == "cortex-m4f":
            tables.append(_checked_table(target, results))
    return "\n".join(tables)


def with_tables(page: str, tables: str) -> str:
    """`page` with the rows of `tables` between its two markers. The rows of other cases and targets stay."""
    section = _SECTION.search(page)
    if not section:
        raise ValueError("the page has no <!-- measured --> section")
    known = {"model", "---", *map(_label, CASES)}
    merged: dict[str, dict[str, str]] = {}
    for table in (section[0] + tables).split("### ")[1:]:
        title, *lines = filter(None, table.splitlines())
        rows = {line.split(" | ")[0].removeprefix("| "): line for line in lines}
        merged.setdefault(title, {}).update({label: line for label, line in rows.items() if label in known})
    text = "".join(f"\n### {title}\n\n" + "\n".join(rows.values()) + "\n" for title, rows in merged.items())
    return f"{page[: section.start()]}{text}\n{page[section.end() :]}"
