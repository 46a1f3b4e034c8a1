"""Progress on the terminal, one short line to a row."""

from .result import Result, figure, summary


def show_setup(setup: dict[str, str]) -> None:
    print(f"{setup['cpu']}, {setup['threads']} threads, {setup['gpu'] or 'no GPU'}{setup['flags']}")
    print("ms: gblur [cpu gpu] | fastest peer, ratio, floor; ! marks a miss")


def show_row(row: Result) -> None:
    words = [f"{row.name}:"]
    if row.ours is not None:
        words.append(figure(row.ours) + (f" {row.unit}" if row.unit != "ms" else ""))
    if engines := [figure(row.values[name]) for name in ("cpu", "gpu") if name in row.values]:
        words.append(f"[{' '.join(engines)}]")
    if rival := row.fastest_rival:
        words.append(f"| {rival} {figure(row.values[rival])} {row.ratio or 0:.2f}x")
    if row.floor:
        words.append(f"fl {figure(row.floor)}")
    if row.failure:
        words.append(f"! FAILED {row.failure}")
    elif row.misses:
        words.append(f"! {', '.join(row.misses)}")
    words += [f"({name} {figure(row.values[name])})" for name in row.outrun_by]
    for name, reason in row.absent.items():
        if reason.startswith("failed") and not row.failure.startswith(name):
            words.append(f"({name} {reason})")
    print(*words, flush=True)


def show_summary(results: dict[str, list[Result]]) -> None:
    """A long run ends with its misses again, since those are what the reader came for."""
    results = {suite: rows for suite, rows in results.items() if rows}
    missed = [row for rows in results.values() for row in rows if row.misses]
    if missed and sum(map(len, results.values())) > 100:
        print("# misses")
        for row in missed:
            show_row(row)
    for suite, rows in results.items():
        print(f"{suite}: {summary(rows)}")
