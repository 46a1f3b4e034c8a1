"""Writes every figure that the docs quote: a page for each machine, and two marked blocks."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import machine, suites
from .result import Result, Setup, figure, tally
from .storage import Machines, Table

Tables = dict[str, Table]

SIGNATURE = "Written by `python -m benchmarks report`"
BLOCK = re.compile(f"(<!-- {SIGNATURE} -->\n).*?(<!-- End of the report's figures -->)", re.DOTALL)
LOSSES_SHOWN = 10  # for each suite


def write(root: Path, saved: Machines) -> None:
    folder = root / "docs" / "benchmarks"
    folder.mkdir(parents=True, exist_ok=True)
    for page in folder.glob("*.md"):
        if SIGNATURE in page.read_text(encoding="utf-8"):
            page.unlink()  # its results may be gone
    for name, tables in saved.items():
        save(folder / f"{name}.md", machine_page(name, tables))
    save(folder / "suites.md", suites_page())
    fill(root / "README.md", [means(saved, headlines=True), peers(saved)])
    fill(root / "docs" / "performance.md", [means(saved, headlines=False)])


def save(path: Path, parts: Iterable[str]) -> None:
    path.write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
    print(path)


def fill(path: Path, parts: list[str]) -> None:
    text = path.read_text(encoding="utf-8")
    block = BLOCK.search(text)
    if not block:
        raise SystemExit(f"{path} has lost the comments that mark its figures")
    save(path, [text[: block.end(1)].rstrip(), *parts, text[block.start(2) :].rstrip()])


def markdown(heads: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    """A table, without the lines and columns that have nothing to show."""
    lines = [line for line in lines if any(line[1:])]
    kept = [index for index in range(len(heads)) if any(line[index] for line in lines)]
    whole = [heads, ["---"] * len(heads), *lines] if lines else []
    return "\n".join(f"| {' | '.join(line[index] for index in kept)} |" for line in whole)


def setup_of(tables: Tables) -> Setup:
    return next(iter(tables.values())).setup


def heads(saved: Machines, docs: str) -> list[str]:
    """Links to each machine's page, from a file that reaches the docs by the path `docs`."""
    return [
        f"[{machine.title(setup_of(tables))}]({docs}benchmarks/{name}.md)"
        for name, tables in saved.items()
    ]


def means(saved: Machines, headlines: bool) -> str:
    """The README has the headlines, and the manual all the means."""
    lines = []
    for suite in suites.NAMES:
        found = [tables.get(suite) for tables in saved.values()]
        for mean in suites.means(suite):
            if mean.headline or not headlines:
                cells = [mean.describe(t.rows, t.setup, bold="**") if t else "" for t in found]
                lines.append([mean.title, *cells])
    return markdown(["Times as fast", *heads(saved, "docs/" if headlines else "")], lines)


def peers(saved: Machines) -> str:
    """Names only the libraries that really ran."""
    grids = [tables["grid"] for tables in saved.values() if "grid" in tables]
    names = {name for grid in grids for row in grid.rows for name in row.rivals}
    others = [
        name for name in ("libblur", "CuPy", "torchvision", "scipy", "Pillow") if name in names
    ]
    return f"The other libraries are {', '.join(others)} and OpenCV." if others else ""


def machine_page(name: str, tables: Tables) -> list[str]:
    parts = [
        f"# Benchmark results: {machine.title(setup_of(tables))}",
        f"{SIGNATURE} from [the full results](../../benchmarks/results/{name}.json).\n"
        "Times are medians in ms. [Performance](../performance.md#method) has the method.",
        *hardware(name, tables),
        "## Summary",
        markdown(
            ["Suite", "Rows that meet their targets", "Geometric means"],
            [summary(suite, table) for suite, table in tables.items()],
        ),
        "## Losses",
    ]
    losses = [part for suite, table in tables.items() for part in lost_rows(suite, table.rows)]
    parts += losses or ["Every row meets its target."]
    if "grid" in tables:
        parts += ["## The whole grid", tabulate(tables["grid"].rows, errors=True)]
    if "tensors" in tables:
        parts += ["## All the tensors", tabulate(tables["tensors"].rows, beside="conv2d")]
    return parts


def hardware(name: str, tables: Tables) -> list[str]:
    """A paragraph for each setup, of which one run leaves one."""
    runs: dict[tuple[str, str], list[str]] = {}
    for suite, table in tables.items():
        setup = table.setup
        about = f"{setup['cpu']}, {setup['gpu'] or 'no GPU'}; {setup['versions']}"
        runs.setdefault((about, setup["flags"]), []).append(suite)
    return [
        f"`python -m benchmarks {' '.join(names)}{flags} --save {name}` ran on {about}."
        for (about, flags), names in runs.items()
    ]


def summary(suite: str, table: Table) -> list[str]:
    figures = [
        f"{mean.title}: {text}"
        for mean in suites.means(suite)
        if (text := mean.describe(table.rows, table.setup, bold="**"))
    ]
    return [f"[`{suite}`](suites.md#{suite})", tally(table.rows), "<br>".join(figures)]


def lost_rows(suite: str, rows: list[Result]) -> list[str]:
    lost = sorted((row for row in rows if row.misses), key=lambda row: -row.shortfall)
    if not lost:
        return []
    shown = lost[:LOSSES_SHOWN]
    notes: dict[str, list[str]] = {}
    for row in shown:
        if row.failure or row.note:
            notes.setdefault(row.failure or row.note, []).append(row.name)
    return [
        f"### {suite}",
        f"The worst {len(shown)} of {len(lost)}." if shown != lost else "",
        tabulate(shown),
        "\n".join(f"- {', '.join(names)}: {note}" for note, names in notes.items()),
    ]


def tabulate(rows: list[Result], errors: bool = False, beside: str = "") -> str:
    """`beside` names a further contender to show."""

    def line(row: Result) -> list[str]:
        rival = row.fastest_rival
        return [
            row.name,
            value(row, "gblur"),
            value(row, "gpu"),
            figure(row.floor) if row.floor else "",
            f"{rival} {value(row, rival)}" if rival else "",
            f"{figure(row.ratio)}x" if row.ratio else "",
            value(row, beside),
            error(row) if errors else "",
            verdict(row),
        ]

    columns = ["row", "gblur", "gpu", "floor", "fastest peer", "ratio", beside, "error", "target"]
    return markdown(columns, [line(row) for row in rows])


def value(row: Result, name: str) -> str:
    if name not in row.values:
        return ""
    return figure(row.values[name]) + (f" {row.unit}" if row.unit != "ms" else "")


def error(row: Result) -> str:
    if "gblur" not in row.errors:
        return ""
    theirs = row.errors.get(row.fastest_rival or "")
    return f"{row.errors['gblur']:.2g}" + (f" ({theirs:.2g})" if theirs else "")


def verdict(row: Result) -> str:
    if row.misses:
        return f"**{', '.join(row.misses)}**"
    if not (row.target or row.limit):
        return "none"
    return "at the floor" if row.shortfall > 1 else "met"


def suites_page() -> list[str]:
    parts = [
        "# The benchmark's suites",
        f"{SIGNATURE}. [Performance](../performance.md) has the results.",
    ]
    for suite in suites.NAMES:
        title, _, about = (suites.load(suite).__doc__ or "").strip().partition("\n\n")
        parts += [f"## {suite}", f"{title}\n{about}".strip()]
    return parts
