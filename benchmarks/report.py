"""Writes one machine's saved results as a page of tables."""

from collections.abc import Callable
from pathlib import Path

from . import suites
from .result import AUTO_FROM_MS, AUTO_MARGIN, FLOOR_MARGIN, OURS, Result, figure, summary
from .storage import Table

LEGEND = f"""\
Written by `python -m benchmarks report`. Times are medians in milliseconds. A row's contenders take
turns in one run, and each call returns a fresh result. Compare within a row, not between machines.

| Column | Meaning |
|---|---|
| gblur | The default device. Where there is a GPU, `cpu` and `gpu` time each engine as well. |
| auto lag | gblur's time over the better engine's, where the CPU takes over {AUTO_FROM_MS:g} ms. \
The target is {AUTO_MARGIN}. |
| floor | A copy of the input into a fresh array, plain or threaded, plus 15 µs. |
| peers | The fastest is in italics. `~` marks a slower peer, estimated from a crop. |
| ratio | The fastest peer's time over gblur's. |
| error | The largest difference in the values checked, in the image's units: from float64 for a \
plain Gaussian (with the fastest peer's in brackets), and otherwise from the first peer. |
| target | Met by the ratio, or by a time within {FLOOR_MARGIN}x of the floor. Misses are in bold. |
"""


def write(path: Path, name: str, tables: dict[str, Table]) -> None:
    parts, hardware = [f"# Benchmark results: {name}", LEGEND.strip()], ""
    for suite in (suite for suite in suites.NAMES if suite in tables):
        setup, rows = tables[suite].setup, tables[suite].rows
        if hardware != (hardware := describe(setup)):
            parts.append(hardware)
        title, _, about = (suites.load(suite).__doc__ or "").strip().partition("\n\n")
        parts += [f"## {title.rstrip('.')}", about]
        parts.append(f"`python -m benchmarks {suite}{setup['flags']}`: {summary(rows)}.")
        notes = list(dict.fromkeys(row.note for row in rows if row.note))
        parts += [tabulate(rows, notes), "\n".join(f"{i}. {n}" for i, n in enumerate(notes, 1))]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
    print(path)


def describe(setup: dict[str, str]) -> str:
    return (
        f"The tables below were measured on {setup['cpu']} ({setup['threads']} threads; "
        f"{setup['simd']}) and {setup['gpu'] or 'no GPU'}, with {setup['versions']}."
    )


def tabulate(rows: list[Result], notes: list[str]) -> str:
    def contender(name: str) -> Callable[[Result], str]:
        return lambda row: value(row, name)

    peers = [name for row in rows for name in (*row.values, *row.absent) if name not in OURS]
    columns: dict[str, Callable[[Result], str]] = {
        "row": lambda row: row.name + (f" [{notes.index(row.note) + 1}]" if row.note else ""),
        **{name: contender(name) for name in OURS},
        "auto lag": lambda row: f"{row.auto_lag:.2f}" if row.auto_lag else "",
        "floor": lambda row: figure(row.floor) if row.floor else "",
        **{name: contender(name) for name in peers},
        "ratio": lambda row: f"{figure(row.ratio)}x" if row.ratio else "",
        "error": error,
        "target": lambda row: verdict(row) + "".join(f"; **{n} is faster**" for n in row.outrun_by),
    }
    cells = {head: [cell(row) for row in rows] for head, cell in columns.items()}
    cells = {head: column for head, column in cells.items() if any(column)}
    rule = ["---" if head in ("row", "target") else "--:" for head in cells]
    lines = [cells, rule, *zip(*cells.values(), strict=True)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def value(row: Result, name: str) -> str:
    if name not in row.values:
        status, _, reason = row.absent.get(name, "").partition(": ")
        return f"~{reason.split()[1]}" if reason.startswith("about") else status
    text = figure(row.values[name]) + (f" {row.unit}" if row.unit != "ms" else "")
    return f"*{text}*" if name == row.fastest_rival else text


def error(row: Result) -> str:
    if "gblur" not in row.errors:
        return ""
    theirs = row.errors.get(row.fastest_rival or "")
    return f"{row.errors['gblur']:.2g}" + (f" ({theirs:.2g})" if theirs else "")


def verdict(row: Result) -> str:
    if row.misses:
        return f"**{', '.join(row.misses)}**"
    if row.target and (row.ratio or 0) < row.target:
        return "at the floor"
    goals = [row.target and f"{row.target:.3g}x", row.limit and f"{row.limit:g} {row.unit}"]
    return f"met: {', '.join(goal for goal in goals if goal)}"
